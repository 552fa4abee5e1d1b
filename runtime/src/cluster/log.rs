//! A log of commits in a JetStream stream. A commit is appended whole or not at all, and only behind the one that its
//! writer takes to be the last. So a worker that wakes from a pause cannot write.

use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::stream::{Config, Stream};
use async_nats::{HeaderMap, header as names};
use bytes::Bytes;
use serde::Deserialize;

use super::nats::{Nats, PART_BYTES, failed, found, header, patiently, unique};
use crate::ServiceError;

/// JetStream's limit for an atomic batch.
const MAX_PARTS: usize = 1000;
/// By its id a writer knows its own commit, when the acknowledgement was lost.
const COMMIT: &str = "Roundtable-Commit";
const PARTS: &str = "Roundtable-Parts";

/// Each lane has its own last commit, so that the writers of one never hold up the other's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// For the one worker that holds the role.
    Holder,
    /// For all.
    Open,
}

/// A commit, with the sequence numbers of its first and last message.
#[derive(Debug)]
pub(super) struct Commit {
    pub(super) lane: Lane,
    pub(super) first: u64,
    pub(super) last: u64,
    pub(super) bytes: Bytes,
}

#[derive(Debug)]
pub(super) struct Log {
    pub(super) nats: Nats,
    pub(super) stream: Stream,
    topic: String,
}

/// JetStream's answer to a message.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Receipt {
    seq: u64,
    error: Option<async_nats::jetstream::Error>,
}

impl Log {
    /// Opens the log of this name. A new one keeps `metadata` for good.
    pub(super) async fn open(
        nats: &Nats,
        name: &str,
        metadata: &[(&str, String)],
    ) -> Result<Self, ServiceError> {
        let topic = format!("log.{name}");
        let config = Config {
            allow_atomic_publish: true,
            metadata: metadata.iter().map(|(key, value)| ((*key).to_owned(), value.clone())).collect(),
            ..nats.stream_config(&topic)
        };
        let stream = patiently(|| nats.stream(&config)).await?;
        if !stream.cached_info().config.allow_atomic_publish {
            return Err(failed("one of its servers lacks atomic batches; all need version 2.12 or later"));
        }
        Ok(Self { nats: nats.clone(), stream, topic })
    }

    /// Appends a commit, unless its lane has one beyond the message `after`. After an error it may still turn up.
    pub(super) async fn append(
        &self,
        lane: Lane,
        after: u64,
        bytes: Bytes,
    ) -> Result<Option<Commit>, ServiceError> {
        let (id, parts) = (unique(), bytes.len().div_ceil(PART_BYTES).max(1));
        if parts > MAX_PARTS {
            return Err(failed("a commit may have 500 MiB at most; spread the source over more regions"));
        }
        let attempt = || async {
            if let Some(last) = self.send(lane, after, &id, &bytes, parts).await? {
                return Ok(Some(last));
            }
            let next = self.fetch(self.subject(lane), after + 1).await?;
            let next = next.ok_or_else(|| failed("its log does not end where it says"))?;
            Ok((header(&next.headers, COMMIT) == Some(&id)).then(|| next.sequence + parts as u64 - 1))
        };
        let last = patiently(attempt).await?;
        Ok(last.map(|last| Commit { lane, first: last + 1 - parts as u64, last, bytes }))
    }

    /// The first commit beyond the message `after`. If the log was trimmed beyond that, it is a later one.
    pub(super) async fn next(&self, after: u64) -> Result<Option<Commit>, ServiceError> {
        let any = || self.nats.subject(format_args!("{}.*", self.topic));
        let Some(head) = self.fetch(any(), after + 1).await? else { return Ok(None) };
        let parts =
            header(&head.headers, PARTS).and_then(|parts| parts.parse::<u64>().ok()).filter(|&it| it > 0);
        let parts = parts
            .ok_or_else(|| failed(format!("message {} of {} is no commit", head.sequence, self.topic)))?;
        let (first, last, mut bytes) = (head.sequence, head.sequence + parts - 1, head.payload.to_vec());
        for sequence in first + 1..=last {
            let part = self.fetch(any(), sequence).await?.filter(|part| part.sequence == sequence);
            bytes.extend(part.ok_or_else(|| failed("a commit was trimmed while it was read"))?.payload);
        }
        let lane = if *head.subject == self.subject(Lane::Open) { Lane::Open } else { Lane::Holder };
        Ok(Some(Commit { lane, first, last, bytes: bytes.into() }))
    }

    /// Drops all before this message, which begins a commit.
    pub(super) async fn trim(&self, before: u64) -> Result<(), ServiceError> {
        self.nats.check()?;
        self.stream.purge().sequence(before).await.map(drop).map_err(failed)
    }

    /// The number of the commit's last message, unless the lane's last is not `after`.
    async fn send(
        &self,
        lane: Lane,
        after: u64,
        id: &str,
        bytes: &Bytes,
        parts: usize,
    ) -> Result<Option<u64>, ServiceError> {
        self.nats.check()?;
        let (batch, mut receipt) = (unique(), Receipt::default());
        for part in 0..parts {
            let mut headers = HeaderMap::new();
            if part == 0 {
                headers.insert(names::NATS_EXPECTED_LAST_SUBJECT_SEQUENCE, after.to_string());
                headers.insert(COMMIT, id);
                headers.insert(PARTS, parts.to_string());
            }
            if parts > 1 {
                headers.insert(names::NATS_BATCH_ID, batch.as_str());
                headers.insert(names::NATS_BATCH_SEQUENCE, (part + 1).to_string());
                if part + 1 == parts {
                    headers.insert(names::NATS_BATCH_COMMIT, names::NATS_BATCH_COMMIT_FINAL);
                }
            }
            let payload = bytes.slice(part * PART_BYTES..bytes.len().min((part + 1) * PART_BYTES));
            let answer = self.nats.client.request_with_headers(self.subject(lane), headers, payload).await;
            receipt = serde_json::from_slice(&answer.map_err(failed)?.payload).unwrap_or_default();
            let is_beaten =
                [ErrorCode::STREAM_WRONG_LAST_SEQUENCE, ErrorCode::STREAM_WRONG_LAST_SEQUENCE_CONSTANT];
            match &receipt.error {
                Some(error) if is_beaten.contains(&error.error_code()) => return Ok(None),
                Some(error) => return Err(failed(error)),
                None => {}
            }
        }
        if receipt.seq == 0 { Err(failed("a commit was not acknowledged")) } else { Ok(Some(receipt.seq)) }
    }

    async fn fetch(&self, subject: String, from: u64) -> Result<Option<StreamMessage>, ServiceError> {
        self.nats.check()?;
        found(self.stream.get_first_raw_message_by_subject(subject, from).await)
    }

    fn subject(&self, lane: Lane) -> String {
        self.nats.subject(format_args!(
            "{}.{}",
            self.topic,
            if lane == Lane::Open { "open" } else { "holder" }
        ))
    }
}
