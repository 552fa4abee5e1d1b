//! One feed of a source, as a deployment describes it.

use std::path::PathBuf;

use aws_lc_rs::digest;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use roundtable_ontology::{Name, Span};
use serde::Deserialize;

use super::{Failure, Settings, Setup};
use crate::read::Kind;

/// The most feeds of one source. The health of each is in every message of its vitals.
pub const MAX_FEEDS: usize = 64;
const MAX_NAME_BYTES: usize = 64;

/// The type of a feed, with that type's own settings.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Protocol {
    /// An address that is fetched again and again.
    Poll(super::PollSettings),
    /// A folder that is watched for new files and new lines.
    Folder(super::FolderSettings),
    /// The gauges of Germany's federal waterways.
    Pegelonline(super::PegelonlineSettings),
    /// Topics of an MQTT broker.
    Mqtt(super::MqttSettings),
    /// X's filtered stream.
    X(super::XSettings),
    /// Bluesky's Jetstream.
    Jetstream(super::JetstreamSettings),
    /// Timelines of a Mastodon instance.
    Mastodon(super::MastodonSettings),
}

impl Protocol {
    /// The type as a deployment file spells it.
    pub fn name(&self) -> &'static str {
        self.parts().0
    }

    /// Whether it tells where its sensors are, so that they need no file.
    pub fn places_sensors(&self) -> bool {
        matches!(self, Self::Pegelonline(_))
    }

    pub(super) fn settings(&self) -> &dyn Settings {
        self.parts().1
    }

    fn parts(&self) -> (&'static str, &dyn Settings) {
        match self {
            Self::Poll(settings) => ("poll", settings),
            Self::Folder(settings) => ("folder", settings),
            Self::Pegelonline(settings) => ("pegelonline", settings),
            Self::Mqtt(settings) => ("mqtt", settings),
            Self::X(settings) => ("x", settings),
            Self::Jetstream(settings) => ("jetstream", settings),
            Self::Mastodon(settings) => ("mastodon", settings),
        }
    }
}

/// One way in which a source's records arrive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Feed {
    /// Unique among its source's feeds.
    pub name: Name,
    /// What it speaks, and to whom.
    pub protocol: Protocol,
    /// How long the other end may be silent, when it is called and at any time after.
    pub timeout: Span,
    /// The first pause after a failure, in place of the protocol's own.
    pub min_pause: Option<Span>,
    /// How long it may fail before its source is at fault.
    pub fault_after: Span,
    /// A PEM file with the only certificates to trust, in place of the system's.
    pub ca: Option<PathBuf>,
    /// What the paths in its settings are relative to.
    pub folder: PathBuf,
}

impl Feed {
    /// A feed with the usual time-outs and pauses.
    pub fn new(name: Name, protocol: Protocol) -> Self {
        let (timeout, fault_after) = (protocol.settings().usual_timeout(), Span::minutes(2));
        Self { name, protocol, timeout, min_pause: None, fault_after, ca: None, folder: PathBuf::new() }
    }

    /// Each setting that is unsound in a source of this kind, with what to do about it.
    pub fn faults(&self, kind: Kind) -> Vec<(&'static str, String)> {
        let is_length = |span: Span| (Span::from_millis(1)..=Span::hours(1)).contains(&span);
        let is_name = !self.name.trim().is_empty() && !self.name.contains(char::is_control);
        let checks = [
            ("name", is_name && self.name.len() <= MAX_NAME_BYTES, "short, with no control characters in it"),
            ("timeout", is_length(self.timeout), "from 1ms to 1h"),
            ("min_pause", self.min_pause.is_none_or(is_length), "from 1ms to 1h"),
            ("fault_after", self.fault_after <= Span::days(1), "at most 1d"),
        ];
        let unsound = checks.into_iter().filter(|&(_, sound, _)| !sound);
        let common = unsound.map(|(key, _, must_be)| (key, format!("`{key}` must be {must_be}")));
        common.chain(self.protocol.settings().faults(kind)).collect()
    }

    /// Whether both use one session at a broker, and so would drive each other out for ever.
    pub fn shares_session_with(&self, other: &Self) -> bool {
        matches!((&self.protocol, &other.protocol), (Protocol::Mqtt(a), Protocol::Mqtt(b)) if a.scope() == b.scope())
    }

    /// Reads its secrets and certificates, as a start would. It touches no network.
    pub fn check_credentials(&self) -> Result<(), Failure> {
        self.protocol.settings().connector(&Setup::new(self, false)).map(drop)
    }

    /// What its cursor is stored under. It changes when the feed is pointed elsewhere, and gives no address away.
    pub fn cursor_key(&self) -> String {
        let scope = format!("{}\n{}", self.protocol.name(), self.protocol.settings().scope());
        let fingerprint = digest::digest(&digest::SHA256, scope.as_bytes());
        format!("{}/{}", self.name, BASE64_URL_SAFE_NO_PAD.encode(fingerprint))
    }
}
