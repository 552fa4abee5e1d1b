//! `roundtable rules run`: events in, derived events out.

use std::io::{self, BufWriter, StdoutLock, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use roundtable_cep::{Engine, IllTyped, Input, Options, Output, Program};

use super::Atlas;
use super::skipped::Skipped;
use crate::lines::Lines;
use crate::warn::warn;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file of rules
    rules: PathBuf,
    /// JSON lines with `type`, `time` and attributes, gzipped or not; `-` for standard input
    events: PathBuf,
    /// Print only how many events were derived, not counting their revisions
    #[arg(long, conflicts_with = "all")]
    count: bool,
    /// Print context changes, late events, time-outs and overflows too
    #[arg(long)]
    all: bool,
    /// The cap on each rule's partial matches and stored events [default: 1000000]
    #[arg(long, value_name = "N")]
    max_partial: Option<NonZeroUsize>,
}

pub(super) fn run(args: &Args, atlas: &Atlas) -> anyhow::Result<()> {
    let file = if args.events == *"-" { "stdin".into() } else { args.events.to_string_lossy() };
    let unreadable = || format!("{file} cannot be read");
    let mut run = Run::new(args, atlas.compile(std::slice::from_ref(&args.rules))?);
    let mut lines = Lines::open(&args.events).with_context(unreadable)?;
    let (mut skipped, mut first_late) = (Skipped::default(), None);

    while let Some(line) = lines.next().with_context(unreadable)? {
        if let Err(fault) =
            line.text.map_err(|cause| IllTyped::Malformed(cause.to_owned())).and_then(|text| run.take(text))
        {
            skipped.note(&file, line.number, &fault);
        }
        first_late = first_late.or((run.engine.tally().late > 0).then_some(line.number));
        run.print()?;
        if lines.may_block() {
            run.out.flush()?;
        }
    }
    run.engine.finish();
    run.print()?;

    let tally = run.engine.tally();
    skipped.sum_up(&file);
    if let Some(line) = first_late {
        warn(&format!(
            "{file}: late events, which were not matched: {}, the first on line {line}; sort the events by time, \
             or allow for disorder with a line such as `lateness 5s` in the rules",
            tally.late
        ));
    }
    if tally.refused > 0 {
        warn(&format!("refused at a cap: {}; narrow the rule, or raise --max-partial", tally.refused));
    }
    ensure!(!skipped.outweigh(tally.events), "most lines of {file} are no events for these rules");
    if args.count {
        writeln!(run.out, "{}", tally.derived)?;
    }
    Ok(run.out.flush()?)
}

struct Run<'a> {
    args: &'a Args,
    program: Program,
    engine: Engine,
    out: BufWriter<StdoutLock<'static>>,
    /// The caps that have been warned of.
    full: Vec<String>,
}

impl<'a> Run<'a> {
    fn new(args: &'a Args, program: Program) -> Self {
        let mut options = Options::default();
        options.report_timeouts = args.all;
        options.max_partial = args.max_partial.map_or(options.max_partial, NonZeroUsize::get);
        let engine = Engine::new(program.clone(), options);
        Self { args, program, engine, out: BufWriter::new(io::stdout().lock()), full: Vec::new() }
    }

    fn take(&mut self, line: &str) -> Result<(), IllTyped> {
        if line.is_empty() {
            return Ok(());
        }
        match self.program.read_json(line)? {
            Input::Event(event) => self.engine.push(event),
            Input::Retraction { kind, id, at } => self.engine.retract(&kind, &id, at)?,
        }
        Ok(())
    }

    fn print(&mut self) -> io::Result<()> {
        while let Some(output) = self.engine.poll() {
            if let Output::Overflow(overflow) = &output
                && !self.full.contains(&overflow.what)
            {
                warn(&format!(
                    "at {} {} reached the cap, so results may be missing",
                    overflow.at, overflow.what
                ));
                self.full.push(overflow.what.clone());
            }
            if self.args.all || (!self.args.count && matches!(output, Output::Derived(_))) {
                writeln!(self.out, "{}", self.program.write_json(&output))?;
            }
        }
        Ok(())
    }
}
