//! End-to-end tests through the binary. They are modules of one program, so that it is linked once.

// A helper that fails should fail its test, just as the test itself would.
#![allow(clippy::unwrap_used)]

mod alarms;
mod alerts;
mod bad_input;
mod check;
mod cities;
mod classify;
mod completions;
mod deployments;
mod determinism;
mod folder;
mod footfall;
mod init;
mod inspect;
mod learn;
mod outputs;
mod posts;
#[path = "../../connectors/tests/sources/protobuf.rs"]
mod protobuf;
mod reading;
mod rules;
mod situations;
mod town;
mod transit;
