//! What passes through a pipe: a head in CBOR, and behind that, packed, whatever is bulky.

use roundtable_connectors::protocol::{Down, Up};
use roundtable_ontology::{Name, ReportPack, RtData, Timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc::{Receiver, Sender};

use super::pipe::Pipe;
use super::router::FAILOVER;
use crate::{Link, ServiceError};

pub(crate) fn encode(head: &impl Serialize, body: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Memory takes whatever is written, and none of the types refuses.
    let written = ciborium::into_writer(head, &mut bytes);
    debug_assert!(written.is_ok());
    bytes.extend_from_slice(body);
    bytes
}

/// The head and the body.
pub(crate) fn decode<T: DeserializeOwned>(mut bytes: &[u8]) -> Result<(T, &[u8]), ServiceError> {
    let head = ciborium::from_reader(&mut bytes).map_err(unreadable)?;
    Ok((head, bytes))
}

pub(crate) fn pack<'a>(reports: impl IntoIterator<Item = &'a RtData>) -> ReportPack {
    let (mut pack, nobody) = (ReportPack::default(), Name::default());
    reports.into_iter().for_each(|report| pack.push(&nobody, Timestamp::MIN, report));
    pack
}

pub(crate) fn unpack(body: &[u8]) -> Result<impl Iterator<Item = RtData> + use<>, ServiceError> {
    Ok(ReportPack::unpack(body)
        .ok_or_else(|| unreadable("its reports are damaged"))?
        .into_iter()
        .map(|it| it.data))
}

pub(crate) fn unreadable(error: impl std::fmt::Display) -> ServiceError {
    ServiceError::Unavailable(format!("what another worker has written cannot be read: {error}"))
}

impl Pipe {
    /// Sends a request, and waits for its outcome. If the connection breaks, it may have been carried out or not.
    pub(crate) async fn ask<T: DeserializeOwned>(
        &mut self,
        head: &impl Serialize,
        body: &[u8],
    ) -> Result<T, ServiceError> {
        let broken = || ServiceError::Unavailable("the worker in charge has not answered".to_owned());
        self.send.send(encode(head, body)).await.map_err(|_| broken())?;
        let answer = tokio::time::timeout(FAILOVER, self.receive.recv()).await;
        decode(&answer.ok().flatten().ok_or_else(broken)?)?.0
    }

    /// Gives the outcome of a request, and says whether the other end may still be there.
    pub(crate) async fn answer<T: Serialize>(&self, outcome: Result<T, ServiceError>) -> bool {
        self.send.send(encode(&outcome, &[])).await.is_ok()
    }

    /// Carries a link's messages both ways, until either is closed.
    pub(crate) async fn carry<Out: Batched, In: Batched>(self, link: Link<In, Out>) {
        tokio::select! {
            _ = convert(link.receive, self.send, |batch| Some(Out::write(batch))) => {}
            _ = convert(self.receive, link.send, |bytes| In::read(&bytes).ok()) => {}
        }
    }
}

async fn convert<A, B>(mut from: Receiver<A>, to: Sender<B>, change: impl Fn(A) -> Option<B>) -> Option<()> {
    loop {
        to.send(change(from.recv().await?)?).await.ok()?;
    }
}

/// A message of the agent protocol.
pub(crate) trait Batched: Sized + Send + 'static {
    fn write(batch: Vec<Self>) -> Vec<u8>;
    fn read(bytes: &[u8]) -> Result<Vec<Self>, ServiceError>;
}

impl Batched for Down {
    fn write(batch: Vec<Self>) -> Vec<u8> {
        encode(&batch, &[])
    }

    fn read(bytes: &[u8]) -> Result<Vec<Self>, ServiceError> {
        Ok(decode(bytes)?.0)
    }
}

impl Batched for Up {
    fn write(batch: Vec<Self>) -> Vec<u8> {
        let (mut reports, mut items) = (Vec::new(), Vec::new());
        for message in batch {
            match message {
                Self::Report { seq, report } => {
                    reports.push(report);
                    items.push((seq, None));
                }
                other => items.push((None, Some(other))),
            }
        }
        encode(&items, pack(&reports).bytes())
    }

    /// The head has each report's `seq` in its place among the other messages.
    fn read(bytes: &[u8]) -> Result<Vec<Self>, ServiceError> {
        let (items, body): (Vec<(Option<u64>, Option<Self>)>, _) = decode(bytes)?;
        let mut reports = unpack(body)?;
        let message = |(seq, other): (_, Option<_>)| {
            other.or_else(|| Some(Self::Report { seq, report: reports.next()? }))
        };
        items.into_iter().map(message).collect::<Option<_>>().ok_or_else(|| unreadable("a report is missing"))
    }
}
