//! Editing the rules of a running service, and trying them on its past.

use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use roundtable_cep::{Errors, Program, Source};
use roundtable_config::Deployment;
use roundtable_engine::Trial;
use roundtable_ontology::{ContextState, Interval, Name, Record, Refusal, Signed, Situation, Span};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::Service;
use crate::latest::Latest;
use crate::store::edits::Edit;
use crate::{AuditEntry, ServiceError, Store, wall_clock};

/// A trial reads at most so many revisions of incidents: some months of a large city, and some seconds of work.
const MAX_REVISIONS: usize = 50_000;

/// One file of rules, as it runs.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RuleFile {
    /// Its short name.
    pub name: String,
    /// Its text.
    pub text: String,
    /// Changes whenever the text does.
    pub version: String,
    /// Who last edited it through the service. That text runs in place of the file's.
    pub edited: Option<Signed>,
    /// Whether the file itself has changed since, to no effect.
    pub file_has_changed: bool,
}

/// What some rules make of a past period.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Findings {
    /// Each in its last state, in the order of opening.
    pub situations: Vec<Situation>,
    /// Each change of a context, in order.
    pub contexts: Vec<ContextState>,
    /// How many incidents the rules were given.
    pub incidents: usize,
    /// Whether the whole period was tried, and no rule reached a cap.
    pub complete: bool,
}

impl Service {
    /// The files of rules that are running. It blocks.
    pub fn rule_files(&self) -> Result<Vec<RuleFile>, ServiceError> {
        let edits = self.store().edits()?;
        let running = |file: &Source| {
            let edit = edits.iter().find(|edit| edit.source.name() == file.name());
            let text = edit.map_or(file, |edit| &edit.source).text();
            RuleFile {
                name: file.name().to_owned(),
                text: text.to_owned(),
                version: digest(&SHA256, text.as_bytes()).as_ref()[..8]
                    .iter()
                    .map(|byte| format!("{byte:02x}"))
                    .collect(),
                edited: edit.map(|edit| edit.signed.clone()),
                file_has_changed: edit.is_some_and(|edit| edit.original != file.text()),
            }
        };
        Ok(self.deployment().rule_files().iter().map(running).collect())
    }

    /// The deployment as it would be with `draft` in place of the file of its name, or the draft's faults. It blocks.
    pub fn draft_rules(&self, draft: Source) -> Result<Result<Deployment, Errors>, ServiceError> {
        let deployment = self.deployment();
        original(&deployment, draft.name())?;
        let others = self.store().edits()?.into_iter().map(|edit| edit.source);
        Ok(deployment.with_rules(&[draft].into_iter().chain(others).collect::<Vec<_>>()))
    }

    /// Runs `rules` on the incidents of a past period. Nothing is stored or announced. It blocks.
    pub fn try_rules(&self, rules: &Program, period: Interval) -> Result<Findings, ServiceError> {
        let (mut trial, mut incidents) = (Trial::new(rules.clone()), Latest::default());
        let mut end = self.overview().time.into_iter().chain(period.end()).min().unwrap_or(period.start());
        let is_whole = self.store().visit_incidents(period, MAX_REVISIONS, |record| {
            if let Record::Incident(event) = record {
                // The overview is renewed only now and then, so its time may be older than the last revision.
                end = end.max(event.incident.updated_at);
                trial.handle(&event);
                incidents.set(event.incident.id, ());
            }
        })?;
        trial.advance(end + Span::from_millis(1));

        let (mut situations, mut contexts) = (Latest::default(), Vec::new());
        while let Some(record) = trial.poll() {
            match record {
                Record::Situation(event) => situations.set(event.situation.id.clone(), event.situation),
                Record::Context(change) => contexts.push(change),
                _ => {}
            }
        }
        let complete = is_whole && trial.tally().overflows == 0;
        Ok(Findings { situations: situations.into_vec(), contexts, incidents: incidents.len(), complete })
    }

    /// Runs `text` in place of a file of rules from now on, or with `None` the file again. It is refused if the file's
    /// [`version`](RuleFile::version) is no longer the one `seen`.
    pub async fn edit_rules(
        &self,
        by: Name,
        file: Name,
        seen: Option<String>,
        text: Option<String>,
    ) -> Result<(), ServiceError> {
        let _one_at_a_time = self.0.loader.lock().await;
        let (service, editor) = (self.clone(), by.clone());
        let stored = tokio::task::spawn_blocking(move || service.store_edit(editor, &file, seen, text)).await;
        let deployment = stored.map_err(|error| ServiceError::Unavailable(error.to_string()))??;
        self.0.board.reload_fault.send_replace(None);
        self.switch(by, Arc::new(deployment), json!({})).await
    }

    fn store_edit(
        &self,
        by: Name,
        file: &str,
        seen: Option<String>,
        text: Option<String>,
    ) -> Result<Deployment, ServiceError> {
        let original = original(&self.deployment(), file)?;
        let is_newer = |running: &RuleFile| {
            running.name == file && seen.as_ref().is_some_and(|seen| *seen != running.version)
        };
        if let Some(running) = self.rule_files()?.into_iter().find(is_newer) {
            let who =
                running.edited.map_or_else(String::new, |Signed { by, at }| format!(" by {by} at {at}"));
            return Err(Refusal::Conflict(format!("{file} has been changed{who} since you opened it")).into());
        }
        let source = text.map_or_else(|| original.clone(), |text| Source::new(file, text));
        let deployment =
            self.draft_rules(source.clone())?.map_err(|faults| Refusal::Invalid(faults.to_string()))?;

        let entry = AuditEntry::new(&by, "edit_rules", file, json!({"text": source.text()}));
        let edit =
            Edit { source, original: original.text().to_owned(), signed: Signed { by, at: wall_clock() } };
        self.store().set_edit(file, Some(&edit).filter(|edit| edit.source != original), &entry)?;
        Ok(deployment)
    }
}

fn original(deployment: &Deployment, name: &str) -> Result<Source, Refusal> {
    let file = deployment.rule_files().iter().find(|file| file.name() == name);
    file.cloned().ok_or_else(|| Refusal::Unknown(format!("there is no file of rules named `{name}`")))
}

/// The deployment with the edits that have been made to its rules.
pub(super) fn with_edits(deployment: &Deployment, store: &Store) -> Result<Deployment, String> {
    let edits = store.edits().map_err(|error| error.to_string())?;
    let is_hidden = |edit: &&Edit| {
        original(deployment, edit.source.name()).is_ok_and(|file| file.text() != edit.original)
    };
    for edit in edits.iter().filter(is_hidden) {
        tracing::warn!(
            file = edit.source.name(),
            "the file has changed, but an edit through the service runs in its place"
        );
    }
    let sources: Vec<_> = edits.into_iter().map(|edit| edit.source).collect();
    deployment.with_rules(&sources).map_err(|faults| format!("the rules that were edited through the service do not fit this deployment; mend or revert them:\n{faults}"))
}
