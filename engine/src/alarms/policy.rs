//! What an operator lays down about alarms.

use std::collections::BTreeMap;
use std::sync::Arc;

use roundtable_ontology::{Area, BoundsIndex, Category, Name, Severity, Span, Urgency};
use serde::Deserialize;

use super::Terms;

/// How alarms are rated and repeated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AlarmPolicy {
    /// Whether new alarms are marked as part of an exercise.
    pub exercise: bool,
    /// How long an alarm waits for an acknowledgement before it is sent again.
    pub repeat_every: Span,
    /// How often at most it is sent again, until it worsens.
    pub repeats: u32,
    /// How long after an incident's end a new one in the same place continues its alarm.
    pub continue_within: Span,
    /// The factor by which an area must have grown since its acknowledgement to be a worsening.
    pub growth: f64,
    /// The confidence above which an alarm is likely.
    pub likely_above: f64,
    /// The confidence above which it is possible.
    pub possible_above: f64,
    /// By label, or `source_fault`. Each setting comes from the most specific label that has it.
    pub labels: BTreeMap<Name, LabelPolicy>,
    /// By the name of the situation's rule.
    pub situations: BTreeMap<Name, SituationPolicy>,
    /// The critical sites.
    pub sites: Sites,
}

/// With no entry for any label, so that every alarm is moderate and pages.
impl Default for AlarmPolicy {
    fn default() -> Self {
        Self {
            exercise: false,
            // Two hours of reminders. Whoever has not answered by then will not answer the thirteenth.
            repeat_every: Span::minutes(10),
            repeats: 12,
            continue_within: Span::hours(1),
            // A box that takes in one more row of cells stays below this.
            growth: 2.0,
            // CAP draws its lines at about a half and about nought.
            likely_above: 0.5,
            possible_above: 0.05,
            labels: BTreeMap::new(),
            situations: BTreeMap::new(),
            sites: Sites::default(),
        }
    }
}

/// What holds for the alarms of one label and its kinds.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LabelPolicy {
    /// How bad it is.
    pub severity: Option<Severity>,
    /// How soon to act while it lasts.
    pub urgency: Option<Urgency>,
    /// Whether it calls for a person.
    pub pages: Option<bool>,
    /// Whose field it is.
    pub category: Option<Category>,
    /// Its headline, in place of the label's name.
    pub headline: Option<String>,
    /// What people are to do.
    pub instruction: Option<String>,
    /// The size from which it is one step more severe.
    pub raise_above_km2: Option<f64>,
    /// Whether it is one step more severe if it reaches a critical site.
    pub raise_at_sites: Option<bool>,
    /// How long after it has subsided the machine gives the all-clear.
    pub clear_after: Option<Span>,
}

impl LabelPolicy {
    /// These settings, and the `others` where these are silent.
    #[must_use]
    pub fn or(self, others: &Self) -> Self {
        Self {
            severity: self.severity.or(others.severity),
            urgency: self.urgency.or(others.urgency),
            pages: self.pages.or(others.pages),
            category: self.category.or(others.category),
            headline: self.headline.or_else(|| others.headline.clone()),
            instruction: self.instruction.or_else(|| others.instruction.clone()),
            raise_above_km2: self.raise_above_km2.or(others.raise_above_km2),
            raise_at_sites: self.raise_at_sites.or(others.raise_at_sites),
            clear_after: self.clear_after.or(others.clear_after),
        }
    }

    /// What nobody has thought of is better sent than missed.
    pub(super) fn calls(&self) -> bool {
        self.pages.unwrap_or(true)
    }
}

/// What one rule's situations do to alarms. They can raise an alarm's rating, and never lower it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SituationPolicy {
    /// Whether its incidents are one event, and so have one alarm.
    pub joins: Option<bool>,
    /// If its incidents have several alarms: the label of those that it is about.
    pub about: Option<Name>,
    /// The least severity.
    pub severity: Option<Severity>,
    /// The least urgency.
    pub urgency: Option<Urgency>,
    /// Whether it calls for a person even if its incidents do not.
    pub pages: Option<bool>,
}

impl SituationPolicy {
    /// These settings, and the `others` where these are silent.
    #[must_use]
    pub fn or(self, others: &Self) -> Self {
        Self {
            joins: self.joins.or(others.joins),
            about: self.about.or_else(|| others.about.clone()),
            severity: self.severity.or(others.severity),
            urgency: self.urgency.or(others.urgency),
            pages: self.pages.or(others.pages),
        }
    }
}

impl Terms<'_> {
    pub(super) fn of_label(self, label: &str) -> LabelPolicy {
        let entries = self.lineage(label).filter_map(|name| self.policy.labels.get(name));
        entries.fold(LabelPolicy::default(), LabelPolicy::or)
    }

    pub(super) fn of_rule(self, rule: &str) -> SituationPolicy {
        self.policy.situations.get(rule).cloned().unwrap_or_default()
    }
}

/// Named places that an alarm mentions when it reaches them. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub struct Sites {
    sites: Arc<[(Name, Area)]>,
    index: Arc<BoundsIndex<usize>>,
}

impl FromIterator<(Name, Area)> for Sites {
    fn from_iter<I: IntoIterator<Item = (Name, Area)>>(sites: I) -> Self {
        let (sites, mut index) = (Vec::from_iter(sites), BoundsIndex::default());
        sites.iter().enumerate().for_each(|(position, (_, area))| index.insert(area.bounds(), position));
        Self { sites: sites.into(), index: index.into() }
    }
}

impl Sites {
    /// All of them, in the order given.
    pub fn iter(&self) -> impl Iterator<Item = (&Name, &Area)> {
        self.sites.iter().map(|(name, area)| (name, area))
    }

    /// The names of those that meet an area, sorted.
    pub fn within(&self, area: &Area) -> Vec<Name> {
        let Self { sites, index } = self;
        let near = index.meeting(area.bounds()).into_iter().map(|position| &sites[position]);
        let mut names: Vec<_> = near.filter(|it| it.1.intersects(area)).map(|it| it.0.clone()).collect();
        names.sort();
        names.dedup();
        names
    }
}
