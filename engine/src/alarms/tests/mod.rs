//! The alarms alone, fed with incidents and situations that no set of agents would give so exactly.

mod grouping;
mod life;
mod notices;

use roundtable_ontology::{
    Alarm, AlarmChange, AlarmEvent, AlarmStep, Area, Bounds, Change, Detection, Incident, IncidentEvent,
    Interval, LabelTree, Point, Record, Refusal, Severity, Signed, Situation, SituationChange,
    SituationEvent, SituationStatus, Span, Status, TableId, Timestamp, Urgency,
};

use super::{AlarmPolicy, Alarms, LabelPolicy, SituationPolicy, Terms};

/// What happened to which alarm, and whether it pages.
type Told = (String, AlarmChange, bool);

fn told(incident: &str, change: AlarmChange, page: bool) -> Told {
    (format!("alarm-{incident}"), change, page)
}

fn at(minute: i64) -> Timestamp {
    Timestamp::from_millis(1_740_830_400_000) + Span::minutes(minute)
}

/// A strip on the equator that is about a kilometre high, from so many kilometres east to so many.
fn strip(west: f64, east: f64) -> Bounds {
    Bounds::new(Point::wrapping(0.0, west / 111.2), Point::wrapping(0.009, east / 111.2))
}

struct Room {
    alarms: Alarms,
    policy: AlarmPolicy,
    labels: LabelTree,
    minute: i64,
    /// What the next round brings.
    news: Vec<Record>,
    history: Vec<Record>,
}

impl Room {
    fn new() -> Self {
        let mut labels = LabelTree::default();
        let tree = "incident disaster,disaster natural,natural flood,natural snow,disaster outage,disaster accident,accident fire,accident crash,\
                    incident gathering,gathering football,incident traffic_disruption,traffic_disruption jam";
        for (parent, kind) in tree.split(',').filter_map(|pair| pair.split_once(' ')) {
            labels.add(kind, labels.id(parent).unwrap()).unwrap();
        }
        let shown = LabelPolicy { severity: Some(Severity::Minor), pages: Some(false), ..Default::default() };
        let severe = LabelPolicy { severity: Some(Severity::Severe), ..Default::default() };
        let fire = LabelPolicy { raise_above_km2: Some(20.0), ..severe.clone() };
        let cause = SituationPolicy { joins: Some(true), ..Default::default() };
        let beside = SituationPolicy {
            about: Some("crash".into()),
            urgency: Some(Urgency::Immediate),
            ..Default::default()
        };
        let entries = [("gathering", shown.clone()), ("jam", shown), ("flood", severe), ("fire", fire)];
        let policy = AlarmPolicy {
            labels: entries.map(|(label, entry)| (label.into(), entry)).into(),
            situations: [("Cause".into(), cause), ("Beside".into(), beside)].into(),
            sites: [("Hospital".into(), Area::point(strip(50.0, 51.0).centre()))].into_iter().collect(),
            repeats: 0,
            ..AlarmPolicy::default()
        };
        Self { alarms: Alarms::default(), policy, labels, minute: 0, news: Vec::new(), history: Vec::new() }
    }

    fn see(&mut self, id: &str, label: &str, west: f64, east: f64) -> &mut Self {
        let now = at(self.minute);
        let first = self.incident(id).map_or(now, |earlier| earlier.detection.at);
        self.push(Incident {
            id: TableId::new(id),
            label: label.into(),
            confidence: 0.9,
            interval: Interval::since(first),
            bounds: strip(west, east),
            footprint: Vec::new(),
            status: Status::Active,
            detection: Detection { at: first, label: label.into(), confidence: 0.9 },
            updated_at: now,
            label_shares: Vec::new(),
            evidence: Vec::new(),
            decisions: Vec::new(),
            drawn_area: None,
        })
    }

    fn edit(&mut self, id: &str, edit: impl FnOnce(&mut Incident)) -> &mut Self {
        let mut incident = Incident { updated_at: at(self.minute), ..self.incident(id).unwrap() };
        edit(&mut incident);
        self.push(incident)
    }

    fn end(&mut self, id: &str, status: Status) -> &mut Self {
        self.edit(id, |it| {
            (it.status, it.interval) = (status, Interval::between(it.detection.at, it.updated_at))
        })
    }

    fn push(&mut self, incident: Incident) -> &mut Self {
        let change =
            if self.incident(incident.id.as_str()).is_some() { Change::Updated } else { Change::Opened };
        self.news.push(Record::Incident(IncidentEvent { number: 0, change, incident }));
        self
    }

    fn relate(&mut self, rule: &str, incidents: &[&str], status: SituationStatus) -> &mut Self {
        let situation = Situation {
            id: format!("{rule}/{}", incidents[0]).into(),
            rule: rule.into(),
            title: format!("{rule} and effect").into(),
            confidence: 0.8,
            area: strip(0.0, 1.0).into(),
            projected: None,
            interval: Interval::since(at(0)),
            status,
            incidents: incidents.iter().copied().map(TableId::new).collect(),
            expects: None,
            details: Vec::new(),
            opened_at: at(0),
            updated_at: at(self.minute),
        };
        self.news.push(Record::Situation(SituationEvent {
            number: 0,
            change: SituationChange::Updated,
            situation,
        }));
        self
    }

    /// Concludes the news, and lets a minute pass.
    fn round(&mut self) -> Vec<Told> {
        let terms = Terms { policy: &self.policy, labels: &self.labels };
        self.alarms.conclude(&self.news, at(self.minute), terms);
        assert!(self.alarms.next_deadline(terms).is_none_or(|due| due > at(self.minute)));
        self.history.append(&mut self.news);
        self.minute += 1;
        let before = self.history.len();
        self.history.extend(std::iter::from_fn(|| self.alarms.poll()));

        // Neither rating all again nor going on from the records may come to anything new.
        let mut latest: Vec<Record> = Vec::new();
        for record in &self.history {
            latest.retain(|earlier| earlier.subject() != record.subject());
            latest.push(record.clone());
        }
        for mut other in [self.alarms.clone(), Alarms::resume(&latest, at(self.minute - 1), terms)] {
            other.review(at(self.minute - 1), terms);
            assert_eq!(other.poll(), None);
        }
        events(&self.history[before..]).map(|it| (it.alarm.id.to_string(), it.change, it.page)).collect()
    }

    /// Lets time pass, with a round at each deadline only.
    fn wait(&mut self, minutes: i64) -> Vec<Told> {
        let (until, mut all) = (self.minute + minutes, Vec::new());
        while let Some(due) = self.next_deadline().filter(|&due| due < at(until)) {
            self.minute = self.minute.max((due - at(0)).millis() / 60_000);
            all.extend(self.round());
        }
        self.minute = until;
        all
    }

    fn next_deadline(&self) -> Option<Timestamp> {
        self.alarms.next_deadline(Terms { policy: &self.policy, labels: &self.labels })
    }

    fn signed(&self) -> Signed {
        Signed { by: "officer".into(), at: at(self.minute) }
    }

    fn try_step(&mut self, incident: &str, seen: Option<u32>, step: AlarmStep) -> Result<Vec<Told>, Refusal> {
        let signed = self.signed();
        self.alarms.handle(&format!("alarm-{incident}").into(), seen, step, signed).map(|()| self.round())
    }

    fn step(&mut self, incident: &str, step: AlarmStep) -> Vec<Told> {
        self.try_step(incident, None, step).unwrap()
    }

    /// The last revision of the alarm that is named after this incident.
    fn alarm(&self, incident: &str) -> Alarm {
        events(&self.history).rfind(|it| it.alarm.id == format!("alarm-{incident}")).unwrap().alarm.clone()
    }

    fn incident(&self, id: &str) -> Option<Incident> {
        self.history.iter().chain(&self.news).rev().find_map(|record| match record {
            Record::Incident(event) if event.incident.id.as_str() == id => Some(event.incident.clone()),
            _ => None,
        })
    }
}

fn events(records: &[Record]) -> impl DoubleEndedIterator<Item = &AlarmEvent> {
    records.iter().filter_map(|record| if let Record::Alarm(event) = record { Some(event) } else { None })
}
