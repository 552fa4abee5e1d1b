//! How the service is doing right now.

use std::collections::BTreeMap;

use roundtable_connectors::live::FeedHealth;
use roundtable_ontology::{Invitation, Name, OpenTable, SourceFault, Threshold, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Demand, Worker};

/// The service at a glance. It is renewed a few times a second.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Overview {
    /// When this was taken, by the machine's clock.
    pub taken_at: Option<Timestamp>,
    /// The service's time. Under the data clock there is none before the first record.
    pub time: Option<Timestamp>,
    /// How far the tables have come.
    pub tables_time: Option<Timestamp>,
    /// Whether it can store what it is given, and its own agents have read their history.
    pub ready: bool,
    /// Why nothing can be stored.
    pub storage_fault: Option<String>,
    /// Whether tables have been closed, or anomalies dropped, for lack of room in the last ten minutes.
    pub shedding: bool,
    /// Why the last reload was refused. The settings from before are still running.
    pub reload_fault: Option<String>,
    /// Every agent that it knows, by name.
    pub sources: Vec<SourceHealth>,
    /// The tables that are open.
    pub tables: Vec<OpenTable>,
    /// The thresholds that the manager has learnt, by source and size of box.
    pub thresholds: Vec<Threshold>,
    /// What the manager has learnt about whom to invite to a table.
    pub invitations: Vec<Invitation>,
    /// Reports that are waiting for their round.
    pub backlog: usize,
    /// What has been done, and what was shed, by name.
    pub counts: BTreeMap<String, u64>,
    /// The cluster, if the service is one.
    pub cluster: Option<ClusterState>,
}

/// A cluster, as one of its workers sees it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ClusterState {
    /// The workers that it hears.
    pub workers: Vec<Worker>,
    /// The roles that none of them holds.
    pub vacant: Vec<String>,
    /// How many workers there should be.
    pub demand: Demand,
}

/// How an agent reaches the service.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// It runs inside the service.
    Local,
    /// It dials in by WebSocket.
    Remote,
    /// It only posts reports, and is never waited for.
    Posting,
}

/// How one agent and its feed are doing.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceHealth {
    /// The agent's name.
    pub name: Name,
    /// What it watches, if it has said so.
    pub kind: Option<Name>,
    /// How it reaches the service.
    pub reach: Reach,
    /// Whether it is connected.
    pub connected: bool,
    /// Whether rounds wait for it. They do not while it lags behind.
    pub awaited: bool,
    /// Whether it has yet to learn what is normal.
    pub learning: bool,
    /// What is wrong with it.
    pub fault: Option<SourceFault>,
    /// Why, where more can be said.
    pub cause: Option<String>,
    /// When it last sent anything, by the machine's clock.
    pub last_heard: Option<Timestamp>,
    /// The time of its feed's newest record.
    pub newest_record: Option<Timestamp>,
    /// How old that record is.
    pub age_s: Option<f64>,
    /// How far its watermark is behind the service's time.
    pub lag_s: Option<f64>,
    /// Records that it has taken in.
    pub records: u64,
    /// How many of them it could not use.
    pub set_aside: u64,
    /// How many of them are still waiting.
    pub backlog: u64,
    /// Records that it has left out since it started, because they had come before.
    pub repeats: u64,
    /// Reports that it has sent since the service started.
    pub reports: u64,
    /// How often a round has gone on without it since then.
    pub missed_deadlines: u64,
    /// The feeds through which it fetches its records.
    pub feeds: Vec<FeedHealth>,
}
