//! Listening, and stopping.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use actix_web::dev::ServerHandle;
use actix_web::{App, HttpServer};
use roundtable_config::HttpSettings;
use roundtable_runtime::{Role, Service, ServiceError};

use crate::state::State;
use crate::tls::Certificate;
use crate::{login_path, routes, table};

/// How long requests that are under way may take once the service is to stop.
const GRACE_SECONDS: u64 = 5;
/// How long a new connection may take over its handshake, and again over its first request's head. A phone with
/// poor reception needs several seconds.
const OPENING: Duration = Duration::from_secs(15);
/// For each worker. Each may hold a connection to the database.
const BLOCKING_THREADS: usize = 16;

/// Why the server cannot start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The address is in use, or is not this machine's.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// The certificate or its key cannot be used.
    #[error("TLS cannot be set up: {0}")]
    Tls(String),
    /// Anybody on the network could push records to an agent.
    #[error("{0} can be reached from other machines, so it needs a `listen_token` in [remote]")]
    Unguarded(SocketAddr),
}

/// A bound address with its certificate: all that can go wrong, done before there is a service to stop again.
#[derive(Debug)]
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    certificate: Option<Arc<Certificate>>,
}

impl Listener {
    /// Binds `address`, which may have port 0, and reads the certificate that `settings` name.
    pub fn bind(address: SocketAddr, settings: &HttpSettings) -> Result<Self, StartError> {
        let certificate = Certificate::load(settings)?;
        let failed = |error| StartError::Listen(address, error);
        let socket = TcpListener::bind(address).map_err(failed)?;
        Ok(Self { address: socket.local_addr().map_err(failed)?, socket, certificate })
    }

    /// Its address, with the port that it was given.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

/// A service, served over HTTP.
pub struct Server {
    state: Arc<State>,
    handle: ServerHandle,
    url: String,
}

impl Server {
    /// Starts to serve. It must be called inside an actix system, and leaves signals to its caller.
    pub fn start(service: Service, listener: Listener) -> Result<Self, StartError> {
        let Listener { socket, address, certificate } = listener;
        let state = Arc::new(State::new(service, certificate.clone()));
        let (shared, routes) = (state.clone(), routes::all().into_iter().map(Arc::new).collect::<Vec<_>>());
        let server = HttpServer::new(move || App::new().configure(|app| table::mount(app, &shared, &routes)))
            .disable_signals()
            .shutdown_timeout(GRACE_SECONDS)
            .client_request_timeout(OPENING)
            .tls_handshake_timeout(OPENING)
            .worker_max_blocking_threads(BLOCKING_THREADS)
            .tcp_nodelay(true);
        let (scheme, server) = match certificate {
            Some(certificate) => ("https", server.listen_rustls_0_23(socket, certificate.server_config()?)),
            None => ("http", server.listen(socket)),
        };
        let running = server.map_err(|error| StartError::Listen(address, error))?.run();
        let (handle, url) = (running.handle(), format!("{scheme}://{address}"));
        actix_web::rt::spawn(async {
            if let Err(error) = running.await {
                tracing::error!(%error, "the HTTP server has failed");
            }
        });
        tracing::info!(url, version = env!("CARGO_PKG_VERSION"), "listening");
        if scheme == "http" && !address.ip().to_canonical().is_loopback() {
            tracing::warn!(
                "{address} CAN BE REACHED FROM OTHER MACHINES WITHOUT TLS: tokens, passwords and alarms cross the \
                 network in the clear. Set `tls_certificate` and `tls_key` in [http], or let only a proxy with TLS \
                 reach this port"
            );
        }
        Ok(Self { state, handle, url })
    }

    /// The scheme, address and port on which it listens.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// A link that logs its first visitor in with this name and role. There need be no such user.
    pub fn login_link(&self, name: &str, role: Role) -> Result<String, ServiceError> {
        let code = self.state.service.store().create_login_link("(service)", name, role)?;
        Ok(format!("{}{}", self.url, login_path(&code)))
    }

    /// Reads the deployment and the certificate again. What is faulty stays as it was.
    pub async fn reload(&self, by: &str) -> Result<(), ServiceError> {
        self.state.reload(by.into()).await
    }

    /// Ends the streams, lets the requests that are under way finish, and stops the service.
    pub async fn stop(self) {
        tracing::info!("stopping");
        self.state.stopping.send_replace(true);
        self.handle.stop(true).await;
        self.state.service.stop().await;
        tracing::info!("stopped");
    }
}
