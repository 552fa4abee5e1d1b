//! The agent for official alerts.
//!
//! Most alerts are *forecasts* over a wide area. They open no table, and tell those that others have opened that
//! their kind of incident is a few times likelier than usual. A *sighting* is a grave event that the authority has
//! observed and wants acted on at once: it is an anomaly, and an incident by itself. No alert is no evidence.
//!
//! Alerts come and go, and have no fixed sites or rhythm, so this agent does without the others' desk.

mod audience;
mod events;
mod register;
mod statement;
mod warning;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use roundtable_ontology::{
    Alert, AlertKind, AlertStatus, Bounds, Downward, Interval, Name, NoData, Observation, Progress, Query,
    RtData, Span, TableId, Timestamp, Upward,
};

use self::audience::Audience;
pub use self::events::Events;
use self::register::Register;
use self::statement::{Statement, ratios};
use crate::agent::WRONG_KIND;
use crate::saving::{Reader, RestoreError, Writer, saved_fields};
use crate::{Agent, Disclosure, Health, Knowledge};

/// A sighting is renewed this often, which keeps its table open, or finds it one.
const BEAT: Span = Span::minutes(5);
/// Messages of one instant are taken together, just after it.
const MOMENT: Span = Span::from_millis(1);
/// Calm weather is no fault of a source, so in effect it is never stale.
const STALE_AFTER: Span = Span::days(36_500);
/// The register is tidied after so many messages, however close together they come.
const TIDY_EVERY: u32 = 256;
const KIND: &str = "alerts";

/// An agent for official alerts. It raises nothing outside the `monitored` area, and takes no notice of those from
/// `own_sender`, which are the deployment's alarms.
pub fn alerts(
    knowledge: &Arc<Knowledge>,
    events: &Arc<Events>,
    monitored: Option<Bounds>,
    own_sender: &str,
) -> Box<dyn Agent> {
    Box::new(Alerts {
        briefing: Briefing { knowledge: Arc::clone(knowledge), events: Arc::clone(events), monitored },
        own_sender: own_sender.into(),
        register: Register::default(),
        untidied: 0,
        now: Timestamp::MIN,
        due: None,
        joined_at: Timestamp::MIN,
        health: Health::default(),
        disclosure: Disclosure::default(),
        audiences: BTreeMap::new(),
        answered: 0,
        outbox: VecDeque::new(),
    })
}

/// What an alert is read against.
struct Briefing {
    knowledge: Arc<Knowledge>,
    events: Arc<Events>,
    /// Where sightings are raised; without it, anywhere.
    monitored: Option<Bounds>,
}

struct Alerts {
    briefing: Briefing,
    own_sender: Name,
    register: Register,
    untidied: u32,
    now: Timestamp,
    /// When it has work to do even if no table is asking.
    due: Option<Timestamp>,
    /// When the core last began to ask afresh. It may not have heard what was raised before.
    joined_at: Timestamp,
    health: Health,
    disclosure: Disclosure,
    audiences: BTreeMap<TableId, Audience>,
    answered: u64,
    outbox: VecDeque<Upward>,
}

impl Alerts {
    saved_fields!(register, untidied, now, due, health);

    fn take(&mut self, alert: &Alert) -> Result<(), &'static str> {
        if alert.status != AlertStatus::Actual {
            return Err("test, exercise, draft or system message");
        } else if matches!(alert.kind, AlertKind::Ack | AlertKind::Error) {
            return Err("a recipient's reply");
        } else if alert.sender == self.own_sender {
            return Err("own alarm");
        }
        self.untidied += 1;
        if self.untidied >= TIDY_EVERY {
            self.tidy();
        }
        self.due = Some(self.now + MOMENT);
        self.register.take(alert, &self.briefing)
    }

    fn tidy(&mut self) {
        self.untidied = 0;
        match self.register.tidy(self.now) {
            0 => {}
            shed => self.set_aside("too many alerts", shed),
        }
    }

    fn set_aside(&mut self, reason: &'static str, count: u64) {
        *self.health.set_aside.entry(Name::new_static(reason)).or_default() += count;
    }

    fn work_until(&mut self, now: Timestamp) {
        while let Some(deadline) = self.next_deadline().filter(|&due| due <= now && due < Timestamp::MAX) {
            self.now = deadline;
            if self.due.is_some_and(|due| due <= deadline) {
                self.tidy();
                self.raise();
            }
            self.audiences.keys().cloned().collect::<Vec<_>>().iter().for_each(|table| self.tell(table));
        }
        self.now = self.now.max(now);
        // It has nothing to learn.
        self.health.ready_at = self.health.ready_at.or(Some(now).filter(|&now| now > Timestamp::MIN));
    }

    /// Raises the sightings that are new or whose beat has come, and works out when that is next due.
    fn raise(&mut self) {
        let (now, beat) = (self.now, self.next_beat());
        self.due = None;
        for warning in self.register.warnings_mut().filter(|it| now.max(it.from) < it.until) {
            let Some(sighting) = warning.sighting.clone() else { continue };
            let next = if warning.from > now { warning.from } else { beat.min(warning.until) };
            self.due = self.due.into_iter().chain([next]).min();
            if warning.from > now
                || sighting.raised_at.is_some_and(|last| last >= now.floor(BEAT) && last > self.joined_at)
            {
                continue;
            }
            warning.sighting.iter_mut().for_each(|sighting| sighting.raised_at = Some(now));
            // Every table around hears an anomaly, so it is repeated only while it has no table of its own.
            if sighting.raised_at.is_some() && self.audiences.values().any(|it| it.follows(warning)) {
                continue;
            }
            // A repeat is about the present alone, or a service would take it for a part of its history.
            let call = Statement {
                name: smol_str::format_smolstr!("{}/now", sighting.name),
                bounds: warning.bounds,
                interval: Interval::since(sighting.raised_at.map_or(warning.from, |_| now)),
                ratios: ratios(&[(&*warning, sighting.weight)], &self.briefing.knowledge.labels),
                as_of: now,
            };
            // One part opens a table, which then asks for the whole.
            self.outbox.extend(call.reports(&self.disclosure).next().map(Upward::Report));
            self.health.anomalies += 1;
        }
    }

    fn next_beat(&self) -> Timestamp {
        self.now.floor(BEAT) + BEAT
    }

    fn tell(&mut self, table: &TableId) {
        let Some(audience) = self.audiences.get_mut(table) else { return };
        for statement in audience.news(&self.register, self.now, &self.briefing.knowledge.labels) {
            for report in statement.reports(&self.disclosure) {
                self.outbox.push_back(Upward::Report(RtData { table: Some(table.clone()), ..report }));
                self.health.answers += 1;
            }
        }
    }

    fn answer(&mut self, query: &Query) {
        let table = &query.table;
        (self.audiences.entry(table.clone()))
            .and_modify(|audience| audience.ask_again(query.clone()))
            .or_insert_with(|| Audience::new(query.clone(), self.now));
        self.tell(table);
        if self.audiences.get(table).is_some_and(Audience::has_heard_nothing) {
            self.outbox.push_back(Upward::NoData(table.clone(), NoData::Silent));
        }
        self.answered = self.answered.max(query.serial);
        self.report_progress();
    }

    fn report_progress(&mut self) {
        self.outbox.pop_back_if(|last| matches!(last, Upward::Progress(_)));
        self.outbox.push_back(Upward::Progress(Progress { watermark: self.now, answered: self.answered }));
    }
}

impl Agent for Alerts {
    /// An alert is never too old: it counts for as long as it is in force.
    fn observe(&mut self, observation: Observation) {
        self.work_until(observation.time());
        let taken = match observation {
            Observation::Alert(alert) => self.take(&alert),
            _ => Err(WRONG_KIND),
        };
        if let Err(reason) = taken {
            self.set_aside(reason, 1);
        }
    }

    fn advance(&mut self, now: Timestamp) {
        self.work_until(now);
        self.report_progress();
    }

    fn handle(&mut self, message: &Downward) {
        match message {
            Downward::Query(query) => self.answer(query),
            Downward::Cancel(table) => drop(self.audiences.remove(table)),
            // A warning is never faint.
            Downward::Watch(brief) => {
                self.answered = self.answered.max(brief.serial);
                self.report_progress();
            }
        }
    }

    fn poll_message(&mut self) -> Option<Upward> {
        self.outbox.pop_front()
    }

    fn next_deadline(&self) -> Option<Timestamp> {
        let is_awaited = self.audiences.values().any(|audience| audience.is_waiting);
        self.due.into_iter().chain(is_awaited.then(|| self.next_beat())).min()
    }

    fn health(&self) -> Health {
        Health { stale_after: Some(STALE_AFTER), ..self.health.clone() }
    }

    fn drop_queries(&mut self) {
        self.audiences.clear();
        self.outbox.retain(|message| matches!(message, Upward::Report(report) if report.table.is_none()));
        self.answered = 0;
        (self.joined_at, self.due) = (self.now, self.due.and(Some(self.now + MOMENT)));
    }

    fn limit(&mut self, disclosure: Disclosure) {
        self.drop_queries();
        self.disclosure = disclosure;
    }

    fn snapshot(&self) -> Vec<u8> {
        let mut writer = Writer::new(&self.briefing.knowledge.labels);
        writer.put("unit", &KIND);
        self.put_fields(&mut writer);
        writer.finish()
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<(), RestoreError> {
        let mut reader = Reader::new(snapshot, &self.briefing.knowledge.labels)?;
        reader.require("unit", &Name::new_static(KIND), "the kind of source")?;
        self.take_fields(&mut reader)
    }
}
