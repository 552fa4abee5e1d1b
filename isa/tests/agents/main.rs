//! The agents, driven through their trait with small made-up worlds.
#![allow(clippy::unwrap_used)]

mod alerts;
mod bench;
mod counts;
mod levels;
mod live;
mod posts;
mod protocol;
mod transit;
