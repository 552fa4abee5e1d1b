//! Incidents that rest on more than their table's evidence: on an expert's word, on a fallback, or on evidence
//! that was lost in a restart.
//!
//! Such a table *stands*: it repeats its last revision, and nothing that it hears can withdraw that. Once its own
//! evidence would have been enough to announce the incident, it is *borne out*, and follows that evidence as any
//! table does, within what experts have decided. Their decisions are those of the published incident.

use roundtable_ontology::{
    Area, Bounds, Decision, Incident, Interval, LabelId, LabelTree, Metres, Name, Received, Timestamp,
};
use serde::{Deserialize, Serialize};

use super::account::CONFIDENCE_STEP;
use super::claim::leaves_of;
use super::{FIRST_MARGIN, Rules, Table};
use crate::Settings;
use crate::evidence::end_of;
use crate::verdict::Verdict;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Upheld {
    /// When it was last vouched for.
    at: Timestamp,
    borne_out: bool,
    /// The last clear sign of it that its verdict may not cover.
    seen_until: Timestamp,
    /// The box that it had before an expert drew another. What goes on there is still this incident.
    former: Option<Bounds>,
    /// The box and start of what experts have merged into it.
    annexed: Option<(Bounds, Timestamp)>,
    /// The leaves that those incidents, and its own evidence at the time of a decision, spoke for.
    leaves: Vec<usize>,
}

impl Table {
    /// A table for an incident of which it has no evidence yet. The incident keeps its start and its plots.
    pub(crate) fn upholding(incident: Incident, at: Timestamp, now: Timestamp, rules: &Rules) -> Self {
        let (bounds, start) = (incident.bounds, incident.interval.start());
        let region = bounds.padded(rules.settings.margin_m * FIRST_MARGIN);
        let mut table = Self::new(incident.id.clone(), region, start - rules.settings.look_back, now, rules);
        table.forgotten = Some(Incident { confidence: 0.0, ..incident.clone() });
        let (mut former, mut annexed) = (None, None);
        for ruling in &incident.decisions {
            match &ruling.decision {
                Decision::Split { parts } => {
                    former = parts.iter().map(|part| *part.bounds()).reduce(|a, b| a.union(&b));
                }
                Decision::Merge { .. } => annexed = Some((bounds, start)),
                _ => {}
            }
        }
        let seen_until = Timestamp::MIN;
        table.upheld = Some(Upheld { at, borne_out: false, seen_until, former, annexed, leaves: Vec::new() });
        table.published = Some(incident);
        table
    }

    /// Takes `incident` to be so, on somebody's word given `at` that time.
    pub(crate) fn uphold(&mut self, incident: Incident, at: Timestamp, rules: &Rules) {
        let supported = self.verdict.as_ref().filter(|verdict| verdict.is_supported());
        let upheld = self.upheld.get_or_insert(Upheld {
            at,
            borne_out: supported.is_some_and(Verdict::is_enough),
            seen_until: Timestamp::MIN,
            former: None,
            annexed: None,
            leaves: Vec::new(),
        });
        upheld.at = upheld.at.max(at);
        upheld.add_leaves(supported.map(|verdict| verdict.leaf));
        if !self.region.contains(&incident.bounds) {
            self.region = self.region.union(&incident.bounds.padded(rules.settings.margin_m * FIRST_MARGIN));
        }
        self.published = Some(incident);
    }

    /// Notes that an upheld incident also accounts for what was seen in `bounds`.
    pub(crate) fn keep_ground(&mut self, bounds: Bounds) {
        if let Some(upheld) = &mut self.upheld {
            upheld.former = Some(upheld.former.map_or(bounds, |former| former.union(&bounds)));
        }
    }

    /// Notes that another incident, which these leaves explained, is part of an upheld one.
    pub(crate) fn annex(&mut self, other: &Incident, leaves: Vec<usize>) {
        let Some(upheld) = &mut self.upheld else { return };
        let (bounds, start) = (other.bounds, other.interval.start());
        let (earlier, since) = upheld.annexed.unwrap_or((bounds, start));
        upheld.annexed = Some((bounds.union(&earlier), start.min(since)));
        upheld.add_leaves(leaves);
    }

    /// Takes from the table that was split the reports that fall to this part.
    pub(crate) fn inherit(&mut self, whole: &Self, rules: &Rules) {
        (self.excuses, self.requested) = (whole.excuses.clone(), whole.requested);
        if let Some(upheld) = &mut self.upheld {
            upheld.add_leaves(whole.leaves(&rules.labels));
        }
        // Where and since when this part is going on is for its own share of the evidence to say.
        self.forgotten = whole.forgotten.clone().map(|then| Incident { evidence: Vec::new(), ..then });
        for report in &whole.evidence.reports {
            self.take(report.clone(), rules);
        }
    }

    /// Whether an expert has decided about it.
    pub(crate) fn is_ruled(&self) -> bool {
        self.published.as_ref().is_some_and(|incident| !incident.decisions.is_empty())
    }

    pub(crate) fn is_upheld(&self) -> bool {
        self.upheld.is_some()
    }

    /// The revision that it repeats, while its evidence does not bear it out.
    pub(super) fn standing(&self) -> Option<&Incident> {
        self.published.as_ref().filter(|_| self.upheld.as_ref().is_some_and(|upheld| !upheld.borne_out))
    }

    /// Its verdict, unless it does not go by that.
    pub(crate) fn finding(&self) -> Option<&Verdict> {
        self.verdict.as_ref().filter(|_| self.standing().is_none())
    }

    /// The area of a part of a split incident. It looks at nothing else, or all parts would find the same box.
    pub(crate) fn confines(&self) -> Option<&Area> {
        let incident = self.published.as_ref()?;
        let is_part = incident.decisions.iter().any(|it| matches!(it.decision, Decision::Split { .. }));
        incident.drawn_area.as_ref().filter(|_| is_part)
    }

    pub(super) fn is_out_of_bounds(&self, area: &Area) -> bool {
        self.confines().is_some_and(|part| !part.contains(area.centre()) && !area.contains(part.centre()))
    }

    pub(super) fn former(&self) -> Option<Bounds> {
        self.upheld.as_ref()?.former
    }

    pub(super) fn annexed(&self) -> Option<(Bounds, Timestamp)> {
        self.upheld.as_ref()?.annexed
    }

    /// The leaves whose evidence its incident accounts for.
    pub(crate) fn leaves(&self, labels: &LabelTree) -> Vec<usize> {
        let mut leaves: Vec<usize> = self.finding().map(|verdict| verdict.leaf).into_iter().collect();
        if let (Some(upheld), Some(incident)) = (&self.upheld, &self.published) {
            let given = if upheld.borne_out { given_label(incident) } else { Some(&incident.label) };
            leaves.extend(given.into_iter().flat_map(|label| leaves_of(label, labels)));
            leaves.extend(&upheld.leaves);
            leaves.sort_unstable();
            leaves.dedup();
        }
        leaves
    }

    /// Whether an anomaly belongs to an upheld incident by its place, and by a leaf that `fits` it.
    pub(crate) fn vouches_for(
        &self,
        anomaly: &Received,
        fits: impl Fn(usize) -> bool,
        rules: &Rules,
    ) -> bool {
        self.is_upheld()
            && self.ground().any(|bounds| bounds.intersects(anomaly.data.area.bounds()))
            && self.leaves(&rules.labels).into_iter().any(fits)
    }

    /// Lets a clear anomaly keep an upheld incident going, where the verdict does not speak for all of that.
    pub(super) fn note_sign(&mut self, report: usize, rules: &Rules) {
        if self.standing().is_none() && self.annexed().is_none() {
            return;
        }
        let ratio = |leaf: usize| f64::from(self.evidence.field.layer(leaf)[report]);
        let is_clear =
            self.leaves(&rules.labels).into_iter().any(|leaf| ratio(leaf) >= rules.settings.even_odds / 2.0);
        if let Some(upheld) = self.upheld.as_mut().filter(|_| is_clear) {
            upheld.seen_until = upheld.seen_until.max(end_of(&self.evidence.reports[report].data));
        }
    }

    /// Where a standing table searches from: its strongest report for each leaf that would bear it out.
    pub(super) fn leads(&self, labels: &LabelTree) -> Vec<usize> {
        let (evidence, leaves) = (&self.evidence, self.leaves(labels));
        let mut leads = Vec::new();
        for bounds in self.ground() {
            let cuboid = evidence.cuboid(&bounds.padded(Metres(1.0)), Interval::since(self.since));
            leads.extend(leaves.iter().filter_map(|&leaf| evidence.field.strongest_within(&cuboid, leaf)));
        }
        leads.sort_unstable();
        leads.dedup();
        leads
    }

    /// After a search: whether the evidence bears the incident out, and whether it still needs upholding.
    pub(super) fn reconsider(&mut self, now: Timestamp, settings: &Settings) {
        let (Some(verdict), Some(incident)) = (&self.verdict, &self.published) else { return };
        let is_there = self.ground().any(|bounds| bounds.intersects(&verdict.bounds));
        let Some(upheld) = &mut self.upheld else { return };
        let borne_out = verdict.is_enough() && (upheld.borne_out || is_there);
        if upheld.borne_out && !borne_out {
            upheld.at = upheld.at.max(now);
        }
        upheld.borne_out = borne_out;
        // The first sources to answer again may make it less sure than all of them did.
        let is_complete =
            verdict.confidence() > incident.confidence - CONFIDENCE_STEP || now >= upheld.at + settings.lull;
        if borne_out && is_complete && incident.decisions.is_empty() {
            self.upheld = None;
        }
    }

    /// Until when an upheld incident goes on at least. Whoever vouched for it counts as one of its sources.
    pub(super) fn upheld_until(&self, settings: &Settings) -> Option<Timestamp> {
        let upheld = self.upheld.as_ref()?;
        let patience = if upheld.borne_out { settings.lull } else { settings.silence };
        Some((upheld.at + patience).max(upheld.seen_until + settings.lull))
    }

    /// The last time at which its incident is known to have gone on.
    pub(crate) fn last_known(&self) -> Timestamp {
        let vouched = self.upheld.as_ref().map_or(Timestamp::MIN, |upheld| match upheld.borne_out {
            true => upheld.seen_until,
            false => upheld.seen_until.max(upheld.at),
        });
        self.finding().map_or(vouched, |verdict| verdict.end.max(vouched))
    }

    /// The boxes that are or were its incident's.
    fn ground(&self) -> impl Iterator<Item = Bounds> {
        self.published.iter().map(|incident| incident.bounds).chain(self.former())
    }
}

impl Upheld {
    fn add_leaves(&mut self, leaves: impl IntoIterator<Item = usize>) {
        self.leaves.extend(leaves);
        self.leaves.sort_unstable();
        self.leaves.dedup();
    }
}

/// The label that an expert has given it.
pub(super) fn given_label(incident: &Incident) -> Option<&Name> {
    incident.decisions.iter().rev().find_map(|ruling| match &ruling.decision {
        Decision::Relabel { label } => Some(label),
        _ => None,
    })
}

/// Brings an incident's confidence, label and box into line with its decisions and its drawn area.
pub(crate) fn obey(incident: &mut Incident, labels: &LabelTree) {
    let Some(last) = incident.decisions.last() else { return };
    incident.confidence = if last.decision == Decision::Reject { 0.0 } else { 1.0 };
    if let Some(area) = &incident.drawn_area {
        incident.bounds = *area.bounds();
        incident.footprint.retain(|site| area.contains(site.centre()));
    }
    if let Some(label) = given_label(incident).cloned() {
        let general = labels.id(&label).unwrap_or(LabelId::INCIDENT);
        incident.label_shares.retain(|(leaf, _)| labels.id(leaf).is_ok_and(|leaf| labels.is(leaf, general)));
        if incident.label_shares.is_empty() {
            let name = |leaf: usize| (labels.name(labels.leaves()[leaf]).clone(), 1.0);
            incident.label_shares = leaves_of(&label, labels).into_iter().map(name).collect();
        }
        let total: f64 = incident.label_shares.iter().map(|(_, share)| share).sum();
        incident.label_shares.iter_mut().for_each(|(_, share)| *share /= total);
        incident.label = label;
    }
}
