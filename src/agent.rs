//! `roundtable agent`: agents at a data provider's site, joined to a remote service.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use roundtable_config::{Additions, Deployment, SecretSource};
use roundtable_runtime::Provider;
use roundtable_server::{Intake, IntakeListener};

use crate::signals::{Signal, Signals};
use crate::{logging, serve};

/// Beside the deployment file, so that the spool is found again from any working directory.
const DEFAULT_DATA: &str = "agent-data";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A deployment file with a [remote] section, and a token for each source
    #[arg(value_name = "DEPLOYMENT.toml")]
    deployment: PathBuf,
    /// The folder for baselines, the spool and the log of what was sent, in place of the deployment's
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The address and port to which records are pushed, in place of the deployment's. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", value_parser = serve::address)]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    logging: logging::Args,
}

pub(crate) fn run(Args { deployment: file, data, listen, logging }: Args) -> anyhow::Result<()> {
    logging::start(&logging)?;
    let deployment = Arc::new(Deployment::load(Some(&file), Additions::default())?);
    let remote = deployment.remote();
    let data = data.or_else(|| remote.data.clone()).unwrap_or_else(|| file.with_file_name(DEFAULT_DATA));
    let token =
        remote.listen_token.as_ref().map(SecretSource::read).transpose().map_err(anyhow::Error::msg)?;
    let listener =
        listen.or(remote.listen).map(|address| IntakeListener::bind(address, token)).transpose()?;

    actix::System::new().block_on(async {
        let mut signals = Signals::listen()?;
        let provider = Provider::start(Arc::clone(&deployment), &data)?;
        let intake = listener.map(|listener| Intake::start(provider.clone(), listener)).transpose()?;
        match &intake {
            Some(intake) => drop(writeln!(io::stdout(), "Listening on {}", intake.url())),
            None => warn_of_unfed(&deployment),
        }
        while signals.next().await == Signal::Reload {
            tracing::warn!("an agent reads its deployment only when it starts; a restart loses nothing");
        }
        if let Some(intake) = intake {
            intake.stop().await;
        }
        provider.stop().await;
        tracing::info!("stopped");
        Ok(())
    })
}

fn warn_of_unfed(deployment: &Deployment) {
    for source in
        deployment.sources().iter().filter(|source| source.play.is_empty() && source.feeds.is_empty())
    {
        tracing::warn!(source = %source.name, "no live record can reach it; set `listen` in [remote], or give it a feed or `play`");
    }
}
