//! The exits of an undecided table: an expert, the citizens nearby, or none.
//!
//! Asking an expert changes nothing at the table: an escalation holds its own copy of the draft, and outlives the
//! table if need be. So where nobody answers, the tables announce just what they would have.

mod escalations;
mod panel;
mod policy;
mod polls;
mod topic;

use std::collections::{BTreeMap, VecDeque};

use roundtable::{Inquiry, Manager};
use roundtable_ontology::{
    Area, CITIZENS, Decision, EscalationReason, LabelId, Name, Record, Refusal, Reply, Ruling, Signed,
    TableId, Timestamp,
};
use serde::{Deserialize, Serialize};

use self::escalations::Escalations;
use self::panel::Panel;
pub use self::policy::{Exit, ExitPolicy, ExitRule};
use self::polls::Polls;
use crate::Setup;
use crate::agents::Agents;

/// What has been put to people, and what came of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PeopleTally {
    /// Escalations opened.
    pub escalations: u64,
    /// Those that no expert decided in time.
    pub escalations_expired: u64,
    /// Those that gave way to a weightier one, and tables that got none because too many were open.
    pub escalations_shed: u64,
    /// Questions put to citizens.
    pub questions: u64,
    /// Their replies.
    pub replies: u64,
}

impl PeopleTally {
    /// Each count with its name.
    pub fn counts(&self) -> [(&'static str, u64); 5] {
        [
            ("escalations", self.escalations),
            ("escalations_expired", self.escalations_expired),
            ("escalations_shed", self.escalations_shed),
            ("questions", self.questions),
            ("replies", self.replies),
        ]
    }
}

/// The circumstances of a round or an action.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    /// The tables' time.
    pub(crate) now: Timestamp,
    /// People's time, which does not wait for slow agents. Their deadlines go by it.
    pub(crate) clock: Timestamp,
    pub(crate) agents: &'a Agents,
    pub(crate) setup: &'a Setup,
}

impl Scene<'_> {
    /// Whether a source can tell a table no more than it has.
    fn only_posts(self) -> impl Fn(&Name) -> bool {
        move |source| source != CITIZENS && !self.agents.is_awaited(source)
    }
}

/// What is to be put on record, and the count of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Minutes {
    #[serde(skip)]
    records: VecDeque<Record>,
    tally: PeopleTally,
}

/// A table that is undecided.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Doubt {
    since: Timestamp,
    label: LabelId,
    /// Whether it has had its time to decide by itself.
    is_ripe: bool,
    /// Whether it was refused an escalation, which is counted once.
    was_shed: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct People {
    doubts: BTreeMap<TableId, Doubt>,
    escalations: Escalations,
    panel: Panel,
    polls: Polls,
    minutes: Minutes,
}

impl People {
    /// The state that the latest record of each subject describes.
    pub(crate) fn resume(latest: &[Record], manager: &mut Manager, now: Timestamp) -> Self {
        let mut people = Self::default();
        for record in latest {
            match record {
                Record::Escalation(escalation) => people.escalations.resume(escalation, manager, now),
                Record::Citizen(citizen) => people.panel.resume(citizen),
                _ => {}
            }
        }
        for record in latest {
            if let Record::Question(question) = record {
                people.panel.note_question(question);
                people.polls.resume(question, manager, now);
            }
        }
        people
    }

    /// Called just before the manager concludes a round, for the last chance of the tables that will close.
    pub(crate) fn prepare(&mut self, manager: &mut Manager, scene: Scene<'_>) {
        self.attend(manager, scene, |inquiry| inquiry.closes_at() <= scene.now);
    }

    /// Takes note of what the tables have announced.
    pub(crate) fn notice(&mut self, changes: &[Record], manager: &Manager, scene: Scene<'_>) {
        for record in changes {
            if let Record::Incident(event) = record {
                self.escalations.notice(&event.incident, manager, scene, &mut self.minutes);
            }
        }
    }

    /// Called at the end of every round. A fallback may make the manager announce more.
    pub(crate) fn conclude(&mut self, manager: &mut Manager, scene: Scene<'_>) {
        self.doubts.retain(|id, _| manager.inquiry(id).is_some());
        self.attend(manager, scene, |_| true);
        self.escalations.expire(manager, scene, &mut self.minutes);
        self.polls.review(manager, &mut self.panel, scene, &mut self.minutes);
    }

    /// Decides about an incident or a table, which answers its escalation if it has one.
    pub(crate) fn decide(
        &mut self,
        manager: &mut Manager,
        (table, seen): (&TableId, u32),
        decision: Decision,
        signed: Signed,
        scene: Scene<'_>,
    ) -> Result<(), Refusal> {
        let ruling = Ruling { decision, by: signed.by, at: signed.at };
        manager.decide(table, seen, ruling.clone(), self.escalations.draft(table), scene.now)?;
        self.escalations.settle(table, &ruling, &mut self.minutes);
        self.polls.settle(table, &ruling.decision, &mut self.panel, &scene.setup.labels, &mut self.minutes);
        Ok(())
    }

    /// Returns the id of the table that had asked.
    pub(crate) fn answer(
        &mut self,
        manager: &mut Manager,
        escalation: &Name,
        decision: Option<Decision>,
        signed: Signed,
        scene: Scene<'_>,
    ) -> Result<TableId, Refusal> {
        let table = self.escalations.asker(escalation)?;
        match decision {
            // What is still put to experts has had no decision.
            Some(decision) => self.decide(manager, (&table, 0), decision, signed, scene)?,
            None => self.escalations.pass(escalation, signed, &mut self.minutes),
        }
        Ok(table)
    }

    pub(crate) fn enrol(&mut self, citizen: Name, home: Area) -> Result<(), Refusal> {
        self.panel.enrol(citizen, home, &mut self.minutes)
    }

    pub(crate) fn dismiss(&mut self, citizen: &Name) -> Result<(), Refusal> {
        self.panel.dismiss(citizen, &mut self.minutes)
    }

    pub(crate) fn reply(
        &mut self,
        manager: &mut Manager,
        question: &Name,
        reply: Reply,
        scene: Scene<'_>,
    ) -> Result<(), Refusal> {
        self.polls.reply((question, reply), manager, &mut self.panel, scene, &mut self.minutes)
    }

    pub(crate) fn next_deadline(&self, setup: &Setup) -> Option<Timestamp> {
        let waiting = self.doubts.values().filter(|doubt| !doubt.is_ripe);
        let ripening = waiting.map(|doubt| doubt.since + setup.exits.rule(doubt.label, &setup.labels).after);
        ripening.chain(self.escalations.next_deadline()).chain(self.polls.next_deadline()).min()
    }

    pub(crate) fn poll(&mut self) -> Option<Record> {
        self.minutes.records.pop_front()
    }

    pub(crate) fn tally(&self) -> &PeopleTally {
        &self.minutes.tally
    }

    /// Brings up to date what people have been asked about the `chosen` tables, and asks about those that are due.
    fn attend(&mut self, manager: &mut Manager, scene: Scene<'_>, chosen: impl Fn(Inquiry<'_>) -> bool) {
        self.escalations.follow(manager, &chosen, scene, &mut self.minutes);
        self.polls.follow(manager);
        let mut waits = Vec::new();
        for inquiry in manager.inquiries().filter(|&inquiry| chosen(inquiry)) {
            let Some(reason) = inquiry.undecided(scene.only_posts()) else {
                self.doubts.remove(inquiry.id());
                continue;
            };
            let rule = scene.setup.exits.rule(inquiry.label(), &scene.setup.labels);
            if self.is_ripe(inquiry, &rule, scene) {
                let until = self.take_exit(inquiry, reason, &rule, manager, scene);
                waits.extend(until.map(|until| (inquiry.id().clone(), until)));
            }
        }
        waits.into_iter().for_each(|(table, until)| manager.wait_for_people(&table, until));
    }

    fn is_ripe(&mut self, inquiry: Inquiry<'_>, rule: &ExitRule, scene: Scene<'_>) -> bool {
        let label = inquiry.label();
        let fresh = Doubt { since: scene.now, label, is_ripe: false, was_shed: false };
        let doubt = self.doubts.entry(inquiry.id().clone()).or_insert(fresh);
        // With no agent to ask, waiting brings nothing.
        let is_alone = scene.agents.all().next().is_none();
        doubt.label = label;
        doubt.is_ripe |= is_alone || scene.now >= inquiry.closes_at().min(doubt.since + rule.after);
        doubt.is_ripe
    }

    /// If citizens are being asked, returns until when.
    fn take_exit(
        &mut self,
        inquiry: Inquiry<'_>,
        reason: EscalationReason,
        rule: &ExitRule,
        manager: &Manager,
        scene: Scene<'_>,
    ) -> Option<Timestamp> {
        let (id, is_requested) = (inquiry.id(), reason == EscalationReason::Investigation);
        if rule.exit == Exit::Close && !is_requested {
            return None;
        }
        let draft = inquiry.draft(scene.now);
        if self.escalations.has_had(&draft, reason, scene.clock) {
            return None;
        }
        if self.polls.has_asked(id) || (rule.exit == Exit::Citizens && !is_requested) {
            let asking = self.polls.ask((&draft, rule), manager, &mut self.panel, scene, &mut self.minutes);
            // A strong report, or a person's request, must not vanish for want of citizens.
            if asking.is_some() || (reason == EscalationReason::Doubt && rule.closes_after_citizens()) {
                return asking;
            }
        }
        let has_room = self.escalations.put((draft, reason, rule), manager, scene, &mut self.minutes);
        if let Some(doubt) = self.doubts.get_mut(id).filter(|doubt| !has_room && !doubt.was_shed) {
            doubt.was_shed = true;
            self.minutes.tally.escalations_shed += 1;
        }
        None
    }
}
