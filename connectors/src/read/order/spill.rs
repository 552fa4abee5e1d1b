//! Observations parked on disk, in a nameless file that the system removes even if the process is killed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use roundtable_ontology::Observation;

use super::Stream;
use crate::read::ReadError;
use crate::read::error::Cause;

/// Records, each after its length.
pub(super) struct Run {
    file: BufReader<File>,
    record: Vec<u8>,
}

impl Run {
    pub(super) fn write(mut stream: impl Stream) -> Result<Self, ReadError> {
        let mut file = BufWriter::new(tempfile::tempfile().map_err(failed)?);
        let mut record = Vec::new();
        while let Some(observation) = stream.next()? {
            write_record(&mut file, &observation, &mut record).map_err(failed)?;
        }
        let mut file = file.into_inner().map_err(|error| failed(error.into_error()))?;
        file.rewind().map_err(failed)?;
        Ok(Self { file: BufReader::new(file), record })
    }

    fn read_record(&mut self) -> io::Result<Option<Observation>> {
        if self.file.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut length = [0; 4];
        self.file.read_exact(&mut length)?;
        self.record.resize(u32::from_le_bytes(length) as usize, 0);
        self.file.read_exact(&mut self.record)?;
        Ok(Some(postcard::from_bytes(&self.record).map_err(io::Error::other)?))
    }
}

impl Stream for Run {
    fn next(&mut self) -> Result<Option<Observation>, ReadError> {
        self.read_record().map_err(failed)
    }
}

fn write_record(file: &mut impl Write, observation: &Observation, record: &mut Vec<u8>) -> io::Result<()> {
    record.clear();
    postcard::to_io(observation, &mut *record).map_err(io::Error::other)?;
    file.write_all(&u32::try_from(record.len()).map_err(io::Error::other)?.to_le_bytes())?;
    file.write_all(record)
}

fn failed(error: io::Error) -> ReadError {
    Cause::Sorting(error).in_recording()
}
