//! `roundtable inspect`: how a file is read.

mod account;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::bail;
use roundtable_config::{Additions, Deployment, Places, Source};
use roundtable_connectors::read::{self, Hints, Home, Kind, Reader, Record};
use roundtable_connectors::write;
use roundtable_ontology::Observation;

pub(crate) use self::account::{Account, counted};
use crate::hints::HintFlags;
use crate::places::PlaceFlags;
use crate::warn;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to read from it
    #[arg(long = "as", value_name = "KIND")]
    what: What,
    /// An IANA name such as Europe/Berlin, for times with no offset
    #[arg(long, value_name = "ZONE", overrides_with = "timezone")]
    timezone: Option<String>,
    /// Read it as a source of this deployment would: with its zone, hints, sensors, gazetteer and boundaries
    #[arg(long, value_name = "DEPLOYMENT.toml")]
    deployment: Option<PathBuf>,
    /// That source, if the deployment has several of the kind
    #[arg(long, value_name = "NAME", requires = "deployment")]
    source: Option<String>,
    /// The districts that alerts' geocodes stand for: GeoJSON with the codes as properties
    #[arg(long, value_name = "PATH")]
    boundaries: Vec<PathBuf>,
    /// A file, gzipped or not, or a folder
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    places: PlaceFlags,
    #[command(flatten)]
    hints: HintFlags,
}

/// A kind of record. It is finer than a kind of source, since one transit feed holds vehicles and delays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum What {
    /// Readings of fixed sensors: time, sensor, value
    Series,
    /// Where those sensors are: sensor, lat, lon
    Sensors,
    /// Positions: time, vehicle, lat, lon, line, delay, speed
    Vehicles,
    /// Trip updates: time, trip, vehicle, line, delay
    Delays,
    /// Posts: time, id, author, text, lat, lon, radius_m
    Posts,
    /// Official warnings
    Alerts,
}

impl What {
    /// Which of them a record is. A deletion is none.
    pub(crate) fn of(record: &Record) -> Option<Self> {
        match record {
            Record::Usable(Observation::Reading(_)) | Record::Unplaced(_) => Some(Self::Series),
            Record::Usable(Observation::Position(_)) | Record::Vehicle(_) => Some(Self::Vehicles),
            Record::Usable(Observation::Delay(_)) | Record::Trip(_) => Some(Self::Delays),
            Record::Usable(Observation::Post(_)) => Some(Self::Posts),
            Record::Usable(Observation::Alert(_)) => Some(Self::Alerts),
            _ => None,
        }
    }

    /// The kind of source that reads it, or for sensors that needs them.
    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::Series | Self::Sensors => Kind::Series,
            Self::Vehicles | Self::Delays => Kind::Vehicles,
            Self::Posts => Kind::Posts,
            Self::Alerts => Kind::Alerts,
        }
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Series => "reading",
            Self::Sensors => "sensor",
            Self::Vehicles => "vehicle position",
            Self::Delays => "trip update",
            Self::Posts => "post",
            Self::Alerts => "alert",
        }
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let zone = args.timezone.as_deref().map(roundtable_config::time_zone).transpose()?;
    let hints = Hints::from(args.hints);
    let mut additions = Additions::default();
    additions.timezone = args.timezone;
    additions.boundaries.clone_from(&args.boundaries);
    (additions.gazetteer, additions.area) = (args.places.gazetteer.clone(), args.places.area);
    let deployment = args.deployment.map(|file| Deployment::load(Some(&file), additions)).transpose()?;
    let places = match &deployment {
        Some(deployment) => deployment.places().clone(),
        None => Places::alone(args.places.gazetteer, args.places.area)?,
    };
    warn::of_skipped(places.files());
    warn::of_places(&places);

    // The zone shows whether latitude and longitude have changed places, unless the user has said that they have not.
    let hinting_zone = deployment.as_ref().and_then(Deployment::zone).or(zone.as_ref()).cloned();
    let hinting_zone = hinting_zone.filter(|_| hints.swap_lat_lon != Some(false));
    let mut out = BufWriter::new(io::stdout().lock());
    let mut account = Account::new(args.what);
    let (files, home) = if args.what == What::Sensors {
        let deployed = deployment.map(|it| it.sensor_hints().clone()).unwrap_or_default();
        let sensors = read::sensors(&args.files, &deployed.overridden_by(hints))?;
        sensors.items.iter().try_for_each(|sensor| write::sensor_line(&mut out, sensor))?;
        let unplaced: Vec<_> = sensors.files.iter().flat_map(|file| &file.unplaced).collect();
        unplaced.iter().try_for_each(|name| write::unplaced_sensor_line(&mut out, name))?;
        account.unplaced = unplaced.len() as u64;
        account.records = sensors.items.len() as u64 + account.unplaced;
        (sensors.files, Home::of_sensors(&sensors.items))
    } else {
        let reader = match &deployment {
            Some(deployment) => deployment.reader(source(deployment, args.what, args.source.as_deref())?),
            None => {
                let mut boundaries = read::Boundaries::default();
                args.boundaries.iter().try_for_each(|path| boundaries.add(path))?;
                places.apply(Reader::new(args.what.kind())).in_zone(zone).with_boundaries(boundaries.into())
            }
        };
        let reader = reader.with_hints(hints);
        let mut records = reader.inspect(&args.files)?;
        for record in &mut records {
            let record = record?;
            if account.count(&record) {
                write::input_line(&mut out, &record)?;
            }
        }
        (records.summaries().cloned().collect(), Home::of_recording(&reader, &args.files))
    };
    out.flush()?;
    home.zip(hinting_zone)
        .and_then(|(home, zone)| home.doubt(&zone))
        .iter()
        .for_each(|doubt| warn::warn(doubt));
    account.print(&mut io::stderr().lock(), &files)?;
    if args.what == What::Posts && places.gazetteer().is_some() {
        writeln!(io::stderr(), "{:<10} {places}", "Places")?;
    }
    Ok(())
}

/// The source of that name, or the only one that reads such records.
fn source<'a>(deployment: &'a Deployment, what: What, name: Option<&str>) -> anyhow::Result<&'a Source> {
    let fitting: Vec<_> = deployment.sources().iter().filter(|it| it.kind.records() == what.kind()).collect();
    let named: Vec<_> = fitting.iter().filter(|source| name.is_none_or(|name| source.name == name)).collect();
    let names: Vec<_> = fitting.iter().map(|source| source.name.as_str()).collect();
    match named[..] {
        [source] => Ok(source),
        _ if fitting.is_empty() => bail!("no source of the deployment reads {}s", what.noun()),
        _ => bail!("name a source that reads {}s with --source: `{}`", what.noun(), names.join("`, `")),
    }
}
