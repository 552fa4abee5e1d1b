//! `roundtable init`.

use std::fs;

use crate::folder::{Folder, assert_mentions};
use crate::protobuf::{feed, message, on_trip, position};
use crate::town::town;

const NOON: i64 = 1_740_830_400;

/// One file of each kind, under names that give nothing away.
fn one_of_each() -> Folder {
    let folder = Folder::new();
    let hourly = |value: fn(i64) -> i64, sensor: &str| {
        let rows = (0..48).map(|hour| format!("{},{sensor},{}\n", NOON + hour * 3600, value(hour)));
        format!("time,sensor,value\n{}", rows.collect::<String>())
    };
    folder.write("data/steady.csv", &hourly(|hour| 300 + hour, "a"));
    folder.write("data/busy.csv.gz", &hourly(|hour| hour % 24, "b"));
    folder.write("data/e", "sensor,lat,lon\na,50,8\nb,50.01,8\n");
    folder.write("data/f", "date,name\n2025-05-01,May Day\n2025-12-25,Christmas\n");
    folder.write("data/g", "id,time,author,text\n1,1740830400,a,Fire in Old Town\n");
    folder.write("data/h", "name,lat,lon\nOld Town,50,8\n");
    folder.write(
        "data/i",
        "<alert xmlns='urn:oasis:names:tc:emergency:cap:1.2'><identifier>1</identifier><sender>s</sender>\
         <sent>2025-03-01T12:00:00+00:00</sent><status>Actual</status><msgType>Alert</msgType>\
         <scope>Public</scope></alert>",
    );
    folder.write("data/j/README", "Saved every half minute.");
    fs::create_dir(folder.path("data/k")).unwrap();
    for step in 0..20 {
        let snapshot = feed(NOON + step).vehicle(position("bus", NOON + step, 50.0, 8.0));
        fs::write(folder.path(&format!("data/k/{step}")), snapshot).unwrap();
    }
    fs::write(folder.path("data/l"), feed(NOON).update(on_trip(message(), "t").int(5, 60))).unwrap();
    folder
}

#[test]
fn from_a_towns_files_to_its_first_alarm() {
    let folder = town();
    let printed = folder.run("init towers.csv load.csv --timezone UTC");
    assert_mentions(
        &printed.stdout,
        &["14400 readings, 25 sensors", "taken as cellular", "roundtable replay"],
    );
    assert!(!printed.stdout.contains("Missing"), "{}", printed.stdout);
    assert_eq!(folder.run("check roundtable.toml").stderr, "");
    folder.run("replay roundtable.toml --out replayed");
    assert!(!folder.properties("replayed/alarms.geojson").is_empty());
}

#[test]
fn each_kind_is_recognised_from_its_content() {
    let folder = one_of_each();
    let printed = folder.run("init data --out settings/town.toml --timezone Europe/Berlin");
    assert_mentions(&printed.stdout, &["GTFS-Realtime", "Left out\n  data/j/README", "history"]);
    let text = folder.read("settings/town.toml");
    let settings: toml::Table = text.parse().unwrap();
    for (key, file) in [("sensors", "../data/e"), ("holidays", "../data/f"), ("gazetteer", "../data/h")] {
        assert_eq!(settings[key], vec![file].into());
    }
    let describe = |source: &toml::Value| format!("{} {}", source["kind"], source["files"]).replace('"', "");
    let sources: Vec<_> = settings["source"].as_array().unwrap().iter().map(describe).collect();
    let expected = [
        "counts [../data/busy.csv.gz]",
        "posts [../data/g]",
        "alerts [../data/i]",
        "transit [../data/k, ../data/l]",
        "levels [../data/steady.csv]",
    ];
    assert_eq!(sources, expected);
    folder.run("replay settings/town.toml --out replayed");

    // All the feeds that it offers are sound once they are switched on.
    let is_feed = |block: &str| block.contains("#[[source.feed]]");
    let switch_on =
        |line: &str| line.strip_prefix('#').filter(|it| !it.starts_with(' ')).unwrap_or(line).to_owned();
    let blocks = text.split("\n\n").map(|block| match is_feed(block) {
        true => block.lines().map(switch_on).collect::<Vec<_>>().join("\n"),
        false => block.to_owned(),
    });
    folder.write("settings/live.toml", &blocks.collect::<Vec<_>>().join("\n\n"));
    assert_mentions(
        &folder.read("settings/live.toml"),
        &["\ntype = \"pegelonline\"", "\ntype = \"jetstream\""],
    );
    folder.run("check settings/live.toml");
}

#[test]
fn what_is_ambiguous_is_guessed_aloud_unless_it_is_given() {
    let folder = Folder::new();
    folder.write("a.csv", "time,sensor,flow,lat,lon\n01/02/2025 10:00,a,1,50,8\n01/03/2025 10:00,a,2,50,8\n");
    let printed = folder.run("init a.csv --field value=flow");
    assert_mentions(
        &printed.stdout,
        &["2025-02-01 to 2025-03-01", "day first", "taken as UTC", "a.csv: 1 sensor"],
    );
    assert_mentions(&folder.read("roundtable.toml"), &["CHECK: dates", "\ndate_order = \"day-first\""]);
    folder.run("replay roundtable.toml --out replayed");

    let printed =
        folder.run("init a.csv --field value=flow --date-order month-first --timezone Asia/Tokyo --force");
    assert_mentions(&printed.stdout, &["2025-01-02 to 2025-01-03"]);
    assert!(!printed.stdout.contains("ambiguous") && !printed.stdout.contains("UTC"), "{}", printed.stdout);
}

#[test]
fn a_series_with_no_positions_is_switched_off_and_its_sensors_are_named() {
    let folder = town();
    assert_mentions(&folder.run("init load.csv").stdout, &["positions of 25 sensors", "`t00`", "time zone"]);
    assert_mentions(&folder.run("check roundtable.toml").stdout, &["Sources: 0"]);
}

#[test]
fn monthly_files_are_one_source_and_two_measures_of_one_sensor_are_two() {
    let folder = Folder::new();
    let rows = |start: i64| format!("time,sensor,value\n{start},a,1\n{},a,9\n", start + 3600);
    folder.write("in/grid.csv", "sensor,lat,lon\na,50,8\n");
    for (name, start) in [("taxi-01", NOON), ("taxi-02", NOON + 7200), ("bikes", NOON)] {
        folder.write(&format!("in/counts/{name}.csv"), &rows(start));
    }
    folder.run("init in in/grid.csv");
    let files = r#"files = ["in/counts/taxi-01.csv", "in/counts/taxi-02.csv"]"#;
    assert_mentions(&folder.read("roundtable.toml"), &["name = \"bikes\"", "name = \"taxi\"", files]);
}

#[cfg(unix)]
#[test]
fn names_stay_text() {
    let folder = Folder::new();
    folder.write("in/a \"b\" 'c'\\\n[[source]]\u{1b}.csv", "time,vehicle,lat,lon\n1740830400,a,50,8\n");
    folder.write("in/off\n[[source]].csv", "time,sensor,value\n1740830400,a,1\n");
    assert!(!folder.run("init in --name \"'\\#").stdout.contains('\u{1b}'));
    assert_mentions(&folder.run("check roundtable.toml").stdout, &["Sources: 1"]);
}

#[test]
fn nothing_is_overwritten_and_nothing_is_written_for_unusable_files() {
    let folder = town();
    folder.write("notes.csv", "when,what\nsoon,nothing\n");
    assert_mentions(&folder.refuse("init notes.csv"), &["nothing was recognised", "notes.csv", "`time`"]);
    assert_mentions(&folder.refuse("init towers.csv absent.csv"), &["absent.csv"]);
    assert!(!folder.path("roundtable.toml").exists());
    folder.write("roundtable.toml", "mine");
    assert_mentions(&folder.refuse("init towers.csv"), &["exists", "--force"]);
    assert_eq!(folder.read("roundtable.toml"), "mine");
}
