//! Drives Roundtable's agents and core. The logic is theirs; this crate moves their messages and their time.

mod audit;
mod cluster;
mod error;
mod latest;
mod link;
mod outbox;
mod panics;
mod remote;
mod replay;
mod service;
mod source_rules;
mod station;
mod store;
mod survey;

pub use cluster::elasticity::Demand;
pub use cluster::roster::Worker;
pub use error::ServiceError;
pub use link::Link;
pub use outbox::WebhookStatus;
pub use remote::Provider;
pub use replay::{Position, Replayed, replay, replay_audited, replay_on_record, replay_streams};
pub use roundtable_connectors::clock::wall_clock;
pub use service::{ClusterState, Coverage, Findings, Overview, Reach, RuleFile, Service, SourceHealth};
pub use station::Station;
pub use store::{AuditEntry, AuditFilter, Filter, Page, Since, Store, Stored, backup, read_records};
pub use store::{Credential, Identity, Role, Session, Token, User};
pub use survey::{Survey, survey};

/// What a mutex guards is whole between any two statements, so another thread's panic is no reason to stop.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Does something that blocks on a thread that may.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ServiceError> + Send + 'static,
) -> Result<T, ServiceError> {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| Err(ServiceError::Unavailable(error.to_string())))
}
