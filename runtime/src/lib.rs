//! Drives Roundtable's agents and core. The logic is theirs; this crate moves their messages and their time.

mod clock;
mod error;
mod feed;
mod latest;
mod link;
mod replay;
mod store;

pub use clock::wall_clock;
pub use error::ServiceError;
pub use link::Link;
pub use replay::{Position, Replayed, replay};
