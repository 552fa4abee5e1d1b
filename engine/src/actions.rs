//! People's actions. They take effect at once, without waiting for a round.

use roundtable::Manager;
use roundtable_ontology::{Action, Name, Refusal, Signed, Span, Timestamp};

use crate::Core;
use crate::people::Scene;
use crate::rounds::incident_changes;

/// A table that is asked for further ahead would sit idle; a later start is most likely a slip.
const MAX_LEAD: Span = Span::days(1);

impl Core {
    /// Carries out what a person asks, and returns the id of what it made or changed.
    pub fn act(&mut self, signed: Signed, action: Action) -> Result<Name, Refusal> {
        let (at, now, terms) = (signed.at.max(self.clock), self.now(), self.setup.terms());
        let signed = Signed { at, ..signed };
        let scene = Scene { now, clock: at, agents: &self.agents, setup: &self.setup };
        let (manager, people, alarms) = (&mut self.manager, &mut self.people, &mut self.alarms);
        let subject = match action {
            Action::Investigate { area, start } => {
                check_investigation(manager, start, at)?;
                // Before time has begun to move, or with a start still to come, it counts as asked at its start.
                manager.investigate(&area, start, now.max(start)).as_str().into()
            }
            Action::Decide { incident, seen, decision } => {
                people.decide(manager, (&incident, seen), decision, signed, scene)?;
                incident.as_str().into()
            }
            Action::Answer { escalation, decision } => {
                people.answer(manager, &escalation, decision, signed, scene)?.as_str().into()
            }
            Action::Handle { alarm, seen, step } => {
                alarms.handle(&alarm, seen, step, signed).map(|()| alarm)?
            }
            Action::PostNotice { terms: notice } => alarms.post_notice(notice, signed, terms)?,
            Action::LiftNotice { notice } => alarms.lift_notice(&notice, signed).map(|()| notice)?,
            Action::Enrol { citizen, home } => people.enrol(citizen.clone(), home).map(|()| citizen)?,
            Action::Dismiss { citizen } => people.dismiss(&citizen).map(|()| citizen)?,
            Action::Reply { question, reply } => {
                people.reply(manager, &question, reply, scene).map(|()| question)?
            }
        };
        self.clock = at;
        // The rules have worked off the last round, so for them it happens just after that.
        let changes =
            incident_changes(manager, &mut self.situations, now.max(self.closed + Span::from_millis(1)));
        people.notice(&changes, manager, scene);
        self.announce(changes);
        self.collect_messages();
        // Before time has begun there is no round to call.
        if at > Timestamp::MIN {
            self.call_round(at);
        }
        Ok(subject)
    }
}

fn check_investigation(manager: &Manager, start: Timestamp, at: Timestamp) -> Result<(), Refusal> {
    if at == Timestamp::MIN {
        Err(Refusal::Conflict("there is nothing to investigate before the first record has come".to_owned()))
    } else if start > at + MAX_LEAD {
        Err(Refusal::Invalid(format!(
            "an investigation can start at most {MAX_LEAD} from now, not at {start}"
        )))
    } else if !manager.has_room_for(1) {
        Err(Refusal::Conflict("too many tables are open; end or reject some incidents first".to_owned()))
    } else {
        Ok(())
    }
}
