//! Raw data, as an agent takes it in. None of it goes beyond the agent.

use serde::{Deserialize, Serialize};

use crate::{Alert, Area, Metres, Name, Point, Timestamp};

/// A fixed sensor: a cell tower, a counter, a gauge.
#[derive(Clone, Debug, PartialEq)]
pub struct Sensor {
    /// The name by which readings refer to it.
    pub name: Name,
    /// Where it stands, or the area that it covers.
    pub area: Area,
}

/// One value of a fixed sensor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The start of the interval that the value covers. The value is known only when that interval ends.
    pub time: Timestamp,
    /// The sensor's name.
    pub sensor: Name,
    /// A finite number. A missing value is no reading at all.
    pub value: f64,
}

/// Where a transit vehicle was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    /// When it was there.
    pub time: Timestamp,
    /// The vehicle's id.
    pub vehicle: Name,
    /// The line that it was serving.
    pub line: Option<Name>,
    /// Where it was.
    pub point: Point,
    /// Seconds behind its timetable; negative if ahead.
    pub delay_s: Option<f64>,
    /// Metres a second, as the vehicle measured it.
    pub speed_mps: Option<f64>,
    /// The journey that it was on, by which a [`TripDelay`] finds it.
    pub trip: Option<Name>,
}

/// How late a journey is, from a feed that does not say where.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TripDelay {
    /// When it was that late.
    pub time: Timestamp,
    /// The journey.
    pub trip: Name,
    /// The vehicle that serves it.
    pub vehicle: Option<Name>,
    /// Its line.
    pub line: Option<Name>,
    /// Seconds behind its timetable; negative if ahead.
    pub delay_s: f64,
}

/// A social post.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Post {
    /// When it was written.
    pub time: Timestamp,
    /// Unique within its source.
    pub id: Name,
    /// Who wrote it.
    pub author: Name,
    /// What it says.
    pub text: String,
    /// Where it was written, if that is known at all.
    pub point: Option<Point>,
    /// How far from `point` that may have been; zero for an exact position.
    pub radius: Metres,
    /// Why its author is no witness, if that is known before its words are weighed.
    pub hearsay: Option<Hearsay>,
}

/// Why a post is no evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Hearsay {
    /// It passes on another post.
    Repost,
    /// It is from, or about, a place outside the monitored area.
    Elsewhere,
}

/// A post has been taken back, or all of an author's have, and must be forgotten.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deletion {
    /// When it was taken back. Where the network does not say, it is the time of the record before it.
    pub time: Timestamp,
    /// The post's id, or the author's.
    pub id: Name,
    /// Which of the two.
    pub of: Deleted,
}

/// What a [`Deletion`] takes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Deleted {
    /// One post.
    Post,
    /// All that an author has written so far: the account is deleted, hidden or taken down.
    Author,
}

/// One record from any source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Observation {
    /// From a fixed sensor.
    Reading(Reading),
    /// From a vehicle.
    Position(Position),
    /// From a person.
    Post(Post),
    /// From a transit operator.
    Delay(TripDelay),
    /// From a post's author or its network.
    Deletion(Deletion),
    /// From an authority.
    Alert(Box<Alert>),
}

impl Observation {
    /// A deletion travels with a source's records, but is not counted among them.
    pub fn is_deletion(&self) -> bool {
        matches!(self, Self::Deletion(_))
    }

    /// The record's own time.
    pub fn time(&self) -> Timestamp {
        match self {
            Self::Reading(reading) => reading.time,
            Self::Position(position) => position.time,
            Self::Post(post) => post.time,
            Self::Delay(delay) => delay.time,
            Self::Deletion(deletion) => deletion.time,
            Self::Alert(alert) => alert.sent,
        }
    }
}
