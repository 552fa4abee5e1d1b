//! Where an incident is: the sites that carry its evidence, and the box that is drawn from them.

use roundtable_ontology::{Bounds, Point};

use crate::evidence::{Evidence, Site};
use crate::search::Field;
use crate::verdict::SUPPORT;

/// A site this many times wider than the finest supporting source's is too coarse to shape the box.
const COARSE: f64 = 3.5;
/// A site belongs to the footprint if it has this share of a typical affected site's evidence.
const LEAST_SHARE: f64 = 0.1;
/// A site with a share of the typical evidence, or a multiple of the fine sites' width, is taken to be filled to
/// these powers of that.
const WEAKNESS: f64 = 0.35;
const COARSENESS: f64 = -0.5;

pub(crate) struct Footprint {
    /// The affected sites that are fine enough to shape the box. There is at least one.
    pub(crate) sites: Vec<usize>,
    /// The box around them.
    pub(crate) bounds: Bounds,
    /// The box around those parts of them that the incident is thought to fill. A site shows an incident that only
    /// reaches into it, and the weaker or wider it is, the likelier that is all.
    pub(crate) outline: Bounds,
}

impl Footprint {
    /// From each site's evidence. If none has any, it is the site `otherwise`.
    pub(crate) fn new(all: &[Site], sums: &[f64], otherwise: usize) -> Self {
        // The mean weighted by evidence, which a crowd of barely positive sites does not pull down.
        let positive = || sums.iter().filter(|&&sum| sum > 0.0);
        let typical = positive().map(|sum| sum * sum).sum::<f64>() / positive().sum::<f64>();
        let least = SUPPORT.max(LEAST_SHARE * typical);
        let mut sites: Vec<usize> = (0..sums.len()).filter(|&site| sums[site] >= least).collect();

        // The finest quarter of the evidence sets the scale: one bus must not redraw a flood that gauges see.
        let width = |site: usize| all[site].width_km;
        sites.sort_by(|&a, &b| width(a).total_cmp(&width(b)));
        let mut missing = sites.iter().map(|&site| sums[site]).sum::<f64>() / 4.0;
        let Some(&fine) = sites.iter().find(|&&site| {
            missing -= sums[site];
            missing <= 0.0
        }) else {
            return Self {
                sites: vec![otherwise],
                bounds: all[otherwise].core,
                outline: all[otherwise].core,
            };
        };
        sites.retain(|&site| width(site) <= COARSE * width(fine));

        let density = |&site: &usize| (all[site].core.centre(), sums[site] / width(site).powi(2));
        let heart = centre_of_mass(all[fine].core.centre(), sites.iter().map(density));
        let filled = |site: usize| {
            let weakness = (sums[site] / typical).min(1.0).powf(WEAKNESS);
            let coarseness = (width(site) / width(fine)).max(1.0).powf(COARSENESS);
            shrunk(&all[site].core, heart, weakness * coarseness)
        };
        let around = |part: &dyn Fn(usize) -> Bounds| {
            sites.iter().fold(part(fine), |so_far, &site| so_far.union(&part(site)))
        };
        let (bounds, outline) = (around(&|site| all[site].core), around(&filled));
        Self { sites, bounds, outline }
    }
}

/// For each site, the most that one leaf's ratios in `reports` add up to over any one stretch of time. A flood has been
/// in a street even if that has long been dry again.
pub(crate) fn worst_spells(evidence: &Evidence, field: &Field, reports: &[usize], leaf: usize) -> Vec<f64> {
    let mut in_time: Vec<_> =
        reports.iter().map(|&it| (evidence.reports[it].data.interval.start(), it)).collect();
    in_time.sort();
    let (mut running, mut most) = (vec![0.0; evidence.sites.len()], vec![0.0_f64; evidence.sites.len()]);
    for (_, report) in in_time {
        let site = evidence.site_of[report];
        running[site] = (running[site] + f64::from(field.layer(leaf)[report])).max(0.0);
        most[site] = most[site].max(running[site]);
    }
    most
}

/// Of weighted points that are all within half the globe of the one `near`.
fn centre_of_mass(near: Point, points: impl Iterator<Item = (Point, f64)>) -> Point {
    let (mut lat, mut lon, mut mass) = (0.0, 0.0, 0.0);
    for (point, weight) in points {
        lat += weight * point.lat();
        lon += weight * Bounds::from(point).edges_near(near.lon()).0;
        mass += weight;
    }
    Point::wrapping(lat / mass, lon / mass)
}

/// The part of a box that is nearest to a point, with sides that are this `share` as long.
fn shrunk(bounds: &Bounds, towards: Point, share: f64) -> Bounds {
    let cut = |low: f64, high: f64, at: f64| {
        let at = at.max(low).min(high);
        (low + (1.0 - share) * (at - low), high - (1.0 - share) * (high - at))
    };
    let (west, east) = bounds.edges_near(towards.lon());
    let (west, east) = cut(west, east, towards.lon());
    let (south, north) = cut(bounds.south(), bounds.north(), towards.lat());
    Bounds::new(Point::wrapping(south, west), Point::wrapping(north, east))
}
