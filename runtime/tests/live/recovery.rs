//! Crashes, upgrades, reloads and a full disk.

use std::fs;

use roundtable_ontology::{Action, AlarmStep, RecordKind, Status};
use roundtable_runtime::{AuditFilter, Filter, ServiceError, Since};

use crate::bench::{Bench, DATA_CLOCK, at, run, until};

fn all_records(bench: &Bench) -> Vec<roundtable_runtime::Stored> {
    let Since::Records(records) = bench.service.store().since(0, 10_000).unwrap() else { panic!("a gap") };
    records
}

/// A fire whose alarm has been acknowledged.
async fn acknowledged_fire() -> Bench {
    let bench = Bench::start(DATA_CLOCK).await;
    bench.post("fire", 7.0, at(0)).await;
    let alarm = until("the alarm", || bench.alarms().pop()).await.id;
    let action = Action::Handle { alarm, seen: None, step: AlarmStep::Acknowledge };
    bench.service.act("duty".into(), action, Some("on it".into())).await.unwrap();
    bench
}

#[test]
fn after_a_crash_it_goes_on_exactly_as_it_would_have() {
    run(async {
        let bench = acknowledged_fire().await;
        let after = bench.after_crash(DATA_CLOCK, |_| {}).await;
        for either in [&bench, &after] {
            either.post("fire", 7.0, at(10)).await;
            either.post("flood", 8.0, at(600)).await;
            either.until_incidents(2).await;
        }
        assert_eq!(all_records(&after), all_records(&bench));
        assert_eq!(after.incidents()[0].status, Status::Ended);
        let trail = after.service.store().audit_trail(&AuditFilter::default()).unwrap();
        let [entry] = &trail[..] else { panic!("{trail:?}") };
        assert_eq!(
            (&*entry.by, &*entry.what, entry.detail["note"].as_str()),
            ("duty", "acknowledge", Some("on it"))
        );
    });
}

#[test]
fn what_was_announced_stands_when_the_snapshot_or_the_journal_is_of_no_use() {
    let damages = ["UPDATE snapshot SET state = x'00'", "UPDATE journal SET announced = x'00'"];
    for damage in damages {
        run(async {
            let bench = acknowledged_fire().await;
            let after =
                bench.after_crash(DATA_CLOCK, |database| database.execute_batch(damage).unwrap()).await;
            after.post("fire", 7.0, at(10)).await;
            after.post("flood", 8.0, at(11)).await;
            let (before, incidents) = (bench.incidents().remove(0), after.until_incidents(2).await);
            assert_eq!(incidents.iter().map(|it| &*it.label).collect::<Vec<_>>(), ["fire", "flood"]);
            assert_eq!((&incidents[0].id, &incidents[0].detection), (&before.id, &before.detection));
            assert_eq!(incidents[0].status, Status::Active);
            let [fire, _] = &after.alarms()[..] else { panic!("{:?}", after.alarms()) };
            assert_eq!(
                (&fire.id, &fire.acknowledged),
                (&bench.alarms()[0].id, &bench.alarms()[0].acknowledged)
            );
            assert!(all_records(&after).starts_with(&all_records(&bench)));
        });
    }
}

#[test]
fn new_rules_apply_to_what_is_going_on_and_faulty_ones_leave_the_old_running() {
    run(async {
        let bench = acknowledged_fire().await;
        let rule = "rule Burning {\n match Incident f where f.label is fire\n emit Situation(title: \"Burning\", area: f.area) key f.id }";
        let situations = || bench.list(&Filter::new(RecordKind::Situation)).len();
        fs::write(bench.path("deployment.toml"), format!("rules = ['own.rules']\n{DATA_CLOCK}")).unwrap();
        fs::write(bench.path("own.rules"), rule).unwrap();
        bench.service.reload("admin".into()).await.unwrap();
        bench.post("fire", 7.0, at(5)).await;
        until("the situation", || (situations() == 1).then_some(())).await;

        fs::write(bench.path("own.rules"), rule.replace("is fire", "is fyre")).unwrap();
        let refused = bench.service.reload("admin".into()).await.unwrap_err().to_string();
        assert!(refused.contains("own.rules:2") && refused.contains("fyre"), "{refused}");
        until("the fault to show", || bench.service.overview().reload_fault.clone()).await;
        bench.post("fire", 8.0, at(6)).await;
        until("the second situation", || (situations() == 2).then_some(())).await;
    });
}

#[test]
fn a_full_database_refuses_loses_nothing_and_goes_on_when_there_is_room() {
    run(async {
        let limited = |megabytes: u32| format!("{DATA_CLOCK}max_megabytes = {megabytes}");
        let bench = Bench::start(&limited(2)).await;
        let area = bench.evidence("fire", 7.0, at(0)).area;
        bench.post("fire", 7.0, at(0)).await;
        let mut stored = 0;
        let refusal = loop {
            let action = Action::Enrol { citizen: format!("c{stored}").into(), home: area.clone() };
            match bench.service.act("admin".into(), action, Some("x".repeat(100_000))).await {
                Ok(_) => stored += 1,
                Err(refusal) => break refusal,
            }
        };
        assert_eq!(refusal, ServiceError::Unavailable("the disk is full, so nothing can be stored".into()));
        until("the fault to show", || bench.service.overview().storage_fault.clone()).await;
        assert!(!bench.service.overview().ready);
        assert_eq!(bench.service.report("police".into(), Vec::new()).await, Err(refusal));
        assert_eq!(bench.list(&Filter::new(RecordKind::Citizen)).len(), stored);

        fs::write(bench.path("deployment.toml"), limited(20)).unwrap();
        bench.service.reload("admin".into()).await.unwrap();
        until("readiness", || bench.service.overview().ready.then_some(())).await;
        bench.post("flood", 8.0, at(1)).await;
        assert_eq!(bench.until_incidents(2).await.len(), 2);
        let dismiss = |number: usize| {
            bench.service.act("admin".into(), Action::Dismiss { citizen: format!("c{number}").into() }, None)
        };
        assert!(dismiss(stored - 1).await.is_ok());
        assert!(dismiss(stored).await.is_err(), "what was refused has left no trace");
    });
}

#[test]
fn a_second_service_cannot_use_the_same_folder() {
    run(async {
        let bench = Bench::start("").await;
        let defaults = || roundtable_config::Deployment::load(None, Default::default());
        let refused = roundtable_runtime::Service::start(&bench.path("data"), defaults).await.err().unwrap();
        assert!(refused.to_string().contains("another service is using"));
    });
}
