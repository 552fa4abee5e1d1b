//! A table that has announced nothing, as seen by whoever puts it to people.

use roundtable_ontology::{
    EscalationReason, Incident, Interval, LabelId, Likelihoods, Measurement, Name, RtData, TableId, Timestamp,
};

use super::{Rules, Table};
use crate::verdict::Verdict;

/// A table has dropped to nothing at this share of what made it undecided, so that wavering does not count.
const DROPPED: f64 = 0.5;

/// An open table that has announced nothing.
#[derive(Clone, Copy, Debug)]
pub struct Inquiry<'a> {
    table: &'a Table,
    rules: &'a Rules,
}

impl<'a> Inquiry<'a> {
    /// The table's id.
    pub fn id(self) -> &'a TableId {
        &self.table.id
    }

    /// The most precise label that its evidence bears.
    pub fn label(self) -> LabelId {
        let Rules { labels, settings, .. } = self.rules;
        self.table.lead().map_or(LabelId::INCIDENT, |verdict| verdict.label(labels, settings.label_share))
    }

    /// When it closes unless new evidence comes.
    pub fn closes_at(self) -> Timestamp {
        self.table.deadline(&self.rules.settings)
    }

    /// Why it can neither announce an incident nor dismiss it, if that is so. `only_posts` tells the sources that
    /// cannot be asked for more.
    pub fn undecided(self, only_posts: impl Fn(&Name) -> bool) -> Option<EscalationReason> {
        self.reason(1.0, only_posts).filter(|_| !self.table.is_due())
    }

    /// Whether it is well clear of being [`undecided`](Self::undecided), on the side of nothing.
    pub fn has_dropped(self, only_posts: impl Fn(&Name) -> bool) -> bool {
        self.reason(DROPPED, only_posts).is_none()
    }

    /// What it would announce.
    pub fn draft(self, now: Timestamp) -> Incident {
        self.table.draft(now, self.rules)
    }

    fn reason(self, leniency: f64, only_posts: impl Fn(&Name) -> bool) -> Option<EscalationReason> {
        let (table, settings) = (self.table, &self.rules.settings);
        if table.requested {
            return Some(EscalationReason::Investigation);
        }
        let verdict = table.verdict.as_ref().filter(|verdict| verdict.is_supported())?;
        let weights = table.evidence.sources.iter().zip(&verdict.weights);
        let posted = weights.filter(|(source, _)| only_posts(source)).fold(0.0, |most, (_, it)| it.max(most));
        let against: f64 = verdict.weights.iter().map(|weight| weight.min(0.0)).sum();
        let is_plausible = verdict.confidence() >= settings.doubt * leniency;
        if posted + against >= settings.lone_report * leniency || (is_plausible && !verdict.substantial) {
            Some(EscalationReason::LoneReport)
        } else {
            is_plausible.then_some(EscalationReason::Doubt)
        }
    }
}

impl Table {
    pub(crate) fn inquiry<'a>(&'a self, rules: &'a Rules) -> Option<Inquiry<'a>> {
        self.published.is_none().then_some(Inquiry { table: self, rules })
    }

    /// Its verdict, unless that is only the best of the noise in an area that a person asked about.
    pub(super) fn lead(&self) -> Option<&Verdict> {
        self.verdict.as_ref().filter(|verdict| !self.requested || verdict.is_promising())
    }

    /// What somebody says of the whole matter, as a report. It lies where the anchor does, since the search could
    /// step around a denial anywhere else.
    pub(crate) fn testimony(&self, id: Name, likelihoods: Likelihoods, now: Timestamp) -> RtData {
        let anchor = self.anchor.map(|anchor| &self.evidence.reports[anchor].data);
        RtData {
            id,
            generated_at: now,
            table: Some(self.id.clone()),
            interval: Interval::since(anchor.map_or(self.since, |anchor| anchor.interval.start())),
            area: anchor.map_or_else(|| self.subject.into(), |anchor| anchor.area.clone()),
            likelihoods,
            measurement: Measurement::default(),
        }
    }
}
