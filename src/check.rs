//! `roundtable check`: all faults of a deployment at once.

use std::io::{self, Write};
use std::path::PathBuf;

use roundtable_config::{Additions, Deployment};

use crate::warn;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The deployment file
    #[arg(value_name = "DEPLOYMENT.toml")]
    deployment: PathBuf,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let deployment = Deployment::load(Some(&args.deployment), Additions::default())?;
    warn::of_settings(&deployment);
    let mut out = io::stdout().lock();
    let (sources, sensors) = (deployment.sources().len(), deployment.sensors().len());
    writeln!(out, "{} is sound. Sources: {sources}. Sensors: {sensors}.", args.deployment.display())?;
    Ok(())
}
