//! Many reports in few bytes, for storage: about a fifth of their JSON, and written ten times as fast.
//!
//! Each report is one [`Entry`] in postcard's encoding. That names no fields, so a change to it is a new stored format.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Area, Interval, LabelId, Likelihoods, Measurement, Name, Received, RtData, TableId, Timestamp};

/// Reports, packed one after the other. Labels are kept by their positions in the tree.
#[derive(Debug, Default)]
pub struct ReportPack {
    bytes: Vec<u8>,
    route: Option<Route>,
    /// The areas so far, each with its number, by the bits of their bounds.
    areas: FxHashMap<[u64; 4], (u32, Area)>,
    area_count: u32,
}

/// What long runs of reports have in common.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Route {
    agent: Name,
    table: Option<TableId>,
    unit: Option<Name>,
    received_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    /// Unless it is that of the report before.
    route: Option<Cow<'a, Route>>,
    id: &'a str,
    generated_at: Timestamp,
    interval: Interval,
    area: Place<'a>,
    #[serde(borrow)]
    logs: Logs<'a>,
    sensor: Option<&'a str>,
    observed: Option<f64>,
    expected: Option<f64>,
    witnesses: Option<u32>,
}

#[derive(Serialize, Deserialize)]
enum Place<'a> {
    New(Cow<'a, Area>),
    /// By its number among the new ones.
    Again(u32),
}

#[derive(Serialize, Deserialize)]
enum Logs<'a> {
    /// A byte for the label and an `f32` for each, where that loses nothing, as with all built-in agents.
    Short(#[serde(serialize_with = "as_bytes")] &'a [u8]),
    Long(Vec<(LabelId, f64)>),
}

/// The same encoding as that of a list of bytes, but copied at once.
fn as_bytes<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

impl ReportPack {
    /// Adds a report from this agent.
    pub fn push(&mut self, agent: &Name, received_at: Timestamp, data: &RtData) {
        let RtData { id, generated_at, table, interval, area, likelihoods, measurement } = data;
        let Measurement { sensor, observed, expected, unit, witnesses } = measurement;
        let is_same = |last: &Route| {
            (last.received_at, &last.agent, &last.table, &last.unit) == (received_at, agent, table, unit)
        };
        let route = (!self.route.as_ref().is_some_and(is_same)).then(|| {
            let route = Route { agent: agent.clone(), table: table.clone(), unit: unit.clone(), received_at };
            Cow::Owned(self.route.insert(route).clone())
        });
        let entry = Entry {
            route,
            id,
            generated_at: *generated_at,
            interval: *interval,
            area: self.place(area),
            logs: match likelihoods.as_short() {
                Some(short) => Logs::Short(short.as_flattened()),
                None => Logs::Long(likelihoods.listed().collect()),
            },
            sensor: sensor.as_deref(),
            observed: *observed,
            expected: *expected,
            witnesses: *witnesses,
        };
        // Memory takes any bytes, and no part of an entry refuses. Were it otherwise, `unpack` would.
        let _ = postcard::to_io(&entry, &mut self.bytes);
    }

    /// All that was pushed.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The reports in a pack's bytes, unless those are damaged.
    pub fn unpack(mut bytes: &[u8]) -> Option<Vec<Received>> {
        let (mut reports, mut areas, mut route) = (Vec::new(), Vec::new(), None);
        while !bytes.is_empty() {
            let entry: Entry<'_>;
            (entry, bytes) = postcard::take_from_bytes(bytes).ok()?;
            route = entry.route.or(route);
            let Route { agent, table, unit, received_at } = route.as_deref()?.clone();
            let area = match entry.area {
                Place::New(area) => areas.push_mut(area.into_owned()).clone(),
                Place::Again(number) => areas.get(number as usize)?.clone(),
            };
            let likelihoods = match entry.logs {
                Logs::Long(logs) => Likelihoods::from_logs(logs),
                Logs::Short(bytes) => Likelihoods::from_short(bytes.as_chunks().0),
            };
            let Entry { id, generated_at, interval, sensor, observed, expected, witnesses, .. } = entry;
            let measurement =
                Measurement { sensor: sensor.map(Name::new), observed, expected, unit, witnesses };
            let data =
                RtData { id: id.into(), generated_at, table, interval, area, likelihoods, measurement };
            reports.push(Received { agent, received_at, data });
        }
        Some(reports)
    }

    fn place<'a>(&mut self, area: &'a Area) -> Place<'a> {
        let bounds = area.bounds();
        let key = [bounds.west(), bounds.south(), bounds.east(), bounds.north()].map(f64::to_bits);
        match self.areas.get(&key) {
            Some((number, known)) if known.is_clone_of(area) || known.shape() == area.shape() => {
                Place::Again(*number)
            }
            _ => {
                self.areas.insert(key, (self.area_count, area.clone()));
                self.area_count += 1;
                Place::New(Cow::Borrowed(area))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Bounds, Metres, Point};

    fn report(agent: &str, area: Area, log: f64) -> Received {
        let time = Timestamp::from_millis(1);
        let data = RtData {
            id: "i".into(),
            generated_at: time,
            table: Some(TableId::new("t")),
            interval: Interval::since(time),
            area,
            likelihoods: Likelihoods::from_logs([(LabelId::INCIDENT, log)]),
            measurement: Measurement {
                sensor: Some("s".into()),
                witnesses: Some(2),
                ..Measurement::default()
            },
        };
        Received { agent: agent.into(), received_at: time, data }
    }

    fn pack(reports: &[Received]) -> Vec<u8> {
        let mut pack = ReportPack::default();
        reports.iter().for_each(|it| pack.push(&it.agent, it.received_at, &it.data));
        pack.bytes
    }

    #[test]
    fn reports_come_back_to_the_last_bit_and_a_pack_that_is_cut_off_is_refused() {
        let corner = Point::wrapping;
        let circle = Area::circle(corner(50.0, 7.0), Metres(300.0)).unwrap();
        // These two have the same bounds.
        let square = Area::from(Bounds::new(corner(0.0, 0.0), corner(1.0, 1.0)));
        let half = Area::polygon(vec![corner(0.0, 0.0), corner(0.0, 1.0), corner(1.0, 1.0)]).unwrap();
        let areas = [&circle, &square, &half, &circle, &half, &square];
        let reports: Vec<_> =
            (areas.into_iter().zip(["a", "a", "b", "a", "a", "a"]).zip([0.5, 0.1, -2.0, 1e-60, 3.0, 0.0]))
                .map(|((area, agent), log)| report(agent, area.clone(), log))
                .collect();
        let bytes = pack(&reports);
        assert_eq!(ReportPack::unpack(&bytes), Some(reports));
        assert_eq!(ReportPack::unpack(&bytes[..bytes.len() - 1]), None);
    }

    #[test]
    fn reports_are_stored_as_in_format_2() {
        let nowhere = Area::point(Point::wrapping(0.0, 0.0));
        let parts: [&[u8]; 4] = [
            b"\x01\x01a\x01\x01t\0\x02\x01i\x02\x02\0\0\0",
            &[0; 24],
            b"\0\x05\x01\0\0\0\x40\x01\x01s\0\0\x01\x02",
            b"\0\x01i\x02\x02\0\x01\0\x01\x01\x01\x9a\x99\x99\x99\x99\x99\xb9\x3f\x01\x01s\0\0\x01\x02",
        ];
        assert_eq!(pack(&[report("a", nowhere.clone(), 2.0), report("a", nowhere, 0.1)]), parts.concat());
    }
}
