//! A provider's own rules over its raw records. They run inside its agent, and only their matches leave, as anomalies.
//!
//! Agents know nothing of rules, nor rules of agents, so this is an agent around the two.

mod events;

use std::collections::{BTreeMap, VecDeque};

use roundtable_cep::{Derived, Engine, Options, Output, Program, Snapshot, Value};
use roundtable_config::{Deployment, Source};
use roundtable_isa::{Agent, Disclosure, Health, RestoreError, Territory};
use roundtable_ontology::{
    Area, Downward, Interval, LabelId, Likelihoods, Measurement, Name, Observation, Point, RtData, Span,
    Timestamp, Upward,
};
use serde::{Deserialize, Serialize};

use self::events::{Rhythm, Translator};
use crate::cluster::wire;

/// Enough for a table, and with a second match or another source for an incident.
const USUAL_ODDS: f64 = 1000.0;
const USUAL_LENGTH: Span = Span::minutes(5);
/// Records that come later than this are history, and match nothing.
const TOO_LATE: Span = Span::hours(3);
/// Matches are kept for the tables that ask later: so many, for so long.
const KEPT: usize = 10_000;
const KEPT_FOR: Span = Span::hours(6);
/// A time stamp is worked off once time has passed it.
const INSTANT: Span = Span::from_millis(1);
/// It ends a snapshot that has the rules' state behind the agent's, where an agent with no rules does not look.
const MARK: &[u8] = b"with rules";

/// The agent with its source's rules, if that has any. It raises the matches whose places `is_own`.
pub(crate) fn with_rules(
    agent: Box<dyn Agent>,
    deployment: &Deployment,
    source: &Source,
    is_own: impl Fn(Point) -> bool + Send + 'static,
) -> Box<dyn Agent> {
    let Some(program) = deployment.rules_of(&source.name) else { return agent };
    Box::new(Ruled {
        agent,
        translator: Translator::new(program.clone(), deployment.knowledge()),
        engine: Engine::new(program.clone(), options()),
        program: program.clone(),
        disclosure: Disclosure::default(),
        is_own: Box::new(is_own),
        outbox: VecDeque::new(),
        now: Timestamp::MIN,
        pending: BTreeMap::new(),
        recent: VecDeque::new(),
        counts: Counts::default(),
    })
}

fn options() -> Options {
    let mut options = Options::default();
    options.report_timeouts = false;
    options
}

struct Ruled {
    agent: Box<dyn Agent>,
    program: Program,
    translator: Translator,
    engine: Engine,
    disclosure: Disclosure,
    is_own: Box<dyn Fn(Point) -> bool + Send>,
    outbox: VecDeque<RtData>,
    now: Timestamp,
    /// Readings whose intervals have not ended.
    pending: BTreeMap<Timestamp, Vec<Observation>>,
    recent: VecDeque<Match>,
    counts: Counts,
}

/// An anomaly before the limits on disclosure. It names its label, and so outlives a change of the tree.
#[derive(Clone, Serialize, Deserialize)]
struct Match {
    rule: Name,
    at: Timestamp,
    label: Name,
    log_ratio: f64,
    area: Area,
    interval: Interval,
    witnesses: Option<u32>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Counts {
    anomalies: u64,
    answers: u64,
    withheld: u64,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    engine: Snapshot,
    rhythms: BTreeMap<Name, Rhythm>,
    pending: BTreeMap<Timestamp, Vec<Observation>>,
    now: Timestamp,
    recent: VecDeque<Match>,
    counts: Counts,
}

impl Ruled {
    fn run_until(&mut self, now: Timestamp) {
        self.now = self.now.max(now);
        while let Some((due, readings)) =
            self.pending.first_entry().filter(|it| *it.key() <= now).map(|it| it.remove_entry())
        {
            readings.iter().for_each(|reading| self.push(reading, due));
        }
        self.engine.advance(self.now);
        while let Some(output) = self.engine.poll() {
            match output {
                Output::Derived(derived) => {
                    self.read(&derived).into_iter().for_each(|found| self.raise(found))
                }
                Output::Overflow(overflow) => {
                    tracing::warn!(?overflow, "a source's rule has reached its cap")
                }
                _ => {}
            }
        }
    }

    fn push(&mut self, record: &Observation, time: Timestamp) {
        self.translator
            .event(record, time, &self.disclosure)
            .into_iter()
            .for_each(|event| self.engine.push(event));
    }

    /// Nothing but these attributes of an `Anomaly` is ever looked at.
    fn read(&self, Derived { rule, at, event, .. }: &Derived) -> Option<Match> {
        let at = *at + INSTANT;
        let (mut label, mut area, mut witnesses) = (None, None, None);
        let (mut odds, mut interval) = (USUAL_ODDS, Interval::between(at - USUAL_LENGTH, at));
        for attribute in self.program.attributes(event).filter(|_| self.program.type_name(event) == "Anomaly")
        {
            match attribute {
                ("label", Value::Label(given)) => label = Some(self.program.labels().name(*given).clone()),
                ("area", Value::Area(given)) => area = Some(given.clone()),
                ("interval", Value::Interval(given)) => interval = *given,
                ("odds", Value::Real(given)) => odds = given.value.clamp(1e-6, 1e12),
                ("witnesses", &Value::Int(given)) => witnesses = u32::try_from(given).ok(),
                _ => {}
            }
        }
        // A match that may not be real says that much less.
        let log_ratio = (event.probability() * (odds - 1.0)).ln_1p();
        Some(Match { rule: rule.clone(), at, label: label?, log_ratio, area: area?, interval, witnesses })
    }

    fn raise(&mut self, found: Match) {
        if !(self.is_own)(found.area.centre()) {
            return;
        }
        let report = self.report(&found);
        *if report.is_some() { &mut self.counts.anomalies } else { &mut self.counts.withheld } += 1;
        self.outbox.extend(report);
        while self.recent.len() >= KEPT || self.recent.front().is_some_and(|old| found.at - old.at > KEPT_FOR)
        {
            self.recent.pop_front();
        }
        self.recent.push_back(found);
    }

    fn report(
        &self,
        Match { rule, at, label, log_ratio, area, interval, witnesses }: &Match,
    ) -> Option<RtData> {
        self.disclosure.permits(Some(witnesses.unwrap_or(1).into())).then_some(())?;
        let (area, label) = (self.disclosure.blur(area), self.program.labels().id(label).ok()?);
        // To the second, a time would tell whose post or position it was.
        let minute = Span::minutes(1);
        let (at, start, end) =
            (at.ceil(minute), interval.start().floor(minute), interval.end_or(*at).ceil(minute));
        let sensor = format!("{rule}/{:.5},{:.5}", area.centre().lat(), area.centre().lon());
        Some(RtData {
            id: format!("{sensor}/{}", start.millis() / 1000).into(),
            generated_at: at,
            table: None,
            interval: Interval::between(start, end.max(start + minute)),
            area,
            likelihoods: Likelihoods::from_logs([(LabelId::NOT_INCIDENT, 0.0), (label, *log_ratio)]),
            measurement: Measurement {
                sensor: Some(sensor.into()),
                witnesses: *witnesses,
                ..Measurement::default()
            },
        })
    }
}

impl Agent for Ruled {
    fn observe(&mut self, record: Observation) {
        if !record.is_deletion() {
            self.run_until(record.time());
        }
        match self.translator.known_at(&record) {
            // The engine takes an event's time for the present, and would find all before it late.
            Some(due) if due > self.now => self.pending.entry(due).or_default().push(record.clone()),
            Some(due) if self.now - due <= TOO_LATE => self.push(&record, self.now),
            _ => {}
        }
        self.agent.observe(record);
    }

    fn advance(&mut self, now: Timestamp) {
        self.run_until(now);
        self.agent.advance(now);
    }

    fn handle(&mut self, message: &Downward) {
        if let Downward::Query(query) = message {
            let reports =
                self.recent.iter().filter(|it| it.at > query.start).filter_map(|it| self.report(it));
            let there = reports.filter(|report| report.area.bounds().intersects(query.area.bounds()));
            let answers: Vec<_> =
                there.map(|report| RtData { table: Some(query.table.clone()), ..report }).collect();
            self.counts.answers += answers.len() as u64;
            self.outbox.extend(answers);
        }
        self.agent.handle(message);
    }

    /// Matches go first, since the agent's progress speaks for them too.
    fn poll_message(&mut self) -> Option<Upward> {
        self.outbox.pop_front().map(Upward::Report).or_else(|| self.agent.poll_message())
    }

    fn next_deadline(&self) -> Option<Timestamp> {
        let own = self.engine.next_deadline().into_iter().chain(self.pending.keys().next().copied());
        own.map(|due| due + INSTANT).chain(self.agent.next_deadline()).min()
    }

    fn health(&self) -> Health {
        let mut health = self.agent.health();
        health.anomalies += self.counts.anomalies;
        health.answers += self.counts.answers;
        health.withheld += self.counts.withheld;
        health
    }

    fn drop_queries(&mut self) {
        self.outbox.retain(|report| report.table.is_none());
        self.agent.drop_queries();
    }

    fn limit(&mut self, disclosure: Disclosure) {
        self.disclosure = disclosure.clone();
        self.agent.limit(disclosure);
    }

    fn confine(&mut self, territory: Box<dyn Territory>) {
        self.agent.confine(territory);
    }

    fn snapshot(&self) -> Vec<u8> {
        let (engine, rhythms, recent) =
            (self.engine.snapshot(), self.translator.rhythms.clone(), self.recent.clone());
        let mut bytes = self.agent.snapshot();
        let tail = [&(bytes.len() as u64).to_le_bytes(), MARK].concat();
        bytes.extend(wire::encode(
            &Saved {
                engine,
                rhythms,
                pending: self.pending.clone(),
                now: self.now,
                recent,
                counts: self.counts,
            },
            &tail,
        ));
        bytes
    }

    /// If the rules have changed, they start afresh.
    fn restore(&mut self, snapshot: &[u8]) -> Result<(), RestoreError> {
        let saved = snapshot.strip_suffix(MARK).and_then(|rest| {
            let (rest, start) = rest.split_last_chunk()?;
            wire::decode(rest.get(usize::try_from(u64::from_le_bytes(*start)).ok()?..)?).ok()
        });
        if let Some((Saved { engine, rhythms, pending, now, recent, counts }, _)) = saved {
            (self.translator.rhythms, self.now, self.recent, self.counts) = (rhythms, now, recent, counts);
            self.pending = pending;
            if let Ok(engine) = Engine::restore(self.program.clone(), options(), engine) {
                self.engine = engine;
            }
        }
        self.agent.restore(snapshot)
    }
}
