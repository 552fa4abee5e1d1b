//! One city for many days, after its agents have learnt as much as they keep.

use std::time::Instant;

use anyhow::Context;
use roundtable_ontology::Span;
use roundtable_runtime::replay_streams;
use roundtable_sim::Nation;
use serde_json::{Value, json};

use crate::memory::resident_bytes;
use crate::world;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// For how many days it has incidents
    #[arg(long, default_value_t = 90)]
    days: u32,
}

pub(crate) fn measure(args: &Args) -> anyhow::Result<Value> {
    let (nation, folder) = (Nation::new(1, &world::small_city(args.days))?, tempfile::tempdir()?);
    let deployment = world::deploy(&nation, folder.path(), |_| String::new(), "")?;
    let start = world::at_hour(&nation, 0);
    let streams =
        world::warmed(&deployment, |kind| world::records(&nation, kind, vec![nation.period()]), start);

    let (began, mut resident) = (Instant::now(), Vec::new());
    let replayed = replay_streams(&deployment, streams, |at| {
        if at.time >= start + Span::days(resident.len() as i64 + 1) {
            resident.push(resident_bytes());
        }
    })?;
    Ok(json!({
        "seconds": began.elapsed().as_secs_f64(),
        "days": args.days,
        "resident_bytes": resident.into_iter().collect::<Option<Vec<_>>>().context("only Linux tells the memory in use")?,
        "incidents": replayed.incidents.len(),
    }))
}
