//! GTFS-Realtime: vehicles' positions and trips' delays, as Protocol Buffers. Entities count as its lines.

mod entity;
mod frames;
mod messages;

use std::io::{self, ErrorKind};

use prost::Message;
use roundtable_ontology::Timestamp;

use self::frames::{Frame, Frames, MAX_ENTITY_BYTES};
use self::messages::{FeedEntity, FeedHeader};
use super::snapshot::{Part, Parts, Snapshot, epoch};
use super::{Format, Opening, Records};
use crate::read::Kind;
use crate::read::error::{Cause, Fault};
use crate::read::text::{Head, Origin, Stream};

pub(super) const FORMAT: Format = Format {
    name: "GTFS-Realtime",
    // Alerts are only let in to be told why its alerts are none.
    kinds: &[Kind::Vehicles, Kind::Alerts],
    recognises,
    open,
};

/// Protocol Buffers have no signature, but every encoder starts with the header, and that with the version.
fn recognises(head: &Head) -> bool {
    let is_version = |text: &[u8]| text.len() <= 16 && text.first().is_some_and(u8::is_ascii_digit);
    // Text could be skipped as unknown fields until something in it looks like a header.
    matches!(head.bytes.first(), Some(0x0a | 0x12))
        && match Frames::new(head.bytes.as_slice()).next() {
            Ok(Some(Frame::Header(bytes))) => {
                FeedHeader::decode(bytes).is_ok_and(|it| is_version(&it.version))
            }
            Ok(Some(Frame::Entity(bytes))) => {
                FeedEntity::decode(bytes).is_ok_and(|it| it.vehicle.is_some() || it.trip_update.is_some())
            }
            _ => false,
        }
}

fn open(Opening { origin, reader, .. }: Opening) -> Result<Box<dyn Records>, Cause> {
    if reader.kind == Kind::Alerts {
        let format = "GTFS-Realtime, whose service alerts are for passengers";
        return Err(Cause::OtherKind { format, wanted: "official warnings" });
    }
    Ok(Box::new(Snapshot::new(Feed {
        frames: Some(Frames::new(origin.open_raw(reader.progress.clone())?)),
        swapped: reader.hints.swap_lat_lon == Some(true),
        is_file: matches!(origin, Origin::File(_)),
        written: None,
        second: None,
        entities: 0,
        service_alerts: 0,
        deleted: 0,
    })))
}

struct Feed {
    /// None after the place at which it is cut off.
    frames: Option<Frames<Stream>>,
    swapped: bool,
    /// A file that is cut off is all that there is, but an answer can be asked for again.
    is_file: bool,
    written: Option<Timestamp>,
    /// The rest of an entity that has both a position and a trip update, as it should not.
    second: Option<Part>,
    entities: u64,
    service_alerts: u64,
    deleted: u64,
}

impl Parts for Feed {
    fn next(&mut self) -> Result<Option<Part>, Cause> {
        if let Some(part) = self.second.take() {
            return Ok(Some(part));
        }
        while let Some(frames) = &mut self.frames {
            let entity = match frames.next() {
                Ok(None) => break,
                Ok(Some(Frame::Header(bytes))) => {
                    self.written = FeedHeader::decode(bytes).ok().and_then(|header| epoch(header.timestamp));
                    return Ok(Some(Part::Written(self.written)));
                }
                Ok(Some(Frame::Entity(bytes))) => FeedEntity::decode(bytes).map_err(|_| "is damaged".into()),
                Ok(Some(Frame::TooLarge)) => Err(format!("is larger than {} MiB", MAX_ENTITY_BYTES >> 20)),
                Err(error) if self.is_file && error.kind() == ErrorKind::UnexpectedEof => {
                    self.frames = None;
                    Err("is cut off".into())
                }
                Err(error) => return Err(self.blame(error)),
            };
            self.entities += 1;
            let part = entity.map(|entity| self.unpack(entity)).unwrap_or_else(|what| {
                Some(Part::Entry(self.entities, Err(Fault::Bad(format!("the entity {what}")))))
            });
            if part.is_some() {
                return Ok(part);
            }
        }
        let only_alerts = self.service_alerts > 0 && self.service_alerts + self.deleted == self.entities;
        if only_alerts { Err(Cause::ServiceAlerts) } else { Ok(None) }
    }

    fn notes(&self) -> Vec<String> {
        let counts = [("service alerts", self.service_alerts), ("deleted entities", self.deleted)];
        counts
            .iter()
            .filter(|(_, count)| *count > 0)
            .map(|(what, n)| format!("{what} passed over: {n}"))
            .collect()
    }
}

impl Feed {
    fn unpack(
        &mut self,
        FeedEntity { id, is_deleted, trip_update, vehicle, alert }: FeedEntity,
    ) -> Option<Part> {
        if is_deleted {
            self.deleted += 1;
            return None;
        }
        let vehicle = vehicle.map(|message| entity::vehicle(message, &id, self.swapped));
        let trip = trip_update.map(|message| entity::trip(message, &id, self.written));
        let mut parts = vehicle.into_iter().chain(trip).map(|entry| Part::Entry(self.entities, entry));
        let first = parts.next();
        self.second = parts.next();
        self.service_alerts += u64::from(first.is_none() && alert.is_some());
        first
    }

    fn blame(&self, error: io::Error) -> Cause {
        match error.raw_os_error() {
            Some(_) => Cause::Io(error),
            None => Cause::Malformed(format!(
                "the feed is damaged or cut off after entity {} ({error}); fetch it again, and save it as binary",
                self.entities
            )),
        }
    }
}
