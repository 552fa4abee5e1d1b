//! The `[[source.feed]]` sections. Each connector owns its settings; this gives their faults their lines.

use std::ops::Range;
use std::path::{Path, PathBuf};

use roundtable_connectors::live::{Feed, MAX_FEEDS, Protocol};
use roundtable_ontology::{Name, Span};
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::SourceKind;
use crate::document::Document;
use crate::fault::Fault;

/// The keys of [`Common`].
const COMMON: [&str; 6] = ["type", "name", "timeout", "min_pause", "fault_after", "ca"];

/// What feeds of every type have.
#[derive(Deserialize)]
struct Common {
    #[serde(rename = "type")]
    protocol: Spanned<String>,
    name: Option<Name>,
    timeout: Option<Span>,
    min_pause: Option<Span>,
    fault_after: Option<Span>,
    ca: Option<PathBuf>,
}

/// The sound feeds among a source's `sections`. `others` are those of the sources before it.
pub(crate) fn read(
    sections: &[Spanned<toml::Table>],
    kind: SourceKind,
    others: &[&Feed],
    folder: &Path,
    document: &Document,
    faults: &mut Vec<Fault>,
) -> Vec<Feed> {
    let mut feeds = Vec::<Feed>::new();
    for span in sections.iter().map(Spanned::span) {
        let Some(table) = table_at(&span, document) else { continue };
        let Some(mut feed) = parse(table.clone(), &span, &feeds, document, faults) else { continue };
        feed.folder = folder.to_owned();
        let mut unsound = feed.faults(kind.records());
        if feeds.iter().any(|earlier| earlier.name == feed.name) {
            unsound
                .push(("name", "this source has a feed of this name already; give this one another".into()));
        }
        if others.iter().copied().chain(&feeds).any(|it| it.shares_session_with(&feed)) {
            unsound.push((
                "client_id",
                "another feed has this `client_id` at this broker; give each its own".into(),
            ));
        }
        if feeds.len() == MAX_FEEDS {
            unsound.push(("type", format!("a source may have at most {MAX_FEEDS} feeds")));
        }
        for (key, message) in unsound {
            faults.push(document.fault(table.get(key).map_or(span.clone(), Spanned::span), message));
        }
        feeds.push(feed);
    }
    feeds
}

/// Serde forgets all lines behind a tag that is inside its table, so `type` is put in front of the rest.
fn parse(
    mut table: DeTable<'_>,
    span: &Range<usize>,
    earlier: &[Feed],
    document: &Document,
    faults: &mut Vec<Fault>,
) -> Option<Feed> {
    let section = |table| Spanned::new(span.clone(), DeValue::Table(table));
    let common: Common = document.parse_part(section(table.clone()), faults)?;
    COMMON.iter().for_each(|&key| drop(table.remove(key)));
    let (tag, mut tagged) = (common.protocol.get_ref().clone(), DeTable::new());
    tagged.insert(Spanned::new(common.protocol.span(), tag.clone().into()), section(table));

    let mut found = Vec::new();
    let protocol: Option<Protocol> = document.parse_part(section(tagged), &mut found);
    // Once the tag itself has been taken out, all that follows is an echo.
    faults.extend(
        found.into_iter().filter(|fault| !fault.message.contains("wanted exactly 1 element")).map(unquoted),
    );

    let numbered = (2..).map(|count| format!("{tag}-{count}"));
    let is_free = |name: &Name| earlier.iter().all(|feed| feed.name != *name);
    let name =
        common.name.or_else(|| [tag.clone()].into_iter().chain(numbered).map(Name::from).find(is_free))?;
    let mut feed = Feed::new(name, protocol?);
    feed.timeout = common.timeout.unwrap_or(feed.timeout);
    feed.fault_after = common.fault_after.unwrap_or(feed.fault_after);
    (feed.min_pause, feed.ca) = (common.min_pause, common.ca);
    Some(feed)
}

/// The section at `span`, with the places of its keys.
fn table_at<'a>(span: &Range<usize>, document: &'a Document) -> Option<DeTable<'a>> {
    let root = DeTable::parse(document.text()).ok()?;
    let sources = root.get_ref().get("source")?.get_ref().as_array()?;
    let mut feeds =
        sources.iter().filter_map(|source| source.get_ref().get("feed")?.get_ref().as_array()).flatten();
    feeds.find(|feed| feed.span() == *span)?.get_ref().as_table().cloned()
}

/// Text that stands where a table of headers or parameters belongs probably holds a key.
fn unquoted(mut fault: Fault) -> Fault {
    if fault.message.starts_with("found string") && fault.message.contains("expected a [section]") {
        fault.message = "found text, expected { name = value }".to_owned();
    }
    fault
}
