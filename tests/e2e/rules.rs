//! `roundtable rules`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use roundtable_ontology::Timestamp;
use serde_json::{Value, json};

use crate::folder::{Folder, assert_mentions};

const RISING: &str = "event Reading { level: real }
    context Wet
    rule Rising {
      match seq(Reading a, Reading b) within 10s
      where b.level > a.level
      emit Rise(by: b.level - a.level)
      start Wet
    }";

/// The files of the repository in one folder with one extension.
fn shipped(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == extension))
        .collect()
}

fn with_examples() -> Folder {
    let folder = Folder::new();
    for path in shipped("config/examples", "rules") {
        fs::copy(&path, folder.path("").join(path.file_name().unwrap())).unwrap();
    }
    folder
}

fn rising(events: &str) -> Folder {
    let folder = Folder::new();
    folder.write("rising.rules", RISING);
    folder.write("events.jsonl", events);
    folder
}

fn reading(second: i64, level: impl Into<Value>) -> String {
    format!(
        "{}\n",
        json!({"type": "Reading", "time": Timestamp::from_millis(second * 1000), "level": level.into()})
    )
}

fn roundtable(folder: &Folder, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_roundtable"));
    command.args(arguments.split_whitespace()).current_dir(folder.path(""));
    command
}

#[test]
fn every_example_has_a_plan_and_passes_its_cases() {
    let folder = with_examples();
    for path in shipped("config/examples", "rules") {
        let name = path.file_name().unwrap().display();
        assert_mentions(
            &folder.run(&format!("rules test {name}")).stdout,
            &["nothing fires", " passed, 0 failed\n"],
        );
        assert_ne!(folder.run(&format!("rules explain {name}")).stdout.trim(), "");
    }
}

#[test]
fn every_block_of_rules_in_the_documentation_passes_its_cases() {
    let folder = Folder::new();
    let mut names = String::new();
    for path in shipped("docs", "md") {
        let text = fs::read_to_string(&path).unwrap().replace('\r', "");
        for (number, rest) in text.split("```rules\n").enumerate().skip(1) {
            let name = format!("{}-{number}.rules", path.file_stem().unwrap().display());
            folder.write(&name, rest.split_once("```").unwrap().0);
            names = format!("{names} {name}");
        }
    }
    folder.run(&format!("rules test {names}"));
}

#[test]
fn a_failing_case_shows_both_sides_and_gives_status_1() {
    let folder = Folder::new();
    let case = "test \"up\" {\n at 0s Reading(level: 1)\n at 1s Reading(level: 3)\n expect Rise(by: 5)\n}";
    folder.write("rising.rules", &format!("{case}\n{RISING}"));
    let output = roundtable(&folder, "rules test rising.rules").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_mentions(&printed, &["rising.rules:4: up", "expected Rise(by: 5)", "got Rise(by: 2)"]);
    assert!(printed.ends_with("\n0 passed, 1 failed\n"));
}

#[test]
fn events_may_be_gzipped_piped_or_saved_on_windows() {
    let events = format!("\u{feff}{}\n  \n{}", reading(0, 1), reading(1, 3).trim_end()).replace('\n', "\r\n");
    let folder = rising(&events);
    folder.write("events.gz", &events);
    let plain = folder.run("rules run rising.rules events.jsonl");
    let rise = json!({"type": "Rise", "time": "1970-01-01T00:00:01Z", "probability": 1.0, "by": 2.0, "derived": {"rule": "Rising"}});
    assert_eq!((&*plain.stdout, &*plain.stderr), (&*format!("{rise}\n"), ""));
    let mut piped = roundtable(&folder, "rules run rising.rules -");
    assert_eq!(
        piped.stdin(File::open(folder.path("events.gz")).unwrap()).output().unwrap().stdout,
        plain.stdout.as_bytes()
    );
}

#[test]
fn ill_typed_events_are_skipped_named_and_counted() {
    let good: String = (0..20).map(|second| reading(second, second)).collect();
    let long = reading(0, "x".repeat(3 << 20));
    let folder = rising(&format!("{{oops\n{long}{}{good}", reading(0, "high").repeat(12)));
    let printed = folder.run("rules run rising.rules events.jsonl --count");
    assert_eq!(printed.stdout, "19\n");
    assert_mentions(
        &printed.stderr,
        &[
            ":1: skipped: the line is not a JSON object",
            ":2: skipped: the line is longer",
            ":10: skipped: Reading: `level`",
            "lines skipped: 14",
            "12 × Reading: `level`",
        ],
    );
    assert!(!printed.stderr.contains(":11:"));
}

#[test]
fn what_cannot_be_used_is_refused() {
    let folder = rising("time,level\n0,1\n");
    assert_mentions(
        &folder.refuse("rules run rising.rules events.jsonl --count"),
        &["most lines of events.jsonl"],
    );
    assert_mentions(&folder.refuse("rules run rising.rules absent.jsonl"), &["absent.jsonl cannot be read"]);
    fs::write(folder.path("cut.gz"), b"\x1f\x8b\x08").unwrap();
    assert_mentions(&folder.refuse("rules run rising.rules cut.gz"), &["cut.gz cannot be read"]);
    folder.write("rising.rules", &RISING.replace("b.level >", "b.levle >"));
    assert_mentions(&folder.refuse("rules test rising.rules"), &["rising.rules:5", "levle"]);
}

#[test]
fn late_events_and_overflows_are_always_told_and_printed_on_request() {
    let folder = rising(
        &[(1, 5), (2, 4), (3, 3), (0, 9), (4, 4)].map(|(second, level)| reading(second, level)).concat(),
    );
    let quiet = folder.run("rules run rising.rules events.jsonl --max-partial 2");
    assert_mentions(&quiet.stderr, &["late events", "line 4", "Rising reached the cap", "--max-partial"]);
    assert!(quiet.stdout.lines().all(|line| line.starts_with(r#"{"type":"Rise""#)));
    let all = folder.run("rules run rising.rules events.jsonl --all").stdout;
    assert_mentions(&all, &[r#"{"type":"Rise""#, r#"{"context":"#, r#"{"late":"#, r#"{"timed_out":"#]);
    assert_mentions(
        &folder.run("rules run rising.rules events.jsonl --all --max-partial 2").stdout,
        &[r#"{"overflow":"#],
    );
}

#[test]
fn several_threads_print_just_what_one_does() {
    let rules = "event Reading { sensor: int, level: int }
        rule Pair { match seq(Reading a, Reading b) per sensor within 9s consume where b.level > 8 emit Pair(of: a.sensor) }
        rule Leap { match seq(Reading a, Reading b) within 2s where b.level - a.level > 6 emit Leap(to: b.level) }
        rule Once { match seq(Reading a, Reading b) within 3s consume where a.level == b.level emit Same() }";
    // More than a round for each number of threads. Three readings share a time stamp, and a few are late.
    let line = |number: i64| {
        let time = Timestamp::from_millis(1000 * (number / 3 - i64::from(number % 997 == 996) * 5));
        format!(
            "{}\n",
            json!({"type": "Reading", "time": time, "sensor": number % 7, "level": number * number % 11})
        )
    };
    let folder = Folder::new();
    folder.write("all.rules", rules);
    folder.write("events.jsonl", &(0..26_000).map(line).collect::<String>());
    let plan = folder.run("rules explain all.rules").stdout;
    assert_mentions(&plan, &["Pair: by key", "Leap: by batches that overlap by 2s", "Once: by rule"]);

    for flags in ["--all", "--count", "--max-partial 6"] {
        let run = |threads: u8| {
            folder.run(&format!("rules run all.rules events.jsonl {flags} --threads {threads}"))
        };
        let one = run(1);
        assert_mentions(&one.stderr, &["late events"]);
        for several in [2, 3].map(run) {
            assert!(several.stdout == one.stdout, "the output differs with {flags}");
            assert_eq!(several.stderr, one.stderr);
        }
    }
    assert_mentions(&folder.refuse("rules run all.rules events.jsonl --threads 0"), &["--threads"]);
}

#[test]
fn several_threads_print_what_is_due_when_a_pipe_pauses() {
    let folder = rising("");
    let mut command = roundtable(&folder, "rules run rising.rules - --threads 2");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    input.write_all([reading(0, 1), reading(1, 3), reading(2, 0)].concat().as_bytes()).unwrap();
    let mut line = String::new();
    output.read_line(&mut line).unwrap();
    assert_mentions(&line, &[r#""type":"Rise""#]);
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn rules_see_the_zones_and_labels_that_are_given() {
    let folder = Folder::new();
    let ring = [[6, 50], [7, 50], [7, 51], [6, 51], [6, 50]];
    let zone = json!({"type": "Feature", "properties": {"name": "north"}, "geometry": {"type": "Polygon", "coordinates": [ring]}});
    folder.write("zones.geojson", &json!({"type": "FeatureCollection", "features": [zone]}).to_string());
    folder.write("labels.toml", "incident = ['volcano']\n");
    folder.write(
        "ash.rules",
        r#"event Report { what: label, area: area }
        rule Ash { match Report r where r.what is volcano emit Fall(over: r.zone) }
        test "ash falls" { at 0s Report(what: volcano, area: point(50.5, 6.5)) expect Fall(over: "north") }"#,
    );
    folder.run("rules test ash.rules --zones zones.geojson --labels labels.toml");
}

#[test]
fn the_sequence_examples_find_as_many_matches_as_a_direct_count() {
    // One event a millisecond over 100 keys, drawn with Knuth's linear congruential generator.
    let step = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    let draws = std::iter::successors(Some(1), step).map(|state| (state >> 33) as usize);
    let events: Vec<(usize, u8)> =
        draws.map(|draw| (draw % 100, b"ABBCXXXXXX"[draw / 100 % 10])).take(20_000).collect();

    let (mut next, mut any) = (0, 0);
    for (start, &(key, _)) in events.iter().enumerate().filter(|(_, event)| event.1 == b'A') {
        let (mut seen, mut waiting) = (0, 0);
        for &(_, kind) in events[start..].iter().take(1000).filter(|event| event.0 == key) {
            match kind {
                b'B' => (seen, waiting) = (seen + 1, waiting + 1),
                b'C' => (any, next, waiting) = (any + (1 << seen) - 1, next + waiting, 0),
                _ => {}
            }
        }
    }
    assert!(0 < next && next < any);

    let folder = with_examples();
    let line = |(time, &(key, kind)): (i64, &(usize, u8))| {
        format!("{}\n", json!({"type": char::from(kind), "time": Timestamp::from_millis(time), "key": key}))
    };
    folder.write("events.jsonl", &(0..).zip(&events).map(line).collect::<String>());
    for (policy, count) in [("next", next), ("any", any)] {
        let printed = folder.run(&format!("rules run sequence-{policy}.rules events.jsonl --count"));
        assert_eq!((printed.stdout, printed.stderr), (format!("{count}\n"), String::new()));
    }
}
