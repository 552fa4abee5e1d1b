//! Alarms about sources. A dead feed must not look like a quiet night.

use roundtable_ontology::{Name, SourceFault, Timestamp};

use super::case::Case;
use super::{Alarms, Terms, dated_id};

impl Alarms {
    /// Raises the alarm about a source, or with `None` clears it.
    pub(crate) fn set_fault(
        &mut self,
        source: &Name,
        fault: Option<SourceFault>,
        cause: Option<&str>,
        now: Timestamp,
        terms: Terms<'_>,
    ) {
        // A source that fails again soon after it has recovered has the same trouble, and gets the same alarm.
        let is_current = |case: &&Case| {
            let (alarm, policy) = (&case.alarm, terms.policy);
            let is_recent =
                now <= alarm.updated_at + policy.continue_within && alarm.exercise == policy.exercise;
            alarm.faulty_source.as_ref() == Some(source) && (case.goes_on() || is_recent)
        };
        let id = match self.cases.values().find(is_current) {
            Some(case) => case.alarm.id.clone(),
            None if fault.is_some() => dated_id("fault", now, source),
            None => return,
        };
        let case =
            self.cases.entry(id.clone()).or_insert_with(|| Case::new(id.clone(), now, terms.policy.exercise));
        case.alarm.faulty_source = Some(source.clone());
        let headline = fault.map(|fault| match fault {
            SourceFault::Disconnected => format!("Source {source} is disconnected"),
            SourceFault::Silent => format!("Source {source} is silent"),
            SourceFault::Stale => format!("Source {source} sends only old data"),
            SourceFault::Lagging => format!("Source {source} is not keeping up"),
            SourceFault::Failing => format!("Source {source} is failing"),
        });
        case.fault = headline.map(|headline| match cause {
            Some(cause) => format!("{headline}: {cause}"),
            None => headline,
        });
        self.stale.insert(id);
        self.conclude(&[], now, terms);
    }
}
