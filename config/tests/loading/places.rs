//! Posts placed from their text, with the shipped words.

use std::fs;

use roundtable_config::{Additions, Deployment};
use roundtable_ontology::{Hearsay, Observation, Point, Post};
use serde_json::json;
use tempfile::TempDir;

const AREA: &str = "area = [6.7, 50.8, 7.2, 51.6]";

/// Name, other names, latitude, longitude, GeoNames' class and code, and population.
const PLACES: [(&str, &str, f64, f64, &str, u64); 21] = [
    ("Köln", "CGN,Cologne,Colonia,Кёльн", 50.94, 6.95, "P\tPPLA2", 1_000_000),
    ("Regierungsbezirk Köln", "Köln", 50.8, 6.9, "A\tADM2", 4_400_000),
    ("Deutz", "", 50.935, 6.98, "P\tPPLX", 15_000),
    ("Mülheim", "", 50.965, 7.01, "P\tPPLX", 42_000),
    ("Mülheim", "", 51.43, 6.88, "P\tPPL", 170_000),
    ("Altstadt", "", 50.937, 6.958, "P\tPPLX", 0),
    ("Hohe Straße", "", 50.938, 6.956, "R\tST", 0),
    ("Bonner Straße", "", 50.91, 6.963, "R\tST", 0),
    ("Rhein", "", 50.95, 6.97, "H\tSTM", 0),
    ("Essen", "", 51.455, 7.01, "P\tPPL", 580_000),
    ("Steele", "", 51.447, 7.08, "P\tPPLX", 16_000),
    ("Paris", "", 50.99, 6.9, "S\tREST", 0),
    ("Paris", "Parigi", 48.86, 2.35, "P\tPPLC", 2_100_000),
    ("Hamburg", "Hambourg", 53.55, 10.0, "P\tPPLA", 1_800_000),
    ("Bonn", "", 50.73, 7.1, "P\tPPL", 330_000),
    ("Nice", "Nizza", 43.7, 7.27, "P\tPPL", 340_000),
    ("Bath", "", 51.38, -2.36, "P\tPPL", 100_000),
    ("Reading", "", 51.45, -0.97, "P\tPPL", 170_000),
    ("Valencia", "", 39.47, -0.38, "P\tPPLA", 800_000),
    ("Tokyo", "", 35.69, 139.69, "P\tPPLC", 9_000_000),
    ("Sofa", "", 12.0, 3.0, "P\tPPL", 2000),
];

fn geonames() -> String {
    let line = |(name, others, lat, lon, code, people): (&str, &str, f64, f64, &str, u64)| {
        format!(
            "1\t{name}\t\t{others}\t{lat}\t{lon}\t{code}\tXX\t\t\t\t\t\t{people}\t\t40\tUTC\t2025-01-01\n"
        )
    };
    PLACES.map(line).concat()
}

fn load(gazetteer: &str, settings: &str) -> Result<Deployment, String> {
    let folder = TempDir::new().unwrap();
    let text = format!("gazetteer = ['places']\n{settings}\n[[source]]\nname = 'talk'\nkind = 'posts'");
    let files = [("places", gazetteer), ("d.toml", &text), ("s.csv", "sensor,lat,lon\na,53.55,10.0")];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    Deployment::load(Some(&folder.path().join("d.toml")), Additions::default()).map_err(|it| it.to_string())
}

fn post(deployment: &Deployment, text: &str, own: Option<(f64, f64, f64)>) -> Post {
    let (lat, lon, radius) = (own.map(|it| it.0), own.map(|it| it.1), own.map(|it| it.2));
    let line = json!({"id": 1, "time": "2025-03-01T12:00:00Z", "author": "a", "text": text, "lat": lat, "lon": lon, "radius_m": radius});
    match deployment.reader(&deployment.sources()[0]).body(line.to_string().as_bytes()).unwrap().0.pop() {
        Some(Observation::Post(post)) => post,
        other => panic!("{other:?}"),
    }
}

/// The name of the place at which the text is put, in brackets if that is elsewhere.
fn place(deployment: &Deployment, text: &str) -> String {
    let Post { point: Some(point), hearsay, .. } = post(deployment, text, None) else { return "-".into() };
    let found = PLACES.iter().find(|it| point.distance(Point::wrapping(it.2, it.3)).0 < 50.0);
    let name = found.map_or("between", |it| it.0);
    if hearsay == Some(Hearsay::Elsewhere) { format!("({name})") } else { name.into() }
}

#[test]
fn a_text_is_put_at_the_place_that_it_is_about() {
    let deployment = load(&geonames(), AREA).unwrap();
    let cases: [(&str, &[&str]); 13] = [
        (
            "Köln",
            &[
                "Feuer in Köln!",
                "KOELN brennt",
                "fire in koln",
                "Ko\u{308}ln",
                "Incendio a Colonia",
                "Пожар Кёльн",
            ],
        ),
        (
            "Deutz",
            &[
                "Köln-Deutz",
                "#KoelnDeutz",
                "#koelndeutz",
                "#HochwasserDeutz",
                "Deutz, Cologne",
                "Deutz in Köln",
            ],
        ),
        (
            "Deutz",
            &[
                "Train from Hamburg derailed in Deutz",
                "In Deutz steht das Sofa im Wasser",
                "Nice view of Deutz",
            ],
        ),
        ("Hohe Straße", &["Rauch auf der Hohe Str. in Köln", "#hohestrasse", "HOHE STRASSE"]),
        ("Bonner Straße", &["Stau auf der Bonner Straße Richtung Bonn"]),
        ("Essen", &["Hochwasser in Essen", "Incendie à Essen", "Incendio en Essen"]),
        ("Steele", &["Essen-Steele unter Wasser"]),
        (
            "(Hamburg)",
            &["Sturmflut in Hamburg", "Tempête à Hambourg", "Köln schickt Hilfe für die Opfer in Hamburg"],
        ),
        ("(Paris)", &["Fire in Paris", "Incendio a Parigi"]),
        ("(Nice)", &["Inondation à Nice", "Flooding in Nice", "Alluvione a Nizza"]),
        (
            "-",
            &[
                "Das Essen brennt",
                "beim Essen",
                "#Essen",
                "What a Nice fire",
                "in nice weather",
                "Reading in the Bath",
            ],
        ),
        ("-", &["Deutzer", "@deutz https://example.org/deutz", "CGN", "Hochwasser am Rhein", "ein De utz"]),
        (
            "-",
            &[
                "Hamburg: Brand in der Altstadt",
                "Brand in der Altstadt #Hamburg",
                "In Köln we pray for all in Valencia",
            ],
        ),
    ];
    for (expected, texts) in cases {
        texts.iter().for_each(|text| assert_eq!(place(&deployment, text), expected, "{text}"));
    }
}

#[test]
fn a_radius_is_honest_and_an_ambiguous_name_covers_all_that_it_may_mean() {
    let deployment = load(&geonames(), AREA).unwrap();
    let km = |text| post(&deployment, text, None).radius.0 / 1e3;
    assert!(
        (12.0..18.0).contains(&km("Köln")) && (1.0..2.5).contains(&km("Deutz")) && km("Hohe Straße") <= 1.0
    );
    let vague = post(&deployment, "Feuer in Mülheim", None);
    let covers = |it: &(_, _, f64, f64, _, _)| {
        vague.point.unwrap().distance(Point::wrapping(it.2, it.3)) < vague.radius
    };
    assert!(PLACES[3..5].iter().all(covers) && vague.hearsay.is_none());
    assert!(km("Feuer in Köln-Mülheim") < 4.0);
}

#[test]
fn a_posts_own_position_gives_way_only_if_it_is_far_vaguer() {
    let deployment = load(&geonames(), AREA).unwrap();
    let outcome = |text, own| {
        let post = post(&deployment, text, Some(own));
        (post.point.unwrap().lat(), post.hearsay.is_some())
    };
    assert_eq!(outcome("Feuer in Deutz", (50.9, 6.9, 0.0)), (50.9, false));
    assert_eq!(outcome("Feuer in Deutz", (50.9, 6.9, 20_000.0)), (50.935, false));
    assert_eq!(outcome("Feuer in Mülheim", (50.9, 6.9, 20_000.0)), (50.965, false));
    assert_eq!(outcome("Earthquake in Tokyo", (50.9, 6.9, 0.0)), (50.9, true));
    assert_eq!(outcome("Feuer in Deutz", (53.5, 10.0, 20_000.0)), (53.5, true));
}

#[test]
fn the_area_follows_the_sensors_or_else_the_gazetteer() {
    let by_sensors = load(&geonames(), "sensors = ['s.csv']").unwrap();
    assert_eq!([place(&by_sensors, "in Hamburg"), place(&by_sensors, "in Deutz")], ["Hamburg", "(Deutz)"]);
    assert_eq!(post(&by_sensors, "smoke", Some((50.9, 6.9, 0.0))).hearsay, None);
    let alone = load(&geonames(), "").unwrap();
    assert_eq!([place(&alone, "in Hamburg"), place(&alone, "in Deutz")], ["(Hamburg)", "Deutz"]);
    assert!(
        load(&geonames(), "area = [7.2, 50.8, 6.7, 51.6]").unwrap_err().contains("west, south, east, north")
    );
}

#[test]
fn tables_and_geojson_serve_as_well() {
    let table = "\u{feff}Places\r\nLon;NAME;lat;aliases;radius_m\r\n6,98;Deutz;50,935;\"Düx;Deutzia\";1.200\r\n\
                 x;Bad;1;;\r\n10;Hamburg;53,55;;\r\n";
    let feature = |properties, kind: &str, coordinates| json!({"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}});
    let features = [
        feature(
            json!({"name": "Deutz", "name:ksh": "Düx"}),
            "LineString",
            json!([[6.98, 50.9242], [6.98, 50.9458]]),
        ),
        feature(json!({}), "Point", json!([7, 51])),
        feature(json!({"name": "Hamburg", "population": 1_800_000}), "Point", json!([10, 53.55])),
    ];
    let padded = "name, lat, lon, aliases, radius_m, population\n\
                  \"Deutz\", 50.935, 6.98, \"Düx, Deutzia\", \"1,200.0\", 15\u{a0}000\nHamburg, 53.55, 10\n";
    for text in [
        table.to_owned(),
        padded.to_owned(),
        json!({"type": "FeatureCollection", "features": features}).to_string(),
    ] {
        let deployment = load(&text, AREA).unwrap();
        assert_eq!([place(&deployment, "en Duex"), place(&deployment, "in Hamburg")], ["Deutz", "(Hamburg)"]);
        assert!((post(&deployment, "Deutz", None).radius.0 - 1200.0).abs() < 5.0);
    }
    assert_eq!(load(table, AREA).unwrap().reference_files()[0].examples[0].line, 4);
    assert!(load("sensor,lat,lon\na,1,2", AREA).unwrap_err().contains("no gazetteer"));
}

#[test]
fn the_manuals_snippet_is_sound() {
    let page = include_str!("../../../docs/sources/posts.md");
    let snippet = page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let line = r#"{"id": 1, "time": "2025-03-01T12:00:00Z", "author": "a", "text": "smoke"}"#;
    let folder = TempDir::new().unwrap();
    for (name, text) in [("d.toml", snippet), ("DE.txt", &geonames()), ("posts.jsonl", line)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let deployment = Deployment::load(Some(&folder.path().join("d.toml")), Additions::default()).unwrap();
    assert_eq!(place(&deployment, "Feuer in Köln-Deutz"), "Deutz");
}
