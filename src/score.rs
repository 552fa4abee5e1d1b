//! `roundtable score`: reported incidents against known ones.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use roundtable_connectors::datasets::{self, DatasetError, ReportedFeature, TruthFeature, TruthFile};
use roundtable_sim::score::{KnownIncident, ReportedIncident, Truth, score};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The known incidents, such as the truth.geojson that `simulate` writes
    truth: PathBuf,
    /// The reported incidents, such as the incidents.geojson that `replay` writes
    incidents: PathBuf,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let truth = read_truth(&args.truth)?;
    let reports = read(&args.incidents, "reported", datasets::read_reported)?;
    let reports: Vec<_> = reports.into_iter().map(reported).collect();
    let figures = score(&truth, &reports, &roundtable_config::default_labels());
    writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&figures)?).context("cannot print the figures")
}

pub(crate) fn read_truth(path: &Path) -> anyhow::Result<Truth> {
    let TruthFile { scored_from, scored_to, features, .. } = read(path, "known", TruthFile::read)?;
    Ok(Truth { scored_from, scored_to, incidents: features.into_iter().map(known).collect() })
}

fn read<T>(path: &Path, which: &str, parse: fn(&[u8]) -> Result<T, DatasetError>) -> anyhow::Result<T> {
    let json = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    parse(&json).with_context(|| format!("{} is not a usable file of {which} incidents", path.display()))
}

fn known(feature: TruthFeature) -> KnownIncident {
    let TruthFeature { name, label, bounds, interval, optional, min_overlap, visible_to } = feature;
    KnownIncident { name, label, bounds, interval, optional, min_overlap, visible_to }
}

fn reported(feature: ReportedFeature) -> ReportedIncident {
    let ReportedFeature {
        id,
        label,
        bounds,
        interval,
        detected_at,
        confidence,
        withdrawn,
        merged_into,
        sources,
    } = feature;
    ReportedIncident { id, label, bounds, interval, detected_at, confidence, withdrawn, merged_into, sources }
}
