//! The files that say which label an alert's event stands for.

use std::collections::BTreeMap;
use std::path::PathBuf;

use roundtable_isa::Events;
use roundtable_ontology::{LabelId, LabelTree};
use serde::Deserialize;
use toml::Spanned;

use crate::document::Document;
use crate::fault::Fault;
use crate::labels::resolve;
use crate::plan::Given;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct EventFile {
    otherwise: Option<Spanned<String>>,
    label: BTreeMap<Spanned<String>, Section>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Section {
    words: Vec<Spanned<String>>,
    codes: Vec<Spanned<String>>,
}

/// The shipped names and codes, and over them those in `files`.
pub(crate) fn load(files: &[Given<PathBuf>], labels: &LabelTree, faults: &mut Vec<Fault>) -> Option<Events> {
    let shipped = Document::shipped("alert-events.toml", include_str!("../defaults/alert-events.toml"));
    let (mut words, mut codes, mut otherwise) = (Vec::new(), Vec::new(), LabelId::INCIDENT);
    for document in [shipped].into_iter().chain(Document::open_all(files, faults)) {
        let file: EventFile = document.parse(faults).unwrap_or_default();
        let named = file.otherwise.and_then(|name| resolve(&name, labels, &document, faults));
        otherwise = named.unwrap_or(otherwise);
        for (name, section) in file.label {
            let Some(label) = resolve(&name, labels, &document, faults) else { continue };
            for word in section.words {
                match word.get_ref().contains(char::is_alphanumeric) {
                    true => words.push((word.into_inner(), label)),
                    false => faults.push(document.fault(word.span(), "an entry needs a letter or a digit")),
                }
            }
            for code in section.codes {
                match code.get_ref().split_once('=').map(|(scheme, value)| (scheme.trim(), value.trim())) {
                    Some((scheme, value)) if !scheme.is_empty() && !value.is_empty() => {
                        codes.push((format!("{scheme}={value}"), label));
                    }
                    _ => {
                        faults.push(document.fault(code.span(), "write a code with its list, as in SAME=FFW"))
                    }
                }
            }
        }
    }
    Events::new(&words, &codes, otherwise).map_err(|error| faults.push(Fault::new(error))).ok()
}
