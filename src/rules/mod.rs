//! `roundtable rules`: the CEP engine alone, for those who write rules.

mod engines;
mod run;
mod skipped;
mod test;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use roundtable_cep::Program;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    atlas: Atlas,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the events that rules derive, as JSON lines
    Run(run::Args),
    /// Run the tests that are written beside the rules
    Test(test::Args),
    /// Print the plan: stages, shared work, when each condition is checked, and how threads share the rules
    Explain {
        /// The file of rules
        rules: PathBuf,
    },
}

/// What rules can look up.
#[derive(clap::Args)]
struct Atlas {
    /// Zones, as GeoJSON features with a `name`; may repeat
    #[arg(long, global = true, value_name = "FILE")]
    zones: Vec<PathBuf>,
    /// A label tree, in place of the default one
    #[arg(long, global = true, value_name = "FILE")]
    labels: Option<PathBuf>,
}

impl Atlas {
    fn compile(&self, rules: &[PathBuf]) -> anyhow::Result<Program> {
        Ok(roundtable_config::load_rules(rules, self.labels.as_deref(), &self.zones)?)
    }
}

pub(crate) fn run(Args { command, atlas }: Args) -> anyhow::Result<ExitCode> {
    match command {
        Command::Run(args) => run::run(&args, &atlas)?,
        Command::Test(args) => return test::run(&args, &atlas),
        Command::Explain { rules } => {
            writeln!(io::stdout(), "{}", atlas.compile(&[rules])?.explain().trim_end())?
        }
    }
    Ok(ExitCode::SUCCESS)
}
