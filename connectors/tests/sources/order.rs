//! The stream is in time order and complete, however the rows lie in the files.

use std::path::PathBuf;

use proptest::prelude::*;
use roundtable_connectors::read::{Kind, Order, ReadError};
use roundtable_ontology::Observation;

use crate::files::{Folder, gzip, open};

/// A minute and a sensor.
type Row = (u32, u32);

fn grid(minutes: u32, sensors: u32) -> Vec<Row> {
    (0..minutes).flat_map(|minute| (0..sensors).map(move |sensor| (minute, sensor))).collect()
}

fn table(rows: &[Row]) -> String {
    let line = |(minute, sensor): &Row| format!("{},{sensor:06},1\n", 1_740_000_000 + 60 * minute);
    format!("time,sensor,value\n{}", rows.iter().map(line).collect::<String>())
}

fn rows_of(paths: &[PathBuf], order: Order) -> Result<Vec<Row>, ReadError> {
    let mut recording = open(Kind::Series, paths, order)?;
    let row = |observation| match observation {
        Observation::Reading(it) => {
            let minute = (it.time.millis() / 1000 - 1_740_000_000) / 60;
            (minute as u32, it.sensor.parse().unwrap_or(u32::MAX))
        }
        other => panic!("{other:?} is no reading"),
    };
    let rows = recording.by_ref().map(|observation| observation.map(row)).collect::<Result<Vec<_>, _>>()?;
    assert_eq!(recording.progress().read(), recording.progress().total());
    assert_eq!(recording.summaries().iter().map(|file| file.records).sum::<u64>(), rows.len() as u64);
    Ok(rows)
}

fn read_one(rows: &[Row], order: Order) -> Result<Vec<Row>, ReadError> {
    rows_of(&[Folder::new().file("rows.csv", table(rows))], order)
}

#[test]
fn late_rows_are_put_in_their_place() {
    let sorted = grid(1500, 100);
    let mut rows = sorted.clone();
    rows[5000..].chunks_mut(20_000).for_each(<[Row]>::reverse);
    assert!(read_one(&rows, Order::Presumed).unwrap() == sorted);
}

#[test]
fn a_time_with_more_rows_than_the_buffer_reads_ahead_is_still_ordered_by_content() {
    let sorted = grid(2, 100_000);
    let mut rows = sorted.clone();
    rows.chunks_mut(100_000).for_each(<[Row]>::reverse);
    assert!(read_one(&rows, Order::Presumed).unwrap() == sorted);
}

#[test]
fn a_file_that_is_reversed_or_sorted_by_sensor_is_sorted_unasked() {
    for sorted in [grid(200, 1000), grid(100_000, 2)] {
        let mut rows = sorted.clone();
        rows.reverse();
        assert!(read_one(&rows, Order::Presumed).unwrap() == sorted);
        rows.sort_by_key(|&(minute, sensor)| (sensor, minute));
        assert!(read_one(&rows, Order::Presumed).unwrap() == sorted);
    }
}

#[test]
fn disorder_that_shows_late_asks_for_sorting_and_loses_nothing() {
    let sorted = grid(2000, 100);
    let mut rows = sorted.clone();
    rows.rotate_left(1);
    assert!(read_one(&rows, Order::Presumed).unwrap_err().needs_sorting());
    assert!(read_one(&rows, Order::Unknown).unwrap() == sorted);
}

#[test]
fn a_folder_is_read_by_time_and_not_by_name_without_hidden_files_or_repeats() {
    let (folder, sorted) = (Folder::new(), grid(30, 2));
    let named_twice = folder.file("z.csv", table(&sorted[..20]));
    folder.file("deep/er.gz", gzip(table(&sorted[20..40])));
    folder.file("a.csv", table(&sorted[40..]));
    folder.file(".DS_Store", "x");
    folder.file(".git/config", "x");
    assert_eq!(rows_of(&[folder.path(), named_twice], Order::Presumed).unwrap(), sorted);
}

#[test]
fn more_files_may_overlap_than_a_process_can_open() {
    let folder = Folder::new();
    for sensor in 0..1500 {
        folder.file(&format!("{sensor}.csv"), table(&[(0, sensor), (1, sensor), (2, sensor)]));
    }
    assert!(rows_of(&[folder.path()], Order::Presumed).unwrap() == grid(3, 1500));
}

#[test]
fn positions_and_posts_come_back_from_disk_unchanged() {
    let padding = "x".repeat(400);
    let rows = (0..40_000).map(|n| {
        let known = if n % 2 == 0 { "46A,-3.5,0.1,250" } else { ",,," };
        format!("{},{n}{padding},me,ü,50.{n},-7.{n},{known}\n", 1_740_000_000 + n / 3)
    });
    let folder = Folder::new();
    let header = "time,id,author,text,lat,lon,line,delay,speed,radius_m\n";
    let paths = [folder.file("rows.csv", format!("{header}{}", rows.collect::<String>()))];
    for kind in [Kind::Vehicles, Kind::Posts] {
        let [streamed, sorted] =
            [Order::Presumed, Order::Unknown].map(|order| open(kind, &paths, order).unwrap());
        assert!(streamed.map(Result::unwrap).eq(sorted.map(Result::unwrap)));
    }
}

#[test]
fn a_recording_can_move_to_another_thread() {
    let folder = Folder::new();
    let recording = open(Kind::Series, &[folder.file("a", table(&grid(2, 2)))], Order::Presumed).unwrap();
    let progress = recording.progress();
    assert_eq!(progress.read(), 0);
    assert_eq!(std::thread::spawn(|| recording.count()).join().unwrap(), 4);
    assert_eq!(progress.read(), progress.total());
}

proptest! {
    #[test]
    fn any_order_and_any_split_into_files_give_the_same_stream(
        files in prop::collection::vec(prop::collection::vec((0..20u32, 0..4u32), 1..12), 1..5),
    ) {
        let folder = Folder::new();
        for (index, rows) in files.iter().enumerate() {
            folder.file(&index.to_string(), table(rows));
        }
        let mut sorted = files.concat();
        sorted.sort_unstable();
        for order in [Order::Presumed, Order::Unknown] {
            prop_assert_eq!(&rows_of(&[folder.path()], order).unwrap(), &sorted);
        }
    }
}
