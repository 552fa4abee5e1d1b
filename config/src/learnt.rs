//! The file of learnt settings, and the sources' reliability, which comes from there or from the operator.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use roundtable::Reliability;
use roundtable_ontology::Name;
use serde::Deserialize;

use crate::document::Document;
use crate::fault::Fault;
use crate::plan::{Given, Plan};
use crate::signatures::Sections;

/// A weight for each of some sources or rules.
pub(crate) type Weights = BTreeMap<Name, Weight>;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Weight(f64);

impl TryFrom<f64> for Weight {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        if Reliability::RANGE.contains(&value) { Ok(Self(value)) } else { Err("must be from 0.01 to 1") }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    signatures: Sections,
    reliability: Weights,
    /// It may name rules that are gone, so that taking one out does not make the deployment faulty.
    rule_confidence: Weights,
}

#[derive(Debug, Default)]
pub(crate) struct LearntPlan {
    pub(crate) file: Option<Given<PathBuf>>,
    /// A text to be used in place of the file.
    pub(crate) draft: Option<String>,
    /// The deployment's own `[reliability]`.
    pub(crate) by_hand: Weights,
}

impl LearntPlan {
    pub(crate) fn open(&self, faults: &mut Vec<Fault>) -> Option<Document> {
        match &self.draft {
            Some(text) => Some(Document::draft("(proposed) learnt.toml", text)),
            None => Document::open_all(self.file.as_slice(), faults).pop(),
        }
    }
}

/// What a deployment has learnt, and what that stands on.
#[derive(Clone, Debug)]
pub struct Learnt {
    file: Option<PathBuf>,
    settings: toml::Table,
    by_hand: Weights,
    basis: Vec<PathBuf>,
    pub(crate) reliability: Reliability,
    pub(crate) confidences: BTreeMap<Name, f64>,
}

impl Learnt {
    /// Reads `document`, the plan's file. Its signatures are returned apart, to be laid over the others.
    pub(crate) fn read<'a>(
        plan: &Plan,
        document: Option<&'a Document>,
        faults: &mut Vec<Fault>,
    ) -> (Self, Option<(&'a Document, Sections)>) {
        let file: File = document.and_then(|document| document.parse(faults)).unwrap_or_default();
        let plain = |(name, weight): (&Name, &Weight)| (name.clone(), weight.0);
        let lists = [&plan.signatures, &plan.words, &plan.rules, &plan.zones, &plan.sensors, &plan.holidays];
        let basis = lists.into_iter().flatten().chain(&plan.labels).chain(&plan.learnt.file);
        let learnt = Self {
            file: plan.learnt.file.as_ref().map(|(path, _)| path.clone()),
            settings: document.and_then(|document| document.text().parse().ok()).unwrap_or_default(),
            by_hand: plan.learnt.by_hand.clone(),
            basis: basis.map(|(path, _)| path.clone()).collect(),
            reliability: Reliability::new(file.reliability.iter().chain(&plan.learnt.by_hand).map(plain)),
            confidences: file.rule_confidence.iter().map(plain).collect(),
        };
        (learnt, document.map(|document| (document, file.signatures)))
    }

    /// The file that the deployment names as `learnt`.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// That file's content.
    pub fn settings(&self) -> &toml::Table {
        &self.settings
    }

    /// Whether the operator has given this source's reliability, which then outranks a learnt one.
    pub fn is_set_by_hand(&self, source: &str) -> bool {
        self.by_hand.contains_key(source)
    }

    /// The files beside the deployment's own by which it detects: labels, signatures, words, rules and the like.
    pub fn basis(&self) -> &[PathBuf] {
        &self.basis
    }
}
