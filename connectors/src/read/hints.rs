//! What a user can say about files whose content does not tell how to read them.

use std::collections::BTreeMap;
use std::str::FromStr;

use jiff::tz::TimeZone;
use serde::de::value::{Error as ValueError, StrDeserializer};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};

use super::error::quote;
use super::field::{self, Field, Heading};

/// How to read files that cannot be read without guessing. Most need none of it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Hints {
    /// The columns or members that go by no usual name.
    #[serde(deserialize_with = "fields")]
    pub fields: Vec<Mapped>,
    /// The path of the member that holds the records, such as `data.items`.
    pub records: Option<String>,
    /// The sensor of all readings that name none.
    pub sensor: Option<String>,
    /// Factors that turn a file's units into the usual ones.
    #[serde(deserialize_with = "scales")]
    pub scale: Vec<Scale>,
    /// More cells that mean "no value", such as `-999`.
    pub missing: Vec<String>,
    /// Whether a table of readings has a column for each sensor.
    pub wide: Option<bool>,
    /// Which comes first in `01/02/2024`.
    pub date_order: Option<DateOrder>,
    /// What starts the decimals.
    pub decimal_mark: Option<DecimalMark>,
    /// Whether latitudes and longitudes have changed places. If it is not given, those that seem to are refused.
    pub swap_lat_lon: Option<bool>,
    /// The zone of times with no offset, in place of the reader's.
    #[serde(deserialize_with = "zone")]
    pub timezone: Option<TimeZone>,
    /// What adds up to the load in Telecom Italia's layout. With none, all do.
    pub activities: Vec<Activity>,
}

impl Hints {
    /// These, with all that `other` says in their place.
    #[must_use]
    pub fn overridden_by(self, other: Self) -> Self {
        Self {
            fields: [self.fields, other.fields].concat(),
            records: other.records.or(self.records),
            sensor: other.sensor.or(self.sensor),
            scale: [self.scale, other.scale].concat(),
            missing: [self.missing, other.missing].concat(),
            wide: other.wide.or(self.wide),
            date_order: other.date_order.or(self.date_order),
            decimal_mark: other.decimal_mark.or(self.decimal_mark),
            swap_lat_lon: other.swap_lat_lon.or(self.swap_lat_lon),
            timezone: other.timezone.or(self.timezone),
            activities: if other.activities.is_empty() { self.activities } else { other.activities },
        }
    }

    /// Only what they say of dates, numbers and coordinates, which may hold for files of any kind.
    #[must_use]
    pub fn notation(&self) -> Self {
        let Self { date_order, decimal_mark, swap_lat_lon, .. } = *self;
        Self { date_order, decimal_mark, swap_lat_lon, ..Self::default() }
    }

    pub(super) fn column(&self, field: Field) -> Option<&Column> {
        self.fields.iter().rfind(|mapped| mapped.field == field).map(|mapped| &mapped.column)
    }

    pub(super) fn is_missing(&self, text: &str) -> bool {
        self.missing.iter().any(|mark| mark == text)
    }

    pub(super) fn factor(&self, field: Field) -> f64 {
        self.scale.iter().rfind(|scale| scale.field == field).map_or(1.0, |scale| scale.factor)
    }
}

/// Where a field is. It is written `value=flow.total` or `value=3`.
#[derive(Clone, Debug, PartialEq)]
pub struct Mapped {
    field: Field,
    column: Column,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Column {
    /// A column's name, or a member's path.
    Named(String),
    /// Counted from 0 here, and from 1 by users.
    At(usize),
}

impl FromStr for Mapped {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (field, column) = text.split_once('=').ok_or("name the field first, as in value=flow")?;
        Ok(Self { field: named(field, &Field::MAPPABLE)?, column: column.parse()? })
    }
}

impl FromStr for Column {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse::<usize>() {
            Ok(number @ 1..) => Ok(Self::At(number - 1)),
            Err(_) if !Heading::new(text).is_empty() => Ok(Self::Named(text.to_owned())),
            _ => Err("give a column's name, its number from 1 on, or a member's path".to_owned()),
        }
    }
}

/// What a field's numbers are multiplied by. It is written `value=100`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    field: Field,
    factor: f64,
}

impl FromStr for Scale {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (field, factor) = text.split_once('=').unwrap_or((Field::Value.name(), text));
        let factor = factor.parse().map_err(|_| NO_FACTOR)?;
        Ok(Self { field: named(field, &Field::SCALABLE)?, factor: checked(factor)? })
    }
}

/// Which comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DateOrder {
    /// It is the first of February.
    DayFirst,
    /// It is the second of January.
    MonthFirst,
}

/// What starts the decimals of a number. The other mark groups thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DecimalMark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

/// What Telecom Italia counts for a square.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Activity {
    /// Messages received.
    SmsIn,
    /// Messages sent.
    SmsOut,
    /// Calls received.
    CallIn,
    /// Calls made.
    CallOut,
    /// Data connections.
    Internet,
}

/// A flag's value is spelled as in a deployment file.
macro_rules! from_word {
    ($($choice:ty),*) => {$(
        impl FromStr for $choice {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                from_word(word)
            }
        }
    )*};
}
from_word!(DateOrder, DecimalMark, Activity);

fn from_word<T: DeserializeOwned>(word: &str) -> Result<T, String> {
    T::deserialize(StrDeserializer::<ValueError>::new(word))
        .map_err(|error| error.to_string().replace("unknown variant", "there is no"))
}

const NO_FACTOR: &str = "a scale must be a number other than 0, such as 100 or 0.01";

fn checked(factor: f64) -> Result<f64, &'static str> {
    if factor.is_normal() { Ok(factor) } else { Err(NO_FACTOR) }
}

fn named(name: &str, among: &[Field]) -> Result<Field, String> {
    let found = among.iter().copied().find(|field| field.name() == name);
    found.ok_or_else(|| format!("there is no field {} here; use one of {}", quote(name), field::list(among)))
}

fn zone<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<TimeZone>, D::Error> {
    let name = String::deserialize(deserializer)?;
    TimeZone::get(&name).map(Some).map_err(|_| {
        D::Error::custom(format!(
            "there is no time zone {}; use an IANA name such as Europe/Berlin",
            quote(&name)
        ))
    })
}

/// `fields = { value = "flow.total", time = 1 }`
fn fields<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Mapped>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "give a column's name, its number from 1 on, or a member's path")]
    enum Written {
        Number(usize),
        Text(String),
    }

    let mapped = |(field, column): (String, Written)| match column {
        Written::Number(number) => format!("{field}={number}").parse(),
        Written::Text(text) => format!("{field}={text}").parse(),
    };
    BTreeMap::deserialize(deserializer)?
        .into_iter()
        .map(|entry| mapped(entry).map_err(D::Error::custom))
        .collect()
}

/// `scale = { value = 100 }`
fn scales<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Scale>, D::Error> {
    let scale =
        |(field, factor): (String, f64)| format!("{field}={factor}").parse().map_err(D::Error::custom);
    BTreeMap::deserialize(deserializer)?.into_iter().map(scale).collect()
}

/// The remedy that a message ends in: a setting, as a flag and as a deployment file has it.
pub(super) fn remedy(flag: &str, key: &str) -> String {
    format!("{flag}, or `{key}` under [source.read] (for sensors and holidays, [read])")
}
