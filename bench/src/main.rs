//! Measurements of the whole system, on simulated data. Each prints one line of JSON.
//!
//! `scripts/benchmark.py` runs them and judges the figures, and `docs/performance.md` gives the method.

mod days;
mod live;
mod memory;
mod nation;
mod overload;
mod service;
mod tables;
mod world;

use std::io::{self, Write};

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(about)]
enum Case {
    /// An afternoon of a nation, with warm baselines
    Nation(nation::Args),
    /// One city for many days, with the time and the memory at the end of each
    Days(days::Args),
    /// The core alone, with many tables in session
    Tables(tables::Args),
    /// The service, fed at a steady rate over loopback
    Live(live::Args),
    /// The service with more anomalies than it may open tables for
    Overload(overload::Args),
}

fn main() -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let figures = match Case::parse() {
        Case::Nation(args) => nation::measure(&args),
        Case::Days(args) => days::measure(&args),
        Case::Tables(args) => tables::measure(&args),
        Case::Live(args) => runtime.block_on(live::measure(&args)),
        Case::Overload(args) => runtime.block_on(overload::measure(&args)),
    };
    Ok(writeln!(io::stdout(), "{}", figures?)?)
}
