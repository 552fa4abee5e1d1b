//! `roundtable rules test`: the cases that are written beside the rules.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::Atlas;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Files of rules, each of which is compiled on its own
    #[arg(required = true)]
    rules: Vec<PathBuf>,
    /// Compile the files as one program, so that each can use the others' names
    #[arg(long)]
    together: bool,
}

pub(super) fn run(args: &Args, atlas: &Atlas) -> anyhow::Result<ExitCode> {
    let mut results = Vec::new();
    for files in args.rules.chunks(if args.together { args.rules.len() } else { 1 }) {
        results.extend(atlas.compile(files)?.run_tests());
    }
    let failed = results.iter().filter(|result| result.failure.is_some()).count();
    let lines: String = results.iter().map(|result| format!("{result}\n")).collect();
    let printed = writeln!(io::stdout(), "{lines}{} passed, {failed} failed", results.len() - failed);
    // A failed test must show in the status even if nobody reads to the end.
    if failed > 0 {
        return Ok(ExitCode::FAILURE);
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}
