//! Whether announcements are real as often as their confidence says.

use serde::Serialize;

use super::figures::rounded;

/// Tenths, as is usual for the expected calibration error.
const BINS: usize = 10;

/// How well the first confidences foretold what was real. Each Brier score is a mean squared error.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Calibration {
    /// The mean gap between a bin's confidence and its share of real announcements, weighted by their number.
    pub expected_error: f64,
    /// The Brier score of the confidences.
    pub brier: f64,
    /// That of the best constant, which is the share that was real.
    pub constant_brier: f64,
    /// The tenths of confidence that have any announcements.
    pub bins: Vec<Bin>,
}

/// The announcements within a tenth of confidence.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Bin {
    /// The tenth's lower end.
    pub from: f64,
    /// How many there were.
    pub announcements: usize,
    /// How many of them were real.
    pub real: usize,
    /// Their mean confidence.
    pub confidence: f64,
}

impl Calibration {
    /// Of announcements, each a confidence and whether it was real, if there are any.
    pub(super) fn new(announcements: &[(f64, bool)]) -> Option<Self> {
        let count = Some(announcements.len() as f64).filter(|&count| count > 0.0)?;
        let mut sums = [(0, 0, 0.0); BINS];
        for &(confidence, is_real) in announcements {
            let (all, real, sum) = &mut sums[((confidence * BINS as f64) as usize).min(BINS - 1)];
            (*all, *real, *sum) = (*all + 1, *real + usize::from(is_real), *sum + confidence);
        }
        let gaps: f64 = sums.iter().map(|&(_, real, sum)| (sum - real as f64).abs()).sum();
        let errors: f64 = announcements.iter().map(|&(said, was)| (said - f64::from(was)).powi(2)).sum();
        let real = sums.iter().map(|sum| sum.1).sum::<usize>() as f64 / count;
        let bins = sums.into_iter().enumerate().filter(|(_, sum)| sum.0 > 0);
        let bins = bins.map(|(tenth, (announcements, real, sum))| Bin {
            from: tenth as f64 / BINS as f64,
            announcements,
            real,
            confidence: rounded(sum / announcements as f64, 4),
        });
        Some(Self {
            expected_error: rounded(gaps / count, 3),
            brier: rounded(errors / count, 4),
            constant_brier: rounded(real * (1.0 - real), 4),
            bins: bins.collect(),
        })
    }
}
