//! What each file or folder is, found by giving it to one reader after the other.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Context;
use jiff::civil::Date;
use roundtable_config::SourceKind;
use roundtable_connectors::read::{self, Boundaries, Gazetteer, Loaded, ReadError};
use roundtable_ontology::Name;

use super::series;
use super::settings::{Given, Settings};
use super::survey::Survey;
use crate::inspect::What;

/// The most demanding first: a post also has all that a vehicle needs, and nearly any table is a wide series.
const RECORDS: [What; 4] = [What::Alerts, What::Posts, What::Vehicles, What::Series];
/// So many of a folder's entries show whether it is one recording.
const PEEKED: usize = 16;
/// A folder with more entries than this is meant as one recording, and is not taken apart if it is none.
const MAX_SEPARATE: usize = 200;

/// A file or folder that was recognised.
pub(super) struct Sample<T> {
    pub(super) path: PathBuf,
    pub(super) settings: Settings,
    pub(super) content: T,
}

pub(super) enum Content {
    Recording(Box<Recording>),
    Places(Places),
    /// With their number.
    Holidays(usize),
}

pub(super) struct Recording {
    pub(super) kind: SourceKind,
    /// Why it is taken for that kind, if that is a guess.
    pub(super) reason: Option<&'static str>,
    pub(super) survey: Survey,
}

/// Named places. What they are for depends on the other files.
pub(super) struct Places {
    /// Their names, if they can be sensors.
    pub(super) sensors: Option<BTreeSet<Name>>,
    pub(super) can_be_gazetteer: bool,
    pub(super) can_be_boundaries: bool,
}

/// A file that cannot be used, with all that speaks against it.
pub(super) type LeftOut = (PathBuf, Vec<String>);

#[derive(Default)]
pub(super) struct Samples {
    pub(super) found: Vec<Sample<Content>>,
    pub(super) left_out: Vec<LeftOut>,
    /// Keeps a file that is named twice from counting double, and a link from leading in circles.
    seen: HashSet<PathBuf>,
}

impl Samples {
    pub(super) fn of(paths: &[PathBuf], given: &Given) -> anyhow::Result<Self> {
        let mut samples = Self::default();
        for path in paths {
            samples.add(path, given).with_context(|| format!("{}: cannot be read", path.display()))?;
        }
        Ok(samples)
    }

    fn add(&mut self, path: &Path, given: &Given) -> io::Result<()> {
        let real = path.canonicalize()?;
        if !self.seen.insert(real.clone()) {
            return Ok(());
        }
        if real.to_str().is_none() {
            self.left_out
                .push((path.to_owned(), vec!["its path is not UTF-8, as TOML needs; rename it".into()]));
        } else if path.is_dir() {
            self.add_folder(path, given)?;
        } else {
            match recognise(path, given) {
                Ok(sample) => self.found.push(sample),
                Err(reasons) => self.left_out.push((path.to_owned(), reasons)),
            }
        }
        Ok(())
    }

    /// A folder is one recording if its first entries belong together, and all the others can be read like them.
    fn add_folder(&mut self, folder: &Path, given: &Given) -> io::Result<()> {
        let mut entries = fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<io::Result<Vec<_>>>()?;
        entries
            .retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
        entries.sort();
        let before = (self.found.len(), self.left_out.len());
        let (first, rest) = entries.split_at(entries.len().min(PEEKED));
        self.add_entries(first, given);

        let whole = one_recording(&self.found[before.0..]).map(|what| recording(folder, what, given));
        if matches!(whole, Some(Ok(_))) || (whole.is_some() && entries.len() > MAX_SEPARATE) {
            self.found.truncate(before.0);
            self.left_out.truncate(before.1);
        }
        match whole {
            Some(Ok(sample)) => self.found.push(sample.map(Content::Recording)),
            Some(Err(error)) if entries.len() > MAX_SEPARATE => {
                self.left_out.push((folder.to_owned(), vec![error.to_string()]));
            }
            _ if entries.is_empty() => {
                self.left_out.push((folder.to_owned(), vec!["it holds no files".into()]))
            }
            _ => self.add_entries(rest, given),
        }
        Ok(())
    }

    fn add_entries(&mut self, entries: &[PathBuf], given: &Given) {
        let before = self.left_out.len();
        for path in entries {
            if let Err(error) = self.add(path, given) {
                self.left_out.push((path.clone(), vec![format!("cannot be read: {error}")]));
            }
        }
        // Folders hold notes and scripts too, about which nobody wants to hear from every reader.
        for (_, reasons) in self.left_out[before..].iter_mut().filter(|(_, reasons)| reasons.len() > 1) {
            *reasons = vec!["no reader takes it; name it by itself to see why".to_owned()];
        }
    }
}

impl<T> Sample<T> {
    fn map<U>(self, wrap: impl FnOnce(T) -> U) -> Sample<U> {
        Sample { path: self.path, settings: self.settings, content: wrap(self.content) }
    }
}

/// What they hold, if all can be parts of one source.
fn one_recording(samples: &[Sample<Content>]) -> Option<What> {
    let mut parts: Vec<&Recording> = Vec::new();
    for sample in samples {
        let Content::Recording(next) = &sample.content else { return None };
        if parts.iter().any(|part| part.kind != next.kind || part.survey.collides_with(&next.survey)) {
            return None;
        }
        parts.push(next);
    }
    parts.first().map(|part| part.survey.account.what)
}

fn recognise(path: &Path, given: &Given) -> Result<Sample<Content>, Vec<String>> {
    let mut errors = Vec::new();
    for what in RECORDS {
        match recording(path, what, given) {
            Ok(sample) if what == What::Series && sample.content.survey.account.records == 0 => {}
            // Counters that give their position in every row look like vehicles, but stay where they are.
            Ok(sample) if sample.content.survey.moves == Some(false) => {
                let vehicles = sample.content.survey.account.records;
                let series = recording(path, What::Series, given).ok();
                let series = series.filter(|it| (1..=vehicles).contains(&it.content.survey.account.records));
                return Ok(series.unwrap_or(sample).map(Content::Recording));
            }
            Ok(sample) => return Ok(sample.map(Content::Recording)),
            Err(error) => errors.push((what, error)),
        }
    }
    let sensors = given.settle(|settings| sensor_names(path, settings));
    let holidays = || given.settle(|settings| read::holidays(&[path.to_owned()], &settings.hints())).ok();
    let can_be_gazetteer = Gazetteer::load(&[path.to_owned()], None, &[]).is_ok();
    let can_be_boundaries = Boundaries::default().add(path).is_ok();
    let places = |sensors| Content::Places(Places { sensors, can_be_gazetteer, can_be_boundaries });
    let (content, settings) = match sensors {
        Ok((names, settings)) => (places(Some(names)), settings),
        Err(_) if can_be_gazetteer || can_be_boundaries => (places(None), Settings::default()),
        Err(error) => match holidays().filter(|(days, _)| are_holidays(days)) {
            Some((days, settings)) => (Content::Holidays(days.items.len()), settings),
            None => return Err(reasons(path, errors, error)),
        },
    };
    Ok(Sample { path: path.to_owned(), settings, content })
}

fn recording(path: &Path, what: What, given: &Given) -> Result<Sample<Box<Recording>>, ReadError> {
    let (survey, settings) = given.settle(|settings| Survey::of(path, what, settings))?;
    let (kind, reason) = match what {
        What::Alerts => (SourceKind::Alerts, None),
        What::Posts => (SourceKind::Posts, None),
        What::Vehicles | What::Delays => (SourceKind::Transit, None),
        What::Series | What::Sensors => {
            let (kind, reason) = series::kind(path, &survey);
            (kind, Some(reason))
        }
    };
    Ok(Sample { path: path.to_owned(), settings, content: Box::new(Recording { kind, reason, survey }) })
}

pub(super) fn sensor_names(path: &Path, settings: &Settings) -> Result<BTreeSet<Name>, ReadError> {
    let sensors = read::sensors(&[path.to_owned()], &settings.hints())?;
    Ok(sensors.items.into_iter().map(|sensor| sensor.name).collect())
}

/// Any table with dates can be read as holidays. Real ones are few and far between, and each is listed about once.
fn are_holidays(days: &Loaded<Date>) -> bool {
    let rows: u64 = days.files.iter().map(|file| file.records).sum();
    let (Some(first), Some(last)) = (days.items.first(), days.items.last()) else { return false };
    let (count, span) = (days.items.len() as u64, last.duration_since(*first).as_hours().unsigned_abs() / 24);
    rows <= 2 * count && (count <= 5 || span >= 2 * count)
}

/// Why each reader that could have taken the file did not. If all give one reason, it is given once.
fn reasons(path: &Path, mut errors: Vec<(What, ReadError)>, as_sensors: ReadError) -> Vec<String> {
    let has_own_format = errors.iter().any(|(what, error)| *what != What::Alerts && error.is_other_kind());
    if !has_own_format {
        errors.push((What::Sensors, as_sensors));
    }
    if errors.iter().any(|(_, error)| !error.is_other_kind()) {
        errors.retain(|(_, error)| !error.is_other_kind());
    } else {
        errors.truncate(1);
    }
    let prefix = format!("{}: ", path.display());
    let cause = |error: &ReadError| error.to_string().replacen(&prefix, "", 1);
    let causes: BTreeSet<_> = errors.iter().map(|(_, error)| cause(error)).collect();
    match causes.len() {
        1 => causes.into_iter().collect(),
        _ => errors.iter().map(|(what, error)| format!("as {}s: {}", what.noun(), cause(error))).collect(),
    }
}
