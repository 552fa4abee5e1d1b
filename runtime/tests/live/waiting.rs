//! Agents that come, go, lag and repeat themselves.

use roundtable_connectors::protocol::{Down, Up, Vitals};
use roundtable_ontology::{Action, AlarmStatus, Refusal, SourceFault, Span, Timestamp};
use roundtable_runtime::{ServiceError, wall_clock};

use crate::bench::{Bench, DATA_CLOCK, at, expect, progress, run, until};

const IMPATIENT: &str = "[service]\nlateness = '0s'\ndeadline = '1s'\nabsence = '1s'\n";

#[test]
fn a_round_goes_on_without_an_agent_that_hangs_and_takes_it_back_when_it_has_caught_up() {
    run(async {
        let bench = Bench::start(IMPATIENT).await;
        let mut hung = bench.agent("hung", wall_clock()).await;
        bench.until_source("hung", |source| source.awaited).await;
        bench.post("fire", 7.0, wall_clock()).await;
        bench.until_incidents(1).await;
        assert_eq!(bench.until_source("hung", |source| !source.awaited).await.missed_deadlines, 1);

        expect(&mut hung, |message| matches!(message, Down::Query(_)).then_some(())).await;
        hung.send.send(vec![progress(Timestamp::MAX, u64::MAX)]).await.unwrap();
        bench.until_source("hung", |source| source.awaited).await;
        assert!(bench.service.overview().tables_time.unwrap() <= wall_clock(), "its clock is not believed");
    });
}

#[test]
fn an_agent_that_allows_for_lateness_is_waited_for_beside_one_that_does_not() {
    run(async {
        let bench = Bench::start("[service]\ndeadline = '5m'").await;
        let _prompt = bench.agent("prompt", wall_clock()).await;
        bench.until_source("prompt", |source| source.awaited).await;
        let _careful = bench.agent("careful", wall_clock() - Span::seconds(30)).await;
        let _lagging = bench.agent("lagging", wall_clock() - Span::minutes(6)).await;
        bench.until_source("careful", |source| source.awaited).await;
        assert!(!bench.until_source("lagging", |source| source.lag_s.is_some()).await.awaited);
    });
}

#[test]
fn an_agent_that_fails_whenever_it_has_connected_raises_one_alarm() {
    run(async {
        let bench = Bench::start("[service]\nabsence = '2s'").await;
        let connect = || async {
            let mut link = bench.service.connect("cells".into()).await.unwrap();
            link.send.send(vec![Up::Hello { stream: None, kind: None }]).await.unwrap();
            expect(&mut link, |message| matches!(message, Down::Welcome { .. }).then_some(())).await;
        };
        let limit = wall_clock() + Span::minutes(1);
        while bench.alarms().is_empty() && wall_clock() < limit {
            connect().await;
        }
        for _ in 0..20 {
            connect().await;
        }
        let [alarm] = &bench.alarms()[..] else { panic!("{:?}", bench.alarms()) };
        assert_eq!((alarm.status, alarm.revision), (AlarmStatus::Active, 1));
    });
}

#[test]
fn an_agent_that_joins_is_asked_what_is_open() {
    run(async {
        let bench = Bench::start(DATA_CLOCK).await;
        bench.post("fire", 7.0, at(0)).await;
        let fire = bench.until_incidents(1).await.remove(0);
        let mut late = bench.agent("late", at(0)).await;
        let asked =
            expect(
                &mut late,
                |message| if let Down::Query(query) = message { Some(query.table) } else { None },
            );
        assert_eq!(asked.await, fire.id);
    });
}

#[test]
fn a_numbered_report_counts_once_even_across_a_crash() {
    run(async {
        let bench = Bench::start(DATA_CLOCK).await;
        let report =
            |seq: u64| Up::Report { seq: Some(seq), report: bench.evidence("fire", seq as f64, at(1)) };
        let mut link = bench.agent("cells", at(0)).await;
        link.send.send(vec![report(1), report(2), report(2)]).await.unwrap();
        expect(&mut link, |message| (message == Down::Ack(2)).then_some(())).await;

        let after = bench.after_crash(DATA_CLOCK, |_| {}).await;
        let mut link = after.agent("cells", at(0)).await;
        let acked =
            expect(
                &mut link,
                |message| if let Down::Welcome { acked, .. } = message { Some(acked) } else { None },
            );
        assert_eq!(acked.await, 2);
        link.send.send(vec![report(2), report(3)]).await.unwrap();
        after.until_source("cells", |source| source.reports == 1).await;
        assert_eq!(after.service.overview().backlog, 3);
    });
}

#[test]
fn an_agent_that_stays_away_raises_an_alarm_until_it_is_back() {
    run(async {
        let bench = Bench::start(&format!("{IMPATIENT}expect = ['cells']")).await;
        let alarm = until("the alarm", || bench.alarms().pop()).await;
        assert_eq!(alarm.faulty_source.as_deref(), Some("cells"));
        assert!(matches!(bench.service.retire("admin".into(), "cells").await, Err(ServiceError::Refused(_))));

        // That its feed has brought nothing yet is no new fault.
        let link = bench.service.connect("cells".into()).await.unwrap();
        link.send.send(vec![Up::Vitals(Vitals::default())]).await.unwrap();
        until("its end", || {
            bench.alarms().pop().filter(|it| it.id == alarm.id && it.status == AlarmStatus::Cleared)
        })
        .await;
    });
}

#[test]
fn a_feed_is_silent_when_nothing_comes_and_stale_when_only_old_data_does() {
    run(async {
        let bench = Bench::start(DATA_CLOCK).await;
        let link = bench.agent("buses", at(0)).await;
        let vitals = |records, newest| {
            let (newest_record, stale_after) = (Some(at(newest)), Some(Span::minutes(20)));
            Up::Vitals(Vitals { records, newest_record, stale_after, ..Vitals::default() })
        };
        let steps = [
            (0, 1, -600, None),
            (30, 1, -600, Some(SourceFault::Silent)),
            (40, 2, -600, Some(SourceFault::Stale)),
            (50, 3, 50, None),
        ];
        for (minute, records, newest, fault) in steps {
            link.send.send(vec![progress(at(minute), 0)]).await.unwrap();
            until("the time", || bench.service.overview().time.filter(|&time| time > at(minute))).await;
            link.send.send(vec![vitals(records, newest)]).await.unwrap();
            bench.until_source("buses", |source| source.records == records && source.fault == fault).await;
        }
        let [alarm] = &bench.alarms()[..] else { panic!("{:?}", bench.alarms()) };
        assert_eq!(alarm.status, AlarmStatus::Cleared);
    });
}

#[test]
fn a_report_from_the_future_is_refused_with_all_that_came_with_it() {
    run(async {
        let bench = Bench::start("").await;
        let reports =
            [Span::minutes(5), Span::hours(2)].map(|ahead| bench.evidence("fire", 7.0, wall_clock() + ahead));
        let refused = bench.service.report("police".into(), reports.into()).await;
        assert!(
            matches!(refused, Err(ServiceError::Refused(Refusal::Invalid(why))) if why.contains("clock"))
        );
        bench.service.report("press".into(), Vec::new()).await.unwrap();
        bench.until_source("press", |_| true).await;
        assert_eq!(bench.service.overview().backlog, 0);
    });
}

#[test]
fn an_action_does_not_start_the_data_clock() {
    run(async {
        let bench = Bench::start(DATA_CLOCK).await;
        let action = Action::Enrol { citizen: "p1".into(), home: bench.evidence("fire", 7.0, at(0)).area };
        bench.service.act("admin".into(), action, None).await.unwrap();
        bench.service.report("press".into(), Vec::new()).await.unwrap();
        bench.until_source("press", |_| true).await;
        assert_eq!(bench.service.overview().time, None);
    });
}
