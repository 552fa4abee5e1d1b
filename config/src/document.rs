//! A settings file. If it is TOML, it is read past its faults, so that one run can report all of them.

use std::fmt::Display;
use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use roundtable_connectors::read;
use roundtable_connectors::secret;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use crate::fault::{Fault, Place};
use crate::plan::Given;
use crate::wording;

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

    /// A text that stands in for a file.
    pub(crate) fn draft(name: &str, text: &str) -> Self {
        Self { name: name.to_owned(), text: text.to_owned(), shipped: false }
    }

    /// Reads a file that was named at `place`. Editors' byte order marks and encodings are forgiven.
    pub(crate) fn open(path: &Path, place: Option<&Place>) -> Result<Self, Fault> {
        let fault = |cause: &dyn Display| Fault::at(place, format!("{}: {cause}", path.display()));
        let mut bytes = Vec::new();
        std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)).map_err(
            |error| match error.kind() {
                ErrorKind::NotFound => fault(&"cannot be read: there is no such file; correct the path"),
                ErrorKind::IsADirectory => fault(&"is a folder; name a file"),
                _ => fault(&format!("cannot be read: {error}")),
            },
        )?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(fault(&"is larger than 4 MiB, so it is no settings file"));
        }
        Ok(Self { name: path.display().to_string(), text: read::settings_text(&bytes), shipped: false })
    }

    /// Those of the files that can be read.
    pub(crate) fn open_all(paths: &[Given<PathBuf>], faults: &mut Vec<Fault>) -> Vec<Self> {
        let opened = paths.iter().map(|(path, place)| Self::open(path, place.as_ref()));
        opened.filter_map(|document| document.map_err(|fault| faults.push(fault)).ok()).collect()
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The content, less each entry that is faulty. `None` if the file is not TOML at all.
    pub(crate) fn parse<T: DeserializeOwned>(&self, faults: &mut Vec<Fault>) -> Option<T> {
        let (table, errors) = DeTable::parse_recoverable(&self.text);
        if !errors.is_empty() {
            let mut found: Vec<Fault> = errors
                .iter()
                .map(|error| {
                    let place = self.place(error.span().unwrap_or(0..0));
                    Fault::at(Some(&place), wording::of_syntax(error.message(), &place.text))
                })
                .collect();
            found.dedup_by(|a, b| a.place == b.place);
            faults.extend(found.into_iter().take(MAX_FAULTS));
            return None;
        }
        self.parse_part(Spanned::new(table.span(), DeValue::Table(table.into_inner())), faults)
    }

    /// The same for one of its sections.
    pub(crate) fn parse_part<T: DeserializeOwned>(
        &self,
        mut root: Spanned<DeValue<'_>>,
        faults: &mut Vec<Fault>,
    ) -> Option<T> {
        let mut removed: Vec<Removed> = Vec::new();
        for _ in 0..MAX_FAULTS {
            let error = match T::deserialize(ValueDeserializer::from(root.clone())) {
                Ok(value) => return Some(value),
                Err(error) => error,
            };
            let span = error.span().unwrap_or(0..0);
            // That a key is missing is no news if it was taken out a moment ago.
            let is_echo = |Removed { from, key }: &Removed| {
                *from == span && error.message() == format!("missing field `{key}`")
            };
            if error.message() == secret::MISPLACED {
                let place = Place { text: "(not shown)".to_owned(), ..self.place(span.clone()) };
                faults.push(Fault::at(Some(&place), secret::MISPLACED));
            } else if !removed.iter().any(is_echo) {
                faults.push(self.fault(span.clone(), wording::of_content(error.message())));
            }
            removed.push(remove(&mut root, &span)?);
        }
        None
    }

    /// The place of a key in a section, or else of the section.
    pub(crate) fn place_of(&self, section: &str, key: &str) -> Option<Place> {
        let root = DeTable::parse(&self.text).ok()?;
        let section = root.get_ref().get(section)?;
        Some(self.place(section.get_ref().get(key).unwrap_or(section).span()))
    }

    /// The place of a key in one entry of a list of sections, or else of that entry.
    pub(crate) fn place_in(&self, list: &str, entry: Range<usize>, key: &str) -> Place {
        let of_key = DeTable::parse(&self.text).ok().and_then(|root| {
            let entries = root.get_ref().get(list)?.get_ref().as_array()?;
            Some(entries.iter().find(|it| it.span() == entry)?.get_ref().get(key)?.span())
        });
        self.place(of_key.unwrap_or(entry))
    }

    pub(crate) fn place(&self, span: Range<usize>) -> Place {
        let before = &self.text[..self.text.floor_char_boundary(span.start)];
        let line = before.matches('\n').count();
        let text = self.text.lines().nth(line).unwrap_or_default().trim();
        let text = if may_hold_key(text) { "(not shown)" } else { text }.chars().take(SHOWN_CHARS).collect();
        Place { file: self.name.clone(), line: line + 1, text }
    }

    pub(crate) fn fault(&self, span: Range<usize>, message: impl Display) -> Fault {
        Fault::at(Some(&self.place(span)), message)
    }
}

/// Whether a line has an address with a query or a password, or is about a secret, however that is misspelt.
fn may_hold_key(line: &str) -> bool {
    let (line, signs) = (line.to_lowercase(), ["key", "tok", "secret", "passw", "auth", "header", "query"]);
    let (name, _) = line.split_once('=').unwrap_or_default();
    (line.contains("://") && line.contains(['?', '@'])) || signs.iter().any(|sign| name.contains(sign))
}

/// An entry that was taken out of a document.
struct Removed {
    /// The table or list that held it.
    from: Range<usize>,
    /// Its key, or its position in the list.
    key: String,
}

/// Removes the innermost entry that holds `span`.
fn remove(value: &mut Spanned<DeValue<'_>>, span: &Range<usize>) -> Option<Removed> {
    let from = value.span();
    let holds = |outer: Range<usize>| outer.start <= span.start && span.end <= outer.end;
    match value.get_mut() {
        DeValue::Table(table) => table.iter_mut().find_map(|(_, inner)| remove(inner, span)).or_else(|| {
            let key = table.iter().find(|(key, inner)| holds(key.span()) || holds(inner.span()))?.0.clone();
            table.remove(&key);
            Some(Removed { from, key: key.into_inner().into_owned() })
        }),
        DeValue::Array(array) => {
            array.iter_mut().find_map(|inner| remove(inner, span)).or_else(|| {
                // Only whole tables go. A pair with one number taken out would be a second fault.
                let at = array.iter().position(|inner| inner.get_ref().is_table() && holds(inner.span()))?;
                *array = array
                    .iter()
                    .enumerate()
                    .filter(|&(index, _)| index != at)
                    .map(|(_, inner)| inner.clone())
                    .collect();
                Some(Removed { from, key: at.to_string() })
            })
        }
        _ => None,
    }
}
