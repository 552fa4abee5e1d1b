//! JSON as files and services give it: an object a line, or a document with the records somewhere in it.
//!
//! A [`route`] to the records is found in a sample of the file's start. Lines, or else the [`scan`]ner, cut the
//! file into pieces that are parsed one at a time, and [`members`] says which part of a record is which field.

mod members;
mod route;
mod sample;
mod scan;
mod syntax;

use std::borrow::Cow;
use std::sync::Arc;
use std::vec;

use serde_json::Value;

pub(in crate::read) use sample::first_value;
pub(in crate::read) use scan::{MAX_RECORD_BYTES, Scanner};

use super::lines::{Line, Lines};
use super::{Next, Origin, Row};
use crate::read::error::{Cause, Fault, quote};
use crate::read::field::{Field, Fields, Layout};
use crate::read::{Hints, Progress};
use members::Members;
use route::Route;
use sample::Sample;

/// What an enclosing object passes on is copied into each of its records, and is only ever a name or a number.
const MAX_INHERITED_BYTES: usize = 1024;

pub(super) struct Json {
    pieces: Pieces,
    route: Route,
    members: Members,
    /// The lists of the current piece that are being gone through, the innermost last.
    pending: Vec<Pending>,
    line: u64,
}

enum Pieces {
    /// Here a damaged record cannot spoil the next.
    Lines(Lines, Line),
    Document(Scanner),
}

/// A value, and how far along the route it lies.
type Piece = Result<(Value, usize), Fault>;

struct Pending {
    values: vec::IntoIter<Value>,
    /// How many steps of the route lead to them.
    level: usize,
    inherited: Arc<[(Field, String)]>,
}

impl Json {
    /// `None` if the file is not JSON.
    pub(super) fn open(
        origin: &Origin,
        layout: Layout,
        hints: &Arc<Hints>,
        progress: Progress,
    ) -> Result<Option<Self>, Cause> {
        let Some(sample) = Sample::of(origin)? else { return Ok(None) };
        let mut members = Members::new(layout, Arc::clone(hints));
        let route = Route::find(&sample.values, hints.records.as_deref(), &mut members)?;
        // What was tried in search of the route is no part of the records.
        let members = Members::new(layout, Arc::clone(hints));
        let bytes = origin.open(progress)?;
        let pieces = if sample.in_lines {
            Pieces::Lines(Lines::new(bytes), Line::default())
        } else {
            Pieces::Document(Scanner::new(bytes, &route.steps[..route.envelope], MAX_RECORD_BYTES))
        };
        Ok(Some(Self { pieces, route, members, pending: Vec::new(), line: 0 }))
    }

    /// Each field with the path at which it was first found.
    pub(super) fn columns(&self) -> Vec<(Field, String)> {
        self.members.first_found.clone()
    }

    pub(super) fn next(&mut self, row: &mut Row) -> Next {
        loop {
            let outcome = match self.pending.last_mut().map(|list| (list.values.next(), &*list)) {
                Some((Some(value), list)) => {
                    let (level, inherited) = (list.level, Arc::clone(&list.inherited));
                    self.take(value, level, inherited, row)
                }
                Some((None, _)) => {
                    self.pending.pop();
                    None
                }
                None => match self.next_piece()? {
                    Some(Ok((value, level))) => self.take(value, level, Arc::default(), row),
                    Some(Err(fault)) => Some(Err(fault)),
                    None => return Ok(None),
                },
            };
            if outcome.is_some() {
                row.line = self.line;
                return Ok(outcome);
            }
        }
    }

    fn next_piece(&mut self) -> Result<Option<Piece>, Cause> {
        match &mut self.pieces {
            Pieces::Lines(lines, line) => {
                while lines.read(line)? {
                    if !line.is_blank() && !sample::is_comment(&line.text) {
                        self.line = line.number;
                        let value = line.check_length().and_then(|()| parse(&line.text));
                        return Ok(Some(value.map(|value| (value, 0))));
                    }
                }
                Ok(None)
            }
            Pieces::Document(scanner) => Ok(scanner.next()?.map(|(line, text)| {
                self.line = line;
                Ok((parse(&text?)?, self.route.envelope))
            })),
        }
    }

    /// Fills `row` if `value` is a record. If it only holds records, they become pending.
    fn take(
        &mut self,
        value: Value,
        level: usize,
        mut inherited: Arc<[(Field, String)]>,
        row: &mut Row,
    ) -> Option<Result<(), Fault>> {
        let step = self.route.steps.get(level);
        if step.is_some() && value.is_object() && level >= self.route.envelope {
            let own = self.members.cells(&value).into_iter().filter_map(|(field, value)| {
                Some((field, scalar(value).filter(|text| text.len() <= MAX_INHERITED_BYTES)?.into_owned()))
            });
            inherited = own.chain(inherited.iter().cloned()).collect();
        }
        let (values, level) = match (value, step) {
            (Value::Null, _) => return None,
            (Value::Array(items), _) if step.is_some() || !is_tuple(&items) => (items, level),
            (Value::Object(object), Some(step)) => {
                let inner = object.into_iter().filter(|(key, _)| route::leads(step, key));
                let inner: Vec<_> = inner.map(|(_, value)| value).collect();
                if inner.is_empty() {
                    let absent = || Fault::Bad(format!("no member {} holds records", quote(step)));
                    return Some(Err(if level < self.route.envelope { absent() } else { Fault::Missing }));
                }
                (inner, level + 1)
            }
            (record, _) => return Some(self.fill(&record, &inherited, row)),
        };
        self.pending.push(Pending { values: values.into_iter(), level, inherited });
        None
    }

    fn fill(&mut self, record: &Value, inherited: &[(Field, String)], row: &mut Row) -> Result<(), Fault> {
        let bad = |what: &str| Fault::Bad(format!("{what}: {}", quote(&record.to_string())));
        let own = self.members.cells(record).into_iter().map(|(field, value)| (field, scalar(value)));
        let mut found = Fields::default();
        row.text.clear();
        row.cells = Default::default();
        for (field, text) in own.chain(inherited.iter().map(|(field, text)| (*field, Some(text.into())))) {
            let text =
                text.ok_or_else(|| bad(&format!("`{}` is neither text nor a number", field.name())))?;
            if !found.has(field) {
                found = found.with(field);
                row.cells[field as usize] = row.text.len()..row.text.len() + text.len();
                row.text.push_str(&text);
            }
        }
        match self.members.complaint(found) {
            Some((lacking, remedy)) => {
                Err(Fault::Bad(format!("no member {lacking} in {}; {remedy}", quote(&record.to_string()))))
            }
            None => Ok(()),
        }
    }
}

fn parse(text: &str) -> Result<Value, Fault> {
    let what = match syntax::parse(text) {
        Ok(value @ (Value::Object(_) | Value::Array(_))) => return Ok(value),
        Err(error) if error.is_eof() => "the line is cut off".to_owned(),
        Err(error) if error.to_string().starts_with("recursion") => scan::too_deep(),
        _ => "not a JSON object".to_owned(),
    };
    Err(Fault::Bad(format!("{what}: {}", quote(text))))
}

/// Whether a list is one record, such as `[1740830400, 1.5]`, and not a list of them.
fn is_tuple(items: &[Value]) -> bool {
    items.first().is_some_and(|first| first.is_string() || first.is_number())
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
