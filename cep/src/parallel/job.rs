//! One engine's share of a round, and where its outputs stand among all others.

use std::ops::Range;

use roundtable_ontology::Timestamp;

use super::gate::{Round, time_of};
use super::lane::Lane;
use crate::engine::{Cause, Origin};
use crate::{Engine, Input, Output};

/// A single engine's outputs come in this order. Those with one position are all from one job.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub(super) at: Timestamp,
    pub(super) phase: Phase,
    /// Only where a rule is split by key. An event is numbered among all of the round.
    pub(super) cause: Option<Cause>,
}

/// The parts of a time stamp, with stages, rules and matchers numbered as in the whole program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    /// The watermark has come to it, but not passed it.
    Waiting,
    Intake,
    /// What follows a stage counts as its last rule.
    Stage {
        stage: usize,
        rule: usize,
    },
    Refusal(usize),
}

/// The part of a round that is one job's.
pub(super) struct Share {
    pub(super) inputs: Range<usize>,
    /// Which share of the keys, if not all.
    pub(super) keys: Option<usize>,
    /// It answers for the time stamps between these. Earlier input only brings its engine up to date.
    pub(super) from: Timestamp,
    pub(super) until: Timestamp,
}

impl Share {
    pub(super) fn all(round: &Round) -> Self {
        Self { inputs: 0..round.inputs.len(), keys: None, from: Timestamp::MIN, until: round.until }
    }
}

pub(super) struct Job<'a> {
    lane: &'a Lane,
    pub(super) engine: Engine,
    round: &'a Round,
    /// What is left of it.
    share: Share,
    /// The time stamp that its engine is being given, unless it is done, and the numbers of those inputs.
    now: Option<Timestamp>,
    given: Vec<usize>,
    /// In order.
    pub(super) outputs: Vec<(Position, Output)>,
}

impl<'a> Job<'a> {
    pub(super) fn new(lane: &'a Lane, engine: Engine, round: &'a Round, share: Share) -> Self {
        Self { lane, engine, round, share, now: Some(Timestamp::MIN), given: Vec::new(), outputs: Vec::new() }
    }

    /// The earliest time at which it may yet have outputs, unless it is done.
    pub(super) fn frontier(&self) -> Option<Timestamp> {
        self.now.map(|now| now.max(self.share.from))
    }

    /// Goes on until it is done, or until it holds so many outputs at the end of a time stamp.
    pub(super) fn run(&mut self, max_outputs: usize) {
        for number in self.share.inputs.clone() {
            let input = &self.round.inputs[number];
            if !self.lane.wants(input, self.share.keys) {
                continue;
            }
            if self.now < Some(time_of(input)) {
                self.advance(time_of(input));
                self.given.clear();
                if self.outputs.len() >= max_outputs {
                    self.share.inputs.start = number;
                    return;
                }
            }
            self.given.push(number);
            match input {
                Input::Event(event) => self.engine.push(event.clone()),
                // A faulty one has not come this far.
                Input::Retraction { kind, id, at } => drop(self.engine.retract(kind, id, *at)),
            }
            self.collect();
        }
        self.advance(self.share.until);
        self.now = None;
    }

    /// Lets its engine do something, such as a step of finishing, and keeps the outputs.
    pub(super) fn act<T>(&mut self, action: impl FnOnce(&mut Engine) -> T) -> T {
        let result = action(&mut self.engine);
        self.collect();
        result
    }

    fn advance(&mut self, watermark: Timestamp) {
        self.act(|engine| engine.advance(watermark));
        self.now = Some(watermark);
    }

    fn collect(&mut self) {
        while let Some((at, origin, output)) = self.engine.poll_traced() {
            // What is refused in the overlap is missing after it too.
            if at < self.share.from && !matches!(output, Output::Overflow(_)) {
                continue;
            }
            let phase = self.lane.phase(&origin);
            let cause = match origin {
                Origin::Rule(_, cause) if self.share.keys.is_some() => match cause {
                    Cause::Event(nth) => self.given.get(nth).copied().map(Cause::Event),
                    Cause::Timer(_) => Some(cause),
                },
                _ => None,
            };
            self.outputs.push((Position { at, phase, cause }, output));
        }
    }
}
