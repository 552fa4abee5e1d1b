//! Works off round after round: runs the jobs side by side, and merges their outputs as far as all have come.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SendError, SyncSender};
use std::{mem, thread};

use roundtable_ontology::Timestamp;

use super::Threads;
use super::gate::{Round, time_of};
use super::job::{Job, Phase, Position};
use super::lane::Lane;
use super::scheme::Scheme;
use super::units::units;
use crate::{Engine, Options, Output, Program};

/// What the crew tells the caller's thread.
#[derive(Debug)]
pub(super) enum News {
    Outputs(Vec<Output>),
    /// A round has ended, with so much refused at caps since the first.
    Done {
        refused: u64,
    },
}

type Sent = Result<(), SendError<News>>;

pub(super) struct Crew {
    lanes: Vec<Lane>,
    threads: Threads,
    /// Of the whole program.
    stages: usize,
}

impl Crew {
    /// `whole` is an engine with all the rules.
    pub(super) fn new(program: &Program, whole: &Engine, options: &Options, threads: Threads) -> Self {
        let (plan, count) = (&program.0.plan, threads.count.get());
        // A cap that somebody has lowered is meant to be reached, and it counts across keys and batches.
        let is_capped = options.max_partial < Options::default().max_partial;

        // Units share a lane where they can, since each lane copies the events that it wants.
        let mut split: Vec<(Scheme, Vec<usize>)> = Vec::new();
        let mut unsplit = vec![Vec::new(); count.min(plan.rules.len())];
        for unit in units(plan, whole, is_capped) {
            let rules = match if is_capped { Scheme::Whole } else { Scheme::of(&unit, plan) } {
                Scheme::Whole => unsplit.iter_mut().min_by_key(|rules| rules.len()),
                scheme => {
                    if split.iter().all(|(known, _)| *known != scheme) {
                        split.push((scheme.clone(), Vec::new()));
                    }
                    split.iter_mut().find(|(known, _)| *known == scheme).map(|(_, rules)| rules)
                }
            };
            rules.into_iter().for_each(|rules| rules.extend(&unit));
        }
        // The jobs that cannot be split are begun first.
        let unsplit =
            unsplit.into_iter().filter(|rules| !rules.is_empty()).map(|rules| (Scheme::Whole, rules));
        let lane = |(scheme, rules): (_, Vec<_>)| Lane::new((program, whole), options, &rules, scheme, count);
        let stages = whole.matchers().last().map_or(0, |(stage, _)| stage + 1);
        Self { lanes: unsplit.chain(split).map(lane).collect(), threads, stages }
    }

    /// Goes on until no more rounds can come, or nobody listens.
    pub(super) fn serve(&self, rounds: &Receiver<Round>, news: &SyncSender<News>) -> Sent {
        let mut engines: Vec<Vec<Engine>> = self.lanes.iter().map(Lane::engines).collect();
        let (mut last_input, mut refused_by_retired) = (Timestamp::MIN, 0);
        for mut round in rounds {
            let notice = |(at, output)| (Position { at, phase: Phase::Waiting, cause: None }, output);
            let mut notices = round.notices.drain(..).map(notice).collect();
            last_input = round.inputs.last().map_or(last_input, time_of);

            let kept: Vec<usize> = engines.iter().map(Vec::len).collect();
            let lanes = self.lanes.iter().zip(mem::take(&mut engines));
            let mut jobs: Vec<Vec<Job<'_>>> =
                lanes.map(|(lane, engines)| lane.jobs(engines, &round)).collect();
            self.work_off(&mut jobs, &mut notices, news)?;
            for (jobs, kept) in jobs.iter_mut().zip(kept) {
                let retired = jobs.drain(..jobs.len() - kept);
                refused_by_retired += retired.map(|job| job.engine.tally().refused).sum::<u64>();
            }
            if round.is_last {
                self.finish(&mut jobs, last_input, news)?;
            }

            engines = jobs.into_iter().map(|jobs| jobs.into_iter().map(|job| job.engine).collect()).collect();
            let refused: u64 = engines.iter().flatten().map(|engine| engine.tally().refused).sum();
            news.send(News::Done { refused: refused + refused_by_retired })?;
        }
        Ok(())
    }

    /// A job that is ahead pauses when it holds a batch of outputs. The one that is furthest behind can always hand
    /// all of its own on.
    fn work_off(
        &self,
        jobs: &mut [Vec<Job<'_>>],
        notices: &mut Vec<(Position, Output)>,
        news: &SyncSender<News>,
    ) -> Sent {
        let max_outputs = self.threads.batch.get();
        loop {
            let behind = jobs.iter().flatten().filter_map(Job::frontier).min();
            let may_run = |job: &&mut Job<'_>| {
                job.frontier().is_some_and(|own| Some(own) == behind || job.outputs.len() < max_outputs)
            };
            self.side_by_side(jobs.iter_mut().flatten().filter(may_run).collect(), |job| {
                job.run(max_outputs)
            });
            let frontier = jobs.iter().flatten().filter_map(Job::frontier).min();
            merge(
                jobs.iter_mut().flatten().map(|job| &mut job.outputs).chain([&mut *notices]),
                frontier,
                news,
            )?;
            if frontier.is_none() {
                return Ok(());
            }
        }
    }

    /// As [`Engine::finish`], in step: windows that count events run out at the last time stamp of any engine.
    fn finish(&self, jobs: &mut [Vec<Job<'_>>], mut now: Timestamp, news: &SyncSender<News>) -> Sent {
        for _ in 0..=self.stages {
            now = jobs.iter_mut().flatten().map(|job| job.act(Engine::run_out)).fold(now, Timestamp::max);
            merge(jobs.iter_mut().flatten().map(|job| &mut job.outputs), None, news)?;
            jobs.iter_mut().flatten().for_each(|job| job.act(|engine| engine.flush(now)));
            merge(jobs.iter_mut().flatten().map(|job| &mut job.outputs), None, news)?;
        }
        Ok(())
    }

    fn side_by_side<T: Send>(&self, items: Vec<T>, work: impl Fn(T) + Sync) {
        let helpers = self.threads.count.get().min(items.len()).saturating_sub(1);
        let queue = Mutex::new(items.into_iter());
        let work_through = || std::iter::from_fn(|| queue.lock().ok()?.next()).for_each(&work);
        thread::scope(|scope| {
            for _ in 0..helpers {
                // If the system has no thread to spare, the others do its part.
                let _ = thread::Builder::new().spawn_scoped(scope, work_through);
            }
            work_through();
        });
    }
}

/// Sends the outputs from before `frontier`, or all, in their order.
fn merge<'a>(
    lists: impl Iterator<Item = &'a mut Vec<(Position, Output)>>,
    frontier: Option<Timestamp>,
    news: &SyncSender<News>,
) -> Sent {
    let is_due = |(position, _): &(Position, Output)| frontier.is_none_or(|frontier| position.at < frontier);
    let mut due: Vec<_> = lists.map(|list| list.drain(..list.partition_point(is_due))).collect();
    let mut outputs = Vec::with_capacity(due.iter().map(ExactSizeIterator::len).sum());
    due.retain(|list| list.len() > 0);
    while let Some(first) = (0..due.len()).min_by_key(|&list| &due[list].as_slice()[0].0) {
        outputs.extend(due[first].next().map(|(_, output)| output));
        if due[first].len() == 0 {
            due.remove(first);
        }
    }
    if outputs.is_empty() { Ok(()) } else { news.send(News::Outputs(outputs)) }
}
