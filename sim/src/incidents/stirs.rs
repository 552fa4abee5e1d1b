//! Everyday stirs: a school lets out, a lorry unloads in the bus lane.
//!
//! They are no incidents, and too slight and short to trouble anyone. But they last for several readings, and show
//! in neighbouring cells and on the buses at once, so they are what a detector that takes readings for independent
//! raises false alarms on.

use roundtable_ontology::Span;

use super::Happening;
use crate::city::Stage;
use crate::dice::{Between, Dice, Purpose};
use crate::plane::Patch;

const START_HOUR: Between = [6.0, 23.0];
const MINUTES: Between = [15.0, 50.0];
const RADIUS_M: Between = [200.0, 900.0];
/// Both end below the mildest gathering and the mildest jam.
const LOAD: Between = [1.05, 1.45];
const SPEED: Between = [0.55, 1.0];

/// Those of all days, the quiet ones too.
pub(crate) fn stirs(stage: &Stage) -> Vec<Happening> {
    let dice = &mut Dice::new(stage.settings.seed, Purpose::Stirs);
    let mut stirs = Vec::new();
    for day in &stage.calendar.days {
        for _ in 0..dice.count(stage.settings.stirs_per_day) {
            let Some(tower) = dice.pick(&stage.layout.towers) else { continue };
            let middle = tower.spot.scattered(tower.reach_m / 2.0, dice);
            let start = day.start + Span::hours(1) * dice.uniform(START_HOUR);
            let length = dice.minutes(MINUTES);
            stirs.push(Happening {
                label: NO_LABEL,
                start,
                end: start + length,
                patch: Patch { from: middle, to: middle, radius: dice.scale(RADIUS_M) },
                load: dice.scale(LOAD),
                speed: dice.uniform(SPEED),
                posts_per_hour: 0.0,
                rise_cm: 0.0,
                visible_to: Vec::new(),
                build_up: length * 0.25,
                ebb: length * 0.25,
                spreads: false,
            });
        }
    }
    stirs
}

const NO_LABEL: &str = "not_incident";

impl Happening {
    /// Whether it is more than a stir.
    pub(crate) fn is_incident(&self) -> bool {
        self.label != NO_LABEL
    }
}
