//! What `init` tells the user.

use std::fmt::Write;
use std::path::Path;

use super::draft::Draft;
use super::paths;
use super::sample::Recording;
use super::settings::Doubt;
use crate::inspect::counted;

pub(super) const NO_ZONE: &str =
    "the time zone, without which daily rhythms follow UTC; set `timezone` to a name such as Europe/Berlin";

/// What was found, guessed, missing and left out.
pub(super) fn findings(draft: &Draft) -> String {
    let (mut found, mut guessed, mut missing) = (Vec::new(), Vec::new(), Vec::new());
    match draft.zone {
        None if draft.lacks_zone => missing.push(format!("the time zone: {}", Doubt::Zone.guess())),
        None => missing.push(NO_ZONE.to_owned()),
        Some(_) => {}
    }
    for source in &draft.sources {
        let name = &source.name;
        let files = source.files.iter();
        found.extend(files.map(|(path, it)| format!("{}: source `{name}`, {}", path.display(), holds(it))));
        let doubts = source.settings.guessed.iter().map(|doubt| doubt.guess().to_owned());
        guessed.extend(source.guessed_kind().into_iter().chain(doubts).map(|it| format!("`{name}`: {it}")));
        missing.extend(draft.lacks(source).iter().map(|lack| format!("`{name}`: {lack}")));
    }
    for reference in &draft.references {
        let path = reference.path.display();
        found.push(format!("{path}: {}", reference.holds));
        guessed.extend(reference.guessed.iter().map(|doubt| format!("{path}: {}", doubt.guess())));
    }
    let sections = [section("Found", found), section("Guessed", guessed), section("Missing", missing)];
    (sections.concat() + &left_out(draft)).trim_start().to_owned()
}

pub(super) fn left_out(draft: &Draft) -> String {
    let lines = draft.left_out.iter().flat_map(|(path, reasons)| match &reasons[..] {
        [only] => vec![format!("{}: {only}", path.display())],
        _ => {
            let reasons = reasons.iter().map(|reason| format!("  {reason}"));
            [format!("{}: no reader takes it", path.display())].into_iter().chain(reasons).collect()
        }
    });
    section("Left out", lines.collect())
}

pub(super) fn next_steps(draft: &Draft, file: &Path) -> String {
    let file = paths::for_shell(file);
    let heading = match draft.sources.iter().any(|source| draft.is_usable(source)) {
        true => format!("Wrote {file}. Next:"),
        false => format!("Wrote {file}, with no source that can run yet. Once it has one:"),
    };
    let commands = [
        format!("roundtable check {file}"),
        format!("roundtable replay {file} --out replayed"),
        format!("roundtable serve {file} --data state"),
    ];
    section(&heading, commands.into())
}

/// What a recording holds, in a line.
pub(super) fn holds(Recording { survey, .. }: &Recording) -> String {
    let mut parts =
        vec![format!("{}{}", if survey.is_whole { "" } else { "more than " }, survey.account.headline())];
    parts.extend((!survey.sensors.is_empty()).then(|| counted(survey.sensors.len() as u64, "sensor")));
    parts.extend(survey.account.others.iter().map(|(noun, &count)| counted(count, noun)));
    parts.extend(survey.account.period.map(|(first, last)| format!("{first:.10} to {last:.10}")));
    parts.extend((survey.skipped > 0).then(|| counted(survey.skipped, "bad row")));
    format!("{} ({})", parts.join(", "), survey.format)
}

/// Files' and sensors' names may hold what a terminal would act on.
fn section(heading: &str, lines: Vec<String>) -> String {
    let mut text = if lines.is_empty() { String::new() } else { format!("\n{heading}\n") };
    for line in lines {
        let _ = writeln!(text, "  {}", line.replace(char::is_control, " "));
    }
    text
}
