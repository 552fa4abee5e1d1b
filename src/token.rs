//! `roundtable token`: bearer tokens for programs. It works before and beside a running service.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::ensure;
use roundtable_runtime::{Role, Store};

/// Who the audit trail says did it. No account can bear this name.
pub(crate) const OPERATOR: &str = "(command line)";

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a new token. It cannot be shown again
    Create {
        #[command(flatten)]
        data: Data,
        /// viewer, expert, admin or agent
        #[arg(long)]
        role: Role,
        /// Who uses it. An agent reports under this name
        #[arg(long)]
        name: String,
    },
    /// List the tokens, without their secrets
    List {
        #[command(flatten)]
        data: Data,
    },
    /// Revoke tokens, at once
    #[command(group = clap::ArgGroup::new("which").required(true))]
    Revoke {
        #[command(flatten)]
        data: Data,
        /// The token with this id, as `list` shows it
        #[arg(long, group = "which")]
        id: Option<u32>,
        /// Every token of this name
        #[arg(long, group = "which")]
        name: Option<String>,
    },
}

#[derive(clap::Args)]
pub(crate) struct Data {
    /// The service's data folder
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
}

impl Data {
    pub(crate) fn open_or_create(&self) -> anyhow::Result<Store> {
        Ok(Store::open(&self.data)?)
    }

    /// A mistyped folder must not look like one with no accounts.
    pub(crate) fn open(&self) -> anyhow::Result<Store> {
        ensure!(self.data.is_dir(), "there is no data folder {}", self.data.display());
        self.open_or_create()
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let mut out = io::stdout().lock();
    match args.command {
        Command::Create { data, role, name } => {
            let (_, secret) = data.open_or_create()?.create_token(OPERATOR, &name, role)?;
            writeln!(out, "{}", secret.expose())?;
        }
        Command::List { data } => {
            let tokens = data.open()?.tokens()?;
            writeln!(out, "{:>4}  {:6}  {:24}  {:24}  NAME", "ID", "ROLE", "CREATED", "REVOKED")?;
            for token in tokens {
                let revoked = token.revoked_at.map_or_else(|| "-".to_owned(), |at| at.to_string());
                let (id, role, created, name) = (token.id, token.role, token.created_at, token.name);
                writeln!(out, "{id:>4}  {role:6}  {created:24}  {revoked:24}  {name}")?;
            }
        }
        Command::Revoke { data, id, name } => {
            let store = data.open()?;
            let mut tokens = store.tokens()?;
            tokens.retain(|token| Some(token.id) == id || Some(token.name.as_str()) == name.as_deref());
            ensure!(!tokens.is_empty(), "there is no such token; `roundtable token list` shows all");
            tokens.iter().try_for_each(|token| store.revoke_token(OPERATOR, token.id))?;
            for token in tokens {
                writeln!(out, "Token {} of {} is revoked.", token.id, token.name)?;
            }
        }
    }
    Ok(())
}
