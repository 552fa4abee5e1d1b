//! What the hub does by itself: watching its sources, keeping its database in bounds, and giving account.

use std::sync::Arc;
use std::time::{Duration, Instant};

use roundtable_ontology::{Incident, TableId, Timestamp};

use serde_json::json;

use super::Hub;
use crate::service::input::Step;
use crate::service::overview::{Overview, Reach};
use crate::{ServiceError, wall_clock};

const SWEEP_EVERY: Duration = Duration::from_secs(60);

impl Hub {
    /// Raises and ends the alarms about sources.
    pub(crate) fn watch_sources(&mut self) {
        let (at, absence) = (self.now(), self.deployment.service().absence);
        if at == Timestamp::MIN {
            return;
        }
        let mut changes = Vec::new();
        for (source, seat) in &mut self.seats {
            let fault = seat.judge(at, absence);
            let cause = seat.cause(fault);
            if (fault, &cause) != (seat.entry.fault, &seat.entry.cause) {
                (seat.entry.fault, seat.entry.cause) = (fault, cause.clone());
                match fault {
                    Some(fault) => tracing::warn!(%source, ?fault, cause, "source is at fault"),
                    None => tracing::info!(%source, "source is sound again"),
                }
                changes.push(Step::Fault { source: source.clone(), at, fault, cause });
            }
        }
        changes.into_iter().for_each(|step| self.step(step));
    }

    /// Says so if tables have been shed.
    pub(crate) fn watch_load(&mut self) {
        self.shedding.follow(self.core.manager().tally());
    }

    /// Deletes what has been kept long enough, a little at a time.
    pub(crate) fn sweep(&mut self) {
        if Instant::now() < self.next_sweep {
            return;
        }
        let now = self.now();
        let swept = self.journal.sweep(self.deployment.service(), now, wall_clock());
        if !swept
            .inspect_err(|error| tracing::warn!(%error, "old data could not be deleted"))
            .unwrap_or(false)
        {
            self.next_sweep = Instant::now() + SWEEP_EVERY;
        }
    }

    /// The first commit of a hub, which shows that there is room for more.
    pub(crate) fn begin(&mut self) -> Result<(), ServiceError> {
        let deployment = self.board.deployment();
        self.journal.limit_size(deployment.service().max_megabytes)?;
        if !Arc::ptr_eq(&deployment, &self.deployment) {
            self.reconfigure(&"service".into(), deployment, json!({}))?;
        }
        self.journal.check_headroom()?;
        self.commit()
    }

    pub(crate) fn evidence(&self, incident: &TableId) -> Option<Incident> {
        self.core.manager().active_incident(incident, self.core.now())
    }

    pub(crate) fn overview(&self) -> Overview {
        let (now, manager) = (self.now(), self.core.manager());
        let begun = |time: Timestamp| (time > Timestamp::MIN).then_some(time);
        let tables = manager.tally().counts().map(|(name, count)| (format!("tables_{name}"), count));
        let rules = self.core.rule_tally().counts().map(|(name, count)| (format!("rules_{name}"), count));
        let people = self.core.people_tally().counts().map(|(name, count)| (format!("people_{name}"), count));
        let watch = self.core.watch_tally().into_iter().flat_map(|tally| tally.counts());
        let watch = watch.map(|(name, count)| (format!("watch_{name}"), count));
        Overview {
            time: begun(now),
            tables_time: begun(self.core.now()),
            ready: self
                .seats
                .values()
                .all(|seat| seat.entry.reach != Reach::Local || seat.watermark.is_some()),
            sources: self
                .seats
                .iter()
                .map(|(name, seat)| seat.health(name, self.is_awaited(name), now))
                .collect(),
            shedding: self.shedding.is_going_on(),
            tables: manager.open_tables(),
            thresholds: manager.thresholds(),
            invitations: manager.invitations(),
            backlog: self.core.backlog(),
            counts: tables.chain(rules).chain(people).chain(watch).collect(),
            ..Overview::default()
        }
    }
}
