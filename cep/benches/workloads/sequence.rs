//! An A, one or more Bs and a C with one key: the workload on which other engines are measured too.

use std::fs::File;
use std::io::{BufRead, BufReader};

use roundtable_cep::{Input, Program, Value};
use roundtable_ontology::Timestamp;
use serde_json::{Value as Json, json};

use crate::Outcome;
use crate::measure::{Run, best, compile};

const TYPES: [&str; 4] = ["A", "B", "C", "X"];

/// An event at rest, in 16 bytes.
struct Row {
    time: Timestamp,
    key: i32,
    kind: u8,
}

pub(crate) fn run(policy: &str, file: &str, window_ms: &str) -> Outcome<Json> {
    let rules = match policy {
        "next" => include_str!("../../../config/examples/sequence-next.rules"),
        "any" => include_str!("../../../config/examples/sequence-any.rules"),
        _ => return Err(format!("the policy is `next` or `any`, not `{policy}`").into()),
    };
    let program = compile(&rules.replace("within 1s", &format!("within {}ms", window_ms.parse::<u32>()?)))?;
    let rows = read(&program, file).map_err(|error| format!("{file}: {error}"))?;
    let event = |row: &Row| {
        program.event(TYPES[usize::from(row.kind)], row.time).with("key", i64::from(row.key)).build()
    };
    let run = best(|| Run::of(&program, true, rows.iter().map(event)))?;
    Ok(json!({"events": run.events, "matches": run.derived, "seconds": run.seconds}))
}

fn read(program: &Program, file: &str) -> Outcome<Vec<Row>> {
    let lines = || File::open(file).map(|file| BufReader::new(file).lines());
    // A vector that grows by doubling would take more memory than the engine does.
    let mut rows = Vec::with_capacity(lines()?.try_fold(0, |count, line| line.map(|_| count + 1))?);
    for line in lines()? {
        let Input::Event(event) = program.read_json(&line?)? else { return Err("a retraction".into()) };
        let kind = (0..).zip(TYPES).find(|(_, name)| *name == program.type_name(&event));
        let (Some((kind, _)), Some((_, &Value::Int(key)))) = (kind, program.attributes(&event).next()) else {
            return Err("an event of another workload".into());
        };
        rows.push(Row { time: event.time(), key: key.try_into()?, kind });
    }
    Ok(rows)
}
