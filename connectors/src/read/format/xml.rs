//! XML as a stream of small trees, so that memory does not grow with the document.
//!
//! Prefixes and namespaces are dropped, since publishers differ in both. A document type is skipped, and only the
//! five entities of XML itself and character references are expanded.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::XmlVersion;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};

use crate::read::error::{Cause, quote};
use crate::read::text::{Head, Stream};

/// SIRI, the deepest of these formats, nests about ten levels.
const MAX_DEPTH: usize = 64;
/// The most that one tree, or one piece of text outside any, may take. Large alerts have about a megabyte.
const MAX_TREE_BYTES: usize = 32 << 20;
/// An alert for a whole country, in several languages, has some tens of thousands.
const MAX_TREE_ELEMENTS: usize = 500_000;
/// Only namespace declarations come in numbers.
const MAX_ATTRIBUTES: usize = 256;

/// An element with all that is in it.
#[derive(Debug, Default)]
pub(super) struct Element {
    /// Without its prefix.
    pub(super) name: String,
    pub(super) line: u64,
    pub(super) children: Vec<Element>,
    attributes: Vec<(String, String)>,
    text: String,
}

impl Element {
    /// Its own text, without padding.
    pub(super) fn text(&self) -> &str {
        self.text.trim()
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// The text at the end of a path of children, unless it is absent or empty.
    pub(super) fn text_at(&self, path: &[&str]) -> Option<&str> {
        let element = path.iter().try_fold(self, |element, name| element.child(name))?;
        Some(element.text()).filter(|text| !text.is_empty())
    }
}

/// The name of the outermost element, if the file starts like XML.
pub(super) fn root(head: &Head) -> Option<String> {
    let mut reader =
        quick_xml::Reader::from_str(Some(head.text.trim_start()).filter(|it| it.starts_with('<'))?);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => return Some(tag.local_name().as_ref().to_owned()),
            Event::Eof => return None,
            _ => {}
        }
    }
}

/// A document being read.
pub(super) struct Xml {
    reader: quick_xml::Reader<Metered>,
    buffer: Vec<u8>,
    /// How many elements are open outside the tree being built.
    depth: usize,
}

impl Xml {
    pub(super) fn new(bytes: Stream, head: &Head) -> Self {
        let mut decoding = DecodeReaderBytesBuilder::new();
        let decoded = decoding.encoding(Some(encoding(head))).bom_override(true).strip_bom(true).build(bytes);
        let input = Metered { input: BufReader::new(Box::new(decoded)), line: 1, spent: 0 };
        let mut reader = quick_xml::Reader::from_reader(input);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        Self { reader, buffer: Vec::new(), depth: 0 }
    }

    /// The next element, at any depth, that has one of these names.
    pub(super) fn next(&mut self, names: &[&str]) -> Result<Option<Element>, Cause> {
        let (mut open, mut elements) = (Vec::<Element>::new(), 0);
        loop {
            self.buffer.clear();
            if open.is_empty() {
                self.reader.get_mut().spent = 0;
            }
            let event = self.reader.read_event_into(&mut self.buffer);
            let line = self.reader.get_ref().line;
            let refuse = |reason: String| Cause::Line { line, reason };
            match (event.map_err(|error| refuse(explain(&error)))?, open.last_mut()) {
                (Event::Start(_), _) if self.depth >= MAX_DEPTH => {
                    return Err(refuse(format!("the XML is nested more than {MAX_DEPTH} deep")));
                }
                (Event::Start(_), _) if elements >= MAX_TREE_ELEMENTS => {
                    return Err(refuse(format!("one record has more than {MAX_TREE_ELEMENTS} elements")));
                }
                (Event::Start(tag), inside) => {
                    self.depth += 1;
                    if inside.is_some() || names.contains(&tag.local_name().as_ref()) {
                        elements += 1;
                        open.push(element(&tag, line));
                    }
                }
                (Event::End(_), _) => {
                    self.depth = self.depth.saturating_sub(1);
                    match (open.pop(), open.last_mut()) {
                        (Some(whole), Some(parent)) => parent.children.push(whole),
                        (Some(whole), None) => return Ok(Some(whole)),
                        (None, _) => {}
                    }
                }
                (Event::Text(text), Some(inside)) => inside.text.push_str(&text.xml10_content()),
                (Event::CData(text), Some(inside)) => inside.text.push_str(&text.xml10_content()),
                (Event::GeneralRef(reference), Some(inside)) => expand(&reference, &mut inside.text),
                (Event::Eof, _) if self.depth > 0 => return Err(refuse("the XML is cut off".to_owned())),
                (Event::Eof, _) => return Ok(None),
                _ => {}
            }
        }
    }
}

fn element(tag: &BytesStart, line: u64) -> Element {
    let attributes = (tag.attributes().with_checks(false).take(MAX_ATTRIBUTES).flatten())
        .filter_map(|attribute| {
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
            Some((attribute.key.local_name().as_ref().to_owned(), value.into_owned()))
        })
        .collect();
    Element { name: tag.local_name().as_ref().to_owned(), line, attributes, ..Element::default() }
}

/// An entity that a document type declares stays as it is written.
fn expand(reference: &BytesRef, text: &mut String) {
    match (reference.resolve_char_ref(), resolve_xml_entity(reference)) {
        (Ok(Some(char)), _) => text.push(char),
        (_, Some(known)) => text.push_str(known),
        _ => text.extend(["&", reference, ";"]),
    }
}

fn explain(error: &quick_xml::Error) -> String {
    match error {
        quick_xml::Error::Io(error) => error.to_string(),
        _ => format!("the XML is damaged or cut off: {}", quote(&error.to_string())),
    }
}

/// The bytes outrank the declaration, which often survives a change of encoding.
fn encoding(head: &Head) -> &'static Encoding {
    let declared = match quick_xml::Reader::from_str(head.text.trim_start()).read_event() {
        Ok(Event::Decl(declaration)) => {
            declaration.encoding().and_then(|label| Encoding::for_label(label.ok()?.as_bytes()))
        }
        _ => None,
    };
    let declared = declared.map(Encoding::output_encoding).filter(|&declared| declared != UTF_8);
    match head.encoding {
        _ if head.bytes.is_ascii() && head.encoding == UTF_8 => declared.unwrap_or(UTF_8),
        seen if seen == WINDOWS_1252 => declared.unwrap_or(seen),
        seen => seen,
    }
}

/// Counts lines, and ends a tree that outgrows its limit before it is in memory.
struct Metered {
    input: BufReader<Stream>,
    line: u64,
    spent: usize,
}

impl BufRead for Metered {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.spent > MAX_TREE_BYTES {
            return Err(io::Error::other(format!("one record is larger than {} MiB", MAX_TREE_BYTES >> 20)));
        }
        self.input.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        let taken = self.input.buffer().get(..count).unwrap_or_default();
        self.line += memchr::memchr_iter(b'\n', taken).count() as u64;
        self.spent += count;
        self.input.consume(count);
    }
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
