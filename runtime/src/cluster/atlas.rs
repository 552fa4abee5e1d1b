//! Which partitions a source has, and which of them need a record.
//!
//! A place belongs to the region whose centre is nearest. So there is neither gap nor overlap, and the border of two
//! regions is a plane through the middle of the Earth, from which the distance is one product.

use std::collections::HashMap;
use std::fmt;

use aws_lc_rs::digest::{SHA256, digest};
use roundtable_config::{Deployment, SourceKind};
use roundtable_ontology::{Area, Metres, Name, Observation, Point};

const EARTH: Metres = Metres(6_371_000.0);
/// A vehicle is followed from this far off, so that it has a track when it comes, and others can confirm its jam.
const VEHICLE_MARGIN: Metres = Metres(5000.0);
/// A post bears on what is said within 2.5 km, and on the new terms of its district of four cells a side.
const POST_MARGIN: Metres = Metres(2500.0);
const POST_MARGIN_CELLS: f64 = 6.0;
/// A watched patch is that of the region which holds its middle, and reaches 1.5 km from there.
const PATCH_MARGIN: Metres = Metres(2500.0);

/// One source in one region, or everywhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Partition {
    pub(crate) source: Name,
    kind: SourceKind,
    /// Its position among the regions, and its name.
    pub(super) region: Option<(usize, String)>,
}

impl Partition {
    /// Whether it fetches its source's feeds, and takes the records that have no place.
    pub(crate) fn is_first(&self) -> bool {
        self.region.as_ref().is_none_or(|&(number, _)| number == 0)
    }

    pub(crate) fn is_one_of_several(&self) -> bool {
        self.region.is_some()
    }

    /// Its name in subjects and streams, which allow few characters.
    pub(crate) fn key(&self) -> String {
        let plain: String = self.source.chars().filter(char::is_ascii_alphanumeric).take(24).collect();
        let hash = digest(&SHA256, format!("{}\n{}", self.source, self.kind.name()).as_bytes());
        let hash = hash.as_ref().first_chunk().copied().map_or(0, u32::from_be_bytes);
        format!("{plain}-{hash:08x}-{}", self.region.as_ref().map_or("all", |(_, name)| name))
    }
}

impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.region {
            Some((_, region)) => write!(f, "{} ({region})", self.source),
            None => write!(f, "{} (everywhere)", self.source),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Atlas {
    sources: Vec<(Name, SourceKind)>,
    regions: Vec<(String, Vector)>,
    /// Where each sensor is, and how far its own area reaches from there.
    sensors: HashMap<Name, (Vector, Metres)>,
    tower_margin: Metres,
    counter_margin: Metres,
    post_margin: Metres,
}

/// From the middle of the Earth, of length one.
type Vector = [f64; 3];

impl Atlas {
    pub(super) fn of(deployment: &Deployment) -> Self {
        let (regions, settings) = (&deployment.cluster().regions, &deployment.knowledge().settings);
        let size = |area: &Area| area.bounds().width().max(area.bounds().height());
        let sensors = deployment
            .sensors()
            .iter()
            .map(|it| (it.name.clone(), (vector(it.area.centre()), size(&it.area))));
        Self {
            sources: deployment.sources().iter().map(|source| (source.name.clone(), source.kind)).collect(),
            regions: regions
                .iter()
                .map(|(name, &[lat, lon])| (name.clone(), vector(Point::wrapping(lat, lon))))
                .collect(),
            sensors: sensors.collect(),
            // Two sensors are neighbours if their areas meet.
            tower_margin: PATCH_MARGIN.max(settings.tower_reach_m * 2.0),
            counter_margin: PATCH_MARGIN.max(settings.counter_reach_m * 2.0),
            post_margin: POST_MARGIN + settings.cell_m * POST_MARGIN_CELLS,
        }
    }

    /// A source's partitions, if there is such a source. Gauges and alerts are few, and bear on each other from far
    /// away, so they are not split.
    pub(crate) fn partitions(&self, source: &str) -> Vec<Partition> {
        let Some(&(ref source, kind)) = self.sources.iter().find(|(name, _)| name == source) else {
            return Vec::new();
        };
        let partition = |region| Partition { source: source.clone(), kind, region };
        if self.regions.len() < 2 || matches!(kind, SourceKind::Levels | SourceKind::Alerts) {
            return vec![partition(None)];
        }
        self.regions
            .iter()
            .enumerate()
            .map(|(number, (name, _))| partition(Some((number, name.clone()))))
            .collect()
    }

    /// The other partitions of the same source.
    pub(super) fn siblings(&self, of: &Partition) -> Vec<Partition> {
        let all = self.regions.iter().enumerate().map(|(number, (name, _))| Some((number, name.clone())));
        all.filter(|region| *region != of.region).map(|region| Partition { region, ..of.clone() }).collect()
    }

    /// Whether a record is from the partition's region or the margin around that.
    pub(super) fn is_for(&self, partition: &Partition, record: &Observation) -> bool {
        let Some((region, _)) = partition.region else { return true };
        let place = match record {
            Observation::Reading(reading) => self.sensors.get(&reading.sensor).map(|&(place, size)| {
                let is_tower = partition.kind == SourceKind::Cellular;
                (place, size * 2.0 + if is_tower { self.tower_margin } else { self.counter_margin })
            }),
            Observation::Position(position) => Some((vector(position.point), VEHICLE_MARGIN)),
            Observation::Post(post) => {
                post.point.map(|point| (vector(point), self.post_margin + post.radius))
            }
            // What they are about may be anywhere.
            Observation::Delay(_) | Observation::Deletion(_) | Observation::Alert(_) => return true,
        };
        place.map_or(region == 0, |(place, margin)| self.is_near(region, place, margin))
    }

    /// Whether a partition speaks for a site. A sensor that only a feed has placed is the first one's.
    pub(super) fn owns(&self, partition: &Partition, site: &str, area: &Area) -> bool {
        match (partition.kind, self.sensors.get(site)) {
            (SourceKind::Cellular | SourceKind::Counts, Some(&(place, _))) => {
                self.is_nearest(partition, place)
            }
            (SourceKind::Cellular | SourceKind::Counts, None) => partition.is_first(),
            _ => self.holds(partition, area.centre()),
        }
    }

    /// Whether a place is in the partition's region.
    pub(crate) fn holds(&self, partition: &Partition, place: Point) -> bool {
        self.is_nearest(partition, vector(place))
    }

    fn is_nearest(&self, partition: &Partition, place: Vector) -> bool {
        let nearness = |region: &usize| dot(self.regions[*region].1, place);
        let nearest = (0..self.regions.len()).max_by(|a, b| nearness(a).total_cmp(&nearness(b)));
        partition.region.as_ref().is_none_or(|&(region, _)| nearest == Some(region))
    }

    fn is_near(&self, region: usize, place: Vector, margin: Metres) -> bool {
        let own = self.regions[region].1;
        self.regions.iter().all(|(_, other)| {
            let across = [0, 1, 2].map(|axis| other[axis] - own[axis]);
            dot(across, place) <= margin.0 / EARTH.0 * dot(across, across).sqrt()
        })
    }
}

fn vector(point: Point) -> Vector {
    let ((sin_lat, cos_lat), (sin_lon, cos_lon)) =
        (point.lat().to_radians().sin_cos(), point.lon().to_radians().sin_cos());
    [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat]
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[cfg(test)]
mod tests {
    use roundtable_config::Additions;
    use roundtable_ontology::{Position, Timestamp};

    use super::*;

    #[test]
    fn each_place_has_one_owner_which_gets_all_within_its_margin_also_across_the_antimeridian() {
        let (folder, middle) = (tempfile::tempdir().unwrap(), Point::wrapping(-17.0, 180.0));
        let file = folder.path().join("d.toml");
        let regions = "[cluster.regions]\na = [-17.0, 179.8]\nb = [-17.1, -179.8]\nc = [-16.7, 179.9]";
        std::fs::write(&file, format!("[[source]]\nname = 'bus'\nkind = 'transit'\n{regions}")).unwrap();
        let deployment = Deployment::load(Some(&file), Additions::default()).unwrap();
        let (atlas, mut random) = (Atlas::of(&deployment), fastrand::Rng::with_seed(1));
        let partitions = atlas.partitions("bus");
        let bus = |point| {
            let (time, vehicle) = (Timestamp::MIN, "7".into());
            let (line, delay_s, speed_mps, trip) = (None, None, None, None);
            Observation::Position(Position { time, vehicle, line, point, delay_s, speed_mps, trip })
        };
        let (mut around, mut copies) = (
            |at: Point, km: f64| {
                let [east, north] = [(); 2].map(|()| Metres((2.0 * random.f64() - 1.0) * km * 1e3));
                at.offset(east, north)
            },
            0,
        );
        for _ in 0..1000 {
            let place = around(middle, 80.0);
            let owners: Vec<_> =
                partitions.iter().filter(|it| atlas.owns(it, "", &Area::point(place))).collect();
            assert!(owners.len() == 1 && atlas.is_for(owners[0], &bus(around(place, 3.5))));
            copies += partitions.iter().filter(|it| atlas.is_for(it, &bus(place))).count();
        }
        assert!((1050..1200).contains(&copies), "{copies}");
    }
}
