//! The values of CAP's elements: names, words from fixed lists, codes and times.

use std::fmt::Debug;

use jiff::civil::DateTime;
use roundtable_ontology::{
    AlertCode, AlertKind, AlertReference, AlertStatus, Certainty, Name, Severity, Timestamp, Urgency,
};

use super::Context;
use crate::read::error::{Fault, quote};
use crate::read::format::xml::Element;

/// Several times an OID with a UUID in it, or a headline.
const MAX_TEXT_BYTES: usize = 512;
/// A message is dated between 1970 and 2100. Any other year is a placeholder.
const SENT_MILLIS: std::ops::Range<i64> = 0..4_102_444_800_000;

/// A text on one line, and no longer than is worth keeping.
pub(super) fn short(text: &str) -> Name {
    let words: Vec<_> = text[..text.floor_char_boundary(MAX_TEXT_BYTES)].split_whitespace().collect();
    words.join(" ").into()
}

/// A name that others refer to, and that therefore cannot be shortened.
pub(super) fn name(what: &str, text: Option<&str>) -> Result<Name, Fault> {
    match text.ok_or_else(|| absent(what))? {
        text if text.len() > MAX_TEXT_BYTES => {
            Err(Fault::Bad(format!("`{what}` is longer than {MAX_TEXT_BYTES} bytes")))
        }
        text => Ok(text.into()),
    }
}

pub(super) fn status(text: Option<&str>) -> Result<AlertStatus, Fault> {
    use AlertStatus::{Actual, Draft, Exercise, System, Test};
    needed("status", text, &[Actual, Exercise, System, Test, Draft])
}

pub(super) fn kind(text: Option<&str>) -> Result<AlertKind, Fault> {
    use AlertKind::{Ack, Alert, Cancel, Error, Update};
    needed("msgType", text, &[Alert, Update, Cancel, Ack, Error])
}

pub(super) fn severity(text: &str) -> Option<Severity> {
    one_of(text, &[Severity::Minor, Severity::Moderate, Severity::Severe, Severity::Extreme])
}

pub(super) fn urgency(text: &str) -> Option<Urgency> {
    one_of(text, &[Urgency::Past, Urgency::Future, Urgency::Expected, Urgency::Immediate])
}

/// The standard asks that CAP 1.0's "Very Likely" be read as Likely.
pub(super) fn certainty(text: &str) -> Option<Certainty> {
    let text = text.strip_prefix("Very ").unwrap_or(text);
    one_of(text, &[Certainty::Unlikely, Certainty::Possible, Certainty::Likely, Certainty::Observed])
}

/// These types are named as CAP spells its values.
fn one_of<T: Copy + Debug>(text: &str, values: &[T]) -> Option<T> {
    values.iter().copied().find(|value| format!("{value:?}").eq_ignore_ascii_case(text))
}

fn needed<T: Copy + Debug>(what: &str, text: Option<&str>, values: &[T]) -> Result<T, Fault> {
    let text = text.ok_or_else(|| absent(what))?;
    one_of(text, values).ok_or_else(|| Fault::Bad(format!("{what} {} is none of {values:?}", quote(text))))
}

fn absent(what: &str) -> Fault {
    Fault::Bad(format!("the alert has no `{what}`"))
}

/// The names and values in a `geocode`, `eventCode` or `parameter`. An index may put several pairs into one.
pub(super) fn pairs(element: &Element) -> impl Iterator<Item = (&str, &str)> {
    let both = element.all("valueName").zip(element.all("value"));
    both.map(|(name, value)| (name.text(), value.text())).filter(|(_, value)| !value.is_empty())
}

pub(super) fn code((scheme, value): (&str, &str)) -> AlertCode {
    AlertCode { scheme: short(scheme), value: short(value) }
}

/// Triples of `sender,identifier,sent` between spaces. Some issuers give the identifier alone.
pub(super) fn references(text: &str) -> Vec<AlertReference> {
    /// A warning that is updated every hour for a year lists fewer.
    const MAX_REFERENCES: usize = 10_000;

    let reference = |word: &str| {
        let mut parts = word.split(',').map(|part| Some(part).filter(|part| !part.is_empty()));
        let (sender, identifier) = match (parts.next()?, parts.next().flatten()) {
            (sender, Some(identifier)) => (sender, identifier),
            (identifier, None) => (None, identifier?),
        };
        let sent = parts.next().flatten().and_then(|time| time.parse().ok());
        Some(AlertReference { sender: sender.map(short), identifier: short(identifier), sent })
    };
    text.replace(", ", ",").split_whitespace().filter_map(reference).take(MAX_REFERENCES).collect()
}

impl Context {
    pub(super) fn sent(&self, text: Option<&str>) -> Result<Timestamp, Fault> {
        let text = text.ok_or_else(|| absent("sent"))?;
        let time = self.time(text)?.filter(|time| SENT_MILLIS.contains(&time.millis()));
        time.ok_or_else(|| Fault::Bad(format!("sent {} is no time between 1970 and 2100", quote(text))))
    }

    /// A time that the message can do without.
    pub(super) fn optional_time(&mut self, text: Option<&str>) -> Result<Option<Timestamp>, Fault> {
        let Some(text) = text else { return Ok(None) };
        let time = self.time(text)?;
        self.notes.bad_times += u64::from(time.is_none());
        Ok(time)
    }

    /// RSS has the dates of e-mail.
    fn time(&self, text: &str) -> Result<Option<Timestamp>, Fault> {
        let stated = text.parse().or_else(|_| jiff::fmt::rfc2822::parse(text).map(|time| time.timestamp()));
        let time = match (stated, text.parse::<DateTime>(), &self.zone) {
            (Ok(time), ..) => Some(time),
            (_, Ok(local), Some(zone)) => zone.to_timestamp(local).ok(),
            (_, Ok(_), None) => {
                let remedy = "give its zone with --timezone, or with `timezone` in the deployment file";
                return Err(Fault::Bad(format!("the time {} has no offset; {remedy}", quote(text))));
            }
            _ => None,
        };
        Ok(time.map(|time| Timestamp::from_millis(time.as_millisecond())))
    }
}
