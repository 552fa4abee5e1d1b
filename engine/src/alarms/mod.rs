//! Alarms: one for each event, from incidents, situations and the faults of sources.

use roundtable::Expectation;
use roundtable_ontology::{
    AlarmStep, LabelTree, Name, NoticeTerms, Record, Refusal, Signed, SourceFault, Timestamp,
};
use serde::{Deserialize, Serialize};

/// How alarms are rated and repeated.
#[derive(Clone, Debug, Default)]
pub struct AlarmPolicy {}

/// What the operator has laid down. It is not part of the state, so it may change between any two calls.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub(crate) policy: &'a AlarmPolicy,
    pub(crate) labels: &'a LabelTree,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Alarms {}

#[allow(unused_variables)]
impl Alarms {
    /// The state that the latest record of each subject describes.
    pub(crate) fn resume(latest: &[Record], terms: Terms<'_>) -> Self {
        Self {}
    }

    /// Takes in the changes to incidents and situations of one round or action, and does what is due by `now`.
    pub(crate) fn conclude(&mut self, changes: &[Record], now: Timestamp, terms: Terms<'_>) {}

    pub(crate) fn set_fault(
        &mut self,
        source: &Name,
        fault: Option<SourceFault>,
        now: Timestamp,
        terms: Terms<'_>,
    ) {
    }

    pub(crate) fn handle(
        &mut self,
        alarm: &Name,
        seen: Option<u32>,
        step: AlarmStep,
        signed: Signed,
        terms: Terms<'_>,
    ) -> Result<(), Refusal> {
        Ok(())
    }

    /// Returns the notice's id.
    pub(crate) fn post_notice(
        &mut self,
        notice: NoticeTerms,
        signed: Signed,
        terms: Terms<'_>,
    ) -> Result<Name, Refusal> {
        Ok(Name::default())
    }

    pub(crate) fn lift_notice(
        &mut self,
        notice: &Name,
        signed: Signed,
        terms: Terms<'_>,
    ) -> Result<(), Refusal> {
        Ok(())
    }

    /// What the notices in force lead the tables to expect.
    pub(crate) fn expectations(&self, now: Timestamp) -> Vec<Expectation> {
        Vec::new()
    }

    pub(crate) fn next_deadline(&self, terms: Terms<'_>) -> Option<Timestamp> {
        None
    }

    pub(crate) fn poll(&mut self) -> Option<Record> {
        None
    }
}
