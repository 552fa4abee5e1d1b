//! A list of stations as the live feed needs it. Its sensors get the names that they have in files.

use roundtable_ontology::{Name, Point, Span, Timestamp};

use super::LEVEL;
use super::station::{Entry, Station, Stations};
use crate::read::error::{Cause, Fault};
use crate::read::text::{Origin, scalar};
use crate::read::{Progress, ReadError, Reader};

/// A station that measures a water level.
pub(crate) struct Gauge {
    pub(crate) uuid: String,
    pub(crate) sensor: Name,
    /// All that the API knows it by.
    pub(crate) ids: [String; 3],
    pub(crate) point: Option<Point>,
    /// The time between its readings, if that is stated.
    pub(crate) step: Option<Span>,
    pub(crate) current: Option<(Timestamp, Option<f64>)>,
}

/// Each gauge in a list of stations, or why a station cannot be read.
pub(crate) fn gauges(body: Vec<u8>, reader: &Reader) -> Result<Vec<Result<Gauge, String>>, ReadError> {
    let read = || {
        let mut stations = Stations::open(&Origin::Memory(body.into()), &reader.hints, Progress::default())?;
        let mut gauges = Vec::new();
        while let Some((line, entry)) = stations.next()? {
            let found = entry.and_then(|entry| match entry {
                Entry::Station(station) => {
                    Ok(gauge(stations.name(&station, reader.known_sensors.as_deref())?, station))
                }
                Entry::Series(_) => Ok(None),
            });
            match found {
                Ok(gauge) => gauges.extend(gauge.map(Ok)),
                Err(Fault::Missing | Fault::Unrelated) => {}
                Err(Fault::Bad(reason)) => gauges.push(Err(reason)),
                Err(Fault::Fatal(reason)) => return Err(Cause::Line { line, reason }),
            }
        }
        Ok(gauges)
    };
    read().map_err(Cause::in_recording)
}

fn gauge(sensor: Name, station: Station) -> Option<Gauge> {
    let levels = station.timeseries.iter().find(|series| series.shortname == LEVEL)?;
    let point =
        station.latitude.zip(station.longitude).and_then(|(lat, lon)| Point::from_lat_lon(lat, lon).ok());
    let number = scalar(&station.number).unwrap_or_default().to_string();
    Some(Gauge {
        sensor,
        point: point.filter(|point| !point.is_null_island()),
        step: levels.equidistance.as_i64().map(Span::minutes),
        current: levels
            .current_measurement
            .as_ref()
            .and_then(|it| Some((it.timestamp.parse().ok()?, it.value))),
        ids: [station.uuid.clone(), number, station.shortname],
        uuid: station.uuid,
    })
}
