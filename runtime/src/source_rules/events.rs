//! From raw records to the events of `source-prelude.rules`.

use std::collections::{BTreeMap, HashMap};

use roundtable_cep::{Event, Program, Value};
use roundtable_isa::{Disclosure, Knowledge, Lexicon, Stance};
use roundtable_ontology::{Area, Name, Observation, Span, Timestamp};
use serde::{Deserialize, Serialize};

pub(super) struct Translator {
    program: Program,
    lexicon: Lexicon,
    sensors: HashMap<Name, Area>,
    pub(super) rhythms: BTreeMap<Name, Rhythm>,
}

/// A sensor's last reading, and the gap before that.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Rhythm(Timestamp, Option<Span>);

impl Translator {
    pub(super) fn new(program: Program, knowledge: &Knowledge) -> Self {
        let sensors =
            knowledge.sensors.iter().map(|sensor| (sensor.name.clone(), sensor.area.clone())).collect();
        Self { program, lexicon: knowledge.lexicon.clone(), sensors, rhythms: BTreeMap::new() }
    }

    /// When a record can be known at the soonest. For a sensor's first reading that cannot be told.
    pub(super) fn known_at(&mut self, record: &Observation) -> Option<Timestamp> {
        let Observation::Reading(reading) = record else { return Some(record.time()) };
        self.sensors.get(&reading.sensor)?;
        let rhythm = self.rhythms.entry(reading.sensor.clone()).or_insert(Rhythm(reading.time, None));
        let gap = Some(reading.time - rhythm.0).filter(|&gap| gap > Span::ZERO)?;
        // A missing reading makes one gap long, but hardly two.
        let step = std::mem::replace(rhythm, Rhythm(reading.time, Some(gap))).1.map_or(gap, |it| it.min(gap));
        Some(reading.time + step - Span::from_millis(1))
    }

    /// The record as an event at this time, if it is one.
    pub(super) fn event(
        &self,
        record: &Observation,
        time: Timestamp,
        disclosure: &Disclosure,
    ) -> Option<Event> {
        let event = |kind| self.program.event(kind, time);
        let line = |line: &Option<Name>| line.clone().unwrap_or_default();
        let duration = |seconds: f64| Value::Duration(seconds.into());
        let event = match record {
            Observation::Reading(reading) => event("Reading")
                .with("sensor", reading.sensor.clone())
                .with("value", reading.value)
                .with("area", self.sensors.get(&reading.sensor)?.clone()),
            Observation::Position(position) => event("Position")
                .with("vehicle", position.vehicle.clone())
                .with("line", line(&position.line))
                .with("area", Area::point(position.point))
                .with("speed", position.speed_mps.map(|speed| 3.6 * speed))
                .with("delay", position.delay_s.map(duration)),
            Observation::Delay(delay) => event("Delay")
                .with("trip", delay.trip.clone())
                .with("line", line(&delay.line))
                .with("delay", duration(delay.delay_s)),
            // Partial matches are saved, and must hold nothing that a deletion would have to reach.
            Observation::Post(post) if post.hearsay.is_none() => {
                let (point, gist) = (post.point?, self.lexicon.read(&post.text, self.program.labels()));
                event("Post")
                    .with("author", disclosure.pseudonym(&post.author))
                    .with(
                        "label",
                        gist.topics.first().copied().filter(|_| gist.stance.is_some_and(Stance::is_witness)),
                    )
                    .with("area", Area::circle(point, post.radius).unwrap_or_else(|_| Area::point(point)))
            }
            _ => return None,
        };
        event.build().ok()
    }
}
