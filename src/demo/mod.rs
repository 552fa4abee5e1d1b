//! `roundtable demo`: the live service, fed by a simulated city.
//!
//! Only the city is staged. Its records go in as any source's do, and all that the visitor sees is what the service
//! has made of them.

mod citizens;
mod console;
mod feeder;
mod files;
mod programme;

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Context, anyhow};
use roundtable_config::{Additions, Deployment, HttpSettings};
use roundtable_runtime::Service;
use roundtable_server::{Listener, Server, StartError};
use tracing::level_filters::LevelFilter;

use self::console::Progress;
use self::feeder::Feeder;
use self::programme::Programme;
use crate::signals::Signals;
use crate::{logging, serve};

/// A minute goes by in three seconds: a flood grows while one watches, and there is still time to read.
const SPEED: u16 = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The address and port. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = serve::address)]
    listen: SocketAddr,
    /// How many times as fast as real time the city runs, up to 600. With 0 it stands still
    #[arg(long, value_name = "N", default_value_t = SPEED, value_parser = clap::value_parser!(u16).range(..=600))]
    speed: u16,
    #[command(flatten)]
    logging: logging::Args,
}

pub(crate) fn run(Args { listen, speed, logging }: Args) -> anyhow::Result<()> {
    logging::start_at(&logging, LevelFilter::WARN)?;
    let listener = bind(listen)?;
    actix::System::new().block_on(async {
        // From here on no signal that can be caught ends the process before the folder is removed.
        let mut signals = Signals::listen()?;
        let folder = tempfile::Builder::new().prefix("roundtable-demo-").tempdir();
        let folder = folder.context("cannot create a temporary folder; TMPDIR says where")?;
        let outcome = show(folder.path(), listener, speed, &mut signals).await;
        outcome.and(folder.close().context("cannot remove the temporary folder"))
    })
}

fn bind(address: SocketAddr) -> anyhow::Result<Listener> {
    Listener::bind(address, &HttpSettings::default()).map_err(|error| match &error {
        StartError::Listen(_, cause) if cause.kind() == io::ErrorKind::AddrInUse => {
            let free = SocketAddr::new(address.ip(), 0);
            anyhow!("{error}\nAnother program has that port. To take a free one, add `--listen {free}`")
        }
        _ => error.into(),
    })
}

/// Runs the demo in `folder` until there is a signal. SIGHUP counts too, since it means that the terminal is gone.
async fn show(folder: &Path, listener: Listener, speed: u16, signals: &mut Signals) -> anyhow::Result<()> {
    let progress = Progress::start();
    let programme = Programme::new()?;
    let mut feeder = Feeder::new(&programme.city);
    let file = files::write(&folder.join("city"), &programme, &mut feeder, speed)?;
    let address = listener.address();
    let load = move || {
        let mut additions = Additions::default();
        additions.listen = Some(address);
        Deployment::load(Some(&file), additions)
    };
    let service = Service::start(&folder.join("data"), load).await?;
    let server = Server::start(service.clone(), listener)?;

    let perform = async {
        progress.tell("the agents learn what is normal");
        feeder::until_ready(&service).await;
        citizens::enrol(&service, &programme.city).await?;
        progress.tell("the day goes by");
        feeder.skip_to(programme.opening, &service).await?;
        console::welcome(progress, &server, speed)?;
        tokio::select! {
            failure = feeder.play(speed, &service) => failure,
            failure = console::offer_links(&server) => failure,
            failure = citizens::pass_on_questions(&service, server.url()) => failure,
        }
    };
    let outcome = tokio::select! {
        failure = perform => failure.map(|never: Infallible| match never {}),
        _ = signals.next() => Ok(()),
    };
    server.stop().await;
    outcome
}
