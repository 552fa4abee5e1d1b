//! An agent on the bench, with a small label tree and seeded noise.

use std::sync::Arc;

use jiff::tz::TimeZone;
use roundtable_isa::{
    Agent, Calendar, Cue, Effect, Knowledge, Language, Lexicon, Settings, Signature, Talk, WordList,
};
use roundtable_ontology::{
    Area, Downward, LabelId, LabelTree, Metres, NoData, Observation, Point, Query, Range, Reading, RtData,
    Sensor, Span, TableId, Timestamp, Upward,
};

/// Hours after midnight UTC on Monday, 3 March 2025. Berlin's clocks go forward 27 days later.
pub(crate) fn at(day: i64, hour: f64) -> Timestamp {
    "2025-03-03T00:00:00Z".parse::<Timestamp>().unwrap()
        + Span::days(day)
        + Span::seconds((hour * 3600.0).round() as i64)
}

/// So many kilometres east and north of the middle of the world.
pub(crate) fn place(east: f64, north: f64) -> Point {
    Point::from_lat_lon(48.0, 11.0).unwrap().offset(Metres(east * 1e3), Metres(north * 1e3))
}

/// Seeded noise from -1 to 1.
pub(crate) struct Noise(pub(crate) u64);

impl Noise {
    pub(crate) fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 11) as f64 / (1_u64 << 52) as f64 - 1.0
    }
}

pub(crate) fn knowledge(sensors: Vec<Sensor>, holidays: &[&str]) -> Knowledge {
    let mut labels = LabelTree::default();
    let [_, _, _, _, flood, quake] = ["crowd", "outage", "snow", "jam", "flood", "quake"]
        .map(|name| labels.add(name, LabelId::INCIDENT).unwrap());
    let effect = |low, high, wide| vec![Effect { times: Range::new(low, high).unwrap(), share: 0.75, wide }];
    let talk =
        |list, wide| Some(Talk { per_hour: Range::new(2.0, 40.0).unwrap(), words: vec![(list, 0.6)], wide });
    let mut signatures = vec![Signature::default(); 6];
    signatures[0].cellular = effect(1.7, 10.0, false);
    signatures[0].posts = talk(LabelId::INCIDENT, false);
    signatures[1].cellular = effect(0.0, 0.4, false);
    signatures[2].cellular = effect(0.0, 0.4, true);
    signatures[2].transit = effect(0.3, 0.7, true);
    signatures[3].transit = effect(0.08, 0.55, false);
    signatures[4].levels = effect(2.0, 8.0, false);
    signatures[4].posts = talk(flood, false);
    signatures[5].posts = talk(quake, true);

    let texts = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect::<Vec<_>>();
    let lists = vec![
        WordList {
            except: texts(&["flood of"]),
            ..WordList::new(flood, texts(&["flood*", "*überschwemm*", "crue"]))
        },
        WordList::new(quake, texts(&["earthquake", "séisme", "crue sismique"])),
    ];
    let calendar = Calendar::new(
        TimeZone::get("Europe/Berlin").unwrap(),
        holidays.iter().map(|day| day.parse().unwrap()),
    );
    let cues = [(Cue::Memory, "years ago"), (Cue::Elsewhere, "pray for"), (Cue::Place, "in|for")];
    let cues = cues.map(|(cue, entry)| (cue, texts(&[entry]))).into();
    let lexicon = Lexicon::new(&[Language { lists, cues }]).unwrap();
    Knowledge { labels, signatures, lexicon, calendar, sensors, settings: Settings::default() }
}

pub(crate) struct Bench {
    pub(crate) agent: Box<dyn Agent>,
    pub(crate) knowledge: Arc<Knowledge>,
    queries: u64,
}

impl Bench {
    /// Sensor `n` stands at `sensors[n]` and is named by its number.
    pub(crate) fn new(
        build: fn(&Arc<Knowledge>) -> Box<dyn Agent>,
        sensors: &[Point],
        holidays: &[&str],
    ) -> Self {
        let sensors = sensors
            .iter()
            .enumerate()
            .map(|(n, &point)| Sensor { name: n.to_string().into(), area: Area::point(point) });
        Self::knowing(build, knowledge(sensors.collect(), holidays))
    }

    pub(crate) fn knowing(build: fn(&Arc<Knowledge>) -> Box<dyn Agent>, knowledge: Knowledge) -> Self {
        let knowledge = Arc::new(knowledge);
        Self { agent: build(&knowledge), knowledge, queries: 0 }
    }

    pub(crate) fn read(&mut self, time: Timestamp, sensor: usize, value: f64) {
        self.agent.observe(Observation::Reading(Reading { time, sensor: sensor.to_string().into(), value }));
    }

    pub(crate) fn messages(&mut self) -> Vec<Upward> {
        std::iter::from_fn(|| self.agent.poll_message()).collect()
    }

    /// Advances time, and returns all reports since the last call.
    pub(crate) fn reports(&mut self, now: Timestamp) -> Vec<RtData> {
        self.agent.advance(now);
        reports(self.messages())
    }

    /// Asks about a circle for the table "t".
    pub(crate) fn ask(&mut self, centre: Point, km: f64, start: Timestamp) -> Result<Vec<RtData>, NoData> {
        self.queries += 1;
        let area = Area::circle(centre, Metres(km * 1e3)).unwrap();
        self.messages();
        self.agent.handle(&Downward::Query(Query {
            serial: self.queries,
            table: TableId::new("t"),
            area,
            start,
        }));
        let messages = self.messages();
        assert!(
            matches!(messages.last(), Some(Upward::Progress(progress)) if progress.answered == self.queries)
        );
        match messages.first() {
            Some(&Upward::NoData(_, reason)) => Err(reason),
            _ => Ok(reports(messages)),
        }
    }

    /// The reports' summed evidence for a label.
    pub(crate) fn evidence(&self, reports: &[RtData], label: &str) -> f64 {
        let labels = &self.knowledge.labels;
        reports.iter().map(|report| report.likelihoods.log_ratio(labels.id(label).unwrap(), labels)).sum()
    }
}

fn reports(messages: Vec<Upward>) -> Vec<RtData> {
    let report = |message| if let Upward::Report(data) = message { Some(data) } else { None };
    messages.into_iter().filter_map(report).collect()
}
