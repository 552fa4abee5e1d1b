//! `roundtable classify`, and through it the shipped word lists.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::folder::{Folder, assert_mentions};

fn lines(printed: &str) -> Vec<Value> {
    printed.lines().map(|line| serde_json::from_str(line).unwrap_or(Value::Null)).collect()
}

fn classify(folder: &Folder, flags: &str, texts: &[&str]) -> Vec<Value> {
    let input: Vec<_> = texts.iter().map(|text| json!({"text": text}).to_string()).collect();
    folder.write("texts.jsonl", &input.join("\n"));
    lines(&folder.run(&format!("classify texts.jsonl {flags}")).stdout)
}

/// How many of a file's sentences there are, and those that are misread. Each line is `label stance: text`.
fn misread(name: &str) -> (usize, Vec<String>) {
    let file = std::fs::read_to_string(format!("{}/tests/e2e/sentences/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap();
    let rows = file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let (wanted, texts): (Vec<_>, Vec<_>) = rows.map(|line| line.split_once(": ").unwrap()).unzip();
    let read = classify(&Folder::new(), "", &texts);
    assert_eq!(read.len(), texts.len());
    let wrong = read.iter().zip(wanted).filter(|(line, wanted)| {
        let (label, stance) = wanted.split_once(' ').unwrap();
        // A figure of speech that no list even notices is read well enough.
        let is_unnoticed = line["stance"].is_null() && label == "not_incident";
        line["label"] != label || (line["stance"] != stance && !is_unnoticed)
    });
    (texts.len(), wrong.map(|(line, wanted)| format!("{wanted}, but {line}")).collect())
}

#[test]
fn every_stance_and_label_is_read_in_five_languages() {
    let (sentences, wrong) = misread("known.txt");
    assert!(sentences > 100 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn most_sentences_that_the_lists_were_not_fitted_to_are_read_right() {
    let (sentences, wrong) = misread("held-out.txt");
    println!("{} of {sentences} are right", sentences - wrong.len());
    assert!(wrong.len() * 10 <= sentences * 3, "{} of {sentences} are wrong", wrong.len());
}

#[test]
fn each_line_gets_one_line_and_keeps_its_fields() {
    let folder = Folder::new();
    let input = "{\"id\":7,\"label\":\"mine\",\"text\":\"Road closed, it is flooded\"}\n\n\
                 {\"text\":\"lunch\"}\nnot json\n{\"text\":3}\n{\"text\":\"\"}";
    folder.write("posts.jsonl.gz", input);
    let printed = folder.run("classify posts.jsonl.gz");
    let [flood, blank, lunch, broken, number, empty] = &lines(&printed.stdout)[..] else {
        panic!("{}", printed.stdout)
    };
    let wanted = json!({"id": 7, "text": "Road closed, it is flooded", "input_label": "mine", "label": "flood",
                        "stance": "report", "topics": ["flood", "road_closure"]});
    assert_eq!((flood, blank), (&wanted, &Value::Null));
    assert_eq!(lunch, &json!({"text": "lunch", "label": "not_incident", "stance": null, "topics": []}));
    assert!(broken["error"].is_string() && number["error"].is_string() && empty["error"].is_null());
    assert_mentions(
        &printed.stderr,
        &["posts.jsonl.gz:4: it is no JSON object", ":5: it has no string `text`"],
    );
}

#[test]
fn standard_input_is_read() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_roundtable"));
    let mut child =
        command.args(["classify", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(br#"{"text": "Erdbeben!"}"#).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(lines(str::from_utf8(&output.stdout).unwrap())[0]["label"], "earthquake");
}

#[test]
fn a_file_of_something_else_is_refused() {
    let folder = Folder::new();
    folder.write("posts.csv", "id,text\n1,fire\n");
    let printed = folder.run_to_status("classify posts.csv", 2);
    assert_mentions(&printed.stderr, &["most lines of posts.csv are no JSON objects"]);
    assert_eq!(printed.stdout.matches(r#""error":"#).count(), 2, "each line is answered as it comes");
    assert_mentions(&folder.refuse("classify absent.jsonl"), &["absent.jsonl cannot be read"]);
}

#[test]
fn a_deployment_brings_its_words_and_its_places() {
    let folder = Folder::new();
    folder.write("town.toml", "words = [\"nl.toml\"]\ngazetteer = [\"places.csv\"]\narea = [5, 51, 6, 52]");
    folder.write("places.csv", "name,lat,lon,population\nVenray,51.5,5.9,40000\nValencia,39.5,-0.4,800000\n");
    folder.write(
        "nl.toml",
        "dismiss = [\"grapje\"]\n[cues]\nnegation = [\"geen\"]\n[flood]\nwords = [\"overstroming*\"]\n\
         [[flood.pairs]]\nany = [\"rivier\"]\nnear = [\"stijgt\", \"loopt|stroomt over\"]",
    );
    let texts = [
        "De rivier in Venray stroomt over",
        "Overstromingen in Valencia",
        "geen overstroming",
        "Overstroming! Grapje",
    ];
    let read = classify(&folder, "--deployment town.toml", &texts);
    let stances: Vec<_> = read.iter().map(|line| &line["stance"]).collect();
    assert_eq!(stances, ["report", "elsewhere", "denial", "dismissed"]);
    assert!(read.iter().all(|line| line["topics"] == json!(["flood"])));
}

#[test]
fn odd_and_endless_texts_are_read_like_any_other() {
    let (long, tag) = ("fire smoke water rising ".repeat(20_000), format!("#{}fire", "aé".repeat(1000)));
    let read = classify(&Folder::new(), "", &[&long, &tag, "#İ\u{301}ẞ²½ﬁ #? ¿# 火事 🔥", "\u{301}"]);
    let labels: Vec<_> = read.iter().map(|line| line["label"] == "not_incident").collect();
    assert_eq!(labels, [false, false, true, true]);
}
