//! Files of rules, compiled with the label tree and the zones that they speak of.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use roundtable_cep::{Program, Source, Zone};
use roundtable_connectors::read;
use roundtable_engine::prelude;
use roundtable_ontology::{LabelId, LabelTree, Name};

use crate::document::Document;
use crate::fault::{Fault, Faults};
use crate::labels::{self, default_labels};
use crate::plan::Given;

/// The types that the prelude declares.
const PRELUDE_TYPES: [&str; 2] = ["Incident", "Situation"];
/// Those that the prelude for a source's own rules declares.
const SOURCE_TYPES: [&str; 4] = ["Reading", "Position", "Delay", "Post"];
const ANOMALY: &str = "Anomaly";

/// Compiles files of rules that run alone, with the default labels unless a tree is given. The prelude is added
/// if they speak of `Incident` or `Situation` and declare neither; and likewise that for a source's own rules.
pub fn load_rules(rules: &[PathBuf], labels: Option<&Path>, zones: &[PathBuf]) -> Result<Program, Faults> {
    let given = |paths: &[PathBuf]| paths.iter().map(|path| (path.clone(), None)).collect::<Vec<_>>();
    let mut faults = Vec::new();
    let labels = labels::open(labels.map(|path| (path.to_owned(), None)).as_ref(), &mut faults);
    let documents = Document::open_all(&given(rules), &mut faults);
    let zones = read_zones(&given(zones), &mut faults);
    // With a file or a label missing, the faults of the rules would mostly be echoes.
    Faults::unless_empty(faults)?;
    compile(prelude_for(&documents), &documents, &labels, zones, &BTreeMap::new()).map_err(Faults)
}

/// A deployment's rules.
#[derive(Debug)]
pub(crate) struct Rules {
    pub(crate) program: Program,
    /// All but the prelude, under their short names.
    pub(crate) files: Vec<Source>,
    /// The labels that the default rules name and the deployment's tree lacks.
    pub(crate) absent_labels: Vec<Name>,
}

impl Rules {
    /// Compiles the prelude, the default rules if they are wanted, and the deployment's own.
    pub(crate) fn load(
        with_defaults: bool,
        files: &[Given<PathBuf>],
        zones: &[Given<PathBuf>],
        labels: &LabelTree,
        confidences: &BTreeMap<Name, f64>,
        faults: &mut Vec<Fault>,
    ) -> Option<Self> {
        let defaults = with_defaults.then(shipped);
        let mut labels = labels.clone();
        let absent_labels = defaults.as_ref().map_or_else(Vec::new, |it| add_absent(it, &mut labels));
        let documents: Vec<_> = defaults.into_iter().chain(Document::open_all(files, faults)).collect();
        let compiled = compile(Some(prelude()), &documents, &labels, read_zones(zones, faults), confidences);
        Some(Self {
            program: compiled.map_err(|found| faults.extend(found)).ok()?,
            files: short_named(&documents),
            absent_labels,
        })
    }
}

/// Each under a name that says nothing of this machine's folders, and is fit for an address.
fn short_named(documents: &[Document]) -> Vec<Source> {
    let mut files: Vec<Source> = Vec::new();
    for document in documents {
        let own = Path::new(document.name()).file_name().unwrap_or_default().to_string_lossy();
        let mut name = if document.shipped { "default.rules".to_owned() } else { own.into_owned() };
        while files.iter().any(|earlier| earlier.name() == name) {
            name.insert(0, '_');
        }
        files.push(Source::new(name, document.text()));
    }
    files
}

fn shipped() -> Document {
    Document::shipped("situations.rules", include_str!("../defaults/situations.rules"))
}

/// Adds the default labels that `rules` name and the tree lacks, and returns them. No incident will bear one,
/// so what depends on them never applies, while the rest of the same rule still does.
fn add_absent(rules: &Document, labels: &mut LabelTree) -> Vec<Name> {
    let defaults = default_labels();
    let named =
        defaults.ids().map(|id| defaults.name(id)).filter(|name| words(rules).any(|word| word == *name));
    named.filter(|name| labels.add(name, LabelId::INCIDENT).is_ok()).cloned().collect()
}

/// The prelude of which they name one of the telling types and declare none.
fn prelude_for(documents: &[Document]) -> Option<Source> {
    let words: Vec<&str> = documents.iter().flat_map(words).collect();
    let declares = |types: &[&str]| {
        words.array_windows().any(|&[keyword, name]| keyword == "event" && types.contains(&name))
    };
    let names = |types: &[&str]| words.iter().any(|word| types.contains(word));
    if names(&PRELUDE_TYPES) && !declares(&PRELUDE_TYPES) {
        return Some(prelude());
    }
    (names(&[ANOMALY]) && names(&SOURCE_TYPES) && !declares(&[ANOMALY]) && !declares(&SOURCE_TYPES))
        .then(source_prelude)
}

fn source_prelude() -> Source {
    Source::new("source-prelude.rules", include_str!("../defaults/source-prelude.rules"))
}

/// Compiles the rules over one source's raw records.
pub(crate) fn load_for_source(
    files: &[Given<PathBuf>],
    labels: &LabelTree,
    zones: &[Zone],
    faults: &mut Vec<Fault>,
) -> Option<Program> {
    let (before, documents) = (faults.len(), Document::open_all(files, faults));
    let compiled = compile(Some(source_prelude()), &documents, labels, zones.to_vec(), &BTreeMap::new());
    let program = compiled.map_err(|found| faults.extend(found)).ok()?;
    if faults.len() == before
        && program.outline().rules.iter().all(|rule| rule.emits.as_deref() != Some(ANOMALY))
    {
        let place = files.first().and_then(|(_, place)| place.as_ref());
        faults
            .push(Fault::at(place, "no rule in these files emits an `Anomaly`, so they would raise nothing"));
    }
    Some(program)
}

/// The words of a file of rules, but for those in comments and between quotes.
fn words(document: &Document) -> impl Iterator<Item = &str> {
    let code = document.text().lines().flat_map(|line| {
        let mut in_comment = false;
        line.split('"').step_by(2).map_while(move |part| {
            let comment = [part.find('#'), part.find("//")].into_iter().flatten().min();
            (!std::mem::replace(&mut in_comment, comment.is_some()))
                .then(|| &part[..comment.unwrap_or(part.len())])
        })
    });
    code.flat_map(|part| part.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .filter(|word| !word.is_empty())
}

fn read_zones(files: &[Given<PathBuf>], faults: &mut Vec<Fault>) -> Vec<Zone> {
    let zones = files.iter().filter_map(|(path, place)| {
        read::zones(path).map_err(|error| faults.push(Fault::at(place.as_ref(), error))).ok()
    });
    zones.flatten().map(|(name, area)| Zone { name, area }).collect()
}

fn compile(
    prelude: Option<Source>,
    documents: &[Document],
    labels: &LabelTree,
    zones: Vec<Zone>,
    confidences: &BTreeMap<Name, f64>,
) -> Result<Program, Vec<Fault>> {
    let sources = documents.iter().map(|it| Source::new(it.name(), it.text()));
    let sources: Vec<_> = prelude.into_iter().chain(sources).collect();
    Program::compile_with(&sources, labels, zones, confidences).map_err(|errors| {
        errors.iter().map(|error| Fault::in_rules(error.file(), error.line(), error)).collect()
    })
}
