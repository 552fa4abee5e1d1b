//! A deployment with all that it names read and checked, ready to build agents and a core from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::tz::TimeZone;

use roundtable_cep as cep;
use roundtable_connectors::read::{self, FileSummary, Home, Loaded, Order, ReadError, Reader, Recording};
use roundtable_connectors::write::cap::Sender;
use roundtable_engine::{Core, Setup, prelude};
use roundtable_isa::{Agent, Calendar, Events, Knowledge, Signature};
use roundtable_ontology::{Name, Sensor, Span};

use crate::document::Document;
use crate::fault::{Fault, Faults};
use crate::http::HttpSettings;
use crate::learnt::Learnt;
use crate::map::MapSettings;
use crate::places::Places;
use crate::plan::{Given, Plan};
use crate::remote::RemoteSettings;
use crate::rules::{self, Rules};
use crate::webhooks::{Heartbeat, Webhook};
use crate::{Additions, ClusterSettings, ServiceSettings, Source, SourceKind, labels, signatures, words};

/// A sound deployment.
#[derive(Clone, Debug)]
pub struct Deployment {
    name: String,
    simulated: bool,
    zone: Option<TimeZone>,
    home: Option<Home>,
    http: HttpSettings,
    map: MapSettings,
    sources: Vec<Source>,
    knowledge: Arc<Knowledge>,
    places: Places,
    setup: Setup,
    cap_sender: Sender,
    boundaries: Arc<read::Boundaries>,
    alert_events: Arc<Events>,
    webhooks: Vec<Webhook>,
    heartbeat: Option<Heartbeat>,
    absent_labels: Vec<Name>,
    rule_files: Vec<cep::Source>,
    edits: Vec<cep::Source>,
    source_rules: BTreeMap<Name, cep::Program>,
    learnt: Learnt,
    service: ServiceSettings,
    remote: RemoteSettings,
    cluster: ClusterSettings,
    reference_files: Vec<FileSummary>,
    sensor_hints: read::Hints,
    /// It knows the sensors' names, which are too many to gather for each delivery.
    series_reader: Reader,
}

impl Deployment {
    /// Loads a deployment file, or the defaults, with what the command line adds. It reads the sensors and
    /// holidays, and the start of each recording.
    pub fn load(file: Option<&Path>, additions: Additions) -> Result<Self, Faults> {
        let mut faults = Vec::new();
        let plan = file.map_or_else(|| Some(Plan::default()), |file| Plan::read(file, &mut faults));
        let deployment = plan.and_then(|mut plan| {
            plan.add(additions, &mut faults);
            Self::from_plan(plan, &mut faults)
        });
        Faults::unless_empty(faults)?;
        deployment.ok_or_else(|| Faults(vec![Fault::new("the deployment cannot be read")]))
    }

    fn from_plan(plan: Plan, faults: &mut Vec<Fault>) -> Option<Self> {
        let zone = plan.timezone.as_ref().map(|zone| zone_or_utc(zone, faults));
        let labels = labels::open(plan.labels.as_ref(), faults);
        let documents: Vec<_> =
            [signatures::shipped()].into_iter().chain(Document::open_all(&plan.signatures, faults)).collect();
        let learnt_file = plan.learnt.open(faults);
        let (learnt, learnt_signatures) = Learnt::read(&plan, learnt_file.as_ref(), faults);
        let (signatures, priors) = signatures::load(&documents, learnt_signatures, &labels, faults);
        let documents: Vec<_> =
            words::shipped().into_iter().chain(Document::open_all(&plan.words, faults)).collect();
        let lexicon = words::load(&documents, &labels, faults);
        let with_defaults = plan.default_rules.unwrap_or(true);
        let rules =
            Rules::load(with_defaults, &plan.rules, &plan.zones, &labels, &learnt.confidences, faults);
        let named_zones = rules.as_ref().map_or(&[][..], |rules| rules.program.zones());
        let source_rules = plan.source_rules.iter().filter_map(|(source, files)| {
            Some((source.clone(), rules::load_for_source(files, &labels, named_zones, faults)?))
        });
        let source_rules = source_rules.collect();
        let alarms = plan.alarms.load(&labels, rules.as_ref().map(|rules| &rules.program), faults);
        let (webhooks, heartbeat) = plan.calls.load(&labels, faults);
        let alert_events = crate::events::load(&plan.alert_events, &labels, faults);
        let mut boundaries = read::Boundaries::default();
        for (path, place) in &plan.boundaries {
            faults.extend(boundaries.add(path).err().map(|error| Fault::at(place.as_ref(), error)));
        }
        let exits = crate::undecided::policy(&plan.undecided, &labels, faults);
        let sensors = read_all(&plan.sensors, |paths| read::sensors(paths, &plan.read_sensors), faults);
        let holidays = read_all(&plan.holidays, |paths| read::holidays(paths, &plan.read_holidays), faults);
        let zones = rules.iter().flat_map(|rules| rules.program.zones()).map(|zone| &zone.area);
        let places = plan.places.load(zones.chain(sensors.items.iter().map(|sensor| &sensor.area)), faults);

        for (source, place) in &plan.sources {
            let is_placed =
                !plan.sensors.is_empty() || source.feeds.iter().any(|feed| feed.protocol.places_sensors());
            if source.kind.records() == read::Kind::Series && !is_placed {
                let remedy = "say where they are with --sensors, or with `sensors` in the deployment file";
                faults.push(Fault::at(
                    place.as_ref(),
                    format!("the sensors of `{}` have no position; {remedy}", source.name),
                ));
            }
        }
        let home =
            Home::of_sensors(&sensors.items).or_else(|| home_of_recordings(&plan.sources, zone.as_ref()));
        for (name, (path, place)) in plan.recordings {
            let Some((source, _)) = plan.sources.iter().find(|(source, _)| source.name == name) else {
                continue;
            };
            let reader = Reader::new(source.kind.records()).in_zone(zone.clone()).at_home(home);
            let opened = reader.with_hints(source.read.clone()).open(&[path], Order::Presumed);
            faults.extend(opened.err().map(|error| Fault::at(place.as_ref(), error)));
        }

        let mut calendar = Calendar::new(zone.clone().unwrap_or(TimeZone::UTC), holidays.items);
        if let Some(weekend) = plan.weekend {
            calendar = calendar.with_weekend(weekend);
        }
        let Rules { program, files: rule_files, absent_labels } = rules?;
        let mut setup = Setup::new(labels.clone(), program);
        let cap_sender;
        (setup.alarms, cap_sender) = alarms?;
        setup.alarms.exercise |= plan.simulated;
        (setup.exits, setup.watch) = (exits, plan.watch);
        if plan.priors.unwrap_or(true) {
            setup.priors = priors;
        }
        (setup.tables, setup.round) = (plan.tables, plan.round.unwrap_or(setup.round));
        setup.tables.reliability = learnt.reliability.clone();
        Some(Self {
            name: plan.name.unwrap_or_else(|| "Replay".to_owned()),
            simulated: plan.simulated,
            zone,
            home,
            http: plan.http,
            map: plan.map,
            sources: plan.sources.into_iter().map(|(source, _)| source).collect(),
            setup,
            cap_sender,
            boundaries: Arc::new(boundaries),
            alert_events: Arc::new(alert_events?),
            webhooks,
            heartbeat,
            rule_files,
            edits: Vec::new(),
            source_rules,
            learnt,
            absent_labels,
            service: plan.service,
            remote: plan.remote,
            cluster: plan.cluster,
            reference_files: sensors
                .files
                .into_iter()
                .chain(holidays.files)
                .chain(places.files().to_vec())
                .collect(),
            sensor_hints: plan.read_sensors,
            series_reader: Reader::new(read::Kind::Series)
                .known_sensors(sensors.items.iter().map(|sensor| sensor.name.clone())),
            places,
            knowledge: Arc::new(Knowledge {
                labels,
                signatures,
                lexicon: lexicon?,
                calendar,
                sensors: sensors.items,
                settings: plan.agents,
            }),
        })
    }

    /// What it is called.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether its data is simulated, which every output then says.
    pub fn is_simulated(&self) -> bool {
        self.simulated
    }

    /// Whether it is in an exercise or its data is simulated, which every output then says.
    pub fn is_exercise(&self) -> bool {
        self.setup.alarms.exercise
    }

    /// Who issues its CAP messages.
    pub fn cap_sender(&self) -> &Sender {
        &self.cap_sender
    }

    /// The receivers of its signed messages.
    pub fn webhooks(&self) -> &[Webhook] {
        &self.webhooks
    }

    /// The monitor that it calls while it is ready.
    pub fn heartbeat(&self) -> Option<&Heartbeat> {
        self.heartbeat.as_ref()
    }

    /// Its time zone, if one was given. Without one, daily rhythms follow UTC.
    pub fn zone(&self) -> Option<&TimeZone> {
        self.zone.as_ref()
    }

    /// A warning, if its data lies far from its time zone in the way that swapped coordinates do.
    pub fn doubt_of_place(&self) -> Option<String> {
        let mut hints = self.sources.iter().map(|source| &source.read).chain([self.sensor_hints()]);
        let is_vouched_for = hints.any(|hints| hints.swap_lat_lon == Some(false));
        self.home.filter(|_| !is_vouched_for)?.doubt(self.zone.as_ref()?)
    }

    /// How the live service is reached.
    pub fn http(&self) -> &HttpSettings {
        &self.http
    }

    /// The dashboard's base map.
    pub fn map(&self) -> &MapSettings {
        &self.map
    }

    /// Its sources, in the order given.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// Reads the secrets and certificates of all feeds, and says what to mend for each that could not start.
    pub fn unready_feeds(&self) -> impl Iterator<Item = String> {
        let feeds =
            self.sources.iter().flat_map(|source| source.feeds.iter().map(move |feed| (source, feed)));
        feeds.filter_map(|(source, feed)| {
            let cause = feed.check_credentials().err()?;
            Some(format!("the feed `{}` of `{}`: {cause}", feed.name, source.name))
        })
    }

    /// Its fixed sensors.
    pub fn sensors(&self) -> &[Sensor] {
        &self.knowledge.sensors
    }

    /// How its posts get their places.
    pub fn places(&self) -> &Places {
        &self.places
    }

    /// What its agents know before their first record.
    pub fn knowledge(&self) -> &Knowledge {
        &self.knowledge
    }

    /// The leaf labels that have no signature for any kind of source, so that no agent can speak for them.
    pub fn invisible_labels(&self) -> impl Iterator<Item = &Name> {
        let Knowledge { labels, signatures, .. } = self.knowledge();
        let leaves = labels.leaves().iter().zip(signatures);
        leaves
            .filter(|(_, signature)| **signature == Signature::default())
            .map(|(&leaf, _)| labels.name(leaf))
    }

    /// The labels that the default rules name and the tree lacks. What depends on them never applies.
    pub fn labels_absent_for_rules(&self) -> &[Name] {
        &self.absent_labels
    }

    /// How the files of sensors and holidays were read, with any rows that were skipped.
    pub fn reference_files(&self) -> &[FileSummary] {
        &self.reference_files
    }

    /// How its files of sensors are read.
    pub fn sensor_hints(&self) -> &read::Hints {
        &self.sensor_hints
    }

    /// The length of the core's rounds.
    pub fn round(&self) -> Span {
        self.setup.round
    }

    /// A new agent, which knows nothing yet.
    pub fn agent(&self, kind: SourceKind) -> Box<dyn Agent> {
        self.agent_with(kind, Vec::new())
    }

    /// The same with more sensors, such as a feed has placed. Where the deployment places one too, that counts.
    pub fn agent_with(&self, kind: SourceKind, mut sensors: Vec<Sensor>) -> Box<dyn Agent> {
        let build = match kind {
            SourceKind::Cellular => roundtable_isa::cellular,
            SourceKind::Counts => roundtable_isa::counts,
            SourceKind::Levels => roundtable_isa::levels,
            SourceKind::Transit => roundtable_isa::transit,
            SourceKind::Posts => roundtable_isa::posts,
            SourceKind::Alerts => {
                let (monitored, sender) = (self.places.monitored(), self.cap_sender.id());
                return roundtable_isa::alerts(&self.knowledge, &self.alert_events, monitored, sender);
            }
        };
        sensors.retain(|told| self.sensors().iter().all(|given| given.name != told.name));
        if sensors.is_empty() {
            return build(&self.knowledge);
        }
        sensors.extend_from_slice(self.sensors());
        build(&Arc::new(Knowledge { sensors, ..Knowledge::clone(&self.knowledge) }))
    }

    /// Its files of rules as it was loaded with them, under short names. The prelude is not among them.
    pub fn rule_files(&self) -> &[cep::Source] {
        &self.rule_files
    }

    /// The same deployment, running `edited` in place of the files that have their names.
    pub fn with_rules(&self, edited: &[cep::Source]) -> Result<Self, cep::Errors> {
        let current = |file: &cep::Source| {
            edited.iter().find(|edit| edit.name() == file.name()).unwrap_or(file).clone()
        };
        let sources: Vec<_> = [prelude()].into_iter().chain(self.rule_files.iter().map(current)).collect();
        let mut deployment = Self { edits: edited.to_vec(), ..self.clone() };
        deployment.edits.retain(|edit| !self.rule_files.contains(edit));
        deployment.edits.sort_by(|a, b| a.name().cmp(b.name()));
        deployment.edits.dedup_by(|a, b| a.name() == b.name());
        let (labels, zones) = (self.setup.rules.labels(), self.setup.rules.zones().to_vec());
        deployment.setup.rules =
            cep::Program::compile_with(&sources, labels, zones, &self.learnt.confidences)?;
        Ok(deployment)
    }

    /// The texts that it was given [in place of its files](Self::with_rules) and that differ from them, by name.
    pub fn edits(&self) -> &[cep::Source] {
        &self.edits
    }

    /// The rules over a source's raw records, if it has any.
    pub fn rules_of(&self, source: &str) -> Option<&cep::Program> {
        self.source_rules.get(source)
    }

    /// What it has learnt.
    pub fn learnt(&self) -> &Learnt {
        &self.learnt
    }

    /// What it lays down for the core.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// A new core, which waits for the agents of all sources.
    pub fn core(&self) -> Core {
        Core::new(self.setup.clone(), self.sources.iter().map(|source| source.name.clone()))
    }

    /// How the live service runs.
    pub fn service(&self) -> &ServiceSettings {
        &self.service
    }

    /// Where its agents dial when they run at a provider's site.
    pub fn remote(&self) -> &RemoteSettings {
        &self.remote
    }

    /// How its service is spread over workers, if it is.
    pub fn cluster(&self) -> &ClusterSettings {
        &self.cluster
    }

    /// Opens all of a source's recordings: its history, and what it plays.
    pub fn recording(&self, source: &Source, order: Order) -> Result<Recording, ReadError> {
        self.reader(source).open(&[&source.files[..], &source.play].concat(), order)
    }

    /// How a source's records are read, from files, pushes and feeds alike.
    pub fn reader(&self, source: &Source) -> Reader {
        let reader = match source.kind.records() {
            read::Kind::Series => self.series_reader.clone(),
            other => Reader::new(other),
        };
        let reader = reader.in_zone(self.zone.clone()).at_home(self.home);
        let reader = reader.with_hints(source.read.clone()).with_boundaries(Arc::clone(&self.boundaries));
        self.places.apply(reader)
    }
}

/// The zone of an IANA name. If there is none, the fault suggests the nearest.
pub fn time_zone(name: &str) -> Result<TimeZone, Faults> {
    let mut faults = Vec::new();
    let zone = zone_or_utc(&(name.to_owned(), None), &mut faults);
    Faults::unless_empty(faults).map(|()| zone)
}

/// The zone of that name. After a fault, UTC stands in so that the other checks can go on.
fn zone_or_utc((name, place): &Given<String>, faults: &mut Vec<Fault>) -> TimeZone {
    TimeZone::get(name).unwrap_or_else(|_| {
        let known = jiff::tz::db().available().map(|zone| zone.to_string());
        let distance = |zone: &str| {
            let city = zone.rsplit('/').next().unwrap_or(zone);
            strsim::osa_distance(name, zone).min(strsim::osa_distance(name, city))
        };
        let remedy = match known.map(|zone| (distance(&zone), zone)).min() {
            Some((..=2, zone)) if name.len() > 4 => format!("did you mean `{zone}`?"),
            _ => "use an IANA name such as Europe/Berlin".to_owned(),
        };
        faults.push(Fault::at(place.as_ref(), format!("there is no time zone `{name}`; {remedy}")));
        TimeZone::UTC
    })
}

/// Where its vehicles are, or else its posts, which may come from further afield.
fn home_of_recordings(sources: &[Given<Source>], zone: Option<&TimeZone>) -> Option<Home> {
    let of_kind = |kind| sources.iter().map(|(source, _)| source).filter(move |source| source.kind == kind);
    of_kind(SourceKind::Transit).chain(of_kind(SourceKind::Posts)).find_map(|source| {
        let reader =
            Reader::new(source.kind.records()).in_zone(zone.cloned()).with_hints(source.read.clone());
        Home::of_recording(&reader, &[&source.files[..], &source.play].concat())
    })
}

/// Reads reference files together. If that fails, each is tried alone, to blame the right lines.
fn read_all<T>(
    given: &[Given<PathBuf>],
    read: impl Fn(&[PathBuf]) -> Result<Loaded<T>, ReadError>,
    faults: &mut Vec<Fault>,
) -> Loaded<T> {
    let paths: Vec<PathBuf> = given.iter().map(|(path, _)| path.clone()).collect();
    read(&paths).unwrap_or_else(|together| {
        let alone = |(path, place): &Given<PathBuf>| {
            read(std::slice::from_ref(path)).err().map(|error| Fault::at(place.as_ref(), error))
        };
        let found: Vec<Fault> = given.iter().filter_map(alone).collect();
        let last_place = given.last().and_then(|(_, place)| place.as_ref());
        faults.extend(if found.is_empty() { vec![Fault::at(last_place, together)] } else { found });
        Loaded { items: Vec::new(), files: Vec::new() }
    })
}
