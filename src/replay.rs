//! `roundtable replay`: recorded files through the whole system.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::tz::TimeZone;
use roundtable_config::{Additions, Deployment, Source, SourceKind};
use roundtable_connectors::write::{self, Report};
use roundtable_ontology::Span;
use roundtable_runtime::{Position, Replayed};

use crate::hints::HintFlags;
use crate::places::PlaceFlags;
use crate::{alarm_files, closing, warn};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A deployment file. The flags below add to it, or do without it
    #[arg(value_name = "DEPLOYMENT.toml")]
    deployment: Option<PathBuf>,
    /// The folder for the incidents, situations, alarms, summary and report; it is created if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Also searches every table exactly, and says what the usual search lost. It changes no result
    #[arg(long)]
    audit_search: bool,
    #[command(flatten)]
    sources: Sources,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sources (a PATH is a file, gzipped or not, or a folder; flags may repeat)")]
pub(crate) struct Sources {
    /// Network load: time,sensor,value
    #[arg(long, value_name = "PATH")]
    cellular: Vec<PathBuf>,
    /// Any activity with a daily rhythm, such as taxis or footfall: time,sensor,value
    #[arg(long, value_name = "NAME=PATH", value_parser = named)]
    counts: Vec<(String, PathBuf)>,
    /// Water levels: time,sensor,value
    #[arg(long, value_name = "NAME=PATH", value_parser = named)]
    levels: Vec<(String, PathBuf)>,
    /// Where those sensors are: sensor,lat,lon, or GeoJSON with the property `sensor`
    #[arg(long, value_name = "PATH")]
    sensors: Vec<PathBuf>,
    /// Vehicle positions: time,vehicle,lat,lon, and line, delay and speed if known
    #[arg(long, value_name = "PATH")]
    transit: Vec<PathBuf>,
    /// JSON lines: id, time, author, text, lat, lon, and radius_m if the place is vague
    #[arg(long, value_name = "PATH")]
    posts: Vec<PathBuf>,
    /// Official warnings: CAP, alone, zipped or in Atom
    #[arg(long, value_name = "PATH")]
    alerts: Vec<PathBuf>,
    /// The districts that their geocodes stand for: GeoJSON with the codes as properties
    #[arg(long, value_name = "PATH")]
    boundaries: Vec<PathBuf>,
    #[command(flatten)]
    places: PlaceFlags,
    /// An IANA name such as Europe/Berlin, for daily rhythms and for times with no offset
    #[arg(long, value_name = "ZONE", overrides_with = "timezone")]
    timezone: Option<String>,
    /// Days that do not follow the weekly rhythm: date,name
    #[arg(long, value_name = "PATH")]
    holidays: Vec<PathBuf>,
    #[command(flatten)]
    hints: HintFlags,
    /// Applies the flags above only to this source, or to `sensors` or `holidays`
    #[arg(long, value_name = "NAME")]
    read_for: Vec<String>,
}

fn named(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text.split_once('=').filter(|(name, path)| !name.is_empty() && !path.is_empty());
    parts
        .map(|(name, path)| (name.to_owned(), path.into()))
        .ok_or("give the source a name first, as in taxi=taxi.csv")
}

impl From<Sources> for Additions {
    fn from(flags: Sources) -> Self {
        let unnamed = [
            (SourceKind::Cellular, flags.cellular),
            (SourceKind::Transit, flags.transit),
            (SourceKind::Posts, flags.posts),
            (SourceKind::Alerts, flags.alerts),
        ];
        let named = [(SourceKind::Counts, flags.counts), (SourceKind::Levels, flags.levels)];
        let mut additions = Self::default();
        for (kind, paths) in unnamed {
            additions.sources.extend(paths.into_iter().map(|path| Source::new(kind.name(), kind, path)));
        }
        for (kind, paths) in named {
            additions.sources.extend(paths.into_iter().map(|(name, path)| Source::new(&name, kind, path)));
        }
        (additions.sensors, additions.holidays, additions.timezone) =
            (flags.sensors, flags.holidays, flags.timezone);
        (additions.gazetteer, additions.area) = (flags.places.gazetteer, flags.places.area);
        (additions.read, additions.read_for) = (flags.hints.into(), flags.read_for);
        additions.boundaries = flags.boundaries;
        additions
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let deployment = Deployment::load(args.deployment.as_deref(), args.sources.into())?;
    replay_into(&deployment, &args.out, args.audit_search)
}

/// Replays a deployment, writes the results into `out`, and prints the closing table.
fn replay_into(deployment: &Deployment, out: &Path, audit_search: bool) -> anyhow::Result<()> {
    if deployment.sources().iter().all(|source| source.files.is_empty()) {
        bail!(
            "there is nothing to replay; name a recording with --cellular, --counts, --levels, --transit, --posts or --alerts"
        );
    }
    warn::of_settings(deployment);
    fs::create_dir_all(out).with_context(|| format!("cannot create the folder {}", out.display()))?;
    let Replayed { incidents, situations, alarms, summary, coverage, .. } =
        replay_with_bar(deployment, audit_search)?;

    let zone = deployment.zone().cloned().unwrap_or(TimeZone::UTC);
    let report = Report {
        summary: &summary,
        incidents: &incidents,
        situations: &situations,
        sensors: deployment.sensors(),
        cells: &coverage,
        zone: &zone,
    };
    save(out, "incidents.geojson", |file| write::incidents_geojson(file, &incidents, summary.exercise))?;
    save(out, "situations.geojson", |file| write::situations_geojson(file, &situations, summary.exercise))?;
    let last: Vec<_> = alarms.iter().filter_map(|revisions| Some(revisions.last()?.alarm.clone())).collect();
    save(out, "alarms.geojson", |file| write::alarms_geojson(file, &last, summary.exercise))?;
    alarm_files::write(&out.join("alarms"), &alarms, deployment.cap_sender())?;
    save(out, "summary.json", |file| write::summary_json(file, &summary, &incidents, &situations))?;
    let page = save(out, "report.html", |file| write::report_html(file, &report))?;

    warn::of_input(&summary);
    let mut stdout = io::stdout().lock();
    closing::print_table(&mut stdout, &summary, &incidents, &situations, &zone)?;
    writeln!(stdout, "\nThe report is at {}", std::path::absolute(&page).unwrap_or(page).display())?;
    Ok(())
}

/// The bar shows only on a terminal.
fn replay_with_bar(deployment: &Deployment, audit_search: bool) -> anyhow::Result<Replayed> {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta:>4} left  {msg}")?;
    let bar = ProgressBar::new(1).with_style(style).with_position(0).with_message("reading");
    bar.enable_steady_tick(Duration::from_millis(200));
    let mut shown = None;
    let replay = if audit_search { roundtable_runtime::replay_audited } else { roundtable_runtime::replay };
    let replayed = replay(deployment, |at: Position| {
        let hour = at.time.floor(Span::hours(1));
        if shown.replace(hour) != Some(hour) {
            bar.set_length(at.bytes_total);
            bar.set_position(at.bytes_read);
            bar.set_message(format!("{hour}  {} incidents", at.incidents));
        }
    });
    bar.finish_and_clear();
    Ok(replayed?)
}

/// Writes beside the file and then renames, so that a failure leaves an earlier result whole.
pub(crate) fn save(
    dir: &Path,
    name: &str,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> anyhow::Result<PathBuf> {
    let (path, partial) = (dir.join(name), dir.join(format!("{name}.partial")));
    let written = File::create(&partial).map(BufWriter::new).and_then(|mut file| {
        write(&mut file)?;
        file.flush()?;
        fs::rename(&partial, &path)
    });
    written
        .inspect_err(|_| drop(fs::remove_file(&partial)))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}
