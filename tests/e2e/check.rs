//! `roundtable check`.

use crate::folder::{Folder, assert_mentions};
use crate::town::town;

#[test]
fn a_sound_deployment_passes_with_its_paths_relative_to_it() {
    let folder = town();
    let source = "[[source]]\nname = 'net'\nkind = 'cellular'\nfiles = ['../load.csv']";
    folder.write("etc/town.toml", &format!("timezone = 'UTC'\nsensors = ['../towers.csv']\n{source}"));
    let printed = folder.run("check etc/town.toml");
    assert_eq!(printed.stdout, "etc/town.toml is sound. Sources: 1. Sensors: 25.\n");
    assert_eq!(printed.stderr, "");
}

#[test]
fn all_faults_come_at_once_and_replay_refuses_with_the_same_words() {
    let folder = Folder::new();
    folder.write("town.toml", "nmae = 'Town'\nlabels = 'labels.toml'\n[tables]\nannounce = 7\n");
    folder.write("labels.toml", "incident = ['Big Fire']\n");
    let cause = folder.refuse("check town.toml");
    assert_mentions(
        &cause,
        &["3 faults", "labels.toml:1: ", "town.toml:1: ", "town.toml:4: ", "4 | announce = 7"],
    );
    assert_eq!(folder.refuse("replay town.toml --out out"), cause);
}

#[test]
fn what_is_allowed_but_useless_gets_a_warning() {
    let folder = Folder::new();
    folder.write("town.toml", "labels = 'labels.toml'\n");
    folder.write("labels.toml", "incident = ['fire', 'volcano']\n");
    let warnings = folder.run("check town.toml").stderr;
    assert_mentions(&warnings, &["no source;", "no time zone", "no source can show `volcano`"]);
    assert!(!warnings.contains("`fire`"));
}
