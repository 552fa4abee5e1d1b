//! SIRI Vehicle Monitoring, 1.x and 2.x, bare or in SOAP.
//!
//! `ValidUntilTime` is not read: aggregators renew it with every answer, however old the position.

mod duration;

use jiff::civil::Time;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{AmbiguousOffset, TimeZone};
use roundtable_ontology::{Point, Timestamp};

use super::snapshot::{self, Part, Parts, Snapshot, Undated};
use super::xml::{self, Element, Xml};
use super::{Format, Opening, Records};
use crate::read::error::{Cause, Fault, quote};
use crate::read::text::Head;
use crate::read::{Kind, Record, VehicleStatus};

pub(super) const FORMAT: Format = Format { name: "SIRI-VM", kinds: &[Kind::Vehicles], recognises, open };

/// What the same servers offer beside it.
const OTHER_SERVICES: [(&str, &str); 4] = [
    ("EstimatedTimetableDelivery", "SIRI's Estimated Timetable and not its Vehicle Monitoring"),
    ("ProductionTimetableDelivery", "SIRI's Production Timetable and not its Vehicle Monitoring"),
    ("SituationExchangeDelivery", "SIRI's Situation Exchange and not its Vehicle Monitoring"),
    ("StopMonitoringDelivery", "SIRI's Stop Monitoring and not its Vehicle Monitoring"),
];

fn recognises(head: &Head) -> bool {
    match xml::root(head).as_deref() {
        Some("Siri" | "ServiceDelivery" | "VehicleMonitoringDelivery") => true,
        Some("Envelope" | "GetVehicleMonitoringResponse") => head.text.contains("VehicleMonitoring"),
        _ => false,
    }
}

fn open(Opening { origin, head, reader, .. }: Opening) -> Result<Box<dyn Records>, Cause> {
    let other = OTHER_SERVICES.iter().find(|(delivery, _)| head.text.contains(delivery));
    if let Some(&(_, format)) = other.filter(|_| !head.text.contains("VehicleMonitoringDelivery")) {
        return Err(Cause::OtherKind { format, wanted: reader.kind.words() });
    }
    Ok(Box::new(Snapshot::new(Delivery {
        xml: Xml::new(origin.open_raw(reader.progress.clone())?, &head),
        zone: reader.zone.clone(),
        swapped: reader.hints.swap_lat_lon == Some(true),
        written: None,
        has_vehicles: false,
        error: None,
        bad_delays: 0,
    })))
}

struct Delivery {
    xml: Xml,
    zone: Option<TimeZone>,
    swapped: bool,
    written: Option<Timestamp>,
    has_vehicles: bool,
    /// What the server says has gone wrong.
    error: Option<String>,
    bad_delays: u64,
}

impl Parts for Delivery {
    fn next(&mut self) -> Result<Option<Part>, Cause> {
        while let Some(element) =
            self.xml.next(&["VehicleActivity", "ResponseTimestamp", "ErrorCondition"])?
        {
            match element.name.as_str() {
                "VehicleActivity" => {
                    self.has_vehicles = true;
                    return Ok(Some(Part::Entry(element.line, self.activity(&element))));
                }
                "ResponseTimestamp" => {
                    self.written = self.time(element.text()).ok().or(self.written);
                    return Ok(Some(Part::Written(self.written)));
                }
                // That is how some servers say that no vehicle is out.
                _ if element.child("NoInfoForTopicError").is_some() => {}
                _ => self.error = Some(describe(&element)),
            }
        }
        match &self.error {
            Some(error) if !self.has_vehicles => Err(Cause::Malformed(error.clone())),
            _ => Ok(None),
        }
    }

    fn notes(&self) -> Vec<String> {
        let bad_delays = format!("delays that are no durations, and count as absent: {}", self.bad_delays);
        self.error.iter().cloned().chain((self.bad_delays > 0).then_some(bad_delays)).collect()
    }
}

impl Delivery {
    fn activity(&mut self, activity: &Element) -> Result<Undated, Fault> {
        let journey = activity.child("MonitoredVehicleJourney").unwrap_or(activity);
        let name = |path: &[&str]| journey.text_at(path).and_then(snapshot::name);
        let trip = name(&["FramedVehicleJourneyRef", "DatedVehicleJourneyRef"])
            .or_else(|| name(&["VehicleJourneyRef"]));
        let line = name(&["LineRef"]).or_else(|| name(&["PublishedLineName"]));
        let operator = name(&["OperatorRef"]);
        // A journey's reference may be unique only on its line.
        let of_journey =
            || Some(format!("{}/{}", line.as_deref().unwrap_or_default(), trip.as_ref()?).into());
        let vehicle = name(&["VehicleRef"]).or_else(of_journey);
        let vehicle = vehicle.ok_or_else(|| Fault::Bad("it names neither a vehicle nor a journey".into()))?;

        let own_time = journey.text_at(&["LocationRecordedAtTime"]).or(activity.text_at(&["RecordedAtTime"]));
        let own_time = own_time.map(|text| self.time(text)).transpose()?;
        let point = journey.child("VehicleLocation").map(|it| self.point(it)).transpose()?.flatten();
        let speed_mps = journey.text_at(&["Velocity"]).and_then(number).and_then(snapshot::speed);
        let delay = journey.text_at(&["Delay"]).map(duration::seconds);
        self.bad_delays += u64::from(delay == Some(None));
        let delay_s = delay.flatten();
        Ok(Undated::new(own_time, move |stamp| {
            Record::Vehicle(VehicleStatus { stamp, vehicle, operator, line, trip, point, delay_s, speed_mps })
        }))
    }

    fn point(&self, location: &Element) -> Result<Option<Point>, Fault> {
        let degrees = |name| {
            let bad = |text| Fault::Bad(format!("{name} {} is not a number of degrees", quote(text)));
            location.text_at(&[name]).map(|text| number(text).ok_or_else(|| bad(text))).transpose()
        };
        let (lat, lon) = (degrees("Latitude")?, degrees("Longitude")?);
        if lat.is_none() && location.text_at(&["Coordinates"]).is_some() {
            let reason = "its `Coordinates` may be in any system; ask for `Latitude` and `Longitude`";
            return Err(Fault::Bad(reason.into()));
        }
        snapshot::point(lat, lon, self.swapped)
    }

    fn time(&self, text: &str) -> Result<Timestamp, Fault> {
        let bad = || Fault::Bad(format!("time {} is not a date and a time", quote(text)));
        if let Ok(number) = text.parse() {
            return snapshot::epoch(number).ok_or_else(bad);
        }
        let pieces = Pieces::parse(text).map_err(|_| bad())?;
        let civil = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
        let offsets = match (pieces.to_numeric_offset(), &self.zone) {
            (Some(offset), _) => [offset; 2],
            (None, Some(zone)) => match zone.to_ambiguous_timestamp(civil).offset() {
                AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => {
                    [offset; 2]
                }
                AmbiguousOffset::Fold { before, after } => [before, after],
            },
            (None, None) => {
                return Err(Fault::Fatal(format!(
                    "time {} has no offset from UTC; name its zone with --timezone, or with `timezone` in the \
                     deployment file",
                    quote(text)
                )));
            }
        };
        let instants = offsets.into_iter().filter_map(|offset| offset.to_timestamp(civil).ok());
        let instants = instants.map(|instant| Timestamp::from_millis(instant.as_millisecond()));
        // In the hour that the clocks repeat, it is the pass that is nearer to the answer's own time.
        instants
            .min_by_key(|&time| self.written.map(|written| (written - time).millis().abs()))
            .ok_or_else(bad)
    }
}

/// Some servers write numbers as their locale does.
fn number(text: &str) -> Option<f64> {
    text.replace(',', ".").parse().ok()
}

fn describe(condition: &Element) -> String {
    let error = condition.children.first().unwrap_or(condition);
    let text = error.text_at(&["ErrorText"]).or(condition.text_at(&["Description"]));
    let text = text.map(|text| format!(": {}", quote(text))).unwrap_or_default();
    format!("the SIRI server reports {}{text}", quote(&error.name))
}
