//! The example and the reference say what the code does.

use std::fmt::Debug;
use std::path::Path;

use roundtable_config::{Additions, Deployment};
use serde::de::DeserializeOwned;

const REFERENCE: &str = include_str!("../../../docs/deployment.md");

/// Checks the table under a heading, whose rows start with a key and its default, against the real settings.
#[track_caller]
fn assert_documented<T: DeserializeOwned + Default + PartialEq + Debug>(heading: &str) {
    let section = REFERENCE
        .lines()
        .skip_while(|&line| line != heading)
        .skip(1)
        .take_while(|line| !line.starts_with('#'));
    let mut documented = toml::Table::new();
    for row in section.filter(|line| line.starts_with("| `")) {
        let code: Vec<_> = row.split('`').skip(1).step_by(2).collect();
        documented.insert(code[0].to_owned(), code[1].parse().unwrap());
    }
    assert_eq!(documented.clone().try_into::<T>().unwrap(), T::default());

    // The refusal of an unknown key lists all that are known.
    let refusal = toml::from_str::<T>("unknown = 0").unwrap_err();
    for key in refusal.message().split('`').skip(3).step_by(2) {
        assert!(documented.contains_key(key), "`{key}` is not under {heading}");
    }
}

#[test]
fn the_reference_gives_every_setting_with_its_real_default() {
    assert_documented::<roundtable_isa::Settings>("## `[agents]`");
    assert_documented::<roundtable::Settings>("## `[tables]`");
}

#[test]
fn the_example_is_sound() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/deployment.toml");
    let deployment = Deployment::load(Some(&file), Additions::default()).unwrap();
    assert_eq!((deployment.sources().len(), deployment.sensors().len()), (3, 3));
    assert!(deployment.knowledge().labels.id("protest").is_ok());
    assert_eq!(deployment.invisible_labels().next(), None);
}
