//! What a known situation does to the tables around it.

use roundtable::Expectation;
use roundtable_ontology::{Incident, TableId};

use crate::room::Room;
use crate::world::{report, square};

fn jams_expected_at(east: i32, grounds: Vec<TableId>) -> Expectation {
    Expectation { label: "congestion".into(), area: square(east, 0, 1), grounds }
}

/// A room in which two sources have just seen slow traffic, each with this log-likelihood ratio.
fn slow_traffic(ratio: f64, expectations: Vec<Expectation>) -> Room {
    let mut room = Room::new([]);
    room.manager.expect(expectations);
    room.post_twice(report("slow", square(0, 0, 1), 0..10, &[("traffic_disruption", ratio)]));
    room.run_until(10);
    room
}

fn odds(incident: &Incident) -> f64 {
    incident.confidence / (1.0 - incident.confidence)
}

#[test]
fn an_expected_jam_needs_less_evidence() {
    assert!(slow_traffic(5.5, vec![]).incidents().is_empty());
    assert_eq!(slow_traffic(5.5, vec![jams_expected_at(1, vec![])]).incidents().len(), 1);
}

#[test]
fn slow_traffic_is_rather_called_what_is_expected() {
    let (plain, expected) = (slow_traffic(8.0, vec![]), slow_traffic(8.0, vec![jams_expected_at(1, vec![])]));
    assert_eq!(plain.incident().label, "traffic_disruption");
    assert_eq!(expected.incident().label, "congestion");
    // One of two equal leaves counts five times: (5 + 1) / (1 + 1).
    assert!((odds(expected.incident()) / odds(plain.incident()) - 3.0).abs() < 0.01);
}

#[test]
fn two_reasons_count_as_one() {
    let once = slow_traffic(8.0, vec![jams_expected_at(1, vec![])]);
    let twice = slow_traffic(8.0, vec![jams_expected_at(1, vec![]); 2]);
    assert_eq!(once.incident(), twice.incident());
}

#[test]
fn nothing_changes_far_away_or_for_the_grounds_themselves_or_for_an_unknown_label() {
    let plain = slow_traffic(8.0, vec![]);
    let own = jams_expected_at(0, vec![plain.incident().id.clone()]);
    let unknown = Expectation { label: "volcano".into(), ..jams_expected_at(0, vec![]) };
    for expectation in [jams_expected_at(5, vec![]), own, unknown] {
        assert_eq!(slow_traffic(8.0, vec![expectation]).incident(), plain.incident());
    }
}

#[test]
fn an_open_table_follows_a_change_without_new_reports() {
    let mut room = slow_traffic(8.0, vec![]);
    room.manager.expect(vec![jams_expected_at(1, vec![])]);
    assert_eq!(room.run_until(20).incident().label, "congestion");
    room.manager.expect(vec![]);
    assert_eq!(room.run_until(30).incident().label, "traffic_disruption");
}
