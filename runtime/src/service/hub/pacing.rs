//! Moving time on: telling the agents how far to come, and going on without those that do not.
//!
//! Agents are let on by one round at a time, or further where none of them has anything to do. So an agent that is
//! asked knows exactly what it would in a replay, and a fast one cannot flood the core with its future.

use std::time::Instant;

use roundtable_connectors::protocol::Down;
use roundtable_ontology::{Name, Span, Timestamp};

use super::Hub;
use crate::service::input::Step;
use crate::service::overview::Reach;

const SECOND: Span = Span::seconds(1);

impl Hub {
    /// Under the wall clock a new core starts at the present.
    pub(super) fn start_clock(&mut self) {
        if self.follows_the_wall() && self.core.now() == Timestamp::MIN {
            self.step(Step::Timeout {
                until: (self.now() - self.deployment.service().lateness).floor(SECOND),
            });
        }
    }

    /// Has the rounds wait for the deployment's agents from the start, and forgets those that it no longer has.
    pub(super) fn seat_the_expected(&mut self) {
        let deployment = self.deployment.clone();
        let local = deployment.sources().iter().map(|source| (&source.name, Reach::Local));
        for (agent, reach) in
            local.chain(deployment.service().expect.iter().map(|agent| (agent, Reach::Remote)))
        {
            let Ok(seat) = self.seat(agent, reach) else { continue };
            seat.entry.reach = reach;
            if seat.line.is_none() && !self.is_awaited(agent) {
                self.step(Step::Join { agent: agent.clone(), watermark: self.core.now() });
            }
        }
        let is_declared = |agent: &Name| deployment.sources().iter().any(|source| source.name == *agent);
        let gone =
            self.seats.iter().filter(|(agent, seat)| seat.entry.reach == Reach::Local && !is_declared(agent));
        for agent in gone.map(|(agent, _)| agent.clone()).collect::<Vec<_>>() {
            self.strike_off(&agent);
        }
    }

    /// Does all that the last input, or the passing of time, has made due.
    pub(crate) fn keep_time(&mut self) {
        self.enforce_deadlines();
        if self.core.awaited().next().is_none() {
            self.run_unaided();
        }
        if let Some(pace) = self.next_pace().filter(|&pace| pace > self.pace) {
            self.pace = pace;
            for seat in self.seats.values_mut() {
                seat.overdue_since = None;
                seat.tell(vec![Down::Pace(pace)]);
            }
        }
    }

    /// Under the wall clock, brings the tables up to the present if no agent does.
    pub(super) fn catch_up(&mut self) {
        let until = self.now().floor(SECOND);
        if self.follows_the_wall() && self.core.awaited().next().is_none() && until > self.core.now() {
            self.step(Step::Timeout { until });
        }
    }

    /// Runs the rounds that are due, with no agent to wait for.
    fn run_unaided(&mut self) {
        let (now, by_wall) = (self.now(), self.follows_the_wall());
        // The data clock goes from round to round, so that each announcement bears its own time.
        let limit =
            if by_wall { now.floor(SECOND) } else { now.max(self.newest_posted).floor(SECOND) + SECOND };
        while let Some(end) = self.core.next_round().filter(|&end| self.core.now() < end && end <= limit) {
            self.step(Step::Timeout { until: if by_wall { limit } else { end } });
        }
    }

    /// Where the agents are to come next, once all have come to where they were told.
    fn next_pace(&self) -> Option<Timestamp> {
        let round = self.deployment.round();
        let mut idle_until = None;
        for (agent, progress) in self.core.awaited() {
            if progress.watermark < self.pace || progress.answered < self.core.last_query() {
                return None;
            }
            let own =
                self.seats.get(agent).map_or(Timestamp::MIN, |seat| seat.idle_until).max(progress.watermark);
            idle_until = Some(own.min(idle_until.unwrap_or(own)));
        }
        let Some(idle_until) = idle_until else {
            return Some(self.now()).filter(|&now| now > Timestamp::MIN).map(|now| now.ceil(round));
        };
        let next = idle_until.min(self.core.next_round().unwrap_or(idle_until));
        // Time stands still before the first record, and after the last when all is done.
        (idle_until > Timestamp::MIN && next < Timestamp::MAX)
            .then(|| next.ceil(round).max(self.core.now().floor(round) + round))
    }

    /// Goes on without each agent that has kept a round waiting for too long. It is back in once it has caught up.
    fn enforce_deadlines(&mut self) {
        let idle_until = |agent: &Name| self.seats.get(agent).map_or(Timestamp::MIN, |seat| seat.idle_until);
        let is_ready =
            |agent: &Name, watermark: Timestamp| watermark >= self.pace && idle_until(agent) > Timestamp::MIN;
        let target = self.core.next_round().map_or(self.pace, |end| end.min(self.pace));
        let (by_wall, now) = (self.follows_the_wall(), self.now());
        // Under the data clock nobody is late as long as nobody else could go on.
        let others_wait = self.core.awaited().any(|(agent, progress)| is_ready(agent, progress.watermark));
        let verdicts: Vec<(Name, bool)> = self
            .core
            .awaited()
            .map(|(agent, progress)| {
                let is_behind = match by_wall {
                    true => progress.watermark < target && target <= now,
                    false => others_wait && !is_ready(agent, progress.watermark),
                };
                (agent.clone(), is_behind || progress.answered < self.core.last_query())
            })
            .collect();

        let deadline = self.deployment.service().deadline;
        for (agent, is_awaited) in verdicts {
            let Some(seat) = self.seats.get_mut(&agent) else { continue };
            seat.overdue_since = is_awaited.then(|| seat.overdue_since.unwrap_or_else(Instant::now));
            if seat
                .overdue_since
                .take_if(|since| since.elapsed().as_secs_f64() >= deadline.as_seconds())
                .is_some()
            {
                seat.missed_deadlines += 1;
                seat.away_since.get_or_insert_with(Instant::now);
                tracing::warn!(%agent, %deadline, "agent missed its deadline; the rounds go on without it until it has caught up");
                self.leave(&agent);
            }
        }
    }
}
