//! The `[map]` section: the dashboard's base map, if it is to have one.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use url::Url;

/// How a PMTiles file of version 3 starts.
const PMTILES_MAGIC: &[u8; 8] = b"PMTiles\x03";

/// The `[map]` section of a deployment. With none, the dashboard asks no other host for anything.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MapSettings {
    /// A MapLibre style, which browsers load from where it is.
    pub style: Option<Url>,
    /// The other hosts from which that style takes tiles or sprites.
    pub hosts: Vec<Url>,
    /// A PMTiles file, which the service serves.
    pub pmtiles: Option<PathBuf>,
}

impl MapSettings {
    /// Each scheme, host and port that browsers must be allowed to ask.
    pub fn origins(&self) -> impl Iterator<Item = String> {
        self.style.iter().chain(&self.hosts).map(|url| url.origin().ascii_serialization())
    }

    /// Makes its path relative to `folder`.
    pub(crate) fn located(self, folder: &Path) -> Self {
        Self { pmtiles: self.pmtiles.map(|path| folder.join(path)), ..self }
    }

    /// Each setting that cannot be used, with what it must be.
    pub(crate) fn faults(&self) -> Vec<(&'static str, &'static str)> {
        let is_origin = |url: &Url| is_web(url) && url.path() == "/" && url.query().is_none();
        let checks = [
            ("style", self.style.as_ref().is_none_or(is_web), "an http or https address with no password"),
            (
                "hosts",
                self.hosts.iter().all(is_origin),
                "schemes and hosts with no path, such as https://tiles.example.org",
            ),
            ("hosts", self.hosts.is_empty() || self.style.is_some(), "given together with `style`"),
            ("pmtiles", self.pmtiles.is_none() || self.style.is_none(), "left out if `style` is given"),
            (
                "pmtiles",
                self.pmtiles.as_deref().is_none_or(is_pmtiles),
                "a PMTiles file of version 3 that can be read",
            ),
        ];
        checks.into_iter().filter(|&(_, sound, _)| !sound).map(|(key, _, must_be)| (key, must_be)).collect()
    }
}

/// The host goes into a content security policy, where `;`, `,` and `*` would mean something else.
fn is_web(url: &Url) -> bool {
    let is_plain =
        |host: &str| host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte));
    matches!(url.scheme(), "http" | "https")
        && url.host_str().is_some_and(is_plain)
        && url.username().is_empty()
        && url.password().is_none()
}

fn is_pmtiles(path: &Path) -> bool {
    let mut start = [0; PMTILES_MAGIC.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && &start == PMTILES_MAGIC
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faulty_keys(section: &str) -> Vec<&'static str> {
        toml::from_str::<MapSettings>(section).unwrap().faults().into_iter().map(|(key, _)| key).collect()
    }

    #[test]
    fn only_plain_hosts_reach_the_policy() {
        let style = "style = 'https://maps.example/a/style.json?key=1'\n";
        let sound = format!("{style}hosts = ['http://tiles.example:81']");
        assert!(faulty_keys(&sound).is_empty());
        let origins: Vec<_> = toml::from_str::<MapSettings>(&sound).unwrap().origins().collect();
        assert_eq!(origins, ["https://maps.example", "http://tiles.example:81"]);

        for host in ["https://a.example;script-src", "https://*.example", "https://a.example/tiles", "data:,"]
        {
            assert_eq!(faulty_keys(&format!("{style}hosts = ['{host}']")), ["hosts"], "{host}");
        }
        assert_eq!(faulty_keys("style = 'https://me:secret@maps.example/'"), ["style"]);
    }

    #[test]
    fn a_file_must_be_pmtiles() {
        assert_eq!(faulty_keys("pmtiles = 'Cargo.toml'"), ["pmtiles"]);
        assert_eq!(faulty_keys("pmtiles = 'missing.pmtiles'"), ["pmtiles"]);
    }
}
