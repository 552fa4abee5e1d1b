//! `roundtable learn`: proposes settings that fit what has happened, and applies them when told to.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::bail;
use clap::ArgGroup;
use roundtable_config::{Additions, Deployment};
use roundtable_connectors::datasets::TruthFile;
use roundtable_learn::{Applied, HoldOut, Study, Teacher};
use roundtable_ontology::Timestamp;

use crate::replay::{Sources, save};
use crate::{score, simulate, warn};

/// The flags that only make sense for a new proposal.
const PROPOSING: [&str; 9] =
    ["out", "hold_out", "from", "cellular", "counts", "levels", "transit", "posts", "alerts"];
const RELOAD: &str = "A running service takes that at its next reload: send it SIGHUP.";

#[derive(clap::Args)]
#[command(group(ArgGroup::new("task").required(true).args(["truth", "data", "accept", "revert"])))]
#[command(override_usage = "\
roundtable learn [DEPLOYMENT.toml] [SOURCES] <--truth FILE|--data DIR> --out DIR
       roundtable learn --accept DIR [--force]
       roundtable learn --revert DIR")]
pub(crate) struct Args {
    /// A deployment file. The flags for sources add to it, or do without it
    #[arg(value_name = "DEPLOYMENT.toml")]
    deployment: Option<PathBuf>,
    /// Learn from known incidents, in the form that `score` reads
    #[arg(long, value_name = "FILE", requires = "out")]
    truth: Option<PathBuf>,
    /// The truth may lack real incidents, so a report that matches none is not taken to be false
    #[arg(long, conflicts_with_all = ["data", "accept", "revert"])]
    incomplete: bool,
    /// Learn from experts' verdicts in a service's data folder. It is only read, also while the service runs
    #[arg(long, value_name = "DIR", requires = "out")]
    data: Option<PathBuf>,
    /// The share of the time, at its end, that is only scored and never fitted to
    #[arg(long, value_name = "SHARE", default_value_t = 0.3, value_parser = share)]
    hold_out: f64,
    /// Hold out all from this time on instead, such as 2025-03-01T00:00:00Z
    #[arg(long, value_name = "TIME", conflicts_with = "hold_out")]
    from: Option<Timestamp>,
    /// The folder for the proposal; it is created if need be. Nothing else changes
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Apply the proposal in this folder to its deployment
    #[arg(long, value_name = "DIR", conflicts_with_all = PROPOSING)]
    accept: Option<PathBuf>,
    /// Apply it even if it did worse on the held-out time, or could not be tested there
    #[arg(long, conflicts_with_all = ["truth", "data", "revert"])]
    force: bool,
    /// Take back the accepted proposal in this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = PROPOSING)]
    revert: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&share| 0.0 < share && share < 1.0)
        .ok_or("give a share between 0 and 1, such as 0.3")
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let deployment = args.deployment;
    let (teacher, out) = match (args.accept, args.revert, args.truth, args.data, args.out) {
        (Some(folder), ..) => return accept(&folder, deployment.as_deref(), args.force),
        (_, Some(folder), ..) => return revert(&folder, deployment.as_deref()),
        (_, _, Some(file), _, Some(out)) => {
            (Teacher::Truth { truth: score::read_truth(&file)?, is_complete: !args.incomplete }, out)
        }
        (.., Some(data), Some(out)) => (Teacher::Experts(data), out),
        _ => bail!("give --truth or --data with --out, or else --accept or --revert"),
    };
    let hold_out = args.from.map_or(HoldOut::Share(args.hold_out), HoldOut::From);
    let mut additions = Additions::from(args.sources);
    additions.default_name = Some("Roundtable".to_owned());
    propose(&Study { deployment, additions, teacher, hold_out, out })
}

fn propose(study: &Study) -> anyhow::Result<()> {
    let deployment = Deployment::load(study.deployment.as_deref(), study.additions.clone())?;
    if !deployment.sources().is_empty() {
        warn::of_settings(&deployment);
    }
    let proposal = study.propose(|step| drop(writeln!(io::stderr(), "{step}…")))?;
    if let Some(truth) = proposal.held_out() {
        let file = TruthFile { simulated: deployment.is_simulated(), ..simulate::truth_file(truth.clone()) };
        save(&study.out, "held-out.geojson", |out| file.write(out))?;
    }
    Ok(write!(io::stdout(), "{proposal}")?)
}

fn accept(folder: &Path, deployment: Option<&Path>, force: bool) -> anyhow::Result<()> {
    let Applied { deployment, learnt, .. } = roundtable_learn::accept(folder, deployment, force)?;
    let mut out = io::stdout().lock();
    writeln!(
        out,
        "Accepted. {} now has the settings in {}.\n{RELOAD}",
        deployment.display(),
        learnt.display()
    )?;
    Ok(writeln!(out, "To take it back:\n\n  roundtable learn --revert {}", folder.display())?)
}

fn revert(folder: &Path, deployment: Option<&Path>) -> anyhow::Result<()> {
    let Applied { deployment, .. } = roundtable_learn::revert(folder, deployment)?;
    Ok(writeln!(io::stdout(), "Reverted. {} has the settings from before.\n{RELOAD}", deployment.display())?)
}
