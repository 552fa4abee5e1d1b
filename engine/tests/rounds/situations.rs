//! Incidents become situations under the default rules, and situations go back to the tables.

use roundtable_engine::{Core, RuleTally};
use roundtable_ontology::SituationChange::{self, Ended, Opened, Retracted, Updated};
use roundtable_ontology::{
    Change, Detail, IncidentEvent, Interval, Record, RtData, SituationEvent, TableId, Upward,
};

use crate::core_with;
use crate::world::{Agent, STEP, Sign, at, report, sign, square};

const DEFAULT_RULES: &str = include_str!("../../../config/defaults/situations.rules");
const NAMES: [&str; 2] = ["phone", "transit"];

/// A core, two agents that see the same signs, and all that has come out.
struct Town {
    core: Core,
    agents: [Agent; 2],
    now: i64,
    incidents: Vec<IncidentEvent>,
    situations: Vec<SituationEvent>,
}

impl Town {
    fn new(rules: &str, signs: &[Sign]) -> Self {
        let agents = NAMES.map(|name| Agent::new(name, signs.to_vec()));
        Self { core: core_with(rules, &NAMES), agents, now: 0, incidents: Vec::new(), situations: Vec::new() }
    }

    /// Two more sources, which answer no queries, say the same.
    fn post(&mut self, data: &RtData) {
        for agent in ["police", "press"] {
            self.core.handle(&agent.into(), Upward::Report(data.clone()), data.generated_at);
        }
    }

    fn run_until(&mut self, minute: i64) -> &mut Self {
        while self.now < minute {
            self.now += STEP;
            self.let_agents(Agent::advance);
            while let Some(message) = self.core.poll_message() {
                self.let_agents(|agent| agent.receive(&message));
            }
        }
        while let Some(record) = self.core.poll_record() {
            match record {
                Record::Incident(event) => self.incidents.push(event),
                Record::Situation(event) => self.situations.push(event),
                _ => {}
            }
        }
        assert!(self.situations.iter().zip(1..).all(|(event, number)| event.number == number));
        assert_eq!(*self.core.rule_tally(), RuleTally::default());
        self
    }

    fn let_agents(&mut self, speak: impl Fn(&mut Agent) -> Vec<Upward>) {
        for agent in &mut self.agents {
            speak(agent).into_iter().for_each(|message| self.core.handle(&agent.name, message, at(self.now)));
        }
    }

    /// The incidents to which this happened, in order.
    fn ids(&self, change: Change) -> Vec<TableId> {
        self.incidents.iter().filter(|it| it.change == change).map(|it| it.incident.id.clone()).collect()
    }

    fn of_rule(&self, rule: &str) -> Vec<&SituationEvent> {
        self.situations.iter().filter(|event| event.situation.rule == rule).collect()
    }

    /// What happened to a rule's situations, with a run of updates as one.
    fn changes(&self, rule: &str) -> Vec<SituationChange> {
        let mut changes: Vec<_> = self.of_rule(rule).iter().map(|event| event.change).collect();
        changes.dedup_by(|a, b| (*a, *b) == (Updated, Updated));
        changes
    }
}

fn flood_and_jams() -> [Sign; 3] {
    [
        sign("flood", 4..8, 0..2, 0..240),
        sign("congestion", 1..3, 0..2, 60..120),
        sign("road_closure", 9..11, 0..2, 120..180),
    ]
}

#[test]
fn a_flood_followed_by_jams_is_one_situation_that_is_updated_and_then_ends() {
    let mut town = Town::new(DEFAULT_RULES, &flood_and_jams());
    town.run_until(360);
    assert_eq!(town.changes("FloodCutsRoads"), [Opened, Updated, Ended]);
    let [first, .., last] = &town.situations[..] else { panic!("{:?}", town.situations) };
    let (first, last) = (&first.situation, &last.situation);
    assert!(town.situations.iter().all(|event| event.situation.id == first.id));
    assert_eq!((first.incidents.len(), first.interval), (2, Interval::since(at(0))));
    assert_eq!(last.incidents, town.ids(Change::Opened));
    assert_eq!((last.opened_at, last.interval), (at(70), Interval::between(at(0), at(240))));
    assert_eq!(last.details, [("disruptions".into(), Detail::Integer(2))]);
}

#[test]
fn a_jam_that_outlasts_the_flood_keeps_the_situation_going_until_it_clears() {
    let signs = [sign("flood", 4..8, 0..2, 0..120), sign("congestion", 1..3, 0..2, 60..240)];
    let mut town = Town::new(DEFAULT_RULES, &signs);
    assert_eq!(town.run_until(240).changes("FloodCutsRoads").last(), Some(&Updated));
    assert_eq!(town.run_until(360).changes("FloodCutsRoads"), [Opened, Updated, Ended]);
}

#[test]
fn a_jam_that_is_announced_before_its_flood_joins_when_it_is_next_revised() {
    let signs = [sign("congestion", 1..3, 0..2, 0..60), sign("flood", 4..8, 0..2, 30..180)];
    let mut town = Town::new(DEFAULT_RULES, &signs);
    town.run_until(180);
    assert_eq!(town.of_rule("FloodCutsRoads")[0].situation.incidents, town.ids(Change::Opened));
}

#[test]
fn the_situation_of_a_merged_incident_is_retracted() {
    let crowd = |east, minutes| sign("fair", east, 0..2, minutes);
    let mut town =
        Town::new(DEFAULT_RULES, &[crowd(0..2, 0..90), crowd(8..10, 10..90), crowd(0..10, 30..90)]);
    let merged = town.run_until(240).ids(Change::Merged);
    assert!(!merged.is_empty());
    for id in town.ids(Change::Opened) {
        let last = town.situations.iter().rfind(|event| event.situation.incidents == [id.clone()]);
        assert_eq!(last.unwrap().change, if merged.contains(&id) { Retracted } else { Ended });
    }
}

#[test]
fn the_situation_of_a_withdrawn_incident_is_retracted() {
    let mut town = Town::new(DEFAULT_RULES, &[]);
    let crowd = |ratio| report("crowd", square(50, 50, 1), 0..10, &[("fair", ratio)]);
    town.post(&crowd(10.0));
    town.post(&RtData { generated_at: at(20), ..crowd(-10.0) });
    assert_eq!(town.run_until(30).ids(Change::Withdrawn).len(), 1);
    assert_eq!(town.changes("GatheringDrawsTraffic"), [Opened, Retracted]);
    assert_eq!(town.situations[1].situation.interval, Interval::between(at(0), at(20)));
}

#[test]
fn a_situation_that_comes_back_keeps_its_id_and_its_first_time() {
    let mut town = Town::new(DEFAULT_RULES, &[]);
    for (minute, label) in [(10, "fair"), (20, "fire"), (30, "fair")] {
        let seen = report("seen", square(50, 50, 1), 0..10, &[(label, 10.0)]);
        town.post(&RtData { generated_at: at(minute), ..seen });
    }
    assert_eq!(town.run_until(30).changes("GatheringDrawsTraffic"), [Opened, Retracted, Opened]);
    let (first, again) = (&town.situations[0].situation, &town.situations[2].situation);
    assert_eq!((&again.id, again.opened_at), (&first.id, at(10)));
}

#[test]
fn slow_traffic_is_called_congestion_beside_a_match_while_that_lasts() {
    let label_at = |east: i32, minute: i64| {
        let slow = sign("traffic_disruption", east..east + 2, 0..2, minute..minute + 30);
        let mut town = Town::new(DEFAULT_RULES, &[sign("football", 0..2, 0..2, 0..120), slow]);
        let opened = town.run_until(minute + 30).incidents.iter().rfind(|it| it.change == Change::Opened);
        opened.unwrap().incident.label.clone()
    };
    assert_eq!(label_at(2, 60), "congestion");
    assert_eq!(label_at(12, 60), "traffic_disruption");
    assert_eq!(label_at(2, 240), "traffic_disruption");
}

#[test]
fn only_growth_after_the_first_hour_is_spreading_and_is_projected_onwards() {
    let grown_at = |minute| {
        let mut town = Town::new(
            DEFAULT_RULES,
            &[sign("fire", 0..2, 0..2, 0..240), sign("fire", 2..4, 0..2, minute..240)],
        );
        town.run_until(240).of_rule("Spreading").pop().map(|event| event.situation.clone())
    };
    assert_eq!(grown_at(20), None);
    let spreading = grown_at(120).unwrap();
    assert!(spreading.projected.unwrap().contains(square(4, 0, 1).centre()));
}

#[test]
fn growth_counts_from_the_sharper_box_if_the_first_was_coarse() {
    let mut town = Town::new(DEFAULT_RULES, &[]);
    for minute in (10..240).step_by(10) {
        let side = [4, 2, 3][minute as usize / 90];
        town.run_until(minute).post(&report("fire", square(0, 0, side), 0..minute, &[("fire", 12.0)]));
    }
    assert!(!town.run_until(240).of_rule("Spreading").is_empty());
}

#[test]
fn a_rule_fires_when_time_passes_with_no_report() {
    let rule = r#"rule Alone {
        match seq(Incident a, not Incident b) within 5h
        emit Situation(title: "Nothing followed", area: a.area)
    }"#;
    let mut town = Town::new(rule, &[sign("fire", 0..2, 0..2, 0..30)]);
    assert_eq!(town.run_until(300).changes("Alone"), []);
    let situation = &town.run_until(400).situations[0].situation;
    assert_eq!((situation.opened_at, situation.interval), (at(310), Interval::between(at(0), at(30))));
}

#[test]
fn a_situation_ends_at_the_time_that_its_rule_gives_or_else_with_its_incidents() {
    let ended_at = |interval: &str| {
        let rule = format!(
            r#"rule Watch {{ match Incident a emit Situation(title: "Watch", area: a.area, {interval}) key a.id }}"#
        );
        let mut town = Town::new(&rule, &[sign("fire", 0..2, 0..2, 0..30)]);
        town.run_until(400).situations.iter().find(|it| it.change == Ended).unwrap().situation.updated_at
    };
    assert_eq!(ended_at("interval: interval(a.time, a.time + 5h)"), at(310));
    assert!(ended_at("") < at(120));
    assert_eq!(ended_at("interval: since(a.time)"), ended_at(""));
}
