//! A subscription, as messages that are acknowledged when their reader says so.

use std::time::Duration;

use bytes::Bytes;
use roundtable_ontology::Timestamp;
use rumqttc::{Packet, PubAck, QoS, Subscribe, SubscribeFilter, SubscribeReasonCode, Unsubscribe};

use super::decoder::Incoming;
use super::link::Link;
use crate::clock::wall_clock;
use crate::live::Failure;
use crate::live::batch::{Inlet, LINGER};

/// A broker sends only so many messages before it waits for acknowledgements: 20 for Mosquitto, and seldom fewer
/// than this. If we waited for more in turn, a few dozen a second would be all that gets through.
const SMALLEST_WINDOW: usize = 10;
/// So from there on, this short a silence ends a batch.
const LULL: Duration = Duration::from_millis(10);

pub(super) struct Message {
    pub(super) topic: String,
    /// None if it is too large.
    pub(super) payload: Option<Bytes>,
    /// Only if it is to be acknowledged.
    pub(super) packet_id: Option<u16>,
    /// The topic's last message, of any age, which a broker sends at each subscription.
    pub(super) is_retained: bool,
    /// It has been sent before, and may or may not have arrived.
    pub(super) is_redelivered: bool,
    pub(super) arrived: Timestamp,
}

pub(super) struct Subscriber<'a> {
    link: Link,
    filters: &'a [String],
    is_confirmed: bool,
}

impl<'a> Subscriber<'a> {
    /// A kept session has its subscriptions, but they may be older than ours. It is told to end those `dropped`.
    pub(super) fn new(mut link: Link, filters: &'a [String], dropped: Vec<String>) -> Result<Self, Failure> {
        if !dropped.is_empty() {
            link.queue(Packet::Unsubscribe(Unsubscribe { pkid: 1, topics: dropped }))?;
        }
        let wanted = filters.iter().map(|filter| SubscribeFilter::new(filter.clone(), QoS::AtLeastOnce));
        link.queue(Packet::Subscribe(Subscribe { pkid: 2, filters: wanted.collect() }))?;
        Ok(Self { link, filters, is_confirmed: false })
    }

    /// Whether the broker has made the subscriptions ours, and no others.
    pub(super) fn is_confirmed(&self) -> bool {
        self.is_confirmed
    }

    /// In the order in which the messages came, as the protocol demands.
    pub(super) async fn acknowledge(&mut self, packet_ids: Vec<u16>) -> Result<(), Failure> {
        packet_ids.into_iter().try_for_each(|id| self.link.queue(Packet::PubAck(PubAck::new(id))))?;
        self.link.flush().await
    }
}

impl Inlet for Subscriber<'_> {
    type Message = Message;

    async fn next(&mut self) -> Result<Option<Message>, Failure> {
        match self.link.next().await? {
            Incoming::Packet(Packet::Publish(message)) if message.qos != QoS::ExactlyOnce => {
                Ok(Some(Message {
                    topic: String::from_utf8_lossy(&message.topic).into_owned(),
                    payload: Some(message.payload),
                    packet_id: (message.qos == QoS::AtLeastOnce).then_some(message.pkid),
                    is_retained: message.retain,
                    is_redelivered: message.dup,
                    arrived: wall_clock(),
                }))
            }
            Incoming::TooLarge(packet_id) => Ok(Some(Message {
                topic: String::new(),
                payload: None,
                packet_id,
                is_retained: false,
                is_redelivered: false,
                arrived: wall_clock(),
            })),
            Incoming::Packet(Packet::SubAck(answer)) => {
                let mut answers = self.filters.iter().zip(answer.return_codes);
                if let Some((filter, _)) = answers.find(|&(_, code)| code == SubscribeReasonCode::Failure) {
                    return Err(Failure::Refused(format!("the broker does not let us read `{filter}`")));
                }
                self.is_confirmed = true;
                Ok(None)
            }
            Incoming::Packet(Packet::UnsubAck(_) | Packet::PingResp) => Ok(None),
            Incoming::Packet(packet) => Err(Failure::Garbage(format!(
                "the broker has sent a {:?} that was not asked for",
                packet.packet_type()
            ))),
        }
    }

    fn bytes(message: &Message) -> usize {
        message.topic.len() + message.payload.as_ref().map_or(0, Bytes::len)
    }

    fn patience(gathered: usize) -> Duration {
        if gathered >= SMALLEST_WINDOW { LULL } else { LINGER }
    }
}
