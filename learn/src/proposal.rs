//! A proposal, and its folder.

use std::fs;
use std::path::{Path, PathBuf};

use roundtable_ontology::Timestamp;
use roundtable_sim::score::Truth;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::accepting::{Target, fingerprint};
use crate::error::{LearnError, refuse};
use crate::estimate::Estimate;
use crate::score::{Score, Trend};

pub(crate) const SETTINGS: &str = "proposed.toml";
pub(crate) const REPORT: &str = "report.txt";
const MANIFEST: &str = "proposal.json";

/// How a proposal was scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Method {
    /// By replay, against a truth that is complete or one that is not.
    Truth,
    PartialTruth,
    /// By replay, against experts' verdicts.
    Verdicts,
    /// By weighing again the evidence that is on record.
    Records,
}

/// New settings, with the reasons for them and their score. It prints as a short report.
#[derive(Debug)]
pub struct Proposal {
    pub(crate) title: String,
    pub(crate) folder: PathBuf,
    /// The whole new file of learnt settings.
    pub(crate) settings: String,
    pub(crate) estimates: Vec<Estimate>,
    pub(crate) method: Method,
    /// The start of the known time, the start of its held-out part, and its end.
    pub(crate) period: [Timestamp; 3],
    /// How many real incidents there were to fit to.
    pub(crate) known: usize,
    pub(crate) before: Score,
    pub(crate) after: Score,
    pub(crate) trend: Trend,
    pub(crate) held_out: Option<Truth>,
    pub(crate) notes: Vec<String>,
}

/// What accepting a proposal needs to know of it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// The release that made it, whose defaults it builds on.
    pub(crate) version: String,
    pub(crate) target: Target,
    /// The fingerprint of its settings.
    pub(crate) settings: String,
    pub(crate) changes: usize,
    pub(crate) trend: Trend,
}

impl Proposal {
    /// The truth about the held-out time, against which `roundtable score` gives the figures of the report. There is
    /// none if the truth is incomplete.
    pub fn held_out(&self) -> Option<&Truth> {
        self.held_out.as_ref()
    }

    pub(crate) fn changes(&self) -> usize {
        self.estimates.iter().filter_map(Estimate::change).count()
    }

    /// The manifest goes first and comes last, so that a folder that was written in part cannot be accepted.
    pub(crate) fn save(&self, target: Target) -> Result<(), LearnError> {
        let (version, settings) =
            (env!("CARGO_PKG_VERSION").to_owned(), fingerprint(self.settings.as_bytes()));
        let manifest = Manifest { version, target, settings, changes: self.changes(), trend: self.trend };
        let mut json = serde_json::to_value(manifest)
            .map_err(|error| LearnError::Refused(format!("the proposal cannot be written: {error}")))?;
        let [fitted_from, held_out_from, held_out_to] = self.period;
        json["period"] =
            json!({"fitted_from": fitted_from, "held_out_from": held_out_from, "held_out_to": held_out_to});
        (json["method"], json["estimates"]) = (json!(self.method), json!(self.estimates));
        (json["before"], json["after"]) = (json!(self.before), json!(self.after));

        fs::create_dir_all(&self.folder).map_err(LearnError::file("create the folder", &self.folder))?;
        let _ = fs::remove_file(self.folder.join(MANIFEST));
        let files = [
            (SETTINGS, self.settings.clone()),
            (REPORT, format!("{self:#}")),
            (MANIFEST, format!("{json:#}\n")),
        ];
        files.into_iter().try_for_each(|(name, text)| {
            let path = self.folder.join(name);
            fs::write(&path, text).map_err(LearnError::file("write", &path))
        })
    }
}

impl Manifest {
    pub(crate) fn read(folder: &Path) -> Result<Self, LearnError> {
        let path = folder.join(MANIFEST);
        if !path.is_file() {
            return refuse(format!(
                "{} holds no {MANIFEST}; name the folder that was given as --out",
                folder.display()
            ));
        }
        let json = fs::read(&path).map_err(LearnError::file("read", &path))?;
        serde_json::from_slice(&json)
            .or_else(|error| refuse(format!("{} is damaged: {error}", path.display())))
    }
}
