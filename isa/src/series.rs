//! Readings of fixed sensors, held back until their intervals end.
//!
//! A reading's time starts its interval, and nothing states the length. It is taken from the gaps between
//! that sensor's earlier readings.
//!
//! A live reading comes after its interval has ended. It waits for the rest of its delivery until the next full
//! minute, and is then judged as of its own end, beside the other readings of that time.

use std::collections::{BTreeMap, VecDeque};

use roundtable_ontology::{Area, Name, Observation, Sensor, Span, Timestamp};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::agent::{LATE, WRONG_KIND};
use crate::desk::{Desk, OLD_NEWS, SiteId};

/// The step is the median of this many gaps, so that a few missing readings do not change it.
const GAPS: usize = 7;
/// A first gap longer than this is no interval, but a row with a wrong date.
const MAX_STEP: Span = Span::days(32);
/// Readings that end within this of each other are worked out together.
const BATCH: Span = Span::minutes(1);

/// A reading whose interval has ended.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Complete {
    pub(crate) site: SiteId,
    pub(crate) start: Timestamp,
    pub(crate) end: Timestamp,
    /// The sensor's usual interval.
    pub(crate) step: Span,
    pub(crate) value: f64,
}

/// Which sensors are somewhere else than they were.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Moved {
    None,
    Some,
}

#[derive(Debug, Serialize, Deserialize)]
struct Feed {
    /// Where the sensor was said to be.
    given: Area,
    latest: Timestamp,
    /// The value at `latest`, until it is complete.
    held: Option<f64>,
    gaps: VecDeque<Span>,
    step: Option<Span>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Due {
    /// Readings that were complete early, because the next one came.
    complete: Vec<Complete>,
    /// Sensors whose held reading, with this start, will be complete.
    held: Vec<(SiteId, Timestamp)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Series {
    /// The sensors that have not been heard from.
    #[serde(skip)]
    places: FxHashMap<Name, Area>,
    sites: FxHashMap<Name, SiteId>,
    feeds: Vec<Feed>,
    /// By when they are worked out, and as of when.
    due: BTreeMap<(Timestamp, Timestamp), Due>,
}

impl Series {
    pub(crate) fn new(sensors: &[Sensor]) -> Self {
        let places = sensors.iter().map(|sensor| (sensor.name.clone(), sensor.area.clone())).collect();
        Self { places, sites: FxHashMap::default(), feeds: Vec::new(), due: BTreeMap::new() }
    }

    /// Goes on with these sensors. If any has moved, all are put back as given, to be placed anew.
    pub(crate) fn resume(&mut self, sensors: &[Sensor], desk: &mut Desk) -> Moved {
        let mut moved = Moved::None;
        for Sensor { name, area } in sensors {
            match self.sites.get(name).map(|&site| &mut self.feeds[site]) {
                None => drop(self.places.insert(name.clone(), area.clone())),
                Some(feed) if feed.given.shape() != area.shape() => {
                    (feed.given, moved) = (area.clone(), Moved::Some)
                }
                Some(_) => {}
            }
        }
        if moved == Moved::Some {
            self.feeds.iter().enumerate().for_each(|(site, feed)| desk.move_site(site, feed.given.clone()));
        }
        moved
    }

    /// How many sensors have been heard from. They are the desk's sites.
    pub(crate) fn len(&self) -> usize {
        self.feeds.len()
    }

    pub(crate) fn push(&mut self, observation: Observation, desk: &mut Desk) -> Result<(), &'static str> {
        let Observation::Reading(reading) = observation else { return Err(WRONG_KIND) };
        // Far beyond any sensor's range; squares of such values would overflow.
        if !(-1e30..=1e30).contains(&reading.value) {
            return Err("impossible value");
        }
        let Some(&site) = self.sites.get(&reading.sensor) else {
            let area = self.places.remove(&reading.sensor).ok_or("sensor has no position")?;
            self.sites.insert(reading.sensor.clone(), desk.open_site(reading.sensor, area.clone()));
            self.feeds.push(Feed {
                given: area,
                latest: reading.time,
                held: Some(reading.value),
                gaps: VecDeque::new(),
                step: None,
            });
            return Ok(());
        };
        let feed = &mut self.feeds[site];
        if reading.time <= feed.latest {
            return Err(if reading.time == feed.latest { "repeated" } else { LATE });
        }
        if reading.time - feed.latest > MAX_STEP && feed.step.is_none() {
            (feed.latest, feed.held) = (reading.time, Some(reading.value));
            desk.vitals.set_aside("long before all others");
            return Ok(());
        }
        let step = feed.learn_step(reading.time - feed.latest);
        let due_at = |end: Timestamp| {
            // The reading itself shows how far time has come, whether the agent has been told or not.
            let after_now = desk.now().max(reading.time) + Span::from_millis(1);
            let (own, soonest) = (end.ceil(BATCH), end.max(after_now).ceil(BATCH));
            match reading.time < desk.now() {
                false => (soonest, soonest),
                // History is worked out as it is read, or all of it would wait in memory.
                true if desk.now() - end > OLD_NEWS => (own, own),
                true => (soonest, own),
            }
        };
        if let Some(value) = feed.held.replace(reading.value) {
            let complete = Complete { site, start: feed.latest, end: reading.time, step, value };
            self.due.entry(due_at(reading.time)).or_default().complete.push(complete);
        }
        feed.latest = reading.time;
        self.due.entry(due_at(reading.time + step)).or_default().held.push((site, reading.time));
        Ok(())
    }

    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.due.keys().next().map(|&(deadline, _)| deadline)
    }

    /// The next readings that are complete, each sensor's in time order, and as of when to judge them.
    pub(crate) fn pop(&mut self) -> Option<(Timestamp, Vec<Complete>)> {
        let ((_, as_of), Due { mut complete, held }) = self.due.pop_first()?;
        for (site, start) in held {
            let feed = &mut self.feeds[site];
            if let Some(step) = feed.step.filter(|_| feed.latest == start) {
                complete.extend(feed.held.take().map(|value| Complete {
                    site,
                    start,
                    end: start + step,
                    step,
                    value,
                }));
            }
        }
        Some((as_of, complete))
    }
}

impl Feed {
    fn learn_step(&mut self, gap: Span) -> Span {
        if self.gaps.len() == GAPS {
            self.gaps.pop_front();
        }
        self.gaps.push_back(gap);
        if self.step != Some(gap) {
            let mut sorted: Vec<Span> = self.gaps.iter().copied().collect();
            sorted.sort_unstable();
            self.step = Some(sorted[(sorted.len() - 1) / 2]);
        }
        self.step.unwrap_or(gap)
    }
}
