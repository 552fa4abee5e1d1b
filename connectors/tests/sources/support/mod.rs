//! What the tests of live connectors share: a feed that runs into memory, and a server that follows a script.

// Each connector's tests use only some of it.
#![allow(dead_code, clippy::unwrap_used)]

mod rig;
mod server;

pub(crate) use rig::{Rig, feed};
pub(crate) use server::{Reply, Request, Server};
