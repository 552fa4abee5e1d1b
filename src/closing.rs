//! The table with which a replay closes: its sources, its latest incidents and situations, and its counts.

use std::io::{self, Write};

use jiff::tz::TimeZone;
use roundtable_connectors::write::Summary;
use roundtable_ontology::{Incident, Situation, SituationStatus, Span, Status, Timestamp};

/// The table shows the latest incidents and situations, up to this many of each. The report has all.
const MAX_ROWS: usize = 40;

pub(crate) fn print_table(
    out: &mut impl Write,
    summary: &Summary,
    incidents: &[Incident],
    situations: &[Situation],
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
        if summary.simulated {
            " (simulated data)"
        } else if summary.exercise {
            " (exercise)"
        } else {
            ""
        }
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

    let upheld_situations = print_situations(out, situations, local)?;

    let count = |name: &str| summary.tables.get(name).copied().unwrap_or(0);
    let withdrawn = standing.iter().filter(|incident| matches!(incident.status, Status::Withdrawn)).count();
    let (upheld, merged) = (standing.len() - withdrawn, incidents.len() - standing.len());
    writeln!(out, "\nIncidents: {upheld}, besides {merged} merged and {withdrawn} withdrawn.")?;
    let retracted = situations.len() - upheld_situations;
    writeln!(out, "Situations: {upheld_situations}, besides {retracted} retracted.")?;
    let (opened, nothing, undecided) = (count("opened"), count("nothing"), count("undecided"));
    writeln!(out, "Tables: {opened} opened, {nothing} found nothing, {undecided} stayed undecided.")?;
    let (dropped, shortened, shed) = (count("anomalies_dropped"), count("shortened"), count("shed"));
    if dropped + shortened + shed > 0 {
        writeln!(
            out,
            "Under load: {dropped} anomalies dropped, {shortened} histories shortened, {shed} tables closed."
        )?;
    }
    let troubles = summary.rules.iter().filter(|&(_, &count)| count > 0);
    let troubles: Vec<_> = troubles.map(|(name, count)| format!("{count} {name}")).collect();
    if !troubles.is_empty() {
        writeln!(out, "Situations may be missing; the rules count {}.", troubles.join(", "))?;
    }
    print_audit(out, summary)
}

/// Prints how near the searches came to the best box, if that was audited.
fn print_audit(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    if summary.search.is_empty() {
        return Ok(());
    }
    let rows = summary.search.iter().map(|(name, sample)| {
        let [greedy, shipped] = [&sample.greedy, &sample.shipped].map(|search| match sample.tables {
            0 => "-".to_owned(),
            _ => format!("{:.1}%", 100.0 * search.within_1_percent),
        });
        [name.replace('_', " "), sample.tables.to_string(), sample.too_large.to_string(), greedy, shipped]
    });
    writeln!(out)?;
    columns(out, ["Within 1% of the best box", ">Tables", ">Too large", ">Greedy", ">Shipped"], rows)
}

/// Prints the latest of those that were not retracted, and returns how many of them there are in all.
fn print_situations(
    out: &mut impl Write,
    situations: &[Situation],
    local: impl Fn(Timestamp) -> String,
) -> io::Result<usize> {
    let standing: Vec<_> = situations.iter().filter(|it| it.status != SituationStatus::Retracted).collect();
    let (earlier, latest) = standing.split_at(standing.len().saturating_sub(MAX_ROWS));
    let rows = latest.iter().map(|situation| {
        [
            local(situation.opened_at),
            situation.title.replace(char::is_control, " "),
            format!("{:.2}", situation.confidence),
            match (situation.status, situation.interval.end()) {
                (SituationStatus::Ended, Some(end)) => length(end - situation.interval.start()),
                (status, _) => status.name().to_owned(),
            },
            situation.incidents.len().to_string(),
        ]
    });
    if !latest.is_empty() {
        writeln!(out)?;
        columns(out, ["Recognised", "Situation", ">Confidence", ">Lasted", ">Incidents"], rows)?;
    }
    if !earlier.is_empty() {
        writeln!(out, "({} earlier ones are in the report)", earlier.len())?;
    }
    Ok(standing.len())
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
