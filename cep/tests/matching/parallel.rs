//! Several threads give the outputs of one: the same, with the same ids, in the same order.

use std::iter::from_fn;
use std::num::NonZeroUsize;

use roundtable_cep::{Engine, Input, Options, Output, ParallelEngine, Program, Source, Threads};
use roundtable_ontology::{LabelTree, Timestamp};

use crate::random::{Dice, Pattern, TYPES};

/// Raise it with `ROUNDTABLE_CASES` after a change to the engine or the schemes.
const CASES: u64 = 150;
const EVENTS: usize = 160;

/// Rules that random patterns alone do not make.
const CHAIN: &str = "
    rule Pair { match seq(A a, not C c, B b) per key within 4s emit Pair(key: a.key, x: b.x) }
    rule Alone { match seq(not B b, Pair p, not Pair q) within 3s emit Alone(x: p.x) }";
const SURVEY: &str = "
    rule Above { match A a where a.x > avg(b.x of B b within 6s) emit Above(x: a.x) }
    rule Crowd { match seq(C c, not A a) within 2s emit Crowd(n: count(o of Above o within 5s)) }";
const KEYED: &str = "rule Latest { match seq(A a, B b) per key within 5s emit Latest(x: b.x) key a.x }";
const KEYED_CHAIN: &str = "
    rule Level { match C c emit Level(key: c.key, x: c.x) key c.key }
    rule Rise { match seq(Level a, Level b) within 9s where b.x > a.x emit Rise(x: b.x) key a.key }";
const CONTEXTS: &str = "
    context Calm per key initially context Busy per key state Hot
    rule Rush in context Calm { match seq(A a, A b) within 3s switch to Busy }
    rule Lull in context Busy { match X x switch to Calm emit Lull(key: x.key) }
    rule Heat confidence 0.6 { match B b where b.x > 1 raise Hot }
    rule Cool { match C c where holds(Hot) lower Hot }";
const BRANCHES: &str = "
    rule Left { match seq(A a, B b, C c) per key within 9s select any emit Left(x: c.x) }
    rule Right { match seq(A a, B b, X x) per key within 9s select any emit Right(x: x.x) }";
/// At the end of the input it reports at the last time stamp of any rule.
const COUNTED: &str = "rule Tens { match B+ b in windows of 10 events longest emit Tens(n: count(b)) }";
const EXTRAS: [&str; 7] = [BRANCHES, COUNTED, CHAIN, SURVEY, KEYED, KEYED_CHAIN, CONTEXTS];

fn compile(rules: &str, revisable: &str) -> Program {
    let declare = |name| format!("event {name} {revisable} {{ id: text, key: int, x: int, bit: int }}\n");
    let text = format!("{}{rules}", TYPES.map(declare).concat());
    Program::compile(&[Source::new("random.rules", &text)], &LabelTree::default(), Vec::new())
        .unwrap_or_else(|errors| panic!("{text}\n{errors}"))
}

/// Many events share a time stamp, some are doubtful, and some come out of order or late.
fn inputs(dice: &mut Dice, program: &Program, may_retract: bool) -> Vec<Input> {
    let mut second = 0;
    let input = |number: usize| {
        second += dice.pick(&[0, 0, 1, 1, 1, 2, 5]);
        let delay = dice.pick(&[0, 0, 0, 0, 0, 0, 1, 4]);
        let item = dice.item(number, second - delay);
        let (kind, at) = (TYPES[item.kind], Timestamp::from_millis(1000 * item.second));
        let id = number.saturating_sub(dice.pick(&[0, 0, 1, 3])).to_string();
        if may_retract && dice.below(10) == 0 {
            return Input::Retraction { kind: kind.into(), id: id.into(), at };
        }
        let event = program.event(kind, at).with("id", id.as_str()).with("key", dice.below(4) as i64);
        let event = event.with("x", item.x).with("bit", number as i64);
        Input::Event(event.probability(dice.pick(&[1.0, 1.0, 0.9, 0.4])).build().unwrap())
    };
    (0..EVENTS).map(input).collect()
}

fn threads(count: usize, batch: usize) -> Threads {
    let mut threads = Threads::new(NonZeroUsize::new(count).unwrap());
    threads.batch = NonZeroUsize::new(batch).unwrap();
    threads
}

/// Runs both engines on the same input, and compares them whenever the parallel one has caught up.
fn compare(
    program: &Program,
    options: &Options,
    threads: Threads,
    inputs: &[Input],
    pause_every: usize,
    case: &str,
) {
    let mut one = Engine::new(program.clone(), options.clone());
    let mut many = ParallelEngine::new(program.clone(), options.clone(), threads).unwrap();
    let (mut expected, mut outputs) = (Vec::new(), Vec::new());
    for (number, input) in (1..).zip(inputs) {
        match input {
            Input::Event(event) => {
                one.push(event.clone());
                many.push(event.clone());
            }
            Input::Retraction { kind, id, at } => {
                assert_eq!(many.retract(kind, id, *at), one.retract(kind, id, *at))
            }
        }
        if number == inputs.len() {
            one.finish();
            many.finish();
        } else if number % pause_every == 0 {
            many.catch_up();
        }
        expected.extend(from_fn(|| one.poll()));
        outputs.extend(from_fn(|| many.poll()));
        if number == inputs.len() || number % pause_every == 0 {
            let differs =
                (0..outputs.len().max(expected.len())).find(|&nth| outputs.get(nth) != expected.get(nth));
            let pair = differs.map(|nth| (outputs.get(nth), expected.get(nth)));
            assert!(pair.is_none(), "{case}\n{threads:?}, {options:?}, after {number} inputs: {pair:#?}");
            assert_eq!(many.tally(), one.tally(), "{case}");
        }
    }
}

/// Checks seeded programs, and returns the explanations of their plans.
fn check(revisable: &str, caps: &[usize], rules: impl Fn(&mut Dice) -> String) -> Vec<String> {
    let cases = std::env::var("ROUNDTABLE_CASES").map_or(CASES, |cases| cases.parse().unwrap());
    let case = |seed| {
        let mut dice = Dice::new(seed);
        let rules = format!("{}\n{}", dice.pick(&["", "lateness 2s"]), rules(&mut dice));
        let program = compile(&rules, revisable);
        let inputs = inputs(&mut dice, &program, !revisable.is_empty());
        let mut options = Options::default();
        (options.optimise, options.report_timeouts) = (dice.below(4) > 0, dice.below(2) > 0);
        options.max_partial = if caps.is_empty() { options.max_partial } else { dice.pick(caps) };
        let threads = threads(dice.pick(&[1, 2, 2, 3, 5]), dice.pick(&[1, 7, 30, 30, 1000]));
        let pause_every = dice.pick(&[EVENTS, EVENTS, 71]);
        compare(&program, &options, threads, &inputs, pause_every, &format!("seed {seed}\n{rules}"));
        program.explain()
    };
    (0..cases).map(case).collect()
}

fn assert_often(explanations: &[String], words: &str) {
    let count = explanations.iter().filter(|explanation| explanation.contains(words)).count();
    assert!(count * 20 >= explanations.len(), "only {count} programs say `{words}`");
}

/// Up to three random rules, of which some share a matcher, and perhaps some of the extras.
fn mixture(dice: &mut Dice) -> String {
    let (mut rules, mut pattern) = (String::new(), dice.pattern());
    for number in 0..=dice.below(3) {
        rules += &pattern.rule(&format!("R{number}"), "");
        pattern = if dice.below(4) == 0 { pattern } else { dice.pattern() };
    }
    rules + &EXTRAS.into_iter().filter(|_| dice.below(3) == 0).collect::<String>()
}

#[test]
fn a_rule_with_a_key_is_split_by_it_whatever_it_consumes() {
    let explanations = check("", &[], |dice| {
        let pattern = dice.pattern();
        Pattern { keyed: true, seconds: pattern.seconds.or(Some(5)), ..pattern }.rule("R", "")
    });
    assert_often(&explanations, "R: by key");
}

#[test]
fn a_rule_with_no_key_runs_in_batches_if_it_forgets() {
    let explanations = check("", &[], |dice| {
        let pattern = Pattern { keyed: false, ..dice.pattern() };
        match dice.below(3) {
            0 => pattern,
            1 => Pattern { uses: None, longest: false, ..pattern },
            _ => Pattern {
                uses: None,
                longest: false,
                tumbling: false,
                seconds: None,
                count: Some(4),
                ..pattern
            },
        }
        .rule("R", "")
    });
    for words in ["s, since nothing older", " events, since nothing older", "R: by rule"] {
        assert_often(&explanations, words);
    }
}

#[test]
fn rules_of_all_schemes_are_merged_in_order() {
    let explanations = check("", &[], mixture);
    for words in ["Pair, Alone: by batches", "Latest: by key", "they use contexts", "they share a matcher"] {
        assert_often(&explanations, words);
    }
}

#[test]
fn caps_refuse_the_same() {
    check("", &[1, 2, 3, 8, 30], mixture);
}

#[test]
fn revisions_and_retractions_come_out_the_same() {
    // With a `key`, the ids of one rule do not depend on the others.
    let rules = |dice: &mut Dice| {
        match dice.below(3) {
            0 => mixture(dice),
            _ => {
                let rule =
                    |number| dice.pattern().rule(&format!("R{number}"), "").replace(")\n}", ") key 1\n}");
                (0..3).map(rule).collect::<String>() + KEYED
            }
        }
        .replace("select strict", "select next")
    };
    let explanations = check("revisable 8s", &[4, 25, Options::default().max_partial], rules);
    for words in ["Latest: by rule", "its ids count the events of all rules"] {
        assert_often(&explanations, words);
    }
}

#[test]
fn the_plan_says_which_scheme_and_why() {
    let rules = "
        rule Keyed { match seq(A a, B b) per key within 5s consume emit K() }
        rule Strict { match seq(A a, B b) per key within 2min select strict emit S() }
        rule Greedy { match seq(A a, C c) within 5s consume emit G() }";
    let expected = "On several threads
  Keyed: by key, since nothing passes from one key to another
  Strict: by batches that overlap by 2min, since nothing older matters
    not by key: under `strict` any key's event ends a match
  Greedy: by rule, on one thread
    not by key: there is no `per`
    not by batches: what a match may consume depends on all matches before
  Pair, Alone: by batches that overlap by 14s, since nothing older matters
    together: they use each other's events
    not by key: there is no `per`
";
    let explanation = compile(&format!("{rules}{CHAIN}"), "").explain();
    assert!(explanation.ends_with(expected), "{explanation}");
}

#[test]
fn time_passes_without_events_and_all_after_the_end_is_late() {
    let program = compile("rule Quiet { match seq(A a, not B b) per key within 5s emit Quiet() }", "");
    let event = program.event("A", Timestamp::from_millis(0)).with("id", "a").with("key", 1).with("x", 1);
    let event = event.with("bit", 1).build().unwrap();
    let mut engine = ParallelEngine::new(program, Options::default(), threads(2, 1000)).unwrap();
    assert!(engine.retract("A", "a", Timestamp::MIN).is_err());

    engine.push(event.clone());
    engine.advance(Timestamp::from_millis(6000));
    engine.catch_up();
    assert!(matches!(from_fn(|| engine.poll()).collect::<Vec<_>>()[..], [Output::Derived(_)]));

    engine.finish();
    engine.push(event.clone());
    engine.catch_up();
    assert_eq!(from_fn(|| engine.poll()).collect::<Vec<_>>(), [Output::Late(event)]);
}
