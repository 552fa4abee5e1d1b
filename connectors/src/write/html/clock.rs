//! Instants as the deployment's wall clock shows them.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use roundtable_ontology::Timestamp;

#[derive(Clone, Copy)]
pub(super) struct Clock<'a>(&'a TimeZone);

impl<'a> Clock<'a> {
    pub(super) fn new(zone: &'a TimeZone) -> Self {
        Self(zone)
    }

    /// The zone's IANA name, if it has one.
    pub(super) fn zone_name(self) -> Option<&'a str> {
        self.0.iana_name()
    }

    /// `1 Mar 2025, 13:00`.
    pub(super) fn brief(self, time: Timestamp) -> String {
        self.format(time, "%-d %b %Y, %H:%M")
    }

    /// `Sat 1 Mar 2025, 13:00 CET`. The abbreviation tells apart the hour that autumn repeats.
    pub(super) fn full(self, time: Timestamp) -> String {
        self.format(time, "%a %-d %b %Y, %H:%M %Z")
    }

    /// Both ends of a period, without saying the day twice.
    pub(super) fn period(self, from: Timestamp, to: Timestamp) -> String {
        let same_day = self.local(from).date() == self.local(to).date();
        format!(
            "{} to {}",
            self.brief(from),
            if same_day { self.format(to, "%H:%M") } else { self.brief(to) }
        )
    }

    pub(super) fn local(self, time: Timestamp) -> DateTime {
        self.zoned(time).datetime()
    }

    /// When the clock shows this time, unless a change to summer time skips it.
    pub(super) fn instant(self, local: DateTime) -> Option<Timestamp> {
        let time = Timestamp::from_millis(self.0.to_timestamp(local).ok()?.as_millisecond());
        (self.local(time) == local).then_some(time)
    }

    fn format(self, time: Timestamp, pattern: &str) -> String {
        self.zoned(time).strftime(pattern).to_string()
    }

    fn zoned(self, time: Timestamp) -> jiff::ZonedDateTime {
        // Every `Timestamp` lies within jiff's range.
        jiff::Timestamp::from_millisecond(time.millis()).unwrap_or_default().to_zoned_datetime(self.0.clone())
    }
}
