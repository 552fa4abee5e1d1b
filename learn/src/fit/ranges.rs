//! A range of usual values, such as a label's size.

use roundtable_ontology::Range;

use crate::estimate::{pull, rounded};

/// An end is worth so many examples that would move it outwards, and so many that would move it inwards. The worst
/// case is rarely among the examples, so a range widens readily and narrows slowly.
const WORTH_OUTWARDS: f64 = 5.0;
const WORTH_INWARDS: f64 = 60.0;
/// The examples' own range is so many standard deviations each way, on the log scale: four fifths of them.
const DEVIATIONS: f64 = 1.28;
/// An end that would move by less than this factor stays.
const MIN_MOVE: f64 = 1.3;

/// A better range than `current` for these positive values, if there clearly is one.
pub(super) fn fit(current: Range, values: &[f64]) -> Option<Range> {
    let count = values.len() as f64;
    let mean = values.iter().map(|value| value.ln()).sum::<f64>() / count;
    let deviation =
        (values.iter().map(|value| (value.ln() - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
    let end = |old: f64, side: f64| {
        let way = mean + side * DEVIATIONS * deviation - old.ln();
        let step = way * pull(values.len(), if way * side > 0.0 { WORTH_OUTWARDS } else { WORTH_INWARDS });
        if old > 0.0 && step.abs() >= MIN_MOVE.ln() { rounded(old * step.exp()) } else { old }
    };
    Range::new(end(current.low(), -1.0), end(current.high(), 1.0)).filter(|&range| range != current)
}

pub(super) fn text(range: Range) -> String {
    format!("[{}, {}]", range.low(), range.high())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_widens_readily_and_narrows_slowly() {
        let fitted = |low, high| fit(Range::new(low, high).unwrap(), &[8.0, 9.0, 10.0, 11.0, 12.0]).map(text);
        assert_eq!(fitted(1.0, 2.0).as_deref(), Some("[1, 4.9]"));
        assert_eq!(fitted(1.0, 100.0), None);
        assert_eq!(fitted(7.0, 13.0), None);
    }
}
