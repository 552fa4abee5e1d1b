//! The Common Alerting Protocol, 1.1 and 1.2: alone, zipped, or in an Atom or RSS index.
//!
//! A warning must not be lost over a blemish. A message is bad only if it cannot be told what it is, who sent it
//! or when; whatever else cannot be read is left out, and counted in the file's notes.

mod archive;
mod index;
mod links;
mod message;
mod notes;
mod place;
mod values;

use std::sync::Arc;

use jiff::tz::TimeZone;
use roundtable_ontology::{Alert, Observation};

use self::archive::Archive;
use self::index::Index;
pub(crate) use self::links::{Link, links};
use self::notes::Notes;
use super::xml::{self, Xml};
use super::{Format, Found, Opening, Records};
use crate::read::error::{Cause, Fault};
use crate::read::text::Head;
use crate::read::{Boundaries, Kind, Reader, Record};

pub(super) const FORMAT: Format = Format { name: "CAP", kinds: &[Kind::Alerts], recognises: is_cap, open };

pub(super) const INDEX: Format =
    Format { name: "an Atom or RSS index", kinds: &[Kind::Alerts], recognises: is_index, open };

pub(super) const ZIPPED: Format = Format {
    name: "a zip archive of XML files",
    kinds: &[Kind::Alerts],
    recognises: archive::recognises,
    open: |opening| Ok(Box::new(Archive::open(&opening)?)),
};

pub(super) const MOWAS: Format = Format {
    name: "a MoWaS message in JSON (use its CAP XML)",
    kinds: &[],
    recognises: |head| {
        let has = |key| head.text.contains(key);
        head.text.trim_start().starts_with(['{', '['])
            && ["\"identifier\"", "\"sender\"", "\"msgType\""].into_iter().all(has)
    },
    open,
};

/// Aggregators wrap messages in envelopes of their own, which only the namespace gives away.
fn is_cap(head: &Head) -> bool {
    xml::root(head)
        .is_some_and(|root| root == "alert" || head.text.contains("urn:oasis:names:tc:emergency:cap"))
}

fn is_index(head: &Head) -> bool {
    xml::root(head).is_some_and(|root| root == "feed" || root == "rss")
}

fn open(Opening { origin, head, reader, .. }: Opening) -> Result<Box<dyn Records>, Cause> {
    let document = Document::new(Xml::new(origin.open_raw(reader.progress.clone())?, &head));
    Ok(Box::new(Alone { document, context: Context::new(reader) }))
}

/// What all messages of a file are read with.
struct Context {
    zone: Option<TimeZone>,
    boundaries: Arc<Boundaries>,
    notes: Notes,
}

impl Context {
    fn new(reader: &Reader) -> Self {
        Self {
            zone: reader.zone.clone(),
            boundaries: Arc::clone(&reader.boundaries),
            notes: Notes::default(),
        }
    }
}

/// The messages in one XML document.
struct Document {
    xml: Xml,
    index: Index,
}

impl Document {
    fn new(xml: Xml) -> Self {
        Self { xml, index: Index::default() }
    }

    fn next(&mut self, context: &mut Context) -> Result<Option<Found>, Cause> {
        while let Some(element) = self.xml.next(&["alert", "entry", "item"])? {
            let alert = match element.name.as_str() {
                "alert" => Some(message::read(&element, context)),
                _ => self.index.take(&element, context).transpose(),
            };
            if let Some(alert) = alert {
                return Ok(Some(found(element.line, alert)));
            }
        }
        Ok(self.index.pop_summary().map(|(line, alert)| found(line, Ok(alert))))
    }
}

fn found(line: u64, alert: Result<Alert, Fault>) -> Found {
    Found { line, record: alert.map(|alert| Record::Usable(Observation::Alert(Box::new(alert)))) }
}

/// A file that is one document.
struct Alone {
    document: Document,
    context: Context,
}

impl Records for Alone {
    fn next(&mut self) -> Result<Option<Found>, Cause> {
        self.document.next(&mut self.context)
    }

    fn notes(&self) -> Vec<String> {
        self.context.notes.sentences()
    }
}
