//! Where a deployment's data lies, which shows positions whose latitude and longitude have changed places.

use std::path::PathBuf;

use jiff::tz::TimeZone;
use roundtable_ontology::{Bounds, Metres, Observation, Point, Sensor};

use super::error::Fault;
use super::file::FileReader;
use super::hints::remedy;
use super::{Reader, paths};

/// A city's buses and posts stay this near to its sensors.
const MARGIN: Metres = Metres(100_000.0);
/// Where latitude and longitude are alike, as in Cairo, a position's mirror is just as likely a real place.
const FAR: Metres = Metres(500_000.0);
/// Enough records for their middle to be unmoved by a few faulty receivers.
const SAMPLE: usize = 256;

/// The region that a deployment's data comes from.
#[derive(Clone, Copy, Debug)]
pub struct Home {
    middle: Point,
    bounds: Bounds,
}

impl Home {
    /// The region of these sensors, if there are any.
    pub fn of_sensors(sensors: &[Sensor]) -> Option<Self> {
        let bounds = sensors.iter().map(|sensor| *sensor.area.bounds()).reduce(|a, b| a.union(&b))?;
        let around = Self::around(sensors.iter().map(|sensor| sensor.area.centre()).collect())?;
        Some(Self { bounds: bounds.padded(MARGIN), ..around })
    }

    /// The region in which a recording starts, if it has positions.
    pub fn of_recording(reader: &Reader, paths: &[PathBuf]) -> Option<Self> {
        let mut file = FileReader::open(paths::files(paths).ok()?.first()?, reader, false).ok()?;
        let records = std::iter::from_fn(|| file.next().ok()?).take(SAMPLE);
        let points = records.filter_map(|observation| match observation {
            Observation::Position(position) => Some(position.point),
            Observation::Post(post) => post.point,
            _ => None,
        });
        Self::around(points.collect())
    }

    pub(super) fn around(mut points: Vec<Point>) -> Option<Self> {
        // Receivers with no fix report 0, 0.
        points.retain(|point| !point.is_null_island());
        points.sort_by(|a, b| a.lat().total_cmp(&b.lat()));
        let middle = *points.get(points.len() / 2)?;
        Some(Self { middle, bounds: Bounds::new(middle, middle).padded(MARGIN) })
    }

    /// A warning, if the region is far from where clocks show the time of `zone` and its mirror is not.
    pub fn doubt(&self, zone: &TimeZone) -> Option<String> {
        /// Few places are further from their zone's meridian: the west of Spain is 24 degrees off.
        const DEGREES_OFF: f64 = 25.0;
        /// No town lies further south.
        const SOUTHMOST: f64 = -56.0;
        /// In January 2025, when the northern hemisphere kept standard time.
        const WINTER: jiff::Timestamp = jiff::Timestamp::constant(1_736_899_200, 0);

        // UTC is kept anywhere.
        let name = zone.iana_name().filter(|name| name.contains('/') && !name.starts_with("Etc/"))?;
        let meridian = f64::from(zone.to_offset(WINTER).seconds()) / 240.0;
        let fits = |point: Point| (point.lon() - meridian).abs() <= DEGREES_OFF && point.lat() >= SOUTHMOST;
        (!fits(self.middle) && mirror(self.middle).is_some_and(fits)).then(|| {
            let (middle, remedy) = (show(self.middle), swap_remedy());
            format!("the data lies around {middle}, far from {name}; if the two are swapped, give {remedy}")
        })
    }

    /// Whether `point` lies far from here, and would lie here with its coordinates exchanged.
    pub(super) fn mirrors(&self, point: Point) -> bool {
        let is_here = |point: Point| self.bounds.contains(&point.into());
        !is_here(point) && mirror(point).is_some_and(is_here)
    }

    pub(super) fn check(&self, point: Point) -> Result<(), Fault> {
        if !self.mirrors(point) {
            return Ok(());
        }
        Err(Fault::Bad(format!(
            "{} is far from the deployment's other data, around {}: the two are swapped in one of them; for \
             that one, give {}",
            show(point),
            show(self.middle),
            remedy("--swap-lat-lon --read-for NAME", "swap_lat_lon = true"),
        )))
    }
}

/// The point with its coordinates exchanged, if there is one and it is another place.
fn mirror(point: Point) -> Option<Point> {
    Point::from_lat_lon(point.lon(), point.lat()).ok().filter(|&mirror| point.distance(mirror) > FAR)
}

fn show(point: Point) -> String {
    format!("latitude {:.2}, longitude {:.2}", point.lat(), point.lon())
}

pub(super) fn swap_remedy() -> String {
    remedy("--swap-lat-lon", "swap_lat_lon = true")
}
