//! What came of looking at one value.

use roundtable_ontology::Name;
use serde::Serialize;

/// Fewer examples than this change nothing. Three may all be one odd week.
pub(crate) const MIN_EXAMPLES: usize = 4;

/// The kinds of value, in the order in which they are fitted. Each builds on those before: a source must not lose
/// its reliability for a wrong signature, nor a rule its confidence for a noisy source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Topic {
    Signatures,
    Priors,
    Reliability,
    RuleConfidence,
}

impl Topic {
    pub(crate) const ALL: [Self; 4] =
        [Self::Signatures, Self::Priors, Self::Reliability, Self::RuleConfidence];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Signatures => "signatures",
            Self::Priors => "priors",
            Self::Reliability => "source reliability",
            Self::RuleConfidence => "rule confidence",
        }
    }
}

/// Whether a value is to change, or why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fate {
    Changed,
    TooFew,
    /// The examples do not clearly speak against it.
    Agrees,
    /// The operator has set it.
    ByHand,
    /// The new values of its topic did no better on the time that they were fitted to.
    Unhelpful,
}

/// One value. `before` and `fitted` are TOML.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Estimate {
    pub(crate) topic: Topic,
    /// The label, source or rule.
    pub(crate) subject: Name,
    /// Which of a label's values.
    pub(crate) key: Option<&'static str>,
    pub(crate) before: String,
    pub(crate) fitted: Option<String>,
    pub(crate) examples: usize,
    /// What those are, as in "incidents, 3 of them false".
    pub(crate) grounds: String,
    pub(crate) fate: Fate,
}

impl Estimate {
    /// A value that stays, unless it is [fitted](Self::fit).
    pub(crate) fn of(topic: Topic, subject: &Name, key: Option<&'static str>, before: String) -> Self {
        let (subject, grounds) = (subject.clone(), String::new());
        Self { topic, subject, key, before, fitted: None, examples: 0, grounds, fate: Fate::TooFew }
    }

    /// Calls `fit` if there are enough examples. It gives no value if they agree with the one before.
    pub(crate) fn fit(self, examples: usize, grounds: String, fit: impl FnOnce() -> Option<String>) -> Self {
        if examples < MIN_EXAMPLES {
            return Self { examples, grounds, ..self };
        }
        let fitted = fit().filter(|fitted| *fitted != self.before);
        Self {
            examples,
            grounds,
            fate: if fitted.is_some() { Fate::Changed } else { Fate::Agrees },
            fitted,
            ..self
        }
    }

    /// Keeps it from changing, for this reason.
    pub(crate) fn overrule(&mut self, reason: Fate) {
        if self.fate == Fate::Changed {
            self.fate = reason;
        }
    }

    /// What it rests on, as in "9 incidents".
    pub(crate) fn basis(&self) -> String {
        match self.examples {
            1 => format!(
                "1 {}",
                self.grounds.replacen("incidents", "incident", 1).replacen("situations", "situation", 1)
            ),
            count => format!("{count} {}", self.grounds),
        }
    }

    /// Its new value, if it is to change.
    pub(crate) fn change(&self) -> Option<&str> {
        self.fitted.as_deref().filter(|_| self.fate == Fate::Changed)
    }
}

/// How far `examples` move a value, from 0 to 1, if the value before is worth so many examples.
pub(crate) fn pull(examples: usize, worth: f64) -> f64 {
    examples as f64 / (examples as f64 + worth)
}

/// To two significant digits, which is all that a few dozen examples can tell.
pub(crate) fn rounded(value: f64) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value)
}
