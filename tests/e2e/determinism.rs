//! The same records give the same incidents, however they are stored.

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
