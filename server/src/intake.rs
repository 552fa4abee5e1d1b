//! The one route of `roundtable agent`: a provider's own programs push raw records to it.

use std::net::{SocketAddr, TcpListener};

use actix_web::dev::ServerHandle;
use actix_web::http::header;
use actix_web::{App, HttpRequest, HttpResponse, HttpServer, web};
use aws_lc_rs::constant_time::verify_slices_are_equal;
use roundtable_config::Secret;
use roundtable_runtime::Provider;
use tokio::sync::Semaphore;

use crate::StartError;
use crate::api::intake::{Completeness, ObservationReceipt, unreadable};
use crate::guard::origin;
use crate::problem::Problem;
use crate::table::read_payload;

const ROUTE: &str = "/api/v1/sources/{name}/observations";
/// So many bodies are in memory at once. The others wait in their sockets.
const MAX_UPLOADS: usize = 4;
/// How long a push that is under way may take once the agent is to stop.
const GRACE_SECONDS: u64 = 5;

/// A bound address for records, which is not served yet.
#[derive(Debug)]
pub struct IntakeListener {
    socket: TcpListener,
    address: SocketAddr,
    token: Option<Secret>,
}

impl IntakeListener {
    /// Binds `address`, which may have port 0. With no `token` it must be loopback.
    pub fn bind(address: SocketAddr, token: Option<Secret>) -> Result<Self, StartError> {
        if token.is_none() && !address.ip().to_canonical().is_loopback() {
            return Err(StartError::Unguarded(address));
        }
        let failed = |error| StartError::Listen(address, error);
        let socket = TcpListener::bind(address).map_err(failed)?;
        Ok(Self { address: socket.local_addr().map_err(failed)?, socket, token })
    }
}

/// A provider's agents, taking records over HTTP.
pub struct Intake {
    handle: ServerHandle,
    address: SocketAddr,
}

struct Shared {
    provider: Provider,
    token: Option<Secret>,
    uploads: Semaphore,
}

impl Intake {
    /// Starts to serve. It must be called inside an actix system, and leaves signals to its caller.
    pub fn start(provider: Provider, listener: IntakeListener) -> Result<Self, StartError> {
        let IntakeListener { socket, address, token } = listener;
        let shared = web::Data::new(Shared { provider, token, uploads: Semaphore::new(MAX_UPLOADS) });
        let app = move || {
            let elsewhere =
                async || Problem::not_found(format!("an agent has one route: POST {ROUTE}")).document();
            App::new()
                .app_data(shared.clone())
                .route(ROUTE, web::post().to(push))
                .default_service(web::to(elsewhere))
        };
        let server = HttpServer::new(app).workers(1).disable_signals().shutdown_timeout(GRACE_SECONDS);
        let running = server.listen(socket).map_err(|error| StartError::Listen(address, error))?.run();
        let handle = running.handle();
        actix_web::rt::spawn(async {
            if let Err(error) = running.await {
                tracing::error!(%error, "the listener for records has failed");
            }
        });
        if !address.ip().to_canonical().is_loopback() {
            tracing::warn!(%address, "records and `listen_token` cross the network in the clear, unless a proxy adds TLS");
        }
        Ok(Self { handle, address })
    }

    /// The scheme, address and port on which it listens.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Lets the pushes that are under way finish.
    pub async fn stop(self) {
        self.handle.stop(true).await;
    }
}

async fn push(
    shared: web::Data<Shared>,
    name: web::Path<String>,
    request: HttpRequest,
    body: web::Payload,
) -> HttpResponse {
    let problem = match observe(&shared, &name, &request, body).await {
        Ok(receipt) => return HttpResponse::Accepted().json(receipt),
        Err(problem) => problem,
    };
    let mut response = problem.document();
    if let Some(wait) = problem.retry_after {
        response.headers_mut().insert(header::RETRY_AFTER, wait.as_secs().into());
    }
    response
}

async fn observe(
    shared: &Shared,
    name: &str,
    request: &HttpRequest,
    body: web::Payload,
) -> Result<ObservationReceipt, Problem> {
    admit(request, shared.token.as_ref())?;
    let (source, deployment) = (shared.provider.source(name)?.clone(), shared.provider.deployment().clone());
    let query = web::Query::<Completeness>::from_query(request.query_string()).map_err(Problem::malformed)?;
    let _turn = shared.uploads.acquire().await.map_err(Problem::unavailable)?;
    let bytes = read_payload(request, Some(body), deployment.http().max_upload_kilobytes).await?;
    let (observations, summary) =
        web::block(move || deployment.reader(&source).body(&bytes)).await?.map_err(unreadable)?;
    let repeats = shared.provider.observe(name, observations, query.until()).await?;
    Ok(ObservationReceipt::of(&summary, repeats))
}

fn admit(request: &HttpRequest, token: Option<&Secret>) -> Result<(), Problem> {
    let Some(token) = token else {
        // Any web page may post to loopback, but its browser then says where it is from.
        let is_program = origin::is_local(request) && origin::header(request, "origin").is_none();
        let refusal = "without a `listen_token`, only programs on this machine may push records";
        return if is_program { Ok(()) } else { Err(Problem::forbidden(refusal)) };
    };
    let shown = origin::header(request, "authorization").and_then(|value| value.split_once(' '));
    let shown = shown
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map_or("", |(_, token)| token.trim());
    verify_slices_are_equal(shown.as_bytes(), token.expose().as_bytes())
        .map_err(|_| Problem::unauthenticated("show the agent's `listen_token` as a bearer token"))
}
