//! JSON lines: one flat object a line.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::{Map, Value};

use super::lines::{Line, Lines};
use super::{Next, Row};
use crate::read::error::{Fault, quote};
use crate::read::field::{self, Columns, Heading, Layout};

/// Objects of one source come with few different sets of members; more than this are not worth remembering.
const MAX_SHAPES: usize = 64;

pub(super) struct JsonLines {
    layout: Layout,
    line: Line,
    /// Each object is its own header. Matching names is slow, so it is done once for each list of names.
    shapes: HashMap<String, Columns>,
}

impl JsonLines {
    pub(super) fn new(layout: Layout) -> Self {
        Self { layout, line: Line::default(), shapes: HashMap::new() }
    }

    pub(super) fn next(&mut self, lines: &mut Lines, row: &mut Row) -> Next {
        while lines.read(&mut self.line)? {
            if !self.line.is_blank() {
                row.line = self.line.number;
                return Ok(Some(self.fill(row)));
            }
        }
        Ok(None)
    }

    fn fill(&mut self, row: &mut Row) -> Result<(), Fault> {
        self.line.check_length()?;
        let bad = |what: &str| Fault::Bad(format!("{what}: {}", quote(&self.line.text)));
        let object: Map<String, Value> = serde_json::from_str(&self.line.text)
            .map_err(|error| bad(if error.is_eof() { "the line is cut off" } else { "not a JSON object" }))?;

        if self.shapes.len() > MAX_SHAPES {
            self.shapes.clear();
        }
        let shape = object.keys().flat_map(|key| [key, "\0"]).collect();
        let columns = self.shapes.entry(shape).or_insert_with(|| {
            self.layout.columns(&object.keys().map(|key| Heading::new(key)).collect::<Vec<_>>())
        });
        if !columns.lacking.is_empty() {
            return Err(bad(&format!("no member {}", field::list(&columns.lacking))));
        }

        row.text.clear();
        row.cells = Default::default();
        for &(field, position) in &columns.found {
            let text = object.values().nth(position).and_then(scalar);
            let text =
                text.ok_or_else(|| bad(&format!("`{}` is neither text nor a number", field.name())))?;
            row.cells[field as usize] = row.text.len()..row.text.len() + text.len();
            row.text.push_str(&text);
        }
        Ok(())
    }
}

/// A string, a number or null as the text of a cell. A whole number loses its `.0`, since it may be an id.
pub(in crate::read) fn scalar(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::Null => Some("".into()),
        Value::String(text) => Some(text.into()),
        Value::Number(number) if number.is_f64() => Some(number.as_f64()?.to_string().into()),
        Value::Number(number) => Some(number.to_string().into()),
        Value::Bool(_) | Value::Array(_) | Value::Object(_) => None,
    }
}
