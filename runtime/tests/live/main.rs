//! The service's actors and its database, with the test in the place of the agents.
#![allow(clippy::unwrap_used)]

mod bench;
mod records;
mod recovery;
mod waiting;
