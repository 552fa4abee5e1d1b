//! The false-alarm budget: from what score on a table announces, and how sure it may then be.
//!
//! A score is no probability. How high it goes on noise depends on how many sensors there are, and on how far their
//! errors go together: in time, between neighbours, and between sources. Rather than model all that, the manager
//! watches how high its own tables peak, and fits the tail of their [`noise`]. It does so for each [`Class`] of
//! table apart, so a jumpy source raises only its own threshold, and two sources that agree count for more only
//! where they seldom agree by chance.
//!
//! The budget is shared out evenly among the classes, and what a quiet one cannot use goes to the others. Confidence
//! does not depend on it: it sets the noise at a score against the real incidents that are seen there.

mod noise;

use std::collections::BTreeMap;

use roundtable_ontology::{Name, Span, Threshold, Timestamp};
use serde::{Deserialize, Serialize};

pub(crate) use self::noise::Truth;
use self::noise::{Noise, Peaks, USUAL_SCALE};
use crate::Settings;

/// With no past and the default budget, a table announces this far above `even_odds`: at a confidence of 0.6.
const FIRST_MARGIN: f64 = 0.4;
/// A quiet past lowers a threshold by at most so many points. A budget is a limit and no quota, and a network of
/// ten sensors should not spend it on weak evidence.
const MAX_RELIEF: f64 = 2.5;
/// A noisy past raises it by at most so many, so that two sources that are sure are always heard.
const MAX_RISE: f64 = 8.0;
/// After so many days, its own past counts as much as the defaults.
const HALF_EXPERIENCE_DAYS: f64 = 5.0;
/// Four weeks hold each weekday alike, and let go of a season.
const HALF_LIFE_DAYS: f64 = 28.0;
/// A longer time with no round is a pause of the feeds or of the service, and shows nothing about noise.
const MAX_PAUSE: Span = Span::days(3);
/// A thousand sources. Any further one keeps the thresholds that it starts with.
const MAX_CLASSES: usize = 2002;

/// How many real incidents a day are seen within one point of score, in one class.
const REAL_DENSITY: f64 = 0.1;
/// However quiet the past, weak evidence is weak. The log odds are at most this slope times the points by which the
/// score exceeds the lowest threshold's, plus those of 0.88.
const STEEPEST: f64 = 2.5;
const AT_LOWEST: f64 = 2.0;

/// Tables whose noise is alike.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Class {
    /// The one source that carries the evidence, unless several do.
    pub(crate) source: Option<Name>,
    /// Whether the box holds many sensors.
    pub(crate) is_large: bool,
}

/// The highest score that a table came to, and its class at the time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Peak {
    pub(crate) class: Class,
    pub(crate) score: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Budget {
    classes: BTreeMap<Class, Account>,
    /// The day up to which the peaks have aged.
    today: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Account {
    peaks: Peaks,
    noise: Noise,
    threshold: f64,
}

impl Budget {
    /// The score from which a table of this class announces. A quiet past does not lower it over another source's
    /// objection.
    pub(crate) fn threshold(&self, class: &Class, is_disputed: bool, settings: &Settings) -> f64 {
        let first = first_threshold(settings);
        let learnt = self.classes.get(class).map_or(first, |account| account.threshold);
        if is_disputed { learnt.max(first) } else { learnt }
    }

    /// The log odds that a table of this class with this score has found something real.
    pub(crate) fn log_odds(&self, class: &Class, score: f64, settings: &Settings) -> f64 {
        let cautious = score - settings.even_odds;
        let Some(account) = self.classes.get(class) else { return cautious };
        let most = AT_LOWEST + STEEPEST * (cautious - FIRST_MARGIN + MAX_RELIEF);
        let learnt = (REAL_DENSITY.ln() - account.noise.log_density(score)).min(most);
        cautious + account.experience() * (learnt - cautious)
    }

    pub(crate) fn thresholds(&self, settings: &Settings) -> Vec<Threshold> {
        let describe = |(class, account): (&Class, &Account)| Threshold {
            source: class.source.clone(),
            large: class.is_large,
            score: account.threshold,
            confidence: probability(self.log_odds(class, account.threshold, settings)),
            false_per_day: account.noise.reaching(account.threshold),
            days: account.peaks.days,
        };
        self.classes.iter().map(describe).collect()
    }

    /// Learns from a table that has closed.
    pub(crate) fn note(&mut self, peak: &Peak, truth: Truth, settings: &Settings) {
        // A source's first table, of any size, shows that it is ready. Its quiet days count from then.
        for source in [peak.class.source.clone(), None] {
            for is_large in [false, true] {
                if self.classes.len() < MAX_CLASSES {
                    let class = Class { source: source.clone(), is_large };
                    self.classes.entry(class).or_insert_with(|| Account::new(settings));
                }
            }
        }
        self.count(peak, truth, 1.0, settings);
    }

    /// Takes a later word about a table that it has noted.
    pub(crate) fn correct(&mut self, peak: &Peak, [was, is]: [Truth; 2], settings: &Settings) {
        self.count(peak, was, -1.0, settings);
        self.count(peak, is, 1.0, settings);
    }

    /// Lets the past fade by the days that have begun since the last call.
    pub(crate) fn advance(&mut self, now: Timestamp, settings: &Settings) {
        let today = now.floor(Span::days(1));
        let Some(last) = self.today.replace(today).filter(|&last| last < today) else { return };
        let days = (today - last).min(MAX_PAUSE).ratio(Span::days(1));
        for account in self.classes.values_mut() {
            account.peaks.age(days, (-days / HALF_LIFE_DAYS).exp2());
            account.noise = account.peaks.noise();
        }
        self.share_out(settings);
    }

    /// Sets the thresholds at which the classes' noise adds up to the budget.
    pub(crate) fn share_out(&mut self, settings: &Settings) {
        let first = first_threshold(settings);
        let lowest = |account: &Account| first - MAX_RELIEF * account.experience();
        let appetite = |account: &Account| account.noise.reaching(lowest(account));
        let mut accounts: Vec<&mut Account> = self.classes.values_mut().collect();
        accounts.sort_by(|a, b| appetite(b).total_cmp(&appetite(a)));
        let mut left = settings.false_alarms_per_day;
        for (others, account) in accounts.into_iter().enumerate().rev() {
            let share = left / (others + 1) as f64;
            left -= share.min(appetite(account));
            account.threshold = account.noise.reached_by(share).max(lowest(account)).min(first + MAX_RISE);
        }
    }

    fn count(&mut self, peak: &Peak, truth: Truth, times: f64, settings: &Settings) {
        if let Some(account) = self.classes.get_mut(&peak.class)
            && account.peaks.count(peak.score, truth, times)
        {
            account.noise = account.peaks.noise();
            self.share_out(settings);
        }
    }
}

impl Account {
    fn new(settings: &Settings) -> Self {
        let peaks = Peaks::default();
        Self { noise: peaks.noise(), peaks, threshold: first_threshold(settings) }
    }

    /// From 0 with no past towards 1.
    fn experience(&self) -> f64 {
        self.peaks.days / (self.peaks.days + HALF_EXPERIENCE_DAYS)
    }
}

/// The threshold where there is no past to go by.
fn first_threshold(settings: &Settings) -> f64 {
    let times_stricter = Settings::USUAL_BUDGET / settings.false_alarms_per_day;
    settings.even_odds + FIRST_MARGIN + USUAL_SCALE * times_stricter.ln()
}

pub(crate) fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}
