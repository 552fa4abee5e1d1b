//! An agent's side of the protocol: its recent findings, the standing queries, and the outgoing messages.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use roundtable_ontology::{
    Area, Bounds, BoundsIndex, Interval, LabelId, Likelihoods, Measurement, Name, NoData, Progress, Query,
    RtData, Span, TableId, Timestamp, Upward,
};
use serde::{Deserialize, Serialize};

use crate::disclosure::Shown;
use crate::health::Vitals;
use crate::saving::{Reader, RestoreError, Writer};
use crate::signature::strongest;
use crate::{Disclosure, Health, Knowledge};

/// What ended longer ago than this is learnt from, and raises nothing. By default a table ends after as long
/// without a word.
pub(crate) const OLD_NEWS: Span = Span::hours(3);

/// A site's position among the desk's sites, which count from 0 in the order of their opening.
pub(crate) type SiteId = usize;

/// Picks findings by the time at which they end.
pub(crate) type Ending = std::ops::RangeInclusive<Timestamp>;

/// What an agent made of one site over one interval.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub(crate) start: Timestamp,
    /// The end of what was seen, and so the time at which it became known.
    pub(crate) end: Timestamp,
    /// The log-likelihood ratio for each leaf label.
    #[serde(with = "crate::saving::floats")]
    pub(crate) ratios: Vec<f32>,
    pub(crate) observed: f64,
    pub(crate) expected: f64,
    pub(crate) witnesses: Option<u32>,
    /// The fewest people, vehicles or things that it tells of, if it counts any.
    pub(crate) count: Option<f64>,
    /// Whether it may open a table. Otherwise it is only told when asked.
    pub(crate) may_raise: bool,
}

/// A sensor, a cell or a vague place.
#[derive(Debug)]
struct Site {
    name: Name,
    area: Area,
    shown: Shown,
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
    disclosure: Disclosure,
    /// The sites by their shown areas, which alone decide what a query meets.
    shown: BoundsIndex<SiteId>,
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
            disclosure: Disclosure::default(),
            shown: BoundsIndex::default(),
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
            shown: Shown::as_it_is(name.clone(), area.clone()),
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
        self.shown.remove(site.shown.area.bounds(), id);
        site.shown = self.disclosure.show(&site.name, &area);
        self.shown.insert(site.shown.area.bounds(), id);
        for (table, standing) in &mut self.queries {
            if standing.query.area.bounds().intersects(site.shown.area.bounds()) {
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
        // Daily readings are often published a day late.
        let is_news = self.now() - finding.end <= OLD_NEWS.max((finding.end - finding.start) * 2.0);
        let raised = finding.may_raise && is_news && strongest(&finding.ratios) >= self.anomaly;
        if !self.disclosure.permits(finding.count) {
            self.vitals.health.withheld += site.watchers.len() as u64 + u64::from(raised);
        } else if raised || !site.watchers.is_empty() {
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
        findings.drain(..findings.len().saturating_sub(self.history - 1));
        findings.push_back(finding);
    }

    /// Replaces a finding that is complete already, and tells the tables that are asking. It raises nothing.
    pub(crate) fn revise(&mut self, id: SiteId, finding: Finding, now: Timestamp) {
        let report = RtData { generated_at: now, ..self.report(id, &finding) };
        let site = &mut self.sites[id];
        let asks = |table: &&TableId| self.queries.get(table).is_some_and(|it| it.query.start < finding.end);
        for table in site.watchers.iter().filter(asks) {
            if self.disclosure.permits(finding.count) {
                self.outbox
                    .push_back(Upward::Report(RtData { table: Some(table.clone()), ..report.clone() }));
                self.vitals.health.answers += 1;
            } else {
                self.vitals.health.withheld += 1;
            }
        }
        if let Some(filed) = site.findings.iter_mut().find(|filed| filed.start == finding.start) {
            *filed = finding;
        }
    }

    /// Sends what the table has not had yet, and keeps its query standing.
    pub(crate) fn answer(&mut self, query: &Query, unfiled: impl Fn(SiteId, &Ending) -> Vec<Finding>) {
        let earlier = self.withdraw(&query.table);
        let sites: BTreeSet<SiteId> = self.shown.meeting(query.area.bounds()).into_iter().collect();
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
                if !self.disclosure.permits(finding.count) {
                    self.vitals.health.withheld += 1;
                    continue;
                }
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

    pub(crate) fn drop_queries(&mut self) {
        self.queries.clear();
        self.sites.iter_mut().for_each(|site| site.watchers.clear());
        self.outbox.retain(|message| matches!(message, Upward::Report(report) if report.table.is_none()));
        self.progress.answered = 0;
    }

    /// From now on keeps to these limits. Standing queries were answered under others, and so are dropped.
    pub(crate) fn limit(&mut self, disclosure: Disclosure) {
        self.drop_queries();
        self.disclosure = disclosure;
        (0..self.sites.len()).for_each(|site| self.move_site(site, self.area(site).clone()));
    }

    pub(crate) fn min_count(&self) -> u32 {
        self.disclosure.min_count
    }

    pub(crate) fn save(&self, writer: &mut Writer) {
        let sites: Vec<_> = self.sites.iter().map(|site| (&site.name, &site.area, &site.findings)).collect();
        writer.put("unit", &self.unit);
        writer.put("leaves", &self.leaves);
        writer.put("sites", &sites);
        writer.put("watermark", &self.progress.watermark);
        writer.put("vitals", &self.vitals);
    }

    /// Fills a new desk. Findings have a ratio for each leaf, and so do not outlive the leaves.
    pub(crate) fn restore(&mut self, reader: &mut Reader<'_>) -> Result<(), RestoreError> {
        reader.require("unit", &self.unit, "the kind of source")?;
        let leaves: Vec<LabelId> = reader.take("leaves")?;
        let same = leaves.iter().map(|&leaf| reader.label(leaf)).eq(self.leaves.iter().copied().map(Some));
        for (name, area, findings) in reader.take::<Vec<(Name, Area, VecDeque<Finding>)>>("sites")? {
            let site = self.open_site(name, area);
            self.sites[site].findings = if same { findings } else { VecDeque::new() };
        }
        self.progress.watermark = reader.take("watermark")?;
        self.vitals = reader.take("vitals")?;
        Ok(())
    }

    pub(crate) fn report_progress(&mut self) {
        self.outbox.pop_back_if(|last| matches!(last, Upward::Progress(_)));
        self.outbox.push_back(Upward::Progress(self.progress));
    }

    pub(crate) fn poll_message(&mut self) -> Option<Upward> {
        self.outbox.pop_front()
    }

    pub(crate) fn health(&self) -> Health {
        let mut seen = BTreeSet::new();
        // Sites that are shown as one cell cover it once.
        let is_new = |site: &&Site| {
            let centre = site.shown.area.centre();
            site.shown.name == site.name || seen.insert((centre.lat().to_bits(), centre.lon().to_bits()))
        };
        let reporting = self.sites.iter().filter(|site| self.has_told(site)).filter(is_new);
        Health {
            coverage: reporting.map(|site| site.shown.area.clone()).collect(),
            ..self.vitals.health_at(self.now())
        }
    }

    fn has_told(&self, site: &Site) -> bool {
        site.findings.iter().any(|finding| self.disclosure.permits(finding.count))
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
        } else if sites.iter().all(|&site| self.min_count() > 0 && !self.has_told(&self.sites[site])) {
            // Also where there were always too few to tell of: that a site exists says that somebody was there.
            NoData::NotCovered
        } else if sites.iter().all(|&site| self.sites[site].findings.is_empty()) {
            NoData::Learning
        } else {
            NoData::Silent
        }
    }

    fn report(&self, site: SiteId, finding: &Finding) -> RtData {
        let shown @ Shown { name, area, .. } = &self.sites[site].shown;
        let telling = self.leaves.iter().zip(&finding.ratios).filter(|&(_, &ratio)| ratio != 0.0);
        let logs = telling.map(|(&leaf, &ratio)| (leaf, shown.weigh(ratio)));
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
