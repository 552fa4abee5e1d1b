//! What the agent has to say, and the reports in which it says it.
//!
//! Tables take each report's area for a sensor. They let no one sensor decide, and they draw and date an incident
//! by every sensor that is two to one in its favour. An alert is no sensor, so it is told in [`PARTS`], on areas that
//! differ by a metre. The parts of a forecast are each too weak to draw or date anything, yet add up; those of a
//! sighting together weigh as much as a whole source can.

use roundtable_ontology::{
    Bounds, Interval, LabelId, LabelTree, Likelihoods, Measurement, Metres, Name, RtData, Timestamp,
};

use super::warning::Warning;
use crate::Disclosure;

const PARTS: u8 = 4;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Statement {
    pub(super) name: Name,
    pub(super) bounds: Bounds,
    pub(super) interval: Interval,
    /// The log-likelihood ratio of each leaf that it speaks for.
    pub(super) ratios: Vec<(LabelId, f64)>,
    pub(super) as_of: Timestamp,
}

impl Statement {
    pub(super) fn reports(&self, disclosure: &Disclosure) -> impl Iterator<Item = RtData> {
        let shown = disclosure.show(&self.name, &self.bounds.into());
        (0..PARTS).map(move |part| {
            let logs = self.ratios.iter().map(|&(leaf, ratio)| (leaf, ratio / f64::from(PARTS)));
            RtData {
                id: smol_str::format_smolstr!("{}/{part}", shown.name),
                generated_at: self.as_of,
                table: None,
                interval: self.interval,
                area: shown.area.bounds().padded(Metres(part.into())).into(),
                likelihoods: Likelihoods::from_logs([(LabelId::NOT_INCIDENT, 0.0)].into_iter().chain(logs)),
                measurement: Measurement::default(),
            }
        })
    }
}

/// For each leaf, the highest weight that one of the warnings gives it. Warnings of one storm are one opinion,
/// however many districts and services issue them.
pub(super) fn ratios(warnings: &[(&Warning, f64)], tree: &LabelTree) -> Vec<(LabelId, f64)> {
    let highest = |&leaf: &LabelId| {
        let is_about =
            |warning: &Warning| tree.lineage(leaf).any(|it| warning.labels.contains(tree.name(it)));
        let weights = warnings.iter().filter(|(warning, _)| is_about(warning)).map(|&(_, weight)| weight);
        Some((leaf, weights.reduce(f64::max)?))
    };
    tree.leaves().iter().filter_map(highest).collect()
}
