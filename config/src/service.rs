//! The `[service]` section: how the live service keeps time, and how long it keeps data.

use roundtable_ontology::{CITIZENS, Name, Span};
use serde::{Deserialize, Serialize};

/// What tells a service or an agent the time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    /// The machine's clock.
    #[default]
    Wall,
    /// The records themselves, for drills and for recordings that are fed in.
    Data,
}

/// The `[service]` section of a deployment.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ServiceSettings {
    /// What tells the time.
    pub clock: Clock,
    /// How far agents stay behind the machine's clock, so that records can arrive.
    pub lateness: Span,
    /// How long a round waits for an agent, in real time.
    pub deadline: Span,
    /// Remote agents that are waited for, and missed, even before they have first connected.
    pub expect: Vec<Name>,
    /// How long a remote agent may be disconnected before that raises an alarm.
    pub absence: Span,
    /// How long incidents, alarms and all else that is over are kept, with their revisions.
    pub keep_records: Span,
    /// How long the audit trail is kept.
    pub keep_audit: Span,
    /// How long inputs stay in the journal once a snapshot covers them.
    pub keep_journal: Span,
    /// The most megabytes that the service's database may take. At the limit it acts as on a full disk.
    pub max_megabytes: Option<u32>,
}

impl Default for ServiceSettings {
    fn default() -> Self {
        Self {
            clock: Clock::Wall,
            lateness: Span::seconds(5),
            deadline: Span::seconds(20),
            expect: Vec::new(),
            absence: Span::minutes(2),
            keep_records: Span::days(400),
            keep_audit: Span::days(400),
            keep_journal: Span::days(2),
            max_megabytes: None,
        }
    }
}

impl ServiceSettings {
    /// Each setting that is out of range, with what it must be.
    pub(crate) fn faults(&self) -> Vec<(&'static str, &'static str)> {
        let checks = [
            ("lateness", (Span::ZERO..=Span::hours(1)).contains(&self.lateness), "from 0s to 1h"),
            (
                "deadline",
                self.deadline > self.lateness || self.clock == Clock::Data,
                "longer than `lateness`",
            ),
            ("deadline", self.deadline > Span::ZERO, "longer than 0s"),
            (
                "expect",
                self.expect.iter().all(|agent| agent != CITIZENS),
                "without `citizens`, which is no agent",
            ),
            ("absence", self.absence > Span::ZERO, "longer than 0s"),
            ("keep_records", self.keep_records >= Span::days(1), "at least 1d"),
            ("keep_audit", self.keep_audit >= Span::days(1), "at least 1d"),
            ("keep_journal", self.keep_journal >= Span::ZERO, "at least 0s"),
            ("max_megabytes", self.max_megabytes.is_none_or(|megabytes| megabytes >= 2), "at least 2"),
        ];
        checks.into_iter().filter(|&(_, sound, _)| !sound).map(|(key, _, must_be)| (key, must_be)).collect()
    }
}
