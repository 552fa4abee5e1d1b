//! Which label an incident gets.

use roundtable::{Manager, Prior, Priors, Settings};

use crate::room::{Room, size_km};
use crate::world::{Agent, LABELS, report, sign, square};

#[test]
fn a_label_that_is_not_listed_inherits_from_its_nearest_ancestor() {
    let mut room = Room::new([]);
    room.post("phone", report("a", square(0, 0, 1), 0..10, &[("incident", 1.0), ("gathering", 3.0)]));
    room.post("posts", report("b", square(0, 0, 1), 0..10, &[("football", 2.0), ("not_incident", -1.0)]));
    let table = room.run_until(10).queries[0].table.clone();
    let merged = room.manager.likelihoods(&table).unwrap();
    let ratios = ["football", "fair", "flood"].map(|it| merged.log_ratio(LABELS.id(it).unwrap(), &LABELS));
    assert_eq!(ratios, [6.0, 3.0, 1.0]);
}

#[test]
fn the_label_is_no_more_precise_than_the_evidence() {
    let mut room = Room::new([Agent::new("phone", [sign("gathering", 0..2, 0..2, 0..60)])]);
    assert_eq!(room.run_until(60).incident().label, "gathering");
}

#[test]
fn priors_can_overturn_the_likeliest_label() {
    let label_with = |priors| {
        let mut room = Room::with_manager([], Manager::new(LABELS.clone(), priors, Settings::default()));
        room.post_twice(report("bang", square(0, 0, 1), 0..10, &[("explosion", 10.0), ("fire", 8.0)]));
        room.run_until(10).incident().label_shares[0].0.clone()
    };
    let explosions_are_rare = Priors::new(&LABELS, |leaf| Prior {
        frequency: if LABELS.name(leaf) == "explosion" { 0.001 } else { 1.0 },
        ..Prior::default()
    });
    assert_eq!(label_with(Priors::flat(&LABELS)), "explosion");
    assert_eq!(label_with(explosions_are_rare), "fire");
}

#[test]
fn a_coarse_report_gives_the_label_and_fine_ones_the_box() {
    let mut room = Room::new([Agent::new("phone", [sign("gathering", 2..4, 2..4, 0..60)])]);
    room.run_until(20).post("posts", report("tags", square(-5, -5, 20), 0..30, &[("football", 8.0)]));
    let incident = room.run_until(30).incident();
    assert_eq!((incident.label.as_str(), size_km(&incident.bounds)), ("football", [2, 2]));
    assert_eq!(incident.footprint.len(), 4);
    assert_eq!(incident.sources().collect::<Vec<_>>(), ["phone", "posts"]);
}
