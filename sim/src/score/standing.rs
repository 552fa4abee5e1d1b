//! What the truth says of one report by itself, whatever the others have found.

use super::{Claim, Judge, ReportedIncident, Truth};

/// How a report stands to the known incidents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It matches the one at this position in [`Truth::incidents`], and no other better.
    Matches(usize),
    /// It meets one in space and time, but came too late, was withdrawn, or has quite another size.
    Near,
    /// It meets none.
    Apart,
}

/// How the report stands. Merges, the scored period and whether an incident is optional play no part.
pub fn standing(truth: &Truth, report: &ReportedIncident) -> Standing {
    let judge = Judge::new(truth);
    let claim = Claim { report, announcements: vec![report.detected_at], confidences: Vec::new() };
    let known = truth.incidents.iter().enumerate();
    let matches =
        known.filter_map(|(position, known)| Some((position, judge.compare(&claim, known)?.overlap)));
    match matches.max_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((position, _)) => Standing::Matches(position),
        None if truth.incidents.iter().any(|known| judge.is_near(report, known)) => Standing::Near,
        None => Standing::Apart,
    }
}
