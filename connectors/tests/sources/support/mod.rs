//! What the tests of live connectors share: a feed that runs into memory, and a server that follows a script.

mod broker;
mod posts;
mod relay;
mod rig;
mod server;

pub(crate) use broker::Broker;
pub(crate) use posts::{numbered, posts};
pub(crate) use relay::{Mishap, Relay};
pub(crate) use rig::{Rig, feed, patient};
pub(crate) use server::{Reply, Request, Server, Socket};
