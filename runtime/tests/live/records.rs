//! Finding records, and letting go of them.

use roundtable_ontology::{Bounds, Interval, Point, Record, RecordKind};
use roundtable_runtime::{Filter, Since};

use crate::bench::{Bench, DATA_CLOCK, at, run, until};

const THREE_DAYS: i64 = 3 * 24 * 60;

/// A fire on the antimeridian that has ended, and three days later a flood.
async fn fire_then_flood() -> Bench {
    let bench = Bench::start(DATA_CLOCK).await;
    bench.post("fire", 180.0, at(0)).await;
    bench.until_incidents(1).await;
    bench.post("flood", 8.0, at(THREE_DAYS)).await;
    bench.until_incidents(2).await;
    bench
}

#[test]
fn incidents_are_found_by_place_time_label_and_status_now_and_in_the_past() {
    run(async {
        let bench = fire_then_flood().await;
        let found = |narrow: &dyn Fn(&mut Filter)| {
            let mut filter = Filter::new(RecordKind::Incident);
            narrow(&mut filter);
            let name = |record| {
                if let Record::Incident(it) = record {
                    format!("{} {}", it.incident.status.name(), it.incident.label)
                } else {
                    panic!()
                }
            };
            bench.list(&filter).into_iter().map(name).collect::<Vec<_>>().join(", ")
        };
        let between =
            |west, east| Some(Bounds::new(Point::wrapping(49.0, west), Point::wrapping(51.0, east)));
        assert_eq!(found(&|_| {}), "ended fire, active flood");
        assert_eq!(found(&|it| it.bbox = between(-179.999, -170.0)), "ended fire");
        assert_eq!(found(&|it| it.bbox = between(170.0, 179.999)), "ended fire");
        assert_eq!(found(&|it| it.bbox = between(170.0, 9.0)), "ended fire, active flood");
        assert_eq!(found(&|it| it.bbox = between(9.0, 170.0)), "");
        assert_eq!(found(&|it| it.interval = Some(Interval::between(at(-5), at(-5)))), "ended fire");
        assert_eq!(found(&|it| it.interval = Some(Interval::since(at(2 * THREE_DAYS)))), "active flood");
        assert_eq!(found(&|it| it.labels = vec!["flood".into(), "snow".into()]), "active flood");
        assert_eq!(found(&|it| it.statuses = vec!["ended".into()]), "ended fire");
        assert_eq!(found(&|it| it.as_of = Some(at(5))), "active fire");
        assert_eq!(found(&|it| it.as_of = Some(at(-5))), "");

        let mut filter = Filter::new(RecordKind::Incident);
        filter.limit = 1;
        let next = bench.service.store().list(&filter).unwrap().next;
        assert_eq!(found(&|it| it.after = next), "ended fire");
    });
}

#[test]
fn what_is_long_over_is_deleted_and_a_reader_is_told_of_the_gap() {
    run(async {
        let bench = fire_then_flood().await;
        let after = bench.after_crash(&format!("{DATA_CLOCK}keep_records = '1d'"), |_| {}).await;
        let left = until("the sweep", || Some(after.incidents()).filter(|all| all.len() == 1)).await;
        assert_eq!(left[0].label, "flood");

        let since = |number| after.service.store().since(number, 100).unwrap();
        let Since::Gap { resume_after } = since(0) else { panic!("no gap") };
        assert!(matches!(since(resume_after), Since::Records(records) if !records.is_empty()));
        assert!(matches!(since(1_000_000), Since::Gap { .. }));
    });
}
