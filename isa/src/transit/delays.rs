//! Trips' delays, which come apart from positions, kept until a position asks for them.

use roundtable_ontology::{Name, Position, Span, Timestamp, TripDelay};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A delay says this long how late a vehicle is. Feeds renew theirs at least every minute or two.
pub(super) const FRESH_FOR: Span = Span::minutes(5);
/// Several times the trips in the largest national feeds.
const MAX_TRIPS: usize = 200_000;
/// Feeds foretell a vehicle's next trips too. Those beyond this many are only found by their own id.
const MAX_TRIPS_OF_A_VEHICLE: usize = 4;

/// How late a vehicle was at some time, and against which timetable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lateness {
    pub(super) time: Timestamp,
    pub(super) delay_s: f64,
    pub(super) line: Option<Name>,
    pub(super) trip: Option<Name>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Delays {
    by_trip: FxHashMap<Name, Lateness>,
    by_vehicle: FxHashMap<Name, Vec<Lateness>>,
    swept_at: Option<Timestamp>,
}

impl Delays {
    /// Keeps a delay, or says why it is set aside.
    pub(super) fn note(&mut self, delay: TripDelay) -> Result<(), &'static str> {
        let TripDelay { time, trip, vehicle, line, delay_s } = delay;
        self.sweep(time);
        let has_room = |known: usize, is_known: bool| is_known || known < MAX_TRIPS;
        if !has_room(self.by_trip.len(), self.by_trip.contains_key(&trip)) {
            return Err("beyond the limit on trips");
        }
        let lateness = Lateness { time, delay_s, line, trip: Some(trip.clone()) };
        let mut is_news = self.by_trip.get(&trip).is_none_or(|known| known.time < time);
        if is_news {
            self.by_trip.insert(trip, lateness.clone());
        }
        if let Some(vehicle) =
            vehicle.filter(|it| has_room(self.by_vehicle.len(), self.by_vehicle.contains_key(it)))
        {
            let trips = self.by_vehicle.entry(vehicle).or_default();
            trips.retain(|known| known.trip != lateness.trip || known.time >= time);
            if trips.len() < MAX_TRIPS_OF_A_VEHICLE && trips.iter().all(|known| known.trip != lateness.trip) {
                trips.push(lateness);
                is_news = true;
            }
        }
        if is_news { Ok(()) } else { Err("repeated") }
    }

    /// The position's own delay, or else its trip's, or else that of the only trip which names its vehicle.
    pub(super) fn of(&self, position: &Position) -> Option<Lateness> {
        let Position { time, ref line, ref trip, .. } = *position;
        if let Some(delay_s) = position.delay_s {
            return Some(Lateness { time, delay_s, line: line.clone(), trip: trip.clone() });
        }
        let is_fresh = |known: &&Lateness| are_near(known.time, time);
        let mut its_trips = self.by_vehicle.get(&position.vehicle).into_iter().flatten().filter(is_fresh);
        // Vehicles that run at a frequency share one trip's id, so the one that names both is the best match.
        let by_both = its_trips.clone().find(|known| known.trip == *trip);
        let by_trip = || self.by_trip.get(trip.as_ref()?).filter(is_fresh);
        let by_vehicle = || its_trips.next().filter(|_| its_trips.next().is_none());
        by_both.or_else(by_trip).or_else(by_vehicle).cloned()
    }

    /// Forgets what has expired. It goes by the delays' own times, since there may be no positions at all.
    fn sweep(&mut self, now: Timestamp) {
        if self.swept_at.is_some_and(|swept_at| now - swept_at < FRESH_FOR) {
            return;
        }
        self.swept_at = Some(now);
        self.by_trip.retain(|_, known| are_near(known.time, now));
        self.by_vehicle.retain(|_, trips| {
            trips.retain(|known| are_near(known.time, now));
            !trips.is_empty()
        });
    }
}

/// Live, a delay may well be newer than the position that it belongs to.
fn are_near(a: Timestamp, b: Timestamp) -> bool {
    a.max(b) - a.min(b) <= FRESH_FOR
}

#[cfg(test)]
mod tests {
    use roundtable_ontology::Point;

    use super::*;

    fn at(seconds: i64) -> Timestamp {
        Timestamp::from_millis(0) + Span::seconds(seconds)
    }

    fn delay(seconds: i64, trip: &str, vehicle: Option<&str>, delay_s: f64) -> TripDelay {
        TripDelay {
            time: at(seconds),
            trip: trip.into(),
            vehicle: vehicle.map(Name::new),
            line: None,
            delay_s,
        }
    }

    fn ask(delays: &Delays, seconds: i64, vehicle: &str, trip: Option<&str>) -> Option<f64> {
        let (time, vehicle, trip) = (at(seconds), vehicle.into(), trip.map(Name::new));
        let point = Point::wrapping(50.0, 8.0);
        let position = Position { time, vehicle, line: None, point, delay_s: None, speed_mps: None, trip };
        delays.of(&position).map(|lateness| lateness.delay_s)
    }

    #[test]
    fn a_position_finds_its_delay_by_trip_or_else_by_vehicle() {
        let mut delays = Delays::default();
        let updates = [
            ("anonymous", None, 1.0),
            ("only", Some("a"), 2.0),
            ("present", Some("b"), 3.0),
            ("next", Some("b"), 4.0),
            ("shuttle", Some("c"), 5.0),
            ("shuttle", Some("d"), 6.0),
        ];
        updates.into_iter().for_each(|(trip, bus, late)| delays.note(delay(0, trip, bus, late)).unwrap());
        assert_eq!(ask(&delays, 30, "a", Some("anonymous")), Some(1.0));
        assert_eq!(ask(&delays, 30, "a", None), Some(2.0));
        assert_eq!([Some("present"), None].map(|trip| ask(&delays, 30, "b", trip)), [Some(3.0), None]);
        assert_eq!(["c", "d"].map(|bus| ask(&delays, 30, bus, Some("shuttle"))), [Some(5.0), Some(6.0)]);
        assert_eq!(ask(&delays, 301, "a", Some("only")), None);
        assert_eq!(delays.note(delay(0, "only", Some("a"), 2.0)), Err("repeated"));
    }

    #[test]
    fn delays_are_bounded_and_expire_with_no_position_to_ask() {
        let mut delays = Delays::default();
        (0..MAX_TRIPS).for_each(|trip| delays.note(delay(0, &trip.to_string(), None, 0.0)).unwrap());
        assert!(delays.note(delay(1, "one more", None, 0.0)).is_err());
        delays.note(delay(600, "one more", None, 0.0)).unwrap();
        assert_eq!(delays.by_trip.len(), 1);
    }
}
