//! The manual's promises, as rules with their own test cases.

use roundtable_cep::{Program, Source, Zone};
use roundtable_ontology::{Bounds, LabelTree, Point};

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
fn zones_give_keys_and_zonal_aggregates() {
    let text = r#"event Reading { level: real, area: area }
        rule High {
          match Reading r per zone
          where r.level > avg(x.level of Reading x within 1h in zone of r.area)
          emit Above(place: r.zone)
        }
        test "each zone has its own mean" {
          at 0s Reading(level: 9, area: point(0.5, 0.5))
          at 1s Reading(level: 1, area: point(0.5, 1.5))
          at 2s Reading(level: 5, area: point(0.2, 0.2))
          at 3s Reading(level: 5, area: point(0.2, 1.2))
          expect Above(place: "east")
        }"#;
    let zone = |name: &str, west: f64| {
        let corner = |by: f64| Point::from_lat_lon(by, west + by).unwrap();
        Zone { name: name.into(), area: Bounds::new(corner(0.0), corner(1.0)).into() }
    };
    let zones = vec![zone("west", 0.0), zone("east", 1.0)];
    let program =
        Program::compile(&[Source::new("zones.rules", text)], &LabelTree::default(), zones).unwrap();
    assert!(
        matches!(&program.run_tests()[..], [only] if only.failure.is_none()),
        "{:?}",
        program.run_tests()
    );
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
