//! The command line: arguments in, calls out.

mod agent;
mod alarm_files;
mod backup;
mod check;
mod classify;
mod closing;
mod connect;
mod demo;
mod hints;
mod init;
mod inspect;
mod learn;
mod lines;
mod logging;
mod places;
mod replay;
mod rules;
mod score;
mod serve;
mod signals;
mod simulate;
mod token;
mod user;
mod warn;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Replay makes and drops millions of small reports, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit status for unusable arguments, settings or input.
const UNUSABLE: u8 = 2;

/// Incident fusion for civil protection: what is happening, where, since when, how sure it is and why.
#[derive(Parser)]
#[command(name = "roundtable", version)]
enum Command {
    /// Show a simulated city on the dashboard, with no set-up
    Demo(demo::Args),
    /// Write a commented deployment from sample files
    Init(init::Args),
    /// Run recorded files through the whole system, as fast as it goes
    Replay(replay::Args),
    /// Run the live service
    Serve(serve::Args),
    /// Run agents at a data provider's site, joined to a remote service
    Agent(agent::Args),
    /// Create, list or revoke bearer tokens
    Token(token::Args),
    /// Add, list or remove the users who log in
    User(user::Args),
    /// List all faults of a deployment, each with its file, line and remedy
    Check(check::Args),
    /// Show how a file is read: a JSON record a line, and a summary on stderr
    Inspect(inspect::Args),
    /// Say what each post's text is about, and whether it is a report
    Classify(classify::Args),
    /// Copy a service's data folder while it runs
    Backup(backup::Args),
    /// Run, test or explain rules, with the CEP engine alone
    Rules(rules::Args),
    /// Write a simulated city's recordings, and the truth about its incidents
    Simulate(simulate::Args),
    /// Score reported incidents against known ones
    Score(score::Args),
    /// Propose settings that fit experts' verdicts or known incidents, and apply them when accepted
    Learn(learn::Args),
    /// Print the script with which a shell completes these commands
    Completions {
        /// Which shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::from(UNUSABLE)
        }
    }
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Demo(args) => demo::run(args)?,
        Command::Replay(args) => replay::run(args)?,
        Command::Backup(args) => backup::run(args)?,
        Command::Serve(args) => serve::run(args)?,
        Command::Agent(args) => agent::run(args)?,
        Command::Token(args) => token::run(args)?,
        Command::User(args) => user::run(args)?,
        Command::Check(args) => check::run(args)?,
        Command::Init(args) => init::run(args)?,
        Command::Inspect(args) => inspect::run(args)?,
        Command::Classify(args) => classify::run(args)?,
        Command::Rules(args) => return rules::run(args),
        Command::Simulate(args) => simulate::run(args)?,
        Command::Score(args) => score::run(args)?,
        Command::Learn(args) => learn::run(args)?,
        Command::Completions { shell } => {
            // It would panic at a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "roundtable", &mut script);
            io::stdout().write_all(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// `roundtable … | head` is no failure. Every command writes its files before it prints.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
