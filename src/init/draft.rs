//! The samples put together: sources, what places their records, and what is guessed or still missing.

use std::collections::BTreeSet;
use std::path::PathBuf;

use roundtable_config::SourceKind;
use roundtable_ontology::{CITIZENS, Name, Span};
use toml::Table;

use super::paths;
use super::sample::{Content, LeftOut, Places, Recording, Sample, Samples, sensor_names};
use super::settings::{Doubt, Given, Settings};
use crate::inspect::{Account, counted};

/// Enough to see whether sensors are spelled differently or simply absent.
const NAMES_SHOWN: usize = 5;

#[derive(Default)]
pub(super) struct Draft {
    pub(super) name: String,
    /// The zone that the user gave.
    pub(super) zone: Option<String>,
    /// Whether some file cannot be read without a zone, and none was given.
    pub(super) lacks_zone: bool,
    pub(super) sources: Vec<Source>,
    pub(super) references: Vec<Reference>,
    /// How sensors and holidays are read.
    pub(super) reference_hints: Table,
    pub(super) left_out: Vec<LeftOut>,
    placed: BTreeSet<Name>,
}

pub(super) struct Source {
    pub(super) name: String,
    pub(super) kind: SourceKind,
    pub(super) settings: Settings,
    pub(super) files: Vec<(PathBuf, Recording)>,
}

/// A file that says where things are, or which days are special.
pub(super) struct Reference {
    pub(super) role: Role,
    pub(super) path: PathBuf,
    pub(super) holds: String,
    pub(super) guessed: Vec<Doubt>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Sensors,
    Holidays,
    Gazetteer,
    Boundaries,
}

impl Draft {
    pub(super) fn new(name: String, given: &Given, Samples { found, left_out, .. }: Samples) -> Self {
        let zone = given.timezone.as_ref().map(|zone| zone.iana_name().unwrap_or("UTC").to_owned());
        let mut draft = Self { name, zone, left_out, ..Self::default() };
        let mut places = Vec::new();
        for Sample { path, mut settings, content } in found {
            // The zone is one setting for all, so it is no reason to keep files apart.
            draft.lacks_zone |= settings.guessed.contains(&Doubt::Zone);
            settings.guessed.retain(|&doubt| doubt != Doubt::Zone);
            settings.zone = None;
            match content {
                Content::Recording(recording) => draft.add_recording(path, settings, *recording),
                Content::Holidays(days) => {
                    draft.refer(Role::Holidays, path, counted(days as u64, "holiday"), settings);
                }
                Content::Places(content) => places.push(Sample { path, settings, content }),
            }
        }
        places.into_iter().for_each(|sample| draft.add_places(sample));
        draft.place_by_recordings();
        draft
    }

    pub(super) fn has(&self, role: Role) -> bool {
        self.references.iter().any(|reference| reference.role == role)
    }

    /// Whether it can run. A series cannot if most of its readings are of sensors with no position.
    pub(super) fn is_usable(&self, source: &Source) -> bool {
        let count = |placed: bool| -> u64 {
            source.sensors().filter(|(name, _)| self.placed.contains(*name) == placed).map(|(_, n)| n).sum()
        };
        // Of a wide table, only the columns that have a position are read.
        let is_wide = source.files.iter().all(|(_, recording)| recording.survey.format.contains("wide"));
        count(false) <= count(true) || (is_wide && count(true) > 0)
    }

    /// What the source lacks, and how to give it that.
    pub(super) fn lacks(&self, source: &Source) -> Vec<String> {
        let sum = |count: fn(&Account) -> u64| source.accounts().map(count).sum::<u64>();
        let (records, unplaced) = (sum(|it| it.records), sum(|it| it.unplaced));
        let lack = match source.kind {
            SourceKind::Transit if records == unplaced => {
                Some("it has no vehicle's position, without which delays say nothing".to_owned())
            }
            SourceKind::Transit if sum(|it| it.stale) * 2 > records => {
                Some("most positions were stale when the feed was written; check its clocks".to_owned())
            }
            SourceKind::Posts if unplaced > 0 && !self.has(Role::Gazetteer) => Some(format!(
                "{unplaced} of {} have no position; a `gazetteer` places them from their text",
                counted(records, "post")
            )),
            SourceKind::Alerts if unplaced > 0 && !self.has(Role::Boundaries) => Some(format!(
                "{unplaced} of {} have no area; `boundaries` place those that give geocodes",
                counted(records, "alert")
            )),
            _ => self.lacks_positions(source),
        };
        lack.into_iter().chain(source.lacks_history()).collect()
    }

    fn lacks_positions(&self, source: &Source) -> Option<String> {
        let unplaced: BTreeSet<_> = self.unplaced(source).map(Name::as_str).collect();
        let some: Vec<_> = unplaced.iter().copied().take(NAMES_SHOWN).collect();
        let until_then =
            if self.is_usable(source) { "their readings are skipped" } else { "the source is commented out" };
        (!unplaced.is_empty()).then(|| {
            format!(
                "the positions of {}, such as `{}`; list them in a table of sensor,lat,lon under `sensors`. \
                 Until then {until_then}",
                counted(unplaced.len() as u64, "sensor"),
                some.join("`, `")
            )
        })
    }

    fn unplaced<'a>(&'a self, source: &'a Source) -> impl Iterator<Item = &'a Name> {
        source.sensors().map(|(name, _)| name).filter(|name| !self.placed.contains(*name))
    }

    /// Files such as `taxi-01.csv` and `taxi-02.csv` are one source, and so are a fleet's positions and delays.
    fn add_recording(&mut self, path: PathBuf, settings: Settings, recording: Recording) {
        let kind = recording.kind;
        let base = |path: &PathBuf| {
            recording.reason.and_then(|_| paths::source_name(path)).unwrap_or_else(|| kind.name().to_owned())
        };
        let wanted = base(&path);
        let fits = |(other, part): &(PathBuf, Recording)| {
            base(other) == wanted && !part.survey.collides_with(&recording.survey)
        };
        let joins = |it: &Source| it.kind == kind && it.settings == settings && it.files.iter().all(fits);
        if let Some(index) = self.sources.iter().position(joins) {
            return self.sources[index].files.push((path, recording));
        }
        let mut name = wanted.clone();
        for number in 2.. {
            if name != CITIZENS && self.sources.iter().all(|source| source.name != name) {
                break;
            }
            name = format!("{wanted}-{number}");
        }
        self.sources.push(Source { name, kind, settings, files: vec![(path, recording)] });
    }

    /// Places are sensors if a series names them, or else whatever some source has a use for.
    fn add_places(&mut self, Sample { path, settings, content }: Sample<Places>) {
        let has = |kind| self.sources.iter().any(|source| source.kind == kind);
        let uses = [
            (
                content.can_be_boundaries,
                SourceKind::Alerts,
                Role::Boundaries,
                "the areas of alerts' geocodes",
            ),
            (content.can_be_gazetteer, SourceKind::Posts, Role::Gazetteer, "the places that posts name"),
        ];
        let role =
            uses.into_iter().find_map(|(can, kind, role, holds)| (can && has(kind)).then_some((role, holds)));
        let are_named = |names: &BTreeSet<Name>| {
            self.sources.iter().flat_map(Source::sensors).any(|(name, _)| names.contains(name))
        };
        match (content.sensors.filter(|names| role.is_none() || are_named(names)), role) {
            (Some(names), _) => self.add_sensors(path, names, settings),
            (None, Some((role, holds))) => self.refer(role, path, holds.to_owned(), Settings::default()),
            (None, None) => {
                let reason =
                    "its places are no sensors, and there are no posts or alerts that they could place";
                self.left_out.push((path, vec![reason.to_owned()]));
            }
        }
    }

    /// Some recordings give their sensors' positions along with the readings.
    fn place_by_recordings(&mut self) {
        for index in 0..self.sources.len() {
            let source = &self.sources[index];
            let settings = Settings { guessed: Vec::new(), ..source.settings.clone() };
            for path in source.files.iter().map(|(path, _)| path.clone()).collect::<Vec<_>>() {
                if self.unplaced(&self.sources[index]).next().is_some()
                    && let Ok(names) = sensor_names(&path, &settings)
                    && !names.is_empty()
                    && names.is_disjoint(&self.placed)
                {
                    self.add_sensors(path, names, settings.clone());
                }
            }
        }
    }

    fn add_sensors(&mut self, path: PathBuf, names: BTreeSet<Name>, settings: Settings) {
        self.refer(Role::Sensors, path, counted(names.len() as u64, "sensor"), settings);
        self.placed.extend(names);
    }

    fn refer(&mut self, role: Role, path: PathBuf, holds: String, settings: Settings) {
        self.reference_hints.extend(settings.hints);
        self.references.push(Reference { role, path, holds, guessed: settings.guessed });
    }
}

impl Source {
    /// Why it has its kind, if that is a guess.
    pub(super) fn guessed_kind(&self) -> Option<String> {
        let (kind, reason) = (self.kind.name(), self.files.first()?.1.reason?);
        Some(format!("taken as {kind}, since {reason}; `kind` may be cellular, counts or levels"))
    }

    fn sensors(&self) -> impl Iterator<Item = (&Name, &u64)> {
        self.files.iter().flat_map(|(_, recording)| &recording.survey.sensors)
    }

    fn accounts(&self) -> impl Iterator<Item = &Account> {
        self.files.iter().map(|(_, recording)| &recording.survey.account)
    }

    /// The times after which agents are ready are those of docs/detection.md.
    fn lacks_history(&self) -> Option<String> {
        let days = match self.kind {
            SourceKind::Cellular | SourceKind::Counts => 7,
            SourceKind::Levels => 3,
            SourceKind::Transit => 2,
            _ => return None,
        };
        let times = || self.accounts().filter_map(|account| account.period).flat_map(<[_; 2]>::from);
        let is_short = times().max()? - times().min()? < Span::days(days);
        (is_short && self.files.iter().all(|(_, recording)| recording.survey.is_whole)).then(|| {
            format!(
                "history: its agent raises nothing until it has {days} days of records, from files or live"
            )
        })
    }
}
