//! A deployment's own labels, signatures, words and settings reach the incidents.

use serde_json::json;

use crate::folder::Folder;
use crate::town::{PLACE, town};

/// The labels of the incidents that the town gives under a deployment.
fn labels_under(folder: &Folder, deployment: &str) -> Vec<serde_json::Value> {
    folder.write("town.toml", deployment);
    folder.run(&format!("replay town.toml --cellular load.csv {PLACE} --out out"));
    folder.incidents("out").iter().map(|incident| incident["label"].clone()).collect()
}

#[test]
fn a_crowd_gets_its_label_from_the_deployments_own_tree() {
    let folder = town();
    folder.write("labels.toml", "incident = ['pilgrimage', 'blackout']");
    folder.write(
        "signatures.toml",
        "pilgrimage.cellular = [{ times = [3, 8], share = 0.8 }]\nblackout.cellular = [{ times = [0, 0.3], share = 0.8 }]",
    );
    assert_eq!(
        labels_under(&folder, "labels = 'labels.toml'\nsignatures = ['signatures.toml']"),
        ["pilgrimage"]
    );
}

#[test]
fn a_setting_of_the_tables_takes_effect() {
    let folder = town();
    assert_eq!(labels_under(&folder, "").len(), 1);
    assert_eq!(labels_under(&folder, "[tables]\neven_odds = 1000").len(), 0);
}

#[test]
fn a_flood_of_posts_in_the_deployments_own_words_needs_no_history() {
    let folder = Folder::new();
    folder.write("town.toml", "timezone = 'UTC'\nwords = ['dutch.toml']");
    folder.write("dutch.toml", "[earthquake]\nwords = ['aardbeving*']");
    let post = |n: u32| {
        let time = format!("2024-04-01T12:{:02}:{:02}Z", n / 20, n % 20 * 3);
        let (lat, lon) = (53.2 + 0.008 * f64::from(n % 7), 6.5 + 0.01 * f64::from(n % 11));
        let text = format!("Aardbeving, {n} keer voelbaar");
        format!(
            "{}\n",
            json!({"id": n, "time": time, "author": format!("u{n}"), "text": text, "lat": lat, "lon": lon})
        )
    };
    folder.write("posts.jsonl", &(0..300).map(post).collect::<String>());

    folder.run("replay town.toml --posts posts.jsonl --out out");
    let incidents = folder.incidents("out");
    assert!(incidents.iter().any(|incident| incident["label"] == "earthquake"), "{incidents:?}");
}
