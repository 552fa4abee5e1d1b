//! A service in a temporary folder.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use roundtable_config::{Additions, Deployment};
use roundtable_connectors::protocol::{Down, Up};
use roundtable_connectors::rtdata;
use roundtable_ontology::{Alarm, Incident, Progress, Record, RecordKind, RtData, Span, Timestamp};
use roundtable_runtime::{Filter, Link, Service, SourceHealth};
use serde_json::json;
use tempfile::TempDir;

pub(crate) const DATA_CLOCK: &str = "[service]\nclock = 'data'\n";

pub(crate) fn run(test: impl Future<Output = ()>) {
    actix::System::new().block_on(test);
}

pub(crate) fn at(minute: i64) -> Timestamp {
    "2025-03-01T12:00:00Z".parse::<Timestamp>().unwrap() + Span::minutes(minute)
}

/// Polls until there is something.
pub(crate) async fn until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let limit = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < limit, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

pub(crate) struct Bench {
    folder: TempDir,
    pub(crate) service: Service,
}

impl Bench {
    pub(crate) async fn start(deployment: &str) -> Self {
        Self::start_in(TempDir::new().unwrap(), deployment).await
    }

    /// A second service on what a crash at this moment would leave behind.
    pub(crate) async fn after_crash(
        &self,
        deployment: &str,
        tamper: impl FnOnce(&rusqlite::Connection),
    ) -> Self {
        let folder = TempDir::new().unwrap();
        roundtable_runtime::backup(&self.path("data"), &folder.path().join("data"), true).unwrap();
        tamper(&rusqlite::Connection::open(folder.path().join("data/roundtable.db")).unwrap());
        Self::start_in(folder, deployment).await
    }

    async fn start_in(folder: TempDir, deployment: &str) -> Self {
        let file = folder.path().join("deployment.toml");
        fs::write(&file, deployment).unwrap();
        let load = move || Deployment::load(Some(&file), Additions::default());
        Self { service: Service::start(&folder.path().join("data"), load).await.unwrap(), folder }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Strong evidence of `label` over the ten minutes up to `end`.
    pub(crate) fn evidence(&self, label: &str, lon: f64, end: Timestamp) -> RtData {
        let report = json!({
            "id": format!("{lon}/{end}"), "generated_at": end, "interval": {"start": end - Span::minutes(10), "end": end},
            "area": {"type": "Point", "coordinates": [lon, 50.0], "radius_m": 400}, "log_likelihoods": {label: 11.0},
        });
        rtdata::from_json(&report.to_string(), &self.service.deployment().setup().labels).unwrap()
    }

    /// Two agents post the same evidence, which is enough for an incident.
    pub(crate) async fn post(&self, label: &str, lon: f64, end: Timestamp) {
        let report = |agent: &str| self.service.report(agent.into(), vec![self.evidence(label, lon, end)]);
        let (first, second) = tokio::join!(report("police"), report("press"));
        first.and(second).unwrap();
    }

    pub(crate) fn list(&self, filter: &Filter) -> Vec<Record> {
        self.service
            .store()
            .list(filter)
            .unwrap()
            .items
            .into_iter()
            .rev()
            .map(|stored| stored.record)
            .collect()
    }

    pub(crate) fn incidents(&self) -> Vec<Incident> {
        let incident =
            |record| if let Record::Incident(event) = record { Some(event.incident) } else { None };
        self.list(&Filter::new(RecordKind::Incident)).into_iter().filter_map(incident).collect()
    }

    pub(crate) fn alarms(&self) -> Vec<Alarm> {
        let alarm = |record| if let Record::Alarm(event) = record { Some(event.alarm) } else { None };
        self.list(&Filter::new(RecordKind::Alarm)).into_iter().filter_map(alarm).collect()
    }

    pub(crate) async fn until_incidents(&self, count: usize) -> Vec<Incident> {
        until("incidents", || Some(self.incidents()).filter(|all| all.len() >= count)).await
    }

    pub(crate) async fn until_source(
        &self,
        name: &str,
        test: impl Fn(&SourceHealth) -> bool,
    ) -> SourceHealth {
        let look = || {
            self.service.overview().sources.iter().find(|source| source.name == name && test(source)).cloned()
        };
        until(name, look).await
    }

    /// Connects an agent, which says that it has come as far as `watermark`.
    pub(crate) async fn agent(&self, name: &str, watermark: Timestamp) -> Link<Up, Down> {
        let link = self.service.connect(name.into()).await.unwrap();
        let hello = Up::Hello { stream: Some("first".into()), kind: None };
        link.send.send(vec![hello, progress(watermark, 0)]).await.unwrap();
        link
    }
}

pub(crate) fn progress(watermark: Timestamp, answered: u64) -> Up {
    Up::Progress { progress: Progress { watermark, answered }, idle_until: None }
}

/// Reads up to the first message that `pick` takes.
pub(crate) async fn expect<T>(link: &mut Link<Up, Down>, pick: impl Fn(Down) -> Option<T>) -> T {
    loop {
        let batch =
            tokio::time::timeout(Duration::from_secs(60), link.receive.recv()).await.unwrap().unwrap();
        if let Some(found) = batch.into_iter().find_map(&pick) {
            return found;
        }
    }
}
