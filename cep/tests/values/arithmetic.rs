//! Numbers, their uncertainty, logic and aggregates.

use proptest::prelude::*;
use roundtable_cep::{Uncertain, Value};
use roundtable_ontology::{Interval, Span};

use crate::{assert_all_hold, assert_all_missing, compile, computing, derived, epoch, seeded, value_of};

#[track_caller]
fn assert_near(expression: &str, value: f64, sd: f64) {
    let got = match value_of(expression) {
        Value::Bool(chance) => chance.into(),
        Value::Real(got) | Value::Duration(got) | Value::Distance(got) => got,
        other => panic!("{expression} is {other:?}"),
    };
    assert!((got.value - value).abs() < 5e-4 && (got.sd - sd).abs() < 5e-4, "{expression} is {got:?}");
}

#[test]
fn uncertainty_is_carried_to_first_order() {
    assert_near("2 +- 0.3 + 5 +- 0.4", 7.0, 0.5);
    assert_near("2 +- 0.3 - 5 +- 0.4", -3.0, 0.5);
    assert_near("10 +- 0.3 * 20 +- 0.8", 200.0, 10.0);
    assert_near("10 +- 0.3 / (-20) +- 0.8", -0.5, 0.025);
    assert_near("sqrt(16 +- 0.8)", 4.0, 0.1);
    assert_near("sqrt(0 +- 0.04)", 0.0, 0.2);
    assert_near("abs(-2 +- 0.1)", 2.0, 0.1);
    assert_near("least(1 +- 0.5, 2)", 1.0, 0.5);
    assert_near("1km +- 30m * 2", 2000.0, 60.0);
    assert_near("(epoch + 1min) +- 3s - epoch +- 4s", 60.0, 5.0);
}

#[test]
fn comparisons_are_of_independent_gaussians() {
    assert_near("2.0 +- 0.3 < 2.5 +- 0.25", 0.900, 0.0);
    assert_near("2.0s +- 0.3s >= 2.5s +- 0.25s", 0.100, 0.0);
    assert_near("2.5km +- 250m > 2km +- 300m", 0.900, 0.0);
    assert_near("epoch +- 3s <= epoch + 5s +- 4s", 0.841, 0.0);
    assert_near("2 +- 0.3 == 2", 1.0, 0.0);
    assert_near("2 +- 0.3 == 2.5 +- 0.4", 0.607, 0.0);
    assert_near("maybe(0.8) and maybe(0.5)", 0.4, 0.0);
    assert_near("maybe(0.8) or not maybe(0.5)", 0.9, 0.0);
}

#[test]
fn what_is_certain_is_exact() {
    assert_all_hold(&[
        "2 <= 2 and not 2 < 2 and 2 == 2.0",
        "9007199254740993 > 9007199254740992 and 9007199254740993 != 9007199254740992",
        "7 / 2 == 3.5 and round(3.5) == 4 and greatest(1, 2) == 2",
        "1h / 30min == 2 and 2km - 500m == 1500m",
        "(epoch + 20000d + 300ms) - (epoch + 20000d) == 300ms",
        "value(2 +- 1) == 2 and sd(2 +- 1) == 1 and chance(maybe(0.25)) == 0.25",
        r#""a" + 1 + flood == "a1flood""#,
        "flood is disaster and flood is flood and not disaster is flood",
    ]);
}

#[test]
fn what_has_no_value_is_missing_and_a_missing_condition_is_false() {
    assert_all_missing(&[
        "9223372036854775807 + 1",
        "4611686018427387904 * 2",
        "abs(-9223372036854775807 - 1)",
        "round(9223372036854775807 * 2.0)",
        "1 / 0",
        "0 / 0",
        "sqrt(-1)",
        "maybe(2)",
        "1 +- (-1)",
        "epoch + 10000d * 1000",
        "e.gap + 1",
        "e.gap < 1",
    ]);
    assert_all_hold(&["not e.gap < 1", "e.gap < 1 or true", "not known(e.gap)", "chance(e.gap < 1) == 0"]);
}

#[test]
fn a_wrong_type_gets_a_remedy() {
    for (expression, remedy) in
        [("1h + 5m", "`5min`"), ("e.time + 5", "unit"), ("sqrt(1, 2)", "takes (real)")]
    {
        let errors = computing(expression).unwrap_err().to_string();
        assert!(errors.contains(remedy), "{errors}");
    }
}

#[test]
fn aggregates_skip_what_is_missing() {
    let program = compile(
        "event E { x: real?, n: int, never: int? }
         rule R {
           match E{3} e within 1h
           emit Out(a: count(e), b: sum(e.x), c: avg(e.x), d: min(e.x), e: max(e.n), f: first(e.x), g: last(e.n),
                    h: avg(e.n), i: span(e), j: sum(e.never))
         }",
    )
    .unwrap();
    let real = |value, sd| Value::Real(Uncertain { value, sd });
    let events =
        [(0, Value::Missing, 4), (1, real(5.0, 3.0), 7), (2, real(1.0, 4.0), 1)].map(|(second, x, n)| {
            program.event("E", epoch() + Span::seconds(second)).with("x", x).with("n", n).build().unwrap()
        });
    let values: Vec<Value> = derived(&program, events).into_iter().map(|(_, value)| value).collect();
    let span = Interval::between(epoch(), epoch() + Span::seconds(2));
    assert_eq!(values[..5], [3.into(), real(6.0, 5.0), real(3.0, 2.5), real(1.0, 4.0), 7.into()]);
    assert_eq!(values[5..], [real(5.0, 3.0), 1.into(), 4.0.into(), span.into(), Value::Missing]);
}

#[test]
fn no_result_is_ever_infinite_and_no_chance_out_of_range() {
    let program = compile(
        "event E { a: real, b: real }
         rule R {
           match E e
           emit Out(sum: e.a + e.b, product: e.a * e.b, quotient: e.a / e.b, root: sqrt(e.a), blurred: e.a +- e.b,
                    less: e.a < e.b, same: e.a == e.b, either: e.a < e.b or e.a > e.b)
         }",
    )
    .unwrap();
    let finite = || prop_oneof![prop::num::f64::NORMAL, -9.0..9.0, Just(0.0), Just(f64::MAX), Just(f64::MIN)];
    let real = || (finite(), finite()).prop_map(|(value, sd)| Uncertain { value, sd: sd.abs() });
    proptest!(seeded(), |(a in real(), b in real())| {
        let event = program.event("E", epoch()).with("a", a).with("b", b).build().unwrap();
        for (name, value) in derived(&program, [event]) {
            match value {
                Value::Real(real) => prop_assert!(real.value.is_finite() && real.sd.is_finite(), "{name}"),
                Value::Bool(chance) => prop_assert!((0.0..=1.0).contains(&chance), "{name}"),
                other => prop_assert_eq!(other, Value::Missing),
            }
        }
    });
}
