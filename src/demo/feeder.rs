//! Hands the city's records to the service, and so moves its clock.

use std::convert::Infallible;
use std::future::pending;
use std::io::{self, Write};
use std::iter::{Peekable, from_fn};
use std::time::Duration;

use roundtable_connectors::datasets;
use roundtable_ontology::{Observation, Span, Timestamp};
use roundtable_runtime::{Service, ServiceError};
use roundtable_sim::{City, Feed};
use tokio::time::{MissedTickBehavior, interval, sleep};

use super::console;

/// How often it looks whether the service has caught up.
const POLL: Duration = Duration::from_millis(25);
/// On a machine that is too slow for the speed, the city waits once it is so far ahead of the tables.
const MAX_LEAD: Span = Span::hours(1);

/// A feed, as far as it has not been read.
pub(super) struct Tap {
    pub(super) feed: Feed,
    records: Peekable<Box<dyn Iterator<Item = Observation> + Send>>,
}

impl Tap {
    fn new(city: &City, feed: Feed) -> Self {
        let records: Box<dyn Iterator<Item = Observation> + Send> = match feed {
            Feed::Cellular => Box::new(city.cellular().map(Observation::Reading)),
            Feed::Transit => Box::new(city.positions().map(Observation::Position)),
            Feed::Posts => Box::new(city.posts().map(Observation::Post)),
            Feed::River => Box::new(city.levels().map(Observation::Reading)),
        };
        Self { feed, records: records.peekable() }
    }

    fn before(&mut self, time: Timestamp) -> impl Iterator<Item = Observation> {
        from_fn(move || self.records.next_if(|record| record.time() < time))
    }

    /// Writes the records from before `time` as a recording.
    pub(super) fn record(&mut self, time: Timestamp, out: impl Write) -> io::Result<()> {
        use Observation::{Position, Post, Reading};
        let (feed, all) = (self.feed, self.before(time));
        match feed {
            Feed::Cellular | Feed::River => datasets::write_series(
                out,
                all.filter_map(|it| if let Reading(it) = it { Some(it) } else { None }),
            ),
            Feed::Transit => datasets::write_positions(
                out,
                all.filter_map(|it| if let Position(it) = it { Some(it) } else { None }),
            ),
            Feed::Posts => datasets::write_posts(
                out,
                all.filter_map(|it| if let Post(it) = it { Some(it) } else { None }),
            ),
        }
    }
}

pub(super) struct Feeder {
    pub(super) taps: Vec<Tap>,
    /// Up to when the service has been given all.
    now: Timestamp,
    end: Timestamp,
}

impl Feeder {
    pub(super) fn new(city: &City) -> Self {
        let taps = city.feeds().into_iter().map(|feed| Tap::new(city, feed)).collect();
        Self { taps, now: city.period().start(), end: city.period().end_or(Timestamp::MAX) }
    }

    /// Goes to `time` as fast as the service can, and returns when its tables are there.
    pub(super) async fn skip_to(&mut self, time: Timestamp, service: &Service) -> Result<(), ServiceError> {
        self.deliver(time, service).await?;
        until_tables_reach(time, service).await;
        Ok(())
    }

    /// Goes on round by round, at so many times real time.
    pub(super) async fn play(&mut self, speed: u16, service: &Service) -> anyhow::Result<Infallible> {
        if speed > 0 {
            let round = service.deployment().round();
            let mut ticks = interval(Duration::from_secs_f64(round.as_seconds() / f64::from(speed)));
            // After the machine has slept, the city goes on from where it was.
            ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
            while self.now < self.end {
                ticks.tick().await;
                self.deliver(self.now + round, service).await?;
                until_tables_reach(self.now - MAX_LEAD, service).await;
            }
            console::say("The city's last day is over, and its clock stands still.");
        }
        pending().await
    }

    async fn deliver(&mut self, until: Timestamp, service: &Service) -> Result<(), ServiceError> {
        for tap in &mut self.taps {
            let records = tap.before(until).collect();
            service.observe(tap.feed.name(), records, Some(until)).await?;
        }
        self.now = until;
        Ok(())
    }
}

/// Returns when the agents have read their history.
pub(super) async fn until_ready(service: &Service) {
    while !service.overview().ready {
        sleep(POLL).await;
    }
}

async fn until_tables_reach(time: Timestamp, service: &Service) {
    while service.overview().tables_time < Some(time) {
        sleep(POLL).await;
    }
}
