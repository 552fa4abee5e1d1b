//! RTData as JSON: the form in which an outside agent reports. `docs/outputs.md` describes it.
//!
//! ```
//! use roundtable_connectors::rtdata;
//! use roundtable_ontology::{LabelId, LabelTree};
//!
//! let labels = LabelTree::default();
//! let report = rtdata::from_json(
//!     r#"{"id": "cell-1234/1200", "generated_at": "2025-03-01T12:15:00Z",
//!         "interval": {"start": "2025-03-01T12:00:00Z", "end": null},
//!         "area": {"type": "Point", "coordinates": [6.875, 50.933], "radius_m": 1500},
//!         "likelihoods": {"incident": 1.0, "not_incident": 0.2}}"#,
//!     &labels,
//! )?;
//! assert!(report.likelihoods.log_ratio(LabelId::INCIDENT, &labels) > 1.6);
//! assert_eq!(rtdata::from_json(&rtdata::to_json(&report, &labels), &labels)?, report);
//! # Ok::<(), rtdata::RtDataError>(())
//! ```

use std::collections::BTreeMap;

use roundtable_ontology::{
    Area, Interval, LabelError, LabelId, LabelTree, Likelihoods, Measurement, Name, RtData, TableId,
    TimeError, Timestamp,
};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Why a text is no report.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RtDataError {
    /// It is not JSON, or a member is missing or of the wrong type.
    #[error("not a valid report: {0}")]
    Json(serde_json::Error),
    /// Reports replace each other by id, so they need one.
    #[error("`id` is empty")]
    EmptyId,
    /// The interval runs backwards.
    #[error(transparent)]
    Interval(#[from] TimeError),
    /// The area is no point, circle or polygon on the Earth.
    #[error("`area` is not a GeoJSON geometry that can be used: {0}")]
    Area(serde_json::Error),
    /// There are no likelihoods, or they are given in both ways.
    #[error("give either `likelihoods` or `log_likelihoods`, with at least one label")]
    Likelihoods,
    /// A label is not in the tree.
    #[error(transparent)]
    Label(#[from] LabelError),
    /// A likelihood is below zero.
    #[error("the likelihood of `{0}` is {1}, but none can be negative; logarithms go in `log_likelihoods`")]
    Negative(Name, f64),
}

/// Reads one report. Unknown members are ignored, so that a newer agent can talk to an older service.
pub fn from_json(json: &str, labels: &LabelTree) -> Result<RtData, RtDataError> {
    let wire: Wire = serde_json::from_str(json).map_err(RtDataError::Json)?;
    let Wire { sensor, observed, expected, unit, witnesses, .. } = wire;
    if wire.id.is_empty() {
        return Err(RtDataError::EmptyId);
    }
    Ok(RtData {
        id: wire.id,
        generated_at: wire.generated_at,
        table: wire.table.map(TableId::new),
        interval: Interval::new(wire.interval.start, wire.interval.end)?,
        area: Area::deserialize(wire.area).map_err(RtDataError::Area)?,
        likelihoods: read_likelihoods(wire.likelihoods, wire.log_likelihoods, labels)?,
        measurement: Measurement { sensor, observed, expected, unit, witnesses },
    })
}

/// Writes one report on one line. It gives `log_likelihoods` and rounds nothing, so that reading it back
/// yields the same figures to the last bit.
pub fn to_json(report: &RtData, labels: &LabelTree) -> String {
    let Measurement { sensor, observed, expected, unit, witnesses } = report.measurement.clone();
    let logs = report.likelihoods.listed().map(|(label, log)| (labels.name(label).clone(), log));
    let mut logs: ByLabel = logs.collect();
    if logs.is_empty() {
        // The form needs one label, and this is what an unlisted `not_incident` means.
        logs.insert(labels.name(LabelId::NOT_INCIDENT).clone(), 0.0);
    }
    let wire = Wire {
        id: report.id.clone(),
        generated_at: report.generated_at,
        table: report.table.as_ref().map(|table| table.as_str().into()),
        interval: WireInterval { start: report.interval.start(), end: report.interval.end() },
        area: &report.area,
        likelihoods: None,
        log_likelihoods: Some(logs),
        sensor,
        observed,
        expected,
        unit,
        witnesses,
    };
    // It has no map whose keys are not text, so this cannot fail.
    serde_json::to_string(&wire).unwrap_or_default()
}

/// The JSON schema of what [`from_json`] reads.
pub fn schema(generator: &mut SchemaGenerator) -> Schema {
    generator.subschema_for::<Wire>()
}

type ByLabel = BTreeMap<Name, f64>;

/// An agent's report on one area and interval.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(expecting = "a report, as an object")]
#[schemars(rename = "RtData")]
struct Wire<Geometry = Value> {
    /// A report with the same id and a later `generated_at` replaces this one.
    id: Name,
    /// When it became known.
    generated_at: Timestamp,
    /// The table that asked, or null for an anomaly.
    table: Option<Name>,
    interval: WireInterval,
    #[schemars(with = "Area")]
    area: Geometry,
    /// How likely the observation is under each label. Give either these or `log_likelihoods`.
    #[serde(skip_serializing_if = "Option::is_none")]
    likelihoods: Option<ByLabel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    log_likelihoods: Option<ByLabel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sensor: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    observed: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    witnesses: Option<u32>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(expecting = "an interval, as an object with `start` and `end`")]
struct WireInterval {
    start: Timestamp,
    end: Option<Timestamp>,
}

fn read_likelihoods(
    linear: Option<ByLabel>,
    logs: Option<ByLabel>,
    labels: &LabelTree,
) -> Result<Likelihoods, RtDataError> {
    let with_ids = |values: &ByLabel| -> Result<Vec<_>, LabelError> {
        values.iter().map(|(name, &value)| Ok((labels.id(name)?, value))).collect()
    };
    match (linear, logs) {
        (Some(linear), None) if !linear.is_empty() => match linear.iter().find(|&(_, &value)| value < 0.0) {
            Some((label, &value)) => Err(RtDataError::Negative(label.clone(), value)),
            None => Ok(Likelihoods::from_linear(with_ids(&linear)?)),
        },
        (None, Some(logs)) if !logs.is_empty() => Ok(Likelihoods::from_logs(with_ids(&logs)?)),
        _ => Err(RtDataError::Likelihoods),
    }
}
