//! Records that were pushed to an agent, read as forgivingly as a file.

use std::io::Read;
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use roundtable_ontology::Observation;

use super::error::Cause;
use super::file::FileReader;
use super::text::{GZIP_MAGIC, Origin};
use super::{FileSummary, ReadError, Reader};

/// The most that a gzipped body may unpack to: about a million rows, all of which are held in memory.
pub const MAX_UNPACKED_BYTES: usize = 64 << 20;

pub(super) fn read(bytes: &[u8], reader: &Reader) -> Result<(Vec<Observation>, FileSummary), ReadError> {
    match read_all(bytes, reader) {
        Err(Cause::Empty) => Ok(Default::default()),
        outcome => outcome.map_err(Cause::in_recording),
    }
}

fn read_all(bytes: &[u8], reader: &Reader) -> Result<(Vec<Observation>, FileSummary), Cause> {
    let mut file = FileReader::from_origin(Origin::Memory(unpack(bytes)?), reader, false)?;
    let observations = std::iter::from_fn(|| file.next_good().transpose()).collect::<Result<_, _>>()?;
    Ok((observations, file.summary().clone()))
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
