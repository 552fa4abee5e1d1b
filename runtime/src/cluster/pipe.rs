//! Connections between workers, through NATS: in order, of any size, and closed at the first doubt.
//!
//! Each part of a message is a request to the other end's inbox, and the next waits for its answer. So nothing is lost
//! unnoticed, and a slow reader slows its writer down.

use std::time::{Duration, Instant};

use async_nats::{HeaderMap, Subscriber};
use aws_lc_rs::digest::{SHA256, digest};
use bytes::Bytes;
use futures_util::StreamExt;
use roundtable_ontology::LabelTree;
use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio::time::{sleep, timeout};

use super::nats::{Nats, PART_BYTES, TIMEOUT, failed, header};
use crate::ServiceError;

/// Changes when workers of two releases can no longer understand each other.
const VERSION: u32 = 1;
/// So many messages may wait at each end.
const CAPACITY: usize = 4;
/// An idle end says so often that it is there.
const PING: Duration = Duration::from_secs(1);
const WHILE_FULL: Duration = Duration::from_millis(5);
const REDIAL: Duration = Duration::from_millis(200);
/// The sender's inbox. A worker that has lost its role may have answered the same call.
const FROM: &str = "Roundtable-From";
const KIND: &str = "Roundtable-Kind";
const FULL: &[u8] = b"full";

/// One end of a connection. When it is dropped, what it has sent is still delivered.
pub(crate) struct Pipe {
    pub(crate) send: Sender<Vec<u8>>,
    pub(crate) receive: Receiver<Vec<u8>>,
}

/// Makes and takes calls.
#[derive(Clone)]
pub(crate) struct Switchboard {
    nats: Nats,
    /// What both ends must agree on. Reports name their labels by their positions in the tree.
    terms: Bytes,
}

pub(crate) struct Listener {
    switchboard: Switchboard,
    calls: Subscriber,
}

impl Switchboard {
    pub(super) fn new(nats: Nats, labels: &LabelTree) -> Self {
        let names: Vec<_> = labels.ids().map(|label| labels.name(label).as_str()).collect();
        let terms = digest(&SHA256, format!("{VERSION} {}", names.join(" ")).as_bytes());
        Self { nats, terms: Bytes::copy_from_slice(terms.as_ref()) }
    }

    /// Calls whoever holds a role, and waits so long for there to be one.
    pub(crate) async fn dial(&self, role: &str, patience: Duration) -> Result<Pipe, ServiceError> {
        let began = Instant::now();
        loop {
            match self.try_dial(role).await {
                Err(_) if began.elapsed() < patience => sleep(REDIAL).await,
                outcome => return outcome,
            }
        }
    }

    pub(crate) async fn listen(&self, role: &str) -> Result<Listener, ServiceError> {
        let calls = self.nats.client.subscribe(self.subject(role)).await.map_err(failed)?;
        Ok(Listener { switchboard: self.clone(), calls })
    }

    async fn try_dial(&self, role: &str) -> Result<Pipe, ServiceError> {
        self.nats.check()?;
        let (client, own) = (&self.nats.client, self.nats.client.new_inbox());
        let inbox = client.subscribe(own.clone()).await.map_err(failed)?;
        let answer =
            client.request_with_headers(self.subject(role), headers(&own, "call"), self.terms.clone()).await;
        let nobody = |_| ServiceError::Unavailable(format!("no worker has taken over `{role}` yet"));
        let theirs = String::from_utf8_lossy(&answer.map_err(nobody)?.payload).into_owned();
        if theirs.is_empty() {
            let cause = format!(
                "the worker that holds `{role}` has another label tree or release; restart all alike"
            );
            return Err(ServiceError::Unavailable(cause));
        }
        Ok(self.open(inbox, own, theirs))
    }

    fn open(&self, inbox: Subscriber, own: String, theirs: String) -> Pipe {
        let ((send, outgoing), (incoming, receive)) = (mpsc::channel(CAPACITY), mpsc::channel(CAPACITY));
        let ends = Ends { nats: self.nats.clone(), own, theirs };
        self.nats.spawn(async move {
            tokio::select! {
                _ = ends.carry_out(outgoing) => {}
                _ = ends.carry_in(inbox, incoming) => {}
            }
        });
        Pipe { send, receive }
    }

    fn subject(&self, role: &str) -> String {
        self.nats.subject(format_args!("calls.{role}"))
    }
}

impl Listener {
    /// The next call. There is none once NATS is closed.
    pub(crate) async fn accept(&mut self) -> Option<Pipe> {
        let Switchboard { nats, terms } = &self.switchboard;
        loop {
            let call = self.calls.next().await?;
            let theirs = call.headers.as_ref().and_then(|headers| header(headers, FROM));
            let Some((theirs, reply)) = theirs.zip(call.reply) else { continue };
            if call.payload != terms {
                nats.client.publish(reply, Bytes::new()).await.ok()?;
                continue;
            }
            let own = nats.client.new_inbox();
            let inbox = nats.client.subscribe(own.clone()).await.ok()?;
            nats.client.publish(reply, own.clone().into()).await.ok()?;
            return Some(self.switchboard.open(inbox, own, theirs.to_owned()));
        }
    }
}

/// The two inboxes. Both ways end the connection by returning.
struct Ends {
    nats: Nats,
    own: String,
    theirs: String,
}

impl Ends {
    async fn carry_out(&self, mut outgoing: Receiver<Vec<u8>>) -> Option<()> {
        loop {
            match timeout(PING, outgoing.recv()).await {
                Err(_) => self.put("ping", Bytes::new()).await?,
                Ok(None) => return self.put("close", Bytes::new()).await,
                Ok(Some(message)) => {
                    let mut rest = Bytes::from(message);
                    while rest.len() > PART_BYTES {
                        self.put("part", rest.split_to(PART_BYTES)).await?;
                    }
                    self.put("last", rest).await?;
                }
            }
        }
    }

    async fn put(&self, kind: &str, payload: Bytes) -> Option<()> {
        let client = &self.nats.client;
        let offer =
            || client.request_with_headers(self.theirs.clone(), headers(&self.own, kind), payload.clone());
        while offer().await.ok()?.payload == FULL {
            sleep(WHILE_FULL).await;
        }
        Some(())
    }

    async fn carry_in(&self, mut inbox: Subscriber, incoming: Sender<Vec<u8>>) -> Option<()> {
        let mut message = Vec::new();
        loop {
            let part = timeout(PING + TIMEOUT, inbox.next()).await.ok()??;
            let headers = part.headers.as_ref().filter(|it| header(it, FROM) == Some(&self.theirs));
            let Some((kind, reply)) = headers.and_then(|it| header(it, KIND)).zip(part.reply) else {
                continue;
            };
            let is_full = kind == "last" && incoming.capacity() == 0 && !incoming.is_closed();
            if !is_full {
                message.extend_from_slice(&part.payload);
            }
            if !is_full && kind == "last" {
                // An end that no longer listens may still have something to say.
                let _ = incoming.try_send(std::mem::take(&mut message));
            }
            self.nats.client.publish(reply, if is_full { FULL.into() } else { Bytes::new() }).await.ok()?;
            if kind == "close" {
                return None;
            }
        }
    }
}

fn headers(from: &str, kind: &str) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert(FROM, from);
    headers.insert(KIND, kind);
    headers
}
