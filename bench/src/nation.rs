//! An afternoon of a nation, through agents and core as in a replay.
//!
//! The simulator runs in the same process, where a replay would parse files.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use anyhow::Context;
use roundtable_config::SourceKind;
use roundtable_ontology::{Interval, Observation, Span};
use roundtable_runtime::replay_streams;
use roundtable_sim::Nation;
use serde_json::{Value, json};

use crate::memory;
use crate::world::{self, QUIET_DAYS};

/// The core starts at this hour, and is timed from an hour later, when as many tables close as open.
const START_HOUR: i64 = 15;
/// Agents work ahead, and must still be at work when the core comes to the end of the timed hour.
const OVERRUN: Span = Span::minutes(20);

/// A run that gets out of hand gives up here, before the system has to end it.
const MOST_BYTES: u64 = 19 << 30;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many cities it has, of 1,000 cells each
    #[arg(long, default_value_t = 100)]
    cities: u32,
    /// For how long the agent for posts has listened. With 16, it keeps as many findings as it ever will
    #[arg(long, default_value_t = 16)]
    hours_of_posts: i64,
}

pub(crate) fn measure(args: &Args) -> anyhow::Result<Value> {
    memory::give_up_beyond(MOST_BYTES);
    let (nation, folder) = (Nation::new(args.cities, &world::large_city(1))?, tempfile::tempdir()?);
    // With room for fewer reports, shed tables open and ask again, which costs more than to keep them.
    let limits = "[tables]\nmax_tables = 5000\nmax_reports = 10000000";
    let deployment = world::deploy(&nation, folder.path(), |_| String::new(), limits)?;
    let [start, timed_from, end] = [0, 1, 2].map(|hour| world::at_hour(&nation, START_HOUR + hour));

    // Baselines are by time of day, so only these hours of the past are simulated. Their memory is that of whole days.
    let records = |kind| {
        let (days, until, lead) = match kind {
            SourceKind::Transit => (3, end + OVERRUN, Span::hours(1)),
            SourceKind::Posts => (2, start + Span::minutes(1), Span::hours(args.hours_of_posts)),
            _ => (QUIET_DAYS, end + OVERRUN, Span::ZERO),
        };
        let today = Interval::between(start - lead, end + OVERRUN);
        world::records(&nation, kind, world::on_days_before(start, until, days).chain([today]).collect())
    };
    let counts = [(); 3].map(|()| AtomicU64::new(0));
    let streams = world::warmed(&deployment, records, start).into_iter().zip(&counts).map(
        |((agent, records), count)| {
            let note = move |record: &Observation| {
                count.fetch_add((timed_from..end).contains(&record.time()).into(), Ordering::Relaxed);
            };
            (agent, records.inspect(note))
        },
    );

    let warm_bytes = memory::resident_bytes().unwrap_or(0);
    let (mut began, mut ended, mut open, mut timed_bytes) = (None, None, Vec::new(), 0);
    let replayed = replay_streams(&deployment, streams.collect(), |at| {
        let bytes = memory::resident_bytes().unwrap_or(0);
        eprintln!("{}: {} tables, {} incidents, {} MiB", at.time, at.open_tables, at.incidents, bytes >> 20);
        if at.time <= timed_from {
            began = Some(Instant::now());
        } else if at.time <= end {
            ended = Some(Instant::now());
            open.push(at.open_tables);
            timed_bytes = timed_bytes.max(bytes);
        }
    })?;
    let (began, ended) = began.zip(ended).context("no round was run in the timed hour")?;
    let [readings, positions, posts] = counts.map(AtomicU64::into_inner);
    Ok(json!({
        "seconds": (ended - began).as_secs_f64(),
        "simulated_seconds": (end - timed_from).as_seconds(),
        "warm_bytes": warm_bytes,
        "timed_bytes": timed_bytes,
        "cells": deployment.sensors().len(),
        "readings": readings,
        "positions": positions,
        "posts": posts,
        "open_tables": open.iter().sum::<usize>() / open.len(),
        "incidents": replayed.incidents.len(),
        "anomalies": replayed.summary.sources.iter().map(|it| (it.name.as_str(), it.anomalies)).collect::<Value>(),
        "tables": replayed.summary.tables,
    }))
}
