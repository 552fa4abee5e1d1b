//! Observations parked on disk, in a nameless file that the system removes even if the process is killed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use roundtable_ontology::{Metres, Name, Observation, Point, Position, Post, Reading, Timestamp};
use serde::{Deserialize, Serialize};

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
        Ok(Some(postcard::from_bytes::<Stored>(&self.record).map_err(io::Error::other)?.into()))
    }
}

impl Stream for Run {
    fn next(&mut self) -> Result<Option<Observation>, ReadError> {
        self.read_record().map_err(failed)
    }
}

fn write_record(file: &mut impl Write, observation: &Observation, record: &mut Vec<u8>) -> io::Result<()> {
    record.clear();
    postcard::to_io(&Stored::from(observation), &mut *record).map_err(io::Error::other)?;
    file.write_all(&u32::try_from(record.len()).map_err(io::Error::other)?.to_le_bytes())?;
    file.write_all(record)
}

fn failed(error: io::Error) -> ReadError {
    Cause::Sorting(error).in_recording()
}

/// An observation in plain values, which come back bit for bit.
#[derive(Serialize, Deserialize)]
enum Stored<'a> {
    Reading(i64, &'a str, f64),
    Position(i64, &'a str, Option<&'a str>, [f64; 2], Option<f64>, Option<f64>),
    Post(i64, &'a str, &'a str, &'a str, Option<[f64; 2]>, f64),
}

impl<'a> From<&'a Observation> for Stored<'a> {
    fn from(observation: &'a Observation) -> Self {
        let time = observation.time().millis();
        let degrees = |point: Point| [point.lat(), point.lon()];
        match observation {
            Observation::Reading(it) => Self::Reading(time, &it.sensor, it.value),
            Observation::Position(it) => Self::Position(
                time,
                &it.vehicle,
                it.line.as_deref(),
                degrees(it.point),
                it.delay_s,
                it.speed_mps,
            ),
            Observation::Post(it) => {
                Self::Post(time, &it.id, &it.author, &it.text, it.point.map(degrees), it.radius.0)
            }
        }
    }
}

impl From<Stored<'_>> for Observation {
    fn from(stored: Stored) -> Self {
        let point = |[lat, lon]: [f64; 2]| Point::wrapping(lat, lon);
        match stored {
            Stored::Reading(time, sensor, value) => {
                Self::Reading(Reading { time: Timestamp::from_millis(time), sensor: sensor.into(), value })
            }
            Stored::Position(time, vehicle, line, degrees, delay_s, speed_mps) => Self::Position(Position {
                time: Timestamp::from_millis(time),
                vehicle: vehicle.into(),
                line: line.map(Name::new),
                point: point(degrees),
                delay_s,
                speed_mps,
            }),
            Stored::Post(time, id, author, text, degrees, radius) => Self::Post(Post {
                time: Timestamp::from_millis(time),
                id: id.into(),
                author: author.into(),
                text: text.into(),
                point: degrees.map(point),
                radius: Metres(radius),
            }),
        }
    }
}
