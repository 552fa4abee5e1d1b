//! Values in lines of JSON.

use roundtable_cep::{Input, Output, Program};
use serde_json::{Value as Json, json};

use crate::{compile, outputs};

fn program() -> Program {
    compile(
        "event E revisable 1h {
           id: text, n: int?, x: real?, ok: bool?, what: label?, seen: time?, wait: duration?, far: distance?,
           area: area?, lasted: interval?
         }
         rule Copy { match E e emit Out(n: e.n) key e.id }",
    )
    .unwrap()
}

fn line(members: &str) -> String {
    format!(r#"{{"time": "2025-03-01T12:00:00Z", "id": "a", "type": "E", {members}}}"#)
}

#[test]
fn every_type_is_written_as_it_is_read() {
    let program = program();
    let event = json!({
        "type": "E", "time": {"value": "2025-03-01T12:00:00.250Z", "sd": 2.0}, "probability": 0.5,
        "id": "a \"b\"", "n": -3, "x": {"value": 2.5, "sd": 0.3}, "ok": {"probability": 0.8}, "what": "flood",
        "seen": "2025-03-01T11:00:00Z", "wait": 1.5, "far": null,
        "area": {"type": "Point", "coordinates": [6.5, 50.5], "radius_m": 100.0}, "zone": "north",
        "lasted": {"start": "2025-03-01T11:00:00Z", "end": null},
    });
    let Ok(Input::Event(read)) = program.read_json(&event.to_string()) else { panic!("not read") };
    let written: Json = program.write_json(&Output::Late(read)).parse().unwrap();
    assert_eq!(written, json!({"late": event}));
}

#[test]
fn a_derived_event_is_flat_and_says_where_it_comes_from() {
    let program = program();
    let Ok(Input::Event(event)) = program.read_json(&line(r#""n": 3.0, "other": [{}]"#)) else {
        panic!("not read")
    };
    let written: Json = program.write_json(&outputs(&program, [event])[0]).parse().unwrap();
    let derived = json!({"rule": "Copy", "id": "Copy/a", "revision": "new", "support": ["a"]});
    assert_eq!(
        written,
        json!({"type": "Out", "time": "2025-03-01T12:00:00Z", "probability": 1.0, "n": 3, "derived": derived})
    );
}

#[test]
fn a_retraction_needs_no_attributes() {
    let read = program().read_json(&line(r#""retracted": true"#));
    assert!(matches!(read, Ok(Input::Retraction { kind, id, .. }) if kind == "E" && id == "a"));
}

#[test]
fn what_is_wrong_is_named() {
    let program = program();
    let deep = format!(
        r#""area": {{"type": "Polygon", "coordinates": {}{}}}"#,
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    for (members, cause) in [
        (r#""n": 1.5"#, "E: `n` must be a whole number"),
        (r#""x": 1e999"#, "E: `x` must be a number"),
        (r#""x": {"value": 1, "sd": -1}"#, "E: `x` must be a number"),
        (r#""ok": {"probability": 2}"#, "E: `ok` must be true, false"),
        (r#""what": "flod""#, "did you mean `flood`?"),
        (r#""probability": "high""#, "E: `probability` must be from 0 to 1"),
        (r#""time": 12"#, "E: `time` must be an RFC 3339 time"),
        (r#""area": {"type": "Point", "coordinates": [0, 91]}"#, "latitude 91"),
        (r#""lasted": {"start": "2025-03-01T11:00:00Z", "end": "2025-03-01T10:00:00Z"}"#, "before it starts"),
        (r#""id": null"#, "E lacks `id`"),
        (r#""type": "Out""#, "the type `Out` is not declared"),
        (r#""n": 1} {"#, "not a JSON object"),
        (&deep, "E: `area` must be a GeoJSON geometry"),
    ] {
        let error = program.read_json(&line(members)).unwrap_err().to_string();
        assert!(error.contains(cause), "`{cause}` is not in: {error}");
    }
}
