//! `roundtable demo`: a simulated city through the real pipeline.

use std::io::{self, Write};
use std::path::PathBuf;

use roundtable_config::{Additions, Deployment};
use roundtable_sim::{City, CitySettings};

use crate::{replay, simulate};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder for the city's recordings and the report
    #[arg(long, value_name = "DIR", default_value = "out/demo")]
    out: PathBuf,
}

pub(crate) fn run(Args { out }: Args) -> anyhow::Result<()> {
    let _ = writeln!(io::stderr(), "Simulating a city. Nothing in it is real.");
    let file = simulate::write_city(&City::new(CitySettings::default())?, &out.join("city"))?;
    replay::replay_into(&Deployment::load(Some(&file), Additions::default())?, &out)
}
