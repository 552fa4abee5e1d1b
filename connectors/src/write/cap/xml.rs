//! XML in which any text stays text.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};

pub(super) struct Xml(Writer<Vec<u8>>);

/// A whole document, whose root element holds what `content` writes.
pub(super) fn document(
    root: &str,
    namespace: &str,
    content: impl FnOnce(&mut Xml) -> io::Result<()>,
) -> String {
    let mut xml = Xml(Writer::new_with_indent(Vec::new(), ' ', 2));
    let declared = xml.0.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)));
    let root = BytesStart::new(root).with_attributes([("xmlns", namespace)]);
    declared.and_then(|()| xml.nest(root, content)).expect("memory takes any write");
    String::from_utf8_lossy(&xml.0.into_inner()).into_owned() + "\n"
}

impl Xml {
    pub(super) fn element(
        &mut self,
        name: &str,
        content: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.nest(BytesStart::new(name), content)
    }

    pub(super) fn text(&mut self, name: &str, text: &str) -> io::Result<()> {
        self.0.create_element(name).write_text_content(BytesText::new(&legal(text))).map(drop)
    }

    /// CAP's way to give a named value.
    pub(super) fn pair(&mut self, element: &str, name: &str, value: &str) -> io::Result<()> {
        self.element(element, |xml| xml.text("valueName", name).and_then(|()| xml.text("value", value)))
    }

    pub(super) fn empty(&mut self, name: &str, attributes: &[(&str, &str)]) -> io::Result<()> {
        let mut element = BytesStart::new(name);
        for &(name, value) in attributes {
            element.push_attribute((name, legal(value).as_str()));
        }
        self.0.write_event(Event::Empty(element))
    }

    fn nest(
        &mut self,
        start: BytesStart<'_>,
        content: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let end: BytesEnd<'_> = start.to_end().into_owned();
        self.0.write_event(Event::Start(start))?;
        content(self)?;
        self.0.write_event(Event::End(end))
    }
}

/// XML cannot hold most control characters, nor U+FFFE and U+FFFF, even if they are escaped.
fn legal(text: &str) -> String {
    let legal = |c: char| match c {
        '\n' => c,
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => ' ',
        _ => c,
    };
    text.chars().map(legal).collect()
}

/// The text, cut to at most so many characters.
pub(super) fn shortened(text: &str, chars: usize) -> String {
    match text.chars().nth(chars) {
        None => text.to_owned(),
        Some(_) => text.chars().take(chars - 1).chain(['…']).collect(),
    }
}
