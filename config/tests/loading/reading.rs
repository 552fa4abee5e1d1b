//! Hints for reading, and settings files as editors save them.

use std::fs;

use roundtable_config::{Additions, Deployment};
use roundtable_connectors::read::Order;

use crate::load;

const SOURCE: &str = "[[source]]\nname = \"buses\"\nkind = \"transit\"\nfiles = [\"buses.csv\"]\n";

#[test]
fn the_manuals_snippet_reads_its_example() {
    let manual = include_str!("../../../docs/inputs.md");
    let block = |fence| manual.split(fence).nth(1).unwrap().split("```").next().unwrap();
    let deployment =
        load(&[("town.toml", block("```toml")), ("gauges.csv", "sensor,lat,lon\nweir,50,7\n")]).unwrap();
    let reader = deployment.reader(&deployment.sources()[0]);
    let (readings, _) = reader.body(block("```json").as_bytes()).unwrap();
    let [roundtable_ontology::Observation::Reading(it)] = &readings[..] else { panic!("{readings:?}") };
    assert_eq!(format!("{} {} {}", it.time, it.sensor, it.value), "2025-02-01T12:00:00Z weir 125");
}

#[test]
fn each_faulty_hint_has_its_line_and_remedy() {
    let hints = "[source.read]\ndate_order = \"day_first\"\nfields = { speeed = \"v\" }\nscale = { speed = 0 }\n\
                 timezone = \"Mars\"\nswap = true\n";
    let buses = ("buses.csv", "time,vehicle,lat,lon\n1740830400,b,51,7\n");
    let faults = load(&[("town.toml", &format!("{SOURCE}{hints}")), buses]).unwrap_err();
    let expected = ["did you mean `day-first`", "`speed`", "other than 0", "IANA", "unknown setting `swap`"];
    assert_eq!(faults.iter().count(), expected.len(), "{faults}");
    for ((fault, remedy), line) in faults.iter().map(ToString::to_string).zip(expected).zip(6..) {
        assert!(fault.contains(&format!("town.toml:{line}: ")) && fault.contains(remedy), "{fault}");
    }
}

#[test]
fn sources_that_mirror_each_other_are_refused_until_one_is_swapped() {
    let with = |above: &str, below: &str| {
        load(&[
            ("town.toml", &format!("sensors = [\"cells.csv\"]\n{above}\n{SOURCE}{below}")),
            ("cells.csv", "sensor,lat,lon\na,50.9,6.9\n"),
            ("buses.csv", "time,vehicle,lat,lon\n1740830400,b,7,51\n"),
        ])
    };
    let faults = with("", "").unwrap_err().to_string();
    assert!(faults.contains("town.toml:6") && faults.contains("swap_lat_lon = true"), "{faults}");
    with("", "read.swap_lat_lon = true").unwrap();
    assert_eq!(with("read.swap_lat_lon = true", "").unwrap().sensors()[0].area.centre().lat(), 6.9);
}

#[test]
fn flags_override_the_file_for_the_sources_that_they_name() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("town.toml");
    fs::write(&file, format!("timezone = \"UTC\"\n{SOURCE}read.date_order = \"day-first\"\n")).unwrap();
    fs::write(folder.path().join("buses.csv"), "time,vehicle,lat,lon\n01/02/2025,b,51,7\n").unwrap();
    let first_time = |name: &str| {
        let mut flags = Additions::default();
        (flags.read.date_order, flags.read_for) = ("month-first".parse().ok(), vec![name.to_owned()]);
        Deployment::load(Some(&file), flags).map(|it| {
            it.recording(&it.sources()[0], Order::Presumed)
                .unwrap()
                .next()
                .unwrap()
                .unwrap()
                .time()
                .to_string()
        })
    };
    assert_eq!(first_time("buses").unwrap(), "2025-01-02T00:00:00Z");
    assert_eq!(first_time("holidays").unwrap(), "2025-02-01T00:00:00Z");
    assert!(first_time("trams").unwrap_err().to_string().contains("`trams`, which is none of `buses`"));
}

#[test]
fn a_space_that_was_copied_from_a_web_page_is_named() {
    let faults = load(&[("town.toml", "name =\u{a0}\"Town\"\n")]).unwrap_err().to_string();
    assert!(faults.contains("town.toml:1") && faults.contains("no-break space"), "{faults}");
}

#[test]
fn settings_are_read_in_any_encoding_and_with_any_line_end() {
    let example =
        |name| fs::read_to_string(format!("{}/examples/town/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let town = "name = \"Köln\"\nlabels = \"labels\"\nwords = [\"words\"]\nsignatures = [\"signatures\"]\n\
                rules = [\"rules\"]\ndefault_rules = false\nholidays = [\"holidays\"]\n";
    let rules = include_str!("../../examples/smart-house.rules");
    let files = [
        ("town", town.to_owned()),
        ("labels", example("labels.toml")),
        ("words", example("words.toml")),
        ("signatures", example("signatures.toml")),
        ("holidays", example("holidays.csv")),
        ("rules", rules.to_owned()),
    ];
    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.chars().map(|char| u8::try_from(char).unwrap_or(b'?')).collect(),
    ];
    for encode in encodings {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), encode(text)).unwrap());
        let deployment = Deployment::load(Some(&folder.path().join("town")), Additions::default()).unwrap();
        assert_eq!((deployment.name(), deployment.reference_files()[0].records), ("Köln", 1));
        assert!(deployment.knowledge().labels.id("protest").is_ok());
        assert_eq!(deployment.rule_files()[0].text().lines().count(), rules.lines().count());
    }
}
