//! Roundtable's own languages: rules, their events, and the agents' protocol.

use std::sync::LazyLock;

use roundtable_cep::{Engine, Input, Options, Program, Source};
use roundtable_connectors::{protocol, rtdata};
use roundtable_ontology::{LabelTree, Span, Timestamp};

static LABELS: LazyLock<LabelTree> = LazyLock::new(roundtable_config::default_labels);

fn compile(text: &str) -> Result<Program, String> {
    Program::compile(&[Source::new("fuzz.rules", text)], &LABELS, Vec::new())
        .map_err(|errors| errors.to_string())
}

/// A file of rules: parsed, checked, explained, and run on the tests written in it.
pub fn rules(input: &[u8]) {
    match compile(&String::from_utf8_lossy(input)) {
        Ok(program) => drop((program.explain(), program.run_tests())),
        Err(message) => assert!(message.contains("fuzz.rules"), "the file is not named: {message}"),
    }
}

/// JSON lines for rules that have an attribute of every type.
pub fn events(input: &[u8]) {
    static PROGRAM: LazyLock<Program> =
        LazyLock::new(|| compile(include_str!("events.rules")).expect("the rules are sound"));

    let mut engine = Engine::new(PROGRAM.clone(), Options::default());
    for line in String::from_utf8_lossy(input).lines() {
        match PROGRAM.read_json(line) {
            Ok(Input::Event(event)) => engine.push(event),
            Ok(Input::Retraction { kind, id, at }) => drop(engine.retract(&kind, &id, at)),
            Err(fault) => drop(fault.to_string()),
        }
    }
    engine.finish();
    while let Some(output) = engine.poll() {
        PROGRAM.write_json(&output);
    }
}

/// A frame in either direction, a report, a time or a span. What is accepted must survive being passed on.
pub fn protocol(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    for message in protocol::decode_up(&text, &LABELS).into_iter().flatten().flatten() {
        let again = protocol::decode_up(&protocol::encode_up(&[message], &LABELS), &LABELS);
        assert!(matches!(again.as_deref(), Ok([Ok(_)])), "{again:?}");
    }
    for message in protocol::decode_down(&text, &LABELS).into_iter().flatten().flatten() {
        let again = protocol::decode_down(&protocol::encode_down(&[message], &LABELS), &LABELS);
        assert!(matches!(again.as_deref(), Ok([Ok(_)])), "{again:?}");
    }
    if let Ok(report) = rtdata::from_json(&text, &LABELS) {
        let again = rtdata::from_json(&rtdata::to_json(&report, &LABELS), &LABELS);
        assert!(again.is_ok(), "{again:?}");
    }
    if let Ok(time) = text.parse::<Timestamp>() {
        assert_eq!(time.to_string().parse().ok(), Some(time));
    }
    if let Ok(span) = text.parse::<Span>() {
        assert_eq!(span.to_string().parse().ok(), Some(span));
    }
}
