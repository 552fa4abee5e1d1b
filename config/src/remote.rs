//! The `[remote]` section: where `roundtable agent` dials, and what it may reveal there.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use roundtable_ontology::Metres;
use serde::Deserialize;
use url::{Host, Url};

use crate::SecretSource;

/// The `[remote]` section of a deployment.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RemoteSettings {
    /// The service.
    pub url: Option<Url>,
    /// A PEM file with the only certificates to trust, in place of the system's.
    pub ca: Option<PathBuf>,
    /// Whether to dial another machine without TLS.
    pub allow_plain: bool,
    /// The agents' folder, unless the command line names one.
    pub data: Option<PathBuf>,
    /// Where to listen for records, unless the command line says.
    pub listen: Option<SocketAddr>,
    /// The bearer token that whoever pushes records must show.
    pub listen_token: Option<SecretSource>,
    /// The side of the smallest square that may be revealed.
    pub min_area_m: Metres,
    /// The smallest count of people, vehicles or things that may be revealed.
    pub min_count: u32,
    /// The most megabytes that each source's log of what was sent may take.
    pub log_megabytes: u32,
}

impl Default for RemoteSettings {
    fn default() -> Self {
        Self {
            url: None,
            ca: None,
            allow_plain: false,
            data: None,
            listen: None,
            listen_token: None,
            min_area_m: Metres(0.0),
            min_count: 0,
            log_megabytes: 1000,
        }
    }
}

impl RemoteSettings {
    /// Makes its paths relative to `folder`.
    pub(crate) fn located(mut self, folder: &Path) -> Self {
        self.ca.iter_mut().chain(&mut self.data).for_each(|path| *path = folder.join(&path));
        self.listen_token.iter_mut().for_each(|token| token.locate(folder));
        self
    }

    /// Each setting that is out of range, with what it must be.
    pub(crate) fn faults(&self) -> Vec<(&'static str, &'static str)> {
        let url_is = |sound: &dyn Fn(&Url) -> bool| self.url.as_ref().is_none_or(sound);
        let is_plain = |url: &Url| matches!(url.scheme(), "ws" | "http");
        let checks = [
            (
                "url",
                url_is(&|url| is_plain(url) || matches!(url.scheme(), "wss" | "https")),
                "an address that starts with wss:// or ws://",
            ),
            (
                "url",
                url_is(&|url| !is_plain(url) || is_loopback(url) || self.allow_plain),
                "wss:// for another machine, or the token would travel in the clear; inside a tunnel, set \
                 `allow_plain = true`",
            ),
            (
                "url",
                url_is(&|url| url.username().is_empty() && url.password().is_none() && url.query().is_none()),
                "free of a user, a password and a query; each source has its own `token`",
            ),
            ("min_area_m", (0.0..=100_000.0).contains(&self.min_area_m.0), "from 0 to 100000"),
            ("log_megabytes", self.log_megabytes > 0, "at least 1"),
        ];
        checks.into_iter().filter(|&(_, sound, _)| !sound).map(|(key, _, must_be)| (key, must_be)).collect()
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
