//! Alarms behind real tables and the default rules.

use roundtable_cep::{Program, Source};
use roundtable_engine::{Core, Setup, SituationPolicy, prelude};
use roundtable_ontology::AlarmChange::{self, Ended, Raised, Repeated, Updated, Worsened};
use roundtable_ontology::{Action, AlarmEvent, AlarmStatus, AlarmStep, Record, Signed, Upward};

use crate::world::{Agent, LABELS, STEP, Sign, at, sign, square};

const NAMES: [&str; 2] = ["phone", "transit"];

fn setup() -> Setup {
    let rules = Source::new("default.rules", include_str!("../../../config/defaults/situations.rules"));
    let mut setup =
        Setup::new(LABELS.clone(), Program::compile(&[prelude(), rules], &LABELS, Vec::new()).unwrap());
    let mut joins = SituationPolicy::default();
    joins.joins = Some(true);
    setup.alarms.situations.insert("FloodCutsRoads".into(), joins);
    setup
}

struct Watch {
    core: Core,
    agents: [Agent; 2],
    now: i64,
    alarms: Vec<AlarmEvent>,
}

impl Watch {
    fn new(signs: &[Sign]) -> Self {
        let agents = NAMES.map(|name| Agent::new(name, signs.to_vec()));
        Self { core: Core::new(setup(), NAMES.map(Into::into)), agents, now: 0, alarms: Vec::new() }
    }

    /// What has happened to alarms until then, but for plain updates.
    fn run_until(&mut self, minute: i64) -> Vec<AlarmChange> {
        while self.now < minute {
            self.now += STEP;
            self.let_agents(Agent::advance);
            while let Some(message) = self.core.poll_message() {
                self.let_agents(|agent| agent.receive(&message));
            }
        }
        let known = self.alarms.len();
        let alarm = |record| if let Record::Alarm(event) = record { Some(event) } else { None };
        self.alarms.extend(std::iter::from_fn(|| self.core.poll_record()).filter_map(alarm));
        self.alarms[known..].iter().map(|event| event.change).filter(|&change| change != Updated).collect()
    }

    fn let_agents(&mut self, speak: impl Fn(&mut Agent) -> Vec<Upward>) {
        for agent in &mut self.agents {
            speak(agent).into_iter().for_each(|message| self.core.handle(&agent.name, message, at(self.now)));
        }
    }

    fn acknowledge(&mut self) {
        let action = Action::Handle {
            alarm: self.alarms[0].alarm.id.clone(),
            seen: None,
            step: AlarmStep::Acknowledge,
        };
        self.core.act(Signed { by: "officer".into(), at: at(self.now) }, action).unwrap();
        self.run_until(self.now);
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
fn a_flood_and_its_jams_are_one_alarm_from_the_first_sign_to_the_all_clear() {
    let mut watch = Watch::new(&flood_and_jams());
    watch.run_until(600);
    let [first, .., last] = &watch.alarms[..] else { panic!("{:?}", watch.alarms) };
    assert!(
        watch
            .alarms
            .iter()
            .zip(1..)
            .all(|(it, number)| (&it.alarm.id, it.alarm.revision) == (&first.alarm.id, number))
    );
    assert_eq!((first.change, last.change, last.alarm.status), (Raised, Ended, AlarmStatus::Cleared));
    assert_eq!((last.alarm.headline.as_str(), last.alarm.incidents.len()), ("Flood is cutting roads", 3));
}

#[test]
fn a_new_policy_applies_at_once() {
    let mut watch = Watch::new(&[sign("fire", 0..2, 0..2, 0..240)]);
    assert_eq!(watch.run_until(30), [Raised, Repeated, Repeated]);
    watch.acknowledge();
    assert_eq!(watch.run_until(90), []);
    let mut setup = setup();
    setup.alarms.sites = [("School".into(), square(1, 1, 1))].into_iter().collect();
    watch.core.reconfigure(setup).unwrap();
    assert_eq!(watch.run_until(90), [Worsened]);
}

#[test]
fn a_restart_at_any_time_changes_no_alarm() {
    let (mut steady, mut restarted) = (Watch::new(&flood_and_jams()), Watch::new(&flood_and_jams()));
    for minute in (30..=480).step_by(30) {
        for watch in [&mut steady, &mut restarted] {
            watch.run_until(minute);
            if minute == 90 {
                watch.acknowledge();
            }
        }
        restarted.core = Core::restore(setup(), &restarted.core.snapshot()).unwrap();
    }
    assert_eq!(restarted.alarms, steady.alarms);
}
