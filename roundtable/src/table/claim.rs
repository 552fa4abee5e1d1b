//! What an announced incident accounts for. Other tables may use only what is left over, so that they neither
//! announce it again nor are drawn into it.

use roundtable_ontology::{Bounds, Incident, Interval, LabelId, LabelTree, Metres, Name, TableId, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Rules, Table};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub(crate) by: TableId,
    pub(crate) bounds: Bounds,
    pub(crate) interval: Interval,
    /// The leaves whose evidence it accounts for.
    pub(crate) leaves: Vec<usize>,
    /// The sources whose reports it accounts for, unless that is all.
    pub(crate) sources: Option<Vec<Name>>,
}

impl Claim {
    /// The claim of an incident that has no table, from what was published of it.
    pub(crate) fn of(incident: &Incident, labels: &LabelTree) -> Self {
        let likeliest = incident.label_shares.first().map_or(&incident.label, |(leaf, _)| leaf);
        Self {
            by: incident.id.clone(),
            bounds: incident.bounds.padded(grain(incident) * 0.5),
            interval: incident.interval,
            leaves: leaves_of(likeliest, labels),
            sources: None,
        }
    }

    pub(crate) fn covers_source(&self, agent: &Name) -> bool {
        self.sources.as_ref().is_none_or(|sources| sources.contains(agent))
    }
}

impl Table {
    /// What the incident accounts for, once it is announced: one claim for each box that is or was its own.
    pub(crate) fn claims_until(&self, end: Option<Timestamp>, rules: &Rules) -> Vec<Claim> {
        let Some(incident) = &self.published else { return Vec::new() };
        let finding = self.finding();
        let start = incident.interval.start() - finding.map(|verdict| verdict.step).unwrap_or_default();
        let grain = finding.map_or_else(|| grain(incident), |verdict| verdict.grain);
        let claim = |bounds: Bounds| Claim {
            by: self.id.clone(),
            bounds: bounds.padded(grain * 0.5),
            interval: end.map_or(Interval::since(start), |end| Interval::between(start, end)),
            leaves: self.leaves(&rules.labels),
            sources: None,
        };
        let undrawn = finding.filter(|_| incident.drawn_area.is_some()).map(|verdict| verdict.bounds);
        [Some(incident.bounds), undrawn, self.former()].into_iter().flatten().map(claim).collect()
    }

    /// The evidence that has led it to its verdict, whatever it has published.
    pub(crate) fn grounds(&self) -> Option<Claim> {
        let verdict = self.verdict.as_ref().filter(|verdict| verdict.is_supported())?;
        Some(Claim {
            by: self.id.clone(),
            bounds: verdict.bounds.padded(verdict.grain * 0.5),
            interval: Interval::between(self.start(verdict) - verdict.step, verdict.end + verdict.step * 2.0),
            leaves: vec![verdict.leaf],
            sources: None,
        })
    }
}

/// The positions of a label's leaves. One that is no longer in the tree may be anything.
pub(super) fn leaves_of(label: &str, labels: &LabelTree) -> Vec<usize> {
    let label = labels.id(label).unwrap_or(LabelId::INCIDENT);
    (0..labels.leaves().len()).filter(|&leaf| labels.is(labels.leaves()[leaf], label)).collect()
}

/// The width of the footprint's widest site.
fn grain(incident: &Incident) -> Metres {
    Metres(1e3 * incident.footprint.iter().map(|site| site.area_km2().sqrt()).fold(0.0, f64::max))
}
