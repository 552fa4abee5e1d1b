//! `mqtt`: topics of a broker, by MQTT 3.1.1.
//!
//! The broker keeps our session while we are away, and sends each message until it is acknowledged. That is done
//! only once its records are on disk, so none is lost; the price is that some come twice.

mod decoder;
mod intake;
mod link;
mod subscriber;
mod topic;

use rumqttc::{Connect, ConnectAuth, Packet};
use serde::Deserialize;

use self::decoder::{Decoder, Incoming};
use self::intake::Intake;
use self::link::Broker;
use self::subscriber::Subscriber;
use self::topic::Topics;
use super::batch::{Batch, USUAL_BACKOFF};
use super::{AnyConnector, Backoff, Connector, Failure, Outlet, Settings, Setup, Text};
use crate::clock::wall_clock;
use crate::read::{Kind, Reader};
use crate::secret::{MISPLACED, SecretSource};

const BAD_URL: &str = "`url` must be mqtts://HOST or mqtt://HOST, with a port if need be and nothing else";
/// More than brokers allow in one request.
const MAX_TOPICS: usize = 256;
/// The longest client id or topic. The protocol allows 64 KiB, and brokers far less.
const MAX_NAME_BYTES: usize = 1024;

/// The settings of a feed of the type `mqtt`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MqttSettings {
    url: String,
    /// The broker keeps the session under it. It has no default, since two clients with one id drive each other out.
    client_id: String,
    topics: Vec<String>,
    user: Option<Text>,
    password: Option<SecretSource>,
    /// Which level of a topic names the sensor, from 1.
    sensor_level: Option<usize>,
}

impl Settings for MqttSettings {
    fn faults(&self, kind: Kind) -> Vec<(&'static str, String)> {
        let is_name =
            |name: &str| (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains(char::is_control);
        let has_password = url::Url::parse(&self.url).is_ok_and(|url| url.password().is_some());
        let count = format!("there must be from 1 to {MAX_TOPICS} `topics`");
        let checks = [
            ("url", link::address(&self.url).is_some(), if has_password { MISPLACED } else { BAD_URL }),
            ("client_id", is_name(&self.client_id), "`client_id` must be a name that no other client has"),
            ("topics", (1..=MAX_TOPICS).contains(&self.topics.len()), &count),
            (
                "topics",
                self.topics.iter().all(|topic| is_name(topic) && rumqttc::valid_filter(topic)),
                "in a topic, `+` stands for one whole level, and `#` for all the rest",
            ),
            ("password", self.password.is_none() || self.user.is_some(), "a `password` needs a `user`"),
            ("sensor_level", self.sensor_level != Some(0), "`sensor_level` counts from 1"),
            (
                "sensor_level",
                self.sensor_level.is_none() || kind == Kind::Series,
                "`sensor_level` is only for sources that have sensors",
            ),
        ];
        let unsound = checks.into_iter().filter(|&(_, sound, _)| !sound);
        unsound.map(|(key, _, message)| (key, message.to_owned())).collect()
    }

    fn scope(&self) -> String {
        format!("{}\n{}", self.url, self.client_id)
    }

    fn connector(&self, setup: &Setup<'_>) -> Result<Box<dyn AnyConnector>, Failure> {
        let url = link::address(&self.url).ok_or_else(|| Failure::Refused(BAD_URL.to_owned()))?;
        let user = self.user.as_ref().map(|user| setup.text(user)).transpose()?;
        let password = self.password.as_ref().map(|password| setup.secret(password)).transpose()?;
        let auth = match (user, password) {
            (None, _) => ConnectAuth::None,
            (Some(username), None) => ConnectAuth::Username { username },
            (Some(username), Some(password)) => {
                ConnectAuth::UsernamePassword { username, password: password.expose().to_owned().into() }
            }
        };
        let mut greeting = Connect { clean_session: false, auth, ..Connect::new(&self.client_id) };
        let mut topics = Topics::new(self.topics.clone(), self.sensor_level);
        if setup.is_trial {
            // Under the same id it would drive out the running feed, and take the messages that are kept for it.
            // Every broker takes an id of up to 23 letters and digits.
            greeting.client_id = format!("roundtablecheck{:08x}", fastrand::u32(..));
            greeting.clean_session = true;
            topics.leave_groups();
        }
        Ok(Box::new(Mqtt { broker: Broker::new(&url, setup)?, greeting, topics }))
    }
}

struct Mqtt {
    broker: Broker,
    greeting: Connect,
    topics: Topics,
}

impl Connector for Mqtt {
    fn backoff(&self) -> Backoff {
        USUAL_BACKOFF
    }

    async fn session(&mut self, outlet: &mut Outlet<'_>) -> Result<(), Failure> {
        let (link, is_resumed) = self.broker.connect(self.greeting.clone()).await?;
        if !is_resumed && outlet.cursor().is_some() {
            tracing::warn!("the broker has not kept the session; what was published meanwhile is missed");
        }
        let mut intake = Intake::resume(outlet.cursor(), is_resumed, &self.topics);
        let mut subscriber = Subscriber::new(link, self.topics.filters(), intake.dropped_filters())?;
        loop {
            let Batch { messages, end } = Batch::gather(&mut subscriber).await?;
            let receipts: Vec<_> = messages.iter().filter_map(|message| message.packet_id).collect();
            let records = intake.read(messages, outlet).await;
            outlet.deliver(records, intake.cursor(subscriber.is_confirmed())).await?;
            end?;
            subscriber.acknowledge(receipts).await?;
        }
    }
}

/// For [`probe`](super::probe).
pub(super) fn probe(bytes: &[u8], reader: &Reader) {
    let (mut decoder, topics) = (Decoder::default(), Topics::new(vec!["+/+".to_owned()], None));
    decoder.incoming.extend_from_slice(bytes);
    while let Ok(Some(incoming)) = decoder.next() {
        if let Incoming::Packet(Packet::Publish(message)) = incoming {
            let topic = String::from_utf8_lossy(&message.topic);
            drop(reader.payload(&message.payload, topics.sensor(&topic)).dated(wall_clock()).read());
        }
    }
}
