//! The manager learns whom to invite, and nothing that matters is lost by it.

use std::ops::Range;

use roundtable_ontology::{Action, Area, Change, Downward, Progress, Stance, TableId, Upward};

use crate::shift::{Shift, setup};
use crate::world::{Agent, Sign, at, report, sign, square};

/// So many anomalies come at once, each at a place of its own.
const PLACES: i32 = 35;
/// The first lot has closed by then, and the second is posted.
const LATER: i64 = 60;
/// Too weak to be promising.
const WEAK: [(&str, f64); 1] = [("accident", 2.6)];

fn place(number: i32) -> Area {
    square(4 * (number % 6), 4 * (number / 6), 1)
}

/// A sign at all of the places that is too faint to be an anomaly.
fn everywhere(label: &'static str, minutes: Range<i64>, ratio: f64) -> Sign {
    Sign { ratio, ..sign(label, 0..24, 0..24, minutes) }
}

fn post_lot(shift: &mut Shift, minute: i64, ratios: &[(&str, f64)]) {
    shift.run_until(minute);
    for number in 0..PLACES {
        shift.post(
            "hotline",
            report(&format!("{minute}/{number}"), place(number), minute - 10..minute, ratios),
        );
    }
    shift.run_until(minute + 1);
}

/// A shift at which buses and phones, which see these signs, have sat through one lot of weak anomalies.
fn taught(signs: &[Sign]) -> Shift {
    let agents = ["buses", "phones"].map(|name| Agent::new(name, signs.to_vec()));
    let mut shift = Shift::new(setup(""), agents);
    post_lot(&mut shift, 10, &WEAK);
    shift.run_until(LATER);
    shift
}

fn is_invited(shift: &Shift, agent: &str, table: &TableId) -> bool {
    shift.core.manager().standing_queries(&agent.into()).iter().any(|query| query.table == *table)
}

fn invitations(shift: &Shift, agent: &str) -> i32 {
    shift.core.manager().standing_queries(&agent.into()).len() as i32
}

/// Posts the second lot, and returns a table that has invited nobody, with its place.
fn deserted(shift: &mut Shift) -> (TableId, Area) {
    post_lot(shift, LATER, &WEAK);
    let is_empty = |id: &TableId| !is_invited(shift, "buses", id) && !is_invited(shift, "phones", id);
    let table = shift.core.manager().open_tables().into_iter().find(|table| is_empty(&table.id)).unwrap();
    (table.id, (0..PLACES).map(place).find(|place| place.contains(table.bounds.centre())).unwrap())
}

/// Two sources that only post say enough for an announcement, unless somebody objects.
fn confirm(shift: &mut Shift, place: &Area) {
    for agent in ["police", "press"] {
        shift.post(agent, report("crash", place.clone(), LATER - 10..LATER, &[("accident", 5.5)]));
    }
    shift.run_until(LATER + 2);
}

#[test]
fn everyone_is_invited_at_first_and_one_who_never_matters_only_now_and_then() {
    let mut shift = taught(&[]);
    assert!(shift.messages.iter().all(|message| message.uninvited.is_empty()));
    let learnt = shift.core.manager().invitations();
    let rows: Vec<_> =
        learnt.iter().map(|it| (&*it.source, &*it.label, &*it.agent, it.mattered, it.always)).collect();
    assert_eq!(rows, ["buses", "phones"].map(|agent| ("hotline", "accident", agent, 0.0, false)));

    post_lot(&mut shift, LATER, &WEAK);
    // One table in seven, by lot.
    let invited = ["buses", "phones"].map(|agent| invitations(&shift, agent));
    assert!(invited.iter().all(|tables| (1..PLACES / 2).contains(tables)), "{invited:?}");
    let (made, tally) = (invited.iter().sum::<i32>(), shift.run_until(2 * LATER).core.manager().tally());
    assert_eq!(
        [tally.invitations, tally.invitations_saved],
        [2 * PLACES + made, 2 * PLACES - made].map(|it| it as u64)
    );
    assert_eq!(shift.changes(), []);
}

#[test]
fn one_who_has_mattered_is_always_invited() {
    let mut shift = taught(&[Sign { east: 0..1, ..everywhere("accident", 0..10, 2.9) }]);
    shift.run_until(2 * LATER);
    assert_eq!(invitations(&shift, "buses"), 0);
    post_lot(&mut shift, 2 * LATER, &WEAK);
    assert_eq!(invitations(&shift, "buses"), PLACES);
}

#[test]
fn a_dead_feed_teaches_nothing() {
    let mut buses = Agent::new("buses", []);
    buses.silent = 0..LATER;
    let mut shift = Shift::new(setup(""), [buses]);
    post_lot(&mut shift, 10, &WEAK);
    post_lot(&mut shift, LATER, &WEAK);
    assert_eq!(invitations(&shift, "buses"), PLACES);
}

#[test]
fn another_kind_of_anomaly_or_a_strong_one_invites_everyone() {
    for ratios in [[("fair", 2.6)], [("accident", 9.0)]] {
        let mut shift = taught(&[]);
        post_lot(&mut shift, LATER, &ratios);
        assert_eq!([invitations(&shift, "buses"), invitations(&shift, "phones")], [PLACES; 2]);
    }
}

#[test]
fn a_person_s_table_invites_everyone() {
    let mut shift = taught(&[]);
    let id = shift.act("anna", Action::Investigate { area: place(0), start: at(LATER) }).unwrap();
    assert!(is_invited(&shift, "buses", &TableId::new(id)));
}

#[test]
fn a_table_hears_everyone_in_the_round_in_which_it_announces() {
    let mut shift = taught(&[everywhere("accident", LATER - 10..LATER, 0.0)]);
    let (id, place) = deserted(&mut shift);
    confirm(&mut shift, &place);
    let opened = shift.incidents()[0];
    assert_eq!((opened.change, &opened.incident.id), (Change::Opened, &id));
    assert!(opened.incident.detection.at < at(LATER + 2));
    for agent in ["buses", "phones"] {
        let own = opened.incident.evidence.iter().find(|it| it.source == agent).unwrap();
        assert_eq!(own.stance, Stance::Neutral);
    }
}

#[test]
fn the_veto_of_one_who_was_not_invited_is_not_lost() {
    let mut shift = taught(&[everywhere("accident", LATER - 10..LATER, -8.0)]);
    let (id, place) = deserted(&mut shift);
    confirm(&mut shift, &place);
    assert!(is_invited(&shift, "buses", &id));
    assert_eq!(shift.run_until(2 * LATER).changes(), []);
    assert_eq!(shift.core.manager().tally().invitations_late, 2);
}

#[test]
fn a_round_waits_only_for_the_answers_of_those_invited() {
    let mut shift = taught(&[]);
    let core = &mut shift.core;
    // The last serial number that each agent has been given.
    let mut agents = ["buses", "phones"].map(|name| (name.into(), core.last_query()));
    let mut spared = 0;
    for number in 0..10 {
        let minute = LATER + i64::from(number) + 1;
        core.handle_posted(
            &"hotline".into(),
            report(&number.to_string(), place(number), 50..minute, &WEAK),
            at(minute),
        );
        loop {
            for (agent, answered) in &agents {
                core.handle(
                    agent,
                    Upward::Progress(Progress { watermark: at(minute), answered: *answered }),
                    at(minute),
                );
            }
            let Some(addressed) = core.poll_message() else { break };
            spared += addressed.uninvited.len();
            for (agent, answered) in &mut agents {
                if let Some(Downward::Query(query)) = addressed.to(agent) {
                    *answered = query.serial;
                    assert!(core.awaited().any(|(name, it)| name == agent && it.answered < query.serial));
                }
            }
        }
        assert!(core.awaited().all(|(_, progress)| progress.answered == core.last_query()));
        assert_eq!(core.manager().open_tables().len(), number as usize + 1);
    }
    assert!(spared > 0);
}

#[test]
fn turning_it_off_calls_everyone_to_the_open_tables_and_to_new_ones() {
    let mut shift = taught(&[]);
    deserted(&mut shift);
    let mut setup = shift.setup.clone();
    setup.tables.invite_everyone = true;
    shift.reconfigure(setup);
    assert_eq!(invitations(shift.run_until(LATER + 10), "buses"), PLACES);
    post_lot(&mut shift, 2 * LATER, &WEAK);
    assert_eq!(invitations(&shift, "buses"), PLACES);
    assert!(shift.core.manager().invitations().iter().all(|it| it.always));
}

#[test]
fn snapshots_and_reconnections_change_nothing() {
    let [unbroken, broken] = [false, true].map(|is_broken| {
        let mut shift = taught(&[everywhere("accident", LATER - 10..LATER, 0.0)]);
        if is_broken {
            shift.interruptions = (shift.inputs..).step_by(17).take(20).collect();
        }
        let (_, place) = deserted(&mut shift);
        if is_broken {
            shift.reconnect();
        }
        confirm(&mut shift, &place);
        shift.run_until(2 * LATER);
        let manager = shift.core.manager();
        (manager.invitations(), manager.tally().clone(), shift.messages, shift.records)
    });
    assert!(unbroken == broken);
}
