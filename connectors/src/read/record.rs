//! What a file holds, including what no agent can use.

use roundtable_ontology::{Name, Observation, Point, Position, Reading, Span, Timestamp, TripDelay};

/// The best practices of GTFS-Realtime allow positions and trip updates to be this old.
const STALE_AFTER: Span = Span::seconds(90);
/// The transit agent bridges no longer time between two positions, so an older one tells it nothing.
const USELESS_AFTER: Span = Span::minutes(15);
/// A vehicle's clock may be this far ahead of its feed's. The other vehicles then still count as on time.
const MAX_LEAD: Span = Span::minutes(5);

const TOO_OLD: &str = "too old";
const FUTURE: &str = "from the future";

/// One record of a file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Record {
    /// One for the source's agent.
    Usable(Observation),
    /// A reading of a sensor whose position is not known.
    Unplaced(Reading),
    /// What a transit feed says of a vehicle.
    Vehicle(VehicleStatus),
    /// What a transit feed says of a trip.
    Trip(TripStatus),
}

/// A vehicle in a feed, in which nearly everything is optional.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VehicleStatus {
    /// When it was measured.
    pub stamp: Stamp,
    /// The vehicle's id, which is unique among its operator's.
    pub vehicle: Name,
    /// Who runs it, in a feed of several operators.
    pub operator: Option<Name>,
    /// The line that it serves.
    pub line: Option<Name>,
    /// The journey that it is on.
    pub trip: Option<Name>,
    /// Where it is.
    pub point: Option<Point>,
    /// Seconds behind its timetable; negative if ahead.
    pub delay_s: Option<f64>,
    /// Metres a second, as the vehicle measured it.
    pub speed_mps: Option<f64>,
}

/// A trip in a feed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TripStatus {
    /// When it was measured.
    pub stamp: Stamp,
    /// The trip's id.
    pub trip: Name,
    /// The vehicle that serves it.
    pub vehicle: Option<Name>,
    /// Its line.
    pub line: Option<Name>,
    /// Seconds behind its timetable; negative if ahead.
    pub delay_s: Option<f64>,
}

/// A record's own time, set against its feed's. No clock is asked, so a recording reads the same on any day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stamp {
    /// Its own time, or the feed's if it has none.
    pub time: Timestamp,
    /// How long before the feed's time that is, if both are known.
    pub age: Option<Span>,
}

/// Why a sound record does not reach the agent.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Unused {
    /// It says that nothing was measured.
    Missing,
    /// It is a reading of this sensor, which has no position.
    Unplaced(Name),
    /// Its time rules it out, in these words.
    Untimely(&'static str),
}

impl Stamp {
    /// The reasons for which a record's time keeps it from the agent.
    pub const FAULTS: [&str; 2] = [TOO_OLD, FUTURE];

    /// Whether it was more than 90 seconds old when the feed was written.
    pub fn is_stale(self) -> bool {
        self.age.is_some_and(|age| age > STALE_AFTER)
    }

    /// Whether it is further ahead of the feed than clocks differ.
    pub fn is_future(self) -> bool {
        self.age.is_some_and(|age| age.millis() < -MAX_LEAD.millis())
    }

    fn timely(self) -> Result<Timestamp, Unused> {
        match self.age {
            Some(age) if age > USELESS_AFTER => Err(Unused::Untimely(TOO_OLD)),
            _ if self.is_future() => Err(Unused::Untimely(FUTURE)),
            _ => Ok(self.time),
        }
    }
}

impl Record {
    /// Its own time.
    pub fn time(&self) -> Timestamp {
        match self {
            Self::Usable(observation) => observation.time(),
            Self::Unplaced(reading) => reading.time,
            Self::Vehicle(VehicleStatus { stamp, .. }) | Self::Trip(TripStatus { stamp, .. }) => stamp.time,
        }
    }

    /// Its time beside its feed's, if it is from a transit feed.
    pub fn stamp(&self) -> Option<Stamp> {
        match self {
            Self::Vehicle(VehicleStatus { stamp, .. }) | Self::Trip(TripStatus { stamp, .. }) => Some(*stamp),
            _ => None,
        }
    }

    /// Whether it should be somewhere, and it is not known where.
    pub fn is_unplaced(&self) -> bool {
        match self {
            Self::Unplaced(_) => true,
            Self::Vehicle(status) => status.point.is_none(),
            Self::Usable(Observation::Position(position)) => position.point.is_null_island(),
            Self::Usable(Observation::Post(post)) => post.point.is_none(),
            Self::Usable(Observation::Alert(alert)) => !alert.is_placed(),
            _ => false,
        }
    }

    /// What the source's agent is given.
    pub(super) fn into_observation(self) -> Result<Observation, Unused> {
        match self {
            Self::Usable(observation) => Ok(observation),
            Self::Unplaced(reading) => Err(Unused::Unplaced(reading.sensor)),
            Self::Vehicle(status) => Ok(Observation::Position(Position {
                point: status.point.ok_or(Unused::Missing)?,
                time: status.stamp.timely()?,
                vehicle: match status.operator {
                    Some(operator) => format!("{operator}:{}", status.vehicle).into(),
                    None => status.vehicle,
                },
                line: status.line,
                delay_s: status.delay_s,
                speed_mps: status.speed_mps,
                trip: status.trip,
            })),
            Self::Trip(status) => Ok(Observation::Delay(TripDelay {
                delay_s: status.delay_s.ok_or(Unused::Missing)?,
                time: status.stamp.timely()?,
                trip: status.trip,
                vehicle: status.vehicle,
                line: status.line,
            })),
        }
    }
}
