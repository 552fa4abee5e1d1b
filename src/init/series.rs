//! What a series measures. Its format does not say, so this is a guess, and the user is told why.

use std::collections::BTreeMap;
use std::path::Path;

use roundtable_config::SourceKind;
use roundtable_ontology::{Span, Timestamp};

use super::paths::words;
use super::survey::Survey;

/// Words that start like one of these. Counts are often kept by cell, so their words come first.
const WORDS: [(SourceKind, &[&str]); 3] = [
    (SourceKind::Counts, &["count", "taxi", "bike", "bicycle", "footfall", "pedestrian", "zähl"]),
    (SourceKind::Levels, &["level", "gauge", "river", "water", "wasser", "pegel", "tide"]),
    (SourceKind::Cellular, &["cell", "tower", "network", "load", "telecom", "mobil", "antenna"]),
];
/// People's activity falls by more than half at night. A river's level seldom moves by a fifth in a day.
const STEADY: f64 = 0.2;

/// The kind, and the reason for it as in "taken as levels, since …".
pub(super) fn kind(path: &Path, survey: &Survey) -> (SourceKind, &'static str) {
    let of_path = |path: Option<&Path>| suggested(&path?.file_name()?.to_string_lossy());
    let values = || survey.traces.values().flatten().map(|&(_, value)| value);
    let is_steady = daily_swing(survey).is_some_and(|swing| swing < STEADY);
    let clues = [
        (suggested(survey.format), "that is what its format holds"),
        (of_path(Some(path)), "its name suggests so"),
        (survey.sensors.keys().next().and_then(|name| suggested(name)), "its sensors' names suggest so"),
        (of_path(path.parent()), "its folder's name suggests so"),
        (is_steady.then_some(SourceKind::Levels), "its values hardly change within a day"),
        (values().any(|value| value < 0.0).then_some(SourceKind::Levels), "some values are negative"),
    ];
    let clue = clues.into_iter().find_map(|(kind, reason)| Some((kind?, reason)));
    clue.unwrap_or((SourceKind::Counts, "nothing points to a mobile network or to water"))
}

fn suggested(text: &str) -> Option<SourceKind> {
    let is_in = |starts: &[&str]| words(text).any(|word| starts.iter().any(|start| word.starts_with(start)));
    WORDS.iter().find(|(_, starts)| is_in(starts)).map(|&(kind, _)| kind)
}

/// The median share of its largest value by which a sensor moves in a day, if any day is covered well enough.
fn daily_swing(survey: &Survey) -> Option<f64> {
    let mut days = BTreeMap::<_, Vec<(Timestamp, f64)>>::new();
    for (sensor, trace) in &survey.traces {
        trace.iter().for_each(|&it| days.entry((sensor, it.0.floor(Span::days(1)))).or_default().push(it));
    }
    let swing = |day: &Vec<(Timestamp, f64)>| {
        let (times, values) = (day.iter().map(|it| it.0), day.iter().map(|it| it.1));
        let (low, high) = (values.clone().reduce(f64::min)?, values.reduce(f64::max)?);
        let is_covered = times.clone().max()? - times.min()? >= Span::hours(16);
        (is_covered && high > 0.0).then(|| (high - low) / high)
    };
    let mut swings: Vec<_> = days.values().filter_map(swing).collect();
    swings.sort_by(f64::total_cmp);
    swings.get(swings.len() / 2).copied()
}
