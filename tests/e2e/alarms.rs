//! Alarms, from recordings to the files that `replay` writes.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::folder::{Folder, assert_mentions};
use crate::town::{CROWD_CENTRE, PLACE, town};

/// The CAP messages in `out` by the names of their files. They are validated where the schema and `xmllint` are.
pub(crate) fn messages(folder: &Folder, out: &str) -> BTreeMap<String, String> {
    let files = fs::read_dir(folder.path(out).join("alarms")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "xml")).collect();
    let shared = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/formats/cap/cap12.xsd");
    let schema = std::env::var_os("CAP_SCHEMA").map_or(shared.into(), PathBuf::from);
    if schema.exists()
        && let Ok(lint) =
            Command::new("xmllint").args(["--noout", "--schema"]).arg(schema).args(&files).output()
    {
        assert!(lint.status.success(), "{}", String::from_utf8_lossy(&lint.stderr));
    }
    let name = |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().to_owned();
    files.iter().map(|path| (name(path), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn a_crowd_is_one_quiet_alarm_from_its_alert_to_its_all_clear() {
    let folder = town();
    folder.run(&format!("replay --cellular load.csv {PLACE} --out out"));
    let alarms = folder.properties("out/alarms.geojson");
    let [alarm] = &alarms[..] else { panic!("{alarms:#?}") };
    assert_eq!(alarm["incidents"], json!([folder.incidents("out")[0]["id"]]));
    assert_eq!([&alarm["status"], &alarm["severity"]], ["cleared", "minor"]);

    let messages: Vec<_> = messages(&folder, "out").into_iter().collect();
    let [(first_name, first), .., (_, last)] = &messages[..] else { panic!("{messages:#?}") };
    assert_eq!(*first_name, format!("{}.0001.xml", alarm["id"].as_str().unwrap()));
    assert_mentions(first, &["<status>Actual<", "<msgType>Alert<", "<scope>Restricted<", "<polygon>50."]);
    assert_mentions(last, &["<msgType>Update<", "<responseType>AllClear<"]);
    for (earlier, _) in &messages[..messages.len() - 1] {
        assert_mentions(last, &[&format!("roundtable@localhost,{},", earlier.trim_end_matches(".xml"))]);
    }
}

#[test]
fn an_exercise_marks_every_file_and_a_second_run_leaves_nothing_stale() {
    let folder = town();
    let geometry = json!({"type": "Point", "coordinates": CROWD_CENTRE});
    let site = json!({"type": "Feature", "properties": {"name": "St <Mary's> & ]]>"}, "geometry": geometry});
    folder.write("sites.geojson", &site.to_string());
    folder.write(
        "town.toml",
        "[alarms]\nexercise = true\nsender = 'drill@town.example'\nsites = ['sites.geojson']",
    );
    let replay = format!("replay town.toml --cellular load.csv {PLACE} --out out");
    assert_mentions(&folder.run(&replay).stdout, &["(exercise)"]);
    for file in ["incidents.geojson", "situations.geojson", "alarms.geojson", "summary.json"] {
        assert_eq!(folder.json(&format!("out/{file}"))["exercise"], true, "{file}");
    }
    assert_mentions(&folder.read("out/report.html"), &["Exercise."]);
    let first = messages(&folder, "out");
    assert!(!first.is_empty());
    for xml in first.values() {
        assert_mentions(xml, &["<status>Exercise<", "<headline>EXERCISE: ", "<sender>drill@", "St &lt;Mary"]);
    }

    folder.write("out/alarms/alarm-of-an-earlier-run.0001.xml", "<alert/>");
    folder.write("out/alarms/notes.txt", "mine");
    folder.run(&replay);
    assert_eq!(messages(&folder, "out"), first);
    assert_eq!(folder.read("out/alarms/notes.txt"), "mine");
}
