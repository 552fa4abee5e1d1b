//! Official alerts from files: CAP alone, zipped and in indexes.

use std::io::{Cursor, Write};
use std::sync::Arc;

use roundtable_connectors::read::{Boundaries, FileSummary, Kind, Reader};
use roundtable_ontology::{
    Alert, AlertKind, AlertStatus, Area, Certainty, Observation, Point, Severity, Shape, Urgency,
};
use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::files::{Folder, assert_refused, gzip, read};

const SQUARE: &str = "<polygon>50,8 50,9 51,9 51,8 50,8</polygon>";

pub(crate) fn message(identifier: &str, rest: &str) -> String {
    format!(
        "<alert xmlns='urn:oasis:names:tc:emergency:cap:1.2'><identifier>{identifier}</identifier>\
         <sender>met@example.org</sender><sent>2025-03-01T13:00:00+01:00</sent><status>Actual</status>\
         <msgType>Alert</msgType><scope>Public</scope>{rest}</alert>"
    )
}

pub(crate) fn index(entries: impl IntoIterator<Item = String>) -> String {
    let entries: String = entries.into_iter().map(|entry| format!("<entry>{entry}</entry>\n")).collect();
    format!(
        "<feed xmlns='http://www.w3.org/2005/Atom' xmlns:cap='urn:oasis:names:tc:emergency:cap:1.2'>\n{entries}</feed>"
    )
}

fn info(event: &str, area: &str) -> String {
    format!(
        "<info><event>{event}</event><urgency>Expected</urgency><severity>Severe</severity>\
         <certainty>Likely</certainty><expires>2025-03-01T18:00:00-00:00</expires>\
         <area><areaDesc>{event}</areaDesc>{area}</area></info>"
    )
}

fn geocode(scheme: &str, value: &str) -> String {
    format!("<geocode><valueName>{scheme}</valueName><value>{value}</value></geocode>")
}

fn zipped(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn unboxed((records, summary): (Vec<Observation>, FileSummary)) -> (Vec<Alert>, FileSummary) {
    let alert = |record| match record {
        Observation::Alert(alert) => *alert,
        other => panic!("{other:?} is no alert"),
    };
    (records.into_iter().map(alert).collect(), summary)
}

fn alerts(content: impl AsRef<[u8]>) -> (Vec<Alert>, FileSummary) {
    unboxed(read(Kind::Alerts, content).unwrap())
}

fn one(content: impl AsRef<[u8]>) -> Alert {
    let [alert] = alerts(content).0.try_into().unwrap();
    alert
}

fn areas(area: &str) -> (Vec<Area>, String) {
    let (mut alerts, summary) = alerts(message("a", &info("Wind", area)));
    (alerts.remove(0).hazards.remove(0).areas, summary.notes.join("\n"))
}

fn point(lat: f64, lon: f64) -> Point {
    Point::from_lat_lon(lat, lon).unwrap()
}

#[test]
fn a_message_is_read_and_can_be_stored() {
    let references = "<references>met@example.org,z,2025-03-01T10:00:00+01:00\n y</references>";
    let alert =
        one(message("a", &(references.to_owned() + &info("Wind", SQUARE))).replace(">Alert<", ">update<"));
    assert_eq!((alert.status, alert.kind), (AlertStatus::Actual, AlertKind::Update));
    assert_eq!(alert.sent.to_string(), "2025-03-01T12:00:00Z");
    let referred = json!([
        {"sender": "met@example.org", "identifier": "z", "sent": "2025-03-01T09:00:00Z"},
        {"sender": null, "identifier": "y", "sent": null},
    ]);
    assert_eq!(json!(alert.references), referred);
    let hazard = &alert.hazards[0];
    let rating = (hazard.severity, hazard.urgency, hazard.certainty);
    assert_eq!(rating, (Some(Severity::Severe), Some(Urgency::Expected), Some(Certainty::Likely)));
    assert!(hazard.areas[0].contains(point(50.5, 8.5)) && !hazard.is_all_clear);
    assert_eq!(postcard::from_bytes::<Alert>(&postcard::to_stdvec(&alert).unwrap()).unwrap(), alert);
}

#[test]
fn version_prefix_encoding_signature_and_packing_change_nothing() {
    let plain = message("a", &info("Böen", SQUARE));
    let declared = |encoding| format!("<?xml version='1.0' encoding='{encoding}'?>\n{plain}");
    let signature = "<Signature xmlns='http://www.w3.org/2000/09/xmldsig#'><Object>x</Object></Signature>";
    let prefixed = plain.replace('<', "<cap:").replace("<cap:/", "</cap:").replace("xmlns", "xmlns:cap");
    let escaped = plain.replace('<', "&lt;");
    let forms: [Vec<u8>; 11] = [
        plain.replace("cap:1.2", "cap:1.1").replace(">Likely", ">Very Likely").into(),
        plain.replace("13:00:00+01:00", "13:00:00").into(),
        prefixed.into(),
        plain.replace("</alert>", &format!("{signature}</alert>")).into(),
        declared("ISO-8859-1").chars().map(|char| char as u8).collect(),
        format!("\u{feff}{}", declared("UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("<alerts>{plain}</alerts>").into(),
        gzip(&plain),
        gzip(zipped(&[("notes.txt", b"hello"), ("a.xml", plain.as_bytes())])),
        index([0, 1].map(|_| format!("<content type='text/xml'>{plain}</content>"))).into(),
        index([format!("<content type='text'>{escaped}</content>")]).into(),
    ];
    for (number, form) in forms.into_iter().enumerate() {
        assert_eq!(one(form), one(&plain), "form {number}");
    }
}

#[test]
fn translations_are_one_hazard_and_other_places_or_terms_are_not() {
    let cleared = info("Wind", SQUARE).replace("<urgency>", "<responseType>AllClear</responseType><urgency>");
    let infos = [info("Wind", SQUARE), info("Vent", SQUARE), info("Wind", "<circle>1,2 3</circle>"), cleared];
    let alert = one(message("a", &infos.concat()));
    assert_eq!((alert.infos, alert.areas, alert.hazards.len()), (4, 4, 3));
    assert_eq!(alert.hazards[0].events, ["Wind", "Vent"]);
    assert_eq!(alert.hazards.iter().map(|it| it.is_all_clear).collect::<Vec<_>>(), [false, false, true]);
    assert!(!one(message("a", "")).is_placed());
}

#[test]
fn blemished_shapes_are_mended_or_left_out_and_counted() {
    for ring in ["50,8 50,9 51,9 51,8", "50, 8 50, 9 51, 9 51, 8", "50,8,0\n50),9 51,(9 nan,x 51,8 50,8"] {
        assert_eq!(areas(&format!("<polygon>{ring}</polygon>")).0, areas(SQUARE).0, "{ring}");
    }
    assert_eq!(areas("<polygon/><circle></circle>"), (Vec::new(), String::new()));
    assert_eq!(areas("<circle>50,8 0</circle>").0, [Area::point(point(50.0, 8.0))]);
    assert!(
        matches!(areas("<circle>50,8 1.5</circle>").0[0].shape(), Shape::Circle(_, radius) if radius.0 == 1500.0)
    );

    let swapped =
        "<polygon>120,8 121,8 121,9</polygon><polygon>1,1 2,2 1,1</polygon><circle>50,8 -1</circle>";
    let (kept, notes) = areas(&format!("{swapped}{SQUARE}"));
    assert!(kept.len() == 1 && notes.contains("left out: 3"), "{notes}");

    let (holed, notes) =
        areas(&(SQUARE.to_owned() + &geocode("EXCLUDE_POLYGON", "50.4,8.4 50.4,8.6 50.6,8.5")));
    assert!(holed[0].contains(point(50.1, 8.1)) && !holed[0].contains(point(50.45, 8.5)) && notes.is_empty());
}

#[test]
fn geocodes_are_placed_by_the_boundaries_and_the_others_are_named() {
    let feature = |properties, lon: f64| {
        let ring = [[lon, 50.0], [lon + 1.0, 50.0], [lon, 51.0], [lon, 50.0]];
        json!({"type": "Feature", "properties": properties, "geometry": {"type": "Polygon", "coordinates": [ring]}})
    };
    let features =
        [feature(json!({"same": 24047, "people": 304}), 1.0), feature(json!({"NUTS_ID": "FR718"}), 3.0)];
    let (folder, mut boundaries) = (Folder::new(), Boundaries::default());
    let collection = json!({"type": "FeatureCollection", "features": features}).to_string();
    let cut_off = Boundaries::default().add(&folder.file("cut", &collection[..collection.len() - 9]));
    assert_refused(cut_off, &["cut: line 1", "cut off"]);
    boundaries.add(&folder.file("districts", collection)).unwrap();
    assert_refused(
        boundaries.add(&folder.file("none", r#"{"type":"Point","coordinates":[1,2]}"#)),
        &["`code`"],
    );

    let codes = [
        geocode("SAME", "024047") + &geocode("UGC", "MDZ024"),
        geocode("NUTS3", "fr718") + &geocode("NUTS3", "FR717"),
        geocode("KZSTD", "304"),
        SQUARE.to_owned() + &geocode("NUTS3", "FR718"),
    ];
    let reader = Reader::new(Kind::Alerts).with_boundaries(Arc::new(boundaries));
    let body = message("a", &info("Wind", &codes.join("</area><area>")));
    let (alerts, summary) = unboxed(reader.body(body.as_bytes()).unwrap());
    let wests: Vec<_> = alerts[0].hazards[0].areas.iter().map(|area| area.bounds().west()).collect();
    assert_eq!(wests, [1.0, 3.0, 8.0]);
    assert!(summary.notes[0].contains(": 2, such as `KZSTD=304`, `NUTS3=FR717`;"), "{:?}", summary.notes);
}

#[test]
fn an_index_gives_each_alert_once_with_all_its_areas() {
    let entry = |identifier, code| {
        format!(
            "<cap:identifier>{identifier}</cap:identifier><cap:event>Wind</cap:event>{}\
             <cap:sent>2025-03-01T12:00:00Z</cap:sent><cap:message_type>Update</cap:message_type>",
            geocode("EMMA_ID", code)
        )
    };
    let american = format!(
        "<id>https://example.org/alerts/urn:oid:2.49</id><updated>2025-03-01T14:00:00Z</updated>\
         <author><name>NWS</name></author><title>Flood Watch issued March 1</title>\
         <cap:severity>Unknown</cap:severity><cap:status>Test</cap:status><cap:polygon/>{}",
        geocode("FIPS6", "009007 009009")
    );
    let bare = "<link href='a.cap'/>".to_owned();
    let (alerts, summary) =
        alerts(index([entry("a", "X1"), entry("b", "X1"), american, entry("a", "X2"), bare]));
    let shown = |it: &Alert| {
        let hazard = &it.hazards[0];
        format!(
            "{} {:?} {:?} {} {}",
            it.identifier,
            it.status,
            it.kind,
            hazard.events[0],
            hazard.geocodes.len()
        )
    };
    let expected =
        ["a Actual Update Wind 2", "b Actual Update Wind 1", "urn:oid:2.49 Test Alert Flood Watch 2"];
    assert_eq!(alerts.iter().map(shown).collect::<Vec<_>>(), expected);
    assert!(
        summary.notes[0].ends_with("index: 5") && summary.notes[1].contains("only link to their alert: 1")
    );

    let item =
        "<item><guid>r</guid><pubDate>Sat, 01 Mar 2025 12:00:00 GMT</pubDate><event>Fire</event></item>";
    assert_eq!(one(format!("<rss><channel>{item}</channel></rss>")).sent, alerts[0].sent);
}

#[test]
fn calm_weather_is_an_empty_index_or_archive() {
    assert!(alerts(index([])).0.is_empty() && alerts(zipped(&[])).0.is_empty());
}

#[test]
fn a_damaged_member_spoils_no_other() {
    let [a, b, c] = ["a", "b", "c"].map(|identifier| message(identifier, ""));
    let (alerts, summary) =
        alerts(zipped(&[("a.xml", a.as_bytes()), ("b.xml", &b.as_bytes()[..100]), ("c.xml", c.as_bytes())]));
    assert!(alerts.len() == 2 && summary.examples[0].reason.starts_with("`b.xml`"), "{summary:?}");
}

#[test]
fn what_cannot_be_used_is_refused_with_its_cause() {
    let (sound, mowas) = (message("a", ""), r#"{"identifier":"a","sender":"b","msgType":"Cancel"}"#);
    let archive = zipped(&[("a.xml", sound.as_bytes())]);
    let refused: [(Vec<u8>, &str); 8] = [
        (sound.replace("Actual", "Real").into(), "status `Real`"),
        (sound.replace("identifier", "id").into(), "no `identifier`"),
        (sound.replace("2025-03-01T13", "yesterday").into(), "no time"),
        (sound.replace("</alert>", "").into(), "cut off"),
        (mowas.into(), "MoWaS"),
        (archive[..archive.len() - 30].to_vec(), "damaged or cut off"),
        (zipped(&[("a.xml", b"<html/>")]), "no file in the zip archive is CAP"),
        (zipped(&[("a.xml", &vec![b' '; (32 << 20) + 1])]), "unpacks to more than 32 MiB"),
    ];
    for (content, cause) in refused {
        assert_refused(read(Kind::Alerts, content), &[cause]);
    }
    assert_refused(Reader::new(Kind::Alerts).body(sound.replace("+01:00", "").as_bytes()), &["--timezone"]);
    assert_refused(read(Kind::Series, sound), &["this is CAP"]);
}

#[test]
fn an_entity_is_never_expanded() {
    let folder = Folder::new();
    let secret = folder.file("secret", "hidden");
    let doctype = format!("<!DOCTYPE alert [<!ENTITY x SYSTEM 'file://{}'>]>", secret.display());
    assert_eq!(one(doctype + &message("a", &info("&x;", ""))).hazards[0].events, ["&x;"]);
}
