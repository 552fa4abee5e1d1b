//! `truth.geojson`: the incidents that are known to have happened.

use std::io::{self, BufWriter, Write};

use roundtable_ontology::{Bounds, Interval, Name, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::features::{DatasetError, geometry, read_features};

/// A FeatureCollection of known incidents.
#[derive(Clone, Debug, PartialEq)]
pub struct TruthFile {
    /// Whether the incidents were simulated.
    pub simulated: bool,
    /// The start of the period in which reports are scored.
    pub scored_from: Timestamp,
    /// Its end.
    pub scored_to: Timestamp,
    /// The incidents.
    pub features: Vec<TruthFeature>,
}

/// One known incident.
#[derive(Clone, Debug, PartialEq)]
pub struct TruthFeature {
    /// What it is known as.
    pub name: Option<Name>,
    /// What it was.
    pub label: Name,
    /// The box around its geometry.
    pub bounds: Bounds,
    /// When it was.
    pub interval: Interval,
    /// Whether it need not be found.
    pub optional: bool,
    /// The least intersection over union that a report's box must have.
    pub min_overlap: f64,
    /// The sources in which it stands out, if that is known.
    pub visible_to: Vec<Name>,
}

#[derive(Deserialize)]
#[serde(expecting = "a GeoJSON FeatureCollection")]
struct Collection {
    #[serde(default)]
    simulated: bool,
    scored_from: Timestamp,
    scored_to: Timestamp,
    features: Vec<Value>,
}

#[derive(Deserialize, Serialize)]
struct Properties {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Name>,
    label: Name,
    start: Timestamp,
    end: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    optional: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    min_overlap: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    visible_to: Vec<Name>,
}

impl TruthFile {
    /// Reads a file's content.
    pub fn read(json: &[u8]) -> Result<Self, DatasetError> {
        let Collection { simulated, scored_from, scored_to, features } = serde_json::from_slice(json)?;
        if scored_to < scored_from {
            return Err(DatasetError::Backwards);
        }
        let features = read_features(features, |bounds, properties: Properties| {
            Ok(TruthFeature {
                name: properties.name,
                label: properties.label,
                bounds,
                interval: Interval::new(properties.start, properties.end)?,
                optional: properties.optional.unwrap_or_default(),
                min_overlap: properties.min_overlap.unwrap_or_default(),
                visible_to: properties.visible_to,
            })
        })?;
        Ok(Self { simulated, scored_from, scored_to, features })
    }

    /// Writes it with one feature a line, so that `grep` and `diff` work on it.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let Self { simulated, scored_from, scored_to, features } = self;
        let mut out = BufWriter::new(out);
        write!(out, r#"{{"type":"FeatureCollection","simulated":{simulated},"#)?;
        write!(out, r#""scored_from":"{scored_from}","scored_to":"{scored_to}","features":["#)?;
        for (at, feature) in features.iter().enumerate() {
            write!(out, "{}\n{}", if at == 0 { "" } else { "," }, feature.to_json())?;
        }
        writeln!(out, "\n]}}")?;
        out.flush()
    }
}

impl TruthFeature {
    fn to_json(&self) -> Value {
        let properties = Properties {
            name: self.name.clone(),
            label: self.label.clone(),
            start: self.interval.start(),
            end: self.interval.end(),
            optional: self.optional.then_some(true),
            min_overlap: (self.min_overlap > 0.0).then_some(self.min_overlap),
            visible_to: self.visible_to.clone(),
        };
        json!({"type": "Feature", "properties": properties, "geometry": geometry(self.bounds)})
    }
}

#[cfg(test)]
mod tests {
    use roundtable_ontology::Point;

    use super::*;

    #[test]
    fn what_is_written_is_read_back_on_and_off_the_antimeridian() {
        let time = Timestamp::from_millis(0);
        let feature = |west, east| TruthFeature {
            name: Some("the flood".into()),
            label: "flood".into(),
            bounds: Bounds::new(Point::wrapping(-17.0, west), Point::wrapping(-16.5, east)),
            interval: Interval::since(time),
            optional: true,
            min_overlap: 0.5,
            visible_to: vec!["river".into()],
        };
        let features = vec![feature(10.0, 10.5), feature(179.75, -179.5)];
        let truth = TruthFile { simulated: true, scored_from: time, scored_to: time, features };
        let mut file = Vec::new();
        truth.write(&mut file).unwrap();
        assert_eq!(TruthFile::read(&file).unwrap(), truth);
    }
}
