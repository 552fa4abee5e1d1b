//! Seeded random rules and streams. A failure prints its seed, its rules and its events.

use std::collections::BTreeMap;

use roundtable_cep::{Engine, Event, Options, Output, Program, Revision, Source, Value};
use roundtable_ontology::{LabelTree, Span, Timestamp};

use crate::brute_force;
use crate::random::{Dice, Item, TYPES};

pub(crate) const CASES: u64 = 1500;
pub(crate) const CONTEXTS: &str = "context P context Q
    rule StartP { match X e where e.x == 0 start P }  rule EndP { match X e where e.x == 1 end P }
    rule StartQ { match X e where e.x == 2 start Q }  rule EndQ { match X e where e.x == 3 end Q }\n";

pub(crate) fn compile(rules: &str, revisable: &str) -> Program {
    let types =
        TYPES.map(|name| format!("event {name} {revisable} {{ id: text, key: int, x: int, bit: int }}\n"));
    let text = format!("{}{rules}", types.concat());
    Program::compile(&[Source::new("random.rules", &text)], &LabelTree::default(), Vec::new())
        .unwrap_or_else(|errors| panic!("{text}\n{errors}"))
}

pub(crate) fn at(second: i64) -> Timestamp {
    Timestamp::from_millis(0) + Span::seconds(second)
}

pub(crate) fn event(program: &Program, item: Item, probability: f64) -> Event {
    let event = program.event(TYPES[item.kind], at(item.second)).with("id", item.number.to_string().as_str());
    event
        .with("key", item.key)
        .with("x", item.x)
        .with("bit", 1_i64 << item.number)
        .probability(probability)
        .build()
        .unwrap()
}

fn engine(program: &Program, optimise: bool) -> Engine {
    let mut options = Options::default();
    options.optimise = optimise;
    Engine::new(program.clone(), options)
}

fn finish(mut engine: Engine) -> Vec<Output> {
    engine.finish();
    std::iter::from_fn(|| engine.poll()).collect()
}

pub(crate) fn run(mut engine: Engine, events: &[Event]) -> Vec<Output> {
    events.iter().for_each(|event| engine.push(event.clone()));
    finish(engine)
}

/// One rule's matches that still stand after all revisions, in the brute-force matcher's form.
pub(crate) fn standing(program: &Program, outputs: &[Output], rule: &str) -> Vec<Vec<i64>> {
    let mut standing = BTreeMap::new();
    for (number, output) in outputs.iter().enumerate() {
        let Output::Derived(derived) = output else { continue };
        let id = derived.id.clone().unwrap_or_else(|| number.to_string().into());
        let bits = program
            .attributes(&derived.event)
            .map(|(_, value)| if let Value::Int(bits) = value { *bits } else { 0 });
        match derived.revision {
            _ if derived.rule != rule => {}
            Revision::New => assert!(standing.insert(id, bits.collect::<Vec<_>>()).is_none()),
            Revision::Updated => assert!(standing.insert(id, bits.collect()).is_some()),
            Revision::Retracted => assert!(standing.remove(&id).is_some()),
        }
    }
    let mut standing: Vec<_> = standing.into_values().collect();
    standing.sort();
    standing
}

/// Runs the events, and at one point swaps the engine for one restored from its snapshot as JSON.
fn run_with_restart(program: &Program, events: &[Event], cut: usize) -> Vec<Output> {
    let mut first = engine(program, true);
    events[..cut].iter().for_each(|event| first.push(event.clone()));
    let snapshot = serde_json::from_str(&serde_json::to_string(&first.snapshot()).unwrap()).unwrap();
    run(Engine::restore(program.clone(), Options::default(), snapshot).unwrap(), &events[cut..])
}

#[test]
fn it_agrees_with_brute_force_in_any_arrival_order_optimised_or_not_and_across_a_restart() {
    let mut with_matches = 0;
    for seed in 0..CASES {
        let mut dice = Dice::new(seed);
        let (pattern, items) = (dice.pattern(), dice.items());
        let rules = format!("lateness 3s\n{}", pattern.rule("R", ""));
        let (program, expected) = (compile(&rules, ""), brute_force::matches(&pattern, &items));
        with_matches += u64::from(!expected.is_empty());

        // Events of one second are delayed together, since their order is that of their arrival.
        let delays: Vec<i64> = (0..64).map(|_| dice.below(4) as i64).collect();
        let mut arrivals = items.clone();
        arrivals.sort_by_key(|item| item.second + delays[item.second as usize]);
        let events: Vec<Event> = arrivals.iter().map(|&item| event(&program, item, 1.0)).collect();

        let outputs = run(engine(&program, true), &events);
        let case = format!("seed {seed}\n{rules}{items:?}");
        assert_eq!(standing(&program, &outputs, "R"), expected, "{case}");
        assert_eq!(standing(&program, &run(engine(&program, false), &events), "R"), expected, "{case}");
        assert_eq!(run_with_restart(&program, &events, dice.below(events.len() + 1)), outputs, "{case}");
    }
    assert!(with_matches > CASES / 2, "only {with_matches} cases had a match");
}

#[test]
fn after_revisions_and_retractions_it_is_as_if_the_last_versions_had_always_been() {
    for seed in 0..CASES {
        let mut dice = Dice::new(seed);
        let (pattern, items) = (dice.pattern(), dice.items());
        if pattern.selection == "strict" {
            continue;
        }
        let rules = pattern.rule("R", "");
        let program = compile(&rules, "revisable 6s");
        let (mut engine, mut last_versions) =
            (engine(&program, dice.pick(&[true, false])), Vec::<Item>::new());
        for &item in &items {
            engine.push(event(&program, item, 1.0));
            last_versions.push(item);
            let chosen = dice.below(last_versions.len());
            let old = last_versions[chosen];
            match dice.below(6) {
                _ if item.second - old.second >= 6 => {}
                0 => {
                    engine.retract(TYPES[old.kind], &old.number.to_string(), at(item.second)).unwrap();
                    last_versions.remove(chosen);
                }
                1 | 2 => {
                    let new = Item { kind: old.kind, ..dice.item(old.number, item.second) };
                    engine.push(event(&program, new, 1.0));
                    last_versions[chosen] = Item { second: old.second, ..new };
                }
                3 => {
                    let snapshot =
                        serde_json::from_str(&serde_json::to_string(&engine.snapshot()).unwrap()).unwrap();
                    engine = Engine::restore(program.clone(), Options::default(), snapshot).unwrap();
                }
                _ => {}
            }
        }
        let expected = brute_force::matches(&pattern, &last_versions);
        assert_eq!(
            standing(&program, &finish(engine), "R"),
            expected,
            "seed {seed}\n{rules}{items:?}\n{last_versions:?}"
        );
    }
}

#[test]
fn a_rule_in_contexts_matches_what_comes_while_one_of_them_holds_shared_or_not() {
    let headers = [
        ("InP", "in context P", 1),
        ("InQ", "in context Q", 2),
        ("InEither", "in context P or Q", 3),
        ("Always", "", 4),
    ];
    for seed in 0..CASES / 2 {
        let mut dice = Dice::new(seed);
        let pattern = dice.pattern();
        let items: Vec<Item> = (0..14)
            .map(|number| match dice.item(number, number as i64) {
                item if number < 2 || dice.below(5) == 0 => Item { kind: 3, ..item },
                item => item,
            })
            .collect();
        let rules = headers
            .iter()
            .fold(CONTEXTS.to_owned(), |rules, (name, header, _)| rules + &pattern.rule(name, header));
        let program = compile(&rules, "");
        let events: Vec<Event> = items.iter().map(|&item| event(&program, item, 1.0)).collect();
        let [outputs, unshared] = [true, false].map(|optimise| run(engine(&program, optimise), &events));
        assert_eq!(run_with_restart(&program, &events, dice.below(events.len())), outputs, "seed {seed}");

        let mut holding = 4;
        let held: Vec<u8> = items
            .iter()
            .map(|item| {
                if item.kind == 3 {
                    holding = [holding | 1, holding & !1, holding | 2, holding & !2][item.x as usize];
                }
                holding
            })
            .collect();
        // A match that must see its window out is lost if the context ends first, which brute force does not know.
        let is_prompt = !pattern.longest && pattern.vars.iter().all(|var| !var.negated);
        for (name, _, mask) in headers {
            let found = standing(&program, &outputs, name);
            assert_eq!(found, standing(&program, &unshared, name), "seed {seed}: {name}\n{rules}{items:?}");
            let runs = |item: &Item| held[item.number] & mask != 0;
            let stretches =
                items.chunk_by(|a, b| runs(a) == runs(b)).filter(|stretch| is_prompt && runs(&stretch[0]));
            let mut expected: Vec<_> =
                stretches.flat_map(|stretch| brute_force::matches(&pattern, stretch)).collect();
            expected.sort();
            assert!(
                !is_prompt || found == expected,
                "seed {seed}: {name}\n{rules}{items:?}\n{found:?}\n{expected:?}"
            );
        }
    }
}

#[test]
fn pruning_by_the_floor_changes_no_derived_event() {
    let derived = |outputs: Vec<Output>| {
        outputs.into_iter().filter(|output| matches!(output, Output::Derived(_))).collect::<Vec<_>>()
    };
    for seed in 0..CASES {
        let mut dice = Dice::new(seed);
        let (pattern, items) = (dice.pattern(), dice.items());
        let program = compile(&pattern.rule("R", "confidence 0.9 floor 0.3"), "");
        let events: Vec<Event> =
            items.iter().map(|&item| event(&program, item, dice.pick(&[1.0, 1.0, 0.8, 0.5, 0.2]))).collect();
        let [pruned, whole] = [true, false].map(|optimise| derived(run(engine(&program, optimise), &events)));
        assert_eq!(pruned, whole, "seed {seed}");
        assert!(
            pruned.iter().all(
                |output| matches!(output, Output::Derived(derived) if derived.event.probability() > 0.299)
            )
        );
    }
}
