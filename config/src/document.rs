//! A TOML file that is read past its faults, so that one run can report all of them.

use std::fmt::Display;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use crate::fault::{Fault, Place};

/// Far more than any word list; a larger file was given by mistake.
const MAX_BYTES: u64 = 4 << 20;
/// After this many faults in one file, more would not help.
const MAX_FAULTS: usize = 50;
const SHOWN_CHARS: usize = 120;

#[derive(Debug)]
pub(crate) struct Document {
    name: String,
    text: String,
    /// Whether it is one of the shipped defaults, which may name labels that a deployment's own tree lacks.
    pub(crate) shipped: bool,
}

impl Document {
    pub(crate) fn shipped(name: &str, text: &str) -> Self {
        Self { name: format!("(default) {name}"), text: text.to_owned(), shipped: true }
    }

    /// Reads a file that was named at `place`. Editors' byte order marks and encodings are forgiven.
    pub(crate) fn open(path: &Path, place: Option<&Place>) -> Result<Self, Fault> {
        let fault = |cause: &dyn Display| Fault::at(place, format!("{}: {cause}", path.display()));
        let mut bytes = Vec::new();
        let read =
            std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|error| fault(&format!("cannot be read: {error}")))? as u64 > MAX_BYTES {
            return Err(fault(&"is larger than 4 MiB, so it is no settings file"));
        }
        let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
        let text = if damaged { encoding_rs::WINDOWS_1252.decode(&bytes).0 } else { text };
        Ok(Self { name: path.display().to_string(), text: text.into_owned(), shipped: false })
    }

    /// The content, less each entry that is faulty. `None` if the file is not TOML at all.
    pub(crate) fn parse<T: DeserializeOwned>(&self, faults: &mut Vec<Fault>) -> Option<T> {
        let (table, errors) = DeTable::parse_recoverable(&self.text);
        if !errors.is_empty() {
            let mut found: Vec<Fault> = errors
                .iter()
                .map(|error| {
                    self.fault(error.span().unwrap_or(0..0), format!("not TOML: {}", error.message()))
                })
                .collect();
            found.dedup_by(|a, b| a.place == b.place);
            faults.extend(found.into_iter().take(MAX_FAULTS));
            return None;
        }
        let mut root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        let mut removed: Vec<String> = Vec::new();
        for _ in 0..MAX_FAULTS {
            let error = match T::deserialize(ValueDeserializer::from(root.clone())) {
                Ok(value) => return Some(value),
                Err(error) => error,
            };
            let span = error.span().unwrap_or(0..0);
            // That a key is missing is no news if it was taken out a moment ago.
            if !removed.last().is_some_and(|key| error.message() == format!("missing field `{key}`")) {
                faults.push(self.fault(span.clone(), in_plain_words(error.message())));
            }
            removed.push(remove(root.get_mut(), &span)?);
        }
        None
    }

    /// The place of a key in a section, or else of the section.
    pub(crate) fn place_of(&self, section: &str, key: &str) -> Option<Place> {
        let root = DeTable::parse(&self.text).ok()?;
        let section = root.get_ref().get(section)?;
        Some(self.place(section.get_ref().get(key).unwrap_or(section).span()))
    }

    pub(crate) fn place(&self, span: Range<usize>) -> Place {
        let before = &self.text[..self.text.floor_char_boundary(span.start)];
        let line = before.matches('\n').count();
        let text = self.text.lines().nth(line).unwrap_or_default().trim().chars().take(SHOWN_CHARS).collect();
        Place { file: self.name.clone(), line: line + 1, text }
    }

    pub(crate) fn fault(&self, span: Range<usize>, message: impl Display) -> Fault {
        Fault::at(Some(&self.place(span)), message)
    }
}

/// Removes the innermost entry that holds `span`, and returns its key.
fn remove(value: &mut DeValue<'_>, span: &Range<usize>) -> Option<String> {
    let holds = |outer: Range<usize>| outer.start <= span.start && span.end <= outer.end;
    match value {
        DeValue::Table(table) => {
            table.iter_mut().find_map(|(_, inner)| remove(inner.get_mut(), span)).or_else(|| {
                let key =
                    table.iter().find(|(key, inner)| holds(key.span()) || holds(inner.span()))?.0.clone();
                table.remove(&key);
                Some(key.into_inner().into_owned())
            })
        }
        DeValue::Array(array) => {
            array.iter_mut().find_map(|inner| remove(inner.get_mut(), span)).or_else(|| {
                // Only whole tables go. A pair with one number taken out would be a second fault.
                let at = array.iter().position(|inner| inner.get_ref().is_table() && holds(inner.span()))?;
                *array = array
                    .iter()
                    .enumerate()
                    .filter(|&(index, _)| index != at)
                    .map(|(_, inner)| inner.clone())
                    .collect();
                Some(String::new())
            })
        }
        _ => None,
    }
}

/// Serde's message without its jargon, and with the likely spelling in place of a list where there is one.
fn in_plain_words(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let wrong = quoted.next().filter(|_| message.starts_with("unknown "));
    let closest = wrong.and_then(|wrong| quoted.map(|name| (strsim::osa_distance(wrong, name), name)).min());
    let message = match (closest, message.split_once(", expected")) {
        (Some((..=2, name)), Some((what, _))) => format!("{what}; did you mean `{name}`?"),
        _ => message.to_owned(),
    };
    let jargon = [
        ("unknown field", "unknown setting"),
        ("unknown variant", "unknown value"),
        ("missing field", "missing setting"),
        ("expected a sequence", "expected a list in [square brackets]"),
        ("expected f64", "expected a number"),
        ("expected usize", "expected a whole number"),
        ("expected u32", "expected a whole number"),
        ("expected a string", "expected text in \"quotes\""),
    ];
    jargon.into_iter().fold(message, |message, (theirs, ours)| message.replace(theirs, ours))
}
