//! Scores what a detector reported against what is known to have happened.
//!
//! Reports are taken in the order in which they were announced. Each claims the best-fitting known incident
//! that it matches and that is still unclaimed. One that matches only claimed incidents is a duplicate; one
//! that matches none is false, unless it is near an optional incident. `docs/simulating.md` lists the
//! conditions of a match.

mod calibration;
mod claim;
mod figures;
mod matching;
mod standing;

pub use calibration::{Bin, Calibration};
use claim::Claim;
pub use figures::{Figures, Finding};
use matching::{Judge, Match};
use roundtable_ontology::{Bounds, Interval, LabelTree, Name, Timestamp};
pub use standing::{Standing, standing};

/// What is known to have happened.
#[derive(Clone, Debug, PartialEq)]
pub struct Truth {
    /// Reports first announced before this are ignored.
    pub scored_from: Timestamp,
    /// Reports first announced after this are ignored. Whatever has no end is taken to last until then.
    pub scored_to: Timestamp,
    /// The incidents.
    pub incidents: Vec<KnownIncident>,
}

/// An incident that really happened.
#[derive(Clone, Debug, PartialEq)]
pub struct KnownIncident {
    /// If it has a name, [`Figures::named`] says how it fared.
    pub name: Option<Name>,
    /// What it was.
    pub label: Name,
    /// Where it was.
    pub bounds: Bounds,
    /// When it was.
    pub interval: Interval,
    /// Whether it counts neither way: missing it is no fault, and neither is reporting it.
    pub optional: bool,
    /// The least intersection over union that a matching box must have.
    pub min_overlap: f64,
    /// The sources in which it stands out, if that is known. It helps to explain a miss, and is not scored.
    pub visible_to: Vec<Name>,
}

/// An incident that a detector announced, in its last state.
#[derive(Clone, Debug, PartialEq)]
pub struct ReportedIncident {
    /// What `merged_into` refers to.
    pub id: Option<Name>,
    /// What it was said to be.
    pub label: Name,
    /// Where it was said to be.
    pub bounds: Bounds,
    /// When it was said to be.
    pub interval: Interval,
    /// When it was first announced.
    pub detected_at: Timestamp,
    /// The confidence with which it was, if that is known.
    pub confidence: Option<f64>,
    /// Whether the detector took it back. It then finds nothing, but was still an alarm.
    pub withdrawn: bool,
    /// The incident of which it became part.
    pub merged_into: Option<Name>,
    /// The sources that support it.
    pub sources: Vec<Name>,
}

/// Scores the reports. `labels` tells a label that is merely vague from one that is wrong.
pub fn score(truth: &Truth, reported: &[ReportedIncident], labels: &LabelTree) -> Figures {
    let judge = Judge::new(truth);
    let (optional, required): (Vec<_>, Vec<_>) = truth.incidents.iter().partition(|known| known.optional);
    let mut claims = Claim::gather(reported);
    claims.retain(|claim| (truth.scored_from..=truth.scored_to).contains(&claim.first_announced()));
    claims.sort_by_key(Claim::first_announced);

    let mut tally = Tally {
        outcomes: required.into_iter().map(|known| (known, None)).collect(),
        duplicates: 0,
        false_alarms: 0,
        announcements: Vec::new(),
        merged: claims.iter().map(Claim::merged).sum(),
    };
    for claim in &claims {
        let mut matches_any = false;
        let best = (tally.outcomes.iter_mut())
            .filter_map(|(known, outcome)| Some((judge.compare(claim, known)?, outcome)))
            .inspect(|_| matches_any = true)
            .filter(|(_, outcome)| outcome.is_none())
            .reduce(|best, next| if next.0.overlap > best.0.overlap { next } else { best });
        match best {
            Some((found, outcome)) => *outcome = Some(found),
            None if matches_any => tally.duplicates += 1,
            None if optional.iter().any(|known| judge.is_near(claim.report, known)) => continue,
            None => tally.false_alarms += 1,
        }
        tally.announcements.extend(claim.confidences.iter().map(|&confidence| (confidence, matches_any)));
    }
    Figures::new(&tally, truth.scored_to - truth.scored_from, labels)
}

/// What became of every required incident and every report.
struct Tally<'a> {
    outcomes: Vec<(&'a KnownIncident, Option<Match<'a>>)>,
    duplicates: usize,
    false_alarms: usize,
    merged: usize,
    /// Each confidence at detection, and whether what it announced was real.
    announcements: Vec<(f64, bool)>,
}
