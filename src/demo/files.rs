//! The demo's deployment, as the files that an operator would write.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use roundtable_connectors::datasets;
use roundtable_sim::{City, Feed, Place};
use serde_json::json;

use super::feeder::{Feeder, Tap};
use super::programme::Programme;
use crate::simulate::{create, source};

const RULES: &str = include_str!("districts.rules");

/// Writes the deployment and all that it names into `dir`, and returns its path. The history is taken from `feeder`.
pub(super) fn write(
    dir: &Path,
    Programme { city, dawn, .. }: &Programme,
    feeder: &mut Feeder,
    speed: u16,
) -> anyhow::Result<PathBuf> {
    fs::create_dir_all(dir).with_context(|| format!("cannot create the folder {}", dir.display()))?;
    std::thread::scope(|scope| {
        let record = |tap: &mut Tap| create(dir, history(tap.feed), |file| tap.record(*dawn, file));
        let writers: Vec<_> = feeder.taps.iter_mut().map(|tap| scope.spawn(move || record(tap))).collect();
        writers
            .into_iter()
            .try_for_each(|writer| writer.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
    })?;
    let holidays = city.holidays().into_iter().map(|holiday| (holiday.date, holiday.name));
    create(dir, "holidays.csv", |file| datasets::write_holidays(file, holidays))?;
    create(dir, "sensors.csv", |file| datasets::write_sensors(file, &city.sensors()))?;
    create(dir, "districts.geojson", |file| write_places(file, &city.districts()))?;
    create(dir, "sites.geojson", |file| write_places(file, &city.landmarks()))?;
    create(dir, "districts.rules", |file| write_rules(file, &city.districts()))?;
    create(dir, "deployment.toml", |file| write_deployment(file, city, speed))?;
    Ok(dir.join("deployment.toml"))
}

/// It is read once and at once, so it is not compressed.
fn history(feed: Feed) -> &'static str {
    source(feed).file.trim_end_matches(".gz")
}

fn write_places(mut out: impl Write, places: &[Place]) -> io::Result<()> {
    let feature = |Place { name, area }: &Place| json!({"type": "Feature", "properties": {"name": name}, "geometry": area});
    let features: Vec<_> = places.iter().map(feature).collect();
    out.write_all(json!({"type": "FeatureCollection", "features": features}).to_string().as_bytes())
}

/// The districts' names need no escaping: they are words and spaces.
fn write_rules(mut out: impl Write, districts: &[Place]) -> io::Result<()> {
    out.write_all(RULES.as_bytes())?;
    districts.iter().try_for_each(|Place { name, .. }| {
        let rule = name.replace(' ', "");
        write!(
            out,
            r#"
rule NewsFor{rule} {{
  match Incident i
  emit News(zone: "{name}", here: i.zone == "{name}" and is_open(i.interval), label: i.label, km2: size(i.area))
    key i.id
}}
"#
        )
    })
}

/// Detection keeps its defaults. Only what is meant for people is stretched, since they do not run at speed.
fn write_deployment(mut out: impl Write, city: &City, speed: u16) -> io::Result<()> {
    // The city's minutes for so many real ones. A slow city keeps the usual ones, so that its evening is the same.
    let real = |minutes: u32| minutes * u32::from(speed.max(super::SPEED));
    let (timezone, reminder, expert, citizens) = (&city.settings().timezone, real(10), real(15), real(10));
    write!(
        out,
        r#"name = "Camelot"
simulated = true
timezone = "{timezone}"
holidays = ["holidays.csv"]
sensors = ["sensors.csv"]
zones = ["districts.geojson"]
rules = ["districts.rules"]

[service]
clock = "data"
# However slow the machine, no round goes on without an agent.
deadline = "10m"
absence = "10m"

[alarms]
sites = ["sites.geojson"]
repeat_every = "{reminder}m"

[[undecided]]
deadline = "{expert}m"

[[undecided]]
label = "not_disaster"
exit = "citizens"
deadline = "{citizens}m"
"#
    )?;
    city.feeds().into_iter().try_for_each(|feed| {
        let (name, kind, file) = (feed.name(), source(feed).kind, history(feed));
        writeln!(out, "\n[[source]]\nname = \"{name}\"\nkind = \"{kind}\"\nfiles = [\"{file}\"]")
    })
}
