//! What a deployment file and the command line ask for, before any file that they name is opened.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use jiff::civil::Weekday;
use roundtable_connectors::live::Feed;
use roundtable_connectors::read::{self, Hints};
use roundtable_connectors::secret::SecretSource;
use roundtable_engine::{ExitRule, WatchSettings};
use roundtable_ontology::{CITIZENS, Name, Span};
use serde::Deserialize;
use toml::Spanned;

use crate::ServiceSettings;
use crate::alarms::{AlarmsPlan, AlarmsSection};
use crate::cluster::ClusterSettings;
use crate::document::Document;
use crate::fault::{Fault, Place};
use crate::http::HttpSettings;
use crate::learnt::{LearntPlan, Weights};
use crate::map::MapSettings;
use crate::places::{MonitoredArea, PlacesPlan};
use crate::remote::RemoteSettings;
use crate::webhooks::{CallsPlan, HeartbeatSection, WebhookSection};

/// What a source measures, and so which agent watches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SourceKind {
    /// Network load.
    Cellular,
    /// Any other activity with a daily rhythm.
    Counts,
    /// Water levels.
    Levels,
    /// Vehicle positions.
    Transit,
    /// Social posts.
    Posts,
    /// Official warnings.
    Alerts,
}

impl SourceKind {
    /// The kind as a deployment file spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cellular => "cellular",
            Self::Counts => "counts",
            Self::Levels => "levels",
            Self::Transit => "transit",
            Self::Posts => "posts",
            Self::Alerts => "alerts",
        }
    }

    /// What its files hold.
    pub fn records(self) -> read::Kind {
        match self {
            Self::Cellular | Self::Counts | Self::Levels => read::Kind::Series,
            Self::Transit => read::Kind::Vehicles,
            Self::Posts => read::Kind::Posts,
            Self::Alerts => read::Kind::Alerts,
        }
    }
}

/// One source of data, which gets one agent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Source {
    /// The agent's name.
    pub name: Name,
    /// What it measures.
    pub kind: SourceKind,
    /// Its recordings: files or folders. To a live agent they are history.
    pub files: Vec<PathBuf>,
    /// Recordings that a live agent takes as if they were arriving.
    pub play: Vec<PathBuf>,
    /// How to read its records where their content does not tell.
    pub read: Hints,
    /// Where a live agent fetches its records.
    pub feeds: Vec<Feed>,
    /// From which age of its newest record on it counts as dead. Otherwise its usual pauses tell.
    pub stale_after: Option<Span>,
    /// The token with which its agent dials a remote service.
    pub token: Option<SecretSource>,
}

impl Source {
    /// A source with one recording.
    pub fn new(name: &str, kind: SourceKind, file: PathBuf) -> Self {
        Self {
            name: name.into(),
            kind,
            files: vec![file],
            play: Vec::new(),
            feeds: Vec::new(),
            read: Hints::default(),
            stale_after: None,
            token: None,
        }
    }
}

/// What the command line adds to a deployment file, or gives in place of one.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Additions {
    /// More sources. One with the name and kind of an earlier one adds its files to that.
    pub sources: Vec<Source>,
    /// More files of sensors' positions.
    pub sensors: Vec<PathBuf>,
    /// More files of the boundaries that alerts' geocodes stand for.
    pub boundaries: Vec<PathBuf>,
    /// More files of holidays.
    pub holidays: Vec<PathBuf>,
    /// How to read files, which overrides what the deployment file says.
    pub read: Hints,
    /// The sources, or `sensors`, or `holidays`, that `read` is for. With none, it is for all.
    pub read_for: Vec<String>,
    /// More files of the gazetteer.
    pub gazetteer: Vec<PathBuf>,
    /// The monitored area, which overrides the file's.
    pub area: Option<MonitoredArea>,
    /// An IANA time zone, which overrides the file's.
    pub timezone: Option<String>,
    /// Where the service listens, which overrides the file's.
    pub listen: Option<SocketAddr>,
    /// What it is called if the file does not say.
    pub default_name: Option<String>,
    /// The text of a file of learnt settings, to be tried in place of the one that the deployment names.
    pub learnt: Option<String>,
}

/// A value, and the line on which it was given unless that was the command line.
pub(crate) type Given<T> = (T, Option<Place>);

#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub(crate) name: Option<String>,
    pub(crate) simulated: bool,
    pub(crate) timezone: Option<Given<String>>,
    pub(crate) weekend: Option<Vec<Weekday>>,
    pub(crate) holidays: Vec<Given<PathBuf>>,
    pub(crate) sensors: Vec<Given<PathBuf>>,
    pub(crate) read_sensors: Hints,
    pub(crate) read_holidays: Hints,
    pub(crate) labels: Option<Given<PathBuf>>,
    pub(crate) signatures: Vec<Given<PathBuf>>,
    pub(crate) learnt: LearntPlan,
    pub(crate) words: Vec<Given<PathBuf>>,
    pub(crate) rules: Vec<Given<PathBuf>>,
    pub(crate) boundaries: Vec<Given<PathBuf>>,
    pub(crate) alert_events: Vec<Given<PathBuf>>,
    pub(crate) alarms: AlarmsPlan,
    pub(crate) calls: CallsPlan,
    pub(crate) default_rules: Option<bool>,
    pub(crate) zones: Vec<Given<PathBuf>>,
    pub(crate) places: PlacesPlan,
    pub(crate) priors: Option<bool>,
    pub(crate) round: Option<Span>,
    pub(crate) http: HttpSettings,
    pub(crate) map: MapSettings,
    pub(crate) agents: roundtable_isa::Settings,
    pub(crate) tables: roundtable::Settings,
    pub(crate) undecided: Vec<Given<ExitRule>>,
    pub(crate) service: ServiceSettings,
    pub(crate) remote: RemoteSettings,
    pub(crate) cluster: ClusterSettings,
    pub(crate) watch: WatchSettings,
    /// The files of rules over each source's raw records.
    pub(crate) source_rules: Vec<(Name, Vec<Given<PathBuf>>)>,
    pub(crate) sources: Vec<Given<Source>>,
    /// The sources' files once more, each with its own line.
    pub(crate) recordings: Vec<(Name, Given<PathBuf>)>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    name: Option<String>,
    simulated: bool,
    timezone: Option<Spanned<String>>,
    weekend: Option<Vec<Day>>,
    holidays: Vec<Spanned<PathBuf>>,
    sensors: Vec<Spanned<PathBuf>>,
    read: Hints,
    labels: Option<Spanned<PathBuf>>,
    signatures: Vec<Spanned<PathBuf>>,
    learnt: Option<Spanned<PathBuf>>,
    reliability: Weights,
    words: Vec<Spanned<PathBuf>>,
    rules: Vec<Spanned<PathBuf>>,
    boundaries: Vec<Spanned<PathBuf>>,
    alert_events: Vec<Spanned<PathBuf>>,
    alarms: AlarmsSection,
    webhook: Vec<WebhookSection>,
    heartbeat: Option<HeartbeatSection>,
    default_rules: Option<bool>,
    zones: Vec<Spanned<PathBuf>>,
    gazetteer: Vec<Spanned<PathBuf>>,
    place_words: Vec<Spanned<PathBuf>>,
    area: Option<MonitoredArea>,
    priors: Option<bool>,
    round: Option<Spanned<Span>>,
    http: HttpSettings,
    map: MapSettings,
    agents: roundtable_isa::Settings,
    tables: roundtable::Settings,
    undecided: Vec<Spanned<ExitRule>>,
    service: ServiceSettings,
    remote: RemoteSettings,
    cluster: ClusterSettings,
    watch: WatchSettings,
    source: Vec<SourceSection>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct SourceSection {
    name: Spanned<String>,
    kind: SourceKind,
    #[serde(default)]
    files: Vec<Spanned<PathBuf>>,
    #[serde(default)]
    play: Vec<Spanned<PathBuf>>,
    #[serde(default)]
    rules: Vec<Spanned<PathBuf>>,
    #[serde(default)]
    read: Hints,
    #[serde(default)]
    feed: Vec<Spanned<toml::Table>>,
    stale_after: Option<Spanned<Span>>,
    token: Option<SecretSource>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Day {
    Monday,
    Tuesday,
    Wednesday,
    Thursday,
    Friday,
    Saturday,
    Sunday,
}

impl Plan {
    /// Reads a deployment file. Its paths are relative to its folder.
    pub(crate) fn read(path: &Path, faults: &mut Vec<Fault>) -> Option<Self> {
        let document = Document::open(path, None).map_err(|fault| faults.push(fault)).ok()?;
        let file: File = document.parse(faults)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let locate =
            |path: Spanned<PathBuf>| (folder.join(path.get_ref()), Some(document.place(path.span())));

        let map = file.map.located(folder);
        for (section, out_of_range) in [
            ("http", file.http.faults()),
            ("map", map.faults()),
            ("agents", file.agents.faults()),
            ("tables", file.tables.faults()),
            ("service", file.service.faults()),
            ("remote", file.remote.faults()),
            ("cluster", file.cluster.faults()),
            ("watch", file.watch.faults()),
        ] {
            for (key, must_be) in out_of_range {
                faults.push(Fault::at(
                    document.place_of(section, key).as_ref(),
                    format!("`{key}` must be {must_be}"),
                ));
            }
        }
        let unsound = file
            .round
            .as_ref()
            .filter(|round| !(Span::seconds(1)..=Span::hours(1)).contains(round.get_ref()));
        faults.extend(unsound.map(|round| document.fault(round.span(), "`round` must be from 1s to 1h")));

        let mut plan = Self {
            alarms: file.alarms.plan(file.name.as_deref(), folder, &document, faults),
            calls: CallsPlan::of(file.webhook, file.heartbeat, folder, &document, faults),
            name: file.name,
            simulated: file.simulated,
            timezone: file.timezone.map(|zone| (zone.get_ref().clone(), Some(document.place(zone.span())))),
            weekend: file
                .weekend
                .map(|days| days.into_iter().map(|day| Weekday::Monday.wrapping_add(day as i64)).collect()),
            holidays: file.holidays.into_iter().map(locate).collect(),
            sensors: file.sensors.into_iter().map(locate).collect(),
            read_sensors: file.read.clone(),
            read_holidays: file.read,
            labels: file.labels.map(locate),
            signatures: file.signatures.into_iter().map(locate).collect(),
            learnt: LearntPlan { file: file.learnt.map(locate), draft: None, by_hand: file.reliability },
            words: file.words.into_iter().map(locate).collect(),
            rules: file.rules.into_iter().map(locate).collect(),
            boundaries: file.boundaries.into_iter().map(locate).collect(),
            alert_events: file.alert_events.into_iter().map(locate).collect(),
            default_rules: file.default_rules,
            zones: file.zones.into_iter().map(locate).collect(),
            places: PlacesPlan {
                gazetteer: file.gazetteer.into_iter().map(locate).collect(),
                words: file.place_words.into_iter().map(locate).collect(),
                area: file.area,
            },
            priors: file.priors,
            round: file.round.map(Spanned::into_inner),
            http: file.http.located(folder),
            map,
            // The remaining checks build on the agents' settings, and so need sound ones.
            agents: if file.agents.faults().is_empty() { file.agents } else { Default::default() },
            tables: file.tables,
            undecided: crate::undecided::read(file.undecided, &document, faults),
            service: file.service,
            remote: file.remote.located(folder),
            cluster: file.cluster.located(folder),
            watch: file.watch,
            source_rules: Vec::new(),
            sources: Vec::new(),
            recordings: Vec::new(),
        };
        for SourceSection { name, kind, files, play, rules, read, feed, stale_after, mut token } in
            file.source
        {
            if !rules.is_empty() {
                plan.source_rules.push((name.get_ref().into(), rules.into_iter().map(locate).collect()));
            }
            let [files, play] = [files, play].map(|paths| {
                let located: Vec<_> = paths.into_iter().map(locate).collect();
                plan.recordings.extend(located.iter().map(|file| (name.get_ref().into(), file.clone())));
                located.into_iter().map(|(path, _)| path).collect()
            });
            let unsound = stale_after.as_ref().filter(|age| *age.get_ref() == Span::ZERO);
            faults.extend(
                unsound.map(|age| document.fault(age.span(), "`stale_after` must be longer than 0s")),
            );
            token.iter_mut().for_each(|token| token.locate(folder));
            let stale_after = stale_after.map(Spanned::into_inner);
            let others: Vec<_> = plan.sources.iter().flat_map(|(source, _)| &source.feeds).collect();
            let feeds = crate::feeds::read(&feed, kind, &others, folder, &document, faults);
            let source =
                Source { name: name.get_ref().into(), kind, files, play, feeds, read, stale_after, token };
            plan.add_source(source, Some(document.place(name.span())), faults);
        }
        let known: Vec<_> =
            plan.sources.iter().map(|(source, _)| &source.name).chain(&plan.service.expect).collect();
        for name in plan.watch.sources.iter().filter(|name| !known.contains(name)) {
            let message =
                format!("`{name}` is neither a [[source]] nor among those that [service] is to `expect`");
            faults.push(Fault::at(document.place_of("watch", "sources").as_ref(), message));
        }
        Some(plan)
    }

    pub(crate) fn add(&mut self, additions: Additions, faults: &mut Vec<Fault>) {
        self.timezone = additions.timezone.map(|zone| (zone, None)).or(self.timezone.take());
        self.http.listen = additions.listen.unwrap_or(self.http.listen);
        self.learnt.draft = additions.learnt;
        self.name = self.name.take().or(additions.default_name);
        self.sensors.extend(additions.sensors.into_iter().map(|path| (path, None)));
        self.holidays.extend(additions.holidays.into_iter().map(|path| (path, None)));
        self.boundaries.extend(additions.boundaries.into_iter().map(|path| (path, None)));
        self.places.add(additions.gazetteer, additions.area);
        for source in additions.sources {
            self.recordings
                .extend(source.files.iter().map(|path| (source.name.clone(), (path.clone(), None))));
            self.add_source(source, None, faults);
        }
        self.add_hints(&additions.read, &additions.read_for, faults);
    }

    fn add_hints(&mut self, hints: &Hints, only_for: &[String], faults: &mut Vec<Fault>) {
        // Unless it is meant for them, a mapping of a source's fields would make these files unreadable.
        let for_references = if only_for.is_empty() { hints.notation() } else { hints.clone() };
        let sources = self.sources.iter_mut().map(|(it, _)| (it.name.as_str(), &mut it.read, hints));
        let references = [("sensors", &mut self.read_sensors), ("holidays", &mut self.read_holidays)];
        let mut names = Vec::new();
        for (name, own, added) in sources.chain(references.map(|(name, own)| (name, own, &for_references))) {
            if only_for.is_empty() || only_for.iter().any(|it| it == name) {
                *own = std::mem::take(own).overridden_by(added.clone());
            }
            names.push(name);
        }
        for name in only_for.iter().filter(|name| !names.contains(&name.as_str())) {
            let known = names.join("`, `");
            faults.push(Fault::new(format!("--read-for names `{name}`, which is none of `{known}`")));
        }
    }

    fn add_source(&mut self, source: Source, place: Option<Place>, faults: &mut Vec<Fault>) {
        if source.name.trim().is_empty() || source.name.contains(char::is_control) {
            faults.push(Fault::at(place.as_ref(), "a source needs a name, with no control characters in it"));
        } else if source.name == CITIZENS {
            let message =
                format!("`{CITIZENS}` stands for the citizens' panel; give this source another name");
            faults.push(Fault::at(place.as_ref(), message));
        }
        match self.sources.iter_mut().find(|(earlier, _)| earlier.name == source.name) {
            None => self.sources.push((source, place)),
            Some((earlier, _)) if earlier.kind == source.kind && place.is_none() => {
                earlier.files.extend(source.files)
            }
            // A flag such as --transit has no name to change, so the remedy must not point at this source.
            Some((earlier, _)) if place.is_none() => {
                let (name, first, second) = (&source.name, earlier.kind.name(), source.kind.name());
                faults.push(Fault::new(format!(
                    "a {first} source and a {second} source are both named `{name}`; rename one (--cellular, \
                     --transit, --posts and --alerts name their sources after themselves)"
                )));
            }
            Some(_) => {
                let message =
                    format!("there is already a source named `{}`; give this one another name", source.name);
                faults.push(Fault::at(place.as_ref(), message));
            }
        }
    }
}
