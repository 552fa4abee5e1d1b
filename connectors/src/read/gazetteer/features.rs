//! Places from GeoJSON. A line or a polygon stands as the circle around it.

use std::collections::BTreeMap;

use roundtable_ontology::{Metres, Point};
use serde::Deserialize;
use serde_json::Value;

use super::circle::Circle;
use super::entries::{self, Column, Take};
use crate::read::FileSummary;
use crate::read::error::{Cause, Fault, quote};
use crate::read::geometry::feature_texts;

/// A large country's outline at full detail is about half of this.
const MAX_FEATURE_BYTES: usize = 16 << 20;
/// OpenStreetMap's keys for other names, beside `name:de` and its like.
const OTHER_NAMES: [&str; 4] = ["short_name", "loc_name", "official_name", "int_name"];

#[derive(Deserialize)]
struct Feature {
    properties: Option<BTreeMap<String, Value>>,
    geometry: Option<Value>,
}

pub(super) fn read(summary: &mut FileSummary, take: Take) -> Result<(), Cause> {
    feature_texts(&summary.path.clone(), |line, text| {
        entries::count(summary, line, text.and_then(|text| place(&text, take)))
    })?;
    match summary.records + summary.skipped {
        0 => Err(Cause::Malformed("no feature has the property `name`".to_owned())),
        _ => Ok(()),
    }
}

fn place(text: &str, take: Take) -> Result<(), Fault> {
    if text.len() > MAX_FEATURE_BYTES {
        return Err(Fault::Bad(format!("the feature is longer than {} MiB", MAX_FEATURE_BYTES >> 20)));
    }
    let Feature { properties, geometry } = serde_json::from_str(text)
        .map_err(|error| Fault::Bad(format!("not a GeoJSON feature: {}", quote(&error.to_string()))))?;
    let (properties, geometry) = (properties.unwrap_or_default(), geometry.unwrap_or_default());
    let column = |key: &str| match key.starts_with("name:") || OTHER_NAMES.contains(&key) {
        true => Some(Column::Alternates),
        false => Column::of(key),
    };
    let mut cells: Vec<_> =
        properties.iter().filter_map(|(key, it)| Some((column(key)?, words(it)))).collect();
    cells.push((Column::Radius, words(&geometry["radius_m"])));
    let alternates: Vec<_> =
        cells.iter().filter(|it| it.0 == Column::Alternates).map(|it| it.1.as_str()).collect();
    let alternates = alternates.join("|");
    let get = |wanted| match wanted {
        Column::Alternates => alternates.as_str(),
        _ => cells.iter().find(|it| it.0 == wanted && !it.1.is_empty()).map_or("", |it| it.1.as_str()),
    };
    // An extract of a map has many things with no name.
    if get(Column::Name).is_empty() {
        return Err(Fault::Unrelated);
    }

    let mut corners = Vec::new();
    gather(&geometry, &mut corners)?;
    let circle = Circle::around(corners.iter().map(|&centre| Circle { centre, radius: Metres(0.0) }));
    let circle = circle.ok_or_else(|| Fault::Bad(format!("{} has no geometry", quote(get(Column::Name)))))?;
    take(entries::describe(get, circle.centre, (corners.len() > 1).then_some(circle.radius))?)
}

fn words(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_owned(),
        // Decimals could be taken for thousands.
        Value::Number(number) => number.as_f64().map(|it| it.round().to_string()).unwrap_or_default(),
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("|"),
        _ => String::new(),
    }
}

/// All positions of a geometry of any type. The parser has limited the depth.
fn gather(value: &Value, corners: &mut Vec<Point>) -> Result<(), Fault> {
    match (value, value[0].as_f64(), value[1].as_f64()) {
        (_, Some(lon), Some(lat)) => {
            corners.push(Point::from_lat_lon(lat, lon).map_err(|error| Fault::Bad(error.to_string()))?);
            Ok(())
        }
        (Value::Array(parts), ..) => parts.iter().try_for_each(|part| gather(part, corners)),
        (Value::Object(_), ..) => {
            ["coordinates", "geometries"].iter().try_for_each(|key| gather(&value[key], corners))
        }
        _ => Ok(()),
    }
}
