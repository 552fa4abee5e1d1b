//! `roundtable check`: all faults of a deployment at once.

use std::io::{self, Write};
use std::path::PathBuf;

use roundtable_config::{Additions, Deployment};

use crate::{connect, warn};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The deployment file
    #[arg(value_name = "DEPLOYMENT.toml")]
    deployment: PathBuf,
    /// Also try each feed once, and say what came back. Nothing is stored
    #[arg(long)]
    connect: bool,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let deployment = Deployment::load(Some(&args.deployment), Additions::default())?;
    warn::of_settings(&deployment);
    // The service's secrets need not be where its settings are checked, so this is no fault.
    let webhooks = deployment.webhooks().iter().filter_map(|webhook| webhook.credentials().err());
    let heartbeat = deployment.heartbeat().and_then(|heartbeat| heartbeat.address().err());
    for cause in webhooks.chain(heartbeat).chain(deployment.unready_feeds().filter(|_| !args.connect)) {
        warn::warn(&format!("`serve` would not start here; {cause}"));
    }
    let mut out = io::stdout().lock();
    let (sources, sensors) = (deployment.sources().len(), deployment.sensors().len());
    writeln!(out, "{} is sound. Sources: {sources}. Sensors: {sensors}.", args.deployment.display())?;
    if deployment.places().gazetteer().is_some() {
        writeln!(out, "Places: {}.", deployment.places())?;
    }
    if let Some(file) = deployment.learnt().file() {
        writeln!(out, "Learnt settings: {}.", file.display())?;
    }
    let doubted = deployment.setup().tables.reliability.doubted();
    let doubted: Vec<_> =
        doubted.map(|(source, weight)| format!("{} {weight}", source.escape_debug())).collect();
    if !doubted.is_empty() {
        writeln!(out, "Reliability: {}.", doubted.join(", "))?;
    }
    if args.connect { connect::try_feeds(&deployment, &mut out) } else { Ok(()) }
}
