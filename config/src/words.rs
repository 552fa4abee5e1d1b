//! The word lists' files: a section for each label, one for the cues, and the key `dismiss`.

use std::collections::BTreeMap;
use std::fmt;

use roundtable_isa::{Cue, Language, Lexicon, LexiconError, Pair, WordList};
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
    cues: BTreeMap<Cue, Vec<Entry>>,
    sections: Vec<(Spanned<String>, Section)>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Section {
    words: Vec<Entry>,
    loose: Vec<Entry>,
    hints: Vec<Entry>,
    pairs: Vec<Halves>,
    except: Vec<Entry>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Halves {
    any: Vec<Entry>,
    near: Vec<Entry>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Entry(String);

impl TryFrom<String> for Entry {
    type Error = LexiconError;

    fn try_from(entry: String) -> Result<Self, LexiconError> {
        Lexicon::check(&entry).map(|()| Self(entry))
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
                "cues" => self.cues = map.next_value()?,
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
    let languages: Vec<_> = documents.iter().map(|document| language(document, labels, faults)).collect();
    Lexicon::new(&languages).map_err(|error| faults.push(Fault::new(error))).ok()
}

fn language(document: &Document, labels: &LabelTree, faults: &mut Vec<Fault>) -> Language {
    let texts = |entries: Vec<Entry>| entries.into_iter().map(|entry| entry.0).collect::<Vec<_>>();
    let file: WordFile = document.parse(faults).unwrap_or_default();
    let list = |(name, section): (Spanned<String>, Section)| {
        let pair = |Halves { any, near }| Pair { any: texts(any), near: texts(near) };
        Some(WordList {
            label: resolve(&name, labels, document, faults)?,
            words: texts(section.words),
            loose: texts(section.loose),
            hints: texts(section.hints),
            pairs: section.pairs.into_iter().map(pair).collect(),
            except: texts(section.except),
        })
    };
    let cues = file.cues.into_iter().chain([(Cue::Dismiss, file.dismiss)]);
    Language {
        lists: file.sections.into_iter().filter_map(list).collect(),
        cues: cues.map(|(cue, entries)| (cue, texts(entries))).collect(),
    }
}
