//! One vehicle's positions, cleaned and turned into legs.

use roundtable_ontology::{Bounds, Metres, Point, Position, Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::delays::{FRESH_FOR, Lateness};
use crate::agent::LATE;

/// Over a longer time between two positions the straight line says little about the way taken,
const MAX_LEG: Span = Span::minutes(5);
/// and over a longer time than this it is unknown where a delay arose.
const MAX_DELAY_LEG: Span = Span::minutes(15);
/// A vehicle that stays within GPS noise of one spot for this long is parked or broken down. Traffic creeps.
const PARKED_WITHIN: Metres = Metres(60.0);
const PARKED_AFTER: Span = Span::minutes(10);
/// After this many impossible positions in a row, it is the one before them that was wrong.
const MAX_JUMPS: u8 = 2;
/// What a speed reported by the vehicle is worth where none can be derived.
const SPOT_SECONDS: f64 = 30.0;

/// An amount of progress, and the seconds that it took.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub(super) made: f64,
    pub(super) seconds: f64,
}

impl std::ops::AddAssign for Progress {
    fn add_assign(&mut self, more: Self) {
        *self = Self { made: self.made + more.made, seconds: self.seconds + more.seconds };
    }
}

/// The way between two positions.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leg {
    pub(super) middle: Point,
    /// Metres on the ground, and seconds of the timetable. Either takes no time where it is unknown.
    pub(super) progress: [Progress; 2],
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Track {
    pub(super) time: Timestamp,
    point: Point,
    lateness: Option<Lateness>,
    /// When the position last changed. Feeds repeat a stale position and then catch up in one leap.
    moved_at: Timestamp,
    standing: (Point, Timestamp),
    jumps: u8,
    /// The time of the last impossible position, which is no more true for being repeated.
    jumped_at: Option<Timestamp>,
}

impl Track {
    pub(super) fn new(&Position { time, point, .. }: &Position, lateness: Option<Lateness>) -> Self {
        Self { time, point, lateness, moved_at: time, standing: (point, time), jumps: 0, jumped_at: None }
    }

    /// The leg to the next position, if one can be told; or why the position is set aside.
    pub(super) fn follow(
        &mut self,
        next: &Position,
        lateness: Option<Lateness>,
        max_speed_mps: f64,
    ) -> Result<Option<Leg>, &'static str> {
        if next.time <= self.time {
            return Err(if next.time == self.time { "repeated" } else { LATE });
        }
        let (distance, elapsed) = (self.point.distance(next.point), next.time - self.time);
        let possible =
            (next.time - self.moved_at).min(elapsed + Span::minutes(2)).as_seconds() * max_speed_mps;
        if distance > PARKED_WITHIN + Metres(possible) {
            if self.jumped_at.replace(next.time) == Some(next.time) {
                return Err("repeated");
            }
            self.jumps += 1;
            if self.jumps > MAX_JUMPS {
                *self = Self::new(next, lateness);
            }
            return Err("GPS jump");
        }

        let seconds = elapsed.as_seconds();
        let ground = match next.speed_mps.filter(|speed| (0.0..=max_speed_mps).contains(speed)) {
            _ if elapsed <= MAX_LEG => Progress { made: distance.0, seconds },
            Some(speed) => Progress { made: speed * SPOT_SECONDS, seconds: SPOT_SECONDS },
            None => Progress::default(),
        };
        let timetable = self.lateness.as_ref().zip(lateness.as_ref()).and_then(pace).unwrap_or_default();
        let middle = if elapsed <= MAX_DELAY_LEG {
            Bounds::from(self.point).union(&next.point.into()).centre()
        } else {
            next.point
        };

        let still = self.standing.0.is_within(PARKED_WITHIN, next.point);
        // Delays may come less often than positions.
        let last_known = self.lateness.take().filter(|known| next.time - known.time <= FRESH_FOR);
        *self = Self {
            moved_at: if distance.0 > 0.0 { next.time } else { self.moved_at },
            standing: if still { self.standing } else { (next.point, next.time) },
            ..Self::new(next, lateness.or(last_known))
        };
        if next.time - self.standing.1 > PARKED_AFTER {
            return Err("parked");
        }
        Ok((ground.seconds + timetable.seconds > 0.0)
            .then_some(Leg { middle, progress: [ground, timetable] }))
    }
}

/// How much of its timetable a vehicle got through between two delays, if that can be told.
fn pace((before, now): (&Lateness, &Lateness)) -> Option<Progress> {
    let (elapsed, growth) = (now.time - before.time, now.delay_s - before.delay_s);
    let seconds = elapsed.as_seconds();
    // Delay cannot grow faster than time passes. Where it seems to, the vehicle has begun another trip.
    let same_trip = now.line == before.line && now.trip == before.trip && growth.abs() <= seconds + 60.0;
    (same_trip && elapsed > Span::ZERO && elapsed <= MAX_DELAY_LEG)
        .then_some(Progress { made: seconds - growth, seconds })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn position(seconds: i64, lat: f64) -> Position {
        let (time, point) = (Timestamp::from_millis(1000 * seconds), Point::wrapping(lat, 8.0));
        Position {
            time,
            vehicle: "bus".into(),
            line: None,
            point,
            delay_s: None,
            speed_mps: None,
            trip: None,
        }
    }

    fn late(seconds: i64, trip: &str, delay_s: f64) -> Option<Lateness> {
        Some(Lateness {
            time: Timestamp::from_millis(1000 * seconds),
            delay_s,
            line: None,
            trip: Some(trip.into()),
        })
    }

    #[test]
    fn a_jump_is_not_believed_for_being_repeated() {
        let mut track = Track::new(&position(0, 50.0), None);
        let reasons = [(); 4].map(|()| track.follow(&position(30, 51.0), None, 30.0).unwrap_err());
        assert_eq!(reasons, ["GPS jump", "repeated", "repeated", "repeated"]);
        assert!(track.follow(&position(60, 50.001), None, 30.0).is_ok());
    }

    #[test]
    fn pace_is_measured_between_the_delays_of_one_trip() {
        let mut track = Track::new(&position(0, 50.0), late(0, "a", 10.0));
        let steps = [
            (60, late(0, "a", 10.0)),
            (120, None),
            (180, late(170, "a", 160.0)),
            (240, late(230, "b", 150.0)),
        ];
        let paces = steps.map(|(seconds, lateness)| {
            let pace = track.follow(&position(seconds, 50.0), lateness, 30.0).unwrap().unwrap().progress[1];
            (pace.made, pace.seconds)
        });
        assert_eq!(paces, [(0.0, 0.0), (0.0, 0.0), (20.0, 170.0), (0.0, 0.0)]);
    }
}
