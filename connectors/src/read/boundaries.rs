//! The operator's districts, by the codes that alerts use for them.

use std::path::Path;

use geojson::feature::Id;
use geojson::{Feature, GeometryValue};
use roundtable_ontology::{AlertCode, Area};
use rustc_hash::FxHashMap;

use super::error::{Cause, Fault};
use super::geometry::{features, polygons};
use super::{ReadError, paths, text};

/// Properties that hold a code of whatever scheme.
const GENERAL: [&str; 3] = ["code", "geocode", "id"];
/// Under any other name, a shorter text is more likely a serial number or a class.
const MIN_CODE_BYTES: usize = 4;
const REMEDY: &str = "give Polygon or MultiPolygon features with a property such as `code`";

/// Polygons by their codes.
#[derive(Debug, Default)]
pub struct Boundaries {
    /// By property and value. No property stands for any scheme.
    areas: FxHashMap<(Option<String>, String), Vec<Area>>,
}

impl Boundaries {
    /// Adds the GeoJSON files at or below `path`. Features that enclose nothing are passed over.
    pub fn add(&mut self, path: &Path) -> Result<(), ReadError> {
        let files = paths::files(&[path.to_owned()])?;
        files.iter().try_for_each(|file| self.add_all(file).map_err(|cause| cause.in_file(file)))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.areas.is_empty()
    }

    /// The polygons that have this code: under its scheme's name, or else under any.
    pub(super) fn of(&self, code: &AlertCode) -> &[Area] {
        let under = |property| self.areas.get(&(property, spelling(&code.value)));
        under(Some(code.scheme.to_lowercase())).or_else(|| under(None)).map_or(&[], Vec::as_slice)
    }

    fn add_all(&mut self, file: &Path) -> Result<(), Cause> {
        let (mut number, mut has_any) = (0, false);
        features(file, |line, feature| {
            number += 1;
            let refusal = |reason| Cause::Line { line, reason };
            let feature = match feature {
                Ok(feature) => feature,
                Err(Fault::Bad(reason) | Fault::Fatal(reason)) => {
                    return Err(refusal(format!("{reason}; {REMEDY}")));
                }
                Err(_) => return Ok(()),
            };
            let area = match feature.geometry.as_ref().map(|geometry| &geometry.value) {
                Some(GeometryValue::Polygon { coordinates }) => polygons(std::slice::from_ref(coordinates)),
                Some(GeometryValue::MultiPolygon { coordinates }) => polygons(coordinates),
                _ => return Ok(()),
            };
            let area = area.map_err(|error| {
                refusal(format!("feature {number}: {error}; give longitude and latitude in WGS 84"))
            })?;
            for key in keys(&feature) {
                self.areas.entry(key).or_default().push(area.clone());
                has_any = true;
            }
            Ok(())
        })?;
        has_any.then_some(()).ok_or_else(|| Cause::Malformed(format!("it holds no boundary; {REMEDY}")))
    }
}

/// Each way in which the feature may be asked for, once.
fn keys(feature: &Feature) -> Vec<(Option<String>, String)> {
    let mut keys = Vec::new();
    for (property, value) in feature.properties_iter() {
        let Some(code) = text::scalar(value).filter(|code| !code.trim().is_empty()) else { continue };
        let property = property.to_lowercase();
        let looks_like_a_code = value.is_string()
            && code.len() >= MIN_CODE_BYTES
            && code.contains(|char: char| char.is_numeric());
        if looks_like_a_code || GENERAL.contains(&property.as_str()) {
            keys.push((None, spelling(&code)));
        }
        keys.push((Some(property), spelling(&code)));
    }
    // A numeric id is the feature's position in an export.
    if let Some(Id::String(id)) = &feature.id {
        keys.push((None, spelling(id)));
    }
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// A code that was saved as a number has lost its leading zeros, and may have gained a fraction.
fn spelling(code: &str) -> String {
    let code = code.trim();
    let number = code.strip_suffix(".0").unwrap_or(code).parse::<u64>();
    number.map_or_else(|_| code.to_uppercase(), |number| number.to_string())
}
