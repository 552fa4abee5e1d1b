//! Every source, from files and live.

// A fixture that cannot be made should fail its test.
#![allow(clippy::unwrap_used)]

mod cap;
mod cap_index;
mod faults;
mod files;
mod forms;
mod hints;
mod json;
mod layouts;
mod order;
mod pegelonline;
mod protobuf;
mod references;
mod social;
mod transit;

mod folder;
mod jetstream;
mod mastodon;
mod mqtt;
mod pegelonline_feed;
mod poll;
mod support;
mod x;
