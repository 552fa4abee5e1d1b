//! Incidents as GeoJSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use roundtable_ontology::{
    Incident, Name, NoData, Ruling, SourceEvidence, Stance, Status, TableId, Timestamp,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::feature::{self, Tag};
use super::geometry::Geometry;
use super::{PROBABILITY_DECIMALS, rounded};

const WEIGHT_DECIMALS: i32 = 2;

/// An incident as a GeoJSON feature. The geometry is its box.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct IncidentFeature {
    r#type: Tag,
    id: TableId,
    properties: IncidentProperties,
    geometry: Option<Geometry>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
struct IncidentProperties {
    /// Stable for the incident's life.
    id: TableId,
    /// The most precise label that the evidence bears.
    label: Name,
    /// The probability, 0 to 1, that it is real.
    confidence: f64,
    /// Since when.
    start: Timestamp,
    /// Null while it lasts.
    end: Option<Timestamp>,
    /// Its first announcement, which is never revised.
    detected_at: Timestamp,
    label_at_detection: Name,
    confidence_at_detection: f64,
    /// The event time of this revision.
    updated_at: Timestamp,
    #[schemars(extend("enum" = ["active", "ended", "merged", "withdrawn"]))]
    status: &'static str,
    /// The incident that goes on in its place.
    merged_into: Option<TableId>,
    /// The agents whose evidence supports it.
    sources: Vec<Name>,
    /// Leaf labels with their probabilities, given that it is real; likeliest first.
    #[serde(serialize_with = "feature::object")]
    #[schemars(with = "BTreeMap<String, f64>")]
    label_shares: Vec<(Name, f64)>,
    /// What each source had to say.
    #[serde(serialize_with = "feature::object")]
    #[schemars(with = "BTreeMap<String, Testimony>")]
    evidence: Vec<(Name, Testimony)>,
    /// The affected places.
    footprint: Option<Geometry>,
    /// Where it is, if an expert has drawn that.
    drawn_area: Option<Geometry>,
    /// What experts have decided about it, oldest first.
    decisions: Vec<Ruling>,
}

/// One source's evidence in short.
#[derive(Clone, Debug, Serialize, JsonSchema)]
struct Testimony {
    #[schemars(extend("enum" = ["supports", "contradicts", "neutral", "silent"]))]
    stance: &'static str,
    #[schemars(extend("enum" = ["learning", "not_covered", "no_readings", null]))]
    why_silent: Option<&'static str>,
    /// The log odds that the source adds; negative if it speaks against the incident.
    weight: f64,
    reports_for: u32,
    reports_against: u32,
}

/// Writes a FeatureCollection in the order given, one feature a line.
pub fn incidents_geojson(out: impl Write, incidents: &[Incident], exercise: bool) -> io::Result<()> {
    feature::collection(out, incidents.iter().map(incident_feature), exercise)
}

/// The incident as files, lists and events show it.
pub fn incident_feature(incident: &Incident) -> IncidentFeature {
    let probability = |value| rounded(value, PROBABILITY_DECIMALS);
    let shares = incident.label_shares.iter().map(|(label, share)| (label.clone(), probability(*share)));
    let properties = IncidentProperties {
        id: incident.id.clone(),
        label: incident.label.clone(),
        confidence: probability(incident.confidence),
        start: incident.interval.start(),
        end: incident.interval.end(),
        detected_at: incident.detection.at,
        label_at_detection: incident.detection.label.clone(),
        confidence_at_detection: probability(incident.detection.confidence),
        updated_at: incident.updated_at,
        status: incident.status.name(),
        merged_into: match &incident.status {
            Status::Merged(successor) => Some(successor.clone()),
            _ => None,
        },
        sources: incident.sources().cloned().collect(),
        label_shares: shares.collect(),
        evidence: incident.evidence.iter().map(|it| (it.source.clone(), testimony(it))).collect(),
        footprint: Geometry::of(&incident.footprint),
        drawn_area: incident.drawn_area.as_ref().and_then(Geometry::of_one),
        decisions: incident.decisions.clone(),
    };
    let geometry = Geometry::of_one(&incident.bounds.into());
    IncidentFeature { r#type: Tag::Feature, id: incident.id.clone(), properties, geometry }
}

fn testimony(source: &SourceEvidence) -> Testimony {
    Testimony {
        stance: source.stance.name(),
        why_silent: match source.stance {
            Stance::Silent(NoData::Learning) => Some("learning"),
            Stance::Silent(NoData::NotCovered) => Some("not_covered"),
            Stance::Silent(_) => Some("no_readings"),
            _ => None,
        },
        weight: rounded(source.weight, WEIGHT_DECIMALS),
        reports_for: source.reports_for,
        reports_against: source.reports_against,
    }
}
