//! The `[cluster]` section: how a service that is started with `--nats` spreads its agents, and reaches NATS.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use roundtable_ontology::{Point, Span};
use serde::{Deserialize, Serialize};

use crate::SecretSource;

/// Each agent waits for every other of its source once in an interval, so the cost grows with their square.
const MAX_REGIONS: usize = 64;

/// The `[cluster]` section of a deployment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ClusterSettings {
    /// What the names of its streams and subjects begin with.
    pub name: String,
    /// Each region's centre, as latitude and longitude. A place belongs to the nearest.
    pub regions: BTreeMap<String, [f64; 2]>,
    /// How long records may wait for their agent. The number of workers that are needed follows from it.
    pub max_delay: Span,
    /// On how many servers each stream is kept. Otherwise on three, or on one that stands alone.
    pub replicas: Option<u8>,
    /// A `.creds` file, with a user's JWT and seed.
    pub credentials: Option<PathBuf>,
    /// The user whom `password` is of.
    pub user: Option<String>,
    /// That user's password.
    pub password: Option<SecretSource>,
    /// A token, in place of a user.
    pub token: Option<SecretSource>,
    /// A PEM file with the only certificates to trust, in place of the system's. With it, TLS is required.
    pub ca: Option<PathBuf>,
    /// A PEM file with the certificate that a worker shows.
    pub certificate: Option<PathBuf>,
    /// A PEM file with its key.
    pub key: Option<PathBuf>,
}

impl Default for ClusterSettings {
    fn default() -> Self {
        Self {
            name: "roundtable".to_owned(),
            regions: BTreeMap::new(),
            max_delay: Span::seconds(10),
            replicas: None,
            credentials: None,
            user: None,
            password: None,
            token: None,
            ca: None,
            certificate: None,
            key: None,
        }
    }
}

impl ClusterSettings {
    /// Makes its paths absolute, since commands that are given only a worker's data folder use them too.
    pub(crate) fn located(mut self, folder: &Path) -> Self {
        let folder = std::path::absolute(Path::new(".").join(folder)).unwrap_or_else(|_| folder.to_owned());
        let paths = [&mut self.credentials, &mut self.ca, &mut self.certificate, &mut self.key];
        paths.into_iter().flatten().for_each(|path| *path = folder.join(&path));
        self.password.iter_mut().chain(&mut self.token).for_each(|secret| secret.locate(&folder));
        self
    }

    /// Each setting that is out of range, with what it must be.
    pub(crate) fn faults(&self) -> Vec<(&'static str, &'static str)> {
        let is_word = |name: &String| {
            (1..=32).contains(&name.len()) && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '-')
        };
        let centres: Vec<_> = self.regions.values().collect();
        let is_first_there = |at: usize| !centres[..at].contains(&centres[at]);
        let logins = [self.credentials.is_some(), self.user.is_some(), self.token.is_some()];
        let checks = [
            ("name", is_word(&self.name), "up to 32 letters, digits and hyphens"),
            ("regions", self.regions.keys().all(is_word), "named with up to 32 letters, digits and hyphens"),
            ("regions", centres.len() <= MAX_REGIONS, "at most 64"),
            (
                "regions",
                centres.iter().all(|&&[lat, lon]| Point::from_lat_lon(lat, lon).is_ok()),
                "given by their centres, as [latitude, longitude]",
            ),
            ("regions", (0..centres.len()).all(is_first_there), "each around a centre of its own"),
            ("max_delay", self.max_delay >= Span::seconds(1), "at least 1s"),
            ("replicas", self.replicas.is_none_or(|count| (1..=5).contains(&count)), "from 1 to 5"),
            ("user", self.user.is_some() == self.password.is_some(), "given together with `password`"),
            (
                if self.token.is_some() { "token" } else { "user" },
                logins.into_iter().filter(|&is_given| is_given).count() <= 1,
                "the only one of `credentials`, `user` and `token`",
            ),
            ("certificate", self.certificate.is_some() == self.key.is_some(), "given together with `key`"),
        ];
        checks.into_iter().filter(|&(_, sound, _)| !sound).map(|(key, _, must_be)| (key, must_be)).collect()
    }
}
