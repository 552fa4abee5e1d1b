//! What only a live agent meets: restarts, records that come late, and a provider's limits.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use roundtable_isa::{Agent, Disclosure, Knowledge, RestoreError};
use roundtable_ontology::{
    Area, Downward, LabelId, LabelTree, Metres, NoData, Observation, Point, Position, Post, Query, Reading,
    RtData, Span, TableId, Timestamp,
};

use crate::bench::{Bench, Noise, at, knowledge, place};

type Build = fn(&Arc<Knowledge>) -> Box<dyn Agent>;

/// Every feed has something wrong from 10 to 12 on this day.
const DAY: i64 = 9;

fn is_trouble(time: Timestamp) -> bool {
    (at(DAY, 10.0)..at(DAY, 12.0)).contains(&time)
}

fn times(step: Span) -> impl Iterator<Item = Timestamp> {
    std::iter::successors(Some(at(0, 0.0)), move |&time| Some(time + step))
        .take_while(|&time| time < at(DAY, 13.0))
}

fn towers() -> Vec<Point> {
    (0..12).map(|n| place(f64::from(n % 4), f64::from(n / 4))).collect()
}

fn series(step: Span, value: impl Fn(usize, Timestamp) -> f64) -> Vec<Observation> {
    let mut noise = Noise(1);
    let all = times(step).flat_map(|time| (0..12).map(move |sensor| (time, sensor)));
    let reading = |(time, sensor): (Timestamp, usize)| {
        let value = (value(sensor, time) * (1.0 + 0.1 * noise.next())).round();
        Observation::Reading(Reading { time, sensor: sensor.to_string().into(), value })
    };
    all.map(reading).collect()
}

fn load() -> Vec<Observation> {
    series(
        Span::hours(1),
        |tower, time| if is_trouble(time) && [0, 1, 4].contains(&tower) { 1500.0 } else { 300.0 },
    )
}

fn water() -> Vec<Observation> {
    series(Span::hours(1), |_, time| if is_trouble(time) { 900.0 } else { 200.0 })
}

/// Six buses that go to and fro on two kilometres from 9 to 13, at 15 km/h or in trouble at 3.
fn buses() -> Vec<Observation> {
    let (mut noise, mut done, mut records) = (Noise(2), [0.0, 0.6, 1.3, 2.0, 2.6, 3.3], Vec::new());
    for time in
        times(Span::minutes(1)).filter(|&time| (9.0..13.0).contains(&((time - at(0, 0.0)).as_hours() % 24.0)))
    {
        for (bus, done) in done.iter_mut().enumerate() {
            *done += if is_trouble(time) { 0.05 } else { 0.25 } * (1.0 + 0.3 * noise.next());
            let (vehicle, point) = (format!("bus {bus}").into(), place((*done % 4.0 - 2.0_f64).abs(), 0.0));
            records.push(Observation::Position(Position {
                time,
                vehicle,
                line: None,
                point,
                delay_s: None,
                speed_mps: None,
                trip: None,
            }));
        }
    }
    records
}

fn post(time: Timestamp, number: usize, text: &str, point: Point) -> Observation {
    let (id, author) = (number.to_string().into(), format!("author {number}").into());
    Observation::Post(Post {
        time,
        id,
        author,
        text: text.into(),
        point: Some(point),
        radius: Metres(0.0),
        hearsay: None,
    })
}

fn talk() -> Vec<Observation> {
    let mut noise = Noise(3);
    let say = |(number, time)| match is_trouble(time) {
        true => post(time, number, "the street is flooded", place(0.0, 0.0)),
        false => post(time, number, "lunch with friends", place(noise.next(), noise.next())),
    };
    times(Span::minutes(5)).enumerate().skip(7 * 288).map(say).collect()
}

fn feeds() -> [(Build, Vec<Observation>); 4] {
    [
        (roundtable_isa::cellular, load()),
        (roundtable_isa::levels, water()),
        (roundtable_isa::transit, buses()),
        (roundtable_isa::posts, talk()),
    ]
}

fn fed(build: Build, records: &[Observation]) -> Bench {
    let mut bench = Bench::new(build, &towers(), &[]);
    records.iter().for_each(|record| bench.agent.observe(record.clone()));
    bench
}

fn restored(bench: &Bench, build: Build, change: impl FnOnce(&mut Knowledge)) -> Result<Bench, RestoreError> {
    let mut changed = knowledge(bench.knowledge.sensors.clone(), &[]);
    change(&mut changed);
    let mut next = Bench::knowing(build, changed);
    next.agent.restore(&bench.agent.snapshot()).map(|()| next)
}

fn split(records: &[Observation], time: Timestamp) -> (&[Observation], &[Observation]) {
    records.split_at(records.partition_point(|record| record.time() < time))
}

fn in_trouble(reports: &[RtData]) -> usize {
    reports.iter().filter(|report| is_trouble(report.interval.start())).count()
}

#[test]
fn an_agent_that_is_interrupted_anywhere_reports_the_same() {
    for (build, records) in feeds() {
        let mut whole = fed(build, &records);
        let expected = whole.reports(at(DAY, 14.0));
        assert!(in_trouble(&expected) > 0);

        let (mut bench, mut reports) = (fed(build, &[]), Vec::new());
        for (index, record) in records.iter().enumerate() {
            if index % if is_trouble(record.time()) { 11 } else { 401 } == 1 {
                reports.extend(bench.reports(Timestamp::MIN));
                bench = restored(&bench, build, |_| {}).unwrap();
            }
            bench.agent.observe(record.clone());
        }
        reports.extend(bench.reports(at(DAY, 14.0)));
        assert_eq!(reports, expected);
        assert_eq!(bench.agent.health(), whole.agent.health());
        assert_eq!(
            bench.ask(place(0.0, 0.0), 2.0, at(DAY, 9.0)),
            whole.ask(place(0.0, 0.0), 2.0, at(DAY, 9.0))
        );
    }
}

/// With `ROUNDTABLE_KEEP_FORMAT=N`, today's snapshots become the fixtures of a new format.
#[test]
fn the_snapshots_of_every_released_format_are_restored() {
    let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots");
    for ((build, records), kind) in feeds().into_iter().zip(["cellular", "levels", "transit", "posts"]) {
        let ((before, after), name) = (split(&records, at(DAY, 10.5)), format!("{kind}.cbor.gz"));
        if let Ok(format) = std::env::var("ROUNDTABLE_KEEP_FORMAT") {
            fs::create_dir_all(formats.join(&format)).unwrap();
            let file = File::create_new(formats.join(format).join(&name)).unwrap();
            GzEncoder::new(file, Compression::best())
                .write_all(&fed(build, before).agent.snapshot())
                .unwrap();
        }
        let stored: Vec<_> =
            fs::read_dir(&formats).unwrap().map(|it| it.unwrap().path().join(&name)).collect();
        assert!(!stored.is_empty());
        for path in stored {
            let (mut bench, mut snapshot) = (fed(build, &[]), Vec::new());
            GzDecoder::new(File::open(&path).unwrap()).read_to_end(&mut snapshot).unwrap();
            assert_eq!(bench.agent.restore(&snapshot), Ok(()), "{path:?}");
            assert!(bench.agent.health().ready_at.is_some(), "{path:?}");
            after.iter().for_each(|record| bench.agent.observe(record.clone()));
            assert!(in_trouble(&bench.reports(at(DAY, 14.0))) > 0, "{path:?}");
        }
    }
}

#[test]
fn baselines_outlive_new_signatures_labels_and_positions() {
    for (build, records) in feeds() {
        let (before, after) = split(&records, at(DAY, 10.0));
        let mut bench = restored(&fed(build, before), build, |known| {
            known.labels.add("protest", LabelId::INCIDENT).unwrap();
            known.signatures.push(known.signatures[2].clone());
            known.signatures[1].cellular.clear();
            known.sensors[0].area = Area::point(place(-0.5, 0.0));
        })
        .unwrap();
        assert!(bench.agent.health().coverage.is_empty(), "findings are of the old leaves");
        after.iter().for_each(|record| bench.agent.observe(record.clone()));
        let reports = bench.reports(at(DAY, 14.0));
        assert!(in_trouble(&reports) > 0);
        let mut moved = reports.iter().filter(|report| report.measurement.sensor.as_deref() == Some("0"));
        assert!(moved.all(|report| report.area.contains(place(-0.9, 0.0))));
    }
}

#[test]
fn a_snapshot_that_means_something_else_is_refused() {
    let bench = fed(roundtable_isa::posts, &talk());
    let refusal = |build: Build, change: fn(&mut Knowledge)| restored(&bench, build, change).err();
    assert_eq!(refusal(roundtable_isa::transit, |_| {}), Some(RestoreError::Changed("the kind of source")));
    assert!(refusal(roundtable_isa::posts, |known| known.settings.cell_m = Metres(100.0)).is_some());
    let smallest_tree = |known: &mut Knowledge| {
        (known.labels, known.signatures) = (LabelTree::default(), vec![Default::default()])
    };
    assert_eq!(refusal(roundtable_isa::posts, smallest_tree), None);
    let snapshot = bench.agent.snapshot();
    let cut = fed(roundtable_isa::posts, &[]).agent.restore(&snapshot[..snapshot.len() / 2]);
    assert!(matches!(cut, Err(RestoreError::Damaged(_))));
}

#[test]
fn readings_that_come_after_their_interval_are_judged_as_in_a_replay() {
    let records = load();
    let expected = fed(roundtable_isa::cellular, &records).reports(at(DAY, 14.0));
    let (before, live) = split(&records, at(DAY, 6.0));
    // By the hour, 20 seconds or more than an interval late; then all of the trouble at once.
    for (readings, delay) in [(12, Span::seconds(20)), (12, Span::minutes(70)), (36, Span::minutes(4))] {
        let mut bench = fed(roundtable_isa::cellular, before);
        for delivery in live.chunks(readings) {
            bench.agent.advance(delivery[delivery.len() - 1].time() + Span::hours(1) + delay);
            delivery.iter().for_each(|record| bench.agent.observe(record.clone()));
        }
        assert_eq!(bench.reports(at(DAY, 15.0)), expected, "{delay}");
    }

    let mut bench = fed(roundtable_isa::cellular, before);
    for (index, half) in live.chunks(6).enumerate() {
        bench.agent.advance(half[0].time() + Span::hours(1) + Span::seconds([20, 240][index % 2]));
        half.iter().for_each(|record| bench.agent.observe(record.clone()));
    }
    assert_eq!(in_trouble(&bench.reports(at(DAY, 15.0))), in_trouble(&expected));
}

#[test]
fn vehicles_and_posts_count_when_they_come_late_and_out_of_order() {
    for (build, records) in feeds().into_iter().skip(2) {
        let (before, live) = split(&records, at(DAY, 9.0));
        let (mut bench, mut noise) = (fed(build, before), Noise(4));
        let mut arrivals: Vec<_> = live
            .iter()
            .map(|record| (record.time() + Span::seconds(90) * noise.next().abs(), record))
            .collect();
        arrivals.sort_by_key(|&(time, _)| time);
        for (time, record) in arrivals {
            bench.agent.advance(time);
            bench.agent.observe(record.clone());
        }
        let on_time = in_trouble(&fed(build, &records).reports(at(DAY, 14.0)));
        assert!(in_trouble(&bench.reports(at(DAY, 14.0))) * 10 >= on_time * 7);
        // Only a position that a later one of its vehicle has overtaken is of no use.
        assert!(bench.agent.health().set_aside.get("late").is_none_or(|&late| late * 10 < live.len() as u64));
    }
}

#[test]
fn old_records_warm_a_fresh_agent_and_raise_nothing() {
    for (build, records) in feeds() {
        let (mut bench, mut now) = (fed(build, &[]), at(DAY + 7, 0.0));
        for delivery in records.chunks(100) {
            now = now + Span::seconds(1);
            bench.agent.advance(now);
            delivery.iter().for_each(|record| bench.agent.observe(record.clone()));
        }
        assert_eq!(bench.reports(now + Span::hours(1)), []);
        assert!(!bench.agent.health().set_aside.contains_key("late"));
        let asked = |bench: &mut Bench| {
            let answers = bench.ask(place(0.0, 0.0), 2.0, at(DAY, 9.0)).unwrap();
            answers.into_iter().filter(|answer| answer.generated_at <= at(DAY, 12.0)).collect::<Vec<_>>()
        };
        let mut on_time = fed(build, &records);
        on_time.agent.advance(at(DAY, 14.0));
        assert_eq!(asked(&mut bench), asked(&mut on_time));
    }
}

#[test]
fn dropped_queries_get_no_more_answers() {
    let records = load();
    let (before, after) = split(&records, at(DAY, 0.0));
    let mut bench = fed(roundtable_isa::cellular, before);
    let (table, area) = (TableId::new("old"), Area::point(place(0.0, 0.0)));
    bench.agent.handle(&Downward::Query(Query { serial: 50, table, area, start: at(0, 0.0) }));
    bench.agent.drop_queries();
    after.iter().for_each(|record| bench.agent.observe(record.clone()));
    assert!(bench.reports(at(DAY, 14.0)).iter().all(|report| report.table.is_none()));
    assert!(
        bench.ask(place(0.0, 0.0), 1.0, at(DAY, 0.0)).is_ok(),
        "serial 1 is the last that it has answered"
    );
}

fn limited(build: Build, side: f64, count: u32, records: &[Observation]) -> Bench {
    let mut bench = fed(build, &[]);
    bench.agent.limit(Disclosure::new(Metres(side), count, |name| format!("alias {name}").into()));
    records.iter().for_each(|record| bench.agent.observe(record.clone()));
    bench
}

#[test]
fn no_query_finds_a_site_within_its_coarse_cell() {
    let mut bench = limited(roundtable_isa::cellular, 4000.0, 0, &load());
    let anomalies = bench.reports(at(DAY, 14.0));
    assert!(in_trouble(&anomalies) > 0);
    assert!(anomalies.iter().all(|report| report.area.area_km2() >= 16.0 && report.id.starts_with("alias")));
    let coverage = bench.agent.health().coverage;
    assert!(coverage.len() <= 4 && coverage.iter().all(|area| area.area_km2() >= 16.0));

    let centre = anomalies[0].area.centre();
    let answers = [(-1.9, -1.9), (0.0, 0.0), (1.9, 1.9)].map(|(east, north)| {
        bench.agent.handle(&Downward::Cancel(TableId::new("t")));
        bench.ask(centre.offset(Metres(east * 1e3), Metres(north * 1e3)), 0.01, at(DAY, 9.0)).unwrap()
    });
    assert!(answers[0] == answers[1] && answers[1] == answers[2]);
}

#[test]
fn nothing_shows_of_fewer_than_the_smallest_count() {
    let crowd = |texts: &[(usize, &str)]| {
        let texts = texts.iter().flat_map(|&(count, text)| std::iter::repeat_n(text, count));
        let posts: Vec<_> =
            texts.enumerate().map(|(number, text)| post(at(0, 0.0), number, text, place(0.0, 0.0))).collect();
        let mut bench = limited(roundtable_isa::posts, 0.0, 5, &posts);
        (bench.reports(at(0, 0.25)), bench.ask(place(0.0, 0.0), 1.0, at(0, 0.0)), bench.agent.health())
    };
    let (few, many) = (crowd(&[(4, "earthquake")]), crowd(&[(5, "earthquake")]));
    assert_eq!((few.0, few.1, few.2.coverage), (Vec::new(), Err(NoData::Learning), Vec::new()));
    assert!(few.2.withheld > 0 && !many.0.is_empty());
    let mixed = crowd(&[(5, "earthquake"), (2, "flood"), (1, "lunch")]);
    assert_eq!((mixed.0, mixed.1), (many.0, many.1));

    let mut towers = limited(roundtable_isa::cellular, 0.0, 1000, &load());
    let answers = towers.ask(place(0.0, 0.0), 9.0, at(DAY, 0.0)).unwrap();
    assert_eq!((answers.len(), in_trouble(&answers)), (6, 6));
    assert_eq!(limited(roundtable_isa::transit, 0.0, 7, &buses()).reports(at(DAY, 14.0)), []);
}

#[test]
fn a_clerk_whose_agent_has_run_ahead_says_what_the_whole_agent_says() {
    let query = |serial, km: f64| {
        let (table, area) = (TableId::new("t"), Area::circle(place(0.0, 0.0), Metres(km * 1e3)).unwrap());
        Downward::Query(Query { serial, table, area, start: at(DAY, 8.0) })
    };
    let cancel = Downward::Cancel(TableId::new("t"));
    let questions = [(10.25, query(1, 0.4)), (11.0, query(2, 3.0)), (12.5, cancel)];
    for (build, records) in feeds() {
        let (mut whole, mut ahead) = (fed(build, &[]), fed(build, &[]));
        let mut clerk = ahead.agent.detach_clerk().unwrap();
        assert!(ahead.agent.detach_clerk().is_none());
        let ends: Vec<_> = times(Span::minutes(15)).chain([at(DAY, 14.0)]).collect();
        let rounds = ends.array_windows().map(|&[start, end]| (end, split(split(&records, end).0, start).1));
        let play = |bench: &mut Bench, end, records: &[Observation]| {
            records.iter().for_each(|record| bench.agent.observe(record.clone()));
            bench.agent.advance(end);
            bench.agent.take_notes()
        };
        let notes: Vec<_> = rounds.clone().map(|(end, records)| play(&mut ahead, end, records)).collect();

        for ((end, records), notes) in rounds.zip(notes) {
            assert!(play(&mut whole, end, records).is_empty());
            clerk.advance(notes, end);
            for (_, question) in questions.iter().filter(|&&(hour, _)| at(DAY, hour) == end) {
                whole.agent.handle(question);
                clerk.handle(question);
            }
            assert_eq!(std::iter::from_fn(|| clerk.poll_message()).collect::<Vec<_>>(), whole.messages());
        }
        let health = whole.agent.health();
        assert!(health.anomalies > 0 && health.answers > 0);
        assert_eq!(clerk.complete(ahead.agent.health()), health);
    }
}

#[test]
fn readings_that_come_early_are_judged_the_same_however_often_time_is_advanced() {
    let early = |mut record: Observation| {
        if let Observation::Reading(reading) = &mut record
            && reading.time >= at(DAY, 11.0)
        {
            reading.time = reading.time - Span::minutes(10);
        }
        record
    };
    let records: Vec<_> = load().into_iter().map(early).collect();
    let mut often = fed(roundtable_isa::cellular, &[]);
    for record in &records {
        often.agent.advance(record.time());
        often.agent.observe(record.clone());
    }
    let expected = often.reports(at(DAY, 14.0));
    assert!(expected.iter().any(|report| report.interval.end() == Some(at(DAY, 11.0) - Span::minutes(10))));
    assert_eq!(fed(roundtable_isa::cellular, &records).reports(at(DAY, 14.0)), expected);
}
