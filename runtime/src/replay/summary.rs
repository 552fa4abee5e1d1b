//! The account of one source.

use std::collections::BTreeMap;

use roundtable_config::{Source, SourceKind};
use roundtable_connectors::read::{FileSummary, Kind};
use roundtable_connectors::write::{Problem, SourceSummary};
use roundtable_isa::Health;

/// Of a folder's thousands of files, the first few show what is missing.
const MAX_NOTES: usize = 20;

pub(super) fn summarise(source: &Source, health: &Health, files: &[FileSummary]) -> SourceSummary {
    let problems = files.iter().flat_map(|file| {
        let path = file.path.display();
        file.examples.iter().map(move |row| Problem {
            file: path.to_string(),
            line: row.line,
            reason: row.reason.clone(),
        })
    });
    let mut cleaned: BTreeMap<_, _> =
        health.set_aside.iter().map(|(reason, &count)| (reason.to_string(), count)).collect();
    let untimely = files.iter().flat_map(|file| &file.set_aside);
    untimely.clone().for_each(|(&reason, count)| *cleaned.entry(reason.to_owned()).or_default() += count);
    // Each alert has its own to say, and the first table of a folder speaks for the others.
    let files_noted = match source.kind {
        SourceKind::Alerts => files.len(),
        kind => usize::from(kind.records() == Kind::Series),
    };
    let notes = (files.iter().filter(|file| !file.notes.is_empty()).take(files_noted))
        .flat_map(|file| file.notes.iter().map(|note| format!("{}: {note}", file.path.display())));
    SourceSummary {
        name: source.name.to_string(),
        kind: source.kind.name().to_owned(),
        records: files.iter().map(|file| file.records).chain(untimely.map(|(_, &count)| count)).sum(),
        skipped: files.iter().map(|file| file.skipped).sum(),
        missing: files.iter().map(|file| file.missing).sum(),
        intervals: health.intervals,
        anomalies: health.anomalies,
        answers: health.answers,
        ready_at: health.ready_at,
        cleaned,
        gaps: health.gaps.iter().map(|gap| (gap.start(), gap.end_or(gap.start()))).collect(),
        problems: problems.collect(),
        notes: notes.take(MAX_NOTES).collect(),
    }
}
