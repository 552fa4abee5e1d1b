//! `roundtable user`: the people who log in. It works before and beside a running service.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::path::PathBuf;

use anyhow::Context;
use roundtable_runtime::Role;

use crate::token::{Data, OPERATOR};

/// More than any password that is accepted, so that an endless file is refused and not read.
const MAX_LINE_BYTES: u64 = 1 << 16;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add a user. The password is the first line of stdin or of a file
    Add {
        #[command(flatten)]
        user: User,
        /// viewer, expert or admin
        #[arg(long)]
        role: Role,
        #[command(flatten)]
        password: NewPassword,
    },
    /// List the users
    List {
        #[command(flatten)]
        data: Data,
    },
    /// Remove a user, and end their sessions
    Remove {
        #[command(flatten)]
        user: User,
    },
    /// Set a user's password, and end their sessions
    Password {
        #[command(flatten)]
        user: User,
        #[command(flatten)]
        password: NewPassword,
    },
    /// Print the path of a link that logs a user in, once
    Link {
        #[command(flatten)]
        user: User,
    },
}

#[derive(clap::Args)]
struct User {
    #[command(flatten)]
    data: Data,
    /// The name with which they log in
    #[arg(long)]
    name: String,
}

/// Never an argument, since other users of the machine can see those.
#[derive(clap::Args)]
struct NewPassword {
    /// Read the password from this file, and not from stdin
    #[arg(long, value_name = "PATH")]
    password_file: Option<PathBuf>,
}

impl NewPassword {
    fn read(&self) -> anyhow::Result<String> {
        let source: Box<dyn Read> = match &self.password_file {
            Some(path) => {
                Box::new(File::open(path).with_context(|| format!("cannot read {}", path.display()))?)
            }
            None => {
                if io::stdin().is_terminal() {
                    write!(io::stderr(), "Password (it shows as you type): ")?;
                }
                Box::new(io::stdin())
            }
        };
        let mut line = String::new();
        BufReader::new(source.take(MAX_LINE_BYTES))
            .read_line(&mut line)
            .context("cannot read the password")?;
        Ok(line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let mut out = io::stdout().lock();
    match args.command {
        Command::Add { user: User { data, name }, role, password } => {
            data.open_or_create()?.add_user(OPERATOR, &name, role, &password.read()?)?;
            writeln!(out, "{name} can log in as {role}.")?;
        }
        Command::List { data } => {
            let users = data.open()?.users()?;
            writeln!(out, "{:6}  {:24}  NAME", "ROLE", "CREATED")?;
            for user in users {
                writeln!(out, "{:6}  {:24}  {}", user.role, user.created_at, user.name)?;
            }
        }
        Command::Remove { user: User { data, name } } => {
            data.open()?.remove_user(OPERATOR, &name)?;
            writeln!(out, "{name} is removed.")?;
        }
        Command::Password { user: User { data, name }, password } => {
            data.open()?.set_password(OPERATOR, &name, &password.read()?)?;
            writeln!(out, "{name} has a new password.")?;
        }
        Command::Link { user: User { data, name } } => {
            let store = data.open()?;
            let code = store.create_login_link(OPERATOR, &name, store.user(&name)?.role)?;
            writeln!(out, "{}", roundtable_server::login_path(&code))?;
        }
    }
    Ok(())
}
