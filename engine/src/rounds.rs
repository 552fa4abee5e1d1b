//! When a round opens and closes, and how its results pass from the tables to the rules and the alarms.

use std::ops::Bound::{Excluded, Unbounded};

use roundtable::Manager;
use roundtable_ontology::{Downward, Received, Record, Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::people::Scene;
use crate::situations::Situations;
use crate::{Core, delivery};

/// How often in one round the tables may widen their questions. A region grows by half or more each time, so
/// this takes it from a street to a city; the rest waits for the next round.
const MAX_PASSES: u32 = 12;
/// Rounds that are called between the regular ones lie at least this far apart.
pub(crate) const PROMPT: Span = Span::seconds(1);

/// A round that is waiting for answers.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Round {
    pub(crate) end: Timestamp,
    passes: u32,
}

impl Core {
    /// The end of the next round in which something is due, even if no more reports come.
    pub fn next_round(&self) -> Option<Timestamp> {
        let length = self.setup.round;
        let deadlines = [
            self.tables_deadline(),
            self.watch.next_deadline(),
            self.people.next_deadline(&self.setup),
            self.alarms.next_deadline(self.setup.terms()),
        ];
        let regular =
            deadlines.into_iter().flatten().min()?.ceil(length).max(self.closed.floor(length) + length);
        let called = self.inbox.range((Excluded(self.closed), Unbounded)).next();
        Some(called.map_or(regular, |(&called, _)| called.min(regular)))
    }

    fn tables_deadline(&self) -> Option<Timestamp> {
        let reports = self.inbox.keys().next().copied();
        [reports, self.manager.next_deadline(), self.situations.next_deadline()].into_iter().flatten().min()
    }

    /// Calls a round as soon as possible from `time` on, and returns its reports.
    pub(crate) fn call_round(&mut self, time: Timestamp) -> &mut Vec<Received> {
        self.inbox.entry(time.max(self.now() + Span::from_millis(1)).ceil(PROMPT)).or_default()
    }

    pub(crate) fn run(&mut self) {
        while self.agents.have_answered(self.last_query) {
            let Some(round) = self.round.or_else(|| self.open_round()) else {
                // The empty rounds are over too: nothing that comes later may be dated back into them.
                self.closed = self.closed.max(self.agents.watermark().floor(PROMPT));
                return;
            };
            if round.passes == 0 && self.keep_watch(round.end) {
                self.round = Some(round);
                continue;
            }
            // A round that only people or alarms need passes the tables by, or it would change when they search.
            let is_for_tables =
                round.passes > 0 || self.tables_deadline().is_some_and(|due| due <= round.end);
            self.deliver(round.end);
            if is_for_tables && round.passes < MAX_PASSES && self.manager.deliberate(round.end) {
                self.round = Some(Round { passes: round.passes + 1, ..round });
            } else {
                self.close_round(round.end, is_for_tables);
            }
            self.collect_messages();
        }
    }

    fn open_round(&self) -> Option<Round> {
        let end = self.next_round().filter(|&end| self.closed < end && end <= self.agents.watermark())?;
        Some(Round { end, passes: 0 })
    }

    fn close_round(&mut self, end: Timestamp, is_for_tables: bool) {
        self.clock = self.clock.max(end);
        let scene = Scene { now: end, clock: self.clock, agents: &self.agents, setup: &self.setup };
        if is_for_tables {
            self.people.prepare(&mut self.manager, scene);
            self.manager.conclude(end);
        }
        let mut changes = incident_changes(&mut self.manager, &mut self.situations, end);
        self.people.notice(&changes, &self.manager, scene);
        self.people.conclude(&mut self.manager, scene);
        changes.extend(incident_changes(&mut self.manager, &mut self.situations, end));
        self.situations.conclude(end);
        changes.extend(std::iter::from_fn(|| self.situations.poll()));
        self.announce(changes);
        (self.round, self.closed) = (None, end);
    }

    /// Lets the alarms follow the changes, and puts all that has come of them on record.
    pub(crate) fn announce(&mut self, changes: Vec<Record>) {
        self.alarms.conclude(&changes, self.clock, self.setup.terms());
        self.records.extend(changes);
        self.records.extend(std::iter::from_fn(|| self.people.poll().or_else(|| self.alarms.poll())));
        self.manager.expect([self.situations.expectations(), self.alarms.expectations(self.clock)].concat());
    }

    /// Gives the manager all that was known by `now`.
    fn deliver(&mut self, now: Timestamp) {
        let due = self.inbox.extract_if(..=now, |_, _| true).map(|(_, reports)| reports);
        delivery::deliver(due.collect(), &mut self.manager);
        for excuse in self.agents.take_excuses(now) {
            self.manager.handle_no_data(excuse.agent, &excuse.table, excuse.reason);
        }
    }

    pub(crate) fn collect_messages(&mut self) {
        while let Some(addressed) = self.manager.poll_message() {
            if let Downward::Query(query) = &addressed.message {
                self.agents.note_query(self.last_query, query.serial, &addressed.uninvited);
                self.last_query = query.serial;
            }
            self.outbox.push_back(addressed);
        }
    }
}

/// Drains the tables' output, and gives it to the rules as having happened at `time`.
pub(crate) fn incident_changes(
    manager: &mut Manager,
    situations: &mut Situations,
    time: Timestamp,
) -> Vec<Record> {
    let events = std::iter::from_fn(|| manager.poll_event());
    events.inspect(|event| situations.handle(event, time)).map(Record::Incident).collect()
}
