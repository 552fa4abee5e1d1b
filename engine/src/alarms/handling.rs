//! What people do with an alarm.

use roundtable_ontology::{AlarmChange, AlarmEvent, AlarmStatus, AlarmStep, Name, Record, Refusal, Signed};

use super::Alarms;
use super::case::Case;

/// Room for any user's or team's name.
const MAX_NAME_CHARS: usize = 100;

impl Alarms {
    pub(crate) fn handle(
        &mut self,
        alarm: &Name,
        seen: Option<u32>,
        step: AlarmStep,
        signed: Signed,
    ) -> Result<(), Refusal> {
        let unknown = || Refusal::Unknown(format!("there is no open alarm `{alarm}`"));
        let case = self.cases.get_mut(alarm).ok_or_else(unknown)?;
        case.check(seen, &step)?;
        self.records.extend(case.take(step, signed).map(Record::Alarm));
        Ok(())
    }
}

impl Case {
    fn check(&self, seen: Option<u32>, step: &AlarmStep) -> Result<(), Refusal> {
        let (id, revision) = (&self.alarm.id, self.alarm.revision);
        let seen = seen.unwrap_or(revision);
        let conflict = |what: &str| Err(Refusal::Conflict(format!("the alarm `{id}` {what}")));
        let invalid = |why: String| Err(Refusal::Invalid(why));
        let is_unfit = |name: &Name| {
            name.trim().is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control)
        };
        match (step, &self.alarm.merged_into) {
            (_, Some(heir)) => conflict(&format!("goes on as `{heir}`; deal with that one")),
            _ if !self.alarm.status.is_open() => conflict("is no longer open"),
            _ if seen > revision => {
                invalid(format!("the alarm `{id}` has no revision {seen}; its last is {revision}"))
            }
            (AlarmStep::Assign { to: Some(name) }, _) if is_unfit(name) => {
                invalid(format!("`to` must be a name of 1 to {MAX_NAME_CHARS} characters on one line"))
            }
            (AlarmStep::Approve, _) if self.alarm.faulty_source.is_some() => {
                invalid("a source's fault is not for the public".to_owned())
            }
            _ if seen < self.worsened_in => {
                conflict(&format!("has worsened since revision {seen}; look at revision {revision} first"))
            }
            (AlarmStep::Approve, _) if seen < self.relabelled_in => conflict(&format!(
                "has got another label or headline since revision {seen}; look at revision {revision} first"
            )),
            _ => Ok(()),
        }
    }

    /// A step that was taken already changes nothing, so that a request can be sent twice.
    fn take(&mut self, step: AlarmStep, signed: Signed) -> Option<AlarmEvent> {
        let (before, now) = (self.alarm.clone(), signed.at);
        match step {
            AlarmStep::AllClear => return Some(self.end(AlarmStatus::Cleared, Some(signed), now)),
            AlarmStep::Close => return Some(self.end(AlarmStatus::Closed, Some(signed), now)),
            AlarmStep::Assign { to } => self.alarm.assigned_to = to,
            AlarmStep::Acknowledge if self.alarm.acknowledged.is_some() => {}
            AlarmStep::Acknowledge => {
                self.alarm.acknowledged = Some(signed);
                self.known.note(&self.alarm);
            }
            AlarmStep::Approve if self.alarm.approved.is_some() => {}
            AlarmStep::Approve => {
                (self.alarm.published, self.alarm.approved) = (true, Some(signed.clone()));
                self.alarm.acknowledged.get_or_insert(signed);
                // The public gets this much, even if more was acknowledged before.
                self.known.note(&self.alarm);
            }
        }
        (self.alarm != before).then(|| self.publish(AlarmChange::Handled, false, now))
    }
}
