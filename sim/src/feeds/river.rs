//! River levels: a slow swell that all gauges share, floods on top of it, and the odd wild value.

use roundtable_ontology::{Reading, Span, Timestamp};

use super::{Feed, Model};
use crate::CitySettings;
use crate::city::Stage;
use crate::dice::{Dice, Drift, Purpose};
use crate::incidents::Happening;

/// How far ordinary weather moves the river. Twice this is still well below the smallest flood.
const SWELL_CM: f64 = 14.0;
/// Waves and the instrument's own error.
const RIPPLE_CM: f64 = 0.8;
/// Rain takes about this long to reach the river, which makes the swell smooth from hour to hour.
const RUNOFF: Span = Span::hours(12);
/// How far beyond the flooded ground the river still stands higher.
const BACKWATER_M: f64 = 1200.0;
/// For each gauge: a few in the default city.
const SPIKES_PER_DAY: f64 = 0.03;

pub(crate) struct River {
    dice: Dice,
    rain: Drift,
    swell: f64,
}

impl Model for River {
    type Record = Reading;
    const FEED: Feed = Feed::River;

    fn step(settings: &CitySettings) -> Span {
        settings.gauge_step
    }

    fn new(Stage { settings, .. }: &Stage) -> Self {
        let mut dice = Dice::new(settings.seed, Purpose::Gauges);
        let mut rain = Drift::new(Span::days(4), settings.gauge_step, &mut dice);
        Self { swell: rain.advance(&mut dice), rain, dice }
    }

    fn advance(&mut self, stage: &Stage, time: Timestamp, happenings: &[Happening]) -> Vec<Reading> {
        let (settings, dice, step) = (&stage.settings, &mut self.dice, stage.settings.gauge_step);
        self.swell += (self.rain.advance(dice) - self.swell) * (1.0 - (-step.ratio(RUNOFF)).exp());
        let floods: Vec<_> = happenings.iter().filter(|happening| happening.rise_cm > 0.0).collect();
        let readings = stage.layout.gauges.iter().map(|gauge| {
            let rises =
                floods.iter().map(|it| it.rise_cm * it.impact(gauge.spot, BACKWATER_M, time + step * 0.5));
            let rise = rises.sum::<f64>() + settings.noise * SWELL_CM * self.swell;
            let mut level =
                gauge.usual_cm + gauge.response * rise + settings.noise * RIPPLE_CM * dice.normal();
            if settings.nuisances && dice.happens(SPIKES_PER_DAY, step) {
                level += dice.scale([150.0, 5000.0]);
            }
            Reading { time, sensor: gauge.name.clone(), value: level.round() }
        });
        readings.collect()
    }
}
