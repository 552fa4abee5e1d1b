//! An agent's side of the protocol: its recent findings, the standing queries, and the outgoing messages.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use roundtable_ontology::{
    Area, Bounds, BoundsIndex, Interval, LabelId, Likelihoods, Measurement, Name, NoData, Progress, Query,
    RtData, Span, TableId, Timestamp, Upward,
};

use crate::health::Vitals;
use crate::signature::strongest;
use crate::{Health, Knowledge};

/// A site's position among the desk's sites, which count from 0 in the order of their opening.
pub(crate) type SiteId = usize;

/// Picks findings by the time at which they end.
pub(crate) type Ending = std::ops::RangeInclusive<Timestamp>;

/// What an agent made of one site over one interval.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(crate) start: Timestamp,
    /// The end of what was seen, and so the time at which it became known.
    pub(crate) end: Timestamp,
    /// The log-likelihood ratio for each leaf label.
    pub(crate) ratios: Vec<f32>,
    pub(crate) observed: f64,
    pub(crate) expected: f64,
    pub(crate) witnesses: Option<u32>,
    /// Whether it may open a table. Otherwise it is only told when asked.
    pub(crate) may_raise: bool,
}

/// A sensor, a cell or a vague place.
#[derive(Debug)]
struct Site {
    name: Name,
    area: Area,
    findings: VecDeque<Finding>,
    watchers: BTreeSet<TableId>,
}

#[derive(Debug)]
struct Standing {
    query: Query,
    sites: BTreeSet<SiteId>,
    has_data: bool,
}

#[derive(Debug)]
pub(crate) struct Desk {
    leaves: Vec<LabelId>,
    unit: Name,
    anomaly: f32,
    history: usize,
    sites: Vec<Site>,
    index: BoundsIndex<SiteId>,
    queries: BTreeMap<TableId, Standing>,
    outbox: VecDeque<Upward>,
    progress: Progress,
    pub(crate) vitals: Vitals,
}

impl Desk {
    pub(crate) fn new(unit: Name, knowledge: &Knowledge) -> Self {
        Self {
            leaves: knowledge.labels.leaves().to_vec(),
            unit,
            anomaly: knowledge.settings.anomaly as f32,
            history: knowledge.settings.history,
            sites: Vec::new(),
            index: BoundsIndex::default(),
            queries: BTreeMap::new(),
            outbox: VecDeque::new(),
            progress: Progress { watermark: Timestamp::MIN, answered: 0 },
            vitals: Vitals::default(),
        }
    }

    /// How far the agent's time has come.
    pub(crate) fn now(&self) -> Timestamp {
        self.progress.watermark
    }

    pub(crate) fn set_time(&mut self, now: Timestamp) {
        self.progress.watermark = self.progress.watermark.max(now);
    }

    /// Notes that the agent knows what is normal, at least somewhere.
    pub(crate) fn set_ready(&mut self) {
        self.vitals.health.ready_at.get_or_insert(self.progress.watermark);
    }

    pub(crate) fn open_site(&mut self, name: Name, area: Area) -> SiteId {
        let site = self.sites.len();
        self.sites.push(Site {
            name,
            area: area.clone(),
            findings: VecDeque::new(),
            watchers: BTreeSet::new(),
        });
        self.move_site(site, area);
        site
    }

    /// Gives a site its area, and so brings it under the standing queries there.
    pub(crate) fn move_site(&mut self, id: SiteId, area: Area) {
        let site = &mut self.sites[id];
        self.index.remove(site.area.bounds(), id);
        self.index.insert(area.bounds(), id);
        for (table, standing) in &mut self.queries {
            if standing.query.area.bounds().intersects(area.bounds()) {
                standing.sites.insert(id);
                site.watchers.insert(table.clone());
            }
        }
        site.area = area;
    }

    pub(crate) fn area(&self, site: SiteId) -> &Area {
        &self.sites[site].area
    }

    /// The sites whose boxes meet `bounds`.
    pub(crate) fn sites_in(&self, bounds: &Bounds) -> Vec<SiteId> {
        self.index.meeting(bounds)
    }

    /// The sites that some table is asking about.
    pub(crate) fn watched(&self) -> BTreeSet<SiteId> {
        self.queries.values().flat_map(|standing| &standing.sites).copied().collect()
    }

    /// Keeps a finding, raises it if it is an anomaly, and passes it to the tables that are asking. It
    /// replaces an earlier one with the same start.
    pub(crate) fn file(&mut self, id: SiteId, finding: Finding) {
        let site = &self.sites[id];
        let raised = finding.may_raise && strongest(&finding.ratios) >= self.anomaly;
        if raised || !site.watchers.is_empty() {
            let report = self.report(id, &finding);
            let addressees = site.watchers.iter().cloned().map(Some).chain(raised.then_some(None));
            let copies = std::iter::repeat_n(report, site.watchers.len() + usize::from(raised));
            self.outbox.extend(
                addressees.zip(copies).map(|(table, report)| Upward::Report(RtData { table, ..report })),
            );
            self.vitals.health.answers += site.watchers.len() as u64;
            self.vitals.health.anomalies += u64::from(raised);
        }
        let findings = &mut self.sites[id].findings;
        findings.pop_back_if(|last| last.start == finding.start);
        if findings.len() >= self.history {
            findings.pop_front();
        }
        findings.push_back(finding);
    }

    /// Sends what the table has not had yet, and keeps its query standing.
    pub(crate) fn answer(&mut self, query: &Query, unfiled: impl Fn(SiteId, &Ending) -> Vec<Finding>) {
        let earlier = self.withdraw(&query.table);
        let sites: BTreeSet<SiteId> = self.index.meeting(query.area.bounds()).into_iter().collect();
        let mut has_data = earlier.as_ref().is_some_and(|earlier| earlier.has_data);
        for &id in &sites {
            self.sites[id].watchers.insert(query.table.clone());
            let known = earlier.as_ref().filter(|earlier| earlier.sites.contains(&id));
            let unsent = query.start + Span::from_millis(1)
                ..=known.map_or(Timestamp::MAX, |earlier| earlier.query.start);
            let (filed, quiet) = (&self.sites[id].findings, unfiled(id, &unsent));
            let quiet =
                quiet.iter().filter(|quiet| filed.binary_search_by_key(&quiet.start, |f| f.start).is_err());
            for finding in filed.iter().filter(|finding| unsent.contains(&finding.end)).chain(quiet) {
                let report = RtData { table: Some(query.table.clone()), ..self.report(id, finding) };
                self.outbox.push_back(Upward::Report(report));
                self.vitals.health.answers += 1;
                has_data = true;
            }
        }
        if !has_data {
            self.outbox.push_back(Upward::NoData(query.table.clone(), self.excuse(&sites)));
        }
        self.queries.insert(query.table.clone(), Standing { query: query.clone(), sites, has_data });
        self.progress.answered = self.progress.answered.max(query.serial);
        self.report_progress();
    }

    pub(crate) fn cancel(&mut self, table: &TableId) {
        self.withdraw(table);
    }

    pub(crate) fn report_progress(&mut self) {
        self.outbox.pop_back_if(|last| matches!(last, Upward::Progress(_)));
        self.outbox.push_back(Upward::Progress(self.progress));
    }

    pub(crate) fn poll_message(&mut self) -> Option<Upward> {
        self.outbox.pop_front()
    }

    pub(crate) fn health(&self) -> Health {
        let reporting = self.sites.iter().filter(|site| !site.findings.is_empty());
        Health {
            coverage: reporting.map(|site| site.area.clone()).collect(),
            ..self.vitals.health_at(self.now())
        }
    }

    fn withdraw(&mut self, table: &TableId) -> Option<Standing> {
        let standing = self.queries.remove(table)?;
        for &site in &standing.sites {
            self.sites[site].watchers.remove(table);
        }
        Some(standing)
    }

    fn excuse(&self, sites: &BTreeSet<SiteId>) -> NoData {
        if self.vitals.health.ready_at.is_none() {
            NoData::Learning
        } else if sites.is_empty() {
            NoData::NotCovered
        } else if sites.iter().all(|&site| self.sites[site].findings.is_empty()) {
            NoData::Learning
        } else {
            NoData::Silent
        }
    }

    fn report(&self, site: SiteId, finding: &Finding) -> RtData {
        let Site { name, area, .. } = &self.sites[site];
        let telling = self.leaves.iter().zip(&finding.ratios).filter(|&(_, &ratio)| ratio != 0.0);
        let logs = telling.map(|(&leaf, &ratio)| (leaf, f64::from(ratio)));
        RtData {
            id: report_id(name, finding.start),
            generated_at: finding.end,
            table: None,
            interval: Interval::between(finding.start, finding.end),
            area: area.clone(),
            likelihoods: Likelihoods::from_logs([(LabelId::NOT_INCIDENT, 0.0)].into_iter().chain(logs)),
            measurement: Measurement {
                sensor: Some(name.clone()),
                observed: Some(finding.observed),
                expected: Some(finding.expected),
                unit: Some(self.unit.clone()),
                witnesses: finding.witnesses,
            },
        }
    }
}

/// The site's name and the start in Unix seconds, with a fraction only where there is one.
fn report_id(site: &str, start: Timestamp) -> Name {
    match (start.millis().div_euclid(1000), start.millis().rem_euclid(1000)) {
        (seconds, 0) => smol_str::format_smolstr!("{site}/{seconds}"),
        (seconds, millis) => smol_str::format_smolstr!("{site}/{seconds}.{millis:03}"),
    }
}
