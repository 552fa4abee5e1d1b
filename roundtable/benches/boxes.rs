//! Times the tables' search on grids of counts, and prints the boxes that it finds as one line of JSON.
//!
//! ```sh
//! cargo bench -p roundtable --bench boxes -- grids.jsonl
//! ```
//!
//! `scripts/bench/boxes.py` writes the grids. Every cell of every period is one report, with a log-likelihood ratio
//! for each of the grid's `multiples` of the expected count, as an agent would give for each label. The search is not
//! told where the cluster is, how strong, or since when. Laying the reports out is timed apart, but its index is not.

use std::error::Error;
use std::time::Instant;

use roundtable::Priors;
use roundtable::search::{Cuboid, Field, Fit};
use roundtable_ontology::LabelTree;
use serde::Deserialize;
use serde_json::json;

/// As in the product's binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A search keeps hold of its anomaly, and no single cell of a faint cluster stands out. So this many cells are
/// taken for anomalies.
const ANOMALIES: usize = 40;
/// So many of the best distinct boxes go on, as tables that were neither merged nor closed would.
const TABLES: usize = 4;
/// The width of a cell.
const STRIDE_KM: f64 = 1.0;

#[derive(Deserialize)]
struct Grid {
    side: usize,
    periods: usize,
    expected: f64,
    multiples: Vec<f64>,
    /// By period, then from south to north, then from west to east.
    counts: Vec<u32>,
}

impl Grid {
    fn field(&self) -> Field {
        let hypotheses: Vec<_> = self.multiples.iter().map(|&multiple| self.ratio(multiple)).collect();
        let (mut field, mut ratios) = (Field::new(self.multiples.len()), Vec::new());
        for (report, &count) in self.counts.iter().enumerate() {
            ratios.clear();
            ratios.extend(hypotheses.iter().map(|ratio| ratio(count) as f32));
            field.push(self.extent(report), &ratios);
        }
        field
    }

    fn extent(&self, report: usize) -> Cuboid {
        let row = report / self.side;
        let at = [report % self.side, row % self.side, row / self.side].map(|index| index as f64);
        Cuboid { low: at, high: at }
    }

    /// The log-likelihood ratio of a Poisson count, if its mean is this multiple of the expected one.
    fn ratio(&self, multiple: f64) -> impl Fn(u32) -> f64 + use<> {
        let (slope, drift) = (multiple.ln(), self.expected * (multiple - 1.0));
        move |count| f64::from(count) * slope - drift
    }

    /// One label for each multiple, and no preference for any label, size or length.
    fn priors(&self) -> Result<Priors, Box<dyn Error>> {
        let mut labels = LabelTree::default();
        let root = labels.id("incident")?;
        for leaf in 0..self.multiples.len() {
            labels.add(&format!("multiple_{leaf}"), root)?;
        }
        Ok(Priors::flat(&labels))
    }

    /// The latest reports of the cells that stand out most, each judged alone by Page's cumulative sum.
    fn anomalies(&self) -> impl Iterator<Item = usize> {
        let (cells, ratio) = (self.side * self.side, self.ratio(self.multiples[0]));
        let mut sums: Vec<(f64, usize)> =
            (self.counts.len() - cells..).take(cells).map(|it| (0.0, it)).collect();
        for period in self.counts.chunks(cells) {
            for ((sum, _), &count) in sums.iter_mut().zip(period) {
                *sum = sum.max(0.0) + ratio(count);
            }
        }
        sums.select_nth_unstable_by(ANOMALIES.min(cells - 1), |a, b| b.0.total_cmp(&a.0));
        sums.into_iter().take(ANOMALIES).map(|(_, report)| report)
    }

    /// What tables do in every round: climb from each anomaly, and look around the box. It returns the best fit, with
    /// its anomaly.
    fn search(&self, field: &Field, priors: &Priors) -> Option<(usize, Fit)> {
        let by_score = |a: &(usize, Fit), b: &(usize, Fit)| b.1.score.total_cmp(&a.1.score);
        let mut fits: Vec<_> =
            self.anomalies().map(|anomaly| (anomaly, field.search(anomaly, priors))).collect();
        fits.sort_by(by_score);
        fits.dedup_by_key(|(_, fit)| fit.cuboid);
        let look_around = |(anomaly, fit)| (anomaly, field.look_around(anomaly, fit, STRIDE_KM, priors));
        fits.into_iter().take(TABLES).map(look_around).min_by(by_score)
    }

    /// The first and the last cell that the box meets on each axis.
    fn cells(&self, Cuboid { low, high }: Cuboid) -> [[usize; 2]; 3] {
        let last = [self.side, self.side, self.periods].map(|length| length - 1);
        [0, 1, 2].map(|axis| [low[axis].ceil() as usize, last[axis].min(high[axis] as usize)])
    }
}

#[derive(Default)]
struct Findings {
    seconds: f64,
    boxes: Vec<[[usize; 2]; 3]>,
}

impl Findings {
    fn add(&mut self, started: Instant, grid: &Grid, fit: Fit) {
        self.seconds += started.elapsed().as_secs_f64();
        self.boxes.push(grid.cells(fit.cuboid));
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo adds `--bench`. A bare `cargo bench` or `cargo test --all-targets` names no file, and is no mistake.
    let Some(file) = std::env::args().skip(1).find(|argument| argument != "--bench") else {
        eprintln!("give a file of grids, as scripts/bench/boxes.py writes");
        return Ok(());
    };
    let (mut searched, mut refined, mut layout_seconds) = (Findings::default(), Findings::default(), 0.0);
    for line in std::fs::read_to_string(file)?.lines() {
        let grid: Grid = serde_json::from_str(line)?;
        if grid.counts.is_empty()
            || grid.counts.len() != grid.side.pow(2) * grid.periods
            || grid.multiples.is_empty()
        {
            return Err("a grid needs a count for each cell and period, and a multiple".into());
        }
        let priors = grid.priors()?;

        let started = Instant::now();
        let field = grid.field();
        layout_seconds += started.elapsed().as_secs_f64();

        let started = Instant::now();
        let (anomaly, fit) = grid.search(&field, &priors).ok_or("there is no anomaly")?;
        searched.add(started, &grid, fit);
        // A table does this too whenever its reports have grown by a tenth.
        refined.add(started, &grid, field.refine(anomaly, fit, &priors));
    }
    let figures = json!({
        "seconds": searched.seconds,
        "boxes": searched.boxes,
        "refined": {"seconds": refined.seconds, "boxes": refined.boxes},
        "layout_seconds": layout_seconds,
    });
    println!("{figures}");
    Ok(())
}
