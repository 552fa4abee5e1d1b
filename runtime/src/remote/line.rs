//! Keeps one station connected to the service.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use roundtable_config::{Deployment, Secret, Source};
use roundtable_connectors::dial::{DialError, Dialler, PING_EVERY, Receiving, Sending};
use roundtable_connectors::protocol::{self, Down, Encoder, MAX_REFERENCES, Up};
use roundtable_ontology::{LabelTree, Name};
use tokio::sync::mpsc::{Receiver, Sender};
use tokio::sync::watch;
use tracing::Instrument;

use super::framing;
use super::sent::SentLog;
use crate::{Link, Station};

/// The pause before dialling again doubles from the first to the longest. That is short enough for a service that
/// has come back not to miss its agents, by default.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A connection that has lasted this long was sound, and the pauses start short again.
const SOUND: Duration = Duration::from_secs(10);

pub(super) struct Line {
    pub(super) dialler: Dialler,
    pub(super) source: Source,
    pub(super) deployment: Arc<Deployment>,
    pub(super) station: Station,
    pub(super) sent: SentLog,
}

/// It is read for every call, so that a token in a file can be replaced without a restart.
pub(super) fn token(source: &Source) -> Result<Secret, DialError> {
    let missing = r#"it needs one, as `token = { env = "NAME" }` or `token = { file = "PATH" }`"#;
    let token = source.token.as_ref().map_or_else(|| Err(missing.to_owned()), |token| token.read());
    token.map_err(|cause| DialError::Refused(format!("the source `{}` has no token: {cause}", source.name)))
}

impl Line {
    pub(super) async fn keep_open(self, stopping: watch::Receiver<bool>) {
        let span = tracing::error_span!("agent", source = %self.source.name);
        self.redial(stopping).instrument(span).await;
    }

    /// A connection ends with its station, and all else as soon as the provider is `stopping`.
    async fn redial(mut self, mut stopping: watch::Receiver<bool>) {
        let (mut pause, mut last_error) = (FIRST_PAUSE, None);
        loop {
            let dialled = tokio::select! {
                dialled = self.dial() => dialled,
                _ = stopping.changed() => return,
            };
            let error = match dialled {
                Ok(socket) => {
                    let (since, Err(error)) = (Instant::now(), self.serve(socket).await);
                    if since.elapsed() >= SOUND {
                        (pause, last_error) = (FIRST_PAUSE, None);
                    }
                    error
                }
                Err(error) => error,
            };
            let url = self.dialler.url().as_str();
            match &error {
                _ if *stopping.borrow() => return,
                _ if last_error.as_ref() == Some(&error) => tracing::debug!(%error, "still not connected"),
                DialError::Refused(_) => {
                    tracing::error!(url, %error, "not connected; anomalies are spooled, and it keeps trying")
                }
                _ => tracing::warn!(url, %error, "not connected; anomalies are spooled, and it keeps trying"),
            }
            last_error = Some(error);
            if tokio::time::timeout(jittered(pause), stopping.changed()).await.is_ok() {
                return;
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn dial(&self) -> Result<(Sending, Receiving), DialError> {
        self.dialler.connect(token(&self.source)?.expose()).await
    }

    /// Each way has its own loop, so that neither end can block the other by not reading.
    async fn serve(
        &mut self,
        (mut sending, mut receiving): (Sending, Receiving),
    ) -> Result<Infallible, DialError> {
        let (ours, theirs) = Link::<Down, Up>::pair();
        let (labels, known) = (&self.deployment.knowledge().labels, watch::Sender::default());
        let outcome = tokio::select! {
            outcome = carry_up(ours.receive, &mut sending, &mut self.sent, labels, &known) => outcome,
            outcome = carry_down(&mut receiving, ours.send, labels, &known) => outcome,
            () = self.station.attach(theirs) => Err(restarted()),
        };
        sending.close(receiving).await;
        outcome
    }
}

/// The labels that the service knows.
type Known = watch::Sender<Vec<Name>>;

async fn carry_up(
    mut from: Receiver<Vec<Up>>,
    to: &mut Sending,
    sent: &mut SentLog,
    labels: &LabelTree,
    known: &Known,
) -> Result<Infallible, DialError> {
    let (mut encoder, mut pings) = (Encoder::default(), tokio::time::interval(PING_EVERY));
    pings.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            messages = from.recv() => {
                let messages = messages.ok_or_else(restarted)?;
                let has_anomaly = messages.iter().any(|message| matches!(message, Up::Report { seq: Some(_), .. }));
                let mut messages = framing::fit(messages, labels, &known.borrow()).into_iter().peekable();
                while messages.peek().is_some() {
                    let lines = encoder.encode(messages.by_ref().take(MAX_REFERENCES), labels);
                    sent.write(&lines, has_anomaly).map_err(|error| {
                        DialError::Refused(format!("nothing is sent while it cannot be logged: {error}"))
                    })?;
                    for frame in framing::frames(&lines) {
                        to.send(frame).await?;
                    }
                }
            }
            _ = pings.tick() => to.ping().await?,
        }
    }
}

async fn carry_down(
    from: &mut Receiving,
    to: Sender<Vec<Down>>,
    labels: &LabelTree,
    known: &Known,
) -> Result<Infallible, DialError> {
    loop {
        // To skip a query would leave a table waiting, so one that cannot be read ends the connection.
        let messages = protocol::decode_down(&from.next().await?, labels)
            .and_then(|messages| messages.into_iter().collect::<Result<Vec<_>, _>>())
            .map_err(|error| DialError::Lost(format!("the service's message cannot be read: {error}")))?;
        for message in &messages {
            let Down::Welcome { agent, acked, labels: theirs, .. } = message else { continue };
            tracing::info!(?agent, acked, "connected");
            let lacking: Vec<_> =
                labels.ids().map(|label| labels.name(label)).filter(|name| !theirs.contains(name)).collect();
            if !lacking.is_empty() && !theirs.is_empty() {
                tracing::warn!(?lacking, "the service does not know some labels, so reports leave them out");
            }
            known.send_replace(theirs.clone());
        }
        to.send(messages).await.map_err(|_| restarted())?;
    }
}

fn restarted() -> DialError {
    DialError::Lost("the agent has hung up to start again".to_owned())
}

/// From half of the pause to all of it, so that a service that comes back is not dialled by all at once.
fn jittered(pause: Duration) -> Duration {
    let mut random = [0];
    // Without randomness the pause is merely always the shortest.
    let _ = aws_lc_rs::rand::fill(&mut random);
    pause.mul_f64(0.5 + f64::from(random[0]) / 510.0)
}
