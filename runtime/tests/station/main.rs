//! A station on its real file and thread, with the test in the service's place.
#![allow(clippy::unwrap_used)]

mod deletions;
mod rig;

use roundtable_connectors::protocol::Down;
use roundtable_ontology::{Area, Query, Refusal, Span, TableId, Timestamp};
use roundtable_runtime::{ServiceError, Station, wall_clock};

use self::rig::{Desk, Site, at, posts, quake, square};

fn run(test: impl Future<Output = ()>) {
    actix::System::new().block_on(test);
}

fn query(serial: u64) -> Down {
    Down::Query(Query { serial, table: TableId::new("t"), area: Area::point(square()), start: at(0) })
}

#[test]
fn it_keeps_to_the_pace_and_says_when_it_has_something_to_do() {
    run(async {
        let site = Site::new("data", "stale_after = '2h'");
        let station = site.start().await;
        let mut desk = Desk::welcome(&station, 0).await;
        station.observe([quake(at(40)), quake(at(5))].concat(), Some(at(50))).await.unwrap();
        desk.until(|desk| desk.idle_until == Some(at(6))).await;
        assert_eq!(desk.watermark, Timestamp::MIN);

        desk.pace(at(6) + Span::seconds(1)).await;
        assert_eq!((desk.minutes(), desk.idle_until), (vec![6], Some(at(15))));
        desk.tell(query(7)).await;
        desk.until(|desk| desk.answered == 7 && desk.vitals.backlog == 8).await;
        assert_eq!(
            (desk.answers.len(), desk.vitals.records, desk.vitals.stale_after),
            (1, 16, Some(Span::hours(2)))
        );

        desk.tell(Down::Pace(at(90))).await;
        desk.until(|desk| desk.watermark >= at(50)).await;
        assert_eq!((desk.watermark, desk.idle_until), (at(50), Some(at(50))));
        assert_eq!(Desk::welcome(&station, 0).await.answered, 0);
        while desk.hear().await {}
    });
}

#[test]
fn through_crashes_and_stops_each_anomaly_is_raised_once_and_kept_until_acknowledged() {
    // Some records are on time, some early, and some come when their minute has passed.
    let life = async |interrupt: &dyn Fn(i64) -> Option<bool>| {
        let (site, mut raised) = (Site::new("data", ""), Vec::new());
        let mut station = site.start().await;
        let mut desk = Desk::welcome(&station, 0).await;
        let stream = desk.stream.clone();
        for step in 0..12 {
            let now = at(7 * step);
            let records = [
                quake(now - Span::seconds(90)),
                quake(now + Span::minutes(2)),
                posts(now + Span::minutes(10), 3, "flood"),
            ];
            station.observe(records.concat(), None).await.unwrap();
            desk.pace(now + Span::minutes(7)).await;
            if let Some(is_clean) = interrupt(step) {
                // The last one is taken to have been lost on its way.
                desk.anomalies.pop();
                raised.append(&mut desk.anomalies);
                if is_clean {
                    station.stop().await;
                }
                drop((station, desk));
                station = site.start().await;
                desk = Desk::welcome(&station, raised.len() as u64).await;
                assert_eq!(desk.stream, stream);
                desk.pace(now + Span::minutes(7)).await;
            }
        }
        raised.append(&mut desk.anomalies);
        raised
    };
    run(async {
        let calm = life(&|_| None).await;
        assert!(calm.len() > 20 && calm.iter().map(|&(seq, _)| seq).eq(1..=calm.len() as u64));
        assert_eq!(life(&|_| Some(false)).await, calm);
        assert_eq!(life(&|step| (step % 2 == 0).then_some(step % 4 == 0)).await, calm);
    });
}

#[test]
fn history_raises_nothing_and_a_recording_goes_on_where_it_was() {
    run(async {
        let site = Site::new("data", "files = ['history.jsonl']\nplay = ['play.jsonl']");
        site.record(
            "history.jsonl",
            &[posts(at(-3000), 1, "lunch"), quake(at(-100)), quake(at(-20))].concat(),
        );
        site.record("play.jsonl", &[quake(at(200)), quake(at(5))].concat());
        let station = site.start().await;
        let mut desk = Desk::welcome(&station, 0).await;
        let pushed = station.observe(quake(at(1)), None).await;
        assert!(matches!(pushed, Err(ServiceError::Refused(Refusal::Conflict(_)))));
        desk.pace(at(100)).await;
        assert_eq!((desk.minutes(), desk.idle_until), (vec![6, 15], Some(at(201))));
        station.stop().await;

        site.record("history.jsonl", &posts(at(500), 1, "history is read only once"));
        let mut desk = Desk::welcome(&site.start().await, 2).await;
        desk.pace(Timestamp::MAX).await;
        desk.until(|desk| desk.vitals.records == 17 + 16).await;
        assert_eq!((desk.minutes(), desk.vitals.learning), (vec![201, 210], false));
    });
}

#[test]
fn a_backlog_that_is_left_on_disk_comes_back_whole() {
    run(async {
        let site = Site::new("data", "");
        let station = site.start().await;
        let mut desk = Desk::welcome(&station, 0).await;
        // Readings are of no use to this agent, which counts them at little cost.
        let reading = |second| {
            let (time, sensor) = (at(0) + Span::from_millis(second), "s".into());
            roundtable_ontology::Observation::Reading(roundtable_ontology::Reading {
                time,
                sensor,
                value: 0.0,
            })
        };
        station.observe((0..210_000).map(reading).collect(), None).await.unwrap();
        station.observe(quake(at(5)), Some(at(10))).await.unwrap();
        desk.pace(at(10)).await;
        desk.until(|desk| desk.vitals.set_aside == 210_000 && desk.vitals.backlog == 0).await;
        assert_eq!(desk.minutes(), [6]);
    });
}

#[test]
fn a_record_from_the_far_future_moves_no_clock() {
    run(async {
        let site = Site::new("data", "");
        let station = site.start().await;
        let mut desk = Desk::welcome(&station, 0).await;
        station.observe([quake(at(0)), posts(at(100_000), 1, "a slip")].concat(), None).await.unwrap();
        station.observe(posts(wall_clock() + Span::days(99), 1, "another"), None).await.unwrap();
        desk.tell(Down::Pace(Timestamp::MAX)).await;
        desk.until(|desk| desk.vitals.set_aside == 2 && desk.watermark >= at(0)).await;
        assert_eq!((desk.watermark, desk.vitals.newest_record), (at(0), Some(at(0))));
    });
}

#[test]
fn under_the_wall_clock_it_follows_the_time_and_raises_nothing_about_last_week() {
    run(async {
        let (site, began) = (Site::new("wall", ""), wall_clock());
        let station = site.start().await;
        let recent = began - Span::minutes(20);
        let records = [
            quake(began - Span::days(7)),
            quake(recent),
            posts(began - Span::minutes(1), 1, "lunch"),
            quake(began + Span::days(1)),
        ];
        station.observe(records.concat(), Some(Timestamp::MAX)).await.unwrap();
        let mut desk = Desk::welcome(&station, 0).await;
        assert!(
            !desk.anomalies.is_empty()
                && desk.anomalies.iter().all(|(_, report)| report.generated_at >= recent)
        );
        assert_eq!(desk.vitals.set_aside, 8);

        let first = desk.watermark;
        desk.tell(Down::Pace(Timestamp::MAX)).await;
        desk.until(|desk| desk.watermark > first).await;
        assert!(desk.watermark <= wall_clock());
    });
}

#[test]
fn new_words_apply_at_once_and_erasing_leaves_no_trace() {
    run(async {
        let site = Site::new("data", "");
        let station = site.start().await;
        let mut desk = Desk::welcome(&station, 0).await;
        let deployment = site.deployment();
        assert!(Station::start(&deployment.sources()[0], deployment.clone(), &site.path("data")).is_err());
        station.observe(posts(at(0), 2, "zzyzx"), Some(at(1))).await.unwrap();
        desk.tell(query(1)).await;
        desk.pace(at(1)).await;

        std::fs::write(site.path("words.toml"), "[earthquake]\nwords = ['zzyzx']").unwrap();
        site.configure("words = ['words.toml']", "data", "");
        station.reconfigure(site.deployment());
        station.observe([posts(at(1), 8, "zzyzx"), posts(at(9), 1, "zzyzx")].concat(), None).await.unwrap();
        desk.pace(at(2)).await;
        assert_eq!((desk.minutes(), desk.answers[0].measurement.observed), (vec![2], Some(10.0)));

        assert!(site.holds("zzyzx"));
        station.erase().await.unwrap();
        assert!(!site.holds("zzyzx"));
        station.observe(quake(at(20)), Some(at(21))).await.unwrap();
        desk.pace(at(21)).await;
        assert_eq!((desk.minutes(), desk.anomalies[1].0, desk.answers.len()), (vec![2, 21], 2, 2));
    });
}

#[test]
fn when_the_disk_fails_records_are_refused_and_no_anomaly_is_lost() {
    run(async {
        let site = Site::new("data", "");
        let station = site.start().await;
        let mut desk = Desk::welcome(&station, 0).await;
        station.observe(quake(at(0)), Some(at(5))).await.unwrap();
        let disk = rusqlite::Connection::open(site.path("data/talk.db")).unwrap();
        for table in ["log", "spool"] {
            let fail = format!(
                "CREATE TRIGGER no_{table} BEFORE INSERT ON {table} BEGIN SELECT raise(FAIL, 'broken'); END"
            );
            disk.execute_batch(&fail).unwrap();
        }
        assert!(matches!(station.observe(quake(at(2)), None).await, Err(ServiceError::Unavailable(_))));
        desk.tell(Down::Pace(at(5))).await;
        while desk.hear().await {}
        assert_eq!(desk.anomalies, []);

        disk.execute_batch("DROP TRIGGER no_log; DROP TRIGGER no_spool").unwrap();
        let mut desk = Desk::welcome(&station, 0).await;
        desk.pace(at(5)).await;
        assert_eq!((desk.minutes(), desk.anomalies[0].0, desk.vitals.records), (vec![1], 1, 8));

        // A service that has had more than this file knows of must not take its anomalies for repeats.
        assert_eq!(Desk::welcome(&station, 40).await.anomalies[0].0, 41);
    });
}
