//! A time axis from minutes to centuries, with ticks at round local times.

use jiff::ToSpan;
use jiff::civil::{Date, DateTime, Time};
use maud::{Markup, html};
use roundtable_ontology::{Span, Timestamp};

use super::clock::Clock;
use super::text::{length, round_step};

/// The room that a label such as `Mar 2025` needs.
const LABEL_PX: f64 = 62.0;

/// The stretch of time that a chart shows from left to right.
#[derive(Clone, Copy)]
pub(super) struct TimeAxis {
    from: Timestamp,
    to: Timestamp,
}

impl TimeAxis {
    /// The axis that holds all these times, unless there are none.
    pub(super) fn around(times: impl IntoIterator<Item = Timestamp>) -> Option<Self> {
        let spans = times.into_iter().map(|time| (time, time));
        let (from, to) = spans.reduce(|(from, to), (time, _)| (from.min(time), to.max(time)))?;
        let margin = ((to - from) * 0.02).max(Span::minutes(2));
        Some(Self { from: from - margin, to: to + margin })
    }

    /// Where a time lies, from 0 at the left to 1 at the right.
    pub(super) fn x(self, time: Timestamp) -> f64 {
        (time - self.from).ratio(self.to - self.from).clamp(0.0, 1.0)
    }

    /// As many ticks as can be labelled in a chart so wide.
    pub(super) fn ticks(self, clock: Clock<'_>, width_px: f64) -> Ticks {
        let step = Step::at_least((self.to - self.from) * (LABEL_PX / width_px));
        let (first, last) = (clock.local(self.from), clock.local(self.to));
        let times = step.origin(first.date()).to_datetime(Time::midnight()).series(step.span());
        let ticks = times.skip_while(|&time| time < first).take_while(|&time| time <= last);
        Ticks(ticks.filter_map(|time| Some((self.x(clock.instant(time)?), step.label(time)))).collect())
    }
}

/// Positions along an axis, with their labels.
pub(super) struct Ticks(Vec<(f64, String)>);

impl Ticks {
    /// A line through the chart at each tick.
    pub(super) fn grid(&self) -> Markup {
        html! { @for &(x, _) in &self.0 { line.grid x1=(length(x)) x2=(length(x)) y2="100%" {} } }
    }

    /// The labels, as a strip to put under the chart.
    pub(super) fn labels(&self) -> Markup {
        html! {
            svg.ticks aria-hidden="true" {
                @for (x, label) in &self.0 { text x=(length(*x)) y="15" { (label) } }
            }
        }
    }
}

/// The distance between ticks, on the calendar.
#[derive(Clone, Copy)]
enum Step {
    Minutes(i64),
    Days(i64),
    Months(i64),
    Years(i16),
}

impl Step {
    fn at_least(least: Span) -> Self {
        let first = |steps: &[i64], unit| steps.iter().copied().find(|&n| n as f64 >= least.ratio(unit));
        (first(&[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720], Span::minutes(1)).map(Self::Minutes))
            .or_else(|| first(&[1, 2, 4, 7, 14], Span::days(1)).map(Self::Days))
            .or_else(|| first(&[1, 2, 3, 6], Span::days(30)).map(Self::Months))
            .unwrap_or_else(|| Self::Years(round_step(least.ratio(Span::days(365)).max(1.0)) as i16))
    }

    /// A round date, not after `day`, from which to count steps.
    fn origin(self, day: Date) -> Date {
        match self {
            Self::Minutes(_) | Self::Days(..7) => day,
            Self::Days(_) => day.saturating_sub(day.weekday().to_monday_zero_offset().days()),
            Self::Months(_) => day.first_of_year(),
            Self::Years(years) => day.first_of_year().saturating_sub(day.year().rem_euclid(years).years()),
        }
    }

    fn span(self) -> jiff::Span {
        match self {
            Self::Minutes(minutes) => minutes.minutes(),
            Self::Days(days) => days.days(),
            Self::Months(months) => months.months(),
            Self::Years(years) => years.years(),
        }
    }

    fn label(self, time: DateTime) -> String {
        let pattern = match self {
            Self::Minutes(_) if time.time() != Time::midnight() => "%H:%M",
            Self::Minutes(_) | Self::Days(_) => "%-d %b",
            Self::Months(_) => "%b %Y",
            Self::Years(_) => "%Y",
        };
        time.strftime(pattern).to_string()
    }
}
