//! The rules of scoring, one at a time.

#![cfg(test)]

use roundtable_ontology::{Bounds, Interval, LabelId, LabelTree, Metres, Point, Span, Timestamp};
use roundtable_sim::score::{Figures, KnownIncident, ReportedIncident, Truth, score};

fn at(minute: i64) -> Timestamp {
    Timestamp::from_millis(0) + Span::minutes(minute)
}

/// A box of a square kilometre whose middle lies so far east of the antimeridian. Every test thus crosses it.
fn square(east_m: f64) -> Bounds {
    Bounds::from(Point::wrapping(-40.0, 180.0).offset(Metres(east_m), Metres(0.0))).padded(Metres(500.0))
}

fn known() -> KnownIncident {
    KnownIncident {
        name: Some("the match".into()),
        label: "football".into(),
        bounds: square(0.0),
        interval: Interval::between(at(600), at(720)),
        optional: false,
        min_overlap: 0.0,
        visible_to: Vec::new(),
    }
}

fn report(id: &str) -> ReportedIncident {
    let KnownIncident { label, bounds, interval, .. } = known();
    let (id, detected_at) = (Some(id.into()), at(620));
    ReportedIncident {
        id,
        label,
        bounds,
        interval,
        detected_at,
        confidence: None,
        withdrawn: false,
        merged_into: None,
        sources: vec![],
    }
}

fn merged(id: &str, into: &str) -> ReportedIncident {
    ReportedIncident { merged_into: Some(into.into()), ..report(id) }
}

fn figures(known: &[KnownIncident], reports: &[ReportedIncident]) -> Figures {
    let mut labels = LabelTree::default();
    let gathering = labels.add("gathering", LabelId::INCIDENT).unwrap();
    labels.add("football", gathering).unwrap();
    labels.add("concert", gathering).unwrap();
    score(&Truth { scored_from: at(0), scored_to: at(2880), incidents: known.into() }, reports, &labels)
}

#[test]
fn the_earliest_report_finds_an_incident_and_the_next_is_a_duplicate() {
    let late = ReportedIncident { detected_at: at(700), ..report("late") };
    let shifted = ReportedIncident { bounds: square(500.0), ..report("early") };
    let far = ReportedIncident { bounds: square(9000.0), ..report("far") };
    let figures = figures(&[known()], &[late, shifted, far]);
    assert_eq!((figures.found, figures.duplicates, figures.false_alarms, figures.other), (1, 1, 1, 2));
    assert_eq!((figures.f1, figures.false_per_day), (Some(0.5), Some(0.5)));
    assert_eq!((figures.median_delay_min, figures.median_box_iou), (Some(20.0), Some(0.33)));
    assert_eq!(figures.named["the match"].as_ref().unwrap().announced, at(620));
}

#[test]
fn each_condition_of_a_match_has_its_limit() {
    let finds = |report| figures(&[known()], &[report]).found == 1;
    let beside = |metres| finds(ReportedIncident { bounds: square(metres), ..report("a") });
    let announced = |minute| finds(ReportedIncident { detected_at: at(minute), ..report("a") });
    let padded =
        |metres| finds(ReportedIncident { bounds: square(0.0).padded(Metres(metres)), ..report("a") });
    let until =
        |minute| finds(ReportedIncident { interval: Interval::between(at(600), at(minute)), ..report("a") });
    assert!(beside(1290.0) && beside(-1290.0) && !beside(1310.0) && !beside(-1310.0));
    assert!(announced(570) && announced(750) && !announced(569) && !announced(751));
    assert!(padded(3000.0) && !padded(3150.0));
    assert!(until(1020) && !until(1021));
    assert!(!finds(ReportedIncident { withdrawn: true, ..report("a") }));
    let shifted = ReportedIncident { bounds: square(500.0), ..report("a") };
    assert_eq!(figures(&[KnownIncident { min_overlap: 0.5, ..known() }], &[shifted]).found, 0);
}

#[test]
fn a_report_takes_the_incident_that_it_fits_best() {
    let neighbour = KnownIncident { name: None, bounds: square(800.0), ..known() };
    assert!(figures(&[neighbour, known()], &[report("a")]).named["the match"].is_some());
}

#[test]
fn optional_incidents_and_unscored_times_count_neither_way() {
    let unscored = ReportedIncident { detected_at: at(-1), bounds: square(9000.0), ..report("b") };
    let figures = figures(&[KnownIncident { optional: true, ..known() }], &[report("a"), unscored]);
    assert_eq!((figures.known, figures.other, figures.f1), (0, 0, None));
}

#[test]
fn a_vague_label_is_neither_exact_nor_wrong() {
    for (label, exact, wrong) in
        [("football", 1.0, 0.0), ("gathering", 0.0, 0.0), ("concert", 0.0, 1.0), ("ufo", 0.0, 1.0)]
    {
        let figures = figures(&[known()], &[ReportedIncident { label: label.into(), ..report("a") }]);
        assert_eq!((figures.label_exact, figures.label_wrong), (Some(exact), Some(wrong)), "{label}");
    }
}

#[test]
fn a_successor_inherits_the_earliest_announcement_of_a_chain() {
    let first = ReportedIncident { detected_at: at(605), ..merged("a", "b") };
    let figures = figures(&[known()], &[first, report("c"), merged("b", "c")]);
    assert_eq!(
        (figures.found, figures.other, figures.merged, figures.median_delay_min),
        (1, 0, 2, Some(5.0))
    );
}

#[test]
fn faulty_merges_hide_no_alarm() {
    let reports = [merged("a", "b"), merged("b", "a"), merged("c", "c"), merged("d", "nowhere")];
    let figures = figures(&[], &reports);
    assert_eq!((figures.false_alarms, figures.merged), (3, 1));
}

#[test]
fn calibration_sets_each_first_confidence_against_whether_it_was_real() {
    let sure = |confidence, report| ReportedIncident { confidence: Some(confidence), ..report };
    let far = || ReportedIncident { bounds: square(9000.0), ..report("far") };
    let reports =
        [sure(1.0, report("a")), sure(0.9, merged("b", "a")), sure(0.5, report("again")), sure(0.5, far())];
    let calibration = figures(&[known()], &reports).calibration.unwrap();
    let bins: Vec<_> =
        calibration.bins.iter().map(|it| (it.from, it.announcements, it.real, it.confidence)).collect();
    assert_eq!(bins, [(0.5, 2, 1, 0.5), (0.9, 2, 2, 0.95)]);
    assert_eq!(
        (calibration.expected_error, calibration.brier, calibration.constant_brier),
        (0.025, 0.1275, 0.1875)
    );
    assert_eq!(figures(&[known()], &[far()]).calibration, None);
}
