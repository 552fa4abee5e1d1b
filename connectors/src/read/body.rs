//! Records that were pushed to an agent, read as forgivingly as a file.

use std::io::Read;
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use jiff::tz::TimeZone;
use roundtable_ontology::{Name, Observation};

use super::error::Cause;
use super::file::{Context, FileReader};
use super::text::{GZIP_MAGIC, Origin};
use super::{FileSummary, Kind, Progress, ReadError};

/// The most that a gzipped body may unpack to: about a million rows, all of which are held in memory.
pub const MAX_UNPACKED_BYTES: usize = 64 << 20;

/// The observations in `bytes`, in the order written, and the account of its rows. Readings of other sensors
/// than `sensors` are skipped and counted. A body with no rows is sound: a feed may have nothing new.
pub fn body(
    kind: Kind,
    bytes: &[u8],
    zone: Option<&TimeZone>,
    sensors: impl IntoIterator<Item = Name>,
) -> Result<(Vec<Observation>, FileSummary), ReadError> {
    let known_sensors = (kind == Kind::Series).then(|| Arc::new(sensors.into_iter().collect()));
    let context = Context { kind, zone: zone.cloned(), known_sensors, progress: Progress::default() };
    match read(bytes, &context) {
        Err(Cause::Empty) => Ok(Default::default()),
        outcome => outcome.map_err(Cause::in_recording),
    }
}

fn read(bytes: &[u8], context: &Context) -> Result<(Vec<Observation>, FileSummary), Cause> {
    let mut reader = FileReader::from_origin(Origin::Memory(unpack(bytes)?), context, false)?;
    let observations = std::iter::from_fn(|| reader.next_good().transpose()).collect::<Result<_, _>>()?;
    Ok((observations, reader.summary().clone()))
}

fn unpack(bytes: &[u8]) -> Result<Arc<[u8]>, Cause> {
    if !bytes.starts_with(GZIP_MAGIC) {
        return Ok(bytes.into());
    }
    let mut unpacked = Vec::new();
    let mut decoder = MultiGzDecoder::new(bytes).take(MAX_UNPACKED_BYTES as u64 + 1);
    decoder
        .read_to_end(&mut unpacked)
        .map_err(|error| Cause::Gzip { line: memchr::memchr_iter(b'\n', &unpacked).count() as u64, error })?;
    if unpacked.len() > MAX_UNPACKED_BYTES {
        Err(Cause::TooLarge(MAX_UNPACKED_BYTES >> 20))
    } else if unpacked.starts_with(GZIP_MAGIC) {
        Err(Cause::Format("gzipped twice"))
    } else {
        Ok(unpacked.into())
    }
}
