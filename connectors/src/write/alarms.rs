//! Alarms as GeoJSON. No property is an object, so that each is a column in a GIS.

use std::io::{self, Write};

use roundtable_ontology::{
    Alarm, AlarmStatus, Category, Certainty, Name, Quiet, Severity, Signed, TableId, Timestamp, Urgency,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::feature::{self, Tag};
use super::geometry::Geometry;
use super::{PROBABILITY_DECIMALS, rounded};

/// An alarm as a GeoJSON feature. A source's fault has no geometry.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AlarmFeature {
    r#type: Tag,
    id: Name,
    properties: AlarmProperties,
    geometry: Option<Geometry>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
struct AlarmProperties {
    /// Stable for the alarm's life.
    id: Name,
    /// Counts its changes from 1.
    revision: u32,
    status: AlarmStatus,
    /// What it is, in a few words.
    headline: String,
    /// The label of its gravest incident, or `source_fault`.
    label: Name,
    category: Category,
    severity: Severity,
    urgency: Urgency,
    certainty: Certainty,
    /// The probability, 0 to 1, that it is real.
    confidence: f64,
    /// What the policy tells people to do.
    instruction: Option<String>,
    /// Since when.
    start: Timestamp,
    /// Null while it lasts.
    end: Option<Timestamp>,
    raised_at: Timestamp,
    /// The time of this revision.
    updated_at: Timestamp,
    /// Its incidents, in the order of their announcement.
    incidents: Vec<TableId>,
    /// The situations that rest on them.
    situations: Vec<Name>,
    /// The source at fault, if that is what it is about.
    faulty_source: Option<Name>,
    /// The critical sites inside its area.
    sites: Vec<Name>,
    /// Whether it calls for a person. Otherwise it is only shown.
    pages: bool,
    /// Why it does not.
    quiet: Option<Quiet>,
    /// The notice that keeps it quiet.
    notice: Option<Name>,
    /// How often it was sent again since it last called for a person.
    repeats: u32,
    /// Who has seen it. A worsening takes this away.
    acknowledged_by: Option<Name>,
    acknowledged_at: Option<Timestamp>,
    /// Who is dealing with it.
    assigned_to: Option<Name>,
    /// Who released it to the public. A worsening or another label takes this away.
    approved_by: Option<Name>,
    approved_at: Option<Timestamp>,
    /// Whether the public was ever told of it.
    published: bool,
    /// Who closed it or gave the all-clear, unless the machine did.
    ended_by: Option<Name>,
    /// The alarm that goes on in its place.
    merged_into: Option<Name>,
    /// Whether it is part of an exercise, or rests on simulated data.
    exercise: bool,
}

/// Writes a FeatureCollection in the order given, one feature a line.
pub fn alarms_geojson(out: impl Write, alarms: &[Alarm], exercise: bool) -> io::Result<()> {
    feature::collection(out, alarms.iter().map(alarm_feature), exercise)
}

/// The alarm as files, lists and events show it.
pub fn alarm_feature(alarm: &Alarm) -> AlarmFeature {
    let by = |signed: &Option<Signed>| signed.as_ref().map(|signed| signed.by.clone());
    let at = |signed: &Option<Signed>| signed.as_ref().map(|signed| signed.at);
    let properties = AlarmProperties {
        id: alarm.id.clone(),
        revision: alarm.revision,
        status: alarm.status,
        headline: alarm.headline.clone(),
        label: alarm.label.clone(),
        category: alarm.category,
        severity: alarm.severity,
        urgency: alarm.urgency,
        certainty: alarm.certainty,
        confidence: rounded(alarm.confidence, PROBABILITY_DECIMALS),
        instruction: alarm.instruction.clone(),
        start: alarm.interval.start(),
        end: alarm.interval.end(),
        raised_at: alarm.raised_at,
        updated_at: alarm.updated_at,
        incidents: alarm.incidents.clone(),
        situations: alarm.situations.clone(),
        faulty_source: alarm.faulty_source.clone(),
        sites: alarm.sites.clone(),
        pages: alarm.pages,
        quiet: alarm.quiet,
        notice: alarm.notice.clone(),
        repeats: alarm.repeats,
        acknowledged_by: by(&alarm.acknowledged),
        acknowledged_at: at(&alarm.acknowledged),
        assigned_to: alarm.assigned_to.clone(),
        approved_by: by(&alarm.approved),
        approved_at: at(&alarm.approved),
        published: alarm.published,
        ended_by: by(&alarm.ended),
        merged_into: alarm.merged_into.clone(),
        exercise: alarm.exercise,
    };
    let geometry = alarm.area.as_ref().and_then(Geometry::of_one);
    AlarmFeature { r#type: Tag::Feature, id: alarm.id.clone(), properties, geometry }
}
