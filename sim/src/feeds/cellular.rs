//! Cellular load: Poisson counts around a rhythm, with three layers of log-normal noise on their mean.

use roundtable_ontology::{Reading, Span, Timestamp};

use super::{Feed, Model};
use crate::CitySettings;
use crate::city::Stage;
use crate::dice::{Dice, Drift, Purpose};
use crate::incidents::Happening;
use crate::layout::Tower;
use crate::rhythm::Uses;

/// Noise that the whole network shares and that lasts about a day, as weather does.
const NETWORK_SIGMA: f64 = 0.04;
/// Noise of one cell that lasts about an hour or two.
const CELL_SIGMA: f64 = 0.08;
/// Noise of one reading, beyond that of counting.
const READING_SIGMA: f64 = 0.05;

/// How often in a day one cell's counter gives a wild value, the cell goes unreported for some hours, or it
/// is re-planned to a new level. Each happens a few times or more in the default city.
const GLITCHES_PER_DAY: f64 = 0.008;
const SILENCES_PER_DAY: f64 = 0.003;
const REPLANS_PER_DAY: f64 = 0.001;

/// An incident's impact on a reading is averaged over so many moments of its step.
const MOMENTS: u32 = 6;

pub(crate) struct Cells {
    dice: Dice,
    network: Drift,
    cells: Vec<Cell>,
}

struct Cell {
    drift: Drift,
    /// The factor on its load since it was last re-planned.
    level: f64,
    silent_until: Timestamp,
}

/// A tower's count in one step of an ordinary day.
pub(crate) fn usual_count(tower: &Tower, activity: Uses, settings: &CitySettings) -> f64 {
    tower.busy_hour * tower.uses.weigh(activity) * settings.cellular_step.as_hours()
}

/// The standard deviation of such a count, as a share of it.
pub(crate) fn relative_noise(count: f64, settings: &CitySettings) -> f64 {
    let sigma = settings.noise * NETWORK_SIGMA.hypot(CELL_SIGMA).hypot(READING_SIGMA);
    (sigma * sigma + 1.0 / count).sqrt()
}

impl Model for Cells {
    type Record = Reading;
    const FEED: Feed = Feed::Cellular;

    fn step(settings: &CitySettings) -> Span {
        settings.cellular_step
    }

    fn new(Stage { settings, layout, .. }: &Stage) -> Self {
        let (mut dice, step) = (Dice::new(settings.seed, Purpose::Cellular), settings.cellular_step);
        let cell = |_| Cell {
            drift: Drift::new(Span::minutes(80), step, &mut dice),
            level: 1.0,
            silent_until: Timestamp::MIN,
        };
        let cells = layout.towers.iter().map(cell).collect();
        Self { network: Drift::new(Span::days(1), step, &mut dice), cells, dice }
    }

    fn advance(&mut self, stage: &Stage, time: Timestamp, happenings: &[Happening]) -> Vec<Reading> {
        let (settings, dice) = (&stage.settings, &mut self.dice);
        let activity = stage.calendar.local(time + settings.cellular_step * 0.5).activity();
        let network = NETWORK_SIGMA * self.network.advance(dice);
        let cells =
            stage.layout.towers.iter().zip(&mut self.cells).zip(load_factors(stage, time, happenings));
        let readings = cells.filter_map(|((tower, cell), factor)| {
            let noise = network + CELL_SIGMA * cell.drift.advance(dice) + READING_SIGMA * dice.normal();
            let mean = usual_count(tower, activity, settings) * cell.level * factor;
            let count = dice.count(mean * (settings.noise * noise).exp()) as f64;
            let value = if settings.nuisances { cell.garble(count, time, settings, dice)? } else { count };
            Some(Reading { time, sensor: tower.name.clone(), value })
        });
        readings.collect()
    }
}

impl Cell {
    /// What an unreliable network reports of a count, if anything.
    fn garble(
        &mut self,
        count: f64,
        time: Timestamp,
        settings: &CitySettings,
        dice: &mut Dice,
    ) -> Option<f64> {
        let step = settings.cellular_step;
        if dice.happens(REPLANS_PER_DAY, step) {
            self.level = dice.scale([1.3, 1.9]).powi(if dice.chance(0.5) { 1 } else { -1 });
        }
        if dice.happens(SILENCES_PER_DAY, step) {
            self.silent_until = time + dice.minutes([60.0, 600.0]);
        }
        let glitch = match dice.happens(GLITCHES_PER_DAY, step) {
            true if dice.chance(0.4) => 0.0,
            true => dice.scale([3.0, 60.0]),
            false => 1.0,
        };
        (self.silent_until <= time).then(|| (count * glitch).round())
    }
}

/// What the incidents do to each tower's load during the step.
fn load_factors(stage: &Stage, time: Timestamp, happenings: &[Happening]) -> Vec<f64> {
    let moment =
        |number| time + stage.settings.cellular_step * ((f64::from(number) + 0.5) / f64::from(MOMENTS));
    let mut factors = vec![1.0; stage.layout.towers.len()];
    for happening in happenings {
        for (at, tower) in stage.layout.towers_near(&happening.patch) {
            let impacts =
                (0..MOMENTS).map(|number| happening.impact(tower.spot, tower.reach_m, moment(number)));
            factors[at] *= 1.0 + (happening.load - 1.0) * impacts.sum::<f64>() / f64::from(MOMENTS);
        }
    }
    factors
}
