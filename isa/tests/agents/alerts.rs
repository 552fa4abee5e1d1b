use std::sync::Arc;

use roundtable_isa::{Agent, Events, Knowledge};
use roundtable_ontology::{
    Alert, AlertCode, AlertKind, AlertReference, AlertStatus, Area, Bounds, Certainty, Hazard, LabelId,
    Metres, NoData, Observation, RtData, Severity, Span, Timestamp, Urgency,
};

use crate::bench::{Bench, at, place};

fn agent(knowledge: &Arc<Knowledge>) -> Box<dyn Agent> {
    let entry = |text: &str, label| (text.to_owned(), knowledge.labels.id(label).unwrap());
    let words = [entry("flood*", "flood"), entry("snow", "snow"), entry("test", "not_incident")];
    let events = Events::new(&words, &[entry("SAME=EQW", "quake")], LabelId::INCIDENT).unwrap();
    let monitored = Bounds::from(place(0.0, 0.0)).padded(Metres(10e3));
    roundtable_isa::alerts(knowledge, &Arc::new(events), Some(monitored), "us@example.org")
}

fn bench(alerts: impl IntoIterator<Item = Alert>) -> Bench {
    let mut bench = Bench::new(agent, &[], &[]);
    alerts.into_iter().for_each(|alert| give(&mut bench, alert));
    bench
}

fn give(bench: &mut Bench, alert: Alert) {
    bench.agent.observe(Observation::Alert(Box::new(alert)));
}

/// A yellow flood warning until 18:00, for 20 km around the middle of the world.
fn forecast(identifier: &str, hour: f64) -> Alert {
    let hazard = Hazard {
        events: vec!["Flood Warning".into()],
        severity: Some(Severity::Moderate),
        urgency: Some(Urgency::Immediate),
        certainty: Some(Certainty::Likely),
        expires: Some(at(0, 18.0)),
        areas: vec![Area::circle(place(0.0, 0.0), Metres(20e3)).unwrap()],
        ..Hazard::default()
    };
    Alert {
        sent: at(0, hour),
        sender: "met@example.org".into(),
        identifier: identifier.into(),
        status: AlertStatus::Actual,
        kind: AlertKind::Alert,
        references: Vec::new(),
        hazards: vec![hazard],
        is_summary: false,
        infos: 1,
        areas: 1,
    }
}

fn with(mut alert: Alert, change: impl FnOnce(&mut Hazard)) -> Alert {
    change(&mut alert.hazards[0]);
    alert
}

fn sighting(identifier: &str, hour: f64) -> Alert {
    with(forecast(identifier, hour), |it| {
        (it.severity, it.certainty) = (Some(Severity::Extreme), Some(Certainty::Observed));
    })
}

fn after(earlier: &str, kind: AlertKind, alert: Alert) -> Alert {
    let reference =
        AlertReference { sender: Some(alert.sender.clone()), identifier: earlier.into(), sent: None };
    Alert { kind, references: vec![reference], ..alert }
}

fn cancel(earlier: &str, hour: f64) -> Alert {
    after(earlier, AlertKind::Cancel, Alert { hazards: Vec::new(), ..forecast("cancel", hour) })
}

/// The evidence that a table gets for a label if it opens at this hour, in tenths.
fn weight(alerts: impl IntoIterator<Item = Alert>, hour: f64, label: &str) -> i32 {
    let mut bench = bench(alerts);
    bench.reports(at(0, hour));
    let reports = bench.ask(place(1.0, 1.0), 1.0, at(0, hour - 1.0)).unwrap_or_default();
    (bench.evidence(&reports, label) * 10.0).round() as i32
}

fn flood(alerts: impl IntoIterator<Item = Alert>, hour: f64) -> i32 {
    weight(alerts, hour, "flood")
}

#[test]
fn a_forecast_raises_nothing_and_speaks_only_for_its_label_in_its_area() {
    let mut bench = bench([forecast("a", 10.0)]);
    assert_eq!(bench.reports(at(0, 12.0)), []);
    assert_eq!(bench.ask(place(19.0, 19.0), 1.0, at(0, 11.0)), Err(NoData::Silent));
    assert_eq!((flood([forecast("a", 10.0)], 12.0), weight([forecast("a", 10.0)], 12.0, "snow")), (16, 0));
}

#[test]
fn warnings_of_one_event_do_not_add_up() {
    let orange = with(forecast("c", 10.0), |it| it.severity = Some(Severity::Severe));
    assert_eq!(flood([forecast("a", 9.0), forecast("a", 9.0), forecast("b", 9.0), orange], 12.0), 21);
}

#[test]
fn it_counts_from_its_onset_until_it_expires() {
    let later = || [with(forecast("a", 10.0), |it| it.onset = Some(at(0, 14.0)))];
    assert_eq!([13.0, 15.0, 18.5].map(|hour| flood(later(), hour)), [0, 16, 0]);
    let endless = || [with(forecast("a", 10.0), |it| it.expires = None)];
    assert_eq!([15.9, 16.5].map(|hour| flood(endless(), hour)), [16, 0]);

    let mut bench = bench(later());
    bench.reports(at(0, 13.0));
    assert!(bench.ask(place(0.0, 0.0), 1.0, at(0, 12.0)).is_err());
    let told = bench.reports(at(0, 15.0));
    assert!(!told.is_empty() && told.iter().all(|report| report.generated_at == at(0, 14.0)));
}

#[test]
fn an_update_a_cancellation_or_an_all_clear_ends_it_whichever_comes_first() {
    let clear = || with(forecast("b", 11.0), |it| it.is_all_clear = true);
    let snow = |identifier| with(forecast(identifier, 11.0), |it| it.events = vec!["Snow".into()]);
    let update = after("a", AlertKind::Update, snow("b"));
    assert_eq!(weight([forecast("a", 10.0), update.clone()], 11.1, "snow"), 16);
    for end in [cancel("a", 11.0), after("a", AlertKind::Update, clear()), update, snow("a")] {
        assert_eq!(flood([forecast("a", 10.0), end.clone(), forecast("a", 10.0)], 11.1), 0, "{end:?}");
        assert_eq!(flood([end.clone(), forecast("a", 10.0)], 11.1), 0, "{end:?}");
    }
    assert_eq!(flood([forecast("a", 10.0), clear()], 11.1), 0);
}

#[test]
fn no_other_message_ends_it() {
    let stranger = |alert| Alert { sender: "other@example.org".into(), ..alert };
    let others = [
        cancel("z", 11.0),
        after("a", AlertKind::Cancel, stranger(forecast("b", 11.0))),
        stranger(with(forecast("b", 11.0), |it| it.is_all_clear = true)),
        with(forecast("b", 11.0), |it| (it.is_all_clear, it.events) = (true, vec!["Snow".into()])),
        Alert { status: AlertStatus::Test, ..cancel("a", 11.0) },
        Alert { kind: AlertKind::Ack, ..cancel("a", 11.0) },
    ];
    for other in others {
        assert_eq!(flood([forecast("a", 10.0), other.clone()], 12.0), 16, "{other:?}");
    }
}

#[test]
fn what_is_not_in_earnest_or_is_our_own_is_set_aside() {
    use AlertStatus::{Draft, Exercise, System, Test};
    let unreal = [Test, Exercise, Draft, System].map(|status| Alert { status, ..sighting("a", 10.0) });
    let others = [
        Alert { sender: "us@example.org".into(), ..sighting("b", 10.0) },
        with(sighting("c", 10.0), |it| (it.events, it.headline) = (Vec::new(), Some("Siren test".into()))),
        with(sighting("d", 10.0), |it| it.areas.clear()),
    ];
    let mut bench = bench(unreal.into_iter().chain(others));
    assert_eq!(bench.reports(at(0, 11.0)), []);
    assert!(bench.ask(place(0.0, 0.0), 1.0, at(0, 10.0)).is_err());
    assert_eq!(bench.agent.health().set_aside.into_values().collect::<Vec<_>>(), [1, 1, 1, 4]);
}

#[test]
fn a_code_outranks_the_name_and_a_whole_message_its_summary() {
    let code = AlertCode { scheme: "same".into(), value: "EQW".into() };
    let whole = with(forecast("a", 10.0), |it| it.event_codes = vec![code]);
    let summary = Alert { is_summary: true, sender: "index".into(), ..forecast("a", 10.0) };
    for both in [[whole.clone(), summary.clone()], [summary, whole]] {
        assert_eq!((weight(both.clone(), 12.0, "quake"), flood(both, 12.0)), (16, 0));
    }
}

#[test]
fn a_sighting_is_raised_as_one_matter_for_as_long_as_it_holds() {
    let mut bench = bench([sighting("a", 10.0), after("a", AlertKind::Update, sighting("b", 10.5))]);
    give(&mut bench, cancel("b", 11.0));
    let raised = bench.reports(at(0, 20.0));
    assert!(raised.len() > 10 && raised.iter().all(|it| it.id == raised[0].id && it.table.is_none()));
    assert!(raised.iter().all(|it| (at(0, 10.0)..=at(0, 11.0)).contains(&it.generated_at)));
    assert_eq!(bench.agent.next_deadline(), None);
}

#[test]
fn a_sighting_outside_the_monitored_area_is_not_raised() {
    let far = with(sighting("a", 10.0), |it| it.areas = vec![Area::point(place(100.0, 0.0))]);
    assert_eq!(bench([far]).reports(at(0, 11.0)), []);
}

#[test]
fn an_old_alert_counts_if_it_is_still_in_force() {
    let mut bench = bench([]);
    bench.reports(at(0, 17.0));
    give(&mut bench, with(sighting("over", 1.0), |it| it.expires = Some(at(0, 16.0))));
    give(&mut bench, sighting("a", 2.0));
    let raised = bench.reports(at(0, 17.01));
    assert!(raised.len() == 1 && raised[0].id.contains("/a/") && raised[0].interval.start() == at(0, 2.0));
}

#[test]
fn weeks_of_calm_are_no_gap() {
    let mut bench = bench((0..9).map(|hour| forecast(&hour.to_string(), f64::from(hour))));
    bench.reports(at(60, 0.0));
    let health = bench.agent.health();
    assert!(
        health.gaps.is_empty() && health.ready_at.is_some() && health.stale_after > Some(Span::days(365))
    );
}

#[test]
fn neither_a_snapshot_nor_the_steps_of_time_change_what_it_says() {
    let run = |step: Span, is_restored: bool| -> Vec<RtData> {
        let mut bench = bench([cancel("late", 9.5), forecast("a", 9.6), sighting("b", 10.0)]);
        let mut said = bench.reports(at(0, 10.2));
        if is_restored {
            let snapshot = bench.agent.snapshot();
            bench.agent = agent(&bench.knowledge);
            bench.agent.restore(&snapshot).unwrap();
            assert!(roundtable_isa::levels(&bench.knowledge).restore(&snapshot).is_err());
        }
        give(&mut bench, sighting("late", 9.0));
        said.extend(bench.ask(place(0.0, 0.0), 22.0, at(0, 9.0)).unwrap());
        let times = std::iter::successors(Some(at(0, 11.0)), |&time: &Timestamp| Some(time + step));
        said.extend(times.take_while(|&time| time <= at(0, 20.0)).flat_map(|time| bench.reports(time)));
        said
    };
    assert_eq!(run(Span::minutes(1), false), run(Span::hours(3), true));
}
