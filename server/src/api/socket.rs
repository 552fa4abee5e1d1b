//! The agents' WebSocket: a bridge between text frames and the service's link. `docs/agents.md` has the protocol.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use actix_web::{HttpResponse, web};
use actix_ws::{
    AggregatedMessage, AggregatedMessageStream, CloseCode, MessageStream, ProtocolError, Session,
};
use roundtable_config::Deployment;
use roundtable_connectors::protocol::{self, Decoder, Down, MAX_FRAME_BYTES, Up};
use roundtable_runtime::Link;
use tokio::sync::mpsc::{Receiver, Sender};
use tokio::time::{Instant, sleep, timeout};

use super::intake::reporter;
use crate::guard::{Caller, RECHECK, shape};
use crate::problem::Problem;
use crate::state::State;
use crate::table::{Call, Input, Operation, Output};

const PING_EVERY: Duration = Duration::from_secs(15);
/// Four pings with no answer: the connection is dead, though nobody has said so.
const MAX_SILENCE: Duration = Duration::from_secs(60);
/// For each frame. More would only repeat the cause.
const MAX_FAULTS: usize = 10;

/// Why a connection ends.
type Ending = (CloseCode, &'static str);
const GONE: Ending = (CloseCode::Normal, "");
const DROPPED: Ending =
    (CloseCode::Again, "the service has dropped this connection, or another has taken its name");

pub(crate) struct Handshake(HttpResponse, Session, MessageStream);

impl Input for Handshake {
    fn describe(_: &mut Operation<'_>) {}

    async fn read(call: &Call, body: &mut Option<web::Payload>) -> Result<Self, Problem> {
        let refuse = |cause: String| Problem::malformed(format!("this route is a WebSocket: {cause}"));
        let body = body.take().ok_or_else(|| refuse("it has no body".to_owned()))?;
        let (response, session, frames) =
            actix_ws::handle(&call.request, body).map_err(|it| refuse(it.to_string()))?;
        Ok(Self(response, session, frames))
    }
}

pub(crate) struct Upgraded(HttpResponse);

impl Output for Upgraded {
    fn describe(operation: &mut Operation<'_>) {
        operation.empty_response(101, "Text frames follow, each a JSON message or an array of them.");
    }

    fn respond(self) -> HttpResponse {
        self.0
    }
}

pub(crate) async fn open(
    call: Call,
    Handshake(response, session, frames): Handshake,
) -> Result<Upgraded, Problem> {
    let (place, caller) = (call.state.sockets.take()?, call.caller()?.clone());
    let link = call.state.service.connect(reporter(&call)?).await?;
    let frames = frames
        .max_frame_size(MAX_FRAME_BYTES)
        .aggregate_continuations()
        .max_continuation_size(MAX_FRAME_BYTES);
    let bridge =
        Bridge { state: call.state, deployment: call.deployment, caller, session, seqs: Cell::default() };
    actix_web::rt::spawn(async move {
        bridge.run(link, frames).await;
        drop(place);
    });
    Ok(Upgraded(response))
}

struct Bridge {
    state: Arc<State>,
    /// For its labels, which no reload changes.
    deployment: Arc<Deployment>,
    caller: Caller,
    session: Session,
    seqs: Cell<Seqs>,
}

/// The service never sees a report that cannot be used, and so never acknowledges it. The bridge does that, once
/// all that came before is on disk, or the agent would keep it for ever.
#[derive(Clone, Copy, Default)]
struct Seqs {
    passed_on: u64,
    dropped: u64,
    acknowledged: u64,
}

impl Bridge {
    /// The two directions run side by side, so that neither waits when the other is held up.
    async fn run(self, Link { send, receive }: Link<Up, Down>, frames: AggregatedMessageStream) {
        let (code, reason) = tokio::select! {
            biased;
            () = self.state.stopped() => (CloseCode::Restart, "the service is stopping"),
            ending = self.downwards(receive) => ending,
            Err(ending) = self.upwards(frames, send) => ending,
            ending = self.watch() => ending,
        };
        if !reason.is_empty() {
            tracing::info!(
                agent = self.caller.identity.name.as_str(),
                reason,
                "closing an agent's connection"
            );
        }
        let _ = timeout(RECHECK, self.session.close(Some((code, reason).into()))).await;
    }

    async fn upwards(
        &self,
        mut frames: AggregatedMessageStream,
        service: Sender<Vec<Up>>,
    ) -> Result<(), Ending> {
        let mut decoder = Decoder::default();
        loop {
            let frame = timeout(MAX_SILENCE, frames.recv()).await;
            match frame.map_err(|_| (CloseCode::Away, "nothing has come for a minute, not even a pong"))? {
                Some(Ok(AggregatedMessage::Text(text))) => {
                    self.check_token().await?;
                    let (messages, faults) = self.decode(&mut decoder, &text);
                    if !messages.is_empty() {
                        service.send(messages).await.map_err(|_| DROPPED)?;
                    }
                    self.tell(faults).await?;
                }
                Some(Ok(AggregatedMessage::Ping(bytes))) => {
                    self.session.clone().pong(&bytes).await.map_err(|_| GONE)?
                }
                Some(Ok(AggregatedMessage::Pong(_))) => {}
                Some(Ok(AggregatedMessage::Binary(_))) => {
                    return Err((CloseCode::Unsupported, "send JSON in text frames"));
                }
                Some(Ok(AggregatedMessage::Close(_))) | None => return Err(GONE),
                Some(Err(ProtocolError::Overflow)) => {
                    return Err((CloseCode::Size, "a frame is larger than 1 MiB"));
                }
                Some(Err(_)) => return Err((CloseCode::Protocol, "a frame is broken, cut off or too large")),
            }
        }
    }

    /// The messages that can be used, and a fault for those that cannot.
    fn decode(&self, decoder: &mut Decoder, frame: &str) -> (Vec<Up>, Vec<Down>) {
        let decoded =
            decoder.decode(frame, &self.deployment.setup().labels).unwrap_or_else(|bad| vec![Err(bad)]);
        let (mut messages, mut faults, mut seqs) = (Vec::new(), Vec::new(), self.seqs.get());
        for message in decoded {
            let (seq, checked) = match message {
                Ok(message @ Up::Report { seq, .. }) => {
                    (seq, shape::check_message(&message).map(|()| message))
                }
                Ok(message) => (None, shape::check_message(&message).map(|()| message)),
                Err(bad) => (bad.seq, Err(bad.reason)),
            };
            let highest = if checked.is_ok() { &mut seqs.passed_on } else { &mut seqs.dropped };
            *highest = seq.unwrap_or(0).max(*highest);
            match checked {
                Ok(message) => messages.push(message),
                Err(reason) => {
                    self.state.metrics.bad_messages.inc();
                    let reason = seq.map_or_else(|| reason.clone(), |seq| format!("seq {seq}: {reason}"));
                    faults.extend((faults.len() < MAX_FAULTS).then_some(Down::Fault(reason)));
                }
            }
        }
        self.seqs.set(seqs);
        (messages, faults)
    }

    async fn downwards(&self, mut service: Receiver<Vec<Down>>) -> Ending {
        while let Some(messages) = service.recv().await {
            if let Err(ending) = self.tell(messages).await {
                return ending;
            }
        }
        DROPPED
    }

    async fn tell(&self, mut messages: Vec<Down>) -> Result<(), Ending> {
        let mut seqs = self.seqs.get();
        for message in &messages {
            if let Down::Ack(seq) | Down::Welcome { acked: seq, .. } = *message {
                seqs.acknowledged = seqs.acknowledged.max(seq);
            }
        }
        if (seqs.passed_on..seqs.dropped).contains(&seqs.acknowledged) {
            seqs.acknowledged = seqs.dropped;
            messages.push(Down::Ack(seqs.dropped));
        }
        self.seqs.set(seqs);
        self.send(&messages).await
    }

    /// In as many frames as the limit on their size asks for.
    async fn send(&self, messages: &[Down]) -> Result<(), Ending> {
        let mut parts = vec![messages];
        while let Some(part) = parts.pop().filter(|part| !part.is_empty()) {
            let frame = protocol::encode_down(part, &self.deployment.setup().labels);
            if frame.len() > MAX_FRAME_BYTES && part.len() > 1 {
                let (first, second) = part.split_at(part.len() / 2);
                parts.extend([second, first]);
                continue;
            }
            let sent = timeout(MAX_SILENCE, self.session.clone().text(frame)).await;
            sent.map_err(|_| (CloseCode::Away, "the agent has read nothing for a minute"))?
                .map_err(|_| GONE)?;
        }
        Ok(())
    }

    /// Pings, and notices a revocation even if the agent says nothing.
    async fn watch(&self) -> Ending {
        let mut ping_at = Instant::now() + PING_EVERY;
        loop {
            sleep(RECHECK).await;
            if let Err(ending) = self.check_token().await {
                return ending;
            }
            if Instant::now() >= ping_at {
                ping_at = Instant::now() + PING_EVERY;
                let _ = timeout(RECHECK, self.session.clone().ping(b"")).await;
            }
        }
    }

    async fn check_token(&self) -> Result<(), Ending> {
        let is_valid = self.caller.is_still_valid(&self.state).await;
        is_valid.then_some(()).ok_or((CloseCode::Policy, "the token is no longer valid"))
    }
}
