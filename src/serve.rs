//! `roundtable serve`: the live service.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;

use roundtable_config::{Additions, Deployment};
use roundtable_runtime::Service;
use roundtable_server::{Listener, Server};

use crate::logging;
use crate::signals::{Signal, Signals};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A deployment file. Without one, the service starts with the defaults and waits for agents
    #[arg(value_name = "DEPLOYMENT.toml")]
    deployment: Option<PathBuf>,
    /// The folder for all that the service stores; it is created if need be
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// The address and port, in place of the deployment's or 127.0.0.1:8080. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    /// Run as one worker of the cluster on these NATS servers, such as nats://a:4222,nats://b:4222
    #[arg(long, value_name = "URL")]
    nats: Option<String>,
    #[command(flatten)]
    logging: logging::Args,
}

pub(crate) fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let numeric =
        text.strip_prefix("localhost:").map_or_else(|| text.to_owned(), |port| format!("127.0.0.1:{port}"));
    numeric.parse().map_err(|_| "give an IP address and a port, such as 127.0.0.1:8080 or [::]:8443")
}

pub(crate) fn run(Args { deployment: file, data, listen, nats, logging }: Args) -> anyhow::Result<()> {
    logging::start(&logging)?;
    let load = move |listen| {
        let mut additions = Additions::default();
        (additions.listen, additions.default_name) = (listen, Some("Roundtable".to_owned()));
        Deployment::load(file.as_deref(), additions)
    };
    let deployment = load(listen)?;
    // Before the data folder is touched, so that a start that must fail changes nothing.
    let listener = Listener::bind(deployment.http().listen, deployment.http())?;
    // The links in webhooks' messages need the port that it really has.
    let address = listener.address();
    let load = move || load(Some(address));
    actix::System::new().block_on(async {
        let signals = Signals::listen()?;
        let service = match &nats {
            Some(servers) => Service::join(&data, servers, load).await?,
            None => Service::start(&data, load).await?,
        };
        let server = Server::start(service, listener)?;
        let _ = writeln!(io::stdout(), "Listening on {}", server.url());
        until_stopped(server, signals).await;
        Ok(())
    })
}

/// Serves until a signal says to stop, and then stops the service too.
async fn until_stopped(server: Server, mut signals: Signals) {
    while signals.next().await == Signal::Reload {
        if let Err(error) = server.reload("(SIGHUP)").await {
            tracing::error!(cause = error.to_string(), "the reload failed");
        }
    }
    server.stop().await;
}
