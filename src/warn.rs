//! Warnings on stderr about what is allowed, but is probably not what the user meant.

use std::io::{self, Write};

use roundtable_config::{Deployment, Places};
use roundtable_connectors::read::{FileSummary, Stamp};
use roundtable_connectors::write::{SourceSummary, Summary};
use roundtable_ontology::Span;

const MAX_PROBLEMS: usize = 10;
/// A feed that is silent for longer than this more likely has a row with a wrong year.
const SUSPECT_GAP: Span = Span::days(366);

/// File names and rows may hold what a terminal would act on.
pub(crate) fn warn(message: &str) {
    let _ = writeln!(io::stderr(), "warning: {}", message.replace(char::is_control, " "));
}

pub(crate) fn of_settings(deployment: &Deployment) {
    if deployment.sources().is_empty() {
        warn("there is no source; add a [[source]] section with `name`, `kind` and `files`");
    }
    if deployment.zone().is_none() {
        warn("no time zone is set, so daily rhythms and holidays follow UTC");
    }
    deployment.doubt_of_place().iter().for_each(|doubt| warn(doubt));
    for label in deployment.invisible_labels() {
        warn(&format!(
            "no source can show `{label}`; give it, or a label above it, a section in `signatures`"
        ));
    }
    if let absent @ [_, ..] = deployment.labels_absent_for_rules() {
        warn(&format!(
            "the label tree lacks `{}`, so what the default rules say of them never applies; add them, or set \
             `default_rules = false`",
            absent.join("`, `")
        ));
    }
    of_skipped(deployment.reference_files());
    of_places(deployment.places());
}

pub(crate) fn of_places(places: &Places) {
    if places.gazetteer().is_some_and(|gazetteer| gazetteer.places_here() == 0) {
        warn(&format!(
            "the gazetteer can place no post: of its places there are {places}; set `area` or --area"
        ));
    }
}

pub(crate) fn of_skipped(files: &[FileSummary]) {
    for file in files {
        for row in &file.examples {
            warn(&format!("{}:{}: skipped: {}", file.path.display(), row.line, row.reason));
        }
    }
}

pub(crate) fn of_input(summary: &Summary) {
    summary.sources.iter().for_each(of_source);
}

fn of_source(source: &SourceSummary) {
    let name = &source.name;
    for problem in source.problems.iter().take(MAX_PROBLEMS) {
        warn(&format!("{}:{}: skipped: {}", problem.file, problem.line, problem.reason));
    }
    let shown = source.problems.len().min(MAX_PROBLEMS) as u64;
    if source.skipped > shown {
        warn(&format!("{name}: {} more rows were skipped", source.skipped - shown));
    }
    source.notes.iter().take(MAX_PROBLEMS).for_each(|note| warn(note));
    for (from, to) in source.gaps.iter().filter(|&&(from, to)| to - from > SUSPECT_GAP) {
        warn(&format!("{name}: there is no record from {from} to {to}; look for a row with a wrong date"));
    }
    for reason in Stamp::FAULTS {
        let count = source.cleaned.get(reason).copied().unwrap_or_default();
        if count * 2 > source.records {
            let records = source.records;
            warn(&format!(
                "{name}: {count} of {records} records are {reason} by the feed's own time; check its clocks"
            ));
        }
    }
    if source.cleaned.get("no place") == Some(&source.records) {
        warn(&format!(
            "{name}: no post has a place; give the names of places with `gazetteer` or --gazetteer"
        ));
    }
    if source.records == 0 {
        warn(&format!("{name}: there are no records, so this source had no say"));
    } else if source.ready_at.is_none() {
        warn(&format!("{name}: the recording is too short for its agent to learn what is normal"));
    }
}
