//! The agent for social posts.
//!
//! Posts are counted by author ([`voices`]), place and slot. A place's expected volume is its long-run share
//! of what the whole feed brings just now, which needs no daily rhythm. Hazard words ([`text`]) are rare
//! enough everywhere that they need no history at all; volume and new terms ([`terms`]) wait for a day of it.
//! A post with a vague place is counted in a circle that wide, apart from the cells. A post with no place, or
//! about a place elsewhere, only shows that the feed is up. One whose author is no witness, by its words or by a
//! name that is in the news ([`afar`]), counts as chatter. A deleted one is taken back ([`forgetting`]).

mod abroad;
mod afar;
mod burst;
mod circles;
mod counted;
mod forgetting;
mod judging;
mod remarks;
mod tally;
mod terms;
mod text;
mod voices;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use roundtable_ontology::{Area, Hearsay, Metres, Observation, Point, Span, Timestamp};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::abroad::Abroad;
use self::afar::Afar;
use self::burst::{Burst, Talks, Topic};
use self::counted::{Counted, Share};
use self::forgetting::Closed;
use self::remarks::{Remark, Remarks};
use self::tally::{Habit, Tally, relabel};
use self::terms::Terms;
use self::text::Words;
pub use self::text::{Cue, Gist, Language, Lexicon, LexiconError, Pair, Stance, WordList};
use self::voices::Voices;
use crate::Knowledge;
use crate::agent::{Detector, WRONG_KIND};
use crate::desk::quiet::{LONG, Lesson};
use crate::desk::{Desk, Packing, SiteId};
use crate::fading::Fading;
use crate::grid::{Cell, Grid};
use crate::saving::{Reader, RestoreError, Writer, saved_fields};
use crate::signature::strongest;
use crate::slots::Slots;

/// Hazard words are reported this soon, and the report is replaced as its slot fills.
const TICK: Span = Span::minutes(1);
const MIN_HISTORY: Span = Span::days(1);
/// How long "just now" is.
const JUST_NOW: Span = Span::minutes(45);
/// After this much evidence a place's posts are about an incident for a while, and hardly learnt from.
const HOT: f32 = 2.5;
/// The feed is taken to be down once this many posts have failed to come.
const MISSED_POSTS: f64 = 6.0;
/// New terms are looked for in districts of this many cells a side.
const DISTRICT_CELLS: f64 = 4.0;
/// A place vaguer than this is a region or a country, and says nothing about where.
const MAX_RADIUS: Metres = Metres(100_000.0);

#[derive(Debug, Serialize, Deserialize)]
struct Place {
    centre: Point,
    habit: Habit,
    hot_until: Timestamp,
}

#[derive(Debug)]
pub(crate) struct Posts {
    knowledge: Arc<Knowledge>,
    talks: Arc<Talks>,
    cells: Grid,
    districts: Grid,
    /// By how vague they are, 0 for a cell, and by where.
    sites: FxHashMap<(i32, Cell), SiteId>,
    places: Vec<Place>,
    voices: Voices,
    terms: Terms,
    habit: Habit,
    /// Posts without a topic just now, and posts with one.
    chatter: Fading,
    remarks: Remarks,
    /// The times of the first post and the latest.
    heard: Option<(Timestamp, Timestamp)>,
    slots: Slots,
    tallies: FxHashMap<SiteId, Tally>,
    /// Places with hazard words that are not reported yet, and when they will be.
    urgent: BTreeSet<SiteId>,
    tick: Option<Timestamp>,
    /// The ends of the latest slots in which the feed was up, with the posts that it was bringing in a slot.
    live_slots: VecDeque<(Timestamp, f64)>,
    counted: Counted,
    closed: Closed,
    afar: Afar,
    abroad: Abroad,
}

impl Detector for Posts {
    const FOLLOWS_FEED: bool = true;

    fn packing(&self) -> Packing {
        let talks = Arc::clone(&self.talks);
        Packing::by_formula(Box::new(move |finding| talks.ratios(&Burst::plain(finding))))
    }

    fn observe(&mut self, observation: Observation, desk: &mut Desk) -> Result<(), &'static str> {
        let post = match observation {
            Observation::Post(post) => post,
            Observation::Deletion(deletion) => {
                self.delete(&deletion);
                return Ok(());
            }
            _ => return Err(WRONG_KIND),
        };
        let (now, slot) = (post.time, self.knowledge.settings.posts_slot);
        self.slots.admit(now, slot)?;
        self.heard = Some(self.heard.map_or((now, now), |(first, last)| (first, last.max(now))));
        if post.hearsay == Some(Hearsay::Elsewhere) {
            return Err("elsewhere");
        }
        let point = post.point.filter(|point| point.lat() != 0.0 || point.lon() != 0.0).ok_or("no place")?;
        let words = Words::of(&post.text);
        let gist = self.knowledge.lexicon.read_words(&words, &self.knowledge.labels);
        let is_witness = gist.stance.is_none_or(Stance::is_witness) && !self.afar.is_named_in(&words, now);
        let lists = if is_witness { gist.causes(&self.knowledge) } else { Vec::new() };
        let (lists, claims) = self.voices.hear(&post, words.plain(), lists)?;
        self.afar.learn(&gist, now);
        let site = self.site(point, post.radius, desk)?;

        let district = self.districts.cell(point);
        let new_term = is_witness && self.terms.count(district, words.plain(), now) && self.has_history(now);
        let topics: Vec<Topic> = lists.into_iter().map(Some).chain(new_term.then_some(None)).collect();
        let slot_end = self.slots.end.unwrap_or(now);
        let is_revocable =
            self.counted.add(&post, || Share { site, slot_end, topics: topics.clone(), claims });
        let tally = self.tallies.entry(site).or_default();
        tally.authors += 1;
        tally.irrevocable += u32::from(!is_revocable);
        if topics.is_empty() {
            self.chatter.add(f64::from(desk.owns(site)), now, JUST_NOW);
        } else {
            let (radius, post, is_foreign) = (post.radius, counted::mark(&post.id), !desk.owns(site));
            topics.iter().for_each(|&topic| {
                self.remarks.add(Remark { time: now, point, radius, topic, post, is_foreign })
            });
            tally.remarks.push(topics);
            self.urgent.insert(site);
            self.tick.get_or_insert(now.max(self.slots.worked).floor(TICK) + TICK);
        }
        Ok(())
    }

    fn next_deadline(&self) -> Option<Timestamp> {
        self.tick.into_iter().chain(self.slots.end).chain(self.closed.due).min()
    }

    fn work(&mut self, now: Timestamp, desk: &mut Desk) {
        if self.closed.due == Some(now) {
            return self.revise(now, desk);
        }
        let Some(end) = self.slots.end else { return };
        let slot = self.knowledge.settings.posts_slot;
        self.remarks.forget_before(now - JUST_NOW);
        (self.tick, self.slots.worked) = (None, now);
        if now == end {
            self.pool(end, 0, desk);
        }
        let (urgent, volume) = (std::mem::take(&mut self.urgent), self.volume(now));
        let mut due: Vec<_> =
            if now < end { urgent.into_iter().collect() } else { self.tallies.keys().copied().collect() };
        due.sort_unstable();
        for site in due {
            let tally = self.tallies.get(&site).map(|tally| tally.without_fewer_than(desk.min_count()));
            // That a report comes early would itself tell of a remark that must not be told.
            if now < end
                && desk.min_count() > 1
                && tally.as_ref().is_some_and(|tally| tally.remarks.is_empty())
            {
                desk.withhold();
                continue;
            }
            let usual = self.usual(site, tally.as_deref(), (end - slot, now), volume, desk);
            let finding = self.judge(site, tally.as_deref(), (end - slot, now), &usual);
            if let Some(tally) =
                self.tallies.get(&site).filter(|it| now == end && it.authors > it.irrevocable)
            {
                self.closed.keep(site, (end - slot, end), tally.clone(), usual);
            }
            if strongest(&finding.ratios) >= HOT && now == end {
                self.places[site].hot_until = end + JUST_NOW;
            }
            desk.file(site, finding);
        }
        if now == end {
            self.close_slot(end, volume, desk);
            self.forget_old(end);
        }
    }

    fn save(&self, writer: &mut Writer) {
        writer.put("cell_m", &self.knowledge.settings.cell_m);
        self.put_fields(writer);
        writer.put("afar", &self.afar);
        writer.put("abroad", &self.abroad);
    }

    fn restore(
        &mut self,
        reader: &mut Reader<'_>,
        known: &Knowledge,
        desk: &mut Desk,
    ) -> Result<(), RestoreError> {
        reader.require("cell_m", &known.settings.cell_m, "`cell_m`")?;
        self.take_fields(reader)?;
        self.afar = reader.take_if_there("afar")?;
        self.abroad = reader.take_if_there("abroad")?;
        self.abroad.relabel(reader);
        let open_end = self.slots.end;
        self.slots.resume(known.settings.posts_slot);
        self.resume_counted(open_end, reader);
        self.habit.relabel(reader);
        self.places.iter_mut().for_each(|place| place.habit.relabel(reader));
        self.tallies.values_mut().for_each(|tally| tally.relabel(reader));
        self.remarks.retain_topics(|topic| relabel(topic, reader));
        desk.teach(self.lesson(0..self.places.len(), desk));
        Ok(())
    }
}

impl Posts {
    saved_fields!(
        sites, places, voices, terms, habit, chatter, remarks, heard, slots, tallies, urgent, tick,
        live_slots, counted, closed
    );

    pub(crate) fn new(knowledge: &Arc<Knowledge>) -> Self {
        Self {
            knowledge: Arc::clone(knowledge),
            talks: Arc::new(Talks::new(knowledge)),
            cells: Grid::new(knowledge.settings.cell_m),
            districts: Grid::new(knowledge.settings.cell_m * DISTRICT_CELLS),
            sites: FxHashMap::default(),
            places: Vec::new(),
            voices: Voices::default(),
            terms: Terms::default(),
            habit: Habit::default(),
            chatter: Fading::default(),
            remarks: Remarks::default(),
            heard: None,
            slots: Slots::default(),
            tallies: FxHashMap::default(),
            urgent: BTreeSet::new(),
            tick: None,
            live_slots: VecDeque::new(),
            counted: Counted::default(),
            closed: Closed::default(),
            afar: Afar::default(),
            abroad: Abroad::default(),
        }
    }

    /// The cell of an exact post, or the circle of a vague one. Circles come in sizes that double, and their
    /// centres snap to a grid of half their radius, so that posts from about the same place share one.
    fn site(&mut self, point: Point, radius: Metres, desk: &mut Desk) -> Result<SiteId, &'static str> {
        let settings = &self.knowledge.settings;
        if radius > MAX_RADIUS {
            return Err("place too vague");
        }
        let vagueness = if radius > settings.cell_m * 0.5 {
            (4.0 * radius.0 / settings.cell_m.0).log2().round() as i32
        } else {
            0
        };
        let spacing =
            if vagueness == 0 { settings.cell_m } else { settings.cell_m * (2f64.powi(vagueness) / 8.0) };
        let grid = if vagueness == 0 { &self.cells } else { &Grid::new(spacing) };
        let cell = grid.cell(point);
        if let Some(&site) = self.sites.get(&(vagueness, cell)) {
            return Ok(site);
        } else if self.places.len() >= settings.max_cells {
            return Err("beyond `max_cells`");
        }
        let (name, area) = match vagueness {
            0 => (cell.name(), grid.area(cell)),
            _ => {
                let circle =
                    Area::circle(grid.area(cell).centre(), radius.max(spacing * 2.0) + spacing * 0.5);
                (
                    smol_str::format_smolstr!("{}~{vagueness}", cell.name()),
                    circle.map_err(|_| "place too vague")?,
                )
            }
        };
        self.places.push(Place { centre: area.centre(), habit: Habit::default(), hot_until: Timestamp::MIN });
        let site = desk.open_site(name, area);
        self.sites.insert((vagueness, cell), site);
        Ok(site)
    }

    fn has_history(&self, now: Timestamp) -> bool {
        self.heard.is_some_and(|(first, _)| now - first >= MIN_HISTORY)
    }

    /// How many posts without a topic the whole feed is bringing in a slot.
    fn volume(&self, now: Timestamp) -> f64 {
        self.all_chatter(now) * self.knowledge.settings.posts_slot.ratio(JUST_NOW)
    }

    /// What is expected where nobody posts, now that these places have changed.
    fn lesson(&self, changed: impl Iterator<Item = SiteId>, desk: &Desk) -> Lesson {
        Lesson {
            all: self.habit.posts.and(self.abroad.habit.posts, LONG),
            unseen: (desk.owned() + self.abroad.places) as isize - self.places.len() as isize,
            places: changed.map(|site| (site, self.places[site].habit.posts)).collect(),
            live_slots: self.live_slots.clone(),
            slot: self.knowledge.settings.posts_slot,
        }
    }

    fn close_slot(&mut self, end: Timestamp, volume: f64, desk: &mut Desk) {
        desk.close_slot((end - self.knowledge.settings.posts_slot, end), volume);
        let mut tallies: Vec<_> = self.tallies.drain().collect();
        tallies.sort_unstable_by_key(|&(site, _)| site);
        for (site, tally) in &tallies {
            let place = &mut self.places[*site];
            // One remark alone must be learnt from in full, or no topic would ever seem usual.
            let hot = place.hot_until > end && (place.hot_until < end + JUST_NOW || tally.remarks.len() > 1);
            let weight = if hot { 0.1 } else { 1.0 };
            place.habit.learn(tally, weight, end);
            if desk.owns(*site) {
                self.habit.learn(tally, weight, end);
            }
        }
        self.pool(end, 1, desk);
        let settings = &self.knowledge.settings;
        if self.has_history(end) {
            desk.set_ready();
            self.live_slots.drain(..self.live_slots.len().saturating_sub(settings.history - 1));
            self.live_slots.push_back((end, volume));
        }
        desk.teach(self.lesson(tallies.iter().map(|&(site, _)| site), desk));
        if end == end.floor(Span::hours(1)) {
            self.voices.forget(end);
            self.afar.forget(end);
        }
        // Silence is not evidence: once the feed seems down, no slot is reported on until a post comes.
        let last = self.heard.map(|(_, last)| last).max(self.abroad.heard).unwrap_or(end);
        let silent = end + settings.posts_slot - last;
        let is_up =
            silent <= JUST_NOW && self.volume(last) * (end - last).ratio(settings.posts_slot) < MISSED_POSTS;
        self.slots.end = is_up.then(|| end + settings.posts_slot);
    }
}
