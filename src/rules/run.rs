//! `roundtable rules run`: events in, derived events out.

use std::io::{self, BufWriter, StdoutLock, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use roundtable_cep::{IllTyped, Options, Output, Program};

use super::Atlas;
use super::engines::Engines;
use super::skipped::Skipped;
use crate::lines::Lines;
use crate::warn::warn;

/// Each thread has engines and a batch of input to itself, so a slip of the finger must not ask for millions.
const MAX_THREADS: i64 = 256;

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
    /// Match on so many threads, beside the one that reads and prints; `rules explain` says how
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS))]
    threads: u16,
}

pub(super) fn run(args: &Args, atlas: &Atlas) -> anyhow::Result<()> {
    let file = if args.events == *"-" { "stdin".into() } else { args.events.to_string_lossy() };
    let unreadable = || format!("{file} cannot be read");
    let mut run = Run::new(args, atlas.compile(std::slice::from_ref(&args.rules))?)?;
    let mut lines = Lines::open(&args.events).with_context(unreadable)?;
    let (mut skipped, mut first_late) = (Skipped::default(), None);
    // The next line of a file is never long in coming, and threads work best if they are not waited for.
    let may_pause = args.events == *"-" || !args.events.is_file();

    while let Some(line) =
        lines.next().or_else(|fault| run.print_all().and(Err(fault))).with_context(unreadable)?
    {
        if let Err(fault) =
            line.text.map_err(|cause| IllTyped::Malformed(cause.to_owned())).and_then(|text| run.take(text))
        {
            skipped.note(&file, line.number, &fault);
        }
        first_late = first_late.or((run.engine.tally().late > 0).then_some(line.number));
        run.print()?;
        if may_pause && lines.may_block() {
            run.print_all()?;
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
    engine: Engines,
    out: BufWriter<StdoutLock<'static>>,
    /// The caps that have been warned of.
    full: Vec<String>,
}

impl<'a> Run<'a> {
    fn new(args: &'a Args, program: Program) -> anyhow::Result<Self> {
        let mut options = Options::default();
        options.report_timeouts = args.all;
        options.max_partial = args.max_partial.map_or(options.max_partial, NonZeroUsize::get);
        let engine = Engines::new(program.clone(), options, args.threads.into())
            .context("no thread can be started")?;
        Ok(Self { args, program, engine, out: BufWriter::new(io::stdout().lock()), full: Vec::new() })
    }

    fn take(&mut self, line: &str) -> Result<(), IllTyped> {
        if line.is_empty() {
            return Ok(());
        }
        self.engine.take(self.program.read_json(line)?)
    }

    /// Prints all that the input so far has brought about.
    fn print_all(&mut self) -> io::Result<()> {
        self.engine.catch_up();
        self.print()?;
        self.out.flush()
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
