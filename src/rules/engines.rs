//! The engine on one thread or on several, behind one face.

use std::io;
use std::num::NonZeroUsize;

use roundtable_cep::{Engine, IllTyped, Input, Options, Output, ParallelEngine, Program, Tally, Threads};

pub(super) enum Engines {
    One(Box<Engine>),
    Several(Box<ParallelEngine>),
}

/// The two have these methods in common, but no trait.
macro_rules! either {
    ($engines:expr, $engine:ident => $call:expr) => {
        match $engines {
            Engines::One($engine) => $call,
            Engines::Several($engine) => $call,
        }
    };
}

impl Engines {
    pub(super) fn new(program: Program, options: Options, threads: usize) -> io::Result<Self> {
        Ok(match NonZeroUsize::new(threads).filter(|threads| threads.get() > 1) {
            Some(count) => Self::Several(ParallelEngine::new(program, options, Threads::new(count))?.into()),
            None => Self::One(Engine::new(program, options).into()),
        })
    }

    pub(super) fn take(&mut self, input: Input) -> Result<(), IllTyped> {
        match input {
            Input::Event(event) => either!(self, engine => engine.push(event)),
            Input::Retraction { kind, id, at } => either!(self, engine => engine.retract(&kind, &id, at))?,
        }
        Ok(())
    }

    /// A single engine is never behind.
    pub(super) fn catch_up(&mut self) {
        if let Self::Several(engine) = self {
            engine.catch_up();
        }
    }

    pub(super) fn finish(&mut self) {
        either!(self, engine => engine.finish());
    }

    pub(super) fn poll(&mut self) -> Option<Output> {
        either!(self, engine => engine.poll())
    }

    pub(super) fn tally(&self) -> &Tally {
        either!(self, engine => engine.tally())
    }
}
