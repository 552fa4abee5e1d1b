//! The simulated nation, its deployment, and agents that know it.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::thread;

use roundtable_config::{Additions, Deployment, SourceKind};
use roundtable_connectors::write::sensor_line;
use roundtable_isa::Agent;
use roundtable_ontology::{Interval, Observation, Point, Span, Timestamp};
use roundtable_sim::{CitySettings, Date, Nation};

pub(crate) const KINDS: [SourceKind; 3] = [SourceKind::Cellular, SourceKind::Transit, SourceKind::Posts];
/// After so many days, the agent for cellular load keeps as much as it ever will.
pub(crate) const QUIET_DAYS: u32 = 36;
const ZONE: &str = "UTC";

pub(crate) type Records = Box<dyn Iterator<Item = Observation> + Send>;

/// A hundredth of the nation: 1,000 cells every five minutes, 500 vehicles every 30 s, and 20 posts a second.
pub(crate) fn large_city(incident_days: u32) -> CitySettings {
    CitySettings {
        size_km: 24.0,
        towers: 1000,
        bus_lines: 50,
        vehicles: 500,
        posts_per_day: 20 * 86_400,
        cellular_step: Span::minutes(5),
        position_step: Span::seconds(30),
        incidents_per_day: 14.0,
        night_buses: true,
        ..small_city(incident_days)
    }
}

/// The simulator's usual city. Its first day with incidents is a Tuesday.
pub(crate) fn small_city(incident_days: u32) -> CitySettings {
    CitySettings {
        centre: Point::wrapping(48.0, 15.0),
        timezone: ZONE.into(),
        start: Date::constant(2025, 4, 7),
        quiet_days: QUIET_DAYS,
        incident_days,
        river: false,
        ..CitySettings::default()
    }
}

/// So many hours into the first day with incidents.
pub(crate) fn at_hour(nation: &Nation, hour: i64) -> Timestamp {
    nation.period().start() + Span::days(QUIET_DAYS.into()) + Span::hours(hour)
}

pub(crate) fn records(nation: &Nation, kind: SourceKind, during: Vec<Interval>) -> Records {
    match kind {
        SourceKind::Transit => Box::new(nation.positions(during).map(Observation::Position)),
        SourceKind::Posts => Box::new(nation.posts(during).map(Observation::Post)),
        _ => Box::new(nation.cellular(during).map(Observation::Reading)),
    }
}

/// The same time of day on each of so many days before, the earliest first.
pub(crate) fn on_days_before(start: Timestamp, end: Timestamp, days: u32) -> impl Iterator<Item = Interval> {
    (1..=days)
        .rev()
        .map(|day| Span::days(day.into()))
        .map(move |ago| Interval::between(start - ago, end - ago))
}

/// Writes the sensors and `deployment.toml` into a folder. `each` adds to a source's table, and `more` to the end.
pub(crate) fn deploy(
    nation: &Nation,
    folder: &Path,
    each: impl Fn(&str) -> String,
    more: &str,
) -> anyhow::Result<Deployment> {
    let mut sensors = BufWriter::new(File::create(folder.join("sensors.jsonl"))?);
    nation.cells().iter().try_for_each(|sensor| sensor_line(&mut sensors, sensor))?;
    sensors.flush()?;
    let sources = KINDS
        .map(SourceKind::name)
        .map(|it| format!("[[source]]\nname = '{it}'\nkind = '{it}'\n{}\n", each(it)));
    let (path, sources) = (folder.join("deployment.toml"), sources.concat());
    fs::write(
        &path,
        format!("simulated = true\ntimezone = '{ZONE}'\nsensors = ['sensors.jsonl']\n{sources}{more}"),
    )?;
    Ok(Deployment::load(Some(&path), Additions::default())?)
}

/// For each kind of source, an agent that has seen its records up to `start`, and the rest of them.
pub(crate) fn warmed(
    deployment: &Deployment,
    records: impl Fn(SourceKind) -> Records,
    start: Timestamp,
) -> Vec<(Box<dyn Agent>, Records)> {
    let warm = |mut agent: Box<dyn Agent>, records: Records| {
        let mut records = records.peekable();
        while let Some(record) = records.next_if(|record| record.time() < start) {
            agent.observe(record);
            while agent.poll_message().is_some() {}
        }
        agent.advance(start);
        while agent.poll_message().is_some() {}
        (agent, Box::new(records) as Records)
    };
    thread::scope(|scope| {
        let inputs = KINDS.map(|kind| (deployment.agent(kind), records(kind)));
        let threads = inputs.map(|(agent, records)| scope.spawn(move || warm(agent, records)));
        threads.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).into()
    })
}
