//! The engine: a state machine that runs a [`Program`] in event time.
//!
//! | Module | Its job |
//! |---|---|
//! | `planner` | Puts rules into stages and tasks, and decides what they share |
//! | `waiting`, `intake` | Hold input until the watermark has passed it, and tie revisions to their events |
//! | `stamp`, `timers` | Work off one time stamp, stage by stage, and know the next |
//! | `matcher`, `partition` | One task over all keys, and what it holds for each |
//! | `backlog` | Sets a key's events aside until a match is possible |
//! | `stream`, `attempt`, `work` | One task over one key: the matching itself |
//! | `court`, `judge` | Decide which complete matches stand |
//! | `history` | Matches a key again when one of its events is revised |
//! | `findings`, `deliver`, `ledger`, `contexts` | Turn matches into derived events, their revisions, and contexts |
//! | `trail` | Notes where each output arose, so that several engines can work as one |

mod attempt;
mod backlog;
mod contexts;
mod court;
mod deliver;
mod eval;
mod fact;
mod findings;
mod history;
mod intake;
mod judge;
mod key;
mod ledger;
mod matcher;
mod partition;
mod planner;
mod stamp;
mod stream;
mod timers;
mod trail;
mod waiting;
mod work;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use self::contexts::Contexts;
pub(crate) use self::contexts::at_first;
use self::deliver::Outlet;
use self::fact::Fact;
use self::intake::Versions;
use self::matcher::Matcher;
pub(crate) use self::planner::{Effort, Schedule};
use self::stamp::Scratch;
use self::timers::Timers;
pub(crate) use self::trail::{Cause, Origin};
use self::waiting::{Input, Waiting};
use self::work::Sieve;
use crate::event::declared;
use crate::{Event, IllTyped, Output, Program};

/// Where a yes or no is needed, a probability from here on is a yes.
const LIKELY: f64 = 0.5;
/// A cap that keeps refusing is told of again only after it has refused nothing for this long.
pub(crate) const OVERFLOW_PAUSE: Span = Span::minutes(1);

/// How an engine runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The cap on each rule's partial matches and stored events, and on all else that grows with the input.
    pub max_partial: usize,
    /// Whether to share work, start from the rarest event and prune early. The derived events are the same either way.
    pub optimise: bool,
    /// Whether partial matches that time out are outputs. If not, those that cannot complete need never be built.
    pub report_timeouts: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { max_partial: 1_000_000, optimise: true, report_timeouts: true }
    }
}

/// What an engine has done so far.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// Events and retractions taken in, late ones too.
    pub events: u64,
    /// Events derived, not counting their revisions.
    pub derived: u64,
    /// Events and retractions from before the watermark.
    pub late: u64,
    /// Time-outs that were reported.
    pub timed_out: u64,
    /// Partial matches, events and keys that a cap refused.
    pub refused: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct State {
    watermark: Timestamp,
    /// The time stamp that is being worked off, or was last.
    now: Timestamp,
    serial: u64,
    waiting: Waiting,
    /// These two have one entry for each type.
    versions: Vec<Versions>,
    recent: Vec<VecDeque<Arc<Fact>>>,
    /// One for each task of the schedule.
    matchers: Vec<Matcher>,
    /// One for each rule.
    outlets: Vec<Outlet>,
    contexts: Contexts,
    timers: Timers,
    /// When each cap last refused something.
    overflows: BTreeMap<String, Timestamp>,
    outputs: VecDeque<Output>,
    tally: Tally,
}

/// An engine's whole state, outputs that were not yet polled included. Any serde format can hold it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    fingerprint: u64,
    optimised: bool,
    state: State,
    #[serde(default)]
    shares_beginnings: bool,
}

/// A snapshot was taken with other rules, labels or zones.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the snapshot was taken with other rules, labels or zones")]
#[non_exhaustive]
pub struct SnapshotError;

/// Runs a program. Events and watermarks go in; outputs are polled.
#[derive(Debug)]
pub struct Engine {
    program: Program,
    options: Options,
    schedule: Schedule,
    state: State,
    /// The state's next deadline, which every event asks for.
    deadline: Option<Timestamp>,
    sieve: Sieve,
    scratch: Scratch,
}

impl Engine {
    /// An engine that has seen nothing.
    pub fn new(program: Program, options: Options) -> Self {
        let effort = if options.optimise { Effort::Full } else { Effort::None };
        Self::with_effort(program, options, effort)
    }

    fn with_effort(program: Program, options: Options, effort: Effort) -> Self {
        let plan = &program.0.plan;
        let schedule = Schedule::new(plan, effort);
        let state = State {
            watermark: Timestamp::MIN,
            now: Timestamp::MIN,
            serial: 0,
            waiting: Waiting::default(),
            versions: vec![Versions::default(); plan.types.len()],
            recent: vec![VecDeque::new(); plan.types.len()],
            matchers: vec![Matcher::default(); schedule.tasks.len()],
            outlets: vec![Outlet::default(); plan.rules.len()],
            contexts: Contexts::new(&plan.contexts),
            timers: Timers::default(),
            overflows: BTreeMap::new(),
            outputs: VecDeque::new(),
            tally: Tally::default(),
        };
        let sieve = Sieve::new(schedule.filters.clone());
        Self { program, options, schedule, state, deadline: None, sieve, scratch: Scratch::default() }
    }

    /// An engine that goes on where another stood. It optimises if that one did.
    pub fn restore(program: Program, options: Options, snapshot: Snapshot) -> Result<Self, SnapshotError> {
        if snapshot.fingerprint != program.0.fingerprint {
            return Err(SnapshotError);
        }
        let effort = match (snapshot.optimised, snapshot.shares_beginnings) {
            (false, _) => Effort::None,
            (true, false) => Effort::WholePatterns,
            (true, true) => Effort::Full,
        };
        let (deadline, state) = (snapshot.state.next_deadline(), snapshot.state);
        Ok(Self { state, deadline, ..Self::with_effort(program, options, effort) })
    }

    /// Its state.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            fingerprint: self.program.0.fingerprint,
            optimised: self.schedule.effort > Effort::None,
            state: self.state.clone(),
            shares_beginnings: self.schedule.effort == Effort::Full,
        }
    }

    /// Takes in an event that this engine's program has built, or a revision of one.
    #[inline(always)]
    pub fn push(&mut self, event: Event) {
        let time = event.time;
        if self.is_late(time) {
            return self.state.outputs.push_back(Output::Late(event));
        }
        if self.schedule.heard[event.kind] {
            self.hold(time, Input::Event(event));
        }
        self.pass(time);
    }

    /// Takes back a revisable event. An id that is unknown, or final by then, changes nothing.
    pub fn retract(&mut self, kind: &str, id: &str, at: Timestamp) -> Result<(), IllTyped> {
        let (index, found) =
            declared(&self.program.0.plan.types, kind).ok_or_else(|| IllTyped::Undeclared(kind.into()))?;
        if found.revisable.is_none() {
            return Err(IllTyped::Malformed(format!(
                "{kind} cannot be retracted, since it is not declared `revisable`"
            )));
        }
        if !self.is_late(at) {
            self.hold(at, Input::Retraction(index, id.into()));
            self.pass(at);
        }
        Ok(())
    }

    /// Declares that no event from before `watermark` is to come, and works off all time stamps before it.
    #[inline(always)]
    pub fn advance(&mut self, watermark: Timestamp) {
        self.state.watermark = self.state.watermark.max(watermark);
        while let Some(now) = self.next_deadline().filter(|&next| next < self.state.watermark) {
            self.work_off(now, false);
        }
    }

    /// Declares that the input has ended, and lets all windows run out. Whatever comes after that is late.
    pub fn finish(&mut self) {
        self.state.watermark = Timestamp::MAX;
        // What runs out in one stage may open windows in the next.
        for _ in 0..=self.schedule.stages.len() {
            let now = self.run_out();
            self.flush(now);
        }
    }

    /// The next time stamp at which there is something to do. It is worked off once the watermark is past it.
    #[inline]
    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.deadline
    }

    /// The next output.
    #[inline]
    pub fn poll(&mut self) -> Option<Output> {
        self.state.outputs.pop_front()
    }

    /// What it has done so far.
    pub fn tally(&self) -> &Tally {
        &self.state.tally
    }

    /// Counts an input, and says whether it is from before the watermark.
    #[inline]
    fn is_late(&mut self, time: Timestamp) -> bool {
        let is_late = time < self.state.watermark;
        self.state.tally.events += 1;
        self.state.tally.late += u64::from(is_late);
        is_late
    }

    #[inline(always)]
    fn hold(&mut self, time: Timestamp, input: Input) {
        self.state.waiting.push(time, input);
        self.deadline = Some(self.deadline.map_or(time, |deadline| deadline.min(time)));
    }

    /// Moves the watermark as far as an input of this time does, or further if too much is waiting.
    #[inline(always)]
    fn pass(&mut self, time: Timestamp) {
        self.advance(time - self.program.0.plan.lateness);
        if self.state.waiting.len() > self.options.max_partial {
            self.make_room();
        }
    }

    #[cold]
    fn make_room(&mut self) {
        if let Some(first) = self.state.waiting.first_time() {
            self.advance(first + Span::from_millis(1));
            self.state.overflow("the events that wait for the watermark".to_owned(), 0);
        }
    }
}

/// Takes the next number from a counter.
fn next(counter: &mut u64) -> u64 {
    *counter += 1;
    *counter
}
