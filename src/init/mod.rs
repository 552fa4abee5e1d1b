//! `roundtable init`: a deployment from sample files.
//!
//! Each file is tried with the readers that every command uses ([`sample`]), what they make of it is put together
//! ([`draft`]), and that is written as a deployment file ([`text`]) and told to the user ([`report`]).

mod draft;
mod paths;
mod report;
mod sample;
mod series;
mod settings;
mod survey;
mod text;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use roundtable_config::{Additions, Deployment};

use self::draft::Draft;
use self::sample::Samples;
use self::settings::Given;
use crate::warn::warn;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Recordings, sensors' positions, holidays, a gazetteer, boundaries: files or folders, in any order
    #[arg(value_name = "FILES", required = true)]
    files: Vec<PathBuf>,
    /// The deployment file to write
    #[arg(long, value_name = "FILE", default_value = "roundtable.toml")]
    out: PathBuf,
    /// Replace that file if it exists
    #[arg(long)]
    force: bool,
    /// What the deployment is called, as on the dashboard
    #[arg(long, value_name = "NAME", default_value = "My city")]
    name: String,
    #[command(flatten)]
    given: Given,
}

pub(crate) fn run(Args { files, out, force, name, given }: Args) -> anyhow::Result<()> {
    if !force && out.symlink_metadata().is_ok() {
        return Err(exists(&out));
    }
    let draft = Draft::new(name, &given, Samples::of(&files, &given)?);
    if draft.sources.is_empty() && draft.references.is_empty() {
        bail!("nothing was recognised, so nothing was written{}", report::left_out(&draft).trim_end());
    }

    let folder = out.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let folder = fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
    let folder = folder.with_context(|| format!("cannot write {}", out.display()))?;
    write(&out, &text::deployment(&draft, &folder), force)?;

    let loaded = Deployment::load(Some(&out), Additions::default());
    let mut stdout = io::stdout().lock();
    stdout.write_all(report::findings(&draft).as_bytes())?;
    // Files that are each sound may still contradict each other.
    let deployment = loaded.with_context(|| format!("{} was written, but needs mending", out.display()))?;
    deployment.doubt_of_place().iter().for_each(|doubt| warn(doubt));
    Ok(stdout.write_all(report::next_steps(&draft, &out).as_bytes())?)
}

fn write(path: &Path, text: &str, force: bool) -> anyhow::Result<()> {
    let file = if force { File::create(path) } else { File::create_new(path) };
    file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => exists(path),
        _ => anyhow!("cannot write {}: {error}", path.display()),
    })
}

fn exists(path: &Path) -> anyhow::Error {
    anyhow!("{} exists; name another file with --out, or replace it with --force", path.display())
}
