//! A fake agent on a grid of square cells, which reports what a test says is happening there.
//!
//! The core's tests use it too. Places are kilometres east and north of an origin on the equator, and times
//! are minutes after noon.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use roundtable_ontology::{
    Addressed, Area, Bounds, Downward, Interval, LabelId, LabelTree, Likelihoods, Measurement, Name, NoData,
    Point, Progress, Query, RtData, Span, TableId, Timestamp, Upward,
};

/// Every cell is read once in so many minutes.
pub(crate) const STEP: i64 = 10;
const DEGREES_PER_KM: f64 = 1.0 / 111.195;
const GRID: RangeInclusive<i32> = -6..=24;
/// The log-likelihood ratio of an ordinary reading, and that from which a reading is an anomaly.
const CALM: f64 = -2.0;
const ANOMALOUS: f64 = 3.0;

/// The label tree that ships with the product.
pub(crate) static LABELS: LazyLock<LabelTree> = LazyLock::new(|| {
    tree(&[
        ("incident", &["disaster", "not_disaster"]),
        ("disaster", &["natural", "accident", "outage"]),
        ("not_disaster", &["gathering", "traffic_disruption"]),
        ("natural", &["flood", "snow", "storm", "earthquake"]),
        ("accident", &["traffic_accident", "train_accident", "fire", "explosion"]),
        ("outage", &["network_outage", "power_outage"]),
        ("gathering", &["sport_game", "fair", "concert", "parade"]),
        ("traffic_disruption", &["congestion", "road_closure"]),
        ("sport_game", &["football", "handball"]),
    ])
});

pub(crate) fn tree(kinds: &[(&str, &[&str])]) -> LabelTree {
    let mut labels = LabelTree::default();
    for (parent, children) in kinds {
        for child in *children {
            labels.add(child, labels.id(parent).unwrap()).unwrap();
        }
    }
    labels
}

pub(crate) fn at(minute: i64) -> Timestamp {
    "2025-03-01T12:00:00Z".parse::<Timestamp>().unwrap() + Span::minutes(minute)
}

/// The square with this south-western corner and side.
pub(crate) fn square(east: i32, north: i32, side: i32) -> Area {
    square_from(0.0, east, north, side)
}

fn square_from(origin_lon: f64, east: i32, north: i32, side: i32) -> Area {
    let corner = |east: i32, north: i32| {
        Point::wrapping(f64::from(north) * DEGREES_PER_KM, origin_lon + f64::from(east) * DEGREES_PER_KM)
    };
    Bounds::new(corner(east, north), corner(east + side, north + side)).into()
}

/// An anomaly, made known at the end of `minutes`, with a log-likelihood ratio for some labels.
pub(crate) fn report(id: &str, area: Area, minutes: Range<i64>, ratios: &[(&str, f64)]) -> RtData {
    RtData {
        id: id.into(),
        generated_at: at(minutes.end),
        table: None,
        interval: Interval::between(at(minutes.start), at(minutes.end)),
        area,
        likelihoods: Likelihoods::from_logs(
            ratios.iter().map(|&(label, ratio)| (LABELS.id(label).unwrap(), ratio)),
        ),
        measurement: Measurement::default(),
    }
}

/// Something that shows in an agent's readings.
#[derive(Clone, Debug)]
pub(crate) struct Sign {
    pub(crate) label: &'static str,
    pub(crate) east: Range<i32>,
    pub(crate) north: Range<i32>,
    pub(crate) minutes: Range<i64>,
    /// The log-likelihood ratio for the label in each reading.
    pub(crate) ratio: f64,
}

/// A clear sign.
pub(crate) fn sign(label: &'static str, east: Range<i32>, north: Range<i32>, minutes: Range<i64>) -> Sign {
    Sign { label, east, north, minutes, ratio: 8.0 }
}

/// A cell's south-western corner, and the minute at which its reading starts.
type Reading = (i32, i32, i64);

#[derive(Clone, Debug)]
pub(crate) struct Agent {
    pub(crate) name: Name,
    pub(crate) origin_lon: f64,
    pub(crate) cell_km: i32,
    /// The minutes for which it has no readings.
    pub(crate) silent: Range<i64>,
    /// Of two signs of one label in a reading, the first counts.
    signs: Vec<Sign>,
    now: i64,
    answered: u64,
    /// The standing queries, each with the readings sent so far.
    queries: BTreeMap<TableId, (Query, BTreeSet<Reading>)>,
}

impl Agent {
    pub(crate) fn new(name: &str, signs: impl IntoIterator<Item = Sign>) -> Self {
        Self {
            name: name.into(),
            origin_lon: 0.0,
            cell_km: 1,
            silent: 0..0,
            signs: signs.into_iter().collect(),
            now: 0,
            answered: 0,
            queries: BTreeMap::new(),
        }
    }

    /// Reads every cell for one more step.
    pub(crate) fn advance(&mut self) -> Vec<Upward> {
        let start = self.now;
        self.now += STEP;
        let readings = self.cells().map(|(east, north)| (east, north, start));
        let anomalies =
            readings.filter(|&reading| self.signs_in(reading).any(|sign| sign.ratio >= ANOMALOUS));
        let mut messages: Vec<_> =
            anomalies.filter_map(|it| self.read(it, None)).map(Upward::Report).collect();
        for table in self.queries.keys().cloned().collect::<Vec<_>>() {
            messages.extend(self.answer(&table));
        }
        messages.push(self.progress());
        messages
    }

    /// Handles a message if it is for this agent.
    pub(crate) fn receive(&mut self, addressed: &Addressed) -> Vec<Upward> {
        addressed.to(&self.name).map(|message| self.handle(message)).unwrap_or_default()
    }

    pub(crate) fn handle(&mut self, message: &Downward) -> Vec<Upward> {
        match message {
            Downward::Watch(_) => Vec::new(),
            Downward::Cancel(table) => {
                self.queries.remove(table);
                Vec::new()
            }
            Downward::Query(query) => {
                let sent = self.queries.remove(&query.table).map(|(_, sent)| sent).unwrap_or_default();
                self.queries.insert(query.table.clone(), (query.clone(), sent));
                self.answered = query.serial;
                let mut messages = self.answer(&query.table);
                messages.push(self.progress());
                messages
            }
        }
    }

    fn progress(&self) -> Upward {
        Upward::Progress(Progress { watermark: at(self.now), answered: self.answered })
    }

    fn answer(&mut self, table: &TableId) -> Vec<Upward> {
        let (query, mut sent) = self.queries.remove(table).unwrap();
        let mut cells: Vec<_> = self.cells().collect();
        cells.retain(|&(east, north)| self.cell(east, north).bounds().intersects(query.area.bounds()));
        let starts = (0..self.now).step_by(STEP as usize).filter(|start| at(start + STEP) > query.start);
        let readings = starts.flat_map(|start| cells.iter().map(move |&(east, north)| (east, north, start)));
        let fresh = readings.filter(|&reading| sent.insert(reading));
        let mut messages: Vec<_> =
            fresh.filter_map(|reading| self.read(reading, Some(table))).map(Upward::Report).collect();
        if cells.is_empty() {
            messages.push(Upward::NoData(table.clone(), NoData::NotCovered));
        }
        self.queries.insert(table.clone(), (query, sent));
        messages
    }

    fn cells(&self) -> impl Iterator<Item = (i32, i32)> {
        let corners = || GRID.filter(|km| km % self.cell_km == 0);
        corners().flat_map(move |east| corners().map(move |north| (east, north)))
    }

    fn cell(&self, east: i32, north: i32) -> Area {
        square_from(self.origin_lon, east, north, self.cell_km)
    }

    fn signs_in(&self, (east, north, start): Reading) -> impl Iterator<Item = &Sign> {
        let overlap = |km: &Range<i32>, corner: i32| km.start < corner + self.cell_km && corner < km.end;
        self.signs.iter().filter(move |sign| {
            overlap(&sign.east, east) && overlap(&sign.north, north) && sign.minutes.contains(&start)
        })
    }

    fn read(&self, reading: Reading, table: Option<&TableId>) -> Option<RtData> {
        let (east, north, start) = reading;
        let seen = self.signs_in(reading).map(|sign| (LABELS.id(sign.label).unwrap(), sign.ratio));
        (!self.silent.contains(&start)).then(|| RtData {
            table: table.cloned(),
            likelihoods: Likelihoods::from_logs(seen.chain([(LabelId::INCIDENT, CALM)])),
            ..report(&format!("{east}/{north}/{start}"), self.cell(east, north), start..start + STEP, &[])
        })
    }
}
