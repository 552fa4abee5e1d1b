//! Questions to experts: one for each event, however many tables come and go on it.

use std::collections::BTreeMap;

use roundtable::{Inquiry, Manager};
use roundtable_ontology::EscalationStatus::{self, Answered, Expired, Open, Overtaken, Shed};
use roundtable_ontology::{
    Decision, Escalation, EscalationReason, Fallback, Incident, Name, Record, Refusal, Ruling, Signed,
    Status, TableId, Timestamp,
};
use serde::{Deserialize, Serialize};

use super::topic::Topic;
use super::{ExitRule, Minutes, Scene};

/// A longer queue could not be worked off before its deadlines, and would hide what matters.
const MAX_OPEN: usize = 50;
/// Open and closed ones together; each is some kilobytes.
const MAX_CASES: usize = 500;
/// More than any control room has experts.
const MAX_PASSES: usize = 100;
/// An expert who is looking at a draft should not see it flicker: smaller changes than these are not passed on.
const CONFIDENCE_STEP: f64 = 0.1;
const SAME_BOX_OVERLAP: f64 = 0.7;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Case {
    escalation: Escalation,
    topic: Topic,
}

impl Case {
    fn table(&self) -> &TableId {
        &self.escalation.incident.id
    }

    fn is_open(&self) -> bool {
        self.escalation.status == Open
    }

    fn worth(&self) -> (EscalationReason, f64) {
        (self.escalation.reason, self.escalation.incident.confidence)
    }

    fn publish(&mut self, at: Timestamp, minutes: &mut Minutes) {
        self.escalation.updated_at = at;
        self.topic =
            Topic::of(&self.escalation.incident, if self.is_open() { self.escalation.deadline } else { at });
        minutes.records.push_back(Record::Escalation(self.escalation.clone()));
    }

    fn close(&mut self, status: EscalationStatus, at: Timestamp, minutes: &mut Minutes) {
        self.escalation.status = status;
        self.publish(at, minutes);
    }

    fn refresh(&mut self, draft: Incident, at: Timestamp, minutes: &mut Minutes) {
        let shown = &self.escalation.incident;
        let common = shown.bounds.intersection(&draft.bounds).map_or(0.0, |both| both.area_km2());
        let stances =
            |it: &Incident| it.evidence.iter().map(|it| (it.source.clone(), it.stance)).collect::<Vec<_>>();
        if (&shown.id, &shown.label, stances(shown)) != (&draft.id, &draft.label, stances(&draft))
            || (shown.confidence - draft.confidence).abs() >= CONFIDENCE_STEP
            || common < SAME_BOX_OVERLAP * shown.bounds.union(&draft.bounds).area_km2()
        {
            self.escalation.incident = draft;
            self.publish(at, minutes);
        }
    }

    /// Whether a draft of the same event would only put this question again. A new source makes it a new one, and
    /// so does a strong report after a mere doubt.
    fn covers(&self, draft: &Incident, reason: EscalationReason) -> bool {
        let is_known = |source: &Name| self.escalation.incident.sources().any(|known| known == source);
        self.is_open() || (reason <= self.escalation.reason && draft.sources().all(is_known))
    }
}

/// The open escalations and those that closed lately, by id.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Escalations(BTreeMap<Name, Case>);

impl Escalations {
    pub(super) fn resume(&mut self, escalation: &Escalation, manager: &mut Manager, now: Timestamp) {
        let seen_at =
            if escalation.status == Open { escalation.deadline.max(now) } else { escalation.updated_at };
        let case = Case { escalation: escalation.clone(), topic: Topic::of(&escalation.incident, seen_at) };
        if escalation.decision == Some(Decision::Reject) {
            manager.resume_hush(&escalation.incident, escalation.updated_at, now);
        }
        if !case.topic.is_forgotten(now) {
            self.keep(case);
        }
    }

    /// Whether this table is before the experts, or has been with all that it has now.
    pub(super) fn has_had(&mut self, draft: &Incident, reason: EscalationReason, clock: Timestamp) -> bool {
        let case = self.0.values_mut().find(|case| *case.table() == draft.id && case.covers(draft, reason));
        case.map(|case| case.topic.see(clock)).is_some()
    }

    /// Puts a draft to the experts, unless they have its event before them or have had. Says whether there was room.
    pub(super) fn put(
        &mut self,
        (draft, reason, rule): (Incident, EscalationReason, &ExitRule),
        manager: &Manager,
        scene: Scene<'_>,
        minutes: &mut Minutes,
    ) -> bool {
        let clock = scene.clock;
        let earlier = self
            .0
            .values_mut()
            .filter(|case| case.topic.is(&draft, clock, &scene.setup.labels) && case.covers(&draft, reason))
            .max_by_key(|it| it.is_open());
        // A person who asks is always answered.
        if let Some(case) = earlier.filter(|_| reason != EscalationReason::Investigation) {
            case.topic.see(clock);
            if case.is_open() && !manager.is_open(case.table()) {
                case.refresh(draft, clock, minutes);
            }
            return true;
        }
        if self.open().count() >= MAX_OPEN {
            let least = self.open().reduce(|a, b| if b.worth() < a.worth() { b } else { a });
            let Some(least) = least.filter(|least| least.worth() < (reason, draft.confidence)) else {
                return false;
            };
            least.close(Shed, clock, minutes);
            minutes.tally.escalations_shed += 1;
        }
        let topic = Topic::of(&draft, clock);
        let escalation = Escalation {
            id: self.new_id(&draft.id),
            status: Open,
            reason,
            incident: draft,
            opened_at: clock,
            deadline: clock + rule.experts_deadline(),
            fallback: rule.fallback,
            decision: None,
            answered: None,
            passed_by: Vec::new(),
            updated_at: clock,
        };
        let mut case = Case { escalation, topic };
        case.publish(clock, minutes);
        minutes.tally.escalations += 1;
        self.keep(case);
        true
    }

    /// Follows the open ones' tables through mergers, and the `chosen` of them through changes of mind.
    pub(super) fn follow(
        &mut self,
        manager: &Manager,
        chosen: impl Fn(Inquiry<'_>) -> bool,
        scene: Scene<'_>,
        minutes: &mut Minutes,
    ) {
        let mut asking: Vec<TableId> = self.open().map(|case| case.table().clone()).collect();
        for case in self.open() {
            if let Some(heir) = manager.heir_of(case.table()).filter(|_| !manager.is_open(case.table())) {
                // An heir that is no wiser takes the question over.
                match manager.inquiry(heir).filter(|_| !asking.contains(heir)) {
                    Some(inquiry) => case.refresh(inquiry.draft(scene.now), scene.clock, minutes),
                    None => case.close(Overtaken, scene.clock, minutes),
                }
                asking.push(heir.clone());
            } else if let Some(inquiry) = manager.inquiry(case.table()).filter(|&inquiry| chosen(inquiry)) {
                // An agent that has come back since it posted makes its report no less strong.
                let was_lone = case.escalation.reason == EscalationReason::LoneReport;
                match inquiry.has_dropped(|source| was_lone || scene.only_posts()(source)) {
                    true => case.close(Overtaken, scene.clock, minutes),
                    false => case.refresh(inquiry.draft(scene.now), scene.clock, minutes),
                }
            }
        }
    }

    /// Closes those whose event has been announced, by their own table or by one that came after it.
    pub(super) fn notice(
        &mut self,
        incident: &Incident,
        manager: &Manager,
        scene: Scene<'_>,
        minutes: &mut Minutes,
    ) {
        for case in self.open().filter(|_| incident.status == Status::Active) {
            let is_successor =
                !manager.is_open(case.table()) && case.topic.is(incident, scene.clock, &scene.setup.labels);
            if *case.table() == incident.id || is_successor {
                case.close(Overtaken, scene.clock, minutes);
            }
        }
    }

    /// Applies the fallback of those whose time is up, and forgets old ones.
    pub(super) fn expire(&mut self, manager: &mut Manager, scene: Scene<'_>, minutes: &mut Minutes) {
        for case in self.open().filter(|case| case.escalation.deadline <= scene.clock) {
            case.close(Expired, scene.clock, minutes);
            minutes.tally.escalations_expired += 1;
            if case.escalation.fallback == Fallback::Announce {
                manager.announce_anyway(&case.escalation.incident, scene.now);
            }
        }
        self.0.retain(|_, case| manager.is_open(case.table()) || !case.topic.is_forgotten(scene.clock));
    }

    /// The table whose escalation this is, if that can still be answered.
    pub(super) fn asker(&self, id: &Name) -> Result<TableId, Refusal> {
        let unknown = || Refusal::Unknown(format!("there is no open or recent escalation `{id}`"));
        let Escalation { status, incident, decision, answered, updated_at, .. } =
            &self.0.get(id).ok_or_else(unknown)?.escalation;
        let table = &incident.id;
        Err(Refusal::Conflict(match (status, decision, answered) {
            (Open, ..) => return Ok(table.clone()),
            (_, Some(decision), Some(Signed { by, at })) => {
                format!("{by} has answered this escalation at {at}: {}", decision.name())
            }
            (Expired | Shed, ..) => {
                format!(
                    "this escalation closed unanswered at {updated_at}; you can still decide about `{table}`"
                )
            }
            _ => format!("this escalation was overtaken at {updated_at}: its table has come to a decision"),
        }))
    }

    /// What experts were shown of a table, unless they or the table have settled it since.
    pub(super) fn draft(&self, table: &TableId) -> Option<&Incident> {
        let unsettled =
            self.0.values().filter(|case| matches!(case.escalation.status, Open | Expired | Shed));
        unsettled.map(|case| &case.escalation.incident).rfind(|draft| draft.id == *table)
    }

    /// Takes a decision about a table as the answer to its open escalation.
    pub(super) fn settle(
        &mut self,
        table: &TableId,
        Ruling { decision, by, at }: &Ruling,
        minutes: &mut Minutes,
    ) {
        for case in self.open().filter(|case| case.table() == table) {
            case.escalation.decision = Some(decision.clone());
            case.escalation.answered = Some(Signed { by: by.clone(), at: *at });
            case.close(Answered, *at, minutes);
        }
    }

    pub(super) fn pass(&mut self, id: &Name, Signed { by, at }: Signed, minutes: &mut Minutes) {
        let Some(case) = self.0.get_mut(id) else { return };
        let passed_by = &mut case.escalation.passed_by;
        if !passed_by.contains(&by) && passed_by.len() < MAX_PASSES {
            passed_by.push(by);
            case.publish(at, minutes);
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Timestamp> {
        self.0.values().filter(|case| case.is_open()).map(|case| case.escalation.deadline).min()
    }

    fn new_id(&self, table: &TableId) -> Name {
        let candidate = |number: usize| Name::from(format!("{table}-e{number}"));
        (1..).map(candidate).find(|id| !self.0.contains_key(id)).unwrap_or_else(|| candidate(0))
    }

    fn open(&mut self) -> impl Iterator<Item = &mut Case> {
        self.0.values_mut().filter(|case| case.is_open())
    }

    fn keep(&mut self, case: Case) {
        self.0.insert(case.escalation.id.clone(), case);
        let closed = self.0.values().filter(|case| !case.is_open());
        if self.0.len() > MAX_CASES
            && let Some(oldest) = closed.min_by_key(|case| case.topic.seen_at)
        {
            self.0.remove(&oldest.escalation.id.clone());
        }
    }
}
