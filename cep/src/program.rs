//! Compiled rules, with the label tree and zones that they speak of.

use std::collections::BTreeMap;
use std::sync::Arc;

use roundtable_ontology::{LabelTree, Name, Timestamp};

use crate::engine::{Effort, Schedule, at_first};
use crate::event::EventBuilder;
use crate::plan::Plan;
use crate::value::Atlas;
use crate::{Errors, Event, Value, Zone, check, parallel};

/// The text of one file of rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Source {
    /// Errors will refer to it as `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        // With a lone CR for a line end, the first comment would swallow the whole file.
        Self { name: name.into(), text: text.into().replace("\r\n", "\n").replace('\r', "\n") }
    }

    /// What errors call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its text, with LF for every line end.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// Rules that are checked and ready to run. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Program(pub(crate) Arc<Compiled>);

#[derive(Debug)]
pub(crate) struct Compiled {
    pub(crate) plan: Plan,
    pub(crate) atlas: Atlas,
    /// Tells a snapshot of this program from one of another.
    pub(crate) fingerprint: u64,
}

impl Program {
    /// Compiles files that share one set of names, and returns all their faults at once.
    pub fn compile(sources: &[Source], labels: &LabelTree, zones: Vec<Zone>) -> Result<Self, Errors> {
        Self::compile_with(sources, labels, zones, &BTreeMap::new())
    }

    /// The same, with `confidences` from 0 to 1 in place of those that the rules of these names state. A name
    /// that no rule has is passed over.
    pub fn compile_with(
        sources: &[Source],
        labels: &LabelTree,
        zones: Vec<Zone>,
        confidences: &BTreeMap<Name, f64>,
    ) -> Result<Self, Errors> {
        let atlas = Atlas { labels: labels.clone(), zones };
        let mut plan = check::compile(sources, &atlas)?;
        for rule in &mut plan.rules {
            rule.confidence = confidences.get(&rule.name).map_or(rule.confidence, |it| it.clamp(0.0, 1.0));
        }
        let fingerprint = fingerprint(sources, &atlas, confidences);
        Ok(Self(Arc::new(Compiled { plan, atlas, fingerprint })))
    }

    /// Begins an event of a declared type.
    #[inline(always)]
    pub fn event(&self, kind: &str, time: Timestamp) -> EventBuilder<'_> {
        EventBuilder::new(&self.0.plan.types, &self.0.atlas, kind, time)
    }

    /// The name of the type of one of this program's events.
    pub fn type_name(&self, event: &Event) -> &str {
        &self.0.plan.types[event.kind].name
    }

    /// The names and values of the attributes of one of this program's events.
    pub fn attributes<'a>(&'a self, event: &'a Event) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.0.plan.types[event.kind]
            .attributes
            .iter()
            .map(|attribute| attribute.name.as_str())
            .zip(&event.values)
    }

    /// The label tree.
    pub fn labels(&self) -> &LabelTree {
        &self.0.atlas.labels
    }

    /// The names of its rules.
    pub fn rule_names(&self) -> impl Iterator<Item = &str> {
        self.0.plan.rules.iter().map(|rule| rule.name.as_str())
    }

    /// The zones that its rules can speak of.
    pub fn zones(&self) -> &[Zone] {
        &self.0.atlas.zones
    }

    /// Whether a rule gives what it emits a `key`, if there is such a rule. Without one, the ids of its events
    /// mean nothing to another engine.
    pub fn is_keyed(&self, rule: &str) -> Option<bool> {
        let rule = self.0.plan.rules.iter().find(|known| known.name == rule)?;
        Some(rule.emit.as_ref().is_some_and(|emit| !emit.key.is_empty()))
    }

    /// Whether there is such a context, and it holds before anything has happened.
    pub fn holds_at_first(&self, context: &str) -> bool {
        let declared = &self.0.plan.contexts;
        declared.iter().position(|known| known.name == context).is_some_and(|found| at_first(declared, found))
    }

    /// The plan in words: stages, shared work, where matching starts, when each condition is checked, and how
    /// threads share the rules.
    pub fn explain(&self) -> String {
        Schedule::new(&self.0.plan, Effort::Full).explain(&self.0.plan) + &parallel::explain(self)
    }
}

/// FNV-1a, which unlike the standard hasher is the same in every release.
fn fingerprint(sources: &[Source], atlas: &Atlas, confidences: &BTreeMap<Name, f64>) -> u64 {
    let labels = atlas.labels.ids().map(|label| atlas.labels.name(label).as_str());
    let zones: Vec<_> =
        atlas.zones.iter().map(|zone| format!("{} {:?}", zone.name, zone.area.shape())).collect();
    let confidences: Vec<_> = confidences.iter().map(|(rule, value)| format!("{rule} {value}")).collect();
    let rest = zones.iter().chain(&confidences).map(String::as_str);
    let texts = sources.iter().map(|source| source.text.as_str()).chain(labels).chain(rest);
    let bytes = texts.flat_map(|text| text.bytes().chain([0xff]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
