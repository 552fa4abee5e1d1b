//! The likelihood of one place's posts in one slot, under each label.
//!
//! An incident adds posts at some rate within its signature's range, and each uses the label's word lists
//! with the signature's shares. Against a Poisson background, a post then multiplies the likelihood ratio by
//! `1 + extra rate of its topic / usual rate of its topic`, and the posts that did not come divide it.
//! Volume is judged apart from words, as an overdispersed count, since it varies far more than chance.

use roundtable_ontology::LabelId;
use serde::{Deserialize, Serialize};

use crate::Talk;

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
    /// The square kilometres times hours in which an incident would add posts.
    pub(super) exposure: f64,
    pub(super) authors: u32,
    pub(super) expected: f64,
    /// Whether there is enough history to trust `expected`.
    pub(super) knows_volume: bool,
    /// For each post that has topics, their backgrounds.
    pub(super) remarks: Vec<Vec<Background>>,
}

impl Burst {
    pub(super) fn log_ratio(&self, talk: &Talk) -> f32 {
        let (low, high) = (talk.per_hour.low() * self.exposure, talk.per_hour.high() * self.exposure);
        let rates = [low, (low * high).sqrt(), high];
        let heard = |(rate, relative): (f64, f64)| {
            (self.words(talk, rate.max(relative * self.expected)).min(50.0) as f32).exp()
        };
        let heard: f32 = rates.into_iter().zip(RELATIVE_RATES).map(heard).sum();
        let words = UNHEARD + (1.0 - UNHEARD) * heard / rates.len() as f32;
        (words * self.volume(rates[1]) as f32).ln()
    }

    /// The log-likelihood ratio of the words, if the incident adds `extra` posts.
    fn words(&self, talk: &Talk, extra: f64) -> f64 {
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

    /// The likelihood ratio of the number of authors with no topic, if the incident adds `extra` posts.
    ///
    /// Usually it is negative binomial of order 4, so its mean varies by half. In a burst it is geometric, since
    /// nothing but its mean is known.
    fn volume(&self, extra: f64) -> f64 {
        let seen = f64::from(self.authors) - self.remarks.len() as f64;
        if !self.knows_volume || seen < 2.0 {
            return 1.0;
        }
        let log_chance = |order: f64, mean: f64| {
            seen * (mean / (mean + order)).ln() + order * (order / (mean + order)).ln()
        };
        let usual = ((seen + 1.0) * (seen + 2.0) * (seen + 3.0) / 6.0).ln() + log_chance(4.0, self.expected);
        let burst = log_chance(1.0, 3.0 * self.expected + extra);
        1.0 - LOUD + LOUD * (TEMPER * (burst - usual)).min(MAX_VOLUME).exp()
    }
}
