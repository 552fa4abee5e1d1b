//! A town of 25 towers in which one thing happens: a crowd gathers at four of them, on the last evening but one.

use std::f64::consts::TAU;
use std::ops::Range;

use crate::folder::Folder;

pub(crate) const HEADER: &str = "time,sensor,value";
/// All that a replay needs but the load and `--out`.
pub(crate) const PLACE: &str = "--sensors towers.csv --timezone UTC";
pub(crate) const CROWD_START: &str = "2024-04-23T18:00:00Z";
pub(crate) const CROWD_END: &str = "2024-04-23T22:00:00Z";
/// Longitude and latitude of a point among the crowded towers.
pub(crate) const CROWD_CENTRE: [f64; 2] = [8.015, 50.009];

const SIDE: usize = 5;
const HOURS: usize = 24 * 24;
const CROWD_HOURS: Range<usize> = 22 * 24 + 18..22 * 24 + 22;
const CROWD_BLOCK: Range<usize> = 1..3;

/// A folder with `towers.csv` and `load.csv`.
pub(crate) fn town() -> Folder {
    let folder = Folder::new();
    let tower = |(row, column): (usize, usize)| {
        format!("t{row}{column},{:.3},{:.3}", 50.0 + 0.006 * row as f64, 8.0 + 0.01 * column as f64)
    };
    folder.write("towers.csv", &table("sensor,lat,lon", &towers().map(tower).collect::<Vec<_>>()));
    folder.write("load.csv", &table(HEADER, &rows()));
    folder
}

/// The hourly load, in time order.
pub(crate) fn rows() -> Vec<String> {
    let readings = (0..HOURS).flat_map(|hour| towers().map(move |tower| (hour, tower)));
    let row = |(index, (hour, (row, column))): (usize, (usize, (usize, usize)))| {
        let rhythm = 1.0 - 0.5 * (TAU * hour as f64 / 24.0).cos();
        let noise = 0.92 + 0.16 * (scramble(index) % 1000) as f64 / 1000.0;
        let crowded =
            CROWD_HOURS.contains(&hour) && CROWD_BLOCK.contains(&row) && CROWD_BLOCK.contains(&column);
        let load = rhythm * noise * if crowded { 2500.0 } else { 500.0 };
        format!("2024-04-{:02}T{:02}:00:00Z,t{row}{column},{load:.0}", 1 + hour / 24, hour % 24)
    };
    readings.enumerate().map(row).collect()
}

pub(crate) fn table(header: &str, rows: &[String]) -> String {
    format!("{header}\n{}\n", rows.join("\n"))
}

/// Replays the town with the load at `path`, and returns `incidents.geojson`, which must hold an incident.
#[track_caller]
pub(crate) fn replay(folder: &Folder, path: &str) -> String {
    folder.run(&format!("replay --cellular {path} {PLACE} --out out"));
    assert!(!folder.incidents("out").is_empty());
    folder.read("out/incidents.geojson")
}

/// A number that looks random and is the same on every machine: the finaliser of SplitMix64.
pub(crate) fn scramble(index: usize) -> u64 {
    let mix = |bits: u64, shift: u32, factor: u64| (bits ^ (bits >> shift)).wrapping_mul(factor);
    mix(mix(mix(index as u64, 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb), 31, 1)
}

fn towers() -> impl Iterator<Item = (usize, usize)> {
    (0..SIDE * SIDE).map(|tower| (tower / SIDE, tower % SIDE))
}
