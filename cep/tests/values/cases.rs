//! How the tests beside rules compare what they expect with what comes out.

use roundtable_cep::Failure;

use crate::compile;

/// The steps begin on line 4, after one event that gives `Out(x: 0.33333)`.
fn failure(steps: &str) -> Option<Failure> {
    let rules = "event E { x: real }\nrule R confidence 0.9 { match E e emit Out(x: e.x / 3) }";
    compile(&format!("{rules}\ntest \"t\" {{ at 1s E(x: 1)\n{steps} }}"))
        .unwrap()
        .run_tests()
        .remove(0)
        .failure
}

#[test]
fn numbers_agree_to_three_digits() {
    assert_eq!(failure("expect Out(x: 0.333) probability 0.9"), None);
    let failure = failure("expect Out(x: 0.334)").unwrap();
    assert_eq!(failure.message, "expected Out(x: 0.334)\n     got Out(x: 0.33333) probability 0.9");
}

#[test]
fn a_failure_has_the_line_of_the_step_at_fault() {
    for (steps, line) in [
        ("expect nothing", 4),
        ("expect no Out", 4),
        ("expect Out(x: 0.333) probability 0.8", 4),
        ("expect updated Out(x: 0.333)", 4),
        ("expect Out(x: 0.333)\nexpect Out(x: 0.333)", 5),
        ("at 2s E(x: 3)\nexpect Out(x: 0.333)", 5),
        ("at 2s E(x: 3)\nexpect Out(x: 1)\nexpect Out(x: 0.333)", 5),
        ("expect Out(x: 0.333)\nat 1s E(x: 3)\nexpect nothing", 5),
    ] {
        assert_eq!(failure(steps).map(|failure| failure.line), Some(line), "{steps}");
    }
}
