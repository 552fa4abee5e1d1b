//! What an operator can set about agents.

use roundtable_ontology::{Metres, Span};
use serde::Deserialize;

/// The `[agents]` section of a deployment.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The log-likelihood ratio from which a report is an anomaly. Low, since opening a table is cheap.
    pub anomaly: f64,
    /// How many of each sensor's or cell's latest reports are kept to answer queries.
    pub history: usize,
    /// The side of the cells in which vehicles and posts are counted.
    pub cell_m: Metres,
    /// The intervals in which vehicles are counted.
    pub transit_slot: Span,
    /// The intervals in which posts are counted. Hazard words are reported before their interval ends.
    pub posts_slot: Span,
    /// The most cells and vague places that an agent for vehicles or posts keeps.
    pub max_cells: usize,
    /// The furthest that a tower's service area reaches.
    pub tower_reach_m: Metres,
    /// The furthest that the area of a counter given as a point reaches.
    pub counter_reach_m: Metres,
    /// A vehicle that seems faster than this has a faulty position.
    pub max_speed_kmh: f64,
    /// How long an alert holds that does not say when it expires.
    pub alert_life: Span,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            anomaly: 2.5,
            history: 64,
            cell_m: Metres(500.0),
            transit_slot: Span::minutes(5),
            posts_slot: Span::minutes(15),
            max_cells: 500_000,
            tower_reach_m: Metres(5000.0),
            counter_reach_m: Metres(500.0),
            max_speed_kmh: 200.0,
            alert_life: Span::hours(6),
        }
    }
}

impl Settings {
    /// Each setting that is out of range, with what it must be.
    pub fn faults(&self) -> Vec<(&'static str, &'static str)> {
        let sound_length = |length: Metres| (50.0..=100_000.0).contains(&length.0);
        let sound_slot = |slot: Span| (1..=60).any(|minutes| slot == Span::minutes(minutes));
        let checks = [
            ("anomaly", self.anomaly > 0.0, "above 0"),
            ("history", self.history >= 2, "at least 2"),
            ("cell_m", sound_length(self.cell_m), "from 50 to 100000"),
            ("transit_slot", sound_slot(self.transit_slot), "whole minutes, from 1m to 1h"),
            ("posts_slot", sound_slot(self.posts_slot), "whole minutes, from 1m to 1h"),
            ("max_cells", self.max_cells > 0, "at least 1"),
            ("tower_reach_m", sound_length(self.tower_reach_m), "from 50 to 100000"),
            ("counter_reach_m", sound_length(self.counter_reach_m), "from 50 to 100000"),
            ("max_speed_kmh", self.max_speed_kmh > 0.0, "above 0"),
            ("alert_life", (Span::minutes(1)..=Span::days(31)).contains(&self.alert_life), "from 1m to 31d"),
        ];
        checks.into_iter().filter(|&(_, sound, _)| !sound).map(|(key, _, must_be)| (key, must_be)).collect()
    }
}
