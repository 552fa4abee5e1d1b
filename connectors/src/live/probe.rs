//! The connectors' own parsers without their sockets, for the fuzz targets. What they make of the input is dropped.

use super::{jetstream, mastodon, mqtt, x};
use crate::read::{self, Reader};

/// Each line as a message of every social network's stream.
pub fn stream_messages(text: &str) {
    jetstream::probe(text.lines());
    mastodon::probe(text.lines());
    x::probe(text.lines());
}

/// All that a broker has sent on one connection, down to the records in its payloads.
pub fn mqtt_packets(bytes: &[u8], reader: &Reader) {
    mqtt::probe(bytes, reader);
}

/// The links in an index of alerts.
pub fn index_links(body: &[u8]) {
    drop(read::links(body));
}
