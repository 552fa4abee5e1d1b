//! The service's side of the agent protocol.

use roundtable_connectors::protocol::{Down, Up};
use roundtable_ontology::{Addressed, Downward, Name, Progress, Refusal, RtData, Span, Timestamp};
use tokio::sync::mpsc::Sender;

use super::Hub;
use crate::service::input::{Input, Step};
use crate::service::overview::Reach;
use crate::service::seat::{Entry, Line, Seat};
use crate::{ServiceError, wall_clock};

/// A report may be dated this far ahead of the machine's clock, since its agent's may be a little fast.
const CLOCK_SKEW: Span = Span::minutes(10);
/// The most reports that may wait for a later round: some hundred megabytes.
pub(super) const MAX_BACKLOG: usize = 500_000;
/// The most agents that the service keeps track of.
const MAX_SEATS: usize = 10_000;

impl Hub {
    /// Gives an agent a line, in place of any that it had.
    pub(crate) fn connect(
        &mut self,
        agent: &Name,
        reach: Reach,
        number: u64,
        send: Sender<Vec<Down>>,
    ) -> Result<(), ServiceError> {
        let seat = self.seat(agent, reach)?;
        seat.entry.reach = reach;
        seat.hang_up();
        (seat.line, seat.watermark) = (Some(Line::new(number, send)), None);
        Ok(())
    }

    pub(crate) fn disconnect(&mut self, agent: &Name, number: u64) {
        let Some(seat) = self.on_line(agent, number) else { return };
        if seat.line.as_ref().is_some_and(|line| line.open) {
            tracing::info!(%agent, "agent disconnected");
        }
        seat.hang_up();
        // Under the data clock nothing is lost by waiting for it to come back.
        if self.follows_the_wall() {
            self.leave(agent);
        }
    }

    /// Takes in what came on a line, and says whether that is still the agent's.
    pub(crate) fn hear(&mut self, agent: &Name, number: u64, messages: Vec<Up>) -> bool {
        let at = self.now();
        for message in messages {
            let Some(seat) = self.on_line(agent, number) else { return false };
            seat.last_heard = Some(wall_clock());
            let is_greeted = seat.line.as_ref().is_some_and(|line| line.open);
            if !is_greeted && !matches!(message, Up::Hello { .. }) {
                self.welcome(agent, None, None);
            }
            match message {
                Up::Hello { stream, kind } => self.welcome(agent, stream, kind),
                Up::Report { seq, report } => self.hear_report(agent, seq, report, at),
                Up::NoData(table, reason) => {
                    self.step(Step::NoData { agent: agent.clone(), at, table, reason })
                }
                Up::Level(patch, mut level) => {
                    // One with a wrong clock must not make all other levels seem faded.
                    level.at = level.at.min(at.max(self.pace));
                    level.labels.retain(|label, _| self.deployment.setup().labels.id(label).is_ok());
                    self.step(Step::Level { agent: agent.clone(), at, patch, level });
                }
                Up::Progress { progress, idle_until } => self.hear_progress(agent, progress, idle_until, at),
                Up::Vitals(mut vitals) => {
                    if let Some(areas) = vitals.coverage.take() {
                        self.board.coverage.send_modify(|all| drop(all.insert(agent.clone(), areas.into())));
                    }
                    self.seats.entry(agent.clone()).and_modify(|seat| seat.set_vitals(vitals, at));
                }
            }
        }
        self.on_line(agent, number).is_some()
    }

    /// The agent's seat, which is new if the service did not know it.
    pub(super) fn seat(&mut self, agent: &Name, reach: Reach) -> Result<&mut Seat, ServiceError> {
        let is_declared = self.deployment.sources().iter().any(|source| source.name == *agent);
        if reach == Reach::Local && !is_declared {
            // A station that a reload has removed may dial once more before it is stopped.
            return Err(Refusal::Unknown(format!("the deployment has no source `{agent}`")).into());
        } else if reach != Reach::Local && is_declared {
            let reason =
                format!("`{agent}` is an agent that runs inside the service; give the token another name");
            return Err(Refusal::Conflict(reason).into());
        }
        if self.seats.len() >= MAX_SEATS && !self.seats.contains_key(agent) {
            return Err(Refusal::Conflict(format!(
                "the service knows {MAX_SEATS} agents already; retire some"
            ))
            .into());
        }
        Ok(self.seats.entry(agent.clone()).or_insert_with(|| Seat::new(Entry::new(reach), None)))
    }

    /// Passes the core's messages on to the agents that they are for.
    pub(super) fn pass_on(&mut self, messages: &[Addressed]) {
        for (agent, seat) in &mut self.seats {
            let Some(line) = seat.line.as_mut().filter(|line| line.open) else { continue };
            let down = |message: &Downward| match message {
                Downward::Query(query) => {
                    line.asked = query.serial;
                    Down::Query(query.clone())
                }
                Downward::Cancel(table) => Down::Cancel(table.clone()),
                Downward::Watch(brief) => {
                    line.asked = line.asked.max(brief.serial);
                    Down::Watch(brief.clone())
                }
            };
            let own: Vec<Down> = messages.iter().filter_map(|it| it.to(agent)).map(down).collect();
            if !own.is_empty() {
                seat.tell(own);
            }
        }
    }

    pub(super) fn leave(&mut self, agent: &Name) {
        if self.is_awaited(agent) {
            self.step(Step::Leave { agent: agent.clone() });
        }
    }

    pub(super) fn is_awaited(&self, agent: &Name) -> bool {
        self.core.awaited().any(|(name, _)| name == agent)
    }

    /// Refuses a report that could only be kept waiting for long, because its agent's clock is wrong.
    pub(super) fn check_date(&self, report: &RtData) -> Result<(), Refusal> {
        let now = self.now();
        if self.follows_the_wall() && report.generated_at > now + CLOCK_SKEW {
            return Err(Refusal::Invalid(format!(
                "report `{}` was generated at {}, but it is only {now}; check the agent's clock and time zone",
                report.id, report.generated_at
            )));
        }
        Ok(())
    }

    fn on_line(&mut self, agent: &Name, number: u64) -> Option<&mut Seat> {
        self.seats.get_mut(agent).filter(|seat| seat.line.as_ref().is_some_and(|line| line.number == number))
    }

    fn welcome(&mut self, agent: &Name, stream: Option<Name>, kind: Option<Name>) {
        let Some(seat) = self.seats.get_mut(agent) else { return };
        tracing::info!(%agent, "agent connected");
        if stream.is_none() || stream != seat.entry.stream {
            (seat.entry.stream, seat.entry.seq) = (stream, 0);
        }
        seat.entry.kind = kind;
        // What it has sent beyond the last commit it sends again, and that counts once.
        let stored = seat.stored.as_ref().filter(|stored| stored.stream == seat.entry.stream);
        let acked = stored.map_or(0, |stored| stored.seq.min(seat.entry.seq));

        let (setup, queries) = (self.deployment.setup(), self.core.manager().standing_queries(agent));
        let brief = self.core.brief(agent);
        if let Some(line) = &mut seat.line {
            (line.open, line.answered) = (true, 0);
            line.asked = queries
                .iter()
                .map(|query| query.serial)
                .chain(brief.as_ref().map(|it| it.serial))
                .max()
                .unwrap_or(0);
        }
        let labels = setup.labels.ids().map(|label| setup.labels.name(label).clone()).collect();
        let mut messages = vec![Down::Welcome { agent: agent.clone(), acked, round: setup.round, labels }];
        messages.extend(queries.into_iter().map(Down::Query));
        messages.extend(brief.map(Down::Watch));
        messages.extend((self.pace > Timestamp::MIN).then_some(Down::Pace(self.pace)));
        seat.tell(messages);
    }

    fn hear_report(&mut self, agent: &Name, seq: Option<u64>, report: RtData, at: Timestamp) {
        let (sound, is_awaited) = (self.check_date(&report), self.is_awaited(agent));
        let has_room = report.generated_at <= self.pace.max(at) || self.core.backlog() < MAX_BACKLOG;
        let Some(seat) = self.seats.get_mut(agent) else { return };
        if !has_room {
            seat.tell(vec![Down::Fault(
                "too many reports are waiting for their round; keep to the pace".to_owned(),
            )]);
            return seat.hang_up();
        }
        if let (Some(seq), Some(line)) = (seq, &mut seat.line) {
            line.owes_ack = true;
            if seq <= seat.entry.seq {
                return;
            }
            seat.entry.seq = seq;
        }
        if let Err(refusal) = sound {
            tracing::warn!(%agent, %refusal, "report refused");
            return seat.tell(vec![Down::Fault(refusal.to_string())]);
        }
        seat.reports += 1;
        // No round will come for an agent that tells of no progress, so its report calls one.
        let posted = seat.watermark.is_none() && !is_awaited;
        if posted {
            seat.away_since = None;
            self.newest_posted = self.newest_posted.max(report.generated_at);
        }
        self.apply(Input::Report { agent: agent.clone(), at, posted, report });
    }

    fn hear_progress(
        &mut self,
        agent: &Name,
        progress: Progress,
        idle_until: Option<Timestamp>,
        at: Timestamp,
    ) {
        // One agent with a wrong clock must not take the tables into the future, from where there is no way back.
        let by_wall = self.follows_the_wall();
        let latest = if by_wall { at } else { Timestamp::MAX };
        let watermark = progress.watermark.min(latest);
        let known = self.core.awaited().find(|(name, _)| *name == agent).map(|(_, known)| known);
        // Others may keep the tables at the very present, which an agent that allows for lateness never reaches.
        let keeps_up = match by_wall {
            true => watermark >= self.pace.min(at - self.deployment.service().deadline),
            false => known.is_some() || watermark >= self.core.now(),
        };
        let Some(seat) = self.seats.get_mut(agent) else { return };
        let Some(line) = &mut seat.line else { return };
        line.answered = line.answered.max(progress.answered);
        let owes_nothing = line.answered >= line.asked;
        // It was never asked what had been cancelled before it connected, nor by tables that have not invited it.
        let answered = if owes_nothing { self.core.last_query() } else { line.answered };
        seat.watermark = seat.watermark.max(Some(watermark));
        seat.idle_until = idle_until.unwrap_or(watermark).min(latest);

        let is_in_step = keeps_up && owes_nothing;
        if is_in_step {
            seat.away_since = None;
            // While rounds follow each other closely, one is always waiting for it, but none for long.
            seat.overdue_since.take_if(|_| by_wall && known.is_some_and(|known| watermark > known.watermark));
        }

        let agent = agent.clone();
        match known {
            Some(known) if watermark <= known.watermark && answered <= known.answered => {}
            Some(_) => self.step(Step::Progress { agent, at, watermark, answered }),
            None if is_in_step => self.step(Step::Join { agent, watermark }),
            None => drop(seat.away_since.get_or_insert_with(std::time::Instant::now)),
        }
    }
}
