//! From a broker's bytes to its packets.

use bytes::{Buf, BytesMut};
use rumqttc::Packet;
use rumqttc::mqttbytes::Error;

use crate::live::Failure;
use crate::live::batch::{self, MAX_MESSAGE_BYTES};

/// The upper half of a packet's first byte.
const CONNACK: u8 = 2;
const PUBLISH: u8 = 3;

pub(super) enum Incoming {
    Packet(Packet),
    /// A message that is passed over, with any id by which to acknowledge it.
    TooLarge(Option<u16>),
}

#[derive(Default)]
pub(super) struct Decoder {
    /// What has come, and is not decoded yet.
    pub(super) incoming: BytesMut,
    /// Whether the broker has answered our greeting.
    pub(super) is_greeted: bool,
    /// How many bytes of a message that is too large are still to come.
    discard: usize,
}

impl Decoder {
    /// The next packet, if it has come whole.
    pub(super) fn next(&mut self) -> Result<Option<Incoming>, Failure> {
        let discarded = self.discard.min(self.incoming.len());
        self.incoming.advance(discarded);
        self.discard -= discarded;
        let Some(kind) = self.incoming.first().map(|byte| byte >> 4) else { return Ok(None) };
        if !self.is_greeted && kind != CONNACK {
            return Err(not_mqtt());
        }
        match Packet::read(&mut self.incoming, MAX_MESSAGE_BYTES) {
            Ok(packet) => {
                self.is_greeted = true;
                Ok(Some(Incoming::Packet(packet)))
            }
            Err(Error::InsufficientBytes(_)) => Ok(None),
            Err(Error::PayloadSizeLimitExceeded(length)) if kind == PUBLISH => Ok(self.pass_over(length)),
            Err(Error::PayloadSizeLimitExceeded(_)) => Err(Failure::Garbage(batch::too_large())),
            Err(error) => Err(Failure::Garbage(format!("a packet is not MQTT 3.1.1 ({error})"))),
        }
    }

    /// Starts to discard a message of this length, as soon as its id has come. That follows its topic.
    fn pass_over(&mut self, length: usize) -> Option<Incoming> {
        let number_at = |at: usize| Some(u16::from_be_bytes(*self.incoming.get(at..)?.first_chunk()?));
        let header = 2 + self.incoming.iter().skip(1).take_while(|&&byte| byte >= 0x80).count();
        let packet_id = number_at(header + 2 + usize::from(number_at(header)?))?;
        let has_id = self.incoming.first()? & 0b0110 != 0;
        self.discard = header + length;
        Some(Incoming::TooLarge(has_id.then_some(packet_id)))
    }
}

pub(super) fn not_mqtt() -> Failure {
    Failure::Garbage("the answer is not MQTT; check the port, and mqtts:// against mqtt://".to_owned())
}
