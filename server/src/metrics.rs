//! Metrics for Prometheus. Requests are counted as they pass; all else is read off the service when it is asked for.

use std::fmt;
use std::time::Duration;

use prometheus_client::encoding::text;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use roundtable_connectors::live::{FeedHealth, FeedState};
use roundtable_ontology::Threshold;
use roundtable_runtime::{ClusterState, SourceHealth};

use crate::state::State;

type Labels = Vec<(&'static str, String)>;
type FloatGauge = Gauge<f64, std::sync::atomic::AtomicU64>;

pub(crate) struct Metrics {
    requests: Family<Labels, Counter>,
    durations: Family<Labels, Histogram>,
    pub(crate) bad_messages: Counter,
}

impl Default for Metrics {
    fn default() -> Self {
        // From a millisecond to 16 s.
        let durations = Family::new_with_constructor(
            (|| Histogram::new(exponential_buckets(0.001, 4.0, 8))) as fn() -> _,
        );
        Self { requests: Family::default(), durations, bad_messages: Counter::default() }
    }
}

impl Metrics {
    pub(crate) fn count(&self, method: &str, route: &str, status: u16, elapsed: Duration) {
        let mut labels = vec![("method", method.to_owned()), ("route", route.to_owned())];
        self.durations.get_or_create(&labels).observe(elapsed.as_secs_f64());
        labels.push(("status", status.to_string()));
        self.requests.get_or_create(&labels).inc();
    }
}

pub(crate) fn encode(state: &State) -> Result<String, fmt::Error> {
    let (mut registry, overview) = (Registry::with_prefix("roundtable"), state.service.overview());
    let Metrics { requests, durations, bad_messages } = &state.metrics;
    registry.register("http_requests", "Requests that were answered", requests.clone());
    registry.register("http_request_duration_seconds", "Time until the response began", durations.clone());
    registry.register(
        "bad_agent_messages",
        "WebSocket messages that could not be used",
        bad_messages.clone(),
    );
    registry.register(
        "records",
        "Records that were announced",
        ConstCounter::new(*state.service.news().borrow()),
    );

    let lag =
        overview.time.zip(overview.tables_time).map_or(0.0, |(time, tables)| (time - tables).as_seconds());
    for (name, help, value) in [
        ("ready", "Whether the service can take reports", f64::from(overview.ready)),
        ("storage_fault", "Whether nothing can be stored", f64::from(overview.storage_fault.is_some())),
        ("reload_fault", "Whether the last reload was refused", f64::from(overview.reload_fault.is_some())),
        ("tables_lag_seconds", "How far the tables are behind the service's time", lag),
        ("open_tables", "Tables in session", overview.tables.len() as f64),
        ("waiting_reports", "Reports that wait for their round", overview.backlog as f64),
        ("event_streams", "Event streams that are open", state.streams.taken() as f64),
        ("agent_sockets", "WebSockets that are open", state.sockets.taken() as f64),
    ] {
        registry.register(name, help, ConstGauge::new(value));
    }
    for (name, &count) in &overview.counts {
        if name.contains("_most_") {
            registry.register(name, "A high-water mark from the overview", ConstGauge::new(count as f64));
        } else {
            registry.register(name, "A count from the overview", ConstCounter::new(count));
        }
    }
    add_sources(registry.sub_registry_with_prefix("source"), &overview.sources);
    add_thresholds(registry.sub_registry_with_prefix("threshold"), &overview.thresholds);
    add_feeds(registry.sub_registry_with_prefix("feed"), &overview.sources);

    overview.cluster.iter().for_each(|it| add_cluster(registry.sub_registry_with_prefix("cluster"), it));

    let mut encoded = String::new();
    text::encode(&mut encoded, &registry).map(|()| encoded)
}

fn add_sources(registry: &mut Registry, sources: &[SourceHealth]) {
    let mut gauge = |name, help, value: fn(&SourceHealth) -> Option<f64>| {
        let family = Family::<Labels, FloatGauge>::default();
        for (source, value) in sources.iter().filter_map(|source| Some((source, value(source)?))) {
            family.get_or_create(&labels(source)).set(value);
        }
        registry.register(name, help, family);
    };
    gauge("connected", "Whether its agent is connected", |source| Some(source.connected.into()));
    gauge("fault", "Whether it is disconnected, failing, silent or stale", |source| {
        Some(source.fault.is_some().into())
    });
    gauge("age_seconds", "The age of its newest record", |source| source.age_s);
    gauge("lag_seconds", "How far its watermark is behind", |source| source.lag_s);
    gauge("backlog", "Records that wait at its agent", |source| Some(source.backlog as f64));

    let mut counter = |name, help, value: fn(&SourceHealth) -> u64| {
        let family = Family::<Labels, Counter>::default();
        for source in sources {
            family.get_or_create(&labels(source)).inc_by(value(source));
        }
        registry.register(name, help, family);
    };
    counter("records", "Records that its agent has taken in", |source| source.records);
    counter("set_aside", "Records that its agent could not use", |source| source.set_aside);
    counter("repeats", "Records that had come before", |source| source.repeats);
    counter("reports", "Reports that it has sent", |source| source.reports);
    counter("missed_deadlines", "Rounds that went on without it", |source| source.missed_deadlines);
}

fn add_cluster(registry: &mut Registry, ClusterState { workers, vacant, demand, .. }: &ClusterState) {
    for (name, help, value) in [
        ("workers", "Workers that are heard", workers.len() as f64),
        ("workers_needed", "Workers that keep the delay within its bound", demand.workers_needed as f64),
        ("vacant_roles", "Roles that no worker holds", vacant.len() as f64),
        ("arrival_rate", "Records a second that come to the agents", demand.arrival_rate),
        ("forecast_rate", "The same in ten minutes", demand.forecast_rate),
        ("service_rate", "Records a second that one core works off", demand.service_rate.unwrap_or(f64::NAN)),
        ("backlog", "Records that are overdue", demand.backlog as f64),
    ] {
        registry.register(name, help, ConstGauge::new(value));
    }
}

fn add_feeds(registry: &mut Registry, sources: &[SourceHealth]) {
    let labelled = |source, feed: &FeedHealth| [labels(source), vec![("feed", escaped(&feed.name))]].concat();
    let feeds = || {
        sources.iter().flat_map(|source| source.feeds.iter().map(move |feed| (labelled(source, feed), feed)))
    };
    let mut flag = |name, help, value: fn(&FeedHealth) -> bool| {
        let family = Family::<Labels, Gauge>::default();
        for (labels, feed) in feeds() {
            family.get_or_create(&labels).set(value(feed).into());
        }
        registry.register(name, help, family);
    };
    flag("healthy", "Whether it is heard from", |feed| feed.state == FeedState::Healthy);
    flag("faulty", "Whether it has kept failing for too long", |feed| feed.faulty);

    let mut counter = |name, help, value: fn(&FeedHealth) -> u64| {
        let family = Family::<Labels, Counter>::default();
        for (labels, feed) in feeds() {
            family.get_or_create(&labels).inc_by(value(feed));
        }
        registry.register(name, help, family);
    };
    counter("records", "Records that were new", |feed| feed.records);
    counter("repeats", "Records that had come before", |feed| feed.repeats);
    counter("skipped", "Rows, messages and files that could not be used", |feed| feed.skipped);
    counter("failures", "Polls and connections that failed", |feed| feed.failures);
}

fn add_thresholds(registry: &mut Registry, thresholds: &[Threshold]) {
    let mut gauge = |name, help, value: fn(&Threshold) -> f64| {
        let family = Family::<Labels, FloatGauge>::default();
        for threshold in thresholds {
            let source = escaped(threshold.source.as_deref().unwrap_or_default());
            let size = if threshold.large { "large" } else { "small" };
            family.get_or_create(&vec![("source", source), ("box", size.to_owned())]).set(value(threshold));
        }
        registry.register(name, help, family);
    };
    gauge("score", "The score from which a table announces", |it| it.score);
    gauge("false_per_day", "The false alarms to be expected at that", |it| it.false_per_day);
}

fn labels(source: &SourceHealth) -> Labels {
    vec![("source", escaped(&source.name))]
}

/// The encoder does not escape values.
fn escaped(value: &str) -> String {
    value.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n")
}
