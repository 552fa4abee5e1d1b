//! Recorded files through agents and core, as fast as they go.
//!
//! Event time jumps from one round in which something happens to the next. In each, every agent gets its
//! records and the new time, and then agents and core exchange messages until none is left. Agents may
//! work ahead on other threads (see `seat`), but what they find stays unsaid until its round, so a decision cannot
//! depend on its future.

mod ahead;
mod seat;
mod summary;

use roundtable_config::{Deployment, Source, SourceKind};
use roundtable_connectors::read::{FileSummary, Order, Progress, ReadError, Recording};
use roundtable_connectors::write::Summary;
use roundtable_engine::Core;
use roundtable_isa::Agent;
use roundtable_ontology::{
    AlarmEvent, Area, Incident, Name, Observation, Record, Shape, Situation, TableId, Timestamp,
};

use self::seat::{Records, Seat};
use self::summary::summarise;
use crate::audit;
use crate::latest::Latest;
use crate::source_rules::with_rules;

/// How far a replay has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Position {
    /// The end of the last round.
    pub time: Timestamp,
    /// Bytes of input done.
    pub bytes_read: u64,
    /// Bytes of input in all. It grows if a file has to be sorted first.
    pub bytes_total: u64,
    /// Incidents announced.
    pub incidents: usize,
    /// Tables in session.
    pub open_tables: usize,
}

/// The result of a replay.
#[derive(Debug)]
#[non_exhaustive]
pub struct Replayed {
    /// Every incident that was announced, in its last state, in the order of announcement.
    pub incidents: Vec<Incident>,
    /// Every situation that was opened, in its last state, in the order of opening.
    pub situations: Vec<Situation>,
    /// The revisions of every alarm, in the order in which the alarms were raised.
    pub alarms: Vec<Vec<AlarmEvent>>,
    /// What was read and done.
    pub summary: Summary,
    /// The cells on which agents reported, which stand in for a base map. Where there are vehicles it is only
    /// theirs, since those trace the roads and all others would hide them.
    pub coverage: Vec<Area>,
}

/// Replays a deployment's recordings, and calls `watch` after each round.
pub fn replay(deployment: &Deployment, mut watch: impl FnMut(Position)) -> Result<Replayed, ReadError> {
    in_order(|order| run(deployment, deployment.core(), order, &mut watch, &mut |_| {}))
}

/// As [`replay`], and gives all that the core announces to `note`, which gathers what it needs of that in a `T`.
pub fn replay_on_record<T: Default>(
    deployment: &Deployment,
    mut watch: impl FnMut(Position),
    note: impl Fn(&mut T, &Record),
) -> Result<(Replayed, T), ReadError> {
    in_order(|order| {
        let mut notes = T::default();
        Ok((
            run(deployment, deployment.core(), order, &mut watch, &mut |record| note(&mut notes, record))?,
            notes,
        ))
    })
}

/// As [`replay`], but it also searches every table exactly, and its summary says what the usual search lost.
pub fn replay_audited(
    deployment: &Deployment,
    mut watch: impl FnMut(Position),
) -> Result<Replayed, ReadError> {
    in_order(|order| {
        let mut core = deployment.core();
        core.start_audit();
        run(deployment, core, order, &mut watch, &mut |_| {})
    })
}

/// Reads recordings as they are, and if they prove out of order, once more with sorting.
pub(crate) fn in_order<T>(mut read: impl FnMut(Order) -> Result<T, ReadError>) -> Result<T, ReadError> {
    match read(Order::Presumed) {
        Err(error) if error.needs_sorting() => read(Order::Unknown),
        result => result,
    }
}

/// Replays records that are in no file, through agents that may have learnt from others before. Each of the deployment's
/// sources has its agent and its records, in that order, and the records are in time order.
pub fn replay_streams(
    deployment: &Deployment,
    streams: Vec<(Box<dyn Agent>, impl Iterator<Item = Observation> + Send)>,
    mut watch: impl FnMut(Position),
) -> Result<Replayed, ReadError> {
    let streams = streams.into_iter().map(|(agent, records)| (agent, records.map(Ok))).collect();
    play(deployment, deployment.core(), streams, |_| Vec::new(), &mut watch, &mut |_| {})
}

fn run(
    deployment: &Deployment,
    core: Core,
    order: Order,
    watch: &mut impl FnMut(Position),
    note: &mut dyn FnMut(&Record),
) -> Result<Replayed, ReadError> {
    let agent = |source: &Source| with_rules(deployment.agent(source.kind), deployment, source, |_| true);
    let open = |source: &Source| Ok((agent(source), deployment.recording(source, order)?));
    let streams = deployment.sources().iter().map(open).collect::<Result<Vec<_>, ReadError>>()?;
    let progress: Vec<_> = streams.iter().map(|(_, recording)| recording.progress()).collect();
    let mut watch = |position| {
        let sum = |bytes: fn(&Progress) -> u64| progress.iter().map(bytes).sum();
        watch(Position { bytes_read: sum(Progress::read), bytes_total: sum(Progress::total), ..position })
    };
    play(deployment, core, streams, Recording::summaries, &mut watch, note)
}

fn play<R: Records>(
    deployment: &Deployment,
    mut core: Core,
    streams: Vec<(Box<dyn Agent>, R)>,
    files: fn(&R) -> Vec<FileSummary>,
    watch: &mut dyn FnMut(Position),
    note: &mut dyn FnMut(&Record),
) -> Result<Replayed, ReadError> {
    std::thread::scope(|scope| {
        let round = deployment.round();
        let seats = streams.into_iter().map(|(agent, records)| Seat::start(scope, agent, records, round));
        let mut seats: Vec<_> = deployment.sources().iter().zip(seats).collect();
        let mut incidents = Latest::<TableId, Incident>::default();
        let mut situations = Latest::<Name, Situation>::default();
        let mut alarms = Latest::<Name, Vec<AlarmEvent>>::default();
        let first = earliest(&mut seats, Seat::first_record)?;
        let mut now = Timestamp::MIN;

        // The replay is over when the agents have nothing left to do: an incident that is going on then stays active.
        while let Some(next) = earliest(&mut seats, |seat| seat.next_round(round))?
            .map(|next| core.next_round().map_or(next, |due| due.min(next)))
            .filter(|&next| next > now)
        {
            now = next;
            seats.iter_mut().try_for_each(|(_, seat)| seat.advance(now))?;
            exchange(&mut seats, &mut core, now);
            while let Some(record) = core.poll_record() {
                note(&record);
                match record {
                    Record::Incident(event) => incidents.set(event.incident.id.clone(), event.incident),
                    Record::Situation(event) => situations.set(event.situation.id.clone(), event.situation),
                    Record::Alarm(event) => alarms.state(event.alarm.id.clone()).push(event),
                    _ => {}
                }
            }
            let (incidents, open_tables) = (incidents.len(), core.manager().open_count());
            watch(Position { time: now, bytes_read: 0, bytes_total: 0, incidents, open_tables });
        }

        for active in core.manager().active_incidents(now) {
            incidents.set(active.id.clone(), active);
        }
        let (mut sources, mut roads, mut cells) = (Vec::new(), Vec::new(), Vec::new());
        for (source, seat) in seats {
            let (mut health, records) = seat.finish(now);
            // A circle is a vague place or a stretch of river, far larger than what it stands for.
            health.coverage.retain(|area| !matches!(area.shape(), Shape::Circle(..)));
            if source.kind == SourceKind::Transit { &mut roads } else { &mut cells }
                .append(&mut health.coverage);
            sources.push(summarise(source, &health, &files(&records)));
        }
        let watch = core.watch_tally().into_iter();
        let watch =
            watch.flat_map(|it| it.counts().into_iter().chain([("fingerprint", it.fingerprint.into())]));
        let tables = core.manager().tally().counts().map(|(name, count)| (name.to_owned(), count));
        let summary = Summary {
            name: deployment.name().to_owned(),
            simulated: deployment.is_simulated(),
            exercise: deployment.is_exercise(),
            timezone: deployment.zone().and_then(|zone| zone.iana_name()).unwrap_or("UTC").to_owned(),
            period: first.map(|first| (first, now)),
            sources,
            tables: tables.chain(watch.map(|(name, count)| (format!("watch_{name}"), count))).collect(),
            rules: core.rule_tally().counts().map(|(name, count)| (name.to_owned(), count)).into(),
            thresholds: core.manager().thresholds(),
            invitations: core.manager().invitations(),
            search: core.manager().audit().as_ref().map(audit::summarise).unwrap_or_default(),
        };
        let coverage = if roads.is_empty() { cells } else { roads };
        Ok(Replayed {
            incidents: incidents.into_vec(),
            situations: situations.into_vec(),
            alarms: alarms.into_vec(),
            summary,
            coverage,
        })
    })
}

fn earliest<'scope, R>(
    seats: &mut [(&Source, Seat<'scope, R>)],
    time: impl Fn(&mut Seat<'scope, R>) -> Result<Option<Timestamp>, ReadError>,
) -> Result<Option<Timestamp>, ReadError> {
    seats.iter_mut().try_fold(None, |first, (_, seat)| Ok(time(seat)?.into_iter().chain(first).min()))
}

/// Passes messages both ways until the core has nothing more to say.
fn exchange<'scope, R: Records + 'scope>(
    seats: &mut [(&Source, Seat<'scope, R>)],
    core: &mut Core,
    now: Timestamp,
) {
    loop {
        for (source, seat) in &mut *seats {
            while let Some(message) = seat.poll_message() {
                core.handle(&source.name, message, now);
            }
        }
        let messages: Vec<_> = std::iter::from_fn(|| core.poll_message()).collect();
        if messages.is_empty() {
            return;
        }
        for (source, seat) in &mut *seats {
            messages.iter().filter_map(|it| it.to(&source.name)).for_each(|message| seat.handle(message));
        }
    }
}
