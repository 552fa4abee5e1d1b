//! What a sound deployment means: defaults, overrides, inheritance and priors.

use std::path::Path;

use roundtable_config::{Additions, Deployment};
use roundtable_isa::Signature;
use roundtable_ontology::{
    Area, Interval, LabelId, Likelihoods, Measurement, Metres, Name, Point, Record, RtData, Span, Timestamp,
    Upward,
};

use crate::load;

fn defaults() -> Deployment {
    Deployment::load(None, Additions::default()).unwrap()
}

fn signature<'a>(deployment: &'a Deployment, leaf: &str) -> &'a Signature {
    let knowledge = deployment.knowledge();
    let position = knowledge.labels.leaves().iter().position(|&label| knowledge.labels.name(label) == leaf);
    &knowledge.signatures[position.unwrap()]
}

/// The label that a deployment announces for strong evidence that favours no kind of incident.
fn label_of_a_vague_incident(deployment: &Deployment) -> Name {
    let mut core = deployment.core();
    let (start, end) = (Timestamp::from_millis(0), Timestamp::from_millis(0) + Span::minutes(15));
    for agent in ["a", "b", "c"] {
        let report = RtData {
            id: "1".into(),
            generated_at: end,
            table: None,
            interval: Interval::between(start, end),
            area: Area::circle(Point::from_lat_lon(50.0, 8.0).unwrap(), Metres(300.0)).unwrap(),
            likelihoods: Likelihoods::from_logs([(LabelId::INCIDENT, 12.0)]),
            measurement: Measurement::default(),
        };
        core.handle(&agent.into(), Upward::Report(report), end);
    }
    core.handle_timeout(end);
    let Some(Record::Incident(event)) = core.poll_record() else { panic!("no incident") };
    event.incident.label
}

#[test]
fn every_default_label_shows_in_some_source() {
    let deployment = defaults();
    assert!(deployment.knowledge().labels.id("handball").is_ok());
    assert_eq!(deployment.invisible_labels().next(), None);
}

/// A shipped file may name labels that a tree lacks, so a misspelt one shows only when it is loaded as a user's.
#[test]
fn the_defaults_name_only_labels_of_the_default_tree() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("defaults");
    let words: Vec<_> = folder.join("words").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let text = format!("signatures = [{:?}]\nwords = {words:?}", folder.join("signatures.toml"));
    assert_eq!(load(&[("town.toml", &text)]).err(), None);
}

#[test]
fn a_signature_file_overrides_only_the_keys_that_it_gives() {
    let deployment = load(&[
        ("town.toml", "signatures = ['first.toml', 'second.toml']"),
        ("first.toml", "[fire]\ncellular = [{ times = [2, 3], share = 0.1 }]\ntransit = []"),
        ("second.toml", "[fire]\ncellular = [{ times = [4, 5], share = 0.2 }]"),
    ])
    .unwrap();
    let fire = signature(&deployment, "fire");
    assert_eq!(fire.cellular.iter().map(|effect| effect.share).collect::<Vec<_>>(), [0.2]);
    assert_eq!(fire.transit, []);
    assert_eq!(fire.posts, signature(&defaults(), "fire").posts);
}

#[test]
fn a_label_takes_each_key_from_its_nearest_ancestor_that_has_it() {
    let deployment = load(&[
        ("town.toml", "labels = 'labels.toml'\nsignatures = ['signatures.toml']"),
        ("labels.toml", "incident = ['crowd', 'volcano']\ncrowd = ['march']\nmarch = ['protest']"),
        (
            "signatures.toml",
            "crowd.cellular = [{ times = [2, 3], share = 0.1 }]
             crowd.counts = [{ times = [2, 3], share = 0.2 }]
             march.counts = [{ times = [2, 3], share = 0.3 }]",
        ),
    ])
    .unwrap();
    let protest = signature(&deployment, "protest");
    assert_eq!((protest.cellular[0].share, protest.counts[0].share), (0.1, 0.3));
    assert_eq!(deployment.invisible_labels().collect::<Vec<_>>(), ["volcano"]);
}

#[test]
fn priors_settle_what_the_evidence_leaves_open_unless_they_are_off() {
    let label_with = |setting: &str| {
        let town = format!("labels = 'labels.toml'\nsignatures = ['signatures.toml']\n{setting}");
        let labels = ("labels.toml", "incident = ['common', 'rare']");
        let deployment = load(&[("town.toml", &town), labels, ("signatures.toml", "common.frequency = 100")]);
        label_of_a_vague_incident(&deployment.unwrap())
    };
    assert_eq!(label_with(""), "common");
    assert_eq!(label_with("priors = false"), "incident");
}

#[test]
fn the_command_line_overrides_the_files_time_zone() {
    let mut additions = Additions::default();
    additions.timezone = Some("Asia/Tokyo".to_owned());
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/deployment.toml");
    let deployment = Deployment::load(Some(&file), additions).unwrap();
    assert_eq!(deployment.zone().unwrap().iana_name(), Some("Asia/Tokyo"));
}

#[test]
fn the_most_specific_exit_applies_and_any_entry_comes_before_the_defaults() {
    use roundtable_engine::Exit::{Citizens, Close, Expert};
    let exits = |text: &str| {
        let deployment = load(&[("town.toml", text)]).unwrap();
        let setup = deployment.setup();
        let exit = |label| setup.exits.rule(setup.labels.id(label).unwrap(), &setup.labels).exit;
        ["incident", "flood", "fire", "congestion"].map(exit)
    };
    assert_eq!(exits(""), [Expert, Expert, Expert, Citizens]);
    let own = "[[undecided]]\nexit = 'close'\n[[undecided]]\nlabel = 'natural'\nexit = 'citizens'";
    assert_eq!(exits(own), [Close, Citizens, Close, Close]);
}
