//! Tests of the live service, through the real binary. They are modules of one program, so that it is linked once.

#![cfg(unix)]
// A helper that fails should fail its test, just as the test itself would.
#![allow(clippy::unwrap_used)]

mod accounts;
mod alerts;
mod at_source;
mod client;
mod cluster;
mod cluster_access;
mod crashes;
mod dashboard;
mod demo;
mod feeds;
#[path = "../e2e/footfall.rs"]
mod footfall;
mod handling;
mod harness;
mod learning;
mod limits;
mod lists;
mod nats;
mod operation;
mod overload;
mod parity;
mod provider;
mod receiver;
mod remote;
mod roles;
mod rules;
mod scene;
mod socket;
mod storage;
mod story;
mod webhooks;
