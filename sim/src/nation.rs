//! Many cities whose feeds come as one, for trials of size.

use roundtable_ontology::{Interval, Metres, Position, Post, Reading, Sensor, Timestamp};

use crate::feeds::{Cells, Fleet, Model, Public, Run};
use crate::score::KnownIncident;
use crate::settings::outside;
use crate::{City, CitySettings, SettingsError};

/// From one city's centre to the next, in their diameters.
const SPACING: f64 = 2.5;

/// Cities on a square grid, each with a layout and incidents of its own. Cloning it is cheap.
///
/// Its feeds can leave out time, in which nothing is computed, so that weeks of history need not take long.
#[derive(Clone)]
pub struct Nation(Vec<City>);

impl Nation {
    /// So many cities like this one, around its centre, with the seeds from its own on.
    pub fn new(cities: u32, like: &CitySettings) -> Result<Self, SettingsError> {
        if let Some(fault) = outside("the number of cities", cities, 1..=1000) {
            return Err(SettingsError(vec![fault]));
        }
        let side = (cities - 1).isqrt() + 1;
        let offset =
            |line: u32| Metres((f64::from(line) - f64::from(side - 1) / 2.0) * SPACING * like.size_km * 1e3);
        let city = |number: u32| {
            let centre = like.centre.offset(offset(number % side), offset(number / side));
            let settings =
                CitySettings { seed: like.seed.wrapping_add(number.into()), centre, ..like.clone() };
            City::build(settings, format!("{}-", number + 1), &[], Timestamp::MIN)
        };
        (0..cities).map(city).collect::<Result<_, _>>().map(Self)
    }

    /// From the start of the first day to the end of the last.
    pub fn period(&self) -> Interval {
        self.0[0].period()
    }

    /// The cell towers, as points.
    pub fn cells(&self) -> Vec<Sensor> {
        self.0.iter().flat_map(City::cells).collect()
    }

    /// Every city's incidents.
    pub fn incidents(&self) -> Vec<KnownIncident> {
        self.0.iter().flat_map(|city| city.truth().incidents).collect()
    }

    /// The towers' load in the steps that start in one of these times.
    pub fn cellular(&self, during: Vec<Interval>) -> impl Iterator<Item = Reading> + Send + use<> {
        self.records::<Cells>(during, |reading| reading.time)
    }

    /// Where the buses were then.
    pub fn positions(&self, during: Vec<Interval>) -> impl Iterator<Item = Position> + Send + use<> {
        self.records::<Fleet>(during, |position| position.time)
    }

    /// What people posted then.
    pub fn posts(&self, during: Vec<Interval>) -> impl Iterator<Item = Post> + Send + use<> {
        self.records::<Public>(during, |post| post.time)
    }

    fn records<M: Model>(
        &self,
        during: Vec<Interval>,
        time: fn(&M::Record) -> Timestamp,
    ) -> impl Iterator<Item = M::Record> + use<M> {
        let mut runs: Vec<_> = self.0.iter().map(Run::<M>::new).collect();
        let is_wanted = move |step: &Timestamp| {
            during.iter().any(|it| (it.start()..it.end_or(Timestamp::MAX)).contains(step))
        };
        runs[0].steps().filter(is_wanted).flat_map(move |step| {
            let mut cities: Vec<_> = runs.iter_mut().map(|run| run.advance(step).into_iter()).collect();
            // Times are whole seconds, so there are few of them, and each is taken from all cities in turn.
            let mut all = Vec::with_capacity(cities.iter().map(ExactSizeIterator::len).sum());
            while let Some(now) = cities.iter().filter_map(|city| city.as_slice().first().map(time)).min() {
                for city in &mut cities {
                    let count = city.as_slice().iter().take_while(|record| time(record) == now).count();
                    all.extend(city.take(count));
                }
            }
            all
        })
    }
}
