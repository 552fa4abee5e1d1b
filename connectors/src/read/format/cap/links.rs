//! The links of an index to the whole messages.

use roundtable_ontology::Name;

use super::index::{embedded, escaped, first_of, identifier};
use super::{is_index, values};
use crate::read::Progress;
use crate::read::format::xml::{Element, Xml};
use crate::read::text::Origin;

/// Servers refuse longer addresses.
const MAX_HREF_BYTES: usize = 8192;

/// Where an entry's message is.
pub(crate) struct Link {
    /// As written, so perhaps relative.
    pub(crate) href: String,
    /// Changes when another message is put at the same address.
    pub(crate) version: Name,
    /// That of the summary which the entry gives, if it gives one.
    pub(crate) identifier: Name,
}

/// The link of each entry that does not hold its message, from a body that has been read as sound. What is no
/// index has none.
pub(crate) fn links(body: &[u8]) -> Option<Vec<Link>> {
    let origin = Origin::Memory(body.into());
    let head = origin.head().ok().filter(is_index)?;
    let mut xml = Xml::new(origin.open_raw(Progress::default()).ok()?, &head);
    let entries = std::iter::from_fn(|| xml.next(&["entry", "item"]).ok()?);
    let link = |entry: Element| {
        let href = href(&entry).filter(|href| href.len() <= MAX_HREF_BYTES)?;
        (embedded(&entry).is_none() && escaped(&entry).is_none()).then(|| Link {
            href: href.to_owned(),
            version: values::short(first_of(&entry, &["sent", "updated", "pubDate"]).unwrap_or_default()),
            identifier: identifier(&entry).unwrap_or_default().into(),
        })
    };
    Some(entries.filter_map(link).collect())
}

/// An entry also links to maps and pages. Its message is the link that says so, or else its main one.
fn href(entry: &Element) -> Option<&str> {
    let is_of =
        |link: &Element, kind| link.attribute("type").map(|it| it.contains(kind) && !it.contains("html"));
    let is_main = |link: &&Element| {
        link.attribute("rel").is_none_or(|rel| rel == "alternate") && is_of(link, "xml") != Some(false)
    };
    let declared = entry.children.iter().find(|link| is_of(link, "cap") == Some(true));
    // GDACS has an element of its own for it.
    let link = declared.or_else(|| entry.child("cap")).or_else(|| entry.all("link").find(is_main))?;
    let attribute = ["href", "url", "src"].into_iter().find_map(|name| link.attribute(name));
    Some(attribute.unwrap_or(link.text()).trim()).filter(|href| !href.is_empty())
}
