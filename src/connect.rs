//! `roundtable check --connect`: one try of every feed, side by side.

use std::io::{self, Write};

use anyhow::ensure;
use roundtable_config::Deployment;
use roundtable_connectors::live::Trial;
use roundtable_ontology::{Span, Timestamp};
use roundtable_runtime::wall_clock;

use crate::warn::warn;

pub(crate) fn try_feeds(deployment: &Deployment, out: &mut impl Write) -> anyhow::Result<()> {
    let feeds =
        deployment.sources().iter().flat_map(|source| source.feeds.iter().map(move |feed| (source, feed)));
    let (mut tried, mut failed) = (0, 0);
    actix::System::new().block_on(async {
        let trials: Vec<_> = feeds
            .map(|(source, feed)| {
                let (owned, reader) = (feed.clone(), deployment.reader(source));
                (source, feed, actix::spawn(async move { owned.try_once(reader).await }))
            })
            .collect();
        for (source, feed, trial) in trials {
            let trial = trial.await?;
            (tried, failed) = (tried + 1, failed + usize::from(trial.failure.is_some()));
            let verdict = if trial.failure.is_some() { "FAILS" } else { "works" };
            writeln!(out, "\n{}, feed {}: {verdict}", source.name, feed.name)?;
            describe(&trial, wall_clock(), out)?;
        }
        anyhow::Ok(())
    })?;
    if tried == 0 {
        warn("there is no feed to try; add a [[source.feed]] section");
    }
    ensure!(failed == 0, "{failed} of {tried} feeds failed");
    Ok(())
}

fn describe(trial: &Trial, now: Timestamp, out: &mut impl Write) -> io::Result<()> {
    let mut lines: Vec<String> = trial.failure.iter().map(|failure| format!("cause: {failure}")).collect();
    lines.extend(trial.remedy.map(|remedy| format!("remedy: {remedy}")));
    lines.extend(trial.remarks.iter().cloned());
    lines.extend(trial.formats.iter().map(|format| format!("format: {format}")));
    if trial.failure.is_none() || trial.records > 0 {
        lines.push(format!("records: {}", trial.records));
    }
    lines.extend(trial.newest.map(|newest| format!("newest: {newest}, {}", age(newest, now))));
    if trial.unplaced_readings > 0 {
        let names: Vec<_> = trial.unplaced.iter().map(|name| format!("`{name}`")).collect();
        let (count, names) = (trial.unplaced_readings, names.join(", "));
        lines.push(format!("readings of unknown sensors: {count}, such as {names}; list those in `sensors`"));
    }
    if trial.skipped > 0 {
        lines.push(format!("skipped: {}", trial.skipped));
        lines.extend(trial.examples.iter().map(|example| format!("  {example}")));
    }
    lines.iter().try_for_each(|line| writeln!(out, "  {line}"))
}

fn age(time: Timestamp, now: Timestamp) -> String {
    let length = (now - time).max(time - now);
    let units = [Span::days(1), Span::hours(1), Span::minutes(1)];
    let unit = units.into_iter().find(|&unit| length >= unit * 2.0).unwrap_or(Span::seconds(1));
    let rounded = unit * length.ratio(unit).round();
    match now - time {
        _ if rounded == Span::ZERO => "just now".to_owned(),
        age if age > Span::ZERO => format!("{rounded} old"),
        _ => format!("{rounded} in the future; check the feed's clock and time zone"),
    }
}
