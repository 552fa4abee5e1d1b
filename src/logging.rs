//! The log of a command that keeps running. It goes to stderr.

use std::io::{self, IsTerminal};

use anyhow::Context;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const LEVEL_VARIABLE: &str = "ROUNDTABLE_LOG";

#[derive(clap::Args)]
#[group(id = "logging")]
pub(crate) struct Args {
    /// The form of the log on stderr. ROUNDTABLE_LOG sets its level: error, warn, info or debug
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// One JSON object a line
    Json,
}

pub(crate) fn start(args: &Args) -> anyhow::Result<()> {
    start_at(args, LevelFilter::INFO)
}

/// With the level that holds unless the environment gives one.
pub(crate) fn start_at(args: &Args, usual: LevelFilter) -> anyhow::Result<()> {
    let level = match std::env::var(LEVEL_VARIABLE).ok().filter(|level| !level.is_empty()) {
        Some(level) => level.parse().with_context(|| format!("{LEVEL_VARIABLE} cannot be `{level}`"))?,
        None => usual,
    };
    // At their finer levels, libraries log whole requests, with the secrets in them.
    let targets = Targets::new().with_default(level.min(LevelFilter::WARN)).with_target("roundtable", level);
    // A log that cannot be written, as on a full disk, must not bring the service down.
    let layer = tracing_subscriber::fmt::layer().with_writer(io::stderr).log_internal_errors(false);
    let layer = match args.log_format {
        Format::Text => layer.with_target(false).with_ansi(io::stderr().is_terminal()).boxed(),
        Format::Json => layer.json().flatten_event(true).boxed(),
    };
    Ok(tracing_subscriber::registry().with(layer).with(targets).try_init()?)
}
