//! One round table: it gathers reports from around an anomaly, widens its question as its box grows, and
//! follows what it finds to the end.

mod account;

use std::borrow::Cow;
use std::collections::BTreeMap;

use roundtable_ontology::{
    Area, Bounds, Incident, Interval, LabelTree, Likelihoods, Metres, Name, NoData, Received, Span, TableId,
    Timestamp,
};

use crate::evidence::{Evidence, end_of};
use crate::search::{Field, TIME, best};
use crate::verdict::{SUPPORT, Verdict, saturate, sum_by_site};
use crate::{Priors, Settings};

/// So many of a round's new anomalies, the strongest, get a search of their own.
const MAX_RESTARTS: usize = 3;
/// An announced table searches again when one in so many of its reports is new, or after this long.
const STALE_SHARE: usize = 50;
const MAX_STALE: Span = Span::minutes(15);
/// A region with this many times the area that is needed is cut back.
const OVERSIZED: f64 = 4.0;
/// A table looks back this many of its anomaly's intervals, and extends that at most this many times.
const LOOK_BACK_STEPS: f64 = 4.0;
/// A long incident may pause for this share of its length: a blizzard shows little at night.
const LULL_SHARE: f64 = 0.25;
const MAX_LULL: Span = Span::hours(12);

/// What all tables share.
#[derive(Debug)]
pub(crate) struct Rules {
    pub(crate) labels: LabelTree,
    pub(crate) priors: Priors,
    pub(crate) settings: Settings,
}

/// What an announced incident accounts for. Other tables may use only what is left over, so that they neither
/// announce it again nor are drawn into it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Claim {
    pub(crate) by: TableId,
    pub(crate) bounds: Bounds,
    pub(crate) interval: Interval,
    pub(crate) leaf: usize,
}

#[derive(Debug)]
pub(crate) struct Table {
    pub(crate) id: TableId,
    opened_at: Timestamp,
    evidence: Evidence,
    /// The report that the box must keep: the anomaly, or a later one that led to a better box.
    anchor: Option<usize>,
    /// Reports to search from afresh.
    restarts: Vec<usize>,
    /// Whether a person asked for this table. It then has no anomaly, and searches from the strongest answer.
    requested: bool,
    /// Where and from when the agents are asked.
    pub(crate) region: Bounds,
    pub(crate) since: Timestamp,
    /// How far `since` may go back.
    earliest: Timestamp,
    pub(crate) claims: Vec<Claim>,
    excuses: BTreeMap<Name, NoData>,
    /// How many reports have come since the last search, and when that was.
    news: usize,
    searched_at: Timestamp,
    pub(crate) verdict: Option<Verdict>,
    /// The last time at which the incident was seen, and at which its sources said anything at all.
    seen_until: Timestamp,
    heard_until: Timestamp,
    /// The last revision published, once it is announced.
    pub(crate) published: Option<Incident>,
    /// The incident as it stood when its history was last shortened.
    forgotten: Option<Incident>,
}

impl Table {
    /// A table on an anomaly. Its first question is only slightly wider than that.
    pub(crate) fn on_anomaly(id: TableId, anomaly: Received, now: Timestamp, rules: &Rules) -> Self {
        let (area, interval) = (&anomaly.data.area, anomaly.data.interval);
        let grain = Metres(1e3 * area.area_km2().sqrt());
        let region = area.bounds().padded(rules.settings.margin_m.max(grain) * 0.25);
        let length = interval.end().map_or(Span::ZERO, |end| end - interval.start());
        let look_back = rules.settings.look_back.max(length * LOOK_BACK_STEPS);
        let mut table = Self::new(id, region, interval.start() - look_back, now, rules);
        table.earliest = table.since - look_back * LOOK_BACK_STEPS;
        table.take_anomaly(anomaly, rules);
        table
    }

    /// A table that a person asked for.
    pub(crate) fn on_request(
        id: TableId,
        area: &Area,
        start: Timestamp,
        now: Timestamp,
        rules: &Rules,
    ) -> Self {
        Self { requested: true, ..Self::new(id, *area.bounds(), start, now, rules) }
    }

    fn new(id: TableId, region: Bounds, since: Timestamp, now: Timestamp, rules: &Rules) -> Self {
        Self {
            id,
            opened_at: now,
            evidence: Evidence::new((region.centre(), since), rules.labels.leaves().len()),
            anchor: None,
            restarts: Vec::new(),
            requested: false,
            region,
            since,
            earliest: since,
            claims: Vec::new(),
            excuses: BTreeMap::new(),
            news: 0,
            searched_at: now,
            verdict: None,
            seen_until: now,
            heard_until: now,
            published: None,
            forgotten: None,
        }
    }

    /// How many reports it holds.
    pub(crate) fn load(&self) -> usize {
        self.evidence.reports.len()
    }

    /// Takes in an answer, and returns its number.
    pub(crate) fn take(&mut self, report: Received, rules: &Rules) -> usize {
        self.news += 1;
        self.evidence.add(report, &rules.labels, &rules.settings)
    }

    /// Takes in an anomaly. Until the table has announced something, it may lead the search elsewhere.
    pub(crate) fn take_anomaly(&mut self, anomaly: Received, rules: &Rules) {
        let number = self.take(anomaly, rules);
        if self.published.is_none() {
            self.restarts.push(number);
        }
    }

    pub(crate) fn excuse(&mut self, agent: Name, reason: NoData) {
        self.excuses.insert(agent, reason);
    }

    pub(crate) fn set_claims(&mut self, claims: Vec<Claim>) {
        if claims != self.claims {
            self.news += self.load();
        }
        self.claims = claims;
    }

    /// Searches again if anything has changed, and says whether it did.
    pub(crate) fn infer(&mut self, now: Timestamp, rules: &Rules) -> bool {
        // One more post cannot move an incident that rests on thousands of reports, so it may wait for company.
        let may_wait = self.published.is_some()
            && self.news * STALE_SHARE < self.load()
            && now < (self.searched_at + MAX_STALE).min(self.deadline(&rules.settings));
        if self.news == 0 || may_wait {
            return false;
        }
        (self.news, self.searched_at) = (0, now);
        let mut field = Cow::Borrowed(&self.evidence.field);
        for claim in &self.claims {
            field.to_mut().explain_away(&self.evidence.cuboid(&claim.bounds, claim.interval), claim.leaf);
        }
        let strength =
            |report: usize| best((0..field.leaves()).map(|leaf| f64::from(field.layer(leaf)[report]))).1;
        let mut restarts = std::mem::take(&mut self.restarts);
        if self.requested && self.published.is_none() {
            restarts = (0..self.load()).collect();
        }
        restarts.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));
        restarts.truncate(MAX_RESTARTS);

        let resumed = self.anchor.map(|anchor| match &self.verdict {
            // A replacement may have moved the anchor out of the box.
            Some(Verdict { fit, .. }) if fit.cuboid.meets(&field.extent(anchor)) => {
                (anchor, field.climb(anchor, fit.leaf, fit.cuboid, &rules.priors))
            }
            _ => (anchor, field.search(anchor, &rules.priors)),
        });
        let afresh = restarts.into_iter().map(|anchor| (anchor, field.search(anchor, &rules.priors)));
        let Some(found) =
            resumed.into_iter().chain(afresh).reduce(|a, b| if b.1.score > a.1.score { b } else { a })
        else {
            return false;
        };

        let (anchor, fit) = found;
        let stride_km = self
            .verdict
            .as_ref()
            .map_or(self.evidence.sites[self.evidence.site_of[anchor]].width_km, |last| last.grain.0 / 1e3);
        let found = (anchor, field.look_around(anchor, fit, stride_km, &rules.priors));
        let mut verdict = Verdict::weigh(&self.evidence, &field, found, &rules.priors, &rules.settings);
        let (seen, heard) = self.last_signs(&field, &verdict, &rules.settings);
        // The box's end is its estimate; what lingered in a part of it was seen all the same.
        verdict.end = verdict.end.max(seen);
        (self.seen_until, self.heard_until) = (verdict.end, heard.max(verdict.end));
        (self.anchor, self.verdict) = (Some(found.0), Some(verdict));
        true
    }

    /// Until when the incident was seen after the box's end, and until when its sources reported from there.
    ///
    /// The box ends when most of it is back to normal. A flood that has moved downstream is not over then.
    fn last_signs(&self, field: &Field, verdict: &Verdict, settings: &Settings) -> (Timestamp, Timestamp) {
        let evidence = &self.evidence;
        let mut after = verdict.fit.cuboid;
        (after.low[TIME], after.high[TIME]) = (after.high[TIME], f64::INFINITY);
        let mut later = field.within(&after);
        later.retain(|&report| verdict.weights[evidence.sites[evidence.site_of[report]].source] >= SUPPORT);
        let end = |&report: &usize| end_of(&evidence.reports[report].data);
        let heard = later.iter().map(end).max().unwrap_or(verdict.end);
        if self.published.is_none() {
            return (verdict.end, heard);
        }

        later.retain(|report| end(report) > heard - self.lull(verdict, settings));
        let sums = sum_by_site(evidence, field, &later, verdict.leaf);
        let clear = |sum: f64| sum >= settings.even_odds / 2.0;
        let lingering: f64 =
            sums.iter().filter(|&&sum| clear(sum)).map(|&sum| saturate(sum, settings.sensor_limit)).sum();
        later.retain(|&report| {
            clear(sums[evidence.site_of[report]]) && f64::from(field.layer(verdict.leaf)[report]) >= SUPPORT
        });
        let seen = later.iter().map(end).max().filter(|_| lingering >= settings.even_odds);
        let before =
            self.verdict.as_ref().filter(|earlier| earlier.end > earlier.start).map(|_| self.seen_until);
        (seen.max(before).unwrap_or(verdict.end), heard)
    }

    /// Adapts the question if the box has come near its edge, and says whether it did.
    pub(crate) fn widen(&mut self, settings: &Settings) -> bool {
        let Some(verdict) = &self.verdict else { return false };
        let Some(margin) = verdict.margin(settings.margin_m) else { return false };
        let before = (self.region, self.since);
        let wanted = verdict.bounds.padded(margin);
        if !self.region.contains(&verdict.bounds.padded(margin * 0.6)) {
            self.region = self.region.union(&wanted);
        } else if self.published.is_some()
            && !self.requested
            && self.region.area_km2() > OVERSIZED * wanted.area_km2()
        {
            // It began with a vague report, and finer ones have placed it since.
            self.region = wanted;
        }
        if verdict.start <= self.since {
            self.since =
                self.earliest.max(self.since - settings.look_back.max(verdict.step * LOOK_BACK_STEPS));
        }
        before != (self.region, self.since)
    }

    /// The probability that there is an incident; zero for a box that is too small to count.
    pub(crate) fn confidence(&self) -> f64 {
        let now =
            self.verdict.as_ref().filter(|verdict| verdict.substantial).map_or(0.0, Verdict::confidence);
        self.forgotten.as_ref().map_or(now, |then| now.max(then.confidence))
    }

    /// Orders tables from the least worth keeping to the most.
    pub(crate) fn worth(&self) -> (bool, f64) {
        (
            self.published.is_some() || self.requested,
            self.verdict.as_ref().map_or(0.0, |verdict| verdict.log_odds),
        )
    }

    /// Whether no agent could tell a person's table anything.
    pub(crate) fn is_blind(&self) -> bool {
        self.evidence.reports.is_empty()
    }

    /// When the table closes unless new evidence comes.
    pub(crate) fn deadline(&self, settings: &Settings) -> Timestamp {
        let Some(verdict) = &self.verdict else { return self.opened_at + settings.lull };
        let lull_over = self.seen_until + self.lull(verdict, settings);
        if self.published.is_none() {
            // What is hardly promising gets less patience.
            let patience = if verdict.margin(settings.margin_m).is_some() { 1.0 } else { 0.5 };
            (self.seen_until.max(self.opened_at)) + self.lull(verdict, settings) * patience
        } else if self.heard_until >= lull_over {
            lull_over
        } else {
            // Silence is not evidence that it is over, but a table cannot follow what nobody reports.
            lull_over.max(self.heard_until + settings.silence.max(verdict.step * 3.0))
        }
    }

    fn lull(&self, verdict: &Verdict, settings: &Settings) -> Span {
        settings
            .lull
            .max(verdict.step * 2.0)
            .max(((verdict.end - self.start(verdict)) * LULL_SHARE).min(MAX_LULL))
    }

    fn start(&self, verdict: &Verdict) -> Timestamp {
        self.forgotten.as_ref().map_or(verdict.start, |then| then.interval.start())
    }

    /// What the incident accounts for, once it is announced.
    pub(crate) fn claim(&self, end: Option<Timestamp>) -> Option<Claim> {
        let (incident, verdict) = (self.published.as_ref()?, self.verdict.as_ref()?);
        let start = incident.interval.start() - verdict.step;
        let interval = end.map_or(Interval::since(start), |end| Interval::between(start, end));
        Some(Claim {
            by: self.id.clone(),
            bounds: incident.bounds.padded(verdict.grain * 0.5),
            interval,
            leaf: verdict.leaf,
        })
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

    /// Takes over another table's reports and question. The search may go on from either's anchor.
    pub(crate) fn absorb(&mut self, other: Self, rules: &Rules) {
        self.region = self.region.union(&other.region);
        self.since = self.earliest.max(self.since.min(other.since));
        self.requested |= other.requested;
        let may_lead = self.published.is_none() || other.published.is_some();
        for (number, report) in other.evidence.reports.into_iter().enumerate() {
            if end_of(&report.data) > self.since {
                let taken = self.take(report, rules);
                self.restarts.extend((may_lead && other.anchor == Some(number)).then_some(taken));
            }
        }
    }

    /// Forgets all but the latest reports. The incident keeps its id, its start and its confidence.
    pub(crate) fn shorten(&mut self, now: Timestamp, rules: &Rules) {
        let Some(verdict) = &self.verdict else { return };
        let since = verdict.end.min(now) - rules.settings.short_history.max(verdict.step * 2.0);
        let recent = self.evidence.since(since, &rules.labels, &rules.settings);
        let (layer, within) = (recent.field.layer(verdict.leaf), recent.field.within(&verdict.fit.cuboid));
        let Some(anchor) = within.into_iter().max_by(|&a, &b| layer[a].total_cmp(&layer[b])) else { return };
        if recent.reports.len() < self.load() {
            self.forgotten = self.published.as_ref().and_then(|_| self.incident(now, rules));
            (self.since, self.earliest) = (self.since.max(since), self.since.max(since));
            (self.evidence, self.anchor, self.news) = (recent, Some(anchor), usize::MAX / STALE_SHARE);
            self.restarts.clear();
            self.infer(now, rules);
        }
    }
}
