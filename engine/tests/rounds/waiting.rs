//! When a round opens and closes.

use roundtable_engine::Core;
use roundtable_ontology::{Action, Change, Downward, Progress, Signed, TableId, Timestamp, Upward};

use crate::world::{at, report, square};
use crate::{core, events};

/// Answers every query in advance, as an agent does that has nothing to look up.
const ALL: u64 = u64::MAX;
const A_YEAR: i64 = 365 * 24 * 60;

fn progress(core: &mut Core, agent: &str, minute: i64, answered: u64) {
    core.handle(&agent.into(), Upward::Progress(Progress { watermark: at(minute), answered }), at(minute));
}

/// Two agents that the core does not wait for report a fire.
fn report_fire(core: &mut Core, minute: i64) {
    for agent in ["police", "press"] {
        let smoke = report("smoke", square(0, 0, 1), minute - 10..minute, &[("fire", 10.0)]);
        core.handle(&agent.into(), Upward::Report(smoke), at(minute));
    }
}

/// The serial number of the last query that is waiting to go out.
fn last_query(core: &mut Core) -> Option<u64> {
    let serial = |message| if let Downward::Query(query) = message { Some(query.serial) } else { None };
    std::iter::from_fn(|| core.poll_message()).map(|it| it.message).filter_map(serial).last()
}

fn investigate(core: &mut Core, minute: i64) -> TableId {
    let action = Action::Investigate { area: square(0, 0, 1), start: at(minute) };
    TableId::new(core.act(Signed { by: "expert".into(), at: at(minute) }, action).unwrap())
}

fn changes(core: &mut Core) -> Vec<(Change, Timestamp)> {
    events(core).into_iter().map(|event| (event.change, event.incident.updated_at)).collect()
}

#[test]
fn a_round_waits_for_every_watermark() {
    let mut core = core(&["phone", "posts"]);
    report_fire(&mut core, 10);
    progress(&mut core, "phone", 60, ALL);
    progress(&mut core, "posts", 9, ALL);
    assert_eq!(core.poll_message(), None);
    progress(&mut core, "posts", 10, ALL);
    assert_eq!(changes(&mut core), [(Change::Opened, at(10))]);
}

#[test]
fn a_round_waits_for_every_answer() {
    let mut core = core(&["phone", "posts"]);
    report_fire(&mut core, 10);
    progress(&mut core, "phone", 10, ALL);
    progress(&mut core, "posts", 10, 0);
    let mut waits = 0;
    while let Some(serial) = last_query(&mut core) {
        progress(&mut core, "posts", 10, serial - 1);
        assert_eq!((core.poll_message(), core.poll_record()), (None, None));
        progress(&mut core, "posts", 10, serial);
        waits += 1;
    }
    assert!(waits > 0);
    assert_eq!(changes(&mut core), [(Change::Opened, at(10))]);
}

#[test]
fn time_outs_stand_in_for_a_dead_agent() {
    let mut core = core(&["phone", "dead"]);
    report_fire(&mut core, 10);
    progress(&mut core, "phone", 10, ALL);
    assert_eq!(core.poll_message(), None);
    core.handle_timeout(at(10));
    while last_query(&mut core).is_some() {
        core.handle_timeout(at(10));
    }
    assert_eq!(changes(&mut core), [(Change::Opened, at(10))]);
}

#[test]
fn a_late_report_counts_in_the_next_round_and_is_not_dated_back() {
    let mut core = core(&["phone"]);
    progress(&mut core, "phone", 30, ALL);
    report_fire(&mut core, 10);
    progress(&mut core, "phone", 40, ALL);
    assert_eq!(changes(&mut core), [(Change::Opened, at(31))]);
}

#[test]
fn a_watermark_never_goes_back() {
    let mut core = core(&["phone", "posts"]);
    report_fire(&mut core, 10);
    progress(&mut core, "phone", 10, ALL);
    progress(&mut core, "phone", 0, 0);
    progress(&mut core, "posts", 10, ALL);
    assert_eq!(changes(&mut core), [(Change::Opened, at(10))]);
}

#[test]
fn empty_rounds_are_skipped() {
    let mut core = core(&["phone"]);
    assert_eq!(core.next_round(), None);
    report_fire(&mut core, A_YEAR);
    let mut rounds = Vec::new();
    while let Some(end) = core.next_round() {
        rounds.push(end);
        core.handle(&"phone".into(), Upward::Progress(Progress { watermark: end, answered: ALL }), end);
    }
    assert_eq!(changes(&mut core), [(Change::Opened, at(A_YEAR)), (Change::Ended, at(A_YEAR + 180))]);
    // The alarm's reminders need the others.
    assert!(rounds[0] == at(A_YEAR) && rounds.len() < 20, "{rounds:?}");
}

#[test]
fn with_agents_that_only_post_time_outs_move_time_on() {
    let mut core = core(&[]);
    report_fire(&mut core, 10);
    core.handle_timeout(at(9));
    assert_eq!(changes(&mut core), []);
    core.handle_timeout(at(10));
    assert_eq!(changes(&mut core), [(Change::Opened, at(10))]);
}

#[test]
fn a_request_before_the_first_round_counts_as_made_at_its_start() {
    let mut core = core(&["phone"]);
    let table = investigate(&mut core, 5);
    assert!(matches!(core.poll_message().unwrap().message, Downward::Query(query) if query.table == table));
    assert_eq!(core.next_round(), Some(at(5)));
}

#[test]
fn a_request_after_a_quiet_year_is_made_now() {
    let mut core = core(&["phone"]);
    progress(&mut core, "phone", A_YEAR, ALL);
    let table = investigate(&mut core, 0);
    progress(&mut core, "phone", A_YEAR + 1, ALL);
    assert!(core.manager().likelihoods(&table).is_some(), "it has closed already");
}
