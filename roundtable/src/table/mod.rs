//! One round table: it gathers reports from around an anomaly, widens its question as its box grows, and
//! follows what it finds to the end.

mod account;
mod claim;
mod company;
mod ending;
mod inference;
mod inquiry;
mod upheld;

use std::collections::BTreeMap;

use roundtable_ontology::{
    Area, Bounds, Incident, LabelTree, Likelihoods, Metres, Name, NoData, Query, Received, RtData, Span,
    TableId, Timestamp,
};
use serde::{Deserialize, Serialize};

pub(crate) use self::claim::Claim;
pub use self::inquiry::Inquiry;
use self::upheld::Upheld;
pub(crate) use self::upheld::obey;
use crate::budget::{Budget, Peak};
use crate::evidence::{Evidence, end_of};
use crate::verdict::Verdict;
use crate::{Priors, Settings};

/// The first question reaches this share of the usual margin beyond what it is about.
const FIRST_MARGIN: f64 = 0.25;
/// A region with this many times the area that is needed is cut back.
const OVERSIZED: f64 = 4.0;
/// A table looks back this many of its anomaly's intervals, and extends that at most this many times.
const LOOK_BACK_STEPS: f64 = 4.0;

/// What all tables share.
#[derive(Debug)]
pub(crate) struct Rules {
    pub(crate) labels: LabelTree,
    pub(crate) priors: Priors,
    pub(crate) settings: Settings,
    pub(crate) budget: Budget,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Table {
    pub(crate) id: TableId,
    opened_at: Timestamp,
    /// The box around what it was opened on.
    subject: Bounds,
    /// The log odds of its anomaly alone, which rank the table until it has searched.
    first_odds: f64,
    evidence: Evidence,
    /// The report that the box must keep: the anomaly, or a later one that led to a better box.
    anchor: Option<usize>,
    /// Reports to search from afresh.
    restarts: Vec<usize>,
    /// Whether a person asked for this table. It then has no anomaly, and searches from the strongest answer.
    pub(crate) requested: bool,
    /// Where and from when the agents are asked.
    pub(crate) region: Bounds,
    pub(crate) since: Timestamp,
    /// The serial number of its latest query.
    pub(crate) serial: u64,
    /// How far `since` may go back.
    earliest: Timestamp,
    /// How many reports it held when its region was last cut back. A cut can shake off a claim, which makes
    /// the box grow and brings the claim back, so only new reports justify another.
    load_at_cut: usize,
    pub(crate) claims: Vec<Claim>,
    /// The leaves that what is going on around it makes more likely.
    expected: Vec<usize>,
    excuses: BTreeMap<Name, NoData>,
    /// How many reports have come since the last search, and when that was.
    news: usize,
    searched_at: Timestamp,
    pub(crate) verdict: Option<Verdict>,
    /// Its best substantial verdict so far.
    #[serde(default)]
    pub(crate) peak: Option<Peak>,
    /// The box around other parts of its incident, which its own box need not reach.
    #[serde(default)]
    pieces: Option<Bounds>,
    /// The last time at which the incident was seen, and at which its sources said anything at all.
    seen_until: Timestamp,
    heard_until: Timestamp,
    /// The last revision published, once it is announced.
    pub(crate) published: Option<Incident>,
    /// The incident as it stood when its history was last shortened.
    forgotten: Option<Incident>,
    /// Set while its incident rests on more than the evidence that it holds.
    upheld: Option<Upheld>,
    /// Until when it waits for people whom it has asked, if it has announced nothing.
    pub(crate) waits_until: Timestamp,
}

impl Table {
    /// A table on an anomaly. Its first question is only slightly wider than that.
    pub(crate) fn on_anomaly(id: TableId, anomaly: Received, now: Timestamp, rules: &Rules) -> Self {
        let (area, interval) = (&anomaly.data.area, anomaly.data.interval);
        let grain = Metres(1e3 * area.area_km2().sqrt());
        let region = area.bounds().padded(rules.settings.margin_m.max(grain) * FIRST_MARGIN);
        let length = interval.end().map_or(Span::ZERO, |end| end - interval.start());
        let look_back = rules.settings.look_back.max(length * LOOK_BACK_STEPS);
        let mut table = Self::new(id, region, interval.start() - look_back, now, rules);
        table.subject = *area.bounds();
        table.earliest = table.since - look_back * LOOK_BACK_STEPS;
        table.take_anomaly(anomaly, rules);
        table.first_odds = table.odds_from(0, rules);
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
        let region = area.bounds().padded(rules.settings.margin_m * FIRST_MARGIN);
        Self { requested: true, subject: *area.bounds(), ..Self::new(id, region, start, now, rules) }
    }

    fn new(id: TableId, region: Bounds, since: Timestamp, now: Timestamp, rules: &Rules) -> Self {
        Self {
            id,
            opened_at: now,
            subject: region,
            first_odds: 0.0,
            evidence: Evidence::new((region.centre(), since), rules.labels.leaves().len()),
            anchor: None,
            restarts: Vec::new(),
            requested: false,
            region,
            since,
            serial: 0,
            earliest: since,
            load_at_cut: 0,
            claims: Vec::new(),
            expected: Vec::new(),
            excuses: BTreeMap::new(),
            news: 0,
            searched_at: now,
            verdict: None,
            peak: None,
            pieces: None,
            seen_until: now,
            heard_until: now,
            published: None,
            forgotten: None,
            upheld: None,
            waits_until: Timestamp::MIN,
        }
    }

    /// Makes it fit for use after it was deserialised, or the rules have changed. It then searches again.
    pub(crate) fn restore(&mut self, rules: &Rules, have_changed: bool) {
        self.evidence.restore(&rules.labels, &rules.settings);
        if have_changed {
            self.news += self.load();
        }
    }

    /// Its standing question.
    pub(crate) fn query(&self) -> Query {
        Query { serial: self.serial, table: self.id.clone(), area: self.region.into(), start: self.since }
    }

    /// How many reports it holds.
    pub(crate) fn load(&self) -> usize {
        self.evidence.reports.len()
    }

    pub(crate) fn reports(&self) -> &[Received] {
        &self.evidence.reports
    }

    /// Whether it holds some version of this report.
    pub(crate) fn holds(&self, report: &Received) -> bool {
        self.evidence.version_of(report).is_some()
    }

    /// Whether it goes by a sample of this anomaly's source, and the anomaly is not in that.
    pub(crate) fn passes_over(&self, anomaly: &Received) -> bool {
        self.evidence.is_outside_sample(anomaly)
    }

    /// Whether an answer is one that it has had, or has no use for.
    pub(crate) fn can_do_without(&self, answer: &Received) -> bool {
        let RtData { generated_at, table, area, .. } = &answer.data;
        let is_had = |held: &RtData| {
            held.generated_at > *generated_at || (held.generated_at == *generated_at && held.table == *table)
        };
        self.is_out_of_bounds(area) || self.evidence.version_of(answer).is_some_and(is_had)
    }

    /// Makes room for so many more reports.
    pub(crate) fn reserve(&mut self, more: usize) {
        self.evidence.reserve(more);
    }

    /// Takes in an answer to its query.
    pub(crate) fn take_answer(&mut self, answer: Received, rules: &Rules) {
        if let Some(number) = self.take(answer, rules) {
            // It may have held the same report as an anomaly. From now on it knows it for a repeat.
            self.evidence.reports[number].data.table = Some(self.id.clone());
        }
    }

    /// Takes in a report, and returns its number, unless it is from where the table may not look.
    pub(crate) fn take(&mut self, mut report: Received, rules: &Rules) -> Option<usize> {
        if self.is_out_of_bounds(&report.data.area) {
            return None;
        }
        if !self.region.intersects(report.data.area.bounds())
            && let Some(held) = self.evidence.version_of(&report).filter(|held| held.area != report.data.area)
        {
            // A report that has moved away says nothing here any more. Following it would stretch the box
            // over ground that nobody was asked about.
            let (generated_at, likelihoods) = (report.data.generated_at, Likelihoods::default());
            report.data = RtData { generated_at, likelihoods, ..held.clone() };
        }
        self.news += 1;
        Some(self.evidence.add(report, &rules.labels, &rules.settings))
    }

    /// Takes in an anomaly. Until the table has announced something, it may lead the search elsewhere.
    pub(crate) fn take_anomaly(&mut self, anomaly: Received, rules: &Rules) {
        let Some(number) = self.take(anomaly, rules) else { return };
        if self.published.is_none() {
            self.restarts.push(number);
        } else {
            self.note_sign(number, rules);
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

    pub(crate) fn set_expected(&mut self, leaves: Vec<usize>) {
        if leaves != self.expected {
            self.news += self.load();
        }
        self.expected = leaves;
    }

    /// Adapts the question if the box has come near its edge, and says whether it did.
    pub(crate) fn widen(&mut self, settings: &Settings) -> bool {
        let Some(verdict) = &self.verdict else { return false };
        let Some(margin) = verdict.margin(settings.margin_m) else { return false };
        let before = (self.region, self.since);
        let wanted = self.extent(verdict).padded(margin);
        if !self.region.contains(&self.extent(verdict).padded(margin * 0.6)) {
            self.region = self.region.union(&wanted);
        } else if self.published.is_some()
            && !self.requested
            && self.upheld.is_none()
            && self.load() != self.load_at_cut
            && self.region.area_km2() > OVERSIZED * wanted.area_km2()
        {
            // It began with a vague report, and finer ones have placed it since.
            (self.region, self.load_at_cut) = (wanted, self.load());
        }
        if verdict.start <= self.since {
            self.since =
                self.earliest.max(self.since - settings.look_back.max(verdict.step * LOOK_BACK_STEPS));
        }
        before != (self.region, self.since)
    }

    /// The probability that there is an incident; zero for a box that is too small to count.
    pub(crate) fn confidence(&self) -> f64 {
        let own = self.finding().filter(|verdict| verdict.substantial).map_or(0.0, Verdict::confidence);
        let vouched = self.published.iter().filter(|_| self.upheld.is_some());
        vouched.chain(&self.forgotten).map(|then| then.confidence).fold(own, f64::max)
    }

    /// Whether it has yet to announce an incident of which it is sure enough.
    pub(crate) fn is_due(&self) -> bool {
        self.published.is_none() && self.verdict.as_ref().is_some_and(Verdict::is_enough)
    }

    /// The verdict's box, with the other parts of its incident.
    pub(crate) fn extent(&self, verdict: &Verdict) -> Bounds {
        self.pieces.map_or(verdict.bounds, |pieces| verdict.bounds.union(&pieces))
    }

    /// Takes what another table has found to be a part of its incident.
    pub(crate) fn add_piece(&mut self, other: &Self) {
        for table in [&*self, other].map(|table| table.verdict.as_ref().map(|it| table.extent(it))) {
            self.pieces = table.into_iter().chain(self.pieces).reduce(|a, b| a.union(&b));
        }
        self.seen_until = self.seen_until.max(other.seen_until);
    }

    fn note_peak(&mut self, peak: Option<Peak>) {
        let peaks = self.peak.take().into_iter().chain(peak);
        self.peak = peaks.max_by(|a, b| a.score.total_cmp(&b.score));
    }

    /// Orders tables from the least worth keeping to the most.
    pub(crate) fn worth(&self) -> (bool, f64) {
        (
            self.published.is_some() || self.requested,
            self.verdict.as_ref().map_or(self.first_odds, |verdict| verdict.log_odds),
        )
    }

    /// Whether no agent could tell a person's table anything.
    pub(crate) fn is_blind(&self) -> bool {
        self.evidence.reports.is_empty()
    }

    fn start(&self, verdict: &Verdict) -> Timestamp {
        let own = self.forgotten.as_ref().map_or(verdict.start, |then| then.interval.start());
        self.annexed().map_or(own, |(_, start)| own.min(start))
    }

    /// Takes over another table's reports and question. The search may go on from either's anchor.
    pub(crate) fn absorb(&mut self, other: Self, rules: &Rules) {
        self.region = self.region.union(&other.region);
        self.since = self.earliest.max(self.since.min(other.since));
        self.requested |= other.requested;
        self.note_peak(other.peak);
        let may_lead = self.published.is_none() || other.published.is_some();
        for (number, report) in other.evidence.reports.into_iter().enumerate() {
            if end_of(&report.data) > self.since {
                let taken = self.take(report, rules);
                self.restarts.extend(taken.filter(|_| may_lead && other.anchor == Some(number)));
            }
        }
    }

    /// Forgets all but the latest reports. The incident keeps its id, its start and its confidence.
    pub(crate) fn shorten(&mut self, now: Timestamp, rules: &Rules) {
        let Some(verdict) = &self.verdict else { return };
        let since = verdict.end.min(now) - rules.settings.short_history.max(verdict.step * 2.0);
        if self.reports().iter().all(|report| end_of(&report.data) > since) {
            return;
        }
        let recent = self.evidence.since(since, &rules.labels, &rules.settings);
        let Some(anchor) = recent.field.strongest_within(&verdict.fit.cuboid, verdict.leaf) else { return };
        self.forgotten = self.published.as_ref().and_then(|_| self.incident(now, rules));
        (self.since, self.earliest) = (self.since.max(since), self.since.max(since));
        (self.evidence, self.anchor) = (recent, Some(anchor));
        self.restarts.clear();
        self.search(now, rules);
    }
}
