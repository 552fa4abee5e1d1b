//! Some of a program's rules under one scheme: which input they get, and how a round is cut into jobs for them.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;

use super::gate::{Round, time_of};
use super::job::{Job, Phase, Share};
use super::scheme::{Overlap, Scheme};
use crate::engine::Origin;
use crate::plan::Plan;
use crate::program::Compiled;
use crate::value::Atlas;
use crate::{Engine, Event, Input, Options, Program, Value};

pub(super) struct Lane {
    /// With its rules alone, but all the types and contexts, so that events mean the same in it.
    program: Program,
    options: Options,
    scheme: Scheme,
    threads: usize,
    /// For each type, whether its rules hear of it, and where it keeps the key that the lane is split by.
    heard: Vec<bool>,
    key_slots: Vec<Vec<usize>>,
    /// What its stages, its matchers, and its rules with their stages are numbered in the whole program.
    stages: Vec<usize>,
    matchers: Vec<usize>,
    rules: Vec<(usize, usize)>,
}

impl Lane {
    /// `whole` is an engine with all the rules. `rules` must be whole units.
    pub(super) fn new(
        (program, whole): (&Program, &Engine),
        options: &Options,
        rules: &[usize],
        scheme: Scheme,
        threads: usize,
    ) -> Self {
        let (mut stages, mut matchers, mut staged) = (Vec::new(), Vec::new(), Vec::new());
        for (matcher, (stage, sharing)) in whole.matchers().enumerate() {
            if sharing.iter().all(|rule| rules.contains(rule)) {
                stages.push(stage);
                matchers.push(matcher);
                staged.extend(sharing.iter().map(|&rule| (rule, stage)));
            }
        }
        stages.dedup();
        staged.sort_unstable();

        let program = with_only(program, staged.iter().map(|&(rule, _)| rule));
        let (types, engine) = (&program.0.plan.types, Engine::new(program.clone(), options.clone()));
        let per = if let Scheme::Keyed(per) = &scheme { per.as_slice() } else { &[] };
        let key_slots =
            types.iter().map(|kind| per.iter().filter_map(|name| kind.slot(name)).collect()).collect();
        let heard = (0..types.len()).map(|kind| engine.hears(kind)).collect();
        Self {
            program,
            options: options.clone(),
            scheme,
            threads,
            heard,
            key_slots,
            stages,
            matchers,
            rules: staged,
        }
    }

    /// The engines that it begins with, and keeps from round to round.
    pub(super) fn engines(&self) -> Vec<Engine> {
        let count = if matches!(self.scheme, Scheme::Keyed(_)) { self.threads } else { 1 };
        (0..count).map(|_| self.engine()).collect()
    }

    fn engine(&self) -> Engine {
        Engine::new(self.program.clone(), self.options.clone()).traced()
    }

    /// Jobs for these engines, and for new ones if it runs in batches. The engines to keep are then the last so many.
    pub(super) fn jobs<'a>(&'a self, engines: Vec<Engine>, round: &'a Round) -> Vec<Job<'a>> {
        let mut shares = vec![Share::all(round)];
        match &self.scheme {
            Scheme::Whole => {}
            Scheme::Keyed(_) => {
                shares =
                    (0..self.threads).map(|keys| Share { keys: Some(keys), ..Share::all(round) }).collect();
            }
            Scheme::Batched(overlap) => shares = self.batches(overlap, round),
        }
        let engines = engines.into_iter().chain(std::iter::repeat_with(|| self.engine()));
        shares.into_iter().zip(engines).map(|(share, engine)| Job::new(self, engine, round, share)).collect()
    }

    /// The first batch goes on from the last round, so no other needs more than this round's input. A cut is left out
    /// if the overlap would be all of the batch before.
    fn batches(&self, overlap: &Overlap, round: &Round) -> Vec<Share> {
        let (inputs, mut open, mut batches) = (&round.inputs, Share::all(round), Vec::new());
        let mut last_cut = 0;
        for nominal in (1..self.threads).filter_map(|batch| inputs.get(batch * inputs.len() / self.threads)) {
            let from = time_of(nominal);
            let first_from = |time| inputs.partition_point(|input| time_of(input) < time);
            let cut = first_from(from);
            let start = match overlap {
                &Overlap::Time(span) => first_from(from - span),
                Overlap::Events(count, types) => {
                    let counts =
                        |input: &&Input| matches!(input, Input::Event(it) if types.contains(&it.kind));
                    let oldest = inputs[last_cut..cut].iter().rev().filter(counts).nth(*count);
                    oldest.map_or(0, |oldest| first_from(time_of(oldest)))
                }
            };
            if start > last_cut {
                batches.push(Share { inputs: open.inputs.start..cut, until: from, ..open });
                (open.inputs.start, open.from, last_cut) = (start, from, cut);
            }
        }
        batches.push(open);
        batches
    }

    /// Whether an input is for its engine with this share of the keys, or with all.
    pub(super) fn wants(&self, input: &Input, keys: Option<usize>) -> bool {
        match input {
            Input::Event(event) => {
                self.heard[event.kind] && keys.is_none_or(|keys| self.share_of(event) == keys)
            }
            Input::Retraction { kind, .. } => {
                let mut types = self.program.0.plan.types.iter().zip(&self.heard);
                keys.is_none() && types.any(|(known, &is_heard)| is_heard && known.name == *kind)
            }
        }
    }

    fn share_of(&self, event: &Event) -> usize {
        let mut hasher = FxHasher::default();
        for &slot in &self.key_slots[event.kind] {
            match &event.values[slot] {
                Value::Int(int) => int.hash(&mut hasher),
                Value::Text(text) => text.hash(&mut hasher),
                Value::Label(label) => label.hash(&mut hasher),
                // With no key, the event is passed over wherever it goes.
                _ => {}
            }
        }
        hasher.finish() as usize % self.threads
    }

    /// Where an output of one of its engines would arise in an engine with all the rules.
    pub(super) fn phase(&self, origin: &Origin) -> Phase {
        match *origin {
            Origin::Before(0) => Phase::Intake,
            Origin::Before(stage) => Phase::Stage { stage: self.stages[stage - 1], rule: usize::MAX },
            Origin::Rule(rule, _) => Phase::Stage { stage: self.rules[rule].1, rule: self.rules[rule].0 },
            Origin::Refusal(matcher) => Phase::Refusal(self.matchers[matcher]),
        }
    }
}

fn with_only(program: &Program, rules: impl Iterator<Item = usize>) -> Program {
    let Compiled { plan, atlas, fingerprint } = &*program.0;
    let plan = Plan {
        files: plan.files.clone(),
        types: plan.types.clone(),
        contexts: plan.contexts.clone(),
        rules: rules.map(|rule| plan.rules[rule].clone()).collect(),
        lateness: plan.lateness,
        ends_by_count: plan.ends_by_count,
        cases: Vec::new(),
    };
    let atlas = Atlas { labels: atlas.labels.clone(), zones: atlas.zones.clone() };
    Program(Arc::new(Compiled { plan, atlas, fingerprint: *fingerprint }))
}
