//! The likelihood of one place's posts in one slot, under each label.
//!
//! An incident adds posts at some rate within its signature's range, and each uses the label's word lists
//! with the signature's shares. Against a Poisson background, a post then multiplies the likelihood ratio by
//! `1 + extra rate of its topic / usual rate of its topic`, and the posts that did not come divide it.
//! Volume is judged apart from words, as an overdispersed count, since it varies far more than chance.

use roundtable_ontology::LabelId;

use crate::Talk;
use crate::deviation::{Deviation, Noise};

/// Where people post a lot, an incident adds at least these multiples of the usual volume.
const RELATIVE_RATES: [f64; 3] = [0.05, 0.2, 1.0];
/// The share of a box's places from which nobody posts about the incident.
const UNHEARD: f32 = 0.3;
/// The share of an incident's posts that have a term that is new there, and no hazard word.
const NEW_TERM_SHARE: f64 = 0.05;
/// People echo each other, so a post counts with this power, and for at most this much.
const TEMPER: f64 = 0.6;
const MAX_POST: f64 = 4.0;
/// The share of a box's places in which the volume itself rises clearly, and its usual relative error.
const LOUD: f64 = 0.2;
const VOLUME_SPREAD: f64 = 0.4;

/// A word list, or `None` for terms that are new in the area.
pub(super) type Topic = Option<LabelId>;

/// How many posts on a topic are to be expected: by the long run, and by what is said elsewhere just now.
#[derive(Clone, Copy, Debug)]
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
        (words * self.volume(low, high) as f32).ln()
    }

    /// The log-likelihood ratio of the words, if the incident adds `extra` posts.
    fn words(&self, talk: &Talk, extra: f64) -> f64 {
        let share = |topic: Topic| match topic {
            Some(list) => {
                talk.words.iter().find(|(label, _)| *label == list).map_or(0.0, |&(_, share)| share)
            }
            None => NEW_TERM_SHARE,
        };
        let gain = |of: &Background| {
            extra * share(of.topic) / if talk.wide { of.usual } else { of.usual.max(of.elsewhere) }
        };
        let post = |topics: &Vec<Background>| {
            (TEMPER * topics.iter().map(gain).fold(0.0, f64::max).ln_1p()).min(MAX_POST)
        };
        let worded: f64 = talk.words.iter().map(|&(_, share)| share).sum();
        self.remarks.iter().map(post).sum::<f64>() - TEMPER * extra * worded.min(1.0)
    }

    /// The likelihood ratio of the number of authors.
    fn volume(&self, low: f64, high: f64) -> f64 {
        if !self.knows_volume || self.authors == 0 {
            return 1.0;
        }
        let seen = f64::from(self.authors);
        let deviation = Deviation::new(seen, self.expected, Noise { quantum: 1.0, spread: VOLUME_SPREAD });
        let (least, most) = (2.0 * self.expected + low, 10.0 * self.expected + high);
        1.0 - LOUD + LOUD * deviation.ratio_between(least, most.max(seen))
    }
}
