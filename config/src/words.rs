//! The word lists' files: a section for each label, and the key `dismiss`.

use std::fmt;

use roundtable_isa::{Lexicon, WordList};
use roundtable_ontology::LabelTree;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use crate::document::Document;
use crate::fault::Fault;
use crate::labels::resolve;

#[derive(Debug, Default)]
struct WordFile {
    dismiss: Vec<Entry>,
    sections: Vec<(Spanned<String>, Section)>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Section {
    words: Vec<Entry>,
    except: Vec<Entry>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Entry(String);

impl TryFrom<String> for Entry {
    type Error = String;

    fn try_from(entry: String) -> Result<Self, String> {
        let has_word = entry.contains(char::is_alphanumeric);
        if has_word { Ok(Self(entry)) } else { Err(format!("the entry `{entry}` needs a letter or a digit")) }
    }
}

/// Stands for the value of a misspelt `dismiss`, so that the fault gets that value's line.
#[derive(Deserialize)]
#[serde(try_from = "IgnoredAny")]
enum Misspelt {}

impl TryFrom<IgnoredAny> for Misspelt {
    type Error = &'static str;

    fn try_from(_: IgnoredAny) -> Result<Self, Self::Error> {
        Err("unknown setting; did you mean `dismiss`?")
    }
}

/// By hand, since `#[serde(flatten)]` would lose the sections' places in the file.
impl<'de> Deserialize<'de> for WordFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for WordFile {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("word lists")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<Spanned<String>>()? {
            match key.get_ref().as_str() {
                "dismiss" => self.dismiss = map.next_value()?,
                // Read as a section, it would fail with a message about types.
                near if strsim::osa_distance(near, "dismiss") == 1 => {
                    map.next_value::<Misspelt>()?;
                }
                _ => self.sections.push((key, map.next_value()?)),
            }
        }
        Ok(self)
    }
}

pub(crate) fn shipped() -> Vec<Document> {
    vec![
        Document::shipped("words/en.toml", include_str!("../defaults/words/en.toml")),
        Document::shipped("words/de.toml", include_str!("../defaults/words/de.toml")),
        Document::shipped("words/it.toml", include_str!("../defaults/words/it.toml")),
        Document::shipped("words/es.toml", include_str!("../defaults/words/es.toml")),
        Document::shipped("words/fr.toml", include_str!("../defaults/words/fr.toml")),
    ]
}

/// The lists of all documents together.
pub(crate) fn load(documents: &[Document], labels: &LabelTree, faults: &mut Vec<Fault>) -> Option<Lexicon> {
    let texts = |entries: Vec<Entry>| entries.into_iter().map(|entry| entry.0).collect::<Vec<_>>();
    let (mut lists, mut dismiss) = (Vec::new(), Vec::new());
    for document in documents {
        let file: WordFile = document.parse(faults).unwrap_or_default();
        dismiss.extend(texts(file.dismiss));
        for (name, Section { words, except }) in file.sections {
            let label = resolve(&name, labels, document, faults);
            lists.extend(label.map(|label| WordList { label, words: texts(words), except: texts(except) }));
        }
    }
    Lexicon::new(&lists, &dismiss).map_err(|error| faults.push(Fault::new(error))).ok()
}
