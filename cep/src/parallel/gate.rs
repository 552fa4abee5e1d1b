//! The one watermark. An engine that sees only some of the input cannot tell what is late, so that is settled here,
//! just as a single engine would, and the engines get their input sorted and in whole time stamps.

use std::collections::BTreeMap;
use std::mem;

use roundtable_ontology::{Span, Timestamp};

use crate::engine::OVERFLOW_PAUSE;
use crate::{Engine, Input, Output, Overflow, Program, Tally};

/// What has passed the gate since the last round.
#[derive(Debug)]
pub(super) struct Round {
    /// By time, and then by arrival.
    pub(super) inputs: Vec<Input>,
    /// The gate's own outputs, each with the watermark at that moment.
    pub(super) notices: Vec<(Timestamp, Output)>,
    /// All time stamps before this one are complete.
    pub(super) until: Timestamp,
    /// Whether the input has ended.
    pub(super) is_last: bool,
}

impl Round {
    fn after(watermark: Timestamp) -> Self {
        Self { inputs: Vec::new(), notices: Vec::new(), until: watermark, is_last: false }
    }
}

#[derive(Debug)]
pub(super) struct Gate {
    lateness: Span,
    /// For each type, whether any rule hears of it.
    heard: Vec<bool>,
    max_waiting: usize,
    waiting: BTreeMap<(Timestamp, u64), Input>,
    last_overflow: Option<Timestamp>,
    /// Its `until` is the watermark.
    round: Round,
}

impl Gate {
    /// `whole` is an engine with all the rules.
    pub(super) fn new(program: &Program, whole: &Engine, max_waiting: usize) -> Self {
        let plan = &program.0.plan;
        Self {
            lateness: plan.lateness,
            heard: (0..plan.types.len()).map(|kind| whole.hears(kind)).collect(),
            max_waiting,
            waiting: BTreeMap::new(),
            last_overflow: None,
            round: Round::after(Timestamp::MIN),
        }
    }

    pub(super) fn take(&mut self, input: Input, tally: &mut Tally) {
        let time = time_of(&input);
        tally.events += 1;
        if time < self.round.until {
            tally.late += 1;
            if let Input::Event(event) = input {
                self.round.notices.push((self.round.until, Output::Late(event)));
            }
            return;
        }
        self.advance(time - self.lateness);
        if !matches!(&input, Input::Event(event) if !self.heard[event.kind]) {
            self.waiting.insert((time, tally.events), input);
        }
        if self.waiting.len() > self.max_waiting
            && let Some((&(at, _), _)) = self.waiting.first_key_value()
        {
            self.advance(at + Span::from_millis(1));
            if self.last_overflow.replace(at).is_none_or(|last| last + OVERFLOW_PAUSE < at) {
                let what = "the events that wait for the watermark".to_owned();
                self.round.notices.push((self.round.until, Output::Overflow(Overflow { what, at })));
            }
        }
    }

    pub(super) fn advance(&mut self, watermark: Timestamp) {
        self.round.until = self.round.until.max(watermark);
        while let Some(first) = self.waiting.first_entry().filter(|first| first.key().0 < self.round.until) {
            self.round.inputs.push(first.remove());
        }
    }

    /// Lets all through, since no more is to come.
    pub(super) fn close(&mut self) {
        self.round.inputs.extend(mem::take(&mut self.waiting).into_values());
        (self.round.until, self.round.is_last) = (Timestamp::MAX, true);
    }

    /// The size of the next round so far.
    pub(super) fn gathered(&self) -> usize {
        self.round.inputs.len() + self.round.notices.len()
    }

    pub(super) fn round(&mut self) -> Round {
        let mut next = Round::after(self.round.until);
        next.inputs.reserve(self.round.inputs.len());
        mem::replace(&mut self.round, next)
    }
}

pub(super) fn time_of(input: &Input) -> Timestamp {
    match input {
        Input::Event(event) => event.time,
        Input::Retraction { at, .. } => *at,
    }
}
