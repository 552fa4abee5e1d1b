//! The flags by which posts get their places.

use std::path::PathBuf;

use roundtable_config::MonitoredArea;

#[derive(Clone, clap::Args)]
pub(crate) struct PlaceFlags {
    /// Names of places, for posts with no position: a GeoNames dump, name,lat,lon, or GeoJSON
    #[arg(long, value_name = "PATH")]
    pub(crate) gazetteer: Vec<PathBuf>,
    /// The monitored area in degrees. Posts from or about other places are no evidence
    #[arg(long, value_name = "WEST,SOUTH,EAST,NORTH", allow_hyphen_values = true)]
    pub(crate) area: Option<MonitoredArea>,
}
