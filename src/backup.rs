//! `roundtable backup`: a copy of a data folder, while its service runs.

use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The service's data folder
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// A new folder for the copy. To restore it, give it to `serve` as its data folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Leave out the agents' files, which hold raw data and baselines
    #[arg(long)]
    without_sources: bool,
}

pub(crate) fn run(Args { data, out, without_sources }: Args) -> anyhow::Result<()> {
    let bytes = roundtable_runtime::backup(&data, &out, !without_sources)?;
    writeln!(io::stdout(), "Copied {} to {}", indicatif::HumanBytes(bytes), out.display())?;
    Ok(())
}
