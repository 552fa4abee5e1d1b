//! Sharing, starting from the rarest event and screening change no output, and `explain` tells of them.

use roundtable_cep::{Engine, Event, Options, Output, Program, Uncertain};

use crate::properties::{CASES, CONTEXTS, at, compile, event, run, standing};
use crate::random::{Dice, Item};
use crate::{brute_force, examples};

fn options(optimise: bool, report_timeouts: bool) -> Options {
    let mut options = Options::default();
    (options.optimise, options.report_timeouts) = (optimise, report_timeouts);
    options
}

/// Runs the events, and at `cut` swaps the engine for one restored from its snapshot.
fn restarted(program: &Program, events: &[Event], cut: usize, [before, after]: [Options; 2]) -> Vec<Output> {
    let mut first = Engine::new(program.clone(), before);
    events[..cut].iter().for_each(|event| first.push(event.clone()));
    let snapshot = postcard::from_bytes(&postcard::to_stdvec(&first.snapshot()).unwrap()).unwrap();
    run(Engine::restore(program.clone(), after, snapshot).unwrap(), &events[cut..])
}

/// All but the time-outs, having checked that they are the same however the engine runs.
fn agreed(program: &Program, events: &[Event], dice: &mut Dice, case: &str) -> Vec<Output> {
    let without_timeouts = |mut outputs: Vec<Output>| {
        outputs.retain(|output| !matches!(output, Output::TimedOut(_)));
        outputs
    };
    let plain = run(Engine::new(program.clone(), options(false, true)), events);
    // A partial match that is pruned for its doubts does not time out.
    if events.iter().all(|event| event.probability() == 1.0) {
        let eager =
            restarted(program, events, dice.below(events.len()), [options(true, true), options(true, true)]);
        assert_eq!(eager, plain, "{case}");
    }
    let plain = without_timeouts(plain);
    assert_eq!(run(Engine::new(program.clone(), options(true, false)), events), plain, "{case}");
    for timeouts in [[false, false], [false, true], [true, false]] {
        let outputs =
            restarted(program, events, dice.below(events.len()), timeouts.map(|it| options(true, it)));
        assert_eq!(without_timeouts(outputs), plain, "time-outs {timeouts:?}, {case}");
    }
    plain
}

#[test]
fn rules_that_begin_alike_each_find_what_brute_force_does() {
    let (mut shared, mut lazy) = (0, 0);
    for seed in 0..CASES / 2 {
        let mut dice = Dice::new(seed);
        let (mut patterns, items) = (dice.family(), dice.items());
        patterns.insert(dice.below(4), dice.pattern());
        let rules: String =
            (0..).zip(&patterns).map(|(number, it)| it.rule(&format!("R{number}"), "")).collect();
        let (program, case) = (compile(&rules, ""), format!("seed {seed}\n{rules}{items:?}"));
        shared += u64::from(program.explain().contains("shares its partial matches"));
        lazy += u64::from(program.explain().contains("starts from the rarest"));

        let events: Vec<Event> = items.iter().map(|&item| event(&program, item, 1.0)).collect();
        let outputs = agreed(&program, &events, &mut dice, &case);
        for (number, pattern) in patterns.iter().enumerate() {
            let found = standing(&program, &outputs, &format!("R{number}"));
            assert_eq!(found, brute_force::matches(pattern, &items), "R{number}, {case}");
        }
    }
    assert!(shared.min(lazy) > CASES / 5, "only {shared} cases shared, and {lazy} waited");
}

#[test]
fn longer_streams_with_a_rare_type_doubts_and_contexts_give_the_same_outputs() {
    for seed in 0..CASES / 2 {
        let mut dice = Dice::new(seed);
        let patterns = if seed % 2 == 0 { dice.family() } else { vec![dice.pattern(); 2] };
        let header = dice.pick(&["", "in context P", "floor 0.3"]);
        let rules = (0..).zip(&patterns).fold(CONTEXTS.to_owned(), |rules, (number, pattern)| {
            rules
                + &pattern
                    .rule(&format!("R{number}"), dice.pick(&[header, header, header, "in context P or Q"]))
        });
        let (rare, mut second) = (dice.below(3), 0);
        let mut items: Vec<Item> = Vec::new();
        while items.len() < 50 {
            second += dice.pick(&[0, 1, 1, 1, 2]);
            let item = dice.item(items.len(), second);
            items.extend((item.kind != rare || dice.below(3) == 0).then_some(item));
        }
        let (program, doubt) = (compile(&rules, ""), dice.pick(&[1.0, 0.6]));
        let events: Vec<Event> =
            items.iter().map(|&item| event(&program, item, dice.pick(&[1.0, doubt]))).collect();
        agreed(&program, &events, &mut dice, &format!("seed {seed}\n{rules}{items:?}"));
    }
}

fn term(dice: &mut Dice, vars: &[&str], depth: usize) -> String {
    match dice.below(if depth == 0 { 3 } else { 7 }) {
        0 => dice.pick(&["0", "1", "2.5", "40"]).to_owned(),
        1 | 2 => format!("{}.{}", dice.pick(vars), dice.pick(&["level", "level", "count"])),
        3 => format!("{}({})", dice.pick(&["abs", "sqrt", "-"]), term(dice, vars, depth - 1)),
        _ => {
            let (left, right) = (term(dice, vars, depth - 1), term(dice, vars, depth - 1));
            format!("({left} {} {right})", dice.pick(&["+", "-", "*", "/"]))
        }
    }
}

#[test]
fn screening_changes_no_probability_by_a_bit() {
    let mut derived = 0;
    for seed in 0..CASES {
        let mut dice = Dice::new(seed);
        let [filter, join, forbids] = [&["a"][..], &["a", "b"], &["n", "b"]].map(|vars| {
            let (left, right) = (term(&mut dice, vars, 2), term(&mut dice, vars, 1));
            format!("{left} {} {right}", dice.pick(&["<", ">", "<=", ">=", "<", ">", "==", "!="]))
        });
        let rules = format!(
            "event A {{ level: real?, count: int }}
            rule Filter floor {floor} {{ match A a where {filter} emit Passed(n: 1) }}
            rule Again floor 0.4 {{ match A a where {filter} emit Passed(n: 2) }}
            rule Join floor {floor} {{ match seq(A a, A b) within 3s where {join} emit Joined(n: 1) }}
            rule Forbid floor {floor} {{ match seq(not A n, A b) within 3s where {forbids} emit Alone(n: 1) }}",
            floor = dice.pick(&["0", "0.0001", "0.01", "0.7"]),
        );
        let program = examples::compile(&rules);
        let reading = |second| {
            let value = dice.pick(&[0.0, 0.5, 1.0, 2.5, 3.0, -4.0, 9.0, 1e-200, 1e200]);
            let level = Uncertain { value, sd: dice.pick(&[0.0, 0.0, 0.05, 0.3, 0.3, 1.0, 1e-200, 1e200]) };
            let event = program.event("A", at(second)).with("level", (dice.below(9) > 0).then_some(level));
            let count = dice.pick(&[0, 1, 2, 3, -1, 1 << 53, (1 << 53) + 1, i64::MAX]);
            event.with("count", count).probability(dice.pick(&[1.0, 0.95])).build().unwrap()
        };
        let events: Vec<Event> = (0..12).map(reading).collect();
        let [screened, exact] =
            [true, false].map(|it| run(Engine::new(program.clone(), options(it, false)), &events));
        assert_eq!(screened, exact, "seed {seed}\n{rules}\n{events:?}");
        derived += exact.len() as u64;
    }
    assert!(derived > CASES * 10, "only {derived} events were derived");
}

#[test]
fn events_that_are_set_aside_take_no_room_from_partial_matches() {
    let program = compile("rule R { match seq(A a, B b, C c) within 1h emit Found(x: b.x) }", "");
    let mut options = options(true, false);
    options.max_partial = 10;
    let mut engine = Engine::new(program.clone(), options);
    let kinds = [0].into_iter().chain([1; 100]).chain([2]);
    for (second, kind) in (0..).zip(kinds) {
        engine.push(event(&program, Item { number: 0, kind, second, key: 0, x: 0 }, 1.0));
    }
    engine.finish();
    assert_eq!((engine.tally().derived, engine.tally().refused), (1, 0));
}

#[test]
fn explain_says_what_is_shared_and_where_matching_starts() {
    let rules = "rule One { match seq(A a, B b, C c) within 1s where a.x > 1 and c.x > 2 emit First(n: 1) }
        rule Two { match seq(A p, B q, X r) within 1s where p.x > 1 emit Second(n: 1) }
        rule Three { match seq(C c, A a) within 1s select strict where c.x > 2 emit Third(n: 1) }";
    let plan = compile(rules, "").explain();
    for line in [
        "Matchers: 2.",
        "shares its partial matches of a, b with Two",
        "shares its partial matches of p, q with One",
        "filters c, once for 2 variables: c.x > 2",
        "starts from the rarest of a, b, c",
        "starts from the first event, since any event may break a run",
    ] {
        assert!(plan.contains(line), "no `{line}` in\n{plan}");
    }
}
