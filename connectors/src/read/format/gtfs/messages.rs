//! The fields of GTFS-Realtime that are used, under the specification's numbers. All others are skipped.
//!
//! Text is declared as bytes, since one label in Latin-1 would otherwise spoil its entity. What the specification
//! requires is optional here, so that absent is never taken for zero.

use prost::Message;

#[derive(Message)]
pub(super) struct FeedHeader {
    #[prost(bytes, tag = 1)]
    pub(super) version: Vec<u8>,
    #[prost(uint64, tag = 3)]
    pub(super) timestamp: u64,
}

#[derive(Message)]
pub(super) struct FeedEntity {
    #[prost(bytes, tag = 1)]
    pub(super) id: Vec<u8>,
    #[prost(bool, tag = 2)]
    pub(super) is_deleted: bool,
    #[prost(message, tag = 3)]
    pub(super) trip_update: Option<TripUpdate>,
    #[prost(message, tag = 4)]
    pub(super) vehicle: Option<VehiclePosition>,
    #[prost(message, tag = 5)]
    pub(super) alert: Option<ServiceAlert>,
}

#[derive(Message)]
pub(super) struct ServiceAlert {}

#[derive(Message)]
pub(super) struct VehiclePosition {
    #[prost(message, tag = 1)]
    pub(super) trip: Option<TripDescriptor>,
    #[prost(message, tag = 2)]
    pub(super) position: Option<Position>,
    #[prost(uint64, tag = 5)]
    pub(super) timestamp: u64,
    #[prost(message, tag = 8)]
    pub(super) vehicle: Option<VehicleDescriptor>,
}

#[derive(Message)]
pub(super) struct Position {
    #[prost(float, optional, tag = 1)]
    pub(super) latitude: Option<f32>,
    #[prost(float, optional, tag = 2)]
    pub(super) longitude: Option<f32>,
    /// Metres a second.
    #[prost(float, optional, tag = 5)]
    pub(super) speed: Option<f32>,
}

#[derive(Message)]
pub(super) struct TripUpdate {
    #[prost(message, tag = 1)]
    pub(super) trip: Option<TripDescriptor>,
    #[prost(message, repeated, tag = 2)]
    pub(super) stops: Vec<StopTimeUpdate>,
    #[prost(message, tag = 3)]
    pub(super) vehicle: Option<VehicleDescriptor>,
    #[prost(uint64, tag = 4)]
    pub(super) timestamp: u64,
    #[prost(int32, optional, tag = 5)]
    pub(super) delay: Option<i32>,
}

#[derive(Message)]
pub(super) struct StopTimeUpdate {
    #[prost(message, tag = 2)]
    pub(super) arrival: Option<StopTimeEvent>,
    #[prost(message, tag = 3)]
    pub(super) departure: Option<StopTimeEvent>,
    #[prost(int32, tag = 5)]
    pub(super) schedule_relationship: i32,
}

impl StopTimeUpdate {
    pub(super) const SKIPPED: i32 = 1;
    pub(super) const NO_DATA: i32 = 2;
}

#[derive(Message)]
pub(super) struct StopTimeEvent {
    #[prost(int32, optional, tag = 1)]
    pub(super) delay: Option<i32>,
    #[prost(int64, tag = 2)]
    pub(super) time: i64,
    #[prost(int64, tag = 4)]
    pub(super) scheduled_time: i64,
}

#[derive(Message)]
pub(super) struct TripDescriptor {
    #[prost(bytes, tag = 1)]
    pub(super) trip_id: Vec<u8>,
    #[prost(bytes, tag = 2)]
    pub(super) start_time: Vec<u8>,
    #[prost(int32, tag = 4)]
    pub(super) schedule_relationship: i32,
    #[prost(bytes, tag = 5)]
    pub(super) route_id: Vec<u8>,
    #[prost(uint32, tag = 6)]
    pub(super) direction_id: u32,
}

impl TripDescriptor {
    pub(super) const CANCELED: i32 = 3;
    pub(super) const DELETED: i32 = 7;
}

#[derive(Message)]
pub(super) struct VehicleDescriptor {
    #[prost(bytes, tag = 1)]
    pub(super) id: Vec<u8>,
    #[prost(bytes, tag = 2)]
    pub(super) label: Vec<u8>,
    #[prost(bytes, tag = 3)]
    pub(super) license_plate: Vec<u8>,
}
