//! The reports on one table, and where each lies in the search's space.

use std::collections::hash_map::Entry;

use roundtable_ontology::{
    Area, Bounds, Interval, LabelTree, Metres, Name, Point, Query, Received, RtData, Span, Timestamp,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::Settings;
use crate::register::Register;
use crate::search::{Cuboid, Field, TIME};

/// A box meets a report once it reaches this share of the way across the report's area, or this far into it.
/// Otherwise a box could not hold one small cell without grazing all its neighbours.
const GRAZE_SHARE: f64 = 0.35;
const GRAZE_KM: f64 = 0.75;
/// A report on a bare point still stands for its surroundings.
const MIN_WIDTH_KM: f64 = 0.2;
const KM_PER_DEGREE: f64 = 111.195;
/// A table waits in proportion to its reports' intervals, so an absurd one would keep it open for ever. These
/// allow for a report on the day that has just begun, and for one on a whole month.
const MAX_AHEAD: Span = Span::days(1);
const MAX_INTERVAL: Span = Span::days(31);
/// A source with this many sites on a table may be answering for a sample of them.
const CROWD: usize = Query::MOST_PLACES * 2 / 5;

/// One agent's sensor, cell or district.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Site {
    /// The agent's position in [`Evidence::sources`].
    pub(crate) source: usize,
    pub(crate) area: Area,
    /// The side of a square as large as the area.
    pub(crate) width_km: f64,
    /// Its part of a published box: between its bounds, which are too generous for a slanted or round area,
    /// and a box only as large as the area.
    pub(crate) core: Bounds,
}

/// Reports, numbered as in the [`Field`]. A number stays valid until [`Evidence::since`] builds a new set.
///
/// One that has been deserialised needs [`Evidence::restore`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Evidence {
    origin: (Point, Timestamp),
    pub(crate) field: Field,
    #[serde(with = "crate::packed")]
    pub(crate) reports: Vec<Received>,
    /// Each report's position in `sites`.
    pub(crate) site_of: Vec<usize>,
    pub(crate) sites: Vec<Site>,
    pub(crate) sources: Vec<Name>,
    #[serde(skip)]
    site_index: FxHashMap<(usize, [u64; 4]), usize>,
    #[serde(skip)]
    report_index: Register,
    /// How many sites each source has.
    #[serde(skip)]
    site_counts: FxHashMap<usize, usize>,
    /// What a box must meet of each site, at whatever time.
    #[serde(skip)]
    reaches: Vec<Cuboid>,
    /// How many replacements may have left an unused site, place or period behind.
    replaced: usize,
}

impl Evidence {
    /// An empty set whose kilometres and hours count from `origin`.
    pub(crate) fn new(origin: (Point, Timestamp), leaves: usize) -> Self {
        Self {
            origin,
            field: Field::new(leaves),
            reports: Vec::new(),
            site_of: Vec::new(),
            sites: Vec::new(),
            sources: Vec::new(),
            site_index: FxHashMap::default(),
            report_index: Register::default(),
            site_counts: FxHashMap::default(),
            reaches: Vec::new(),
            replaced: 0,
        }
    }

    /// Works out anew all that follows from the reports and the settings.
    pub(crate) fn restore(&mut self, labels: &LabelTree, settings: &Settings) {
        let site_key = |site: &Site| (site.source, edges(&site.area));
        self.site_index = self.sites.iter().map(site_key).zip(0..).collect();
        self.site_counts.clear();
        self.sites.iter().for_each(|site| *self.site_counts.entry(site.source).or_default() += 1);
        self.report_index = Register::of(&self.reports);
        let ratios = self.reports.iter().map(|report| leaf_ratios(report, labels, settings).to_vec());
        self.field.rate(labels.leaves().len(), ratios);
    }

    /// Takes a report in, or lets it replace an earlier version, and returns its number. A repeat or an
    /// outdated version changes nothing.
    pub(crate) fn add(&mut self, report: Received, labels: &LabelTree, settings: &Settings) -> usize {
        let source = self.sources.iter().position(|name| *name == report.agent).unwrap_or_else(|| {
            self.sources.push(report.agent.clone());
            self.sources.len() - 1
        });
        let number = self.report_index.enter(&report, &self.reports);
        if self.reports.get(number).is_some_and(|held| !report.replaces(held)) {
            return number;
        }
        let site = self.site(source, &report.data.area);
        let extent = self.reach(site, &report.data);
        let ratios = leaf_ratios(&report, labels, settings);
        if number == self.reports.len() {
            self.field.push(extent, &ratios);
            self.site_of.push(site);
            self.reports.push(report);
        } else {
            self.field.replace(number, extent, &ratios);
            self.site_of[number] = site;
            self.reports[number] = report;
            self.replaced += 1;
        }
        number
    }

    /// Makes room for so many more reports.
    pub(crate) fn reserve(&mut self, more: usize) {
        self.reports.reserve(more);
        self.site_of.reserve(more);
        self.report_index.reserve(more);
        self.field.reserve(more);
    }

    /// The version of this report that it holds.
    pub(crate) fn version_of(&self, report: &Received) -> Option<&RtData> {
        self.report_index.find(report, &self.reports).map(|number| &self.reports[number].data)
    }

    /// Whether an anomaly is from outside its source's sample. Such places are heard of only when they look bad, and
    /// to count that would make noise add up to an incident.
    pub(crate) fn is_outside_sample(&self, anomaly: &Received) -> bool {
        let source = self.sources.iter().position(|name| *name == anomaly.agent);
        source.and_then(|source| self.site_counts.get(&source)).is_some_and(|&sites| sites >= CROWD)
            && self.version_of(anomaly).is_none()
    }

    /// A new set of the reports that end after `start`.
    pub(crate) fn since(&self, start: Timestamp, labels: &LabelTree, settings: &Settings) -> Self {
        self.rebuilt(|data| end_of(data) > start, labels, settings)
    }

    /// Clears away what replaced reports have left behind, once that could outweigh the rest. Reports keep
    /// their numbers, but sites do not.
    pub(crate) fn tidy(&mut self, labels: &LabelTree, settings: &Settings) {
        if self.replaced > self.reports.len() {
            *self = self.rebuilt(|_| true, labels, settings);
        }
    }

    fn rebuilt(&self, keep: impl Fn(&RtData) -> bool, labels: &LabelTree, settings: &Settings) -> Self {
        let mut rebuilt = Self::new(self.origin, self.field.leaves());
        for report in self.reports.iter().filter(|report| keep(&report.data)) {
            rebuilt.add(report.clone(), labels, settings);
        }
        rebuilt
    }

    /// The box in the search's space. An interval does not include its end, but a cuboid does.
    pub(crate) fn cuboid(&self, bounds: &Bounds, interval: Interval) -> Cuboid {
        let (centre, (start, last)) = (self.origin.0, self.hours(interval));
        let (west, east) = bounds.edges_near(centre.lon());
        let narrowing = centre.lat().to_radians().cos();
        let x = |lon: f64| (lon - centre.lon()) * KM_PER_DEGREE * narrowing;
        let y = |lat: f64| (lat - centre.lat()) * KM_PER_DEGREE;
        Cuboid { low: [x(west), y(bounds.south()), start], high: [x(east), y(bounds.north()), last] }
    }

    /// An interval's first and last moment.
    fn hours(&self, interval: Interval) -> (f64, f64) {
        let since_origin = |time: Timestamp| (time - self.origin.1).as_hours();
        let start = since_origin(interval.start());
        (start, interval.end().map_or(f64::INFINITY, |end| (since_origin(end) - 1e-7).max(start)))
    }

    /// What a box must meet for the report to count.
    fn reach(&mut self, site: usize, data: &RtData) -> Cuboid {
        while let Some(site) = self.sites.get(self.reaches.len()) {
            self.reaches.push(self.reach_on_the_ground(&site.area));
        }
        let mut reach = self.reaches[site];
        (reach.low[TIME], reach.high[TIME]) =
            self.hours(Interval::between(data.interval.start(), end_of(data)));
        reach
    }

    fn reach_on_the_ground(&self, area: &Area) -> Cuboid {
        let mut reach = self.cuboid(area.bounds(), Interval::since(self.origin.1));
        for axis in 0..TIME {
            let (low, high) = (reach.low[axis], reach.high[axis]);
            let graze = GRAZE_KM.min((high - low) * GRAZE_SHARE);
            // To the metre, so that the cells of one row or column line up exactly.
            let to_metre = |km: f64| (km * 1e3).round() / 1e3;
            (reach.low[axis], reach.high[axis]) = (to_metre(low + graze), to_metre(high - graze));
        }
        reach
    }

    fn site(&mut self, source: usize, area: &Area) -> usize {
        match self.site_index.entry((source, edges(area))) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                self.sites.push(Site::new(source, area));
                *self.site_counts.entry(source).or_default() += 1;
                *new.insert(self.sites.len() - 1)
            }
        }
    }
}

fn edges(area: &Area) -> [u64; 4] {
    let bounds = area.bounds();
    [bounds.west(), bounds.south(), bounds.east(), bounds.north()].map(f64::to_bits)
}

/// The end of what a report has seen. One with an open interval has seen up to when it was generated.
pub(crate) fn end_of(data: &RtData) -> Timestamp {
    data.interval.end_or(data.generated_at)
}

/// The report's interval, cut to what it can have seen.
pub(crate) fn plausible_interval(data: &RtData) -> Interval {
    let latest = data.generated_at + MAX_AHEAD;
    let start = data.interval.start().min(latest);
    match data.interval.end().map(|end| end.min(latest)) {
        Some(end) => Interval::between(start.max(end - MAX_INTERVAL), end),
        None => Interval::since(start),
    }
}

/// The report's clamped log-likelihood ratio for each leaf, listed or inherited, as far as its source is believed.
pub(crate) fn leaf_ratios(report: &Received, labels: &LabelTree, settings: &Settings) -> SmallVec<[f32; 24]> {
    let (limit, reliability) = (settings.report_limit, settings.reliability.of(&report.agent));
    (report.data.likelihoods)
        .leaf_ratios(labels)
        .map(|ratio| (reliability * ratio.clamp(-limit.min(settings.veto_limit), limit)) as f32)
        .collect()
}

impl Site {
    fn new(source: usize, area: &Area) -> Self {
        let (bounds, km2) = (area.bounds(), area.area_km2());
        let width_km = km2.sqrt().max(MIN_WIDTH_KM);
        let shrink = (km2 / bounds.area_km2()).powf(0.25);
        let core = if shrink > 0.99 && width_km > MIN_WIDTH_KM {
            *bounds
        } else {
            let half = |side: Metres| (side * (shrink.min(1.0) / 2.0)).max(Metres(MIN_WIDTH_KM * 500.0));
            let corner =
                |sign: f64| bounds.centre().offset(half(bounds.width()) * sign, half(bounds.height()) * sign);
            Bounds::from(corner(-1.0)).union(&bounds.centre().into()).union(&corner(1.0).into())
        };
        Self { source, area: area.clone(), width_km, core }
    }
}

#[cfg(test)]
mod tests {
    use roundtable_ontology::{Likelihoods, Measurement};

    use super::*;

    #[test]
    fn a_report_that_keeps_moving_leaves_no_trail() {
        let (labels, settings, epoch) =
            (LabelTree::default(), Settings::default(), Timestamp::from_millis(0));
        let mut evidence = Evidence::new((Point::wrapping(0.0, 0.0), epoch), 1);
        for step in 0..100 {
            let now = epoch + Span::minutes(step);
            let data = RtData {
                id: "bus".into(),
                generated_at: now,
                table: None,
                interval: Interval::since(epoch),
                area: Area::point(Point::wrapping(0.0, step as f64 / 1e3)),
                likelihoods: Likelihoods::default(),
                measurement: Measurement::default(),
            };
            evidence.add(Received { agent: "transit".into(), received_at: now, data }, &labels, &settings);
            evidence.tidy(&labels, &settings);
            assert!(evidence.reports.len() == 1 && evidence.sites.len() <= 2);
        }
    }
}
