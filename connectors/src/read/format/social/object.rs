//! A JSON object whose members are parsed only when asked for. Most of a message is never needed, and an oddity
//! in that part must not cost the post.

use std::collections::BTreeMap;
use std::fmt;

use roundtable_ontology::{Name, Timestamp};
use serde::de::Visitor;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{MAX_PAGE_ENTRIES, lacks, plausible};
use crate::read::cell;
use crate::read::error::{Fault, quote};
use crate::read::field::Field;

#[derive(Default, Deserialize)]
pub(super) struct Object<'a>(#[serde(borrow)] BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self, Fault> {
        serde_json::from_str(text).map_err(|error| {
            let what = if error.is_eof() { "the line is cut off" } else { "not a JSON object" };
            Fault::Bad(format!("{what}: {}", quote(text)))
        })
    }

    /// Whether the member is there, and not null.
    pub(super) fn has(&self, key: &str) -> bool {
        self.raw(key).is_some_and(|raw| raw != "null")
    }

    pub(super) fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?).ok()
    }

    pub(super) fn object(&self, key: &str) -> Option<Self> {
        self.get(key)
    }

    /// The object at the end of a path; an empty one if there is none.
    pub(super) fn at(&self, first: &str, rest: &[&str]) -> Self {
        rest.iter().fold(self.object(first), |object, key| object?.object(key)).unwrap_or_default()
    }

    /// The objects of an array, or the member itself if it is one. Any other entry stands as an empty object.
    pub(super) fn list(&self, key: &str) -> Result<impl Iterator<Item = Self> + use<'a>, Fault> {
        let alone =
            || self.0.get(key).copied().filter(|raw| raw.get().starts_with('{')).into_iter().collect();
        let entries: Vec<&RawValue> = self.get(key).unwrap_or_else(alone);
        if entries.len() > MAX_PAGE_ENTRIES {
            return Err(Fault::Bad(format!("`{key}` has more than {MAX_PAGE_ENTRIES} entries")));
        }
        Ok(entries.into_iter().map(|entry| Self::parse(entry.get()).unwrap_or_default()))
    }

    /// A string. Half a surrogate pair, which is left where a text was shortened, becomes U+FFFD.
    pub(super) fn text(&self, key: &str) -> Option<String> {
        serde_json::Deserializer::from_str(self.raw(key)?).deserialize_bytes(Lossy).ok()
    }

    pub(super) fn is(&self, key: &str, value: &str) -> bool {
        self.text(key).is_some_and(|text| text == value)
    }

    /// The first of these members that is a string or a whole number. Ids exceed 2^53, so none becomes a float.
    pub(super) fn id(&self, keys: &[&str]) -> Result<Name, Fault> {
        let id =
            keys.iter().find_map(|key| self.text(key).or_else(|| Some(self.get::<u64>(key)?.to_string())));
        cell::name(Field::Id, &id.ok_or_else(|| lacks(keys.first().unwrap_or(&"id")))?)
    }

    /// A time in RFC 3339.
    pub(super) fn time(&self, key: &str) -> Option<Timestamp> {
        plausible(self.text(key)?.parse::<Timestamp>().ok()?.millis())
    }

    fn raw(&self, key: &str) -> Option<&'a str> {
        self.0.get(key).map(|raw| raw.get())
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
