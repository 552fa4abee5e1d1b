//! How the records of one source are read, whether they come as files, as a push or from a feed.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::tz::TimeZone;
use roundtable_ontology::{Bounds, Name, Observation};
use rustc_hash::FxHashSet;

use super::{Boundaries, FileSummary, Gazetteer, Hints, Home, Order, Progress, ReadError, Recording, body};

/// What a source's records are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Readings of fixed sensors: `time`, `sensor`, `value`.
    Series,
    /// Positions: `time`, `vehicle`, `lat`, `lon`, and perhaps `line`, `delay` and `speed`. Also trips' delays.
    Vehicles,
    /// Posts: `id`, `time`, `author`, `text`, and perhaps `lat`, `lon` and `radius_m`. Also their deletions.
    Posts,
    /// Official warnings.
    Alerts,
}

impl Kind {
    /// What a message calls such records.
    pub(super) fn words(self) -> &'static str {
        match self {
            Self::Series => "readings",
            Self::Vehicles => "vehicles",
            Self::Posts => "posts",
            Self::Alerts => "alerts",
        }
    }
}

/// Reads one kind of record from any format that holds it. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Reader {
    pub(super) kind: Kind,
    pub(super) zone: Option<TimeZone>,
    pub(super) known_sensors: Option<Arc<FxHashSet<Name>>>,
    pub(super) hints: Arc<Hints>,
    pub(super) boundaries: Arc<Boundaries>,
    pub(super) home: Option<Home>,
    pub(super) gazetteer: Option<Arc<Gazetteer>>,
    pub(super) area: Option<Bounds>,
    pub(super) progress: Progress,
}

impl Reader {
    /// One that refuses times with no offset, and takes the readings of any sensor.
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            zone: None,
            known_sensors: None,
            hints: Arc::default(),
            gazetteer: None,
            area: None,
            home: None,
            boundaries: Arc::default(),
            progress: Progress::default(),
        }
    }

    /// What it reads.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Reads times with no offset in this zone.
    #[must_use]
    pub fn in_zone(self, zone: Option<TimeZone>) -> Self {
        Self { zone: self.hints.timezone.clone().or(zone), ..self }
    }

    /// Follows these hints too, and in place of any earlier ones that they contradict.
    #[must_use]
    pub fn with_hints(self, hints: Hints) -> Self {
        let hints = Arc::unwrap_or_clone(self.hints).overridden_by(hints);
        Self { zone: hints.timezone.clone().or(self.zone), hints: Arc::new(hints), ..self }
    }

    /// Places alerts that give only geocodes by these boundaries.
    #[must_use]
    pub fn with_boundaries(self, boundaries: Arc<Boundaries>) -> Self {
        Self { boundaries, ..self }
    }

    /// Refuses the rows whose positions lie far from `home`, and would lie in it with their coordinates swapped.
    #[must_use]
    pub fn at_home(self, home: Option<Home>) -> Self {
        Self { home, ..self }
    }

    /// Gives readings that name no sensor to this one.
    #[must_use]
    pub fn of_sensor(self, name: &str) -> Self {
        self.with_hints(Hints { sensor: Some(name.to_owned()), ..Hints::default() })
    }

    /// Skips and counts the readings of all other sensors. A recording in which those are the majority ends in
    /// an error.
    #[must_use]
    pub fn known_sensors(self, names: impl IntoIterator<Item = Name>) -> Self {
        Self { known_sensors: Some(Arc::new(names.into_iter().collect())), ..self }
    }

    /// Places posts by the names in their text.
    #[must_use]
    pub fn with_gazetteer(self, gazetteer: Option<Arc<Gazetteer>>) -> Self {
        Self { gazetteer, ..self }
    }

    /// Makes hearsay of the posts that were written outside this area.
    #[must_use]
    pub fn within(self, area: Option<Bounds>) -> Self {
        Self { area, ..self }
    }

    /// Whether it takes the readings of this sensor.
    pub(crate) fn knows(&self, sensor: &Name) -> bool {
        self.known_sensors.as_ref().is_none_or(|known| known.contains(sensor))
    }

    /// Looks at the start of each file at or below `paths`, so that most unusable input is refused at once.
    pub fn open(&self, paths: &[PathBuf], order: Order) -> Result<Recording, ReadError> {
        Recording::open(self, paths, order)
    }

    /// The observations in what was pushed or fetched, in the order written, and the account of its rows. A body
    /// with no rows is sound: a feed may have nothing new.
    pub fn body(&self, bytes: &[u8]) -> Result<(Vec<Observation>, FileSummary), ReadError> {
        body::read(bytes, self)
    }
}
