//! Deleted posts leave no trace, wherever they had got to.

use std::time::{Duration, Instant};

use roundtable_ontology::{Deleted, Deletion, Hearsay, Metres, Observation, Post, Timestamp};

use crate::rig::{Desk, Site, at, square};
use crate::{query, run};

/// A witness of an earthquake, whose text and author can be searched for by its id.
fn witness(id: &str, minute: i64) -> Post {
    let (author, text) = (format!("author of {id}").into(), format!("earthquake, says {id}"));
    Post {
        time: at(minute),
        id: id.into(),
        author,
        text,
        point: Some(square()),
        radius: Metres(0.0),
        hearsay: None,
    }
}

fn post(id: &str, minute: i64) -> Observation {
    Observation::Post(witness(id, minute))
}

fn deletion(of: Deleted, id: &str, time: Timestamp) -> Observation {
    Observation::Deletion(Deletion { time, id: id.into(), of })
}

async fn until_gone(site: &Site, texts: &[&str]) {
    let began = Instant::now();
    while let Some(text) = texts.iter().find(|text| site.holds(text)) {
        assert!(began.elapsed() < Duration::from_secs(60), "`{text}` is still on disk");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

#[test]
fn a_deleted_post_leaves_the_count_the_backlog_and_the_disk() {
    run(async {
        let site = Site::new("data", "");
        let station = site.start().await;
        let mut desk = Desk::welcome(&station, 0).await;
        // A long text lies in pages of its own.
        let long = Post { text: "earthquake, says waiting ".repeat(1000), ..witness("waiting", 5) };
        let repost = Post { hearsay: Some(Hearsay::Repost), id: "r".into(), ..witness("counted", 0) };
        let mut records = vec![post("counted", 0), post("banned", 0), post("kept", 0), post("later", 6)];
        records.extend([long, repost].map(Observation::Post));
        station.observe(records, Some(at(15))).await.unwrap();
        desk.tell(query(1)).await;
        desk.pace(at(1)).await;
        assert_eq!(desk.answers.last().unwrap().measurement.witnesses, Some(3));
        assert!(["says counted", "says banned", "says waiting"].iter().all(|text| site.holds(text)));

        let mut deletions = vec![deletion(Deleted::Author, "author of banned", at(7))];
        deletions.extend(["counted", "waiting"].map(|id| deletion(Deleted::Post, id, at(7))));
        station.observe(deletions, None).await.unwrap();
        until_gone(&site, &["says counted", "says banned", "says waiting", "author of waiting"]).await;
        assert!(site.holds("says kept") && site.holds("says later"));
        desk.pace(at(2)).await;
        assert_eq!(desk.answers.last().unwrap().measurement.witnesses, Some(1));
        desk.pace(at(15)).await;
        assert_eq!(desk.answers.last().unwrap().measurement.witnesses, Some(2));
        desk.until(|desk| desk.vitals.records == 6 && desk.vitals.backlog == 0).await;
    });
}

#[test]
fn a_post_that_its_deletion_has_overtaken_is_never_stored_even_after_a_restart() {
    run(async {
        for is_clean in [true, false] {
            let site = Site::new("data", "");
            let station = site.start().await;
            let mut desk = Desk::welcome(&station, 0).await;
            let first =
                [deletion(Deleted::Post, "slow", at(1)), deletion(Deleted::Author, "author of back", at(1))];
            station.observe(first.into(), Some(at(2))).await.unwrap();
            desk.pace(at(2)).await;
            if is_clean {
                station.stop().await;
            }
            drop((station, desk));

            let station = site.start().await;
            Desk::welcome(&station, 0).await;
            let before = Post { id: "b".into(), text: "says before".into(), ..witness("back", 0) };
            let records = [post("slow", 3), Observation::Post(before), post("back", 3), post("brief", 3)];
            station
                .observe([&records[..], &[deletion(Deleted::Post, "brief", at(4))]].concat(), None)
                .await
                .unwrap();
            let held = ["says slow", "says before", "says brief", "says back"].map(|text| site.holds(text));
            assert_eq!(held, [false, false, false, true]);
        }
    });
}

#[test]
fn deletions_are_no_records_and_move_no_clock() {
    run(async {
        let site = Site::new("data", "");
        let station = site.start().await;
        Desk::welcome(&station, 0).await;
        station.observe(vec![post("only", 0)], None).await.unwrap();
        let strangers = (0..10_000).map(|id| deletion(Deleted::Post, &id.to_string(), at(600)));
        station.observe(strangers.collect(), None).await.unwrap();
        let mut desk = Desk::welcome(&station, 0).await;
        desk.until(|desk| desk.vitals.records > 0).await;
        assert_eq!((desk.vitals.records, desk.vitals.backlog, desk.idle_until), (1, 1, Some(at(0))));
        assert_eq!((desk.vitals.newest_record, desk.vitals.last_delivery), (Some(at(0)), Some(at(0))));
    });
}

#[test]
fn a_long_log_leaves_the_disk_behind_its_snapshot_while_the_agent_works_on() {
    run(async {
        let site = Site::new("data", "");
        let station = site.start().await;
        let mut desk = Desk::welcome(&station, 0).await;
        let fill = async |desk: &mut Desk, minute: i64| {
            for number in 0..8 {
                let bulky = witness(&format!("{minute}/{number}"), minute);
                let bulky = Post { text: "says much ".repeat(200_000), point: None, ..bulky };
                station.observe(vec![Observation::Post(bulky)], Some(at(minute + 1))).await.unwrap();
            }
            desk.pace(at(minute + 1)).await;
        };
        fill(&mut desk, 0).await;
        // New settings take a snapshot.
        station.reconfigure(site.deployment());
        let disk = rusqlite::Connection::open(site.path("data/talk.db")).unwrap();
        let began = Instant::now();
        while disk.query_row("SELECT EXISTS (SELECT * FROM log)", [], |row| row.get(0)).unwrap() {
            assert!(began.elapsed() < Duration::from_secs(60), "the log stays");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        drop(disk);

        station.observe(vec![deletion(Deleted::Post, "0/5", at(1))], None).await.unwrap();
        fill(&mut desk, 1).await;
        assert!(site.holds("says much"));
        station.stop().await;
        assert!(!site.holds("says much"));
    });
}
