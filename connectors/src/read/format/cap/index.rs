//! An Atom or RSS index. An entry holds its alert, sums it up in `cap:` elements, or only links to it.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use roundtable_ontology::{Alert, Name, Timestamp};

use super::message::{self, Terms};
use super::place::Places;
use super::{Context, values};
use crate::read::Progress;
use crate::read::error::Fault;
use crate::read::format::xml::{Element, Xml};
use crate::read::text::Origin;

/// Europe on a stormy day, with an entry for each district and language, has some thousands.
const MAX_ENTRIES: usize = 100_000;
/// An entry with any of these is a summary. Atom and RSS have no such elements.
const SUMMARY: [&str; 4] = ["event", "severity", "msgType", "areaDesc"];

/// One alert may be listed once for each of its areas, anywhere in the index. So summaries are whole only at its end.
#[derive(Default)]
pub(super) struct Index {
    entries: usize,
    held: BTreeSet<(Name, Name, Timestamp)>,
    /// Each with the line of its first entry.
    summaries: VecDeque<(u64, Alert)>,
    /// Positions in `summaries`, and of the hazards in each.
    positions: BTreeMap<(Name, Name), usize>,
    hazards: BTreeMap<(usize, Terms, Option<Name>), usize>,
    places: Places,
}

impl Index {
    /// Takes in an entry, and returns the alert that it holds unless an earlier one did.
    pub(super) fn take(&mut self, entry: &Element, context: &mut Context) -> Result<Option<Alert>, Fault> {
        self.entries += 1;
        context.notes.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(Fault::Fatal(format!("the index has more than {MAX_ENTRIES} entries")));
        }
        let escaped = escaped(entry);
        if let Some(message) = embedded(entry).or(escaped.as_ref()) {
            let alert = message::read(message, context)?;
            let is_new = self.held.insert((alert.sender.clone(), alert.identifier.clone(), alert.sent));
            return Ok(is_new.then_some(alert));
        } else if SUMMARY.iter().any(|name| entry.child(name).is_some()) {
            self.sum_up(entry, context)?;
        } else {
            context.notes.bare_entries += 1;
        }
        Ok(None)
    }

    /// The next summary, once every entry is taken in.
    pub(super) fn pop_summary(&mut self) -> Option<(u64, Alert)> {
        self.summaries.pop_front()
    }

    fn sum_up(&mut self, entry: &Element, context: &mut Context) -> Result<(), Fault> {
        let (heading, terms) = (heading(entry, context)?, Terms::of(entry, context)?);
        let key = (heading.sender.clone(), heading.identifier.clone());
        let position = *self.positions.entry(key).or_insert(self.summaries.len());
        if position == self.summaries.len() {
            self.summaries.push_back((entry.line, heading));
        }
        let (_, alert) = &mut self.summaries[position];
        // The older American index has the event only in its title.
        let title = entry.text_at(&["title"]).and_then(|title| title.split(" issued ").next());
        let event = entry.text_at(&["event"]).or(title);
        let hazard = match self.hazards.entry((position, terms, event.map(values::short))) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                alert.hazards.push(terms.hazard());
                alert.infos += 1;
                *new.insert(alert.hazards.len() - 1)
            }
        };
        alert.areas += 1;
        message::add_words(&mut alert.hazards[hazard], entry, event);
        self.places.add(&[entry], &mut alert.hazards[hazard], context)
    }
}

/// The identifier of the alert that an entry stands for, as far as the entry says.
pub(super) fn identifier(entry: &Element) -> Option<&str> {
    let id = first_of(entry, &["identifier", "id", "guid", "link"])?;
    // The American service's ids are addresses that end in the identifier.
    Some(id.find("/urn:oid:").map_or(id, |slash| &id[slash + 1..]))
}

/// The alert that an entry sums up, without its hazards.
fn heading(entry: &Element, context: &Context) -> Result<Alert, Fault> {
    let text = |names| first_of(entry, names);
    let sender = text(&["sender"]).or(entry.text_at(&["author", "name"])).or(text(&["author"]));
    Ok(Alert {
        identifier: values::name("identifier", identifier(entry))?,
        sender: values::name("sender", sender.or(Some("unknown")))?,
        sent: context.sent(text(&["sent", "updated", "published", "pubDate", "effective"]))?,
        status: values::status(text(&["status"]).or(Some("Actual")))?,
        kind: values::kind(text(&["msgType", "message_type"]).or(Some("Alert")))?,
        references: values::references(text(&["references"]).unwrap_or_default()),
        hazards: Vec::new(),
        is_summary: true,
        infos: 0,
        areas: 0,
    })
}

pub(super) fn first_of<'a>(entry: &'a Element, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| entry.text_at(&[name]))
}

pub(super) fn embedded(element: &Element) -> Option<&Element> {
    let is_message = |child: &Element| child.name == "alert" && !child.children.is_empty();
    element.children.iter().find_map(|child| if is_message(child) { Some(child) } else { embedded(child) })
}

/// An alert that is given as the text of the entry's content.
pub(super) fn escaped(entry: &Element) -> Option<Element> {
    let text = entry.text_at(&["content"]).filter(|text| text.starts_with('<'))?;
    let origin = Origin::Memory(text.as_bytes().into());
    Xml::new(origin.open_raw(Progress::default()).ok()?, &origin.head().ok()?).next(&["alert"]).ok()?
}
