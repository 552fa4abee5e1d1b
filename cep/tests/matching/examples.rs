//! The manual's promises, as rules with their own test cases.

use roundtable_cep::{Program, Source};
use roundtable_ontology::LabelTree;

pub(crate) fn compile(text: &str) -> Program {
    Program::compile(&[Source::new("example.rules", text)], &LabelTree::default(), Vec::new())
        .unwrap_or_else(|errors| panic!("{errors}"))
}

fn passes(text: &str) {
    let results = compile(text).run_tests();
    assert!(!results.is_empty());
    for result in results {
        assert!(result.failure.is_none(), "{result:?}");
    }
}

#[test]
fn the_tutorial_finds_what_each_policy_says_in_a1_b1_b2_c1() {
    let (b1, b2) = ("expect Found(b: 1) ", "expect Found(b: 2) ");
    let cases = [
        ("strict reuse", "expect nothing".to_owned()),
        ("contiguous reuse", "expect nothing".to_owned()),
        ("next reuse", b1.to_owned()),
        ("next consume", b1.to_owned()),
        ("any reuse", [b1, b2].concat()),
        ("any consume", b1.to_owned()),
        ("any reuse 1 times", b1.to_owned()),
        ("any reuse 2 times", [b1, b2].concat()),
    ];
    for (policies, expected) in cases {
        passes(&format!(
            r#"event A {{ n: int }} event B {{ n: int }} event C {{ n: int }}
            rule R {{ match seq(A a, B b, C c) within 1min select {policies} emit Found(b: b.n) }}
            test "{policies}" {{ at 1s A(n: 1) at 2s B(n: 1) at 3s B(n: 2) at 4s C(n: 1) {expected} }}"#
        ));
    }
}

#[test]
fn the_cases_beside_the_example_rules_pass() {
    for text in [
        include_str!("rules/time.rules"),
        include_str!("rules/doubt.rules"),
        include_str!("rules/contexts.rules"),
        include_str!("rules/revisions.rules"),
    ] {
        passes(text);
    }
}

#[test]
fn explain_shows_stages_sharing_and_when_conditions_are_checked() {
    let plan = compile(include_str!("rules/contexts.rules")).explain();
    for line in [
        "Stage 2",
        "shared by 2 rules",
        "suspended outside Rain or Fog",
        "joins a, b: b.speed < a.speed",
        "rule WetBraking in Rain: emit Wet",
    ] {
        assert!(plan.contains(line), "no `{line}` in\n{plan}");
    }
}
