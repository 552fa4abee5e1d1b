//! Which member of a record is which field.
//!
//! A record is flattened, so that each path such as `station.id` is a column's name. A field that has no column
//! then may be the last part of a path, as in `position.lat`.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde_json::Value;

use crate::read::Hints;
use crate::read::error::quote;
use crate::read::field::{Field, Fields, Heading, Layout};

/// Objects of one source come with few different sets of members; more than this are not worth remembering.
const MAX_SHAPES: usize = 64;
/// Fields are looked for among so many members, the outer ones first. A post with all its metadata has 300.
const MAX_MEMBERS: usize = 1024;
const MAX_PATH_BYTES: usize = 256;
/// Further into a list than any pair of coordinates or row of values reaches.
const MAX_ITEMS: usize = 64;

/// Objects that hold the record's own attributes, in GeoJSON, ArcGIS and Opendatasoft.
const ATTRIBUTES: [&str; 3] = ["properties", "attributes", "fields"];
/// Objects that say where the record's subject is, as that of a post's author does not.
const PLACES: [&str; 5] = ["position", "location", "coordinates", "geo", "geometry"];

/// These mark the parts of a shape: the end of a path, a member's name and a list's item.
const END: char = '\0';
const MEMBER: char = '\x01';
const ITEM: char = '\x02';

pub(super) struct Members {
    pub(super) layout: Layout,
    hints: Arc<Hints>,
    /// Matching names is slow, so it is done once for each list of paths.
    shapes: HashMap<String, Vec<(Field, usize)>>,
    pub(super) first_found: Vec<(Field, String)>,
}

impl Members {
    pub(super) fn new(layout: Layout, hints: Arc<Hints>) -> Self {
        Self { layout, hints, shapes: HashMap::new(), first_found: Vec::new() }
    }

    /// The fields that `record` has.
    pub(super) fn cells<'a>(&mut self, record: &'a Value) -> Vec<(Field, &'a Value)> {
        if self.shapes.len() > MAX_SHAPES {
            self.shapes.clear();
        }
        let (shape, leaves) = flatten(record);
        let columns = self.shapes.entry(shape).or_insert_with_key(|shape| {
            let found = columns(shape, self.layout, &self.hints);
            for &(field, position) in &found {
                if self.first_found.iter().all(|(known, _)| *known != field) {
                    let path =
                        shape.split(END).nth(position).unwrap_or_default().replace([MEMBER, ITEM], ".");
                    self.first_found.push((field, quote(path.strip_prefix('.').unwrap_or(&path))));
                }
            }
            found
        });
        columns.iter().filter_map(|&(field, position)| Some((field, *leaves.get(position)?))).collect()
    }

    pub(super) fn suffice(&self, found: Fields) -> bool {
        self.layout.lacking(found, &self.hints).is_empty()
    }

    /// What is lacking and what to do about it, if anything is.
    pub(super) fn complaint(&self, found: Fields) -> Option<(String, String)> {
        self.layout.complaint(&self.layout.lacking(found, &self.hints), &self.hints)
    }
}

/// The paths of all plain values in `record`, as one text, and those values.
fn flatten(record: &Value) -> (String, Vec<&Value>) {
    let (mut shape, mut leaves) = (String::new(), Vec::new());
    let mut inner = VecDeque::new();
    let mut next = Some((String::new(), record));
    while let Some((path, holder)) = next {
        let mut add = |mark: char, name: &str, value| {
            let fits = path.len() + name.len() < MAX_PATH_BYTES && leaves.len() + inner.len() < MAX_MEMBERS;
            match value {
                _ if !fits || name.contains([END, MEMBER, ITEM]) => {}
                &Value::Object(_) | &Value::Array(_) => {
                    inner.push_back((format!("{path}{mark}{name}"), value))
                }
                _ => {
                    shape.push_str(&path);
                    shape.push(mark);
                    shape.push_str(name);
                    shape.push(END);
                    leaves.push(value);
                }
            }
        };
        match holder {
            Value::Object(members) => members.iter().for_each(|(name, value)| add(MEMBER, name, value)),
            Value::Array(items) => {
                (0..MAX_ITEMS).zip(items).for_each(|(index, value)| add(ITEM, &index.to_string(), value));
            }
            _ => {}
        }
        next = inner.pop_front();
    }
    (shape, leaves)
}

fn columns(shape: &str, layout: Layout, hints: &Hints) -> Vec<(Field, usize)> {
    let paths: Vec<_> = shape.split_terminator(END).collect();
    let mut found =
        layout.columns(&paths.iter().map(|path| Heading::new(path)).collect::<Vec<_>>(), hints).found;
    let [needed, optional] =
        [true, false].map(|needed| paths.iter().map(|path| last_part(path, needed)).collect::<Vec<_>>());
    for (fields, headings) in [(layout.needed, needed), (layout.optional, optional)] {
        for &field in fields {
            let is_open = hints.column(field).is_none() && !Fields::of(&found).has(field);
            // Of two that could be meant, neither is taken.
            if is_open && let [position] = field.positions(&headings)[..] {
                found.push((field, position));
            }
        }
    }
    found
}

/// The end of a nested member's path, or nothing if that may well be about something else than the record.
fn last_part(path: &str, needed: bool) -> Heading {
    let mut parts = path.rsplit(MEMBER);
    let (name, holder) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let among = |words: &[&str], word: &str| words.iter().any(|it| it.eq_ignore_ascii_case(word));
    let is_own = among(&ATTRIBUTES, holder)
        || (!holder.is_empty() && !among(&["id", "name"], name) && (needed || among(&PLACES, holder)));
    Heading::new(if is_own && !path.contains(ITEM) { name } else { "" })
}
