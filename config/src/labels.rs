//! The label tree's file: each key is a label, and its value lists that label's kinds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use roundtable_ontology::{LabelError, LabelId, LabelTree};
use toml::Spanned;

use crate::document::Document;
use crate::fault::Fault;
use crate::plan::Given;

/// The shipped label tree.
pub fn default_labels() -> LabelTree {
    load(&shipped(), &mut Vec::new())
}

/// The tree in `file`, or else the shipped one.
pub(crate) fn open(file: Option<&Given<PathBuf>>, faults: &mut Vec<Fault>) -> LabelTree {
    let document = Document::open_all(file.map_or(&[], std::slice::from_ref), faults).pop();
    load(&document.unwrap_or_else(shipped), faults)
}

fn shipped() -> Document {
    Document::shipped("labels.toml", include_str!("../defaults/labels.toml"))
}

fn load(document: &Document, faults: &mut Vec<Fault>) -> LabelTree {
    let mut kinds: BTreeMap<String, Spanned<Vec<Spanned<String>>>> =
        document.parse(faults).unwrap_or_default();
    let mut labels = LabelTree::default();
    let mut pending = vec![LabelId::INCIDENT, LabelId::NOT_INCIDENT];
    while let Some(parent) = pending.pop() {
        for kind in kinds.remove(labels.name(parent).as_str()).map(Spanned::into_inner).unwrap_or_default() {
            match labels.add(kind.get_ref(), parent) {
                Ok(label) => pending.insert(0, label),
                Err(error @ LabelError::Twice(_)) => {
                    faults
                        .push(document.fault(kind.span(), format!("{error}; list it under one label only")));
                }
                Err(error) => faults.push(document.fault(kind.span(), error)),
            }
        }
    }
    for (name, its_kinds) in kinds {
        let message =
            format!("`{name}` is not in the tree: list it as a kind of `incident` or of a label below that");
        faults.push(document.fault(its_kinds.span(), message));
    }
    labels
}

/// The label that a document names. A shipped document may name labels that the tree lacks.
pub(crate) fn resolve(
    name: &Spanned<String>,
    labels: &LabelTree,
    document: &Document,
    faults: &mut Vec<Fault>,
) -> Option<LabelId> {
    let found = find(name.get_ref(), labels);
    faults
        .extend(found.as_ref().err().filter(|_| !document.shipped).map(|it| document.fault(name.span(), it)));
    found.ok()
}

/// The label of that name, or else the fault with its remedy.
pub(crate) fn find(name: &str, labels: &LabelTree) -> Result<LabelId, String> {
    labels.id(name).map_err(|error| match error {
        LabelError::Unknown { closest: None, .. } => {
            format!("{error}; add it to the label tree, or use a label that is in it")
        }
        _ => error.to_string(),
    })
}
