//! `roundtable learn` with a truth file: what it proposes, and what accepting and reverting do.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::folder::{Folder, assert_mentions};
use crate::footfall::{COUNTERS, SOURCE, bursts, counts, time};

const QUIET_DAYS: u32 = 14;
const DAYS: u32 = 22;
const LEARN: &str = "learn site/town.toml --truth truth.geojson --out proposal";
/// Crowds that empty the network, and outages that fill it.
const WRONG_SIGNATURES: &str = "
    [gathering]
    cellular = [{ times = [0, 0.4], share = 0.8 }]
    [network_outage]
    cellular = [{ times = [1.5, 10], share = 0.8 }]";

/// Every file in a folder, with its content.
fn contents(folder: &Folder, name: &str) -> BTreeMap<String, Vec<u8>> {
    let paths = fs::read_dir(folder.path(name)).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.display().to_string(), fs::read(path).unwrap())).collect()
}

fn proposed(folder: &Folder) -> toml::Table {
    folder.read("proposal/proposed.toml").parse().unwrap()
}

/// A deployment of nothing but the wild counters, and a truth by which their bursts are false before `real_from`.
fn field(real_from: u32) -> Folder {
    let folder = Folder::new();
    let head = "# Our town.\n\n# Mind the zone.\ntimezone = 'UTC'\nsensors = ['counters.csv']\nsignatures = ['own.toml']";
    folder.write("site/town.toml", &format!("{head}\n{SOURCE}files = ['footfall.csv'] # in the field\n"));
    folder.write("site/own.toml", "");
    folder.write("site/counters.csv", COUNTERS);
    folder.write("site/footfall.csv", &counts(QUIET_DAYS, DAYS));
    write_truth(&folder, real_from, DAYS);
    folder
}

fn write_truth(folder: &Folder, real_from: u32, until: u32) {
    let fair = |hour| {
        json!({
            "properties": {"label": "fair", "start": time(hour), "end": time(hour + 2)},
            "geometry": {"type": "LineString", "coordinates": [[15.295, 48.697], [15.31, 48.706]]},
        })
    };
    let features: Vec<_> = bursts(QUIET_DAYS, DAYS).filter(|hour| hour / 24 >= real_from).map(fair).collect();
    let truth =
        json!({"scored_from": time(QUIET_DAYS * 24), "scored_to": time(until * 24), "features": features});
    folder.write("truth.geojson", &truth.to_string());
}

#[test]
fn wrong_signatures_and_a_noisy_source_are_put_right_and_a_replay_gives_the_score_that_was_shown() {
    let folder = Folder::new();
    folder.run(
        "simulate --out city --size-km 7 --towers 50 --bus-lines 0 --posts-per-day 300 --no-river \
         --cellular-step 30m --quiet-days 14 --incident-days 8 --incidents-per-day 8",
    );
    let simulated = folder.read("city/deployment.toml").replace("sensors = [", "sensors = ['counters.csv', ");
    folder.write(
        "city/deployment.toml",
        &format!("signatures = ['wrong.toml']\n{simulated}{SOURCE}files = ['footfall.csv']"),
    );
    folder.write("city/wrong.toml", WRONG_SIGNATURES);
    folder.write("city/counters.csv", COUNTERS);
    folder.write("city/footfall.csv", &counts(QUIET_DAYS, DAYS));
    let untouched = contents(&folder, "city");

    let report = folder.run("learn city/deployment.toml --truth city/truth.geojson --out proposal").stdout;
    assert_mentions(&report, &["(simulated data)", "concert.cellular", "footfall: 1 → 0.", "does better"]);
    assert!(contents(&folder, "city") == untouched);
    let (settings, shown) = (proposed(&folder), folder.json("proposal/proposal.json"));
    let effects = settings["signatures"]["concert"]["cellular"].as_array().unwrap();
    assert!(
        effects.iter().any(|effect| effect["times"][0].clone().try_into::<f64>().unwrap() > 1.0),
        "{report}"
    );
    assert_eq!(
        settings["reliability"].as_table().unwrap().keys().collect::<Vec<_>>(),
        ["footfall"],
        "{report}"
    );
    let [before, after] = ["before", "after"].map(|when| shown[when]["f1"].as_f64().unwrap());
    assert!(after > before + 0.05, "{report}");

    folder.run("learn --accept proposal");
    let checked = folder.run("check city/deployment.toml").stdout;
    assert_mentions(&checked, &["is sound", "deployment.learnt.toml", "Reliability: footfall 0."]);
    folder.run("replay city/deployment.toml --out out");
    let figures = folder.run("score proposal/held-out.geojson out/incidents.geojson").stdout;
    let figures: Value = serde_json::from_str(&figures).unwrap();
    for figure in ["known", "found", "other", "f1", "label_exact", "median_delay_min"] {
        assert_eq!(figures[figure], shown["after"][figure], "{figure}");
    }
}

#[test]
fn accepting_adds_one_setting_and_reverting_leaves_no_trace() {
    let folder = field(DAYS);
    let (untouched, text) = (contents(&folder, "site"), folder.read("site/town.toml"));
    folder.run(LEARN);
    assert_mentions(&folder.refuse("learn --revert proposal"), &["has not been accepted"]);
    folder.run("learn site/town.toml --accept proposal");
    let accepted = folder.read("site/town.toml");
    let added: Vec<_> =
        accepted.lines().filter(|line| !text.contains(line) && !line.starts_with('#')).collect();
    assert_eq!(added, ["learnt = \"town.learnt.toml\""]);
    assert!(accepted.starts_with("# Our town.") && accepted.ends_with(&text["# Our town.".len()..]));
    assert_eq!(folder.read("site/town.learnt.toml"), folder.read("proposal/proposed.toml"));
    assert_mentions(&folder.refuse("learn --accept proposal"), &["accepted already"]);
    assert_mentions(&folder.refuse(LEARN), &["its way back"]);

    folder.run("learn --revert proposal");
    assert!(contents(&folder, "site") == untouched);
}

#[test]
fn a_later_proposal_builds_on_what_was_learnt_and_is_reverted_to_it() {
    let (folder, earlier) = (field(DAYS), "# From March.\n[rule_confidence]\nSpreading = 0.5\n");
    folder.write("site/town.toml", &format!("learnt = 'march.toml'\n{}", folder.read("site/town.toml")));
    folder.write("site/march.toml", earlier);
    let untouched = contents(&folder, "site");
    folder.run(LEARN);
    folder.run("learn --accept proposal");
    assert_mentions(&folder.read("site/march.toml"), &["Spreading = 0.5", "footfall = 0."]);
    folder.run("learn --revert proposal");
    assert!(contents(&folder, "site") == untouched);
}

#[test]
fn a_proposal_is_refused_once_it_or_its_deployment_has_changed() {
    let folder = field(DAYS);
    folder.run(LEARN);
    for (file, cause) in [
        ("site/town.toml", "town.toml has changed"),
        ("site/own.toml", "own.toml has changed"),
        ("proposal/proposed.toml", "has been edited"),
    ] {
        let text = folder.read(file);
        folder.write(file, &format!("{text}\n"));
        assert_mentions(&folder.refuse("learn --accept proposal --force"), &[cause]);
        folder.write(file, &text);
    }
    assert_mentions(&folder.refuse("learn site/own.toml --accept proposal"), &["is for", "town.toml"]);
    assert!(!folder.path("site/town.learnt.toml").exists());
}

#[test]
fn the_held_out_time_has_no_say_in_the_fit_and_a_worse_score_there_takes_force() {
    let (wild, mended) = (field(DAYS), field(20));
    let learn = format!("{LEARN} --from {}", time(20 * 24));
    assert_mentions(&wild.run(&learn).stdout, &["does better"]);
    assert_mentions(&mended.run(&learn).stdout, &["WORSE"]);
    assert_eq!(proposed(&wild), proposed(&mended));
    assert_mentions(&mended.refuse("learn --accept proposal"), &["did worse", "--force"]);
    mended.run("learn --accept proposal --force");
}

#[test]
fn too_little_truth_changes_nothing() {
    let folder = field(DAYS);
    write_truth(&folder, DAYS, QUIET_DAYS + 1);
    assert_mentions(&folder.run(LEARN).stdout, &["There are too few examples, so every value stays"]);
    assert!(proposed(&folder).is_empty());
    assert_mentions(&folder.refuse("learn --accept proposal --force"), &["nothing to accept"]);
}

#[test]
fn an_incomplete_truth_calls_no_report_false() {
    let folder = field(DAYS);
    assert_mentions(&folder.run(&format!("{LEARN} --incomplete")).stdout, &["every value stays"]);
    let score = folder.json("proposal/proposal.json")["before"].take();
    assert!(score["other"] == 0 && score["unjudged"].as_u64() > Some(0), "{score}");
}

#[test]
fn a_reliability_that_was_set_by_hand_is_only_advised_on() {
    let folder = field(DAYS);
    folder
        .write("site/town.toml", &format!("{}[reliability]\nfootfall = 0.95", folder.read("site/town.toml")));
    assert_mentions(&folder.run(LEARN).stdout, &["by hand", "footfall: 0.95 → 0."]);
    assert!(!proposed(&folder).contains_key("reliability"));
}

#[test]
fn sources_with_no_deployment_get_one_when_the_proposal_is_accepted() {
    let (folder, sources) =
        (field(DAYS), "--counts footfall=site/footfall.csv --sensors site/counters.csv --timezone UTC");
    folder.run(&format!("learn {sources} --truth truth.geojson --out proposal"));
    assert_mentions(&folder.run("learn --accept proposal").stdout, &["deployment.toml"]);
    folder.run(&format!("replay proposal/deployment.toml {sources} --out out"));
    assert_eq!(folder.incidents("out"), [] as [Value; 0]);
}

#[test]
fn unusable_arguments_and_files_are_named() {
    let folder = field(DAYS);
    folder.write("last-year.geojson", &folder.read("truth.geojson").replace("2024", "2023"));
    folder.write("torn/proposal.json", "{");
    folder.write("garbled/roundtable.db", "no database");
    for (arguments, cause) in [
        ("learn site/town.toml --out proposal", "--truth"),
        ("learn site/town.toml --truth truth.geojson", "--out"),
        ("learn --truth truth.geojson --out proposal", "nothing to replay"),
        ("learn site/town.toml --truth site/counters.csv --out proposal", "not a usable file of known"),
        ("learn site/town.toml --truth last-year.geojson --out proposal", "belong together"),
        ("learn site/town.toml --truth truth.geojson --out truth.geojson", "is a file"),
        ("learn site/town.toml --data site --out proposal", "no data folder"),
        ("learn site/town.toml --data garbled --out proposal", "roundtable.db: the database cannot be used"),
        (&format!("{LEARN} --hold-out 1"), "between 0 and 1"),
        (&format!("{LEARN} --from 2030-01-01T00:00:00Z"), "must lie in the known time"),
        (&format!("{LEARN} --force"), "cannot be used with"),
        ("learn --accept site", "holds no proposal.json"),
        ("learn --accept torn", "is damaged"),
    ] {
        assert_mentions(&folder.refuse(arguments), &[cause]);
    }
    assert!(!folder.path("proposal").exists());
}
