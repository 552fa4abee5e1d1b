//! A station in a temporary folder, and the service's end of its link.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use roundtable_config::{Additions, Deployment};
use roundtable_connectors::protocol::{Down, Up, Vitals};
use roundtable_ontology::{Metres, Name, Observation, Point, Post, RtData, Span, Timestamp};
use roundtable_runtime::{Link, Station};
use tempfile::TempDir;
use tokio::sync::mpsc::channel;

const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) fn at(minute: i64) -> Timestamp {
    "2025-03-03T12:00:00Z".parse::<Timestamp>().unwrap() + Span::minutes(minute)
}

pub(crate) fn square() -> Point {
    Point::wrapping(50.94, 6.96)
}

/// Posts from one spot, by authors who write at no other time.
pub(crate) fn posts(time: Timestamp, count: usize, text: &str) -> Vec<Observation> {
    let post = |number| {
        let id = Name::from(format!("{number} at {time}"));
        Post {
            time,
            author: id.clone(),
            id,
            text: text.into(),
            point: Some(square()),
            radius: Metres(0.0),
            hearsay: None,
        }
    };
    (0..count).map(post).map(Observation::Post).collect()
}

/// Enough for an anomaly.
pub(crate) fn quake(time: Timestamp) -> Vec<Observation> {
    posts(time, 8, "earthquake")
}

pub(crate) struct Site(TempDir);

impl Site {
    /// One source of posts under this clock, with more lines for its section.
    pub(crate) fn new(clock: &str, source: &str) -> Self {
        let site = Self(TempDir::new().unwrap());
        site.configure("", clock, source);
        site
    }

    pub(crate) fn configure(&self, top: &str, clock: &str, source: &str) {
        let text = format!(
            "{top}\n[service]\nclock = '{clock}'\nlateness = '0s'\n[[source]]\nname = 'talk'\nkind = 'posts'\n{source}"
        );
        fs::write(self.path("deployment.toml"), text).unwrap();
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn record(&self, name: &str, records: &[Observation]) {
        let line = |record: &Observation| {
            let Observation::Post(Post { time, id, author, text, .. }) = record else { panic!() };
            let (lat, lon) = (square().lat(), square().lon());
            format!(
                "{}\n",
                serde_json::json!({"time": time, "id": id, "author": author, "text": text, "lat": lat, "lon": lon})
            )
        };
        fs::write(self.path(name), records.iter().map(line).collect::<String>()).unwrap();
    }

    pub(crate) fn deployment(&self) -> Arc<Deployment> {
        Arc::new(Deployment::load(Some(&self.path("deployment.toml")), Additions::default()).unwrap())
    }

    /// Starts the station, as soon as the one before has let go of the file.
    pub(crate) async fn start(&self) -> Station {
        let (deployment, began) = (self.deployment(), Instant::now());
        loop {
            match Station::start(&deployment.sources()[0], deployment.clone(), &self.path("data")) {
                Ok(station) => return station,
                Err(error) => assert!(began.elapsed() < PATIENCE, "{error}"),
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Whether any of the station's files holds this text.
    pub(crate) fn holds(&self, text: &str) -> bool {
        let mut files =
            fs::read_dir(self.path("data")).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
        files.any(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
    }
}

/// Plays the service. Dropping it and the station is a crash: nothing more is saved.
pub(crate) struct Desk {
    link: Link<Down, Up>,
    pub(crate) stream: Option<Name>,
    pub(crate) anomalies: Vec<(u64, RtData)>,
    pub(crate) answers: Vec<RtData>,
    pub(crate) vitals: Vitals,
    pub(crate) watermark: Timestamp,
    pub(crate) answered: u64,
    pub(crate) idle_until: Option<Timestamp>,
}

impl Desk {
    /// Connects, and waits for the first progress. A station that cannot run yet hangs up, and is called again.
    pub(crate) async fn welcome(station: &Station, acked: u64) -> Self {
        loop {
            let ((send, from_us), (to_us, mut receive), station) =
                (channel(16), channel(16), station.clone());
            actix::spawn(async move { station.attach(Link { send: to_us, receive: from_us }).await });
            let Some(first) = receive.recv().await else {
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let [Up::Hello { stream, .. }] = &first[..] else { panic!("{first:?}") };
            let mut desk = Self {
                link: Link { send, receive },
                stream: stream.clone(),
                anomalies: Vec::new(),
                answers: Vec::new(),
                vitals: Vitals::default(),
                watermark: Timestamp::MIN,
                answered: 0,
                idle_until: None,
            };
            desk.tell(Down::Welcome {
                agent: "talk".into(),
                acked,
                round: Span::minutes(1),
                labels: Vec::new(),
            })
            .await;
            desk.until(|desk| desk.idle_until.is_some()).await;
            return desk;
        }
    }

    pub(crate) async fn tell(&self, message: Down) {
        self.link.send.send(vec![message]).await.unwrap();
    }

    pub(crate) async fn pace(&mut self, time: Timestamp) {
        self.tell(Down::Pace(time)).await;
        self.until(|desk| desk.watermark >= time).await;
        assert_eq!(self.watermark, time);
    }

    pub(crate) async fn until(&mut self, is_there: impl Fn(&Self) -> bool) {
        let began = Instant::now();
        while !is_there(self) {
            assert!(self.hear().await && began.elapsed() < PATIENCE, "waited in vain");
        }
    }

    /// Takes in one batch, and says whether the link is still open.
    pub(crate) async fn hear(&mut self) -> bool {
        let Some(messages) = tokio::time::timeout(PATIENCE, self.link.receive.recv()).await.unwrap() else {
            return false;
        };
        for message in messages {
            match message {
                Up::Report { seq: Some(seq), report } => self.anomalies.push((seq, report)),
                Up::Report { report, .. } => self.answers.push(report),
                Up::Vitals(vitals) => self.vitals = vitals,
                Up::Progress { progress, idle_until } => {
                    (self.watermark, self.answered, self.idle_until) =
                        (progress.watermark, progress.answered, idle_until);
                }
                Up::Hello { .. } | Up::NoData(..) | Up::Level(..) => {}
            }
        }
        true
    }

    /// The minutes at which its anomalies became known.
    pub(crate) fn minutes(&self) -> Vec<i64> {
        self.anomalies.iter().map(|(_, report)| (report.generated_at - at(0)).millis() / 60_000).collect()
    }
}
