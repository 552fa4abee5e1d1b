//! The core alone, with a given number of tables in session.
//!
//! Each table sits on a patch of cells of its own, whose middle is off all the time. In one patch of ten it is so far
//! off that an incident is announced. One agent reports on every cell that it is asked about, every five minutes.

use std::collections::BTreeMap;
use std::time::Instant;

use roundtable_config::{Additions, Deployment};
use roundtable_ontology::{
    Area, Bounds, BoundsIndex, Downward, Interval, LabelId, Likelihoods, Measurement, Metres, Name, Point,
    Progress, RtData, Span, TableId, Timestamp, Upward,
};
use serde_json::{Value, json};

const STEP: Span = Span::minutes(5);
const LENGTH: Span = Span::hours(3);
/// A patch has this many cells a side, each this wide, and patches lie this far apart.
const SIDE: usize = 7;
const CELL: Metres = Metres(500.0);
const APART: Metres = Metres(15_000.0);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many tables are in session
    #[arg(long, default_value_t = 1000)]
    tables: usize,
}

struct Cell {
    area: Area,
    /// Its log-likelihood ratio for a fire, in the mean.
    level: f64,
}

pub(crate) fn measure(args: &Args) -> anyhow::Result<Value> {
    let deployment = Deployment::load(None, Additions::default())?;
    let mut setup = deployment.setup().clone();
    (setup.tables.max_tables, setup.tables.max_reports) = (usize::MAX, usize::MAX);
    let (agent, fire) = (Name::new_static("grid"), setup.labels.id("fire")?);
    let mut core = roundtable_engine::Core::new(setup, [agent.clone()]);

    let (cells, mut index) = (cells(args.tables), BoundsIndex::default());
    cells.iter().enumerate().for_each(|(number, cell)| index.insert(cell.area.bounds(), number));
    let report = |number: usize, end: Timestamp, table: Option<&TableId>| {
        let wobble = (number as f64 * 12.9898 + end.millis() as f64 * 7e-5).sin() * 0.4;
        Upward::Report(RtData {
            id: format!("{number}/{}", end.millis() / 1000).into(),
            generated_at: end,
            table: table.cloned(),
            interval: Interval::between(end - STEP, end),
            area: cells[number].area.clone(),
            likelihoods: Likelihoods::from_logs([
                (LabelId::NOT_INCIDENT, 0.0),
                (fire, cells[number].level + wobble),
            ]),
            measurement: Measurement::default(),
        })
    };

    let (start, began): (Timestamp, _) = ("2025-05-13T12:00:00Z".parse()?, Instant::now());
    let (mut asked, mut open) = (BTreeMap::<TableId, Vec<usize>>::new(), Vec::new());
    for now in (1..).map(|minute| start + Span::minutes(minute)).take_while(|&now| now <= start + LENGTH) {
        let end = now.floor(STEP);
        if end == now {
            let anomalies =
                (0..cells.len()).filter(|&number| cells[number].level > 0.0).map(|number| (number, None));
            let answers = asked
                .iter()
                .flat_map(|(table, cells)| cells.iter().map(move |&number| (number, Some(table))));
            anomalies
                .chain(answers)
                .for_each(|(number, table)| core.handle(&agent, report(number, end, table), now));
        }
        loop {
            let answered = core.last_query();
            core.handle(&agent, Upward::Progress(Progress { watermark: now, answered }), now);
            while let Some(addressed) = core.poll_message() {
                match addressed.message {
                    Downward::Cancel(table) => drop(asked.remove(&table)),
                    Downward::Watch(_) => {}
                    Downward::Query(query) => {
                        let cells = index.meeting(query.area.bounds());
                        cells.iter().for_each(|&number| {
                            core.handle(&agent, report(number, end, Some(&query.table)), now)
                        });
                        asked.insert(query.table, cells);
                    }
                }
            }
            if core.last_query() == answered {
                break;
            }
        }
        while core.poll_record().is_some() {}
        open.extend((end > start).then(|| core.manager().open_count()));
    }
    Ok(json!({
        "seconds": began.elapsed().as_secs_f64(),
        "open_tables": open.iter().sum::<usize>() / open.len(),
        "incidents": core.manager().active_incidents(core.now()).len(),
    }))
}

fn cells(patches: usize) -> Vec<Cell> {
    let (origin, row) = (Point::wrapping(46.0, 10.0), patches.isqrt() + 1);
    let cell = |number: usize| {
        let (patch, x, y) = (number / (SIDE * SIDE), number / SIDE % SIDE, number % SIDE);
        let corner = origin.offset(APART * (patch % row) as f64, APART * (patch / row) as f64);
        let at = |x: usize, y: usize| corner.offset(CELL * x as f64, CELL * y as f64);
        let level = match (x.abs_diff(SIDE / 2), y.abs_diff(SIDE / 2), patch % 10) {
            (0..=1, 0, 0) => 3.0,
            (0, 0, _) => 0.45,
            _ => -0.5,
        };
        Cell { area: Bounds::new(at(x, y), at(x + 1, y + 1)).into(), level }
    };
    (0..patches * SIDE * SIDE).map(cell).collect()
}
