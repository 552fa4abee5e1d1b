//! What a replay says on the terminal: warnings on stderr, and the closing table on stdout.

use std::io::{self, Write};

use jiff::tz::TimeZone;
use roundtable_config::Deployment;
use roundtable_connectors::write::Summary;
use roundtable_ontology::{Incident, Span, Status, Timestamp};

/// The table shows the latest incidents, up to this many. The report has all.
const MAX_ROWS: usize = 40;
const MAX_PROBLEMS: usize = 10;

fn warn(message: std::fmt::Arguments<'_>) {
    let _ = writeln!(io::stderr(), "warning: {message}");
}

pub(crate) fn warn_of_settings(deployment: &Deployment) {
    if deployment.zone().is_none() {
        warn(format_args!("no time zone is set, so daily rhythms and holidays follow UTC"));
    }
    for file in deployment.reference_files() {
        for row in &file.examples {
            warn(format_args!("{}:{}: skipped: {}", file.path.display(), row.line, row.reason));
        }
    }
}

pub(crate) fn warn_of_input(summary: &Summary) {
    for source in &summary.sources {
        for problem in source.problems.iter().take(MAX_PROBLEMS) {
            warn(format_args!("{}:{}: skipped: {}", problem.file, problem.line, problem.reason));
        }
        let shown = source.problems.len().min(MAX_PROBLEMS) as u64;
        if source.skipped > shown {
            warn(format_args!("{}: {} more rows were skipped", source.name, source.skipped - shown));
        }
        if source.ready_at.is_none() {
            warn(format_args!(
                "{}: the recording is too short for its agent to learn what is normal",
                source.name
            ));
        }
    }
}

pub(crate) fn print_table(
    out: &mut impl Write,
    summary: &Summary,
    incidents: &[Incident],
    zone: &TimeZone,
) -> io::Result<()> {
    let local = |time: Timestamp| {
        let instant = jiff::Timestamp::from_millisecond(time.millis()).unwrap_or_default();
        zone.to_datetime(instant).strftime("%Y-%m-%d %H:%M").to_string()
    };
    write!(
        out,
        "{}{}",
        summary.name.replace(char::is_control, " "),
        if summary.simulated { " (simulated data)" } else { "" }
    )?;
    if let Some((from, to)) = summary.period {
        write!(out, ", {} to {}, {}", local(from), local(to), summary.timezone)?;
    }
    writeln!(out, "\n")?;

    let sources = summary.sources.iter().map(|source| {
        let [records, skipped, cleaned, anomalies] =
            [source.records, source.skipped, source.cleaned.values().sum(), source.anomalies]
                .map(|count| count.to_string());
        [
            source.name.clone(),
            records,
            skipped,
            cleaned,
            anomalies,
            source.ready_at.map_or("still learning".to_owned(), local),
        ]
    });
    columns(out, ["Source", ">Records", ">Skipped", ">Set aside", ">Anomalies", "Ready since"], sources)?;

    let standing: Vec<&Incident> =
        incidents.iter().filter(|incident| !matches!(incident.status, Status::Merged(_))).collect();
    let (earlier, latest) = standing.split_at(standing.len().saturating_sub(MAX_ROWS));
    let rows = latest.iter().map(|incident| {
        let (centre, size) =
            (incident.bounds.centre(), incident.bounds.width().max(incident.bounds.height()));
        [
            local(incident.detection.at),
            incident.label.to_string(),
            format!("{:.2}", incident.confidence),
            match (&incident.status, incident.interval.end()) {
                (Status::Ended, Some(end)) => length(end - incident.interval.start()),
                (status, _) => status.name().to_owned(),
            },
            format!("{:.3}, {:.3}", centre.lat(), centre.lon()),
            format!("{:.1} km", size.0 / 1e3),
            incident.sources().map(|name| name.as_str()).collect::<Vec<_>>().join(", "),
        ]
    });
    if !latest.is_empty() {
        writeln!(out)?;
        columns(
            out,
            ["Announced", "Label", ">Confidence", ">Lasted", "Where", ">Size", "Supported by"],
            rows,
        )?;
    }
    if !earlier.is_empty() {
        writeln!(out, "({} earlier ones are in the report)", earlier.len())?;
    }

    let count = |name: &str| summary.tables.get(name).copied().unwrap_or(0);
    writeln!(
        out,
        "\nIncidents: {}, and {} merged into them.",
        standing.len(),
        incidents.len() - standing.len()
    )?;
    let (opened, nothing, undecided) = (count("opened"), count("nothing"), count("undecided"));
    writeln!(out, "Tables: {opened} opened, {nothing} found nothing, {undecided} stayed undecided.")?;
    let (dropped, shortened, shed) = (count("anomalies_dropped"), count("shortened"), count("shed"));
    if dropped + shortened + shed > 0 {
        writeln!(
            out,
            "Under load: {dropped} anomalies dropped, {shortened} histories shortened, {shed} tables closed."
        )?;
    }
    Ok(())
}

fn length(span: Span) -> String {
    match span.as_hours() {
        hours @ 48.0.. => format!("{:.1} d", hours / 24.0),
        hours @ 1.5.. => format!("{hours:.1} h"),
        hours => format!("{:.0} min", hours * 60.0),
    }
}

/// Prints aligned columns. A heading that starts with `>` aligns its column to the right.
fn columns<const N: usize>(
    out: &mut impl Write,
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> io::Result<()> {
    let rows: Vec<[String; N]> =
        std::iter::once(headings.map(|text| text.trim_start_matches('>').to_owned())).chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    for row in &rows {
        let cells = row.iter().zip(widths).zip(headings).map(|((cell, width), heading)| {
            match heading.starts_with('>') {
                true => format!("{cell:>width$}"),
                false => format!("{cell:<width$}"),
            }
        });
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}
