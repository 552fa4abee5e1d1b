//! The same records give the same incidents, however they are stored.

use crate::folder::assert_mentions;
use crate::town::{self, HEADER, PLACE, replay, table, town};

#[test]
fn a_file_sorted_by_sensor_gives_the_same_incidents() {
    let folder = town();
    let mut rows = town::rows();
    rows.sort_by_key(|row| row.split(',').nth(1).map(str::to_owned));
    folder.write("by-sensor.csv", &table(HEADER, &rows));
    assert_eq!(replay(&folder, "by-sensor.csv"), replay(&folder, "load.csv"));
}

#[test]
fn slightly_shuffled_rows_give_the_same_incidents() {
    let folder = town();
    let mut rows: Vec<_> = town::rows().into_iter().enumerate().collect();
    rows.sort_by_key(|&(index, _)| index as u64 + town::scramble(index) % 100);
    let rows: Vec<_> = rows.into_iter().map(|(_, row)| row).collect();
    folder.write("shuffled.csv", &table(HEADER, &rows));
    assert_eq!(replay(&folder, "shuffled.csv"), replay(&folder, "load.csv"));
}

#[test]
fn a_folder_of_gzipped_and_plain_files_gives_the_same_incidents() {
    let folder = town();
    let names = ["parts/z.csv.gz", "parts/a.csv", "parts/more/m.csv.gz"];
    for (name, rows) in names.into_iter().zip(town::rows().chunks(5000)) {
        folder.write(name, &table(HEADER, rows));
    }
    assert_eq!(replay(&folder, "parts"), replay(&folder, "load.csv"));
}

#[test]
fn a_repeated_flag_adds_files_to_one_source() {
    let folder = town();
    for (name, rows) in ["early.csv", "late.csv"].into_iter().zip(town::rows().chunks(8000)) {
        folder.write(name, &table(HEADER, rows));
    }
    folder.run(&format!("replay --cellular late.csv --cellular early.csv {PLACE} --out both"));
    assert_eq!(folder.read("both/incidents.geojson"), replay(&folder, "load.csv"));
}

#[test]
fn an_audit_of_the_search_covers_every_table_and_changes_no_result() {
    let folder = town();
    let printed = folder.run(&format!("replay --cellular load.csv {PLACE} --audit-search --out audited"));
    assert_mentions(&printed.stdout, &["Within 1% of the best box", "at announcement"]);
    assert_eq!(folder.read("audited/incidents.geojson"), replay(&folder, "load.csv"));

    let mut summary = folder.json("audited/summary.json");
    let search = summary.as_object_mut().unwrap().remove("search").unwrap();
    assert_eq!(summary, folder.json("out/summary.json"));
    assert_eq!(search["all"]["tables"], summary["tables"]["opened"]);
    for sample in ["announced", "at_announcement"] {
        assert_eq!(search[sample]["tables"], summary["incidents"]["total"]);
        assert_eq!(search[sample]["shipped"]["within_1_percent"], 1.0);
    }
}
