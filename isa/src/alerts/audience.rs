//! One table that is asking, and what it has been told.

use std::collections::BTreeMap;

use roundtable_ontology::{Interval, LabelTree, Metres, Name, Query, Span, Timestamp};

use super::BEAT;
use super::register::Register;
use super::statement::{Statement, ratios};
use super::warning::Warning;

/// A table first asks about its anomaly's interval and four more before it. So this last share is what it is about.
const OWN_SHARE: f64 = 0.2;
/// A table ends its incident once it has heard nothing of it for a lull, which lasts up to twelve hours.
const AFTERMATH: Span = Span::hours(13);
/// A table asks up to about twice its box's size beyond that, and a little way even around a point.
const OWN_MARGIN: f64 = 2.5;
const MIN_OWN_MARGIN: Metres = Metres(2000.0);
/// Tables that merge hold one forecast between them, since it has one name.
const FORECAST: &str = "forecast";

#[derive(Debug)]
pub(super) struct Audience {
    query: Query,
    /// When it first asked, and from when on its matter dates.
    came_at: Timestamp,
    about: Timestamp,
    told: BTreeMap<Name, Statement>,
    /// Whether it is to be told again at the next beat, although nothing may have changed.
    pub(super) is_waiting: bool,
}

impl Audience {
    pub(super) fn new(query: Query, now: Timestamp) -> Self {
        let about = now - (now - query.start).max(Span::ZERO) * OWN_SHARE;
        Self { query, came_at: now, about, told: BTreeMap::new(), is_waiting: false }
    }

    pub(super) fn ask_again(&mut self, query: Query) {
        self.query = query;
    }

    pub(super) fn has_heard_nothing(&self) -> bool {
        self.told.is_empty()
    }

    /// Whether it is the table of this sighting, and not one about something else that happens there. Only its own is
    /// told the whole: an accident in a storm would pass for a part of the storm if its table held all that evidence.
    pub(super) fn follows(&self, warning: &Warning) -> bool {
        let (asked, seen) = (self.query.area.bounds(), &warning.bounds);
        let margin = (seen.width().max(seen.height()) * OWN_MARGIN).max(MIN_OWN_MARGIN);
        warning.sighting.as_ref().is_some_and(|sighting| self.told.contains_key(&sighting.name))
            || (asked.contains(seen) && seen.padded(margin).contains(asked))
    }

    /// What it has not been told yet.
    pub(super) fn news(&mut self, register: &Register, now: Timestamp, tree: &LabelTree) -> Vec<Statement> {
        let here: Vec<_> = register
            .warnings()
            .filter(|it| it.from < it.until && it.until > self.query.start && it.meets(&self.query.area))
            .collect();
        let mut news = Vec::from_iter(self.forecast(&here, now, tree));
        self.is_waiting = here.iter().any(|warning| warning.from > now);
        for warning in here {
            news.extend(self.sighting(warning, now, tree));
            news.extend(self.aftermath(warning, now));
        }
        news.retain(|statement| match self.told.get(&statement.name) {
            Some(told) if told.as_of >= statement.as_of => {
                // Only a later version replaces a report.
                self.is_waiting |= told.as_of == now && told != statement;
                false
            }
            _ => true,
        });
        self.told.extend(news.iter().map(|statement| (statement.name.clone(), statement.clone())));
        news
    }

    /// All warnings that were in force for its matter, as one. It is not renewed for the passing of time alone, which
    /// a table would take for word that its incident is over.
    fn forecast(&self, here: &[&Warning], now: Timestamp, tree: &LabelTree) -> Option<Statement> {
        let counts = |it: &&&Warning| {
            it.from <= now && it.until > if it.is_called_off { self.came_at } else { self.about }
        };
        let weighed: Vec<_> = here.iter().filter(counts).map(|&warning| (warning, warning.weight)).collect();
        let all = || weighed.iter().map(|(warning, _)| warning);
        let bounds = all().map(|warning| warning.bounds).reduce(|a, b| a.union(&b))?;
        let from = all().map(|warning| warning.from).min()?.max(self.query.start);
        let until = all().map(|warning| warning.until).max()?.min(now);
        let (interval, ratios) = (Interval::between(from, until), ratios(&weighed, tree));
        let is_told =
            self.told.get(FORECAST).is_some_and(|told| (told.bounds, &told.ratios) == (bounds, &ratios));
        (!is_told).then(|| Statement { name: FORECAST.into(), bounds, interval, ratios, as_of: now })
    }

    /// A sighting as far as it has lasted. One that was over before the table came would be announced a second time.
    fn sighting(&self, warning: &Warning, now: Timestamp, tree: &LabelTree) -> Option<Statement> {
        let sighting = warning.sighting.as_ref()?;
        let raised_at = sighting.raised_at.filter(|_| self.follows(warning))?;
        let as_of = match warning.is_in_force(now) {
            true => raised_at,
            false => self.told.contains_key(&sighting.name).then_some(warning.until)?,
        };
        Some(Statement {
            name: sighting.name.clone(),
            bounds: warning.bounds,
            interval: Interval::since(warning.from),
            ratios: ratios(&[(warning, sighting.weight)], tree),
            as_of,
        })
    }

    /// Word that a sighting is over, which speaks for and against nothing. Without it the table would take the
    /// source to have fallen silent, and wait for hours.
    fn aftermath(&mut self, warning: &Warning, now: Timestamp) -> Option<Statement> {
        let sighting = warning.sighting.as_ref().filter(|it| it.raised_at.is_some())?;
        let is_recent = warning.until <= now && now - warning.until < AFTERMATH;
        self.is_waiting |= is_recent;
        is_recent.then(|| Statement {
            name: smol_str::format_smolstr!("{}/over", sighting.name),
            bounds: warning.bounds,
            interval: Interval::since(warning.until),
            ratios: Vec::new(),
            as_of: now.floor(BEAT).max(warning.until),
        })
    }
}
