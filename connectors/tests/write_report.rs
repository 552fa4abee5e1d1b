//! `report.html`: what it tells a reader, and that no input breaks it.
#![cfg(test)]

mod write_support;

use jiff::tz::TimeZone;
use roundtable_connectors::write::{Problem, Report, SourceSummary, Summary, report_html};
use roundtable_ontology::{Area, Incident, Interval, Point, Span, Status, TableId, Timestamp};
use write_support::{at, bounds, incident};

fn page_with(summary: &Summary, incidents: &[Incident], cells: &[Area]) -> String {
    let zone = &TimeZone::get("Europe/Berlin").unwrap();
    let mut out = Vec::new();
    report_html(&mut out, &Report { summary, incidents, situations: &[], sensors: &[], cells, zone })
        .unwrap();
    String::from_utf8(out).unwrap().replace('\u{a0}', " ")
}

fn page(incidents: &[Incident]) -> String {
    page_with(&Summary::default(), incidents, &[])
}

/// Every stretch of `page` between `open` and the next `close`.
fn between<'a>(page: &'a str, open: &str, close: &str) -> Vec<&'a str> {
    page.split(open).skip(1).map(|rest| rest.split(close).next().unwrap()).collect()
}

#[track_caller]
fn assert_says(page: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(page.contains(phrase), "the page does not say {phrase:?}");
    }
}

#[test]
fn an_incident_is_told_in_local_time_with_every_source() {
    assert_says(
        &page(&[incident("a")]),
        &[
            "Europe/Berlin",
            "Traffic accident",
            "Sat 1 Mar 2025, 13:00 CET",
            "20 min after it began, as “Accident” at 60%",
            "<strong>buses</strong> supports it",
            "<strong>posts</strong> contradicts it",
            "<strong>cells</strong> was silent",
            "Still learning what is normal",
        ],
    );
}

#[test]
fn an_empty_run_says_so_and_only_a_simulated_one_is_marked() {
    let real = page(&[]);
    assert_says(&real, &["No incident was announced."]);
    assert!(!real.to_lowercase().contains("simulated"));
    assert_says(&page_with(&Summary { simulated: true, ..Default::default() }, &[], &[]), &["Simulated."]);
}

#[test]
fn incidents_are_numbered_by_announcement_and_link_to_their_successors() {
    let mut early = Incident { status: Status::Merged(TableId::new("a")), ..incident("b") };
    early.detection.at = at(5);
    let written = page(&[incident("a"), early.clone()]);
    assert_says(&written, &[r##"Merged into <a href="#incident-2">no. 2</a>"##]);
    assert_eq!(written, page(&[early.clone(), incident("a")]));
    assert_says(&page(&[early]), &["Merged into a<"]);
}

#[test]
fn the_page_refers_to_nothing_but_its_own_parts() {
    let page = page(&(0..300).map(|n| incident(&n.to_string())).collect::<Vec<_>>());
    assert_says(&page, &["default-src 'none'"]);
    assert!(["<script", "src=", "url(", "@import"].iter().all(|outside| !page.contains(outside)));
    let ids = between(&page, " id=\"", "\"");
    for link in between(&page, "href=\"", "\"") {
        assert!(link.strip_prefix('#').is_some_and(|id| ids.contains(&id)), "{link} leads nowhere");
    }
}

#[test]
fn text_from_users_stays_text() {
    let markup = || r#""><marquee>"#.to_owned();
    let source = SourceSummary {
        name: markup(),
        kind: markup() + "s",
        cleaned: [(markup(), 1)].into(),
        problems: vec![Problem { file: markup(), line: 1, reason: markup() }],
        ..Default::default()
    };
    let (period, tables) = (Some((at(0), at(90))), [(markup(), 1)].into());
    let summary = Summary { name: markup(), period, sources: vec![source], tables, ..Default::default() };
    let mut incident = Incident { label: markup().into(), ..incident(&markup()) };
    incident.evidence[0].source = markup().into();
    incident.evidence[0].unit = Some(markup().into());

    let page = page_with(&summary, &[incident], &[]);
    assert_says(&page, &["&quot;&gt;&lt;marquee&gt;"]);
    assert!(!page.contains("<marquee"));
}

#[test]
fn a_source_shows_its_faults() {
    let source = SourceSummary {
        name: "buses".into(),
        skipped: 1501,
        cleaned: [("gps_jump".to_owned(), 3)].into(),
        gaps: vec![(at(0), at(90))],
        problems: vec![Problem { file: "buses.csv".into(), line: 17, reason: "no time".into() }],
        ..Default::default()
    };
    assert_says(
        &page_with(&Summary { sources: vec![source], ..Default::default() }, &[], &[]),
        &[
            "Still learning: buses.",
            "<code>buses.csv</code>, line 17: no time",
            "and 1,500 more",
            "jump: 3 records",
            "1 Mar 2025, 13:00 to 14:30",
        ],
    );
}

#[test]
fn a_plot_breaks_where_readings_are_missing() {
    let page = page(&[incident("a")]);
    assert_eq!(between(&page, r#"class="observed" d=""#, "\"")[0].matches('M').count(), 2);
}

#[test]
fn the_map_is_the_same_across_the_antimeridian() {
    let boxes = |west: f64| {
        let page = page(&[Incident { bounds: bounds(70.0, west, 70.1, west + 0.5), ..incident("a") }]);
        between(&page, r#"class="box stands" d=""#, "\"").join("\n")
    };
    assert_eq!(boxes(179.75), boxes(10.0));
}

#[test]
fn a_stray_cell_does_not_change_the_scale() {
    let cell = |lat, lon| Area::point(Point::wrapping(lat, lon));
    let mut cells: Vec<_> = (0..100).map(|n| cell(50.0, 7.0 + f64::from(n) / 1000.0)).collect();
    let city = page_with(&Summary::default(), &[], &cells);
    cells.push(cell(0.0, 0.0));
    assert_eq!(page_with(&Summary::default(), &[], &cells), city);
}

#[test]
fn ticks_fall_on_round_local_times_from_hours_to_years() {
    let ticks = |span| {
        let page =
            page_with(&Summary { period: Some((at(10), at(10) + span)), ..Default::default() }, &[], &[]);
        between(between(&page, r#"class="ticks""#, "</svg>")[0], r#"y="15">"#, "<").join(", ")
    };
    assert_eq!(ticks(Span::hours(2)), "13:15, 13:30, 13:45, 14:00, 14:15, 14:30, 14:45, 15:00");
    assert_eq!(ticks(Span::days(1)), "15:00, 18:00, 21:00, 2 Mar, 03:00, 06:00, 09:00, 12:00");
    assert_eq!(ticks(Span::days(40)), "3 Mar, 10 Mar, 17 Mar, 24 Mar, 31 Mar, 7 Apr");
    assert_eq!(ticks(Span::days(2000)), "2026, 2027, 2028, 2029, 2030");
}

#[test]
fn extremes_leave_every_number_finite() {
    let intervals = [
        Interval::between(Timestamp::MIN, Timestamp::MAX),
        Interval::between(at(0), at(0)),
        Interval::since(Timestamp::MAX),
    ];
    let boxes =
        [bounds(-90.0, -180.0, 90.0, 180.0), bounds(90.0, 0.0, 90.0, 0.0), bounds(0.0, 0.0, 0.0, 0.0)];
    for (interval, bounds) in intervals.into_iter().zip(boxes) {
        for value in [0.0, -5.0, 1e-320, f64::MAX, f64::MIN, f64::NAN, f64::INFINITY] {
            let mut incident = Incident { interval, bounds, footprint: vec![bounds.into()], ..incident("a") };
            for point in &mut incident.evidence[0].series {
                (point.observed, point.expected) = (value, value);
            }
            let page = page(&[incident]).replace("inferred", "");
            assert!(!page.contains("NaN") && !page.contains("inf"), "{interval:?}, {value}");
        }
    }
}
