//! Files made on the spot, and short ways to read them.

use std::io::Write;
use std::path::PathBuf;

use flate2::{Compression, write::GzEncoder};
use jiff::tz::TimeZone;
use roundtable_connectors::read::{FileSummary, Hints, Kind, Order, ReadError, Reader, Recording};
use roundtable_ontology::Observation;
use tempfile::TempDir;

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }

    pub(crate) fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }
}

pub(crate) fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// Reads local times in Berlin.
pub(crate) fn reader(kind: Kind) -> Reader {
    Reader::new(kind).in_zone(TimeZone::get("Europe/Berlin").ok())
}

/// What `[source.read]` may say, as JSON.
pub(crate) fn hints(settings: serde_json::Value) -> Hints {
    serde_json::from_value(settings).unwrap()
}

pub(crate) fn hinted(kind: Kind, settings: serde_json::Value) -> Reader {
    reader(kind).with_hints(hints(settings))
}

pub(crate) fn open(kind: Kind, paths: &[PathBuf], order: Order) -> Result<Recording, ReadError> {
    reader(kind).open(paths, order)
}

pub(crate) fn read(
    kind: Kind,
    content: impl AsRef<[u8]>,
) -> Result<(Vec<Observation>, FileSummary), ReadError> {
    read_with(&reader(kind), content)
}

pub(crate) fn read_with(
    reader: &Reader,
    content: impl AsRef<[u8]>,
) -> Result<(Vec<Observation>, FileSummary), ReadError> {
    let folder = Folder::new();
    let mut recording = reader.open(&[folder.file("input", content)], Order::Presumed)?;
    let observations = recording.by_ref().collect::<Result<_, _>>()?;
    Ok((observations, recording.summaries().remove(0)))
}

/// Each reading as `time sensor value`, from a file in which no row may be skipped.
pub(crate) fn series(content: impl AsRef<[u8]>) -> Vec<String> {
    series_with(&reader(Kind::Series), content)
}

#[track_caller]
pub(crate) fn series_with(reader: &Reader, content: impl AsRef<[u8]>) -> Vec<String> {
    let (observations, summary) = read_with(reader, content).unwrap();
    assert_eq!(summary.examples, []);
    shown(observations)
}

pub(crate) fn shown(readings: Vec<Observation>) -> Vec<String> {
    let show = |observation| match observation {
        Observation::Reading(it) => format!("{} {} {}", it.time, it.sensor, it.value),
        other => panic!("{other:?} is no reading"),
    };
    readings.into_iter().map(show).collect()
}

#[track_caller]
pub(crate) fn assert_refused<T>(result: Result<T, ReadError>, parts: &[&str]) {
    let message = result.err().unwrap().to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}
