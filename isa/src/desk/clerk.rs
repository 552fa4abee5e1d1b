//! An agent's side of the protocol: its recent findings, the standing queries, and the outgoing messages.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use roundtable_ontology::{
    Area, BoundsIndex, Downward, Interval, LabelId, LabelTree, Likelihoods, Measurement, Name, NoData, Patch,
    Progress, Query, RtData, Span, TableId, Timestamp, Upward,
};
use serde::{Serialize, Serializer};

use super::history::{History, Packing};
use super::lookout::Lookout;
use super::quiet::Quiet;
use super::sample::Sample;
use super::{Finding, Note, Notes, Ownership, SiteId};
use crate::disclosure::Shown;
use crate::saving::{Reader, RestoreError, Writer};
use crate::{Disclosure, Health};

/// A sensor, a cell or a vague place.
#[derive(Debug)]
struct Site {
    name: Name,
    area: Area,
    own: Ownership,
    shown: Shown,
    history: History,
    /// The tables that ask about it, in order.
    watchers: Vec<TableId>,
}

impl Site {
    fn is_yet_to_tell(&self, start: Timestamp) -> bool {
        self.own.site && !self.history.ends_with(start)
    }

    fn watch(&mut self, table: &TableId) {
        if let Err(at) = self.watchers.binary_search(table) {
            self.watchers.insert(at, table.clone());
        }
    }
}

/// A site's name, area and findings, as a snapshot holds them.
type SavedSite = (Name, Area, Vec<Finding>);

#[derive(Debug)]
struct Standing {
    query: Query,
    /// In order.
    sites: Vec<SiteId>,
    sample: Sample,
    has_data: bool,
}

/// The part of an [`Agent`](crate::Agent) that keeps its findings and talks to the core.
///
/// [Detached](crate::Agent::detach_clerk) from its agent, it says just what that would have said, if it is given the
/// agent's notes up to each time before it is advanced to that.
#[derive(Debug)]
pub struct Clerk {
    leaves: Vec<LabelId>,
    leaf_names: Vec<Name>,
    unit: Name,
    /// How many findings it keeps of each site, and how.
    history: usize,
    packing: Packing,
    sites: Vec<Site>,
    quiet: Quiet,
    disclosure: Disclosure,
    /// The sites by their shown areas, which alone decide what a query meets.
    shown: BoundsIndex<SiteId>,
    queries: BTreeMap<TableId, Standing>,
    pub(super) lookout: Lookout,
    outbox: VecDeque<Upward>,
    progress: Progress,
    is_ready: bool,
    intervals: u64,
    anomalies: u64,
    answers: u64,
    withheld: u64,
}

impl Clerk {
    /// Takes in what the agent has found up to `now`.
    pub fn advance(&mut self, notes: Notes, now: Timestamp) {
        notes.0.into_iter().for_each(|note| self.take_note(note));
        self.set_time(now);
        self.report_progress();
    }

    /// Takes in a query, or its cancellation.
    pub fn handle(&mut self, message: &Downward) {
        match message {
            Downward::Query(query) => self.answer(query),
            Downward::Cancel(table) => drop(self.withdraw(table)),
            Downward::Watch(brief) => {
                self.lookout.settle(&self.leaf_names, &mut self.outbox);
                self.lookout.take_brief(brief, self.progress.watermark, &mut self.outbox);
                self.progress.answered = self.progress.answered.max(brief.serial);
                self.report_progress();
            }
        }
    }

    /// The next message for the core.
    pub fn poll_message(&mut self) -> Option<Upward> {
        self.outbox.pop_front()
    }

    /// Adds what only it knows to its agent's health.
    pub fn complete(&self, mut health: Health) -> Health {
        let mut seen = BTreeSet::new();
        // Sites that are shown as one cell cover it once.
        let is_new = |site: &&Site| {
            site.shown.name == site.name || {
                let centre = site.shown.area.centre();
                seen.insert((centre.lat().to_bits(), centre.lon().to_bits()))
            }
        };
        let reporting = self.sites.iter().filter(|site| self.has_told(site)).filter(is_new);
        health.coverage = reporting.map(|site| site.shown.area.clone()).collect();
        self.count_into(&mut health);
        health
    }

    pub(crate) fn new(unit: Name, labels: &LabelTree, history: usize, packing: Packing) -> Self {
        Self {
            leaves: labels.leaves().to_vec(),
            leaf_names: labels.leaves().iter().map(|&leaf| labels.name(leaf).clone()).collect(),
            lookout: Lookout::default(),
            unit,
            history,
            packing,
            sites: Vec::new(),
            quiet: Quiet::default(),
            disclosure: Disclosure::default(),
            shown: BoundsIndex::default(),
            queries: BTreeMap::new(),
            outbox: VecDeque::new(),
            progress: Progress { watermark: Timestamp::MIN, answered: 0 },
            is_ready: false,
            intervals: 0,
            anomalies: 0,
            answers: 0,
            withheld: 0,
        }
    }

    /// One who knows of nothing.
    pub(super) fn stand_in(&self) -> Self {
        Self::new(self.unit.clone(), &LabelTree::default(), self.history, Packing::in_columns(Vec::new()))
    }

    pub(super) fn set_time(&mut self, now: Timestamp) {
        self.progress.watermark = self.progress.watermark.max(now);
    }

    pub(super) fn take_note(&mut self, note: Note) {
        match note {
            Note::Opened(name, area, own) => {
                let shown = self.disclosure.show(&name, &area);
                self.sites.push(Site {
                    name,
                    area,
                    own,
                    shown,
                    history: History::default(),
                    watchers: Vec::new(),
                });
                self.expose(self.sites.len() - 1);
            }
            Note::Moved(site, area, own) => {
                self.sites[site].own = own;
                self.move_site(site, area);
            }
            Note::Ready => self.is_ready = true,
            Note::Found(site, finding) => {
                if self.lookout.is_on && self.sites[site].own.patch {
                    self.look_out(site, &finding);
                }
                self.intervals += u64::from(self.sites[site].is_yet_to_tell(finding.start));
                self.file(site, &finding);
            }
            Note::Revised(site, finding, now) => self.revise(site, &finding, now),
            Note::Withheld => self.withheld += 1,
            Note::Closed(slot @ (start, ..)) => {
                let quiet = self.sites.iter().filter(|site| self.is_ready && site.is_yet_to_tell(start));
                self.intervals += quiet.count() as u64;
                self.file_the_quiet(slot);
            }
            Note::Learnt(lesson) => self.quiet.learn(lesson, self.sites.len()),
        }
    }

    fn move_site(&mut self, id: SiteId, area: Area) {
        let site = &mut self.sites[id];
        self.shown.remove(site.shown.area.bounds(), id);
        (site.shown, site.area) = (self.disclosure.show(&site.name, &area), area);
        self.expose(id);
    }

    /// Brings a site under the queries where it is shown, the standing ones too.
    fn expose(&mut self, id: SiteId) {
        let site = &mut self.sites[id];
        if !site.own.site {
            return;
        }
        self.shown.insert(site.shown.area.bounds(), id);
        for (table, standing) in &mut self.queries {
            if standing.query.area.bounds().intersects(site.shown.area.bounds())
                && standing.sample.has(&site.name)
                && let Err(at) = standing.sites.binary_search(&id)
            {
                standing.sites.insert(at, id);
                site.watch(table);
            }
        }
    }

    /// Files a finding for each site that is asked about and has none for this slot.
    fn file_the_quiet(&mut self, slot @ (start, ..): (Timestamp, Timestamp, f64)) {
        let mut watched: Vec<_> =
            self.queries.values().flat_map(|standing| &standing.sites).copied().collect();
        watched.sort_unstable();
        for site in watched {
            if !self.sites[site].history.ends_with(start) {
                self.file(site, &self.packing.complete(self.quiet.finding(site, self.sites.len(), slot)));
            }
        }
    }

    /// Adds a finding to the level of its patch, in place of any that it replaces.
    fn look_out(&mut self, id: SiteId, finding: &Finding) {
        if self.lookout.holds_other_than(finding.end) {
            self.lookout.settle(&self.leaf_names, &mut self.outbox);
        }
        let (Site { shown, history, .. }, end) = (&self.sites[id], finding.end);
        let since = finding.start + Span::from_millis(1)..=Timestamp::MAX;
        let replaced = history.ends_with(finding.start).then(|| history.ending(&since, &self.packing).last());
        let replaced = replaced.flatten().map(|it| self.packing.complete(it));
        for (sign, finding) in [(1.0, finding)].into_iter().chain(replaced.as_ref().map(|it| (-1.0, it))) {
            if self.disclosure.permits(finding.count) {
                let ratios = finding.ratios.iter().map(|&ratio| sign * shown.weigh(ratio));
                self.lookout.add(Patch::of(shown.area.centre()), end, ratios);
            }
        }
    }

    fn file(&mut self, id: SiteId, finding: &Finding) {
        let Site { watchers, own, .. } = &self.sites[id];
        let raised = finding.may_raise && own.site;
        let copies = watchers.len() + usize::from(raised);
        if !self.disclosure.permits(finding.count) {
            self.withheld += copies as u64;
        } else if copies > 0 {
            let addressees = watchers.iter().cloned().map(Some).chain(raised.then_some(None));
            for (table, report) in addressees.zip(std::iter::repeat_n(self.report(id, finding), copies)) {
                self.outbox.push_back(Upward::Report(RtData { table, ..report }));
            }
            self.answers += watchers.len() as u64;
            self.anomalies += u64::from(raised);
        }
        self.sites[id].history.push(finding, self.history, &self.packing);
    }

    fn revise(&mut self, id: SiteId, finding: &Finding, now: Timestamp) {
        let report = RtData { generated_at: now, ..self.report(id, finding) };
        let site = &mut self.sites[id];
        let asks = |table: &&TableId| self.queries.get(table).is_some_and(|it| it.query.start < finding.end);
        for table in site.watchers.iter().filter(asks) {
            if self.disclosure.permits(finding.count) {
                self.outbox
                    .push_back(Upward::Report(RtData { table: Some(table.clone()), ..report.clone() }));
                self.answers += 1;
            } else {
                self.withheld += 1;
            }
        }
        site.history.replace(finding, &self.packing);
    }

    /// Sends what the table has not had yet, and keeps its query standing.
    fn answer(&mut self, query: &Query) {
        let earlier = self.withdraw(&query.table);
        let mut sites = self.shown.meeting(query.area.bounds());
        let sample = Sample::of(sites.len());
        sites.retain(|&site| sample.has(&self.sites[site].name));
        let mut has_data = earlier.as_ref().is_some_and(|earlier| earlier.has_data);
        for &id in &sites {
            self.sites[id].watch(&query.table);
            let known = earlier.as_ref().filter(|earlier| earlier.sites.binary_search(&id).is_ok());
            let unsent = query.start + Span::from_millis(1)
                ..=known.map_or(Timestamp::MAX, |earlier| earlier.query.start);
            if unsent.is_empty() {
                continue;
            }
            let history = &self.sites[id].history;
            let quiet = self.quiet.slots(&unsent).filter(|&(start, ..)| !history.has(start));
            let quiet = quiet.map(|slot| self.quiet.finding(id, self.sites.len(), slot));
            for finding in
                history.ending(&unsent, &self.packing).chain(quiet).map(|it| self.packing.complete(it))
            {
                if !self.disclosure.permits(finding.count) {
                    self.withheld += 1;
                    continue;
                }
                let report = RtData { table: Some(query.table.clone()), ..self.report(id, &finding) };
                self.outbox.push_back(Upward::Report(report));
                self.answers += 1;
                has_data = true;
            }
        }
        if !has_data {
            self.outbox.push_back(Upward::NoData(query.table.clone(), self.excuse(&sites)));
        }
        self.queries.insert(query.table.clone(), Standing { query: query.clone(), sites, sample, has_data });
        self.progress.answered = self.progress.answered.max(query.serial);
        self.report_progress();
    }

    pub(crate) fn drop_queries(&mut self) {
        self.queries.clear();
        self.sites.iter_mut().for_each(|site| site.watchers.clear());
        self.outbox.retain(|message| matches!(message, Upward::Report(report) if report.table.is_none()));
        (self.progress.answered, self.lookout.is_heard) = (0, false);
    }

    /// From now on keeps to these limits. Standing queries were answered under others, and so are dropped.
    pub(super) fn limit(&mut self, disclosure: Disclosure) {
        self.drop_queries();
        self.disclosure = disclosure;
        (0..self.sites.len()).for_each(|site| self.move_site(site, self.sites[site].area.clone()));
    }

    pub(crate) fn report_progress(&mut self) {
        self.lookout.settle(&self.leaf_names, &mut self.outbox);
        self.outbox.pop_back_if(|last| matches!(last, Upward::Progress(_)));
        self.outbox.push_back(Upward::Progress(self.progress));
    }

    pub(super) fn count_into(&self, health: &mut Health) {
        (health.anomalies, health.answers, health.withheld) = (self.anomalies, self.answers, self.withheld);
        health.intervals = self.intervals;
    }

    /// Goes on from a saved account.
    pub(super) fn resume(&mut self, health: &Health) {
        (self.anomalies, self.answers, self.withheld) = (health.anomalies, health.answers, health.withheld);
        (self.intervals, self.is_ready) = (health.intervals, health.ready_at.is_some());
    }

    pub(super) fn save(&self, writer: &mut Writer) {
        writer.put("unit", &self.unit);
        writer.put("leaves", &self.leaves);
        writer.put("sites", &Unpacked(self));
    }

    /// Findings have a ratio for each leaf, and so do not outlive the leaves.
    pub(super) fn read_sites(&self, reader: &mut Reader<'_>) -> Result<Vec<SavedSite>, RestoreError> {
        reader.require("unit", &self.unit, "the kind of source")?;
        let leaves: Vec<LabelId> = reader.take("leaves")?;
        let same = leaves.iter().map(|&leaf| reader.label(leaf)).eq(self.leaves.iter().copied().map(Some));
        let mut sites: Vec<SavedSite> = reader.take("sites")?;
        sites.iter_mut().filter(|_| !same).for_each(|(.., findings)| findings.clear());
        Ok(sites)
    }

    pub(super) fn recall(&mut self, site: SiteId, findings: &[Finding]) {
        findings.iter().for_each(|finding| self.sites[site].history.push(finding, usize::MAX, &self.packing));
    }

    fn has_told(&self, site: &Site) -> bool {
        site.own.site && site.history.counts().any(|count| self.disclosure.permits(Some(count)))
    }

    fn withdraw(&mut self, table: &TableId) -> Option<Standing> {
        let standing = self.queries.remove(table)?;
        for &site in &standing.sites {
            self.sites[site].watchers.retain(|watcher| watcher != table);
        }
        Some(standing)
    }

    fn excuse(&self, sites: &[SiteId]) -> NoData {
        if !self.is_ready {
            NoData::Learning
        } else if sites.iter().all(|&site| self.disclosure.min_count > 0 && !self.has_told(&self.sites[site]))
        {
            // Also where there were always too few to tell of: that a site exists says that somebody was there.
            NoData::NotCovered
        } else if sites.iter().all(|&site| self.sites[site].history.is_empty()) {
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

/// A clerk's sites, each unpacked only while it is written.
struct Unpacked<'a>(&'a Clerk);

impl Serialize for Unpacked<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Clerk { sites, packing, .. }, ever) = (self.0, Timestamp::MIN..=Timestamp::MAX);
        let findings = |site: &Site| site.history.ending(&ever, packing).collect::<Vec<_>>();
        serializer.collect_seq(sites.iter().map(|site| (&site.name, &site.area, findings(site))))
    }
}

/// The site's name and the start in Unix seconds, with a fraction only where there is one.
fn report_id(site: &str, start: Timestamp) -> Name {
    let (seconds, millis) = (start.millis().div_euclid(1000), start.millis().rem_euclid(1000));
    if millis != 0 {
        return smol_str::format_smolstr!("{site}/{seconds}.{millis:03}");
    }
    let mut id = smol_str::SmolStrBuilder::new();
    [site, "/", itoa::Buffer::new().format(seconds)].into_iter().for_each(|part| id.push_str(part));
    id.finish()
}
