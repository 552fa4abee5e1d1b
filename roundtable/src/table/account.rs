//! A table's account of its incident: what it publishes, with the evidence for and against by source.

use std::collections::{BTreeMap, BTreeSet};

use roundtable_ontology::{
    Bounds, Detection, EvidencePoint, Incident, Interval, LabelId, Name, NoData, OpenTable, RtData,
    SourceEvidence, Span, Stance, Status, Timestamp,
};

use super::upheld::{given_label, obey};
use super::{Rules, Table};
use crate::budget::probability;
use crate::evidence::end_of;
use crate::search::TIME;
use crate::verdict::{SUPPORT, Verdict};

/// More points than this show no more in a plot.
const MAX_POINTS: usize = 240;
const NEGLIGIBLE_SHARE: f64 = 0.01;
/// Smaller changes than these are not worth a new revision.
pub(super) const CONFIDENCE_STEP: f64 = 0.05;
const SAME_BOX_OVERLAP: f64 = 0.9;

impl Table {
    /// Whether area, label, start or confidence have moved from the last revision.
    pub(crate) fn has_news(&self, rules: &Rules) -> bool {
        let (Some(published), Some(verdict)) = (&self.published, self.finding()) else { return false };
        let bounds = self.bounds(verdict);
        let common = published.bounds.intersection(&bounds).map_or(0.0, |both| both.area_km2());
        published.label != *self.label(verdict, rules)
            || published.interval.start() != self.start(verdict)
            || (published.confidence - self.confidence()).abs() >= CONFIDENCE_STEP
            || common < SAME_BOX_OVERLAP * published.bounds.union(&bounds).area_km2()
    }

    /// The incident as the table sees it now, taking it to be going on.
    pub(crate) fn incident(&self, now: Timestamp, rules: &Rules) -> Option<Incident> {
        match self.standing() {
            Some(standing) => Some(Incident { updated_at: now, ..standing.clone() }),
            None => Some(self.account(self.verdict.as_ref()?, now, rules)),
        }
    }

    /// Its incident, or what it would announce if it had to.
    pub(crate) fn draft(&self, now: Timestamp, rules: &Rules) -> Incident {
        if let Some(incident) = self.published.as_ref().and_then(|_| self.incident(now, rules)) {
            return incident;
        }
        let mut draft = self.lead().map_or_else(|| self.blank(now, rules), |it| self.account(it, now, rules));
        // A box that is too small to be announced has no confidence, but a person should see what it is worth.
        draft.confidence = self.lead().map_or(0.0, |it| probability(it.log_odds.min(it.bar)));
        draft.detection.confidence = draft.confidence;
        draft
    }

    pub(crate) fn summary(&self, rules: &Rules) -> OpenTable {
        let (label, bounds) = match (self.standing(), &self.verdict) {
            (Some(incident), _) => (&incident.label, incident.bounds),
            (None, Some(verdict)) if self.published.is_some() || self.lead().is_some() => {
                (self.label(verdict, rules), self.bounds(verdict))
            }
            _ => (rules.labels.name(LabelId::INCIDENT), self.subject),
        };
        OpenTable {
            id: self.id.clone(),
            region: self.region,
            bounds,
            label: label.clone(),
            confidence: self.confidence(),
            opened_at: self.opened_at,
            announced: self.published.is_some(),
            requested: self.requested,
            reports: self.load(),
        }
    }

    fn label<'a>(&'a self, verdict: &Verdict, Rules { labels, settings, .. }: &'a Rules) -> &'a Name {
        let own = || labels.name(verdict.label(labels, settings.label_share));
        self.published.as_ref().and_then(given_label).unwrap_or_else(own)
    }

    fn bounds(&self, verdict: &Verdict) -> Bounds {
        match self.published.as_ref().and_then(|incident| incident.drawn_area.as_ref()) {
            Some(drawn) => *drawn.bounds(),
            None => {
                let others = self.pieces.into_iter().chain(self.annexed().map(|(annexed, _)| annexed));
                others.fold(verdict.outline.unwrap_or(verdict.bounds), |all, other| all.union(&other))
            }
        }
    }

    fn account(&self, verdict: &Verdict, now: Timestamp, rules: &Rules) -> Incident {
        let (labels, published) = (&rules.labels, self.published.as_ref());
        let (label, confidence) = (self.label(verdict, rules).clone(), self.confidence());
        let first = || Detection { at: now, label: label.clone(), confidence };

        let shares =
            labels.leaves().iter().zip(&verdict.shares).filter(|(_, share)| **share >= NEGLIGIBLE_SHARE);
        let mut label_shares: Vec<_> =
            shares.map(|(&leaf, &share)| (labels.name(leaf).clone(), share)).collect();
        label_shares.sort_by(|a, b| b.1.total_cmp(&a.1));

        let mut incident = Incident {
            id: self.id.clone(),
            detection: published.map_or_else(first, |published| published.detection.clone()),
            label,
            confidence,
            interval: Interval::since(self.start(verdict)),
            bounds: self.bounds(verdict),
            footprint: verdict.footprint.iter().map(|&site| self.evidence.sites[site].area.clone()).collect(),
            status: Status::Active,
            updated_at: now,
            label_shares,
            evidence: self.evidence_by_source(rules),
            decisions: published.map(|published| published.decisions.clone()).unwrap_or_default(),
            drawn_area: published.and_then(|published| published.drawn_area.clone()),
        };
        obey(&mut incident, labels);
        incident
    }

    /// An incident of unknown kind, just where and from when the table was asked about.
    fn blank(&self, now: Timestamp, rules: &Rules) -> Incident {
        let label = rules.labels.name(LabelId::INCIDENT);
        Incident {
            id: self.id.clone(),
            detection: Detection { at: now, label: label.clone(), confidence: 0.0 },
            label: label.clone(),
            confidence: 0.0,
            interval: Interval::since(self.since),
            bounds: self.subject,
            footprint: Vec::new(),
            status: Status::Active,
            updated_at: now,
            label_shares: Vec::new(),
            evidence: self.evidence_by_source(rules),
            decisions: Vec::new(),
            drawn_area: None,
        }
    }

    fn evidence_by_source(&self, rules: &Rules) -> Vec<SourceEvidence> {
        let sources: BTreeSet<&Name> = self.evidence.sources.iter().chain(self.excuses.keys()).collect();
        let silence = |name: &Name| SourceEvidence {
            source: name.clone(),
            stance: Stance::Silent(self.excuses.get(name).copied().unwrap_or(NoData::Silent)),
            weight: 0.0,
            reliability: None,
            reports_for: 0,
            reports_against: 0,
            unit: None,
            series: Vec::new(),
        };
        let of = |name| self.verdict.as_ref().map_or_else(|| silence(name), |it| self.evidence_of(name, it));
        let reliability = |name: &Name| Some(rules.settings.reliability.of(name)).filter(|&it| it < 1.0);
        sources
            .into_iter()
            .map(|name| SourceEvidence { reliability: reliability(name), ..of(name) })
            .collect()
    }

    fn evidence_of(&self, name: &Name, verdict: &Verdict) -> SourceEvidence {
        let evidence = &self.evidence;
        let ratios = evidence.field.layer(verdict.leaf);
        let mut own = evidence.field.within(&verdict.fit.cuboid);
        own.retain(|&report| evidence.reports[report].agent == *name);
        let weight = evidence
            .sources
            .iter()
            .zip(&verdict.weights)
            .find(|(source, _)| *source == name)
            .map_or(0.0, |(_, &weight)| weight);
        let stance = match weight {
            _ if own.is_empty() && evidence.sources.contains(name) => Stance::Silent(NoData::Silent),
            _ if own.is_empty() => Stance::Silent(self.excuses.get(name).copied().unwrap_or(NoData::Silent)),
            SUPPORT.. => Stance::Supports,
            _ if weight <= -SUPPORT => Stance::Contradicts,
            _ => Stance::Neutral,
        };

        let mut always = verdict.fit.cuboid;
        (always.low[TIME], always.high[TIME]) = (f64::NEG_INFINITY, f64::INFINITY);
        let at_its_places =
            evidence.field.within(&always).into_iter().map(|report| &evidence.reports[report]);
        let plotted: Vec<&RtData> =
            at_its_places.filter(|report| report.agent == *name).map(|report| &report.data).collect();
        let earlier =
            self.forgotten.iter().flat_map(|then| &then.evidence).filter(|then| then.source == *name);
        let earlier = earlier.flat_map(|then| &then.series).filter(|point| point.end <= self.since).copied();

        SourceEvidence {
            source: name.clone(),
            stance,
            weight,
            reliability: None,
            reports_for: own.iter().filter(|&&report| ratios[report] > 0.0).count() as u32,
            reports_against: own.iter().filter(|&&report| ratios[report] < 0.0).count() as u32,
            unit: plotted.iter().find_map(|data| data.measurement.unit.clone()),
            series: series(earlier.chain(plotted.into_iter().filter_map(point)).collect()),
        }
    }
}

fn point(data: &RtData) -> Option<EvidencePoint> {
    let (observed, expected) = (data.measurement.observed?, data.measurement.expected?);
    Some(EvidencePoint { start: data.interval.start(), end: end_of(data), observed, expected })
}

/// The mean of the points in each stretch of time. A stretch is as long as the longest point, or as it takes
/// to stay within [`MAX_POINTS`].
fn series(points: Vec<EvidencePoint>) -> Vec<EvidencePoint> {
    let first = points.iter().map(|point| point.start).fold(Timestamp::MAX, Ord::min);
    let last = points.iter().map(|point| point.start).fold(first, Ord::max);
    let mut lengths: Vec<Span> = points.iter().map(|point| point.end - point.start).collect();
    lengths.sort_unstable();
    let usual = lengths.get(lengths.len() / 2).copied().unwrap_or_default().max(Span::seconds(1));
    let stretch = usual * ((last - first).ratio(usual) / MAX_POINTS as f64 + 1.0).floor();

    let mut stretches: BTreeMap<i64, Vec<EvidencePoint>> = BTreeMap::new();
    for point in points {
        // By its middle, so that a day of 23 or 25 hours stays in its own stretch.
        let middle = point.start + (point.end - point.start).min(stretch) * 0.5;
        stretches.entry((middle - first).ratio(stretch) as i64).or_default().push(point);
    }
    let mean = |points: Vec<EvidencePoint>| {
        let count = points.len() as f64;
        EvidencePoint {
            start: points.iter().map(|point| point.start).fold(Timestamp::MAX, Ord::min),
            end: points.iter().map(|point| point.end).fold(Timestamp::MIN, Ord::max),
            observed: points.iter().map(|point| point.observed / count).sum(),
            expected: points.iter().map(|point| point.expected / count).sum(),
        }
    };
    stretches.into_values().map(mean).collect()
}
