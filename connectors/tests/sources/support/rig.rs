//! A feed that runs on a thread of its own, into a sink in memory.

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use futures_util::future::{LocalBoxFuture, ready};
use roundtable_connectors::live::{Feed, FeedHealth, Monitor, Sink, Trial};
use roundtable_connectors::read::Reader;
use roundtable_ontology::{Observation, Span};
use serde_json::{Value, json};
use tokio::sync::oneshot;

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// A feed of this type with these settings, which gives up on a stall soon and hardly pauses.
pub(crate) fn feed(protocol: &str, settings: Value) -> Feed {
    let mut feed = Feed::new(protocol.into(), serde_json::from_value(json!({protocol: settings})).unwrap());
    (feed.timeout, feed.min_pause) = (Span::seconds(1), Some(Span::from_millis(2)));
    feed
}

/// One that never takes a busy machine for a stall.
pub(crate) fn patient(mut feed: Feed) -> Feed {
    feed.timeout = Span::minutes(2);
    feed
}

#[derive(Default)]
struct Stored {
    records: Vec<Observation>,
    cursor: Option<String>,
    is_full: bool,
}

/// Like a station, it takes each record once.
#[derive(Clone)]
struct Memory {
    reader: Reader,
    stored: Arc<Mutex<Stored>>,
}

impl Sink for Memory {
    fn reader(&self) -> Reader {
        self.reader.clone()
    }

    fn cursor(&self) -> LocalBoxFuture<'_, Result<Option<String>, String>> {
        Box::pin(ready(Ok(self.stored.lock().unwrap().cursor.clone())))
    }

    fn store(
        &self,
        records: Vec<Observation>,
        cursor: Option<String>,
    ) -> LocalBoxFuture<'_, Result<u64, String>> {
        let (mut stored, mut repeats) = (self.stored.lock().unwrap(), 0);
        if stored.is_full {
            return Box::pin(ready(Err("the disk is full".to_owned())));
        }
        for record in records {
            if stored.records.contains(&record) { repeats += 1 } else { stored.records.push(record) }
        }
        stored.cursor = cursor.or(stored.cursor.take());
        Box::pin(ready(Ok(repeats)))
    }
}

/// A running feed. It stops when this is dropped.
pub(crate) struct Rig {
    feed: Feed,
    memory: Memory,
    monitor: Monitor,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Rig {
    pub(crate) fn start(feed: Feed, reader: Reader) -> Self {
        let memory = Memory { reader, stored: Arc::default() };
        let mut rig = Self { monitor: Monitor::new(&feed), feed, memory, running: None };
        rig.restart();
        rig
    }

    /// What `check --connect` does.
    pub(crate) fn trial(feed: &Feed, reader: Reader) -> Trial {
        block_on(feed.try_once(reader))
    }

    pub(crate) fn stop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            thread.join().unwrap();
        }
    }

    /// Starts the feed anew, with nothing but what it has stored. Its health starts afresh too.
    pub(crate) fn restart(&mut self) {
        self.stop();
        self.monitor = Monitor::new(&self.feed);
        let (feed, memory, monitor) = (self.feed.clone(), self.memory.clone(), self.monitor.clone());
        let (stop, stopped) = oneshot::channel();
        let running = move || {
            block_on(async {
                tokio::select! {
                    _ = feed.run(&memory, &monitor) => {}
                    _ = stopped => {}
                }
            })
        };
        self.running = Some((stop, thread::spawn(running)));
    }

    /// The same with other settings.
    pub(crate) fn restart_as(&mut self, feed: Feed) {
        self.feed = feed;
        self.restart();
    }

    /// As if an earlier run had left this cursor.
    pub(crate) fn set_cursor(&self, cursor: String) {
        self.memory.stored.lock().unwrap().cursor = Some(cursor);
    }

    /// Each record once, in the order of their coming. Those that came again are in the health's `repeats`.
    pub(crate) fn records(&self) -> Vec<Observation> {
        self.memory.stored.lock().unwrap().records.clone()
    }

    pub(crate) fn cursor(&self) -> Option<String> {
        self.memory.stored.lock().unwrap().cursor.clone()
    }

    pub(crate) fn health(&self) -> FeedHealth {
        self.monitor.health()
    }

    /// While it is full, the sink stores nothing.
    pub(crate) fn set_full(&self, is_full: bool) {
        self.memory.stored.lock().unwrap().is_full = is_full;
    }

    #[track_caller]
    pub(crate) fn until(&self, is_so: impl Fn(&Self) -> bool) {
        let began = Instant::now();
        while !is_so(self) {
            assert!(began.elapsed() < PATIENCE, "{} records, {:#?}", self.records().len(), self.health());
            thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.stop();
    }
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}
