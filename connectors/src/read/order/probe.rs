//! What the start of a file says about its order.

use std::path::PathBuf;

use roundtable_ontology::{Name, Observation, Span, Timestamp};

use crate::read::error::Cause;
use crate::read::file::FileReader;
use crate::read::{Kind, Progress, ReadError, Reader, paths};

/// Enough to see a pattern, and few enough to look at thousands of files in seconds.
const SAMPLE: usize = 2048;
/// Live feeds deliver rows this late as a matter of course.
const USUAL_LATENESS: Span = Span::minutes(5);

/// A file that has been found readable, and closed again.
pub(in crate::read) struct Probed {
    pub(in crate::read) path: PathBuf,
    pub(in crate::read) bytes: u64,
    /// The earliest time near its start.
    pub(in crate::read) start: Timestamp,
    pub(in crate::read) in_order: bool,
    pub(in crate::read) newest_first: bool,
}

/// Probes each file at or below `paths`.
pub(in crate::read) fn probe_all(paths: &[PathBuf], reader: &Reader) -> Result<Vec<Probed>, ReadError> {
    // A file's order shows in all its rows, and the probe must not read on in search of a known sensor.
    let any_sensor = Reader { known_sensors: None, ..reader.clone() };
    let (mut files, mut blank) = (Vec::new(), None);
    for path in paths::files(paths)? {
        // Among a folder's snapshots of a feed, some are from a failed request or from the dead of night.
        let is_snapshot = reader.kind == Kind::Vehicles && !paths.contains(&path);
        match probe(path, &any_sensor) {
            Err(error) if is_snapshot && error.is_blank() => blank = blank.or(Some(error)),
            probed => files.push(probed?),
        }
    }
    blank.filter(|_| files.is_empty()).map_or(Ok(files), Err)
}

/// A wrong guess costs time, never a row: sorting is always right, and the reorder buffer notices disorder.
fn probe(path: PathBuf, reader: &Reader) -> Result<Probed, ReadError> {
    let bytes = path.metadata().map_err(|error| Cause::Io(error).in_file(&path))?.len();
    let mut file =
        FileReader::open(&path, &Reader { progress: Progress::default(), ..reader.clone() }, false)?;
    let mut times = Vec::new();
    let (mut subject, mut changes_of_subject) = (None, 0);
    while times.len() < SAMPLE
        && let Some(observation) = file.next()?
    {
        times.push(observation.time());
        let next = subject_of(observation);
        changes_of_subject += usize::from(subject.replace(next.clone()).is_some_and(|last| last != next));
    }

    let steps = |forward: fn(&Timestamp, &Timestamp) -> bool| {
        times.iter().zip(times.iter().skip(1)).filter(|(a, b)| forward(a, b)).count()
    };
    let newest_first = steps(Timestamp::gt) > 2 * steps(Timestamp::lt);
    // One sensor throughout is how a long file looks that is sorted by sensor.
    let by_subject = times.len() == SAMPLE && changes_of_subject == 0;
    let start = times.iter().min().copied().unwrap_or(Timestamp::MIN);
    let in_order = !newest_first && !by_subject && !jumps_back(&times, start);
    Ok(Probed { path, bytes, start, in_order, newest_first })
}

fn subject_of(observation: Observation) -> Name {
    match observation {
        Observation::Reading(reading) => reading.sensor,
        Observation::Position(position) => position.vehicle,
        Observation::Post(post) => post.id,
        Observation::Delay(delay) => delay.trip,
        Observation::Deletion(deletion) => deletion.id,
        Observation::Alert(alert) => alert.identifier,
    }
}

/// Whether some row is late by a good part of all the time that the sample covers.
fn jumps_back(times: &[Timestamp], start: Timestamp) -> bool {
    let (mut latest, mut lateness) = (start, Span::ZERO);
    for &time in times {
        latest = latest.max(time);
        lateness = lateness.max(latest - time);
    }
    lateness > USUAL_LATENESS.max((latest - start) * 0.5)
}
