//! The likelihood of one place's posts in one slot, under each label.
//!
//! An incident adds posts at some rate within its signature's range, and each uses the label's word lists
//! with the signature's shares. Against a Poisson background, a post then multiplies the likelihood ratio by
//! `1 + extra rate of its topic / usual rate of its topic`, and the posts that did not come divide it.
//! Volume is judged apart from words, as an overdispersed count, since it varies far more than chance.

use roundtable_ontology::{LabelId, Span};
use serde::{Deserialize, Serialize};

use crate::desk::{Finding, Ratios};
use crate::{Knowledge, Talk};

/// Where people post a lot, an incident adds at least these multiples of the usual volume.
const RELATIVE_RATES: [f64; 3] = [0.05, 0.2, 1.0];
/// The share of a box's places from which nobody posts about the incident.
const UNHEARD: f32 = 0.3;
/// The share of an incident's posts that have a term that is new there, and no hazard word.
const NEW_TERM_SHARE: f64 = 0.05;
/// People echo each other, so the rarity of a post counts with this power, and for at most this much. It is
/// taken as if its topic had the main share. How well its topic suits the label then counts in full.
const TEMPER: f64 = 0.6;
const MAX_POST: f64 = 3.8;
const MAIN_SHARE: f64 = 0.5;
/// The share of a box's places in which the volume itself rises clearly, and the most that this counts.
const LOUD: f64 = 0.2;
const MAX_VOLUME: f64 = 7.0;

/// A word list, or `None` for terms that are new in the area.
pub(super) type Topic = Option<LabelId>;

/// How many posts on a topic are to be expected: by the long run, and by what is said elsewhere just now.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Background {
    pub(super) topic: Topic,
    pub(super) usual: f64,
    pub(super) elsewhere: f64,
}

/// One place in one slot.
#[derive(Debug)]
pub(super) struct Burst {
    /// How much of the slot has passed.
    pub(super) length: Span,
    pub(super) authors: u32,
    pub(super) expected: f64,
    /// Whether there is enough history to trust `expected`.
    pub(super) knows_volume: bool,
    /// For each post that has topics, their backgrounds.
    pub(super) remarks: Vec<Vec<Background>>,
}

impl Burst {
    /// The one behind a plain finding, in which nobody spoke of any topic.
    pub(super) fn plain(finding: &Finding) -> Self {
        let (length, authors) = (finding.end - finding.start, finding.observed as u32);
        Self { length, authors, expected: finding.expected, knows_volume: true, remarks: Vec::new() }
    }

    /// How many authors had no topic, if that says anything.
    fn telling_volume(&self) -> Option<f64> {
        Some(f64::from(self.authors) - self.remarks.len() as f64)
            .filter(|&seen| self.knows_volume && seen >= 2.0)
    }

    /// The likelihood ratio of the words, if the incident adds posts at one of these rates.
    fn words(&self, talk: &Talk, rates: [f64; 3]) -> f32 {
        let heard = |(rate, relative): (f64, f64)| {
            (self.words_at(talk, rate.max(relative * self.expected)).min(50.0) as f32).exp()
        };
        let heard: f32 = rates.into_iter().zip(RELATIVE_RATES).map(heard).sum();
        UNHEARD + (1.0 - UNHEARD) * heard / rates.len() as f32
    }

    /// The log-likelihood ratio of the words, if the incident adds `extra` posts.
    fn words_at(&self, talk: &Talk, extra: f64) -> f64 {
        let share = |topic: Topic| match topic {
            Some(list) => {
                talk.words.iter().find(|(label, _)| *label == list).map_or(0.0, |&(_, share)| share)
            }
            None => NEW_TERM_SHARE,
        };
        let evidence = |of: &Background| {
            let background = if talk.wide { of.usual } else { of.usual.max(of.elsewhere) };
            let rare = (TEMPER * (extra * MAIN_SHARE / background).ln_1p()).min(MAX_POST);
            rare + (share(of.topic) / MAIN_SHARE).ln()
        };
        let post = |topics: &Vec<Background>| topics.iter().map(evidence).fold(0.0, f64::max);
        let worded: f64 = talk.words.iter().map(|&(_, share)| share).sum();
        self.remarks.iter().map(post).sum::<f64>() - TEMPER * extra * worded.min(1.0)
    }

    /// The likelihood ratio of the number of authors with no topic, by how many posts the incident adds.
    ///
    /// Usually it is negative binomial of order 4, so its mean varies by half. In a burst it is geometric, since
    /// nothing but its mean is known.
    fn volume(&self, seen: f64) -> impl Fn(f64) -> f64 {
        let log_chance = move |order: f64, mean: f64| {
            seen * (mean / (mean + order)).ln() + order * (order / (mean + order)).ln()
        };
        let usual = ((seen + 1.0) * (seen + 2.0) * (seen + 3.0) / 6.0).ln() + log_chance(4.0, self.expected);
        move |extra| {
            let burst = log_chance(1.0, 3.0 * self.expected + extra);
            1.0 - LOUD + LOUD * (TEMPER * (burst - usual)).min(MAX_VOLUME).exp()
        }
    }
}

/// How people talk about each leaf.
#[derive(Debug)]
pub(super) struct Talks {
    of_leaves: Vec<Option<Talk>>,
    cell_km2: f64,
    slot: Span,
    /// The ratios of a whole slot with no topic and at most one author, and the expected volume below which they hold.
    /// That is most of what tables ask about.
    hush: (Ratios, f64),
}

impl Talks {
    pub(super) fn new(Knowledge { signatures, settings, .. }: &Knowledge) -> Self {
        let mut talks = Self {
            of_leaves: signatures.iter().map(|signature| signature.posts.clone()).collect(),
            cell_km2: (settings.cell_m.0 / 1e3).powi(2),
            slot: settings.posts_slot,
            hush: (Ratios::new(), 0.0),
        };
        let rates = talks.of_leaves.iter().flatten().map(|talk| talks.rates(talk, talks.slot));
        let limits = rates
            .flat_map(|rates| rates.into_iter().zip(RELATIVE_RATES))
            .map(|(rate, relative)| rate / relative);
        let hush =
            Burst { length: talks.slot, authors: 0, expected: 0.0, knows_volume: true, remarks: Vec::new() };
        talks.hush = (talks.ratios(&hush), limits.fold(f64::INFINITY, f64::min) * 0.999);
        talks
    }

    /// The log-likelihood ratio for each leaf.
    pub(super) fn ratios(&self, burst: &Burst) -> Ratios {
        let (seen, (hush, limit)) = (burst.telling_volume(), &self.hush);
        if seen.is_none() && burst.remarks.is_empty() && burst.length == self.slot && burst.expected < *limit
        {
            return Ratios::from_slice(hush);
        }
        let volume = seen.map(|seen| burst.volume(seen));
        let log_ratio = |talk: &Talk| {
            let rates = self.rates(talk, burst.length);
            (burst.words(talk, rates) * volume.as_ref().map_or(1.0, |volume| volume(rates[1]) as f32)).ln()
        };
        self.of_leaves.iter().map(|talk| talk.as_ref().map_or(0.0, log_ratio)).collect()
    }

    /// How many posts an incident adds to a cell in this time: few, some, or many.
    fn rates(&self, talk: &Talk, length: Span) -> [f64; 3] {
        let exposure = self.cell_km2 * length.as_hours();
        let (low, high) = (talk.per_hour.low() * exposure, talk.per_hour.high() * exposure);
        [low, (low * high).sqrt(), high]
    }
}
