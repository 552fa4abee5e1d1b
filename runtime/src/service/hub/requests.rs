//! What is asked of the service from outside. Each request is carried out whole, or refused with nothing changed.

use std::sync::Arc;

use roundtable_config::Deployment;
use roundtable_ontology::{Action, Name, Refusal, RtData, Signed};
use serde_json::{Value, json};

use super::Hub;
use super::agents::MAX_BACKLOG;
use crate::service::input::{Input, Step};
use crate::service::overview::Reach;
use crate::{AuditEntry, ServiceError, wall_clock};

impl Hub {
    pub(crate) fn report(&mut self, agent: &Name, reports: Vec<RtData>) -> Result<(), ServiceError> {
        reports.iter().try_for_each(|report| self.check_date(report))?;
        if self.core.backlog() + reports.len() > MAX_BACKLOG {
            return Err(ServiceError::Busy("too many reports are waiting for their round".to_owned()));
        }
        let (at, newest) = (self.now(), reports.iter().map(|report| report.generated_at).max());
        let seat = self.seat(agent, Reach::Posting)?;
        (seat.reports, seat.last_heard) = (seat.reports + reports.len() as u64, Some(wall_clock()));
        if let Some(newest) = newest {
            seat.note_posted(newest, at);
            self.newest_posted = self.newest_posted.max(newest);
        }
        for report in reports {
            self.apply(Input::Report { agent: agent.clone(), at, posted: true, report });
        }
        Ok(())
    }

    pub(crate) fn act(
        &mut self,
        by: Name,
        action: Action,
        note: Option<String>,
    ) -> Result<Name, ServiceError> {
        self.catch_up();
        let signed = Signed { by: by.clone(), at: self.now() };
        let subject = self.core.act(signed.clone(), action.clone())?;
        let mut detail = json!(action);
        Input::Step(Step::Act { signed, action })
            .write(&mut self.batch.inputs, &self.deployment.setup().labels);
        self.collect();

        if let Some(members) = detail.as_object_mut() {
            // The trail outlasts a citizen's membership, and so must not say where they live.
            members.shift_remove("home");
            members.extend(note.map(|note| ("note".to_owned(), note.into())));
        }
        let names = [&detail["decision"]["decision"], &detail["step"]["step"], &detail["action"]];
        let what = names.into_iter().find_map(Value::as_str).unwrap_or_default().to_owned();
        self.audit(&by, &what, &subject, detail);
        Ok(subject)
    }

    /// Goes on under a new deployment. The snapshot that is written with it marks the change in the journal.
    pub(crate) fn reconfigure(
        &mut self,
        by: &Name,
        deployment: Arc<Deployment>,
        detail: Value,
    ) -> Result<(), ServiceError> {
        self.core
            .reconfigure(deployment.setup().clone())
            .map_err(|error| Refusal::Invalid(error.to_string()))?;
        self.deployment = deployment;
        self.collect();
        self.seat_the_expected();
        self.audit(by, "reload", "deployment", detail);
        self.save();
        self.journal.limit_size(self.deployment.service().max_megabytes)
    }

    /// Forgets a remote agent, and ends the alarm about it.
    pub(crate) fn retire(&mut self, by: &Name, agent: &Name) -> Result<(), ServiceError> {
        let Some(seat) = self.seats.get(agent) else {
            return Err(Refusal::Unknown(format!("the service knows no source `{agent}`")).into());
        };
        if seat.entry.reach == Reach::Local || self.deployment.service().expect.contains(agent) {
            return Err(Refusal::Conflict(format!(
                "the deployment names `{agent}`; take it out there, and reload"
            ))
            .into());
        }
        self.strike_off(agent);
        self.audit(by, "retire", agent, json!({}));
        Ok(())
    }

    pub(super) fn strike_off(&mut self, agent: &Name) {
        if self.seats.remove(agent).is_some_and(|seat| seat.entry.fault.is_some()) {
            self.step(Step::Fault { source: agent.clone(), at: self.now(), fault: None, cause: None });
        }
        self.leave(agent);
        self.batch.roster.push((agent.clone(), None));
        self.board.coverage.send_modify(|all| drop(all.remove(agent)));
    }

    pub(crate) fn audit(&mut self, by: &str, what: &str, subject: &str, detail: Value) {
        self.batch.audit.push(AuditEntry::new(by, what, subject, detail));
    }
}
