//! What a sensor publishes. It often leaves out what its message tells anyway: which sensor it is, and when.

use std::sync::Arc;

use roundtable_ontology::{Observation, Timestamp};
use serde_json::{Map, Value};

use super::field::{Field, Heading};
use super::{FileSummary, Hints, Kind, ReadError, Reader};

/// A single value with all that a sensor may say about it is far shorter.
const MAX_UNDATED_BYTES: usize = 16 << 10;

/// A message's payload, with the reader that suits it.
pub(crate) struct Payload {
    reader: Reader,
    content: Content,
}

enum Content {
    Whole(Vec<u8>),
    /// One reading that lacks only its time.
    Undated(Map<String, Value>),
}

impl Reader {
    /// Readings that name no sensor are those of `sensor`, unless the hints name one.
    pub(crate) fn payload(&self, bytes: &[u8], sensor: Option<&str>) -> Payload {
        let mut hints = Hints::clone(&self.hints);
        let mut undated = None;
        if self.kind == Kind::Series {
            hints.sensor = hints.sensor.or(sensor.map(str::to_owned));
            let text = str::from_utf8(bytes).ok().filter(|text| text.len() <= MAX_UNDATED_BYTES);
            undated = text.and_then(|text| self::undated(text.trim(), &mut hints));
        }
        let content = undated.map_or_else(|| Content::Whole(bytes.to_vec()), Content::Undated);
        Payload { reader: Self { hints: Arc::new(hints), ..self.clone() }, content }
    }
}

impl Payload {
    pub(crate) fn is_undated(&self) -> bool {
        matches!(self.content, Content::Undated(_))
    }

    /// The same with this time, if it has none.
    pub(crate) fn dated(mut self, time: Timestamp) -> Self {
        if let Content::Undated(members) = &mut self.content {
            members.insert(Field::Time.name().to_owned(), time.to_string().into());
        }
        self
    }

    pub(crate) fn read(self) -> Result<(Vec<Observation>, FileSummary), ReadError> {
        match self.content {
            Content::Whole(bytes) => self.reader.body(&bytes),
            Content::Undated(members) => self.reader.body(Value::Object(members).to_string().as_bytes()),
        }
    }
}

/// The members of a bare number, or of an object with a value and no time.
fn undated(text: &str, hints: &mut Hints) -> Option<Map<String, Value>> {
    // A decimal comma is left to the reader, which knows when it is ambiguous.
    let number = text.trim_matches('"');
    if number.replacen(',', ".", 1).parse::<f64>().is_ok() {
        // Names and paths are those of the source's other formats.
        (hints.fields, hints.records, hints.wide) = (Vec::new(), None, None);
        let value = serde_json::from_str(number).unwrap_or_else(|_| number.into());
        return Some(Map::from_iter([(Field::Value.name().to_owned(), value)]));
    }
    let members: Map<String, Value> = serde_json::from_str(text).ok()?;
    let headings: Vec<_> = members.keys().map(|name| Heading::new(name)).collect();
    let has = |field: Field| hints.column(field).is_some() || !field.positions(&headings).is_empty();
    (hints.records.is_none() && has(Field::Value) && !has(Field::Time) && !has(Field::Date))
        .then_some(members)
}
