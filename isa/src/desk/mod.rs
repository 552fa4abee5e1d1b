//! Where a detector works: its time, its sites, and the way to the [`Clerk`], who keeps its findings and does the
//! talking.
//!
//! All that the clerk learns comes as a [`Note`]. Usually it sits at the desk and takes each at once. Where it has
//! left, the notes pile up to be fetched, and the detector can run ahead on another thread.

mod clerk;
mod finding;
mod history;
mod lookout;
pub(crate) mod quiet;
mod sample;

use roundtable_ontology::{Area, Bounds, BoundsIndex, Name, Patch, Span, Timestamp};
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::clerk::Clerk;
pub(crate) use self::finding::{Ending, Finding, Ratios};
pub(crate) use self::history::Packing;
use self::quiet::Lesson;
use crate::health::Vitals;
use crate::saving::{Reader, RestoreError, Writer};
use crate::signature::strongest;
use crate::{Disclosure, Health, Knowledge, Moment, Territory};

/// What ended longer ago than this is learnt from, and raises nothing. By default a table ends after as long
/// without a word.
pub(crate) const OLD_NEWS: Span = Span::hours(3);

/// A site's position among the desk's sites, which count from 0 in the order of their opening.
pub(crate) type SiteId = usize;

/// What an agent has found while its [`Clerk`] was away.
#[derive(Debug, Default)]
pub struct Notes(Vec<Note>);

impl Notes {
    /// How many there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// What of a site is the agent's own, where its source is spread over several.
#[derive(Clone, Copy, Debug)]
struct Ownership {
    site: bool,
    /// The patch that it lies in.
    patch: bool,
}

#[derive(Debug)]
enum Note {
    Opened(Name, Area, Ownership),
    Moved(SiteId, Area, Ownership),
    /// The agent knows what is normal, at least somewhere.
    Ready,
    /// It is an anomaly if it may raise one.
    Found(SiteId, Finding),
    /// A finding that was complete is replaced at this time.
    Revised(SiteId, Box<Finding>, Timestamp),
    /// A report was kept back.
    Withheld,
    /// A slot with this start, end and volume is over, and nothing came from the sites that have no finding for it.
    Closed((Timestamp, Timestamp, f64)),
    Learnt(Lesson),
}

#[derive(Debug)]
pub(crate) struct Desk {
    anomaly: f32,
    min_count: u32,
    now: Timestamp,
    areas: Vec<Area>,
    index: BoundsIndex<SiteId>,
    territory: Option<Box<dyn Territory>>,
    /// The sites that it follows only as the neighbours of its own.
    foreign: FxHashSet<SiteId>,
    pub(crate) vitals: Vitals,
    pub(crate) clerk: Clerk,
    /// Set once the clerk has left. One who knows of nothing then sits in its place.
    pile: Option<Notes>,
}

impl Desk {
    pub(crate) fn new(clerk: Clerk, knowledge: &Knowledge) -> Self {
        Self {
            anomaly: knowledge.settings.anomaly as f32,
            min_count: 0,
            now: Timestamp::MIN,
            areas: Vec::new(),
            index: BoundsIndex::default(),
            territory: None,
            foreign: FxHashSet::default(),
            vitals: Vitals::default(),
            clerk,
            pile: None,
        }
    }

    /// How far the agent's time has come.
    pub(crate) fn now(&self) -> Timestamp {
        self.now
    }

    pub(crate) fn set_time(&mut self, now: Timestamp) {
        self.now = self.now.max(now);
        self.clerk.set_time(now);
    }

    /// Notes that the agent knows what is normal, at least somewhere.
    pub(crate) fn set_ready(&mut self) {
        if self.vitals.health.ready_at.is_none() {
            self.vitals.health.ready_at = Some(self.now);
            self.note(Note::Ready);
        }
    }

    pub(crate) fn open_site(&mut self, name: Name, area: Area) -> SiteId {
        let site = self.areas.len();
        self.index.insert(area.bounds(), site);
        self.areas.push(area.clone());
        if self.territory.as_ref().is_some_and(|territory| !territory.owns(&name, &area)) {
            self.foreign.insert(site);
        }
        let ownership = self.ownership(site);
        self.note(Note::Opened(name, area, ownership));
        site
    }

    pub(crate) fn confine(&mut self, territory: Box<dyn Territory>) {
        self.territory = Some(territory);
    }

    pub(crate) fn owns(&self, site: SiteId) -> bool {
        !self.foreign.contains(&site)
    }

    fn ownership(&self, site: SiteId) -> Ownership {
        let middle = || Patch::of(self.areas[site].centre()).area().centre();
        Ownership {
            site: self.owns(site),
            patch: self.territory.as_ref().is_none_or(|it| it.holds(middle())),
        }
    }

    /// How many sites are its own.
    pub(crate) fn owned(&self) -> usize {
        self.areas.len() - self.foreign.len()
    }

    /// Gives the agents of the other regions, if there are any, its share in a figure, and returns theirs.
    pub(crate) fn pool<T: Serialize + DeserializeOwned>(
        &mut self,
        time: Timestamp,
        step: i64,
        own: &T,
    ) -> Vec<T> {
        let Some(territory) = &mut self.territory else { return Vec::new() };
        let mut share = Vec::new();
        let written = ciborium::into_writer(own, &mut share);
        debug_assert!(written.is_ok());
        let theirs = territory.pool(Moment { time, step }, share);
        theirs.iter().filter_map(|share| ciborium::from_reader(share.as_slice()).ok()).collect()
    }

    pub(crate) fn pass(&mut self, time: Timestamp) {
        self.territory.iter_mut().for_each(|territory| territory.pass(time));
    }

    /// Gives a site another area.
    pub(crate) fn move_site(&mut self, site: SiteId, area: Area) {
        self.index.remove(self.areas[site].bounds(), site);
        self.index.insert(area.bounds(), site);
        self.areas[site] = area.clone();
        self.note(Note::Moved(site, area, self.ownership(site)));
    }

    pub(crate) fn area(&self, site: SiteId) -> &Area {
        &self.areas[site]
    }

    /// The sites whose boxes meet `bounds`.
    pub(crate) fn sites_in(&self, bounds: &Bounds) -> Vec<SiteId> {
        self.index.meeting(bounds)
    }

    /// The fewest that a report may tell of.
    pub(crate) fn min_count(&self) -> u32 {
        self.min_count
    }

    pub(crate) fn limit(&mut self, disclosure: Disclosure) {
        self.min_count = disclosure.min_count;
        self.clerk.limit(disclosure);
    }

    /// Has a finding kept, raised if it is an anomaly, and passed to the tables that are asking. It replaces an
    /// earlier one with the same start.
    pub(crate) fn file(&mut self, site: SiteId, mut finding: Finding) {
        // Daily readings are often published a day late.
        let is_news = || self.now - finding.end <= OLD_NEWS.max((finding.end - finding.start) * 2.0);
        finding.may_raise = finding.may_raise && strongest(&finding.ratios) >= self.anomaly && is_news();
        self.note(Note::Found(site, finding));
    }

    /// Replaces a finding that is complete already, and has the tables told that are asking. It raises nothing.
    pub(crate) fn revise(&mut self, site: SiteId, finding: Finding, now: Timestamp) {
        self.note(Note::Revised(site, Box::new(finding), now));
    }

    /// Counts a report that the detector has kept back.
    pub(crate) fn withhold(&mut self) {
        self.note(Note::Withheld);
    }

    /// Ends a slot in which the feed was bringing `volume`. The sites that have no finding for it were [`quiet`].
    pub(crate) fn close_slot(&mut self, (start, end): (Timestamp, Timestamp), volume: f64) {
        self.note(Note::Closed((start, end, volume)));
    }

    /// Changes what is expected of quiet sites.
    pub(crate) fn teach(&mut self, lesson: Lesson) {
        self.note(Note::Learnt(lesson));
    }

    fn note(&mut self, note: Note) {
        match &mut self.pile {
            Some(Notes(pile)) => pile.push(note),
            None => self.clerk.take_note(note),
        }
    }

    /// Lets the clerk leave, unless it has.
    pub(crate) fn send_clerk_away(&mut self) -> Option<Clerk> {
        let stand_in = self.clerk.stand_in();
        self.pile.is_none().then(|| {
            self.pile = Some(Notes::default());
            std::mem::replace(&mut self.clerk, stand_in)
        })
    }

    pub(crate) fn take_notes(&mut self) -> Notes {
        let fresh = |pile: &Notes| Notes(Vec::with_capacity(pile.len()));
        self.pile.as_mut().map(|pile| std::mem::replace(pile, fresh(pile))).unwrap_or_default()
    }

    pub(crate) fn health(&self) -> Health {
        self.clerk.complete(self.vitals.health_at(self.now))
    }

    pub(crate) fn save(&self, writer: &mut Writer) {
        self.clerk.save(writer);
        writer.put("watermark", &self.now);
        let mut vitals = self.vitals.clone();
        self.clerk.count_into(&mut vitals.health);
        writer.put("vitals", &vitals);
        writer.put("lookout", &self.clerk.lookout);
    }

    /// Fills a new desk.
    pub(crate) fn restore(&mut self, reader: &mut Reader<'_>) -> Result<(), RestoreError> {
        for (name, area, findings) in self.clerk.read_sites(reader)? {
            let site = self.open_site(name, area);
            self.clerk.recall(site, &findings);
        }
        self.set_time(reader.take("watermark")?);
        self.vitals = reader.take("vitals")?;
        self.clerk.lookout = reader.take_if_there("lookout")?;
        self.clerk.resume(&self.vitals.health);
        Ok(())
    }
}
