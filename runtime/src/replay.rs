//! Recorded files through agents and core, as fast as they go.
//!
//! Event time jumps from one round in which something happens to the next. In each, every agent gets its
//! records and the new time, and then agents and core exchange messages until none is left. No agent ever
//! sees a record from after the round, so a decision cannot depend on its future.

use std::collections::BTreeMap;

use roundtable_config::{Deployment, Source, SourceKind};
use roundtable_connectors::read::{FileSummary, Kind, Order, ReadError};
use roundtable_connectors::write::{Problem, SourceSummary, Summary};
use roundtable_engine::Core;
use roundtable_isa::{Agent, Health};
use roundtable_ontology::{
    AlarmEvent, Area, Incident, Name, Record, Shape, Situation, Span, TableId, Timestamp,
};

use crate::audit;
use crate::feed::Feed;
use crate::latest::Latest;

/// Of a folder's thousands of files, the first few show what is missing.
const MAX_NOTES: usize = 20;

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

/// A source with its agent and its recording.
struct Seat<'a> {
    source: &'a Source,
    agent: Box<dyn Agent>,
    feed: Feed<'a>,
}

fn run(
    deployment: &Deployment,
    mut core: Core,
    order: Order,
    watch: &mut impl FnMut(Position),
    note: &mut dyn FnMut(&Record),
) -> Result<Replayed, ReadError> {
    std::thread::scope(|scope| {
        let seat = |source| {
            let feed = Feed::start(scope, deployment.recording(source, order)?);
            Ok(Seat { source, agent: deployment.agent(source.kind), feed })
        };
        let mut seats = deployment.sources().iter().map(seat).collect::<Result<Vec<_>, ReadError>>()?;
        let mut incidents = Latest::<TableId, Incident>::default();
        let mut situations = Latest::<Name, Situation>::default();
        let mut alarms = Latest::<Name, Vec<AlarmEvent>>::default();
        let first = first_record(&mut seats)?;
        let mut now = Timestamp::MIN;

        while let Some(next) = next_round(&mut seats, &core, deployment.round())?.filter(|&next| next > now) {
            now = next;
            for Seat { agent, feed, .. } in &mut seats {
                while let Some(observation) = feed.next_before(now)? {
                    agent.observe(observation);
                }
                agent.advance(now);
            }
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
            let bytes_read = seats.iter().map(|seat| seat.feed.progress.read()).sum();
            let bytes_total = seats.iter().map(|seat| seat.feed.progress.total()).sum();
            watch(Position { time: now, bytes_read, bytes_total, incidents: incidents.len() });
        }

        for active in core.manager().active_incidents(now) {
            incidents.set(active.id.clone(), active);
        }
        let (mut sources, mut roads, mut cells) = (Vec::new(), Vec::new(), Vec::new());
        for Seat { source, agent, feed } in seats {
            let mut health = agent.health();
            // A circle is a vague place or a stretch of river, far larger than what it stands for.
            health.coverage.retain(|area| !matches!(area.shape(), Shape::Circle(..)));
            if source.kind == SourceKind::Transit { &mut roads } else { &mut cells }
                .append(&mut health.coverage);
            sources.push(summarise(source, &health, &feed.finish()));
        }
        let summary = Summary {
            name: deployment.name().to_owned(),
            simulated: deployment.is_simulated(),
            exercise: deployment.is_exercise(),
            timezone: deployment.zone().and_then(|zone| zone.iana_name()).unwrap_or("UTC").to_owned(),
            period: first.map(|first| (first, now)),
            sources,
            tables: core.manager().tally().counts().map(|(name, count)| (name.to_owned(), count)).collect(),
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

fn first_record(seats: &mut [Seat<'_>]) -> Result<Option<Timestamp>, ReadError> {
    seats.iter_mut().try_fold(None, |first, seat| Ok(seat.feed.next_time()?.into_iter().chain(first).min()))
}

/// The end of the next round in which anything happens. The replay is over when the agents have nothing left
/// to do: an incident that is still going on then stays active.
fn next_round(seats: &mut [Seat<'_>], core: &Core, round: Span) -> Result<Option<Timestamp>, ReadError> {
    let record = first_record(seats)?.map(|time| time.floor(round) + round);
    let deadlines =
        seats.iter().filter_map(|seat| seat.agent.next_deadline()).map(|deadline| deadline.ceil(round));
    Ok(deadlines.chain(record).min().map(|next| core.next_round().map_or(next, |due| due.min(next))))
}

/// Passes messages both ways until the core has nothing more to say.
fn exchange(seats: &mut [Seat<'_>], core: &mut Core, now: Timestamp) {
    loop {
        for Seat { source, agent, .. } in &mut *seats {
            while let Some(message) = agent.poll_message() {
                core.handle(&source.name, message, now);
            }
        }
        let messages: Vec<_> = std::iter::from_fn(|| core.poll_message()).collect();
        if messages.is_empty() {
            return;
        }
        for Seat { source, agent, .. } in &mut *seats {
            messages.iter().filter_map(|it| it.to(&source.name)).for_each(|message| agent.handle(message));
        }
    }
}

fn summarise(source: &Source, health: &Health, files: &[FileSummary]) -> SourceSummary {
    let problems = files.iter().flat_map(|file| {
        let path = file.path.display();
        file.examples.iter().map(move |row| Problem {
            file: path.to_string(),
            line: row.line,
            reason: row.reason.clone(),
        })
    });
    let mut cleaned: BTreeMap<_, _> =
        health.set_aside.iter().map(|(reason, &count)| (reason.to_string(), count)).collect();
    let untimely = files.iter().flat_map(|file| &file.set_aside);
    untimely.clone().for_each(|(&reason, count)| *cleaned.entry(reason.to_owned()).or_default() += count);
    // Each alert has its own to say, and the first table of a folder speaks for the others.
    let files_noted = match source.kind {
        SourceKind::Alerts => files.len(),
        kind => usize::from(kind.records() == Kind::Series),
    };
    let notes = (files.iter().filter(|file| !file.notes.is_empty()).take(files_noted))
        .flat_map(|file| file.notes.iter().map(|note| format!("{}: {note}", file.path.display())));
    SourceSummary {
        name: source.name.to_string(),
        kind: source.kind.name().to_owned(),
        records: files.iter().map(|file| file.records).chain(untimely.map(|(_, &count)| count)).sum(),
        skipped: files.iter().map(|file| file.skipped).sum(),
        missing: files.iter().map(|file| file.missing).sum(),
        anomalies: health.anomalies,
        answers: health.answers,
        ready_at: health.ready_at,
        cleaned,
        gaps: health.gaps.iter().map(|gap| (gap.start(), gap.end_or(gap.start()))).collect(),
        problems: problems.collect(),
        notes: notes.take(MAX_NOTES).collect(),
    }
}
