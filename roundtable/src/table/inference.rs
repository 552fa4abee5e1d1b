//! When a table searches, where it starts from, and what it keeps of the result.

use std::borrow::Cow;

use roundtable_ontology::{LabelTree, Likelihoods, Span, Timestamp};

use super::{Rules, Table};
use crate::budget::Peak;
use crate::search::{Field, Fit, Scores};
use crate::verdict::{SUPPORT, Verdict};
use crate::{Priors, Settings};

/// So many of a round's new anomalies, the strongest, get a search of their own.
const MAX_RESTARTS: usize = 3;
/// An announced table searches again when one part in so many of its reports, or of its time, is new.
const STALE_SHARE: usize = 50;
const MIN_PATIENCE: Span = Span::minutes(15);
/// A table refines its box whenever its reports pass a power of this, so that all its refining costs about ten times
/// as much as the last. In between it climbs on from the refined box.
const REFINE_GROWTH: f64 = 1.1;

impl Table {
    /// Searches again if anything has changed, and says whether it did.
    pub(crate) fn infer(&mut self, now: Timestamp, rules: &Rules) -> bool {
        // One more post cannot move an incident that rests on thousands of reports, so it may wait.
        let may_wait = self.published.is_some()
            && self.news * STALE_SHARE < self.load()
            && now < self.next_due(&rules.settings);
        self.news > 0 && !may_wait && self.search(now, rules)
    }

    /// When the table needs a round even if no report comes: to close, or to look at news that it let wait.
    pub(crate) fn next_due(&self, settings: &Settings) -> Timestamp {
        let deadline = self.deadline(settings);
        let patience = MIN_PATIENCE.max((self.searched_at - self.since) * (1.0 / STALE_SHARE as f64));
        if self.news > 0 { deadline.min(self.searched_at + patience) } else { deadline }
    }

    /// Reaches a new verdict, unless there is no report to start from, and says whether it did.
    pub(super) fn search(&mut self, now: Timestamp, rules: &Rules) -> bool {
        let news = std::mem::take(&mut self.news);
        self.searched_at = now;
        self.evidence.tidy(&rules.labels, &rules.settings);
        let restarts = std::mem::take(&mut self.restarts);
        let field = self.unclaimed();
        let Some(found @ (anchor, _)) = self.find(&field, restarts, news, rules) else { return false };
        // What is expected changes how the box is judged, not where it lies.
        let priors = rules.priors.raised(&self.expected, rules.settings.expected_times);
        let mut verdict = Verdict::weigh(&self.evidence, &field, found, &priors, rules);
        let (seen, heard) = self.last_signs(&field, &verdict, &rules.settings);
        // The box's end is its estimate; what lingered in a part of it was seen all the same.
        verdict.end = verdict.end.max(seen);
        // An anomaly that is renewed again and again with nothing to say must not keep its table open.
        let is_idle = self.anchor == Some(anchor) && !verdict.is_supported();
        self.seen_until = if is_idle { self.seen_until.min(verdict.end) } else { verdict.end };
        self.heard_until = heard.max(verdict.end);
        self.note_peak(
            verdict.substantial.then(|| Peak { class: verdict.class.clone(), score: verdict.score }),
        );
        (self.anchor, self.verdict) = (Some(anchor), Some(verdict));
        self.reconsider(now, &rules.settings);
        true
    }

    /// What its search comes to as the table stands, beside the paper's search and the exact one from the same anchor.
    pub(crate) fn audit(&self, rules: &Rules) -> Option<Scores> {
        let field = self.unclaimed();
        let (anchor, fit) = match self.news {
            0 => (self.anchor?, self.verdict.as_ref()?.fit),
            _ => self.find(&field, self.restarts.clone(), self.news, rules)?,
        };
        Some(Scores::of(&field, anchor, fit, &rules.priors))
    }

    /// The anchor, and the best fit that the search finds for it, now that so many reports are `news`.
    fn find(&self, field: &Field, restarts: Vec<usize>, news: usize, rules: &Rules) -> Option<(usize, Fit)> {
        let restarts = if self.standing().is_some() { self.leads(&rules.labels) } else { restarts };
        let (anchor, fit) = self.best_fit(field, restarts, &rules.priors)?;
        let own_width_km = self.evidence.sites[self.evidence.site_of[anchor]].width_km;
        let stride_km = self.verdict.as_ref().map_or(own_width_km, |last| last.grain.0 / 1e3);
        let fit = field.look_around(anchor, fit, stride_km, &rules.priors);

        let stage = |load: usize| (load as f64).log(REFINE_GROWTH).floor();
        let fit = match self.published {
            _ if stage(self.load()) == stage(self.load().saturating_sub(news)) => fit,
            Some(_) => field.refine_incident(anchor, fit, &rules.priors),
            None => field.refine(anchor, fit, &rules.priors),
        };
        Some((anchor, fit))
    }

    /// The ratios, less what other incidents account for.
    fn unclaimed(&self) -> Cow<'_, Field> {
        let mut field = Cow::Borrowed(&self.evidence.field);
        for claim in &self.claims {
            let mut claimed = field.within(&self.evidence.cuboid(&claim.bounds, claim.interval));
            if claim.sources.is_some() {
                claimed.retain(|&report| claim.covers_source(&self.evidence.reports[report].agent));
            }
            claim.leaves.iter().for_each(|&leaf| field.to_mut().explain_away(&claimed, leaf));
        }
        field
    }

    /// The best result of going on from the last box and starting afresh from the strongest restarts.
    fn best_fit(&self, field: &Field, mut restarts: Vec<usize>, priors: &Priors) -> Option<(usize, Fit)> {
        if self.requested && self.published.is_none() {
            restarts = (0..self.load()).collect();
        }
        let strength = |report: usize| field.likeliest(report).1;
        restarts.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));
        restarts.truncate(MAX_RESTARTS);

        let mut resumed = None;
        if let (Some(anchor), Some(Verdict { fit, .. })) = (self.anchor, &self.verdict) {
            if fit.cuboid.meets(&field.extent(anchor)) {
                resumed = Some((anchor, field.climb(anchor, fit.leaf, fit.cuboid, priors)));
            } else {
                // A replacement has moved the anchor out of the box; the incident need not have gone with it.
                restarts.insert(0, anchor);
                restarts.extend(field.strongest_within(&fit.cuboid, fit.leaf));
            }
        }
        let afresh = restarts.into_iter().map(|anchor| (anchor, field.search(anchor, priors)));
        resumed.into_iter().chain(afresh).reduce(|a, b| if b.1.score > a.1.score { b } else { a })
    }

    /// The log odds that a search from this report would come to.
    pub(super) fn odds_from(&self, report: usize, rules: &Rules) -> f64 {
        let field = &self.evidence.field;
        let found = (report, field.search(report, &rules.priors));
        Verdict::weigh(&self.evidence, field, found, &rules.priors, rules).log_odds
    }

    /// The log odds that it would come to if it had not heard from `agent`, unless nobody else has reported.
    pub(crate) fn odds_without(&self, agent: &str, rules: &Rules) -> Option<f64> {
        let (reports, anchor, last) = (&self.evidence.reports, self.anchor?, self.verdict.as_ref()?);
        reports.iter().find(|report| report.agent != agent)?;
        let mut field = self.unclaimed().into_owned();
        (0..reports.len()).filter(|&it| reports[it].agent == agent).for_each(|report| field.mute(report));
        let fit = field.climb(anchor, last.fit.leaf, last.fit.cuboid, &rules.priors);
        Some(Verdict::weigh(&self.evidence, &field, (anchor, fit), &rules.priors, rules).log_odds)
    }

    /// The share of the evidence in the box that an incident labelled `leaf` would account for.
    pub(crate) fn explained_by(&self, leaf: usize) -> f64 {
        let Some(verdict) = &self.verdict else { return 0.0 };
        let within = self.evidence.field.within(&verdict.fit.cuboid);
        let sum = |leaf: usize| {
            within.iter().map(|&report| f64::from(self.evidence.field.layer(leaf)[report])).sum::<f64>()
        };
        sum(leaf) / sum(verdict.leaf).max(SUPPORT)
    }

    /// The product of the likelihoods in the box, untempered.
    pub(crate) fn likelihoods(&self, labels: &LabelTree) -> Likelihoods {
        let within = self.verdict.iter().flat_map(|verdict| self.evidence.field.within(&verdict.fit.cuboid));
        within.fold(Likelihoods::default(), |all, report| {
            all.merged(&self.evidence.reports[report].data.likelihoods, labels)
        })
    }
}
