//! Situations as GeoJSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use roundtable_ontology::{Detail, Name, Situation, SituationStatus, TableId, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::feature::{self, Tag};
use super::geometry::Geometry;
use super::{PROBABILITY_DECIMALS, rounded};

/// A situation as a GeoJSON feature.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SituationFeature {
    r#type: Tag,
    id: Name,
    properties: SituationProperties,
    geometry: Option<Geometry>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
struct SituationProperties {
    /// Stable for the situation's life: its rule and its key, joined by `/`.
    id: Name,
    /// The rule that recognised it.
    rule: Name,
    /// What it is, in a few words.
    title: Name,
    /// The probability, 0 to 1, that all its incidents are real and that the rule is right about them.
    confidence: f64,
    /// Since when.
    start: Timestamp,
    /// Null while no end is known.
    end: Option<Timestamp>,
    /// When it was first recognised.
    opened_at: Timestamp,
    /// The event time of this revision.
    updated_at: Timestamp,
    status: SituationStatus,
    /// Its incidents, in the order of their announcement.
    incidents: Vec<TableId>,
    /// The label that it makes less surprising nearby.
    expects: Option<Name>,
    /// The rule's other attributes. Durations are seconds, and distances metres.
    #[serde(serialize_with = "feature::object")]
    #[schemars(with = "BTreeMap<String, Value>")]
    details: Vec<(Name, Value)>,
    /// Where its rule expects it to reach.
    projected: Option<Geometry>,
}

/// Writes a FeatureCollection in the order given, one feature a line.
pub fn situations_geojson(out: impl Write, situations: &[Situation], exercise: bool) -> io::Result<()> {
    feature::collection(out, situations.iter().map(situation_feature), exercise)
}

/// The situation as files, lists and events show it.
pub fn situation_feature(situation: &Situation) -> SituationFeature {
    let properties = SituationProperties {
        id: situation.id.clone(),
        rule: situation.rule.clone(),
        title: situation.title.clone(),
        confidence: rounded(situation.confidence, PROBABILITY_DECIMALS),
        start: situation.interval.start(),
        end: situation.interval.end(),
        opened_at: situation.opened_at,
        updated_at: situation.updated_at,
        status: situation.status,
        incidents: situation.incidents.clone(),
        expects: situation.expects.clone(),
        details: situation.details.iter().map(|(name, value)| (name.clone(), detail(value))).collect(),
        projected: situation.projected.as_ref().and_then(Geometry::of_one),
    };
    let geometry = Geometry::of_one(&situation.area);
    SituationFeature { r#type: Tag::Feature, id: situation.id.clone(), properties, geometry }
}

fn detail(detail: &Detail) -> Value {
    match detail {
        Detail::Flag(flag) => json!(flag),
        Detail::Integer(number) => json!(number),
        Detail::Number(number) => json!(number),
        Detail::Text(text) => json!(text),
        Detail::Time(time) => json!(time),
        Detail::Interval(interval) => json!({"start": interval.start(), "end": interval.end()}),
        Detail::Area(area) => json!(Geometry::of_one(area)),
    }
}
