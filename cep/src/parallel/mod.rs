//! Running a program on several threads, with the outputs of one: the same, in the same order.
//!
//! The schemes are those of the tutorial "Complex Event Recognition in the Big Data Era". Rules that have nothing to do
//! with each other run apart. A rule that keeps its keys apart has an engine on each thread, for a share of the keys.
//! Rules that forget all but the recent past cut the input into batches, and each batch's engine first runs over the
//! end of the batch before. Every engine is a plain [`Engine`] with some of the rules.
//!
//! | Module | Its job |
//! |---|---|
//! | `units`, `scheme` | Decide which rules stay together, and how they may be spread |
//! | `gate` | Keeps the one watermark: sorts the input, and turns away what is late |
//! | `lane`, `job` | Some rules with their engines, and one engine's share of a round of input |
//! | `crew` | Runs a round's jobs side by side, and merges their outputs |

mod crew;
mod gate;
mod job;
mod lane;
mod scheme;
mod units;

use std::num::NonZeroUsize;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::{io, panic, vec};

use roundtable_ontology::Timestamp;

use self::crew::{Crew, News};
use self::gate::{Gate, Round};
pub(crate) use self::scheme::explain;
use crate::{Engine, Event, IllTyped, Input, Options, Output, Program, Revision, Tally};

/// How work is shared out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Threads {
    /// How many match events, beside the caller's own.
    pub count: NonZeroUsize,
    /// How many inputs are gathered for each of them, and how many outputs an engine may hold before it pauses.
    pub batch: NonZeroUsize,
}

impl Threads {
    /// So many, with batches that take far longer than starting a thread does.
    pub fn new(count: NonZeroUsize) -> Self {
        Self { count, batch: NonZeroUsize::new(8192).unwrap_or(NonZeroUsize::MIN) }
    }
}

/// An [`Engine`] on several threads. It works on rounds of input, so its outputs come later, but they are the same.
///
/// It works only while it is polled, and holds two rounds at most if it is polled after every input.
///
/// [`Options::max_partial`] counts across keys and batches. If it is below its default, rules are therefore spread
/// only by rule. Otherwise each engine has the cap to itself, and the outputs may differ once one is reached.
///
/// ```
/// use roundtable_cep::{Options, Output, ParallelEngine, Program, Source, Threads};
/// use roundtable_ontology::{LabelTree, Timestamp};
///
/// let text = "
///     event Knock { door: int }
///     rule Twice { match seq(Knock a, Knock b) per door within 1s consume emit Visit(door: a.door) }";
/// let program = Program::compile(&[Source::new("doors.rules", text)], &LabelTree::default(), Vec::new())?;
/// let mut engine = ParallelEngine::new(program.clone(), Options::default(), Threads::new(2.try_into()?))?;
/// for millis in 0..100 {
///     engine.push(program.event("Knock", Timestamp::from_millis(millis)).with("door", millis % 10).build()?);
/// }
/// engine.finish();
/// let visits = std::iter::from_fn(|| engine.poll()).filter(|output| matches!(output, Output::Derived(_)));
/// assert_eq!(visits.count(), 50);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct ParallelEngine {
    gate: Gate,
    /// An engine that has finished. It still tells a sound retraction from a faulty one.
    examiner: Engine,
    round_size: usize,
    rounds: Sender<Round>,
    news: Receiver<News>,
    foreman: Option<JoinHandle<()>>,
    /// Rounds that were sent and are not done, and whether `poll` waits for them all.
    under_way: usize,
    is_catching_up: bool,
    outputs: vec::IntoIter<Output>,
    tally: Tally,
}

impl ParallelEngine {
    /// An engine that has seen nothing. It fails if no thread can be started.
    pub fn new(program: Program, options: Options, threads: Threads) -> io::Result<Self> {
        let mut examiner = Engine::new(program.clone(), options.clone());
        let gate = Gate::new(&program, &examiner, options.max_partial);
        let crew = Crew::new(&program, &examiner, &options, threads);
        examiner.finish();

        let (rounds, orders) = mpsc::channel();
        let (reports, news) = mpsc::sync_channel(2);
        let foreman = thread::Builder::new().name("rules".to_owned()).spawn(move || {
            // If nobody listens, the engine has been dropped.
            let _ = crew.serve(&orders, &reports);
        })?;
        Ok(Self {
            gate,
            examiner,
            round_size: threads.batch.saturating_mul(threads.count).get(),
            rounds,
            news,
            foreman: Some(foreman),
            under_way: 0,
            is_catching_up: false,
            outputs: Vec::new().into_iter(),
            tally: Tally::default(),
        })
    }

    /// As [`Engine::push`].
    pub fn push(&mut self, event: Event) {
        self.gate.take(Input::Event(event), &mut self.tally);
    }

    /// As [`Engine::retract`].
    pub fn retract(&mut self, kind: &str, id: &str, at: Timestamp) -> Result<(), IllTyped> {
        self.examiner.retract(kind, id, Timestamp::MIN)?;
        self.gate.take(Input::Retraction { kind: kind.into(), id: id.into(), at }, &mut self.tally);
        Ok(())
    }

    /// As [`Engine::advance`].
    pub fn advance(&mut self, watermark: Timestamp) {
        self.gate.advance(watermark);
    }

    /// As [`Engine::finish`]. It also [catches up](Self::catch_up).
    pub fn finish(&mut self) {
        self.gate.close();
        self.catch_up();
    }

    /// Begins a round however small, and lets [`poll`](Self::poll) wait until it has given all that an [`Engine`] would
    /// have by now. That is for when the input pauses.
    pub fn catch_up(&mut self) {
        self.send_round();
        self.is_catching_up = true;
    }

    /// The next output that is ready. It waits while the threads are more than a round behind.
    pub fn poll(&mut self) -> Option<Output> {
        if self.gate.gathered() >= self.round_size {
            self.send_round();
        }
        while self.outputs.len() == 0 && self.under_way > usize::from(!self.is_catching_up) {
            match self.news.recv() {
                Ok(News::Outputs(outputs)) => self.outputs = outputs.into_iter(),
                Ok(News::Done { refused }) => {
                    (self.under_way, self.tally.refused) = (self.under_way - 1, refused)
                }
                Err(_) => panic::resume_unwind(self.foreman.take()?.join().err()?),
            }
        }
        let output = self.outputs.next();
        match &output {
            Some(Output::Derived(derived)) => {
                self.tally.derived += u64::from(derived.revision == Revision::New)
            }
            Some(Output::TimedOut(_)) => self.tally.timed_out += 1,
            Some(_) => {}
            None => self.is_catching_up = false,
        }
        output
    }

    /// What it has done so far. Input counts at once, and all else as it is polled.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    fn send_round(&mut self) {
        // This fails only if a thread has panicked, which `poll` finds out and passes on.
        let _ = self.rounds.send(self.gate.round());
        self.under_way += 1;
    }
}
