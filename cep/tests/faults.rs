//! What an author is told about faulty rules, and that no text brings the compiler down.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use roundtable_cep::{Engine, Errors, Options, Output, Program, Source};
use roundtable_ontology::{LabelId, LabelTree, Timestamp};

/// A second source, so that the lines of each case count from 1.
const SHARED: &str = "
    event Reading { sensor: text, level: real, area: area, note: text? }
    event Count { sensor: int, n: int }
    event Incident revisable 45d { id: text, label: label, area: area, interval: interval }
    context Busy per zone
    context Night
    state Flooded per zone";

/// Uses nearly all of the language.
const SOUND: &str = r#"
lateness 5s
floor 0.05
context Calm per zone initially
context Alert in Busy
state Dry per zone starts above 0.9 ends below 0.1
event Mark { context: text, state: int?, in: bool, }

rule Late { match or(Rise r, Cut c) emit Seen(at: r.time) }  // before the rules that feed it
rule Rising confidence 0.9 floor 0.2 in context Busy or Calm {
  match seq(Reading a, not Reading n, Reading{2,5} b, and(Reading? c, Reading d))
  per sensor, zone within 10 events and 3h select any longest reuse 3 times
  where b.level > previous(b.level) and n.level < -1.5e0 ± 0.3 and (holds(Flooded) or not known(a.note))
    and count(x of Reading x within 10min in zone of a.area where x.level > 2) > 1
  emit Rise(by: avg(b.level) - a.level, peak: max(x.level of Reading x within 1h near(2km) a.area)) key a.sensor
  switch to Alert
  raise Flooded
}
rule Small { match Count c emit Rise(by: c.n, peak: avg(x.level of Reading x within 1h at point(52, 21))) }
rule Roads {
  match seq(Incident f, Incident+ t) in windows of 3h consume
  where f.label is flood and t.area near(500m) f.area and f.interval intersects t.interval
  emit Cut(title: "Flood \"" + f.id, area: hull(f, t), interval: span(f, t), blocked: count(t)) key f.id
}
test "all steps" {
  at 0s +- 1s Incident(id: "a", label: flood, area: circle(52, 21, 500m), interval: since(0s)) probability 0.9
  at 5s retract Incident "a"
  at 1h
  expect retracted Cut(blocked: 1, zone: "") probability 0.5
  expect started Busy
  expect no Rise
  expect nothing
}"#;

fn compile(text: &str) -> Result<Program, Errors> {
    let mut labels = LabelTree::default();
    labels.add("flood", LabelId::INCIDENT).expect("the label is new");
    Program::compile(
        &[Source::new("shared.rules", SHARED), Source::new("my.rules", text)],
        &labels,
        Vec::new(),
    )
}

fn faults(text: &str) -> Vec<(usize, String)> {
    let errors = compile(text).err();
    errors.iter().flat_map(Errors::iter).map(|fault| (fault.line(), fault.message())).collect()
}

/// Each text has exactly one fault, on its last line, with these words in its cause and its remedy.
#[track_caller]
fn assert_refused<T: AsRef<str>>(cases: impl IntoIterator<Item = (T, &'static str, &'static str)>) {
    let mut wrong = Vec::new();
    for (text, cause, remedy) in cases {
        let (text, found) = (text.as_ref(), faults(text.as_ref()));
        let fits = |message: &str| message.split_once(cause).is_some_and(|(_, rest)| rest.contains(remedy));
        if !matches!(&found[..], [(line, message)] if *line == text.lines().count() && fits(message)) {
            wrong.push(format!("{text:.200}\n  gave {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn rule_with(condition: &str) -> String {
    format!("rule R {{ match Reading r where {condition} emit E() }}")
}

#[test]
fn sound_rules_compile_whatever_their_line_ends() {
    assert_eq!(faults(SOUND), []);
    assert_eq!(faults(&format!("\u{feff}{}", SOUND.replace('\n', "\r\n"))), []);
    assert_eq!(faults(""), []);
}

#[test]
fn a_fault_shows_its_line_and_remedy() {
    let errors = compile("rule R {\r\n\tmatch Reading+ r within 5m\r\n emit E() }").unwrap_err();
    let shown = "\
my.rules:2:26: `5m` is a distance in metres, not a duration
 2 |  match Reading+ r within 5m
   |                          ^^
   = write 5min";
    assert_eq!(errors.to_string(), shown);
}

#[test]
fn a_lone_carriage_return_ends_a_comment() {
    assert!(compile("# A comment\rrule").is_err());
}

#[test]
fn all_faults_come_at_once_and_without_echoes() {
    let text = "event Broken { level real }
        rule A { match Broken b emit First(level: b.level) }
        rule B { match Reading r emit Second(level: r.levle, sensor: r.sensr) }
        rule C { match Second s where s.level > 1 emit Third()
        rule D { match Third t where t.time > emit
        rule E { match Readng r emit Fourth() }";
    assert_eq!(faults(text).iter().map(|(line, _)| *line).collect::<Vec<_>>(), [1, 3, 3, 5, 6, 6]);
}

#[test]
fn what_is_shown_is_tame_and_short() {
    let shown = compile(&format!("{}\u{1b}[2J\u{202e}{}", " ".repeat(9999), "x".repeat(9999)))
        .unwrap_err()
        .to_string();
    assert!(!shown.contains(['\u{1b}', '\u{202e}']) && shown.len() < 1000, "{shown}");
    assert!(compile(&"event A B\n".repeat(150)).unwrap_err().to_string().ends_with("and 50 more"));
}

#[test]
#[rustfmt::skip]
fn faulty_declarations() {
    assert_refused([
        ("\nevnt A {}", "not expected", "did you mean `event`?"),
        ("event A {\n x: rael }", "not a type", "did you mean `real`?"),
        ("event A { x: int", "ends too soon", "`,` or `}`"),
        ("event A { x: int,\n x: int }", "given twice", "rename"),
        ("event A { time: int }", "cannot be an attribute", "another name"),
        ("event A { area: area, zone: text }", "worked out from `area`", "leave `zone` out"),
        ("event A revisable 1d { id: int }", "no id", "`id: text`"),
        ("event Reading {}", "given twice", "rename"),
        ("lateness 5sec", "not a unit", "min"),
        ("lateness 1e30d", "too long", "at most"),
        ("floor 0.1\nfloor 0.2", "given twice", "remove"),
        ("floor 1.5", "not expected", "from 0 to 1"),
        ("context A in Bsy", "no context", "did you mean `Busy`?"),
        ("context A in A", "nested in itself", "remove"),
        ("context A in Flooded", "states do not nest", "`context`"),
        ("context A in Busy per sensor", "parent's keys", "remove `per`"),
        ("context A starts above 0.5", "only a state", "`state`"),
        ("state S starts above 0.2", "would end below 0.3", "smaller"),
        ("state Night", "given twice", "rename"),
    ]);
}

#[test]
#[rustfmt::skip]
fn faulty_patterns() {
    let cases = [
        ("Readng r", "no event type", "did you mean `Reading`?"),
        ("Reading per sensor", "not expected", "a variable"),
        ("seq(Reading a, Reading b)", "no window", "`within 10min`"),
        ("Reading+ r", "no window", "`within 10min`"),
        ("Reading+ r per sensor within 5 events", "every key", "and 3h"),
        ("Reading+ r within 5 min", "not expected", "5min"),
        ("Reading+ r within 0s", "no time", "1ms"),
        ("Reading+ r within 1h and 5 events", "not expected", "count first"),
        ("Reading+ r within 1h in windows of 1h", "exclude each other", "remove"),
        ("Reading+ r witin 1h", "not expected", "did you mean `within`?"),
        ("Reading* r within 1h", "no events at all", "`+`"),
        ("Reading{3,2} r within 1h", "not expected", "from 3"),
        ("Reading{0} r within 1h", "not expected", "from 1"),
        ("not Reading r within 1h", "only in `seq` or `and`", "seq(A a, not B b)"),
        ("or(Reading a, not Reading b) within 1h", "only in `seq` or `and`", "beside"),
        ("or(Reading a, seq(not Reading b)) within 1h", "no event to match", "not negated"),
        ("seq(Reading a, not Reading+ b) within 1h", "takes no number", "`not Reading`"),
        ("seq(Reading a, Count a) within 1h", "given twice", "rename"),
        ("Reading r per level", "of type real", "int"),
        ("Reading r per note", "may be missing", "without `?`"),
        ("Reading r per sensr", "no attribute", "did you mean `sensor`?"),
        ("and(Reading r, Count c) per sensor within 1h", "text in `Reading`, but int in `Count`", "one type"),
        ("Incident i select strict", "revisions of `Incident`", "contiguous"),
        ("Reading r select nxt", "not expected", "did you mean `next`?"),
        ("Reading r where true where true", "given twice", "`and`"),
    ];
    assert_refused(cases.map(|(text, cause, remedy)| (format!("rule R {{\nmatch {text} emit E() }}"), cause, remedy)));
}

#[test]
#[rustfmt::skip]
fn faulty_conditions() {
    let cases = [
        ("a.level = 1", "no meaning", "`==`"),
        ("a.sensor == \"weir", "does not end", "close it"),
        ("a.level > 99999999999999999999", "too large", "smaller"),
        ("1 < a.level < 2", "do not chain", "and"),
        ("a.level", "where bool is needed", "compare"),
        ("a.levl > 1", "no attribute", "did you mean `level`?"),
        ("level > 1", "no variable or label", "did you mean `a.level`?"),
        ("meny.level > 1", "no variable", "did you mean `many`?"),
        ("flod is flood", "no variable or label", "did you mean `flood`?"),
        ("a > 1", "an event, not a value", "a.time"),
        ("sqr(a.level) > 1", "no function", "did you mean `sqrt`?"),
        ("inside(a.area, a.area)", "not a function", "between"),
        ("a.time - epoch > 5m", "distance", "min"),
        ("a.area inside box(200, 0, 1, 1)", "no place", "latitude"),
        ("holds(Floded)", "no context", "did you mean `Flooded`?"),
        ("previous(a.level) > 1", "not repeated", "Reading+ r"),
        ("sum(previous(many.level)) > 1", "in an aggregate", "of its own"),
        ("n.level > m.level", "two negated", "its own condition"),
        ("n.level > 1 or holds(Night)", "too late", "of its own"),
        ("n.level > avg(x.level of Reading x within 1h)", "too late", "of its own"),
        ("count(n) > 1", "negated", "recent events"),
        ("count() > 1", "nothing to pool", "count(r)"),
        ("max(a.level, 0) > 1", "no variable", "`greatest`"),
        ("avg(many.level - a.level) > 1", "only one variable", "move"),
        ("avg(max(many.level)) > 1", "do not nest", "another rule"),
        ("max(a.level, many.time) > 1", "unlike", "one type"),
        ("count(x of Reading x) > 1", "not expected", "within 10min"),
        ("count(a of Reading a within 1h) > 1", "given twice", "rename"),
        ("count(x of Count x within 1h at a.area) > 1", "no attribute `area`", "sensor, n"),
        ("count(x of Reading x within 1h near(5) a.area) > 1", "distance is needed", "500m"),
        ("count(x of Count x within 1h where count(y of Count y within 1h) > 1) > 1", "do not nest", "rule"),
    ];
    let head = "rule R { match seq(Reading a, not Reading n, not Reading m, Reading+ many) within 1h";
    assert_refused(cases.map(|(text, cause, remedy)| (format!("{head}\nwhere {text} emit E() }}"), cause, remedy)));
}

#[test]
#[rustfmt::skip]
fn faulty_actions() {
    assert_refused([
        ("rule R { match Count c }", "does nothing", "`emit`"),
        ("rule R { match Count c emit A()\n emit B() }", "at most one", "second rule"),
        ("rule R { match Count c emit A()\n where true }", "not expected", "before the rule's actions"),
        ("rule R { match Count c emit A() }\nrule R { match Count c emit B() }", "given twice", "rename"),
        ("rule R { match Count+ c within 1h emit A(n: c.n) }", "many events", "aggregate"),
        ("rule R { match seq(Count c, not Count n) within 1h emit A(n: n.n) }", "negated", "`where`"),
        ("rule R { match Count c emit A(probability: 1) }", "cannot be an attribute", "another name"),
        ("rule R { match Reading r emit A() key r.level }", "of type real", "text"),
        ("rule R { match Reading r emit Count(n: 1) }", "lacks `sensor`", "give it a value"),
        ("rule R { match Reading r emit Count(sensor: 1, n: r.level) }", "its declaration", "one type"),
        ("rule R { match Count c emit A(x: 1) }\nrule S { match Count c emit A(x: 1s) }", "another rule", "one type"),
        ("event A revisable 1d { id: text }\nrule R { match Count c emit A(id: \"a\") }", "no rule can emit", "`key`"),
        ("rule R { match A a emit A() }", "feeds itself", "another name"),
        ("rule R { match A a emit B() } rule S { match B b emit A() }", "R, S feed each other", "another name"),
        ("rule R { match Count c emit A(n: count(x of A x within 1h)) }", "feeds itself", "another name"),
        ("rule R { match Reading r start Flooded }", "is a state", "`raise`"),
        ("rule R { match Reading r raise Busy }", "not a state", "`start`"),
        ("rule R { match Reading r switch to Busy }", "in no context", "`in context`"),
        ("rule R in context Flooded { match Reading r switch to Busy }", "in a state", "`lower`"),
        ("rule R in context Busy or Night { match Reading r emit A() }", "different keys", "same `per`"),
        ("rule R in context Busy { match Reading r per sensor emit A() }", "not among", "add `zone`"),
        ("rule R { match Count c start Busy }", "no attribute `zone`", "sensor, n"),
        ("rule R in context Busy { match Reading+ r within 5 events emit A() }", "every key", "and 3h"),
        ("context C per sensor rule R { match Count c start C }\nrule S { match Reading r end C }", "int in", "one type"),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_is_inferred_binds_later_rules() {
    let first = "rule R { match Count c emit A(n: 1, m: 1) key c.n } rule S { match Count c emit A(n: 1.5) }";
    let cases = [
        ("match A a per m emit B()", "may be missing", "every rule"),
        ("match A a per n emit B()", "of type real", "int"),
        ("match A a select strict emit B()", "revisions of `A`", "next"),
    ];
    assert_refused(cases.map(|(text, cause, remedy)| (format!("{first}\nrule T {{ {text} }}"), cause, remedy)));
}

#[test]
#[rustfmt::skip]
fn faulty_tests() {
    let cases = [
        ("at 5m", "duration is needed", "5min"),
        ("at 0s Count(n: 1)", "lacks `sensor`", "give it a value"),
        ("at 0s Count(sensor: 1, n: 1, m: 1)", "no attribute `m`", "sensor, n"),
        ("at 0s Count(sensor: 1, n: c.n)", "no variable", "constant"),
        ("at 0s Incident(label: \"flood\")", "label is needed", "without quotes"),
        ("at 0s A()", "only derived", "`event`"),
        ("at 0s retract Count \"a\"", "cannot be retracted", "revisable"),
        ("expect Count()", "no rule emits", "derives"),
        ("expect started Nite", "no context", "declare"),
        ("expct nothing", "not expected", "did you mean `expect`?"),
    ];
    let head = "rule R { match Count c emit A() } test \"t\" {";
    assert_refused(cases.map(|(text, cause, remedy)| (format!("{head}\n{text} }}"), cause, remedy)));
}

#[test]
fn what_is_too_deep_or_too_wide_is_refused() {
    let deep =
        ["(", "not ", "- ", "abs(", "r.level + ", "2 * ", "1 +- ", "count(x of Count x within 1h where "];
    assert_refused(
        deep.map(|link| (rule_with(&(link.repeat(100_000) + "1")), "more than 64 levels", "simplify")),
    );
    let long = ["true and ", "true or "];
    assert_refused(long.map(|link| (rule_with(&(link.repeat(100_000) + "true")), "more than 1000", "split")));

    let variables: String = (0..33).map(|n| format!("Count c{n}, ")).collect();
    let surveys = "count(x of Count x within 1h) > 0 and ".repeat(32);
    let contexts: String = (0..65).map(|n| format!("\ncontext C{} in C{n}", n + 1)).collect();
    assert_refused([
        (format!("rule R {{ match {}", "seq(".repeat(100_000)), "more than 64 levels", "simplify"),
        (format!("rule R {{ match seq({variables}) within 1h emit E() }}"), "at most 32", "repeat"),
        (rule_with(&(surveys + "true")), "at most 32", "another rule"),
        (format!("context C0{contexts}"), "more than 64 levels", "further out"),
    ]);
}

#[test]
fn what_is_just_within_the_limits_runs() {
    let conditions = [
        format!("{}r.level{} > 0", "abs(".repeat(63), ")".repeat(63)),
        format!("{}r.level > 0", "r.level > 0 and ".repeat(999)),
        format!("{}r.level > 0", "r.level < 0 or ".repeat(999)),
    ];
    for condition in conditions {
        let text =
            format!("event Level {{ level: real }} rule R {{ match Level r where {condition} emit E() }}");
        let program = compile(&text).unwrap();
        let mut engine = Engine::new(program.clone(), Options::default());
        engine.push(program.event("Level", Timestamp::from_millis(0)).with("level", 1.0).build().unwrap());
        engine.finish();
        assert!(matches!(engine.poll(), Some(Output::Derived(_))));
    }
}

/// [`SOUND`] with a few words removed, swapped for others of it, or given a stray character.
fn mutated() -> impl Strategy<Value = String> {
    prop::collection::vec((0..4, any::<Index>(), any::<Index>(), any::<char>()), 1..4).prop_map(|edits| {
        let pieces = SOUND.split_inclusive(|c: char| !c.is_alphanumeric());
        let cut =
            pieces.map(|piece| piece.split_at(piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len()));
        let mut pieces: Vec<_> = cut.map(|(word, mark)| [word.to_owned(), mark.to_owned()]).collect();
        for (edit, at, from, stray) in edits {
            let [word, mark] = from.get(&pieces).clone();
            let piece = at.get_mut(&mut pieces);
            match edit {
                0 => piece[0] = word,
                1 => piece[1] = mark,
                2 => *piece = Default::default(),
                _ => piece[0].push(stray),
            }
        }
        pieces.concat().concat()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn mutated_rules_compile_or_are_refused(text in mutated()) {
        match compile(&text) {
            Ok(program) => prop_assert!(!program.explain().is_empty()),
            Err(errors) => {
                prop_assert!(!errors.to_string().is_empty());
                prop_assert!(errors.iter().all(|fault| (1..=text.lines().count()).contains(&fault.line())));
            }
        }
    }
}
