//! What does not become a match is told: late events, time-outs and caps.

use roundtable_cep::{Engine, Options, Output, Program, Source};
use roundtable_ontology::{LabelTree, Span, Timestamp};

use crate::examples::compile;

const TYPES: &str = "event A { key: int } event B { key: int } event C { key: int }\n";

fn at(second: i64) -> Timestamp {
    Timestamp::from_millis(0) + Span::seconds(second)
}

fn start(rules: &str, max_partial: usize) -> (Program, Engine) {
    let (program, mut options) = (compile(&format!("{TYPES}{rules}")), Options::default());
    options.max_partial = max_partial;
    (program.clone(), Engine::new(program, options))
}

fn push((program, engine): &mut (Program, Engine), kind: &str, second: i64, key: i64) {
    engine.push(program.event(kind, at(second)).with("key", key).build().unwrap());
}

fn outputs(engine: &mut Engine) -> Vec<Output> {
    std::iter::from_fn(|| engine.poll()).collect()
}

#[test]
fn an_event_beyond_the_lateness_is_an_output_and_is_not_matched() {
    let mut run = start("lateness 5s rule R { match seq(A a, B b) within 1min emit AB(first: a.key) }", 100);
    for (kind, second) in [("B", 20), ("A", 14), ("A", 15)] {
        push(&mut run, kind, second, second);
    }
    run.1.finish();
    let told = outputs(&mut run.1);
    assert!(
        matches!(&told[..], [Output::Late(late), Output::Derived(_)] if late.time() == at(14)),
        "{told:?}"
    );
    assert_eq!((run.1.tally().late, run.1.tally().derived), (1, 1));
}

#[test]
fn a_partial_match_times_out_when_the_watermark_passes_its_window() {
    let mut run = start("rule R { match seq(A a, B b, C c) per key within 10s emit ABC(key: a.key) }", 100);
    for (kind, second, key) in [("A", 0, 1), ("B", 1, 1), ("A", 2, 2), ("B", 3, 2), ("C", 4, 2)] {
        push(&mut run, kind, second, key);
    }
    run.1.advance(at(10));
    assert_eq!((outputs(&mut run.1).len(), run.1.next_deadline()), (1, Some(at(10))));
    run.1.advance(at(60));
    let told = outputs(&mut run.1);
    assert!(
        matches!(&told[..], [Output::TimedOut(out)] if out.at == at(10) && out.events.len() == 2),
        "{told:?}"
    );
    assert_eq!(run.1.next_deadline(), None);
}

#[test]
fn the_cap_is_told_once_counted_and_lifts_when_windows_end() {
    let mut run = start(
        "rule Burst { match seq(A a, B+ b, C c) within 100s select any emit Found(n: count(b)) }",
        1000,
    );
    push(&mut run, "A", 0, 0);
    (1..60).for_each(|second| push(&mut run, "B", second, 0));
    for (kind, second) in [("A", 500), ("B", 501), ("C", 502)] {
        push(&mut run, kind, second, 0);
    }
    run.1.finish();
    let told = outputs(&mut run.1);
    assert!(
        matches!(&told[..], [Output::Overflow(full), Output::TimedOut(_), Output::Derived(_)] if full.what.contains("Burst")),
        "{told:?}"
    );
    assert!(run.1.tally().refused > 1000);
}

#[test]
fn state_does_not_grow_with_the_keys_that_have_come_and_gone() {
    let rules = "rule R { match seq(not C c, A a, B+ b) per key within 3 events and 10s consume emit Found(n: count(b)) }";
    let size_after = |keys: i64| {
        let mut run = start(rules, 1000);
        (0..keys).for_each(|key| ["C", "A", "B"].into_iter().for_each(|kind| push(&mut run, kind, key, key)));
        outputs(&mut run.1);
        assert_eq!(run.1.tally().refused, 0);
        serde_json::to_string(&run.1.snapshot()).unwrap().len()
    };
    assert!(size_after(5000) < size_after(100) * 11 / 10);
}

#[test]
fn one_aggregate_a_window_needs_room_for_one_run() {
    let mut run = start("rule R { match A+ a in windows of 1h longest emit Hourly(n: count(a)) }", 4000);
    (0..7200).for_each(|second| push(&mut run, "A", second, 0));
    run.1.finish();
    assert_eq!((run.1.tally().derived, run.1.tally().refused), (2, 0));
}

#[test]
fn the_matches_of_one_time_stamp_have_a_cap() {
    // 11,325 partial matches fit, but as complete ones they have 573,800 events.
    let mut run = start("rule R { match A+ a within 1h emit Run(n: count(a)) }", 12_000);
    (0..150).for_each(|_| push(&mut run, "A", 0, 0));
    run.1.finish();
    assert!(outputs(&mut run.1).iter().any(|output| matches!(output, Output::Overflow(_))));
    assert_eq!(run.1.tally().derived + run.1.tally().refused, 11_325);
}

#[test]
fn a_condition_over_too_many_repeated_variables_is_refused() {
    let compile = |sum: &str| {
        let text = format!(
            "{TYPES} rule R {{ match seq(A+ a, A+ b, A+ c, A+ d) within 1h where {sum} > 0 emit X(n: 1) }}"
        );
        Program::compile(&[Source::new("many.rules", &text)], &LabelTree::default(), Vec::new())
    };
    assert!(compile("a.key + b.key + c.key + a.key + sum(d.key)").is_ok());
    let refusal = compile("a.key + b.key + c.key + d.key").unwrap_err().to_string();
    assert!(refusal.contains("more than 3 repeated variables"), "{refusal}");
}

#[test]
fn a_snapshot_does_not_fit_other_rules() {
    let (_, engine) = start("rule R { match A a emit Seen(key: a.key) }", 10);
    let (other, _) = start("rule R { match B b emit Seen(key: b.key) }", 10);
    assert!(Engine::restore(other, Options::default(), engine.snapshot()).is_err());
}
