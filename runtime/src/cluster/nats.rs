//! The connection to NATS. It has a thread of its own, so that no long work of an actor is taken for a worker's death.

use std::fmt::Display;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::connection::State;
use async_nats::jetstream::stream::{Config, RawMessageError, RawMessageErrorKind, Stream};
use async_nats::jetstream::{self, Context};
use async_nats::{Client, ConnectOptions, Event, HeaderMap, ServerAddr};
use roundtable_config::ClusterSettings;
use roundtable_ontology::Refusal;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::ServiceError;

/// A message takes this much of something larger. By default NATS allows twice as much.
pub(super) const PART_BYTES: usize = 512 << 10;
/// An answer that has not come by now is lost.
pub(super) const TIMEOUT: Duration = Duration::from_secs(3);
/// After a server's death JetStream answers nothing for up to seven seconds.
const PATIENCE: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_millis(200);

/// How NATS is reached.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Access {
    /// Addresses, with commas between them.
    pub(crate) servers: String,
    pub(crate) settings: ClusterSettings,
}

/// Cloning it is cheap, and its thread ends with the last clone.
#[derive(Clone, Debug)]
pub(crate) struct Nats {
    pub(super) client: Client,
    pub(super) jetstream: Context,
    runtime: Handle,
    name: Arc<str>,
    replicas: usize,
    _thread: Arc<oneshot::Sender<()>>,
}

impl Nats {
    /// Connects, and refuses a server that would lose data. It blocks.
    pub(crate) fn connect(access: &Access) -> Result<Self, ServiceError> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let (handle, (thread, ended)) = (runtime.handle().clone(), oneshot::channel());
        let started =
            std::thread::Builder::new().name("nats".to_owned()).spawn(move || runtime.block_on(ended));
        started.map_err(failed)?;
        let client = block(&handle, dial(access)).map_err(Refusal::Invalid)?;

        let server = client.server_info();
        let refuse = |lack: &str| {
            let (name, version) = (&server.server_name, &server.version);
            Err(Refusal::Invalid(format!("the NATS server `{name}`, version {version}, {lack}")).into())
        };
        if !client.is_server_compatible(2, 12, 0) {
            return refuse(
                "lacks pinned consumers or atomic batches, and would not say so; use 2.12 or later",
            );
        } else if !server.jetstream {
            return refuse("runs without JetStream; turn that on, with `sync_interval: always`");
        } else if server.max_payload < 2 * PART_BYTES {
            return refuse("has a `max_payload` below 1MB");
        }
        let usual_replicas = if server.cluster.is_some() { 3 } else { 1 };
        let mut jetstream = {
            let _inside = handle.enter();
            jetstream::new(client.clone())
        };
        jetstream.set_timeout(TIMEOUT);
        Ok(Self {
            client,
            jetstream,
            runtime: handle,
            name: access.settings.name.as_str().into(),
            replicas: access.settings.replicas.unwrap_or(usual_replicas).into(),
            _thread: Arc::new(thread),
        })
    }

    /// Waits on this thread, which may be an actor's, for something that needs only NATS.
    pub(crate) fn block<T>(&self, work: impl Future<Output = T>) -> T {
        block(&self.runtime, work)
    }

    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<T> {
        self.runtime.spawn(work)
    }

    /// Fails while it is cut off. What is sent then would only fill a queue, and at last block for good.
    pub(super) fn check(&self) -> Result<(), ServiceError> {
        (self.client.connection_state() == State::Connected)
            .then_some(())
            .ok_or_else(|| failed("no server is reached"))
    }

    pub(crate) fn runtime(&self) -> &Handle {
        &self.runtime
    }

    /// One of this cluster's subjects.
    pub(super) fn subject(&self, rest: impl Display) -> String {
        format!("{}.{rest}", self.name)
    }

    /// The settings of one of this cluster's streams, which holds the subjects under `topic`.
    pub(super) fn stream_config(&self, topic: &str) -> Config {
        Config {
            name: format!("{}_{}", self.name, topic.replace('.', "_")),
            subjects: vec![self.subject(format_args!("{topic}.>"))],
            num_replicas: self.replicas,
            ..Config::default()
        }
    }

    /// The stream, which is created if there is none.
    pub(super) async fn stream(&self, config: &Config) -> Result<Stream, ServiceError> {
        self.check()?;
        self.jetstream.get_or_create_stream(config.clone()).await.map_err(failed)
    }
}

fn block<T>(runtime: &Handle, work: impl Future<Output = T>) -> T {
    let _inside = runtime.enter();
    // The caller may be a task, whose budget would never be renewed while it blocks.
    pollster::block_on(tokio::task::unconstrained(work))
}

/// The error says what to mend, and shows no password.
async fn dial(Access { servers, settings }: &Access) -> Result<Client, String> {
    let servers =
        servers.split(',').map(|server| server.trim().parse()).collect::<Result<Vec<ServerAddr>, _>>();
    let servers =
        servers.map_err(|_| "--nats takes addresses such as nats://HOST:4222, with commas between them")?;
    let mut options = ConnectOptions::new()
        .name("roundtable")
        .ping_interval(TIMEOUT)
        .connection_timeout(TIMEOUT)
        .request_timeout(Some(TIMEOUT))
        .event_callback(async |event| match event {
            Event::Connected => tracing::info!("connected to NATS"),
            Event::Disconnected => tracing::warn!("disconnected from NATS"),
            Event::ServerError(error) => tracing::warn!(%error, "NATS refuses something"),
            event => tracing::debug!(%event, "news of NATS"),
        });
    if let Some(file) = &settings.credentials {
        let read = options.credentials_file(file).await;
        options =
            read.map_err(|error| format!("the credentials {} cannot be used: {error}", file.display()))?;
    } else if let Some((user, password)) = settings.user.as_ref().zip(settings.password.as_ref()) {
        options = options.user_and_password(user.clone(), password.read()?.expose().to_owned());
    } else if let Some(token) = &settings.token {
        options = options.token(token.read()?.expose().to_owned());
    } else if let Some((user, password)) = servers.iter().find_map(|it| Some((it.username()?, it.password())))
    {
        options = match password {
            Some(password) => options.user_and_password(user.to_owned(), password.to_owned()),
            None => options.token(user.to_owned()),
        };
    }
    if let Some(ca) = &settings.ca {
        options = options.add_root_certificates(ca.clone()).require_tls(true);
    }
    if let Some((certificate, key)) = settings.certificate.clone().zip(settings.key.clone()) {
        options = options.add_client_certificate(certificate, key).require_tls(true);
    }
    let shown: Vec<_> = servers.iter().map(|server| format!("{}:{}", server.host(), server.port())).collect();
    let connected = options.connect(servers).await;
    connected.map_err(|error| format!("cannot connect to NATS at {}: {error}", shown.join(", ")))
}

/// Tries again and again, for as long as JetStream may need to choose a new leader.
pub(super) async fn patiently<T, Attempt: Future<Output = Result<T, ServiceError>>>(
    mut attempt: impl FnMut() -> Attempt,
) -> Result<T, ServiceError> {
    let began = Instant::now();
    loop {
        match attempt().await {
            Err(ServiceError::Unavailable(_)) if began.elapsed() < PATIENCE => {
                tokio::time::sleep(RETRY).await
            }
            outcome => return outcome,
        }
    }
}

/// The message that was asked of a stream, if there is one.
pub(super) fn found<T>(fetched: Result<T, RawMessageError>) -> Result<Option<T>, ServiceError> {
    match fetched {
        Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => Ok(None),
        fetched => fetched.map(Some).map_err(failed),
    }
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.as_str())
}

/// A name that nothing else has.
pub(crate) fn unique() -> String {
    let mut bytes = [0; 8];
    if aws_lc_rs::rand::fill(&mut bytes).is_err() {
        fastrand::fill(&mut bytes);
    }
    format!("{:016x}", u64::from_le_bytes(bytes))
}

pub(super) fn failed(error: impl Display) -> ServiceError {
    ServiceError::Unavailable(format!("NATS cannot be used: {error}"))
}
