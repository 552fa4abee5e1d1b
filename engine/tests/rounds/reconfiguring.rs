//! Other rules and settings, while incidents go on.

use roundtable_engine::Core;
use roundtable_ontology::{Change, Record, SituationChange};

use crate::shift::{DEFAULT_RULES, Shift, setup};
use crate::world::{Agent, report, sign, square};

const EVERY: &str = r#"rule Every { match Incident a emit Situation(title: "Seen", area: a.area) key a.id }"#;
const KEYLESS: &str =
    r#"rule Fire { match Incident a where a.label is fire emit Situation(title: "Fire", area: a.area) }"#;

fn flood_and_jam(rules: &str) -> Shift {
    let signs = [sign("flood", 4..7, 0..1, 0..40), sign("congestion", 1..3, 0..1, 20..150)];
    Shift::new(setup(rules), [Agent::new("phone", signs)])
}

fn light_fire(shift: &mut Shift, east: i32, ratio: f64, minute: i64) {
    for agent in ["police", "press"] {
        shift.post(agent, report(&east.to_string(), square(east, 0, 1), 0..minute, &[("fire", ratio)]));
    }
    shift.run_until(minute);
}

fn contexts(shift: &Shift) -> Vec<(&str, bool)> {
    let states = shift.pick(|it| if let Record::Context(it) = it { Some(it) } else { None });
    states.into_iter().map(|state| (state.id.as_str(), state.holds)).collect()
}

#[test]
fn an_edit_that_changes_no_rule_changes_no_record() {
    let mut edited = flood_and_jam(DEFAULT_RULES);
    // While the flood lasts, and when only its jam keeps the situation going.
    for minute in [35, 125] {
        edited.run_until(minute).reconfigure(setup(&format!("{DEFAULT_RULES}\n# edited at {minute}")));
    }
    assert!(edited.run_until(220).records == flood_and_jam(DEFAULT_RULES).run_until(220).records);
    assert_eq!(edited.situations().last().unwrap().change, SituationChange::Ended);
    assert_eq!(contexts(&edited), [("HighWater", true), ("HighWater", false)]);
}

#[test]
fn what_a_removed_rule_has_stated_goes_at_once() {
    let mut shift = flood_and_jam(DEFAULT_RULES);
    shift.run_until(35).reconfigure(setup(""));
    assert_eq!(shift.situations().last().unwrap().change, SituationChange::Retracted);
    assert_eq!(contexts(&shift), [("HighWater", true), ("HighWater", false)]);
}

#[test]
fn a_new_rule_speaks_of_what_is_going_on_and_not_of_what_is_over() {
    let mut shift = flood_and_jam("");
    let snapshot = shift.run_until(120).core.snapshot();
    let before = shift.records.len();
    shift.reconfigure(setup(EVERY));
    let [only] = shift.situations()[..] else { panic!("{:?}", shift.situations()) };
    let jam = shift.incidents().into_iter().rfind(|it| it.change == Change::Opened).unwrap();
    assert_eq!((only.change, &only.situation.incidents[0]), (SituationChange::Opened, &jam.incident.id));

    let mut restored = Core::restore(setup(EVERY), &snapshot).unwrap();
    assert_eq!(std::iter::from_fn(|| restored.poll_record()).collect::<Vec<_>>(), shift.records[before..]);
}

#[test]
fn situations_with_no_key_keep_their_ids_and_new_ones_take_none_of_them() {
    let mut shift = Shift::new(setup(KEYLESS), []);
    light_fire(&mut shift, 0, 10.0, 1);
    light_fire(&mut shift, 20, 10.0, 2);
    light_fire(&mut shift, 0, -10.0, 3);
    shift.reconfigure(setup(&format!("{KEYLESS} # edited")));
    light_fire(&mut shift, 40, 10.0, 4);
    light_fire(&mut shift, 20, -10.0, 5);

    use SituationChange::{Opened, Retracted};
    let (changes, ids): (Vec<_>, Vec<_>) =
        shift.situations().iter().map(|it| (it.change, &it.situation.id)).unzip();
    assert_eq!(changes, [Opened, Opened, Retracted, Opened, Retracted]);
    assert!(ids[4] == ids[1] && !ids[..3].contains(&ids[3]));
}

#[test]
fn open_tables_are_judged_by_the_new_settings() {
    let mut shift = Shift::new(setup(""), []);
    light_fire(&mut shift, 0, 5.0, 1);
    assert_eq!(shift.changes(), []);
    let mut bolder = setup("");
    bolder.tables.even_odds = 4.0;
    shift.reconfigure(bolder);
    assert_eq!(shift.run_until(20).changes(), [Change::Opened]);
}
