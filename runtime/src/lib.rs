//! Drives Roundtable's agents and core. The logic is theirs; this crate moves their messages and their time.

mod feed;
mod latest;
mod replay;

pub use replay::{Position, Replayed, replay};
