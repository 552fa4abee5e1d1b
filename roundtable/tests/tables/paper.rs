//! The example of section IV of the paper, with both reports on one centre.

use roundtable::{Manager, Prior, Priors, Settings};
use roundtable_ontology::{Area, Interval, LabelTree, Likelihoods, Metres, Point, Range, RtData};

use crate::room::Room;
use crate::world::{LABELS, at, report, tree};

/// The tree of the paper's figure 4.
fn papers_tree() -> LabelTree {
    tree(&[
        ("incident", &["disaster", "not_disaster"]),
        ("disaster", &["natural", "accident"]),
        ("natural", &["flood", "snow"]),
        ("accident", &["traffic", "train"]),
        ("not_disaster", &["sport_game", "fair"]),
        ("sport_game", &["football", "handball"]),
    ])
}

/// Priors like those that ship: a match is small, and rarer than a crash or a jam.
fn city_priors(labels: &LabelTree) -> Priors {
    Priors::new(labels, |leaf| {
        let (frequency, [low, high], hours) = match labels.name(leaf).as_str() {
            "traffic" | "traffic_accident" => (5.0, [0.3, 2.5], 4.0),
            "congestion" => (4.0, [0.3, 4.0], 5.0),
            "road_closure" => (2.5, [0.3, 4.0], 48.0),
            "football" | "concert" | "fire" => (2.5, [0.3, 2.5], 8.0),
            "parade" => (0.8, [0.8, 5.0], 16.0),
            "flood" | "network_outage" | "power_outage" => (1.0, [0.8, 100.0], 24.0),
            "snow" | "storm" | "earthquake" => (0.7, [7.0, 1000.0], 72.0),
            _ => (0.4, [0.3, 2.5], 8.0),
        };
        Prior { frequency, extent_km: Range::new(low, high), hours: Range::new(0.0, hours) }
    })
}

fn check(labels: &LabelTree, priors: impl Fn(&LabelTree) -> Priors) {
    let centre = Point::from_lat_lon(6.51, 9.87).unwrap();
    for interval in [Interval::between(at(0), at(80)), Interval::since(at(0))] {
        let rt_data = |id, radius, likelihoods: &[(&str, f64)]| RtData {
            interval,
            likelihoods: Likelihoods::from_linear(
                likelihoods.iter().map(|&(label, likelihood)| (labels.id(label).unwrap(), likelihood)),
            ),
            ..report(id, Area::circle(centre, Metres(radius)).unwrap(), 0..80, &[])
        };
        let mut room =
            Room::with_manager([], Manager::new(labels.clone(), priors(labels), Settings::default()));
        room.run_until(70)
            .post("phone", rt_data("load", 1500.0, &[("incident", 1.0), ("not_incident", 0.2)]));
        let first = room.run_until(80).queries.last().unwrap().clone();
        assert!(first.area.contains(centre) && first.start <= at(0));

        let seen = [("football", 1.0), ("handball", 0.2), ("disaster", 0.1), ("not_incident", 0.2)];
        room.post("posts", RtData { table: Some(first.table.clone()), ..rt_data("tags", 10_000.0, &seen) });
        let merged = room.run_until(90).manager.likelihoods(&first.table).unwrap();
        for (label, expected) in
            [("football", 1.0), ("handball", 0.2), ("disaster", 0.1), ("not_incident", 0.04)]
        {
            let likelihood = merged.log(labels.id(label).unwrap(), labels).exp();
            assert!((likelihood - expected).abs() < 1e-9, "{label} is {likelihood} for {interval:?}");
        }

        let wider = room.queries.last().unwrap();
        assert!(wider.serial > first.serial && wider.table == first.table, "no new query for {interval:?}");
        for (east, north) in [(2500.0, 0.0), (-2500.0, 0.0), (0.0, 2500.0), (0.0, -2500.0)] {
            let next_cell = centre.offset(Metres(east), Metres(north));
            assert!(wider.area.contains(next_cell) && !first.area.contains(next_cell));
        }
    }
}

#[test]
fn with_the_papers_tree() {
    check(&papers_tree(), Priors::flat);
}

#[test]
fn with_the_papers_tree_and_priors() {
    check(&papers_tree(), city_priors);
}

#[test]
fn with_the_default_tree() {
    check(&LABELS, Priors::flat);
}

#[test]
fn with_the_default_tree_and_priors() {
    check(&LABELS, city_priors);
}
