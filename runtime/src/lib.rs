//! Drives Roundtable's agents and core. The logic is theirs; this crate moves their messages and their time.

mod audit;
mod error;
mod latest;
mod link;
mod outbox;
mod panics;
mod remote;
mod replay;
mod service;
mod station;
mod store;
mod survey;

pub use error::ServiceError;
pub use link::Link;
pub use outbox::WebhookStatus;
pub use remote::Provider;
pub use replay::{Position, Replayed, replay, replay_audited, replay_on_record, replay_streams};
pub use roundtable_connectors::clock::wall_clock;
pub use service::{Coverage, Findings, Overview, Reach, RuleFile, Service, SourceHealth};
pub use station::Station;
pub use store::{AuditEntry, AuditFilter, Filter, Page, Since, Store, Stored, backup, read_records};
pub use store::{Credential, Identity, Role, Session, Token, User};
pub use survey::{Survey, survey};
