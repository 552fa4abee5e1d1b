//! GTFS-Realtime encoded from the specification's field numbers, with none of the reader's code.

// Each test program uses its own part of this.
#![allow(dead_code)]

#[derive(Clone, Default)]
pub(crate) struct Message(pub(crate) Vec<u8>);

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Message {
    pub(crate) fn int(self, field: u64, value: i64) -> Self {
        self.varint(field << 3).varint(value.cast_unsigned())
    }

    pub(crate) fn float(self, field: u64, value: f32) -> Self {
        self.varint(field << 3 | 5).raw(&value.to_le_bytes())
    }

    /// Text, or a message within this one.
    pub(crate) fn with(self, field: u64, content: impl AsRef<[u8]>) -> Self {
        self.varint(field << 3 | 2).varint(content.as_ref().len() as u64).raw(content.as_ref())
    }

    fn varint(mut self, mut value: u64) -> Self {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.raw(&[value as u8])
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }

    /// Adds an entity with a vehicle's position to a feed.
    pub(crate) fn vehicle(self, position: Self) -> Self {
        self.with(2, message().with(1, "entity").with(4, position))
    }

    /// Adds an entity with a trip update to a feed.
    pub(crate) fn update(self, update: Self) -> Self {
        self.with(2, message().with(1, "entity").with(3, update))
    }

    /// Adds an entity with a service alert to a feed.
    pub(crate) fn service_alert(self) -> Self {
        self.with(2, message().with(1, "entity").with(5, message().int(7, 4)))
    }
}

pub(crate) fn message() -> Message {
    Message::default()
}

/// A feed with only its header.
pub(crate) fn feed(written: i64) -> Message {
    message().with(1, message().with(1, "2.0").int(3, written))
}

pub(crate) fn position(vehicle: &str, time: i64, lat: f32, lon: f32) -> Message {
    message().with(2, message().float(1, lat).float(2, lon)).int(5, time).with(8, message().with(1, vehicle))
}

/// A trip on line 7, as the first field of a position or of a trip update.
pub(crate) fn on_trip(of: Message, trip: &str) -> Message {
    of.with(1, message().with(1, trip).with(5, "7"))
}
