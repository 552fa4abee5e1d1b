//! Whose answers matter to a table, and when it must hear everyone.

use roundtable_ontology::{LabelId, Name};

use super::{Rules, Table};
use crate::verdict::{SERIOUS, SUPPORT};

impl Table {
    /// The agent whose anomaly it has just been opened on, and the deepest label that covers all the leaves for which
    /// that speaks most. There is none if people opened it.
    pub(crate) fn occasion(&self, Rules { labels, .. }: &Rules) -> Option<(Name, Name)> {
        let anomaly =
            self.evidence.reports.first().filter(|_| !self.requested && self.published.is_none())?;
        let field = &self.evidence.field;
        let (first, strength) = field.likeliest(0);
        let is_likeliest = |&leaf: &usize| f64::from(field.layer(leaf)[0]) == strength;
        let covers = |&label: &LabelId| {
            (0..field.leaves()).filter(is_likeliest).all(|leaf| labels.is(labels.leaves()[leaf], label))
        };
        let label = labels.lineage(labels.leaves()[first]).find(covers).unwrap_or(LabelId::INCIDENT);
        Some((anomaly.agent.clone(), labels.name(label).clone()))
    }

    /// Whether something may come of it, so that no support and no veto may be missing.
    pub(crate) fn needs_everyone(&self, rules: &Rules) -> bool {
        let is_promising = self
            .verdict
            .as_ref()
            .is_some_and(|verdict| verdict.is_promising() || verdict.confidence() >= rules.settings.doubt);
        // Any source may turn out to be one that only posts, and be put to an expert as a lone report.
        is_promising || self.inquiry(rules).is_none_or(|inquiry| inquiry.undecided(|_| true).is_some())
    }

    /// Whether it holds a report from this agent.
    pub(crate) fn has_heard(&self, agent: &Name) -> bool {
        self.evidence.sources.contains(agent)
    }

    /// The sources that matter to its verdict: those that support a serious one, and those without whose objection it
    /// would be serious. To support or deny what nobody believes changes nothing.
    pub(crate) fn weighty_sources(&self) -> impl Iterator<Item = &Name> {
        self.verdict.iter().flat_map(|verdict| {
            let matters = |weight: f64| weight.abs() >= SUPPORT && verdict.score - weight.min(0.0) >= SERIOUS;
            self.evidence.sources.iter().zip(&verdict.weights).filter(move |it| matters(*it.1)).map(|it| it.0)
        })
    }
}
