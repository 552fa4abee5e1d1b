//! A simulated city: its sensors, its feeds and the truth about it.

use std::sync::Arc;

use roundtable_ontology::{Area, Interval, Name, Position, Post, Reading, Sensor, Timestamp};

use crate::atlas::{self, Place};
use crate::calendar::{Calendar, Holiday};
use crate::feeds::{self, Cells, Feed, Fleet, Outages, Public, River};
use crate::incidents::{self, Happening, Staged};
use crate::layout::Layout;
use crate::plane::Spot;
use crate::score::{KnownIncident, Truth};
use crate::{CitySettings, SettingsError};

/// The city before anything happens in it.
pub(crate) struct Stage {
    pub(crate) settings: CitySettings,
    pub(crate) calendar: Calendar,
    pub(crate) layout: Layout,
    /// What the names of its towers, buses, posts and accounts start with, to tell them from other cities'.
    pub(crate) prefix: String,
}

impl Stage {
    pub(crate) fn buses_run(&self, time: Timestamp) -> bool {
        self.settings.night_buses || self.calendar.local(time).is_day_service()
    }
}

/// All that the feeds share.
pub(crate) struct World {
    pub(crate) stage: Stage,
    /// Incidents and stirs, in order of start.
    pub(crate) plan: Vec<Happening>,
    pub(crate) outages: Outages,
}

/// A simulated city. Cloning it is cheap.
///
/// Each feed is computed as it is read, in time order, and starts afresh with every call. Feeds own what
/// they need, so they can move to other threads and outlive the city.
#[derive(Clone)]
pub struct City(pub(crate) Arc<World>);

impl City {
    /// Lays out the city and plans its incidents.
    pub fn new(settings: CitySettings) -> Result<Self, SettingsError> {
        Self::build(settings, String::new(), &[], Timestamp::MIN)
    }

    /// The same city with the given incidents, in place of any staged before. They must lie in its scored days.
    ///
    /// Its random incidents are drawn anew: they keep clear of these, and none begins before `random_from`.
    pub fn staging(&self, staged: &[Staged], random_from: Timestamp) -> Result<Self, SettingsError> {
        Self::build(self.settings().clone(), self.0.stage.prefix.clone(), staged, random_from)
    }

    pub(crate) fn build(
        settings: CitySettings,
        prefix: String,
        staged: &[Staged],
        random_from: Timestamp,
    ) -> Result<Self, SettingsError> {
        let calendar = Calendar::new(&settings, settings.validate()?).map_err(SettingsError::calendar)?;
        let stage = Stage { layout: Layout::new(&settings, &prefix), calendar, settings, prefix };
        let staged: Vec<_> = staged.iter().map(|incident| incident.on(&stage)).collect();
        let faults: Vec<_> = staged.iter().filter_map(|it| it.as_ref().err().cloned()).collect();
        if !faults.is_empty() {
            return Err(SettingsError(faults));
        }
        let mut plan =
            incidents::plan(&stage, &staged.into_iter().flatten().collect::<Vec<_>>(), random_from);
        let outages = Outages::new(&stage, &plan);
        if stage.settings.nuisances {
            plan.extend(incidents::stirs(&stage));
            plan.sort_by_key(|happening| happening.start);
        }
        Ok(Self(Arc::new(World { stage, plan, outages })))
    }

    /// What it was made from.
    pub fn settings(&self) -> &CitySettings {
        &self.0.stage.settings
    }

    /// From the start of the first day to the end of the last.
    pub fn period(&self) -> Interval {
        Interval::between(self.0.stage.calendar.start, self.0.stage.calendar.end)
    }

    /// The feeds that it has. The others give no records.
    pub fn feeds(&self) -> Vec<Feed> {
        let settings = self.settings();
        let exists = |feed: &Feed| match feed {
            Feed::Cellular => true,
            Feed::Transit => settings.vehicles > 0,
            Feed::Posts => settings.posts_per_day > 0,
            Feed::River => settings.river,
        };
        Feed::ALL.into_iter().filter(exists).collect()
    }

    /// Every fixed sensor: the [`cells`](Self::cells), then the [`gauges`](Self::gauges).
    pub fn sensors(&self) -> Vec<Sensor> {
        [self.cells(), self.gauges()].concat()
    }

    /// The cell towers, as points.
    pub fn cells(&self) -> Vec<Sensor> {
        self.0.stage.layout.towers.iter().map(|tower| self.sensor(&tower.name, tower.spot)).collect()
    }

    /// The river's gauges, if there is one.
    pub fn gauges(&self) -> Vec<Sensor> {
        self.0.stage.layout.gauges.iter().map(|gauge| self.sensor(&gauge.name, gauge.spot)).collect()
    }

    /// Its districts, which cover it without overlapping.
    pub fn districts(&self) -> Vec<Place> {
        atlas::districts(&self.0.stage)
    }

    /// Its hospitals, its schools and its [`stadium`](Self::stadium), as points.
    pub fn landmarks(&self) -> Vec<Place> {
        atlas::landmarks(&self.0.stage)
    }

    /// A place to stage a match. Random ones are played anywhere.
    pub fn stadium(&self) -> Place {
        atlas::stadium(&self.0.stage)
    }

    /// The holidays, in order.
    pub fn holidays(&self) -> Vec<Holiday> {
        self.0.stage.calendar.holidays().collect()
    }

    /// Every incident, in order of start, each with the box of its greatest extent.
    pub fn truth(&self) -> Truth {
        let World { stage, plan, .. } = &*self.0;
        let known = |happening: &Happening| KnownIncident {
            name: None,
            label: Name::new_static(happening.label),
            bounds: happening.patch.bounds(stage.settings.centre),
            interval: Interval::between(happening.start, happening.end),
            // Only a staged one can be too faint for every feed.
            optional: happening.visible_to.is_empty(),
            min_overlap: 0.0,
            visible_to: happening.visible_to.iter().map(|feed| Name::new_static(feed.name())).collect(),
        };
        Truth {
            scored_from: stage.calendar.scored_from,
            scored_to: stage.calendar.end,
            incidents: plan.iter().filter(|it| it.is_incident()).map(known).collect(),
        }
    }

    /// How many connections each tower carried in each step.
    pub fn cellular(&self) -> impl Iterator<Item = Reading> + Send + use<> {
        feeds::records::<Cells>(self)
    }

    /// The river's level at each gauge, in centimetres.
    pub fn levels(&self) -> impl Iterator<Item = Reading> + Send + use<> {
        feeds::records::<River>(self)
    }

    /// Where the buses were.
    pub fn positions(&self) -> impl Iterator<Item = Position> + Send + use<> {
        feeds::records::<Fleet>(self)
    }

    /// What people posted.
    pub fn posts(&self) -> impl Iterator<Item = Post> + Send + use<> {
        feeds::records::<Public>(self)
    }

    fn sensor(&self, name: &Name, spot: Spot) -> Sensor {
        Sensor { name: name.clone(), area: Area::point(spot.on_earth(self.settings().centre)) }
    }
}
