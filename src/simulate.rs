//! `roundtable simulate`: a simulated city as files that `replay` and `score` read.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use roundtable_connectors::datasets::{self, TruthFeature, TruthFile, gzipped};
use roundtable_ontology::Span;
use roundtable_sim::score::{KnownIncident, Truth};
use roundtable_sim::{City, CitySettings, Date, Feed};

const CELLS: &str = "cells.csv";
const GAUGES: &str = "gauges.csv";
const HOLIDAYS: &str = "holidays.csv";
const TRUTH: &str = "truth.geojson";
const DEPLOYMENT: &str = "deployment.toml";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder to write to; it is created if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Picks the layout, the incidents and all noise
    #[arg(long, value_name = "N", default_value_t = CitySettings::default().seed)]
    seed: u64,
    /// Also draw the city's place, size, densities, steps, noise and languages from the seed
    #[arg(long)]
    varied: bool,
    #[command(flatten)]
    changes: Changes,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Changes to the default or varied city")]
struct Changes {
    /// The city's diameter
    #[arg(long, value_name = "KM")]
    size_km: Option<f64>,
    /// The number of cell towers
    #[arg(long, value_name = "N")]
    towers: Option<u32>,
    /// The number of bus lines
    #[arg(long, value_name = "N")]
    bus_lines: Option<u32>,
    /// The number of buses [default: as many for each line as before]
    #[arg(long, value_name = "N")]
    vehicles: Option<u32>,
    /// Everyday posts on an average day
    #[arg(long, value_name = "N")]
    posts_per_day: Option<u32>,
    /// The interval of a cellular reading, such as 5m
    #[arg(long, value_name = "SPAN")]
    cellular_step: Option<Span>,
    /// The time between a bus's positions, such as 30s
    #[arg(long, value_name = "SPAN")]
    position_step: Option<Span>,
    /// The first day, such as 2025-06-02
    #[arg(long, value_name = "DATE")]
    start: Option<Date>,
    /// Days at the start on which nothing happens
    #[arg(long, value_name = "N")]
    quiet_days: Option<u32>,
    /// Days after those, which have incidents and are scored
    #[arg(long, value_name = "N")]
    incident_days: Option<u32>,
    /// Incidents on an average such day; with 0, every alarm is false
    #[arg(long, value_name = "N")]
    incidents_per_day: Option<f64>,
    /// Leave out faulty sensors and misleading posts
    #[arg(long)]
    no_nuisances: bool,
    /// Leave out the river and its gauges
    #[arg(long)]
    no_river: bool,
}

impl Changes {
    fn applied_to(self, city: CitySettings) -> CitySettings {
        let scaled_fleet =
            self.bus_lines.map(|lines| lines.saturating_mul(city.vehicles / city.bus_lines.max(1)));
        CitySettings {
            size_km: self.size_km.unwrap_or(city.size_km),
            towers: self.towers.unwrap_or(city.towers),
            bus_lines: self.bus_lines.unwrap_or(city.bus_lines),
            vehicles: self.vehicles.or(scaled_fleet).unwrap_or(city.vehicles),
            posts_per_day: self.posts_per_day.unwrap_or(city.posts_per_day),
            cellular_step: self.cellular_step.unwrap_or(city.cellular_step),
            position_step: self.position_step.unwrap_or(city.position_step),
            start: self.start.unwrap_or(city.start),
            quiet_days: self.quiet_days.unwrap_or(city.quiet_days),
            incident_days: self.incident_days.unwrap_or(city.incident_days),
            incidents_per_day: self.incidents_per_day.unwrap_or(city.incidents_per_day),
            nuisances: city.nuisances && !self.no_nuisances,
            river: city.river && !self.no_river,
            ..city
        }
    }
}

pub(crate) fn run(Args { out, seed, varied, changes }: Args) -> anyhow::Result<()> {
    let settings =
        if varied { CitySettings::varied(seed) } else { CitySettings { seed, ..Default::default() } };
    let city = City::new(changes.applied_to(settings)).context("this city cannot be simulated")?;
    write_city(&city, &out)?;
    describe(&city, &out, io::stdout().lock()).context("cannot print the summary")
}

/// Writes the city's recordings, truth and deployment into `dir`.
fn write_city(city: &City, dir: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(dir).with_context(|| format!("cannot create the folder {}", dir.display()))?;
    let feeds = city.feeds();
    std::thread::scope(|scope| {
        let spawn =
            |&feed| scope.spawn(move || create(dir, source(feed).file, |file| record(city, feed, file)));
        let writers: Vec<_> = feeds.iter().map(spawn).collect();
        writers
            .into_iter()
            .try_for_each(|writer| writer.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
    })?;
    create(dir, CELLS, |file| datasets::write_sensors(file, &city.cells()))?;
    if city.settings().river {
        create(dir, GAUGES, |file| datasets::write_sensors(file, &city.gauges()))?;
    }
    let holidays = city.holidays().into_iter().map(|holiday| (holiday.date, holiday.name));
    create(dir, HOLIDAYS, |file| datasets::write_holidays(file, holidays))?;
    create(dir, TRUTH, |file| truth_file(city.truth()).write(file))?;
    create(dir, DEPLOYMENT, |file| write_deployment(city, file))
}

pub(crate) fn create(
    dir: &Path,
    name: &str,
    write: impl FnOnce(File) -> io::Result<()>,
) -> anyhow::Result<()> {
    let path = dir.join(name);
    File::create(&path).and_then(write).with_context(|| format!("cannot write {}", path.display()))
}

/// How a feed appears in a deployment.
pub(crate) struct Source {
    pub(crate) kind: &'static str,
    pub(crate) file: &'static str,
}

pub(crate) fn source(feed: Feed) -> Source {
    match feed {
        Feed::Cellular => Source { kind: "cellular", file: "cellular.csv.gz" },
        Feed::Transit => Source { kind: "transit", file: "vehicles.csv.gz" },
        Feed::Posts => Source { kind: "posts", file: "posts.jsonl.gz" },
        Feed::River => Source { kind: "levels", file: "levels.csv.gz" },
    }
}

fn record(city: &City, feed: Feed, file: File) -> io::Result<()> {
    gzipped(file, |out| match feed {
        Feed::Cellular => datasets::write_series(out, city.cellular()),
        Feed::Transit => datasets::write_positions(out, city.positions()),
        Feed::Posts => datasets::write_posts(out, city.posts()),
        Feed::River => datasets::write_series(out, city.levels()),
    })
}

pub(crate) fn truth_file(Truth { scored_from, scored_to, incidents }: Truth) -> TruthFile {
    let feature = |known| {
        let KnownIncident { name, label, bounds, interval, optional, min_overlap, visible_to } = known;
        TruthFeature { name, label, bounds, interval, optional, min_overlap, visible_to }
    };
    TruthFile {
        simulated: true,
        scored_from,
        scored_to,
        features: incidents.into_iter().map(feature).collect(),
    }
}

/// Nothing here needs escaping: every value is a constant or the name of a known time zone.
fn write_deployment(city: &City, mut out: impl Write) -> io::Result<()> {
    let CitySettings { timezone, river, .. } = city.settings();
    let sensors: &[&str] = if *river { &[CELLS, GAUGES] } else { &[CELLS] };
    writeln!(out, "name = \"Simulated city\"\nsimulated = true\ntimezone = \"{timezone}\"")?;
    writeln!(out, "holidays = [\"{HOLIDAYS}\"]\nsensors = {sensors:?}")?;
    city.feeds().into_iter().try_for_each(|feed| {
        let (name, Source { kind, file }) = (feed.name(), source(feed));
        writeln!(out, "\n[[source]]\nname = \"{name}\"\nkind = \"{kind}\"\nfiles = [\"{file}\"]")
    })
}

fn describe(city: &City, dir: &Path, mut out: impl Write) -> io::Result<()> {
    let CitySettings { seed, size_km, timezone, towers, vehicles, posts_per_day, .. } = city.settings();
    let CitySettings { start, quiet_days, incident_days, .. } = city.settings();
    let (gauges, incidents) = (city.gauges().len(), city.truth().incidents.len());
    let [deployment, truth, replay, reported] =
        [DEPLOYMENT, TRUTH, "replay", "replay/incidents.geojson"].map(|name| shell_word(&dir.join(name)));
    writeln!(out, "Wrote a simulated city to {}. None of its data is real.\n", dir.display())?;
    writeln!(out, "  City       seed {seed}, {size_km} km across, {timezone}")?;
    writeln!(
        out,
        "  Sources    towers: {towers}, buses: {vehicles}, gauges: {gauges}, posts a day: {posts_per_day}"
    )?;
    writeln!(out, "  Days       from {start}: {quiet_days} quiet, then {incident_days} scored")?;
    writeln!(out, "  Incidents  {incidents}\n")?;
    writeln!(out, "Replay and score it:\n")?;
    writeln!(out, "  roundtable replay {deployment} --out {replay}")?;
    writeln!(out, "  roundtable score {truth} {reported}")
}

/// The path as it can be pasted into a POSIX shell.
fn shell_word(path: &Path) -> String {
    let text = path.display().to_string();
    let plain = text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
