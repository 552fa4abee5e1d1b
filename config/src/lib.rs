//! Loads and validates a deployment, and holds the shipped defaults: labels, signatures, word lists and rules.
//!
//! Loading does not stop at a fault. It returns all of them, each with its file, its line and a remedy.

mod alarms;
mod cluster;
mod deployment;
mod document;
mod events;
mod fault;
mod feeds;
mod http;
mod labels;
mod learnt;
mod map;
mod places;
mod plan;
mod remote;
mod rules;
mod service;
mod signatures;
mod undecided;
mod webhooks;
mod wording;
mod words;

pub use cluster::ClusterSettings;
pub use deployment::{Deployment, time_zone};
pub use fault::{Fault, Faults};
pub use http::HttpSettings;
pub use labels::default_labels;
pub use learnt::Learnt;
pub use map::MapSettings;
pub use places::{MonitoredArea, Places};
pub use plan::{Additions, Source, SourceKind};
pub use remote::RemoteSettings;
pub use roundtable_connectors::secret::{Secret, SecretSource};
pub use rules::load_rules;
pub use service::{Clock, ServiceSettings};
pub use webhooks::{Heartbeat, Webhook};
