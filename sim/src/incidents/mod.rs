//! What really happens in the city, and how strongly it is felt at each place and time.

mod kinds;
mod plan;
mod staged;
mod stirs;
mod visibility;

pub(crate) use plan::plan;
use roundtable_ontology::{Span, Timestamp};
pub use staged::Staged;
pub(crate) use stirs::stirs;

use crate::Feed;
use crate::plane::{Patch, Spot};

/// An incident that spreads begins at this share of its final size.
const SEED_SIZE: f64 = 0.3;
/// It has its final size after this share of its length.
const SPREADING_SHARE: f64 = 0.6;

/// An incident as it really is.
#[derive(Clone)]
pub(crate) struct Happening {
    pub(crate) label: &'static str,
    pub(crate) start: Timestamp,
    pub(crate) end: Timestamp,
    /// Its greatest extent.
    pub(crate) patch: Patch,
    /// The factor on cellular load at full strength.
    pub(crate) load: f64,
    /// The factor on the speed of buses at full strength.
    pub(crate) speed: f64,
    /// At full strength.
    pub(crate) posts_per_hour: f64,
    /// How far the river rises at full strength.
    pub(crate) rise_cm: f64,
    /// The feeds in which it stands out from the noise.
    pub(crate) visible_to: Vec<Feed>,
    build_up: Span,
    ebb: Span,
    spreads: bool,
}

impl Happening {
    /// From 0 to 1, and zero outside its interval.
    pub(crate) fn strength(&self, time: Timestamp) -> f64 {
        (time - self.start).ratio(self.build_up).min((self.end - time).ratio(self.ebb)).clamp(0.0, 1.0)
    }

    /// How far it has spread.
    pub(crate) fn patch_at(&self, time: Timestamp) -> Patch {
        if !self.spreads {
            return self.patch;
        }
        let grown = ((time - self.start).ratio(self.length()) / SPREADING_SHARE).clamp(0.0, 1.0);
        self.patch.scaled(SEED_SIZE + (1.0 - SEED_SIZE) * grown)
    }

    /// How strongly, from 0 to 1, it is felt by something at `spot` that senses `reach_m` far.
    pub(crate) fn impact(&self, spot: Spot, reach_m: f64, time: Timestamp) -> f64 {
        self.strength(time) * (1.0 - self.patch_at(time).distance(spot) / reach_m).max(0.0)
    }

    fn length(&self) -> Span {
        self.end - self.start
    }
}

/// A feed's bookmark in the plan, so that a step looks only at what is going on.
#[derive(Default)]
pub(crate) struct Agenda {
    next: usize,
    current: Vec<Happening>,
}

impl Agenda {
    /// What goes on during the step that starts at `time`. `plan` is in order of start; steps come in order.
    pub(crate) fn during(&mut self, plan: &[Happening], time: Timestamp, step: Span) -> &[Happening] {
        while let Some(happening) = plan.get(self.next).filter(|happening| happening.start < time + step) {
            self.current.push(happening.clone());
            self.next += 1;
        }
        self.current.retain(|happening| time < happening.end);
        &self.current
    }
}
