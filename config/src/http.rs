//! The `[http]` section: where the service listens, who may read without a role, and how much a caller may ask.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use roundtable_ontology::Span;
use serde::Deserialize;
use url::Url;

/// The `[http]` section of a deployment.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HttpSettings {
    /// The address and port.
    pub listen: SocketAddr,
    /// A PEM file with the certificate, followed by its chain.
    pub tls_certificate: Option<PathBuf>,
    /// A PEM file with the certificate's private key.
    pub tls_key: Option<PathBuf>,
    /// Where people reach the service, for links that are sent to them.
    pub public_url: Option<Url>,
    /// Whether approved alarms can be read without a role.
    pub public_alarms: bool,
    /// The proxies whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<IpAddr>,
    /// How long a login lasts.
    pub session: Span,
    /// The largest JSON body, in units of 1,024 bytes.
    pub max_body_kilobytes: u32,
    /// The largest body of raw observations, in the same unit.
    pub max_upload_kilobytes: u32,
    /// The rate for each token or user.
    pub requests_per_second: u32,
    /// The rate for each address that shows no role.
    pub anonymous_requests_per_second: u32,
    /// The rate of failed logins for each address.
    pub logins_per_minute: u32,
    /// The rate at which each address may open citizens' links.
    pub links_per_minute: u32,
}

impl Default for HttpSettings {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 8080).into(),
            tls_certificate: None,
            tls_key: None,
            public_url: None,
            public_alarms: false,
            trusted_proxies: Vec::new(),
            // Twice the longest usual shift.
            session: Span::hours(24),
            max_body_kilobytes: 4 << 10,
            max_upload_kilobytes: 32 << 10,
            requests_per_second: 10_000,
            anonymous_requests_per_second: 100,
            logins_per_minute: 10,
            // A mobile network puts many phones behind one address.
            links_per_minute: 60,
        }
    }
}

impl HttpSettings {
    /// Where people reach the service, with no `/` at the end: `public_url`, or else the address in `listen`.
    pub fn base_url(&self) -> String {
        let scheme = if self.tls_certificate.is_some() { "https" } else { "http" };
        match &self.public_url {
            Some(url) => url.origin().ascii_serialization(),
            None => format!("{scheme}://{}", self.listen),
        }
    }

    /// Makes its paths relative to `folder`.
    pub(crate) fn located(mut self, folder: &Path) -> Self {
        for path in [&mut self.tls_certificate, &mut self.tls_key].into_iter().flatten() {
            *path = folder.join(&path);
        }
        self
    }

    /// Each setting that is out of range, with what it must be.
    pub(crate) fn faults(&self) -> Vec<(&'static str, &'static str)> {
        let is_origin = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.as_str().strip_suffix('/') == Some(&url.origin().ascii_serialization())
        };
        let (certified, keyed) = (self.tls_certificate.is_some(), self.tls_key.is_some());
        let sizes = 1..=1 << 20;
        let checks = [
            ("tls_certificate", keyed || !certified, "given together with `tls_key`"),
            ("tls_key", certified || !keyed, "given together with `tls_certificate`"),
            (
                "public_url",
                self.public_url.as_ref().is_none_or(is_origin),
                "a scheme and a host with no path, such as https://alarms.example.org",
            ),
            ("session", (Span::seconds(1)..=Span::days(90)).contains(&self.session), "from 1s to 90d"),
            ("max_body_kilobytes", sizes.contains(&self.max_body_kilobytes), "from 1 to 1048576"),
            ("max_upload_kilobytes", sizes.contains(&self.max_upload_kilobytes), "from 1 to 1048576"),
            ("requests_per_second", self.requests_per_second > 0, "at least 1"),
            ("anonymous_requests_per_second", self.anonymous_requests_per_second > 0, "at least 1"),
            ("logins_per_minute", self.logins_per_minute > 0, "at least 1"),
            ("links_per_minute", self.links_per_minute > 0, "at least 1"),
        ];
        checks.into_iter().filter(|&(_, sound, _)| !sound).map(|(key, _, must_be)| (key, must_be)).collect()
    }
}
