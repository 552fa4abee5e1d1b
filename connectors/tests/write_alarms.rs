//! Alarms as CAP, Atom and GeoJSON.
#![allow(clippy::unwrap_used)]

use std::path::PathBuf;
use std::process::Command;

use roundtable_connectors::write::cap::{self, Audience, Feed, Message, MessageType, Sender, SenderError};
use roundtable_connectors::write::{alarms_geojson, record_json};
use roundtable_ontology::{
    Alarm, AlarmChange, AlarmEvent, AlarmStatus, Area, Bounds, Category, Certainty, Interval, Metres, Point,
    Record, Severity, Signed, Span, TableId, Timestamp, Urgency,
};
use serde_json::{Value, json};

use MessageType::{Alert, Cancel, Update};

/// The order of the elements in the schema of CAP 1.2, as far as they are written.
const ORDER: &str = "alert identifier sender sent status msgType scope restriction note references incidents info \
    language category event responseType urgency severity certainty eventCode onset senderName headline \
    description instruction parameter area areaDesc polygon circle";

fn at(minute: i64) -> Timestamp {
    Timestamp::from_millis(1_740_830_400_250) + Span::minutes(minute)
}

fn boxed(south: f64, west: f64, north: f64, east: f64) -> Option<Area> {
    Some(Bounds::new(Point::wrapping(south, west), Point::wrapping(north, east)).into())
}

fn signed() -> Option<Signed> {
    Some(Signed { by: "duty-officer".into(), at: at(1) })
}

fn sender() -> Sender {
    Sender::new("alarms@town.example", "Town", "en-GB").unwrap()
}

fn fire() -> Alarm {
    Alarm {
        id: "alarm-1".into(),
        revision: 0,
        status: AlarmStatus::Active,
        headline: "Fire".into(),
        label: "fire".into(),
        category: Category::Fire,
        instruction: Some("Close your windows.".into()),
        severity: Severity::Severe,
        urgency: Urgency::Immediate,
        certainty: Certainty::Likely,
        confidence: 0.9,
        area: boxed(50.0, 7.0, 50.01, 7.02),
        interval: Interval::since(at(-10)),
        incidents: vec![TableId::new("first")],
        situations: Vec::new(),
        faulty_source: None,
        sites: vec!["North Hospital".into()],
        pages: true,
        quiet: None,
        notice: None,
        repeats: 0,
        acknowledged: None,
        assigned_to: None,
        approved: None,
        published: false,
        ended: None,
        merged_into: None,
        exercise: false,
        raised_at: at(0),
        updated_at: at(-1),
    }
}

/// One revision a minute, each with one edit. The first raises the alarm.
fn revisions(edits: &[fn(&mut Alarm)]) -> Vec<AlarmEvent> {
    let mut alarm = fire();
    let revise = |edit: &fn(&mut Alarm)| {
        (alarm.revision, alarm.updated_at) = (alarm.revision + 1, alarm.updated_at + Span::minutes(1));
        edit(&mut alarm);
        AlarmEvent { change: AlarmChange::Updated, page: false, alarm: alarm.clone() }
    };
    edits.iter().map(revise).collect()
}

fn texts<'a>(xml: &'a str, element: &str) -> Vec<&'a str> {
    let open = format!("<{element}>");
    xml.split(&open).skip(1).map(|rest| rest.split_once('<').unwrap().0).collect()
}

fn column<'a>(messages: &'a [Message], element: &str) -> Vec<&'a str> {
    messages.iter().map(|it| texts(&it.xml, element).first().copied().unwrap_or_default()).collect()
}

fn kinds(messages: &[Message]) -> Vec<MessageType> {
    messages.iter().map(|message| message.kind).collect()
}

/// Runs `xmllint` on documents, if it is installed.
fn lint<'a>(options: &[&str], documents: impl Iterator<Item = &'a str>) {
    let folder = tempfile::tempdir().unwrap();
    let save = |(number, xml)| {
        let path = folder.path().join(format!("{number}.xml"));
        std::fs::write(&path, xml).map(|()| path).unwrap()
    };
    let files: Vec<_> = documents.enumerate().map(save).collect();
    match Command::new("xmllint").arg("--noout").args(options).args(&files).output() {
        Ok(output) => assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr)),
        Err(error) => eprintln!("not checked with xmllint: {error}"),
    }
}

/// The chain, once it has passed all checks that hold for any chain.
fn chain(revisions: &[AlarmEvent], audience: Audience) -> Vec<Message> {
    let messages = cap::messages(revisions, &sender(), audience);
    assert_eq!(cap::latest(revisions, &sender(), audience).as_ref(), messages.last());
    for known in 0..revisions.len() {
        assert!(messages.starts_with(&cap::messages(&revisions[..known], &sender(), audience)));
    }
    assert!(messages.is_sorted_by(|a, b| a.sent <= b.sent && a.identifier < b.identifier));
    let mut predecessors = Vec::new();
    for Message { xml, identifier, kind, .. } in &messages {
        let tags = xml.split('<').skip(2).filter(|tag| !tag.starts_with('/') && !tag.starts_with("value"));
        let rank = |tag: &str| ORDER.split(' ').position(|name| tag.split([' ', '>']).next() == Some(name));
        assert!(tags.map(|tag| rank(tag).unwrap()).is_sorted(), "{xml}");
        assert!(!xml.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{fffe}'), "{xml}");
        assert!(!identifier.contains([' ', ',', '<', '&', '/']));
        let sent = texts(xml, "sent")[0];
        assert_eq!(sent.replace(|c: char| c.is_ascii_digit(), "0"), "0000-00-00T00:00:00-00:00");
        if *kind == Alert {
            predecessors.clear();
        }
        assert_eq!(texts(xml, "references").concat(), predecessors.join(" "));
        predecessors.push(format!("alarms@town.example,{identifier},{sent}"));
    }
    let shared = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/formats/cap/cap12.xsd");
    let schema = std::env::var_os("CAP_SCHEMA").map_or(shared.into(), PathBuf::from);
    if schema.exists() && !messages.is_empty() {
        lint(&["--schema", schema.to_str().unwrap()], messages.iter().map(|message| message.xml.as_str()));
    }
    messages
}

#[test]
fn only_what_a_reader_would_act_on_makes_a_message() {
    let revisions = revisions(&[
        |_| {},
        |it| (it.acknowledged, it.assigned_to, it.confidence) = (signed(), Some("crew".into()), 0.99),
        |it| it.severity = Severity::Extreme,
        |it| it.repeats = 1,
        |it| (it.status, it.updated_at) = (AlarmStatus::Subsided, at(-60)),
        |it| it.status = AlarmStatus::Cleared,
    ]);
    let messages = chain(&revisions, Audience::Restricted);
    assert_eq!(kinds(&messages), [Alert, Update, Update, Update]);
    assert_eq!(column(&messages, "severity"), ["Severe", "Extreme", "Extreme", "Extreme"]);
    assert_eq!(column(&messages, "responseType"), ["", "", "", "AllClear"]);
    assert_eq!(column(&messages, "scope"), ["Restricted"; 4]);
    assert_eq!(column(&messages, "status"), ["Actual"; 4]);
    assert!(messages[0].xml.contains("North Hospital") && messages[0].xml.contains("<restriction>"));
    assert!(chain(&revisions, Audience::Public).is_empty());
}

#[test]
fn any_other_end_is_a_cancel_and_an_alarm_that_opens_again_starts_afresh() {
    let revisions = revisions(&[
        |_| {},
        |it| it.status = AlarmStatus::Closed,
        |it| it.status = AlarmStatus::Active,
        |it| it.status = AlarmStatus::Withdrawn,
        |it| it.status = AlarmStatus::Active,
        |it| (it.status, it.merged_into) = (AlarmStatus::Merged, Some("alarm-0".into())),
    ]);
    let messages = chain(&revisions, Audience::Restricted);
    assert_eq!(kinds(&messages), [Alert, Cancel, Alert, Cancel, Alert, Cancel]);
    assert_eq!(column(&messages, "note")[5], "It goes on as alarm-0.");
}

#[test]
fn the_public_sees_what_was_approved_and_how_it_ended() {
    let revisions = revisions(&[
        |it| it.headline = "A first guess".into(),
        |it| (it.headline, it.acknowledged, it.approved) = ("Fire".into(), signed(), signed()),
        |it| it.area = boxed(50.0, 7.0, 50.01, 7.01),
        |it| (it.headline, it.approved) = ("A second guess".into(), None),
        |it| (it.status, it.ended) = (AlarmStatus::Cleared, signed()),
    ]);
    let (public, restricted) = (chain(&revisions, Audience::Public), chain(&revisions, Audience::Restricted));
    assert_eq!(kinds(&public), [Alert, Update, Update]);
    assert_eq!(column(&public, "headline"), ["Fire", "Fire", "All clear: Fire"]);
    assert_eq!(column(&public, "scope"), ["Public"; 3]);
    assert_eq!(column(&restricted, "scope"), ["Restricted", "Public", "Public", "Restricted", "Restricted"]);
    for message in &public {
        let all = format!("{message:?}");
        assert!(["guess", "duty-officer", "Hospital"].iter().all(|secret| !all.contains(secret)), "{all}");
        assert!(restricted.iter().all(|other| other.identifier != message.identifier));
    }
}

#[test]
fn a_sources_fault_has_no_area_and_is_never_public() {
    let revisions =
        revisions(&[|it| (it.faulty_source, it.area, it.approved) = (Some("buses".into()), None, signed())]);
    assert!(!chain(&revisions, Audience::Restricted)[0].xml.contains("<area>"));
    assert!(chain(&revisions, Audience::Public).is_empty());
    assert_eq!(record_json(&Record::Alarm(revisions[0].clone()))["geometry"], Value::Null);
}

#[test]
fn areas_put_the_latitude_first_and_are_cut_at_the_antimeridian() {
    let revisions = revisions(&[
        |_| {},
        |it| {
            let corners = [(-17.0, 179.5), (-17.0, -179.5), (-16.0, -179.5), (-16.0, 179.5)];
            it.area = Area::polygon(corners.map(|(lat, lon)| Point::wrapping(lat, lon)).into()).ok();
        },
        |it| it.area = Area::circle(Point::wrapping(50.0, 7.0), Metres(1500.0)).ok(),
    ]);
    let messages = chain(&revisions, Audience::Restricted);
    assert_eq!(texts(&messages[0].xml, "polygon"), ["50,7 50,7.02 50.01,7.02 50.01,7 50,7"]);
    assert_eq!(
        texts(&messages[1].xml, "polygon"),
        ["-17,179.5 -17,180 -16,180 -16,179.5 -17,179.5", "-17,-180 -17,-179.5 -16,-179.5 -16,-180 -17,-180"]
    );
    assert_eq!(texts(&messages[2].xml, "circle"), ["50,7 1.5"]);
}

#[test]
fn hostile_text_stays_text_in_messages_and_in_the_feed() {
    let revisions = revisions(&[
        |it| {
            let text =
                format!("]]></headline><b a=\"'&amp;\0\u{1b}\u{85}\u{fffe}\r\n{}", "ü".repeat(100_000));
            (it.id, it.label, it.sites) = (text[..20].into(), (&text).into(), vec![(&text).into(); 40]);
            (it.headline, it.instruction) = (text.clone(), Some(text));
            (it.category, it.exercise) = (Category::Cbrne, true);
        },
        |it| (it.status, it.merged_into) = (AlarmStatus::Merged, Some("<a, b>".into())),
    ]);
    let messages = chain(&revisions, Audience::Restricted);
    assert_eq!(column(&messages, "status"), ["Exercise"; 2]);
    assert!(column(&messages, "headline")[0].starts_with("EXERCISE: ]]&gt;&lt;/headline&gt;&lt;b"));
    assert_eq!(messages[0].headline.chars().count(), 160);
    assert!(messages[0].xml.contains("and 10 more"));

    let sender = Sender::new("a@b", "<Town>\0", "en").unwrap();
    let feed = Feed { url: "https://town.example/?a&b", sender: &sender, exercise: true, now: at(9) };
    let feed = cap::atom(feed, &messages, |message| format!("/\"{}.xml", message.alarm.revision));
    assert!(!feed.contains("<b ") && !feed.contains('\0'));
    assert_eq!(texts(&feed, "title")[0], "EXERCISE: Alarms from &lt;Town&gt; ");
    assert_eq!(
        texts(&feed, "updated"),
        ["2025-03-01T12:01:00Z", "2025-03-01T12:01:00Z", "2025-03-01T12:00:00Z"]
    );
    assert!(feed.contains(r#"type="application/cap+xml" href="/&quot;2.xml""#));
    lint(&[], [feed.as_str()].into_iter());
}

#[test]
fn a_sender_that_would_break_references_is_refused() {
    assert_eq!(Sender::new("town hall", "Town", "en"), Err(SenderError::Id));
    assert_eq!(Sender::new("a,b", "Town", "en"), Err(SenderError::Id));
    assert_eq!(Sender::new("town", "Town", "en_GB"), Err(SenderError::Language));
}

#[test]
fn geojson_has_flat_properties_and_no_circles() {
    let area = Area::circle(Point::wrapping(50.0, 7.0), Metres(500.0)).ok();
    let alarm = Alarm { area, acknowledged: signed(), ..fire() };
    let mut out = Vec::new();
    alarms_geojson(&mut out, std::slice::from_ref(&alarm), true).unwrap();
    let collection: Value = serde_json::from_slice(&out).unwrap();
    let feature = &collection["features"][0];
    assert_eq!((&collection["exercise"], &feature["geometry"]["type"]), (&json!(true), &json!("Polygon")));
    assert!(!feature["properties"].as_object().unwrap().values().any(Value::is_object));
    assert_eq!(feature["properties"]["acknowledged_by"], "duty-officer");

    let event = record_json(&Record::Alarm(AlarmEvent { change: AlarmChange::Raised, page: true, alarm }));
    assert_eq!((&event["change"], &event["page"]), (&json!("raised"), &json!(true)));
    assert_eq!(event["properties"], feature["properties"]);
}
