//! The agent protocol: what passes between the service and an agent that is connected to it, be that in the same
//! process or over a WebSocket. `docs/agents.md` describes it.

mod decoder;
mod encoder;
mod frame;
mod wire;

use roundtable_ontology::{
    Area, Brief, Level, Name, NoData, Patch, Progress, Query, RtData, Span, TableId, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::live::FeedHealth;

pub use decoder::Decoder;
pub use encoder::Encoder;
pub use frame::{BadMessage, decode_down, decode_up, encode_down, encode_one, encode_up};

/// The version of the protocol, which `hello` and `welcome` state. New members and types do not change it.
pub const VERSION: u32 = 1;
/// The most bytes that a frame may hold.
pub const MAX_FRAME_BYTES: usize = 1 << 20;
/// The most references to earlier reports that a frame may hold, so that a small one cannot stand for much more.
pub const MAX_REFERENCES: usize = 1000;

/// From an agent to the service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Up {
    /// The first message of a connection.
    Hello {
        /// Names the numbering of its reports. With a new name the numbers start afresh.
        stream: Option<Name>,
        /// What it watches, for people to read.
        kind: Option<Name>,
    },
    /// An anomaly, or an answer.
    Report {
        /// Rises with each report that is spooled. Such a one is acknowledged, and counts once.
        seq: Option<u64>,
        /// The report.
        report: RtData,
    },
    /// It cannot answer this table, for now.
    NoData(TableId, NoData),
    /// Its level in a patch, which has left its safe zone or was asked for.
    Level(Patch, Level),
    /// How far it has come.
    Progress {
        /// Its watermark, and the last query that it has answered.
        progress: Progress,
        /// It knows that it will have nothing to do before this time.
        idle_until: Option<Timestamp>,
    },
    /// How its feed is doing.
    Vitals(Vitals),
}

/// From the service to an agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Down {
    /// The answer to `Hello`. Every earlier query is void; those that still stand follow.
    Welcome {
        /// The name under which it reports.
        agent: Name,
        /// The last `seq` of its stream that is on disk, or 0.
        acked: u64,
        /// The length of the core's rounds.
        round: Span,
        /// The labels that the service knows.
        labels: Vec<Name>,
    },
    /// A new or widened question.
    Query(Query),
    /// The table has closed.
    Cancel(TableId),
    /// The agent's part in watching a sum.
    Watch(Brief),
    /// The core waits for this time. An agent that does not go beyond it is answered as in a replay.
    Pace(Timestamp),
    /// Every report up to this `seq` is on disk.
    Ack(u64),
    /// A message could not be used, and why.
    Fault(String),
}

/// How an agent's feed is doing. It holds nothing of any one record but the time of the newest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Vitals {
    /// The time of the newest record.
    pub newest_record: Option<Timestamp>,
    /// When records last arrived, by the agent's clock.
    pub last_delivery: Option<Timestamp>,
    /// From which age of the newest record on something is wrong.
    pub stale_after: Option<Span>,
    /// Records taken in so far.
    pub records: u64,
    /// How many of them could not be used.
    pub set_aside: u64,
    /// How many of them are still waiting.
    pub backlog: u64,
    /// Records that were left out since it started, because they had come before.
    pub repeats: u64,
    /// Whether it has yet to learn what is normal.
    pub learning: bool,
    /// How each of the feeds that it runs is doing.
    pub feeds: Vec<FeedHealth>,
    /// The areas on which it reports, if they have changed.
    pub coverage: Option<Vec<Area>>,
}
