//! Measures the rule engine on one thread: one case a process, one line of JSON on standard output.
//!
//! ```sh
//! cargo bench -p roundtable-cep --bench workloads -- sequence any events.jsonl 1000
//! ```

mod contexts;
mod measure;
mod planner;
mod sequence;
mod uncertainty;

use std::process::ExitCode;

use contexts::Predicate;

/// As in the product's binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "the cases are:
  sequence next|any FILE WINDOW_MS   an A, Bs and a C, on JSON lines with `type`, `time` and `key`
  uncertainty                        the smart house, beside the same stream with certain values
  contexts [attribute]               100 rules in ten contexts, beside `holds`, or a test of an attribute
  sharing                            rules with a common beginning, beside the same unoptimised
  rarest                             a sequence with one rare event, beside the same unoptimised";

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let figures = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["sequence", policy, file, window_ms] => sequence::run(policy, file, window_ms),
        ["uncertainty"] => uncertainty::run(),
        ["contexts"] => contexts::run(Predicate::Holds),
        ["contexts", "attribute"] => contexts::run(Predicate::Attribute),
        ["sharing"] => planner::sharing(),
        ["rarest"] => planner::rarest(),
        // A bare `cargo bench` or `cargo test --all-targets` names no case, and is no mistake.
        [] => {
            eprintln!("{USAGE}");
            return ExitCode::SUCCESS;
        }
        _ => Err(USAGE.into()),
    };
    match figures {
        Ok(figures) => {
            println!("{figures}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
