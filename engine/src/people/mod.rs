//! The exits of an undecided table: an expert, the citizens nearby, or none.

use roundtable::Manager;
use roundtable_ontology::{Area, Decision, Name, Record, Refusal, Reply, Signed, TableId, Timestamp};
use serde::{Deserialize, Serialize};

/// What becomes of undecided tables.
#[derive(Clone, Debug, Default)]
pub struct ExitPolicy {}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct People {}

#[allow(unused_variables)]
impl People {
    /// The state that the latest record of each subject describes.
    pub(crate) fn resume(latest: &[Record]) -> Self {
        Self {}
    }

    /// Called just before the manager concludes a round or an action. `alone` says that no agent answers queries,
    /// so that waiting for more evidence is of no use.
    pub(crate) fn prepare(
        &mut self,
        manager: &mut Manager,
        alone: bool,
        now: Timestamp,
        policy: &ExitPolicy,
    ) {
    }

    /// Called just after, with the changes to incidents.
    pub(crate) fn conclude(
        &mut self,
        manager: &mut Manager,
        changes: &[Record],
        alone: bool,
        now: Timestamp,
        policy: &ExitPolicy,
    ) {
    }

    /// `now` is the tables' time, which may lag behind that of the signature.
    pub(crate) fn decide(
        &mut self,
        manager: &mut Manager,
        incident: &TableId,
        seen: u32,
        decision: Decision,
        signed: Signed,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        Ok(())
    }

    /// Returns the id of the table that had asked.
    pub(crate) fn answer(
        &mut self,
        manager: &mut Manager,
        escalation: &Name,
        decision: Option<Decision>,
        signed: Signed,
        now: Timestamp,
    ) -> Result<TableId, Refusal> {
        Ok(TableId::new(""))
    }

    pub(crate) fn enrol(&mut self, citizen: Name, home: Area) -> Result<(), Refusal> {
        Ok(())
    }

    pub(crate) fn dismiss(&mut self, citizen: &Name) -> Result<(), Refusal> {
        Ok(())
    }

    pub(crate) fn reply(
        &mut self,
        manager: &mut Manager,
        question: &Name,
        reply: Reply,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        Ok(())
    }

    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        None
    }

    pub(crate) fn poll(&mut self) -> Option<Record> {
        None
    }
}
