//! `pegelonline`: the water levels of Germany's federal waterways, from version 2 of that service's REST API.
//!
//! One request lists the chosen gauges, each with its position and its current level. Where more than that one
//! reading is missing, as at the first start or after an outage, the gauge's measurements are fetched too.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use roundtable_ontology::{Area, Observation, Reading, Sensor, Span, Timestamp};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use url::Url;

use super::http::{self, BAD_URL, Http};
use super::outlet::off_thread;
use super::{AnyConnector, Backoff, Connector, Failure, Outlet, Settings, Setup};
use crate::clock::wall_clock;
use crate::read::{self, Gauge, Kind};

const SERVICE: &str = "https://www.pegelonline.wsv.de/webservices/rest-api/v2";
/// The series of water levels. A gauge may list others first.
const LEVELS: &str = "W";
/// The service keeps no more.
const KEPT: Span = Span::days(31);
/// The service has fewer than a thousand.
const MAX_GAUGES: usize = 5000;
/// Gauges are delivered together, up to so many readings, since each is placed along its river by its neighbours.
const BATCH_RECORDS: usize = 500_000;
/// A gauge's current level is held back while its gap cannot be fetched, since the agent takes nothing older
/// afterwards. After this long the present matters more.
const GIVE_UP_GAP: Duration = Duration::from_secs(600);

/// The settings of a feed of the type `pegelonline`. Each choice of gauges narrows the others.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PegelonlineSettings {
    /// Names, numbers or UUIDs.
    stations: Vec<String>,
    rivers: Vec<String>,
    near: Option<Near>,
    every: Span,
    /// How far back the first start learns.
    history: Span,
    url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Near {
    lat: f64,
    lon: f64,
    radius_km: f64,
}

impl Default for PegelonlineSettings {
    fn default() -> Self {
        // Most gauges are read every 15 minutes, and published a few minutes later.
        let (every, history) = (Span::minutes(5), Span::days(30));
        Self { stations: Vec::new(), rivers: Vec::new(), near: None, every, history, url: SERVICE.to_owned() }
    }
}

impl Settings for PegelonlineSettings {
    fn faults(&self, kind: Kind) -> Vec<(&'static str, String)> {
        let is_chosen = !self.stations.is_empty() || !self.rivers.is_empty() || self.near.is_some();
        let is_near = |near: Near| near.lat.abs() <= 90.0 && near.lon.abs() <= 180.0 && near.radius_km > 0.0;
        let checks = [
            (
                "type",
                kind == Kind::Series,
                "PEGELONLINE gives water levels; this source's `kind` must be \"levels\"",
            ),
            ("type", is_chosen, "choose the gauges with `stations`, `rivers` or `near`"),
            (
                "near",
                self.near.is_none_or(is_near),
                "`near` must have `lat` and `lon` in degrees, and a `radius_km` above 0",
            ),
            (
                "every",
                (Span::from_millis(1)..=Span::days(1)).contains(&self.every),
                "`every` must be from 1ms to 1d",
            ),
            (
                "history",
                self.history <= KEPT,
                "`history` must be at most 31d, since the service keeps no more",
            ),
            ("url", http::address(&self.url).is_some(), BAD_URL),
        ];
        checks
            .into_iter()
            .filter(|&(_, sound, _)| !sound)
            .map(|(key, _, message)| (key, message.into()))
            .collect()
    }

    /// The cursor is kept by gauge, so it outlasts another choice of them.
    fn scope(&self) -> String {
        self.url.clone()
    }

    fn connector(&self, setup: &Setup<'_>) -> Result<Box<dyn AnyConnector>, Failure> {
        let base = http::address(&self.url).ok_or(Failure::Refused(BAD_URL.to_owned()))?;
        let history = if setup.is_trial { Span::ZERO } else { self.history };
        let (http, settings) = (Http::new(&base, setup)?, Self { history, ..self.clone() });
        Ok(Box::new(Pegelonline { http, base, settings, stuck_since: BTreeMap::new() }))
    }
}

#[derive(Deserialize)]
struct Measurement {
    timestamp: Timestamp,
    value: Option<f64>,
}

/// The time of each gauge's newest reading, by its UUID.
type Cursor = BTreeMap<String, Timestamp>;

struct Pegelonline {
    http: Http,
    base: Url,
    settings: PegelonlineSettings,
    /// Since when a gauge's gap cannot be fetched, by its UUID.
    stuck_since: BTreeMap<String, Instant>,
}

impl Connector for Pegelonline {
    fn backoff(&self) -> Backoff {
        Backoff::polling(self.settings.every)
    }

    async fn session(&mut self, outlet: &mut Outlet<'_>) -> Result<(), Failure> {
        let gauges = self.gauges(outlet).await?;
        let sensor =
            |gauge: &Gauge| Some(Sensor { name: gauge.sensor.clone(), area: Area::point(gauge.point?) });
        outlet.place(gauges.iter().filter_map(sensor).collect()).await?;
        let mut cursor: Cursor =
            outlet.cursor().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        let is_listed = |uuid: &String| gauges.iter().any(|gauge| gauge.uuid == *uuid);
        cursor.retain(|uuid, newest| wall_clock() - *newest <= KEPT || is_listed(uuid));
        self.stuck_since.retain(|uuid, _| is_listed(uuid));

        let (mut records, mut outcome) = (Vec::new(), Ok(()));
        for gauge in &gauges {
            match self.news(gauge, cursor.get(&gauge.uuid).copied(), outlet).await {
                Ok(readings) => {
                    // One reading with a wrong date must not make it skip all until then.
                    let past = readings.iter().map(Observation::time).filter(|&time| time <= wall_clock());
                    cursor.extend(past.max().map(|newest| (gauge.uuid.clone(), newest)));
                    records.extend(readings);
                }
                // One gauge's trouble holds up no other, but a service that is away or has had enough is left alone.
                Err(failure @ (Failure::Garbage(_) | Failure::Status { status: 500, retry_after: None })) => {
                    outcome = Err(failure)
                }
                Err(failure) => {
                    outcome = Err(failure);
                    break;
                }
            }
            if records.len() >= BATCH_RECORDS {
                outlet.deliver(std::mem::take(&mut records), serde_json::to_string(&cursor).ok()).await?;
            }
        }
        if outcome.is_ok() || !records.is_empty() {
            outlet.deliver(records, serde_json::to_string(&cursor).ok()).await?;
        }
        outcome
    }
}

impl Pegelonline {
    /// The chosen stations that measure a level, and whose position is known.
    async fn gauges(&self, outlet: &mut Outlet<'_>) -> Result<Vec<Gauge>, Failure> {
        let PegelonlineSettings { stations, rivers, near, .. } = &self.settings;
        let mut query = vec![("timeseries", LEVELS.to_owned())];
        query
            .extend(["includeTimeseries", "includeCurrentMeasurement"].map(|name| (name, "true".to_owned())));
        query.extend((!stations.is_empty()).then(|| ("ids", stations.join(","))));
        query.extend((!rivers.is_empty()).then(|| ("waters", rivers.join(",").to_uppercase())));
        if let Some(Near { lat, lon, radius_km }) = near {
            query.extend(
                [("latitude", lat), ("longitude", lon), ("radius", radius_km)]
                    .map(|(name, value)| (name, value.to_string())),
            );
        }
        let answer = self.http.send(self.http.get(self.route(&["stations.json"], &query))).await?;
        outlet.remark(format!("status {}", answer.status()));
        let (body, reader) = (answer.body().await?, outlet.reader());
        let listed = off_thread(move || {
            list::<IgnoredAny>(&body, "stations")?;
            read::gauges(body, &reader).map_err(|error| Failure::Garbage(error.to_string()))
        });

        let (mut gauges, reader) = (Vec::new(), outlet.reader());
        for gauge in listed.await??.into_iter().take(MAX_GAUGES) {
            match gauge {
                Err(reason) => outlet.skip(&reason),
                Ok(Gauge { sensor, point: None, .. }) if !reader.knows(&sensor) => {
                    outlet.skip(&format!("the gauge `{sensor}` has no position; give it one in `sensors`"));
                }
                Ok(gauge) => gauges.push(gauge),
            }
        }
        let found: BTreeSet<_> =
            gauges.iter().flat_map(|gauge| &gauge.ids).map(|id| id.to_uppercase()).collect();
        for id in stations.iter().filter(|id| !found.contains(&id.to_uppercase())) {
            outlet.skip(&format!("`{id}` is no gauge with a water level and a position"));
        }
        if gauges.is_empty() {
            let remedy = "check `stations`, `rivers` and `near`";
            return Err(Failure::Refused(format!(
                "no gauge with a water level and a position is among those chosen; {remedy}"
            )));
        }
        let names: Vec<_> = gauges.iter().map(|gauge| gauge.sensor.as_str()).collect();
        outlet.remark(format!("gauges: {}", names.join(", ")));
        Ok(gauges)
    }

    /// A gauge's readings after `known`.
    async fn news(
        &mut self,
        gauge: &Gauge,
        known: Option<Timestamp>,
        outlet: &mut Outlet<'_>,
    ) -> Result<Vec<Observation>, Failure> {
        let Some((timestamp, value)) = gauge.current else { return Ok(Vec::new()) };
        let from = known.unwrap_or(wall_clock() - self.settings.history).max(wall_clock() - KEPT);
        let mut measurements = Vec::new();
        if timestamp - from > gauge.step.unwrap_or(Span::ZERO) {
            let stuck_since = *self.stuck_since.entry(gauge.uuid.clone()).or_insert_with(Instant::now);
            match self.measurements(gauge, from).await {
                Ok(found) => measurements = found,
                Err(failure)
                    if stuck_since.elapsed() >= GIVE_UP_GAP
                        || matches!(failure, Failure::Status { status: 404, .. }) =>
                {
                    outlet.skip(&format!("the earlier readings of `{}`: {failure}", gauge.sensor));
                }
                Err(failure) => return Err(failure),
            }
            self.stuck_since.remove(&gauge.uuid);
        }
        if measurements.iter().all(|listed| listed.timestamp != timestamp) {
            measurements.push(Measurement { timestamp, value });
        }
        let reading = |Measurement { timestamp: time, value }| {
            let value = value.filter(|_| Some(time) > known)?;
            Some(Observation::Reading(Reading { time, sensor: gauge.sensor.clone(), value }))
        };
        Ok(measurements.into_iter().filter_map(reading).collect())
    }

    async fn measurements(&self, gauge: &Gauge, from: Timestamp) -> Result<Vec<Measurement>, Failure> {
        let start = [("start", from.floor(Span::seconds(1)).to_string())];
        let route = self.route(&["stations", &gauge.uuid, LEVELS, "measurements.json"], &start);
        let body = self.http.send(self.http.get(route)).await?.body().await?;
        off_thread(move || list(&body, "measurements")).await?
    }

    fn route(&self, path: &[&str], query: &[(&str, String)]) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        url.query_pairs_mut().extend_pairs(query).append_pair("prettyprint", "false");
        url
    }
}

/// Strictly, unlike a file: an answer that is empty or cut off, if it were taken, would leave a gap for good.
fn list<T: DeserializeOwned>(body: &[u8], of: &str) -> Result<Vec<T>, Failure> {
    serde_json::from_slice(body).map_err(|error| Failure::Garbage(format!("it is no list of {of} ({error})")))
}
