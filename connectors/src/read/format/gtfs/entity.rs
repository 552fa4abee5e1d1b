//! From an entity's messages to what they say of a vehicle or a trip.

use roundtable_ontology::{Name, Timestamp};

use super::messages::{
    StopTimeEvent, StopTimeUpdate, TripDescriptor, TripUpdate, VehicleDescriptor, VehiclePosition,
};
use crate::read::error::Fault;
use crate::read::format::snapshot::{self, Undated, epoch};
use crate::read::text::decode;
use crate::read::{Record, TripStatus, VehicleStatus};

pub(super) fn vehicle(message: VehiclePosition, entity: &[u8], swapped: bool) -> Result<Undated, Fault> {
    let (trip, line) = message.trip.as_ref().map(trip_and_line).unwrap_or_default();
    // Some feeds number their entities afresh in each snapshot, so the trip is the better stand-in.
    let vehicle = message.vehicle.as_ref().and_then(vehicle_name).or_else(|| trip.clone());
    let vehicle =
        vehicle.or_else(|| name(entity)).ok_or_else(|| Fault::Bad("the vehicle has no id".into()))?;
    let position = message.position.unwrap_or_default();
    let degrees = |value: Option<f32>| value.map(|value| widened(value, 1e7));
    let point = snapshot::point(degrees(position.latitude), degrees(position.longitude), swapped)?;
    let speed_mps = position.speed.and_then(|speed| snapshot::speed(widened(speed, 1e4)));
    Ok(Undated::new(epoch(message.timestamp), move |stamp| {
        let (operator, delay_s) = (None, None);
        Record::Vehicle(VehicleStatus { stamp, vehicle, operator, line, trip, point, delay_s, speed_mps })
    }))
}

pub(super) fn trip(message: TripUpdate, entity: &[u8], written: Option<Timestamp>) -> Result<Undated, Fault> {
    let (trip, line) = message.trip.as_ref().map(trip_and_line).unwrap_or_default();
    let vehicle = message.vehicle.as_ref().and_then(vehicle_name);
    let trip = trip.or_else(|| vehicle.clone()).or_else(|| name(entity));
    let trip = trip.ok_or_else(|| Fault::Bad("the trip has no id".into()))?;
    let own_time = epoch(message.timestamp);
    let delay_s = present_delay(&message, own_time.or(written));
    Ok(Undated::new(own_time, move |stamp| Record::Trip(TripStatus { stamp, trip, vehicle, line, delay_s })))
}

/// The trip's own figure, or else that of its next stop.
///
/// Where no stop is known to lie ahead it is the last one's. Feeds may keep the stops that were passed, and the
/// first one's delay would then never change.
fn present_delay(update: &TripUpdate, now: Option<Timestamp>) -> Option<f64> {
    let relationship = update.trip.as_ref().map(|trip| trip.schedule_relationship);
    if matches!(relationship, Some(TripDescriptor::CANCELED | TripDescriptor::DELETED)) {
        return None;
    }
    let served = update.stops.iter().filter(|stop| {
        !matches!(stop.schedule_relationship, StopTimeUpdate::SKIPPED | StopTimeUpdate::NO_DATA)
    });
    let events = served.flat_map(|stop| [&stop.arrival, &stop.departure]).flatten();
    let mut delays = events.filter_map(|event| Some((instant(event.time), event_delay(event)?)));
    let next = delays.clone().find(|&(time, _)| time.is_some() && time >= now);
    update.delay.map(f64::from).or_else(|| Some(next.or_else(|| delays.next_back())?.1))
}

fn event_delay(event: &StopTimeEvent) -> Option<f64> {
    let by_times = || Some((instant(event.time)? - instant(event.scheduled_time)?).as_seconds());
    event.delay.map(f64::from).or_else(by_times)
}

fn instant(number: i64) -> Option<Timestamp> {
    epoch(number.try_into().ok()?)
}

/// A trip with no id is known by its route, direction and start.
fn trip_and_line(trip: &TripDescriptor) -> (Option<Name>, Option<Name>) {
    let line = name(&trip.route_id);
    let described =
        || Some(format!("{}/{}/{}", line.as_ref()?, trip.direction_id, name(&trip.start_time)?).into());
    (name(&trip.trip_id).or_else(described), line)
}

fn vehicle_name(vehicle: &VehicleDescriptor) -> Option<Name> {
    [&vehicle.id, &vehicle.label, &vehicle.license_plate].into_iter().find_map(|text| name(text))
}

fn name(bytes: &[u8]) -> Option<Name> {
    snapshot::name(&decode(bytes))
}

/// Rounds to one part in `parts`, since the digits that widening adds mean nothing.
fn widened(value: f32, parts: f64) -> f64 {
    (f64::from(value) * parts).round() / parts
}
