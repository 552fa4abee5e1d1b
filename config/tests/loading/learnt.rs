//! Learnt settings, and how they stand to the operator's.

use roundtable_config::Deployment;

use crate::load;

const DEPLOYMENT: &str = "learnt = 'learnt.toml'\nsignatures = ['own.toml']\n[reliability]\nposts = 0.9";
const OWN: &str = "[flood]\nfrequency = 4\nhours = [1, 2]";

fn learning(learnt: &str) -> Result<Deployment, String> {
    let files = [("town.toml", DEPLOYMENT), ("own.toml", OWN), ("learnt.toml", learnt)];
    load(&files).map_err(|faults| faults.to_string())
}

#[test]
fn a_learnt_key_overrides_the_operators_and_leaves_the_others() {
    let deployment = learning("[signatures.flood]\nfrequency = 7").unwrap();
    let labels = &deployment.setup().labels;
    let flood = labels.leaves().iter().position(|&leaf| labels.name(leaf) == "flood").unwrap();
    let prior = deployment.setup().priors.of(flood);
    assert_eq!((prior.frequency, prior.hours.unwrap().high()), (7.0, 2.0));
}

#[test]
fn a_reliability_that_was_set_by_hand_outranks_a_learnt_one() {
    let deployment = learning("[reliability]\nposts = 0.2\npolice = 0.5").unwrap();
    let reliability = &deployment.setup().tables.reliability;
    assert_eq!(["posts", "police", "press"].map(|source| reliability.of(source)), [0.9, 0.5, 1.0]);
}

#[test]
fn a_learnt_confidence_holds_also_after_rules_are_edited() {
    let deployment = learning("[rule_confidence]\nSpreading = 0.3\nLongGone = 0.5").unwrap();
    for deployment in [deployment.with_rules(&[]).unwrap(), deployment] {
        let rules = deployment.setup().rules.outline().rules;
        assert_eq!(rules.iter().find(|rule| rule.name == "Spreading").unwrap().confidence, 0.3);
    }
}

#[test]
fn faults_in_learnt_settings_have_their_lines() {
    let faults = learning("[reliability]\nposts = 0\npress = nan\n[signatures.flod]\n[priors]").unwrap_err();
    for part in
        ["learnt.toml:2: must be from 0.01 to 1", "learnt.toml:3:", "learnt.toml:4:", "learnt.toml:5:"]
    {
        assert!(faults.contains(part), "`{part}` is not in:\n{faults}");
    }
}
