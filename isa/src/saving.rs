//! Snapshots: all that an agent has learnt, as a sequence of named CBOR items.
//!
//! What comes from [`Knowledge`] is left out, so that the agent that is restored may know more. A field that is
//! added to a saved type needs a default; any other change to one needs a new [`VERSION`].

use roundtable_ontology::{LabelId, LabelTree, Name};
use serde::Serialize;
use serde::de::DeserializeOwned;

#[cfg(doc)]
use crate::Knowledge;

const VERSION: u32 = 1;

/// Why a snapshot cannot be used. The agent must then be discarded.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RestoreError {
    /// Another release took it.
    #[error("the snapshot has version {0}, and this release knows version {VERSION}")]
    Version(u32),
    /// What it holds means something else now.
    #[error("{0} has changed since the snapshot")]
    Changed(&'static str),
    /// It is cut off, or no snapshot at all.
    #[error("the snapshot is damaged: {0}")]
    Damaged(String),
}

pub(crate) struct Writer(Vec<u8>);

impl Writer {
    pub(crate) fn new(labels: &LabelTree) -> Self {
        let mut writer = Self(Vec::new());
        writer.put("version", &VERSION);
        writer.put("labels", &names(labels));
        writer
    }

    pub(crate) fn put(&mut self, name: &str, value: &impl Serialize) {
        // Memory takes whatever is written, and no saved type refuses.
        let written = ciborium::into_writer(&(name, value), &mut self.0);
        debug_assert!(written.is_ok());
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        self.0
    }
}

pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
    /// For each label of the snapshot's tree, the one of that name now.
    labels: Vec<Option<LabelId>>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8], labels: &LabelTree) -> Result<Self, RestoreError> {
        let mut reader = Self { bytes, labels: Vec::new() };
        match reader.take("version")? {
            VERSION => {}
            other => return Err(RestoreError::Version(other)),
        }
        let names: Vec<Name> = reader.take("labels")?;
        reader.labels = names.iter().map(|name| labels.id(name).ok()).collect();
        Ok(reader)
    }

    pub(crate) fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, RestoreError> {
        match ciborium::from_reader::<(String, T), _>(&mut self.bytes) {
            Ok((found, value)) if found == name => Ok(value),
            Ok(_) => Err(RestoreError::Damaged(format!("`{name}` is missing"))),
            Err(error) => Err(RestoreError::Damaged(format!("`{name}` cannot be read: {error}"))),
        }
    }

    /// Reads an item that older snapshots lack.
    pub(crate) fn take_if_there<T: DeserializeOwned + Default>(
        &mut self,
        name: &str,
    ) -> Result<T, RestoreError> {
        let next = ciborium::from_reader::<(String, serde::de::IgnoredAny), _>(self.bytes);
        if next.is_ok_and(|(found, _)| found == name) { self.take(name) } else { Ok(T::default()) }
    }

    /// Reads an item that must be as it was. `what` names it for people.
    pub(crate) fn require<T>(&mut self, name: &str, now: &T, what: &'static str) -> Result<(), RestoreError>
    where
        T: DeserializeOwned + PartialEq,
    {
        if self.take::<T>(name)? == *now { Ok(()) } else { Err(RestoreError::Changed(what)) }
    }

    /// What has become of a label of the snapshot's tree.
    pub(crate) fn label(&self, saved: LabelId) -> Option<LabelId> {
        self.labels.get(saved.index()).copied().flatten()
    }
}

fn names(labels: &LabelTree) -> Vec<&Name> {
    labels.ids().map(|label| labels.name(label)).collect()
}

/// Defines `put_fields` and `take_fields` from one list, so that what is saved and what is restored agree.
macro_rules! saved_fields {
    ($($field:ident),+) => {
        fn put_fields(&self, writer: &mut $crate::saving::Writer) {
            $(writer.put(stringify!($field), &self.$field);)+
        }

        fn take_fields(&mut self, reader: &mut $crate::saving::Reader<'_>) -> Result<(), $crate::RestoreError> {
            $(self.$field = reader.take(stringify!($field))?;)+
            Ok(())
        }
    };
}
pub(crate) use saved_fields;

/// Lists of floats as little-endian bytes. They are most of a snapshot, and far quicker to write this way.
pub(crate) mod floats {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(values: &[f32], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>, T: From<Vec<f32>>>(from: D) -> Result<T, D::Error> {
        let ciborium::Value::Bytes(bytes) = Deserialize::deserialize(from)? else {
            return Err(D::Error::custom("expected bytes"));
        };
        Ok(bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect::<Vec<_>>().into())
    }
}

/// Arrays of more than the 32 items that serde provides for.
pub(crate) mod array {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<S: Serializer>(
        items: &[impl Serialize],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        items.serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D, T, const N: usize>(from: D) -> Result<[T; N], D::Error>
    where
        D: Deserializer<'de>,
        T: Deserialize<'de>,
    {
        Vec::deserialize(from)?.try_into().map_err(|_| D::Error::custom(format!("expected {N} items")))
    }
}

/// Dates as year, month and day.
pub(crate) mod date {
    use jiff::civil::Date;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<S: Serializer>(date: &Date, serializer: S) -> Result<S::Ok, S::Error> {
        (date.year(), date.month(), date.day()).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Date, D::Error> {
        let (year, month, day) = Deserialize::deserialize(from)?;
        Date::new(year, month, day).map_err(D::Error::custom)
    }
}

/// Weekdays from 1 for Monday.
pub(crate) mod weekday {
    use jiff::civil::Weekday;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(weekday: &Weekday, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i8(weekday.to_monday_one_offset())
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Weekday, D::Error> {
        Weekday::from_monday_one_offset(i8::deserialize(from)?).map_err(D::Error::custom)
    }
}
