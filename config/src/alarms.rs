//! The `[alarms]` section, laid over the shipped policy.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use roundtable_cep::Program;
use roundtable_connectors::read;
use roundtable_connectors::write::cap::{Sender, SenderError};
use roundtable_engine::{AlarmPolicy, LabelPolicy, SituationPolicy};
use roundtable_ontology::{Alarm, LabelTree, Name, Span};
use serde::Deserialize;
use toml::Spanned;

use crate::document::Document;
use crate::fault::{Fault, Place};
use crate::labels::{self, default_labels};
use crate::plan::Given;

/// Does for a replay. A service whose messages leave the house needs its operator's own.
const SENDER: &str = "roundtable@localhost";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AlarmsSection {
    exercise: bool,
    sender: Option<String>,
    sender_name: Option<String>,
    language: Option<String>,
    sites: Vec<Spanned<PathBuf>>,
    repeat_every: Option<Span>,
    repeats: Option<u32>,
    continue_within: Option<Span>,
    growth: Option<f64>,
    likely_above: Option<f64>,
    possible_above: Option<f64>,
    label: BTreeMap<Spanned<String>, LabelPolicy>,
    situation: BTreeMap<Spanned<String>, SituationPolicy>,
}

/// The section as far as it can be checked without the labels and the rules.
#[derive(Debug, Default)]
pub(crate) struct AlarmsPlan {
    policy: AlarmPolicy,
    sender: Option<Sender>,
    sites: Vec<Given<PathBuf>>,
    labels: Vec<(Name, LabelPolicy, Place)>,
    situations: Vec<(Name, SituationPolicy, Place)>,
}

impl AlarmsSection {
    /// `name` is the deployment's, and `folder` that of its file.
    pub(crate) fn plan(
        self,
        name: Option<&str>,
        folder: &Path,
        document: &Document,
        faults: &mut Vec<Fault>,
    ) -> AlarmsPlan {
        let mut policy = AlarmPolicy::default();
        policy.exercise = self.exercise;
        policy.repeat_every = self.repeat_every.unwrap_or(policy.repeat_every);
        policy.repeats = self.repeats.unwrap_or(policy.repeats);
        policy.continue_within = self.continue_within.unwrap_or(policy.continue_within);
        policy.growth = self.growth.unwrap_or(policy.growth);
        policy.likely_above = self.likely_above.unwrap_or(policy.likely_above);
        policy.possible_above = self.possible_above.unwrap_or(policy.possible_above);
        let checks = [
            ("repeat_every", policy.repeat_every >= Span::seconds(1), "at least 1s"),
            ("repeats", policy.repeats <= 1000, "from 0 to 1000"),
            ("continue_within", policy.continue_within <= Span::days(1), "at most 1d"),
            ("growth", policy.growth > 1.0, "above 1"),
            ("likely_above", (0.0..=1.0).contains(&policy.likely_above), "from 0 to 1"),
            (
                "possible_above",
                (0.0..=policy.likely_above).contains(&policy.possible_above),
                "from 0 to `likely_above`",
            ),
        ];
        let fault = |key, message: String| Fault::at(document.place_of("alarms", key).as_ref(), message);
        let unsound = checks.into_iter().filter(|&(_, sound, _)| !sound);
        faults.extend(unsound.map(|(key, _, must_be)| fault(key, format!("`{key}` must be {must_be}"))));

        let sender =
            sender(self.sender.as_deref(), self.sender_name.as_deref().or(name), self.language.as_deref());
        let blame = |error: SenderError| {
            fault(if error == SenderError::Id { "sender" } else { "language" }, error.to_string())
        };
        let locate =
            |path: &Spanned<PathBuf>| (folder.join(path.get_ref()), Some(document.place(path.span())));
        AlarmsPlan {
            policy,
            sender: sender.map_err(|error| faults.push(blame(error))).ok(),
            sites: self.sites.iter().map(locate).collect(),
            labels: placed(self.label, document),
            situations: placed(self.situation, document),
        }
    }
}

impl AlarmsPlan {
    pub(crate) fn load(
        self,
        labels: &LabelTree,
        rules: Option<&Program>,
        faults: &mut Vec<Fault>,
    ) -> Option<(AlarmPolicy, Sender)> {
        let mut policy = self.policy;
        let shipped = Document::shipped("alarms.toml", include_str!("../defaults/alarms.toml"));
        let AlarmsSection { label, situation, .. } = shipped.parse(faults)?;
        policy.labels = fitted(named(label), labels);
        policy.situations = named(situation);

        for (name, own, place) in self.labels {
            let mut fault = |message| faults.push(Fault::at(Some(&place), message));
            if name != Alarm::SOURCE_FAULT {
                labels::find(&name, labels).err().into_iter().for_each(&mut fault);
            }
            if own.raise_above_km2.is_some_and(|limit| limit.is_nan() || limit < 0.0) {
                fault("`raise_above_km2` must be at least 0".to_owned());
            }
            let entry = policy.labels.entry(name).or_default();
            *entry = own.or(entry);
        }
        for (name, own, place) in self.situations {
            let about = own.about.as_ref().and_then(|about| labels::find(about, labels).err());
            let found = about.into_iter().chain(rules.and_then(|rules| missing_rule(&name, rules)));
            faults.extend(found.map(|message| Fault::at(Some(&place), message)));
            let entry = policy.situations.entry(name).or_default();
            *entry = own.or(entry);
        }
        let sites = self.sites.iter().filter_map(|(path, place)| {
            read::sites(path).map_err(|error| faults.push(Fault::at(place.as_ref(), error))).ok()
        });
        policy.sites = sites.flatten().collect();
        Some((policy, self.sender.or_else(|| sender(None, None, None).ok())?))
    }
}

fn sender(id: Option<&str>, name: Option<&str>, language: Option<&str>) -> Result<Sender, SenderError> {
    Sender::new(id.unwrap_or(SENDER), name.unwrap_or("Roundtable"), language.unwrap_or("en"))
}

fn named<T>(entries: BTreeMap<Spanned<String>, T>) -> BTreeMap<Name, T> {
    entries.into_iter().map(|(name, entry)| (name.get_ref().into(), entry)).collect()
}

fn placed<T>(entries: BTreeMap<Spanned<String>, T>, document: &Document) -> Vec<(Name, T, Place)> {
    entries
        .into_iter()
        .map(|(name, entry)| (name.get_ref().into(), entry, document.place(name.span())))
        .collect()
}

/// The shipped entries for a deployment's own tree. A label keeps what it inherits in the shipped tree from
/// ancestors that it has lost, so that `football` pages nobody even directly under `incident`.
fn fitted(shipped: BTreeMap<Name, LabelPolicy>, labels: &LabelTree) -> BTreeMap<Name, LabelPolicy> {
    let (defaults, mut entries) = (default_labels(), shipped.clone());
    for label in labels.ids() {
        let Ok(namesake) = defaults.id(labels.name(label)) else { continue };
        let is_lost = |name: &&Name| labels.lineage(label).all(|kept| labels.name(kept) != *name);
        let lost = defaults.lineage(namesake).skip(1).map(|id| defaults.name(id)).take_while(is_lost);
        let entry = entries.entry(labels.name(label).clone()).or_default();
        *entry = lost.filter_map(|name| shipped.get(name)).fold(entry.clone(), LabelPolicy::or);
    }
    entries
}

fn missing_rule(name: &str, rules: &Program) -> Option<String> {
    let closest = rules.rule_names().map(|rule| (strsim::osa_distance(name, rule), rule)).min();
    let remedy = match closest {
        Some((0, _)) => return None,
        Some((..=3, rule)) => format!("did you mean `{rule}`?"),
        _ => "name a rule that emits a Situation".to_owned(),
    };
    Some(format!("there is no rule `{name}`; {remedy}"))
}
