//! The monitored area, where nothing but the gazetteer tells of it.
//!
//! An operator's list is mostly of home, with some places far away so that news from there is known as such. Places
//! in neighbouring cells form a cluster, and home is the box around the largest clusters.

use std::collections::BTreeMap;
use std::path::PathBuf;

use roundtable_ontology::{Bounds, Point};

use super::entries;
use crate::read::ReadError;
use crate::read::error::Cause;

/// Some 20 km, so that a town and its suburbs hold together. The Earth has 1.6 million such cells.
const CELL_DEGREES: f64 = 0.2;
/// A cluster with more than this share of the largest one's places is as likely to be home.
const RIVAL_SHARE: f64 = 0.5;

/// A number of places, and the box around their centres.
type Cluster = (u64, Bounds);

pub(super) fn main_area(paths: &[PathBuf]) -> Result<Bounds, ReadError> {
    let mut cells = BTreeMap::<(i32, i32), Cluster>::new();
    for path in paths {
        entries::read(path, &mut |entry| {
            let (centre, alone) = (entry.circle.centre, (1, entry.circle.centre.into()));
            cells.entry(cell(centre)).and_modify(|cluster| *cluster = join(*cluster, alone)).or_insert(alone);
            Ok(())
        })?;
    }
    let clusters: Vec<_> = std::iter::from_fn(|| take_cluster(&mut cells)).collect();
    let most = clusters.iter().map(|&(places, _)| places).max().unwrap_or(0);
    let home =
        clusters.into_iter().filter(|&(places, _)| places as f64 > RIVAL_SHARE * most as f64).reduce(join);
    let none = || Cause::Malformed("the gazetteer has no place that can be used".to_owned()).in_recording();
    home.map(|(_, bounds)| bounds).ok_or_else(none)
}

fn cell(point: Point) -> (i32, i32) {
    ((point.lat() / CELL_DEGREES).floor() as i32, (point.lon() / CELL_DEGREES).floor() as i32)
}

fn join(a: Cluster, b: Cluster) -> Cluster {
    (a.0 + b.0, a.1.union(&b.1))
}

fn take_cluster(cells: &mut BTreeMap<(i32, i32), Cluster>) -> Option<Cluster> {
    let (first, mut cluster) = cells.pop_first()?;
    let mut edge = vec![first];
    while let Some((row, column)) = edge.pop() {
        for next in (-1..=1).flat_map(|up| (-1..=1).map(move |across| (row + up, column + across))) {
            if let Some(part) = cells.remove(&next) {
                cluster = join(cluster, part);
                edge.push(next);
            }
        }
    }
    Some(cluster)
}
