//! What a user of simulated cities can rely on.

#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};

use roundtable_ontology::{Bounds, Interval, Metres, Point, Reading, Span, Timestamp};
use roundtable_sim::score::KnownIncident;
use roundtable_sim::{City, CitySettings, Date, Nation, Staged};

fn small() -> CitySettings {
    CitySettings {
        size_km: 6.0,
        towers: 30,
        bus_lines: 2,
        vehicles: 10,
        posts_per_day: 1000,
        quiet_days: 1,
        incident_days: 2,
        ..CitySettings::default()
    }
}

fn city(settings: CitySettings) -> City {
    City::new(settings).unwrap()
}

fn total(readings: impl Iterator<Item = Reading>, during: Interval) -> f64 {
    readings.filter(|reading| during.contains(reading.time)).map(|reading| reading.value).sum()
}

#[test]
fn the_seed_alone_decides_the_data_on_any_thread() {
    let (a, b, other) = (city(small()), city(small()), city(CitySettings { seed: 99, ..small() }));
    let positions = b.positions();
    assert!(a.positions().eq(std::thread::spawn(|| positions.collect::<Vec<_>>()).join().unwrap()));
    assert!(a.cellular().eq(b.cellular()) && a.levels().eq(b.levels()) && a.posts().eq(b.posts()));
    assert_eq!((a.truth(), a.sensors()), (b.truth(), b.sensors()));
    assert!(a.cellular().ne(other.cellular()) && a.truth() != other.truth());
}

#[test]
fn varied_cities_give_ordered_records_within_their_period_and_place() {
    for seed in 0..10 {
        let city = city(CitySettings {
            quiet_days: 0,
            incident_days: 1,
            nuisances: false,
            ..CitySettings::varied(seed)
        });
        let in_order =
            |times: Vec<Timestamp>| times.is_sorted() && times.iter().all(|&it| city.period().contains(it));
        assert!(in_order(city.cellular().map(|it| it.time).collect()));
        assert!(in_order(city.levels().map(|it| it.time).collect()));
        assert!(in_order(city.positions().map(|it| it.time).collect()));
        assert!(in_order(city.posts().map(|it| it.time).collect()));
        let CitySettings { centre, size_km, .. } = *city.settings();
        let mut points = city.positions().map(|it| it.point).chain(city.posts().filter_map(|it| it.point));
        assert!(points.all(|point| centre.distance(point) < Metres(size_km * 1000.0)), "seed {seed}");
    }
}

#[test]
fn ten_varied_cities_cover_the_awkward_places_and_dates() {
    let cities: Vec<_> = (0..10).map(|seed| city(CitySettings::varied(seed))).collect();
    let has_cell =
        |city: &City, is: fn(Point) -> bool| city.cells().iter().any(|cell| is(cell.area.centre()));
    let odd_hours = |city: &City| (city.truth().scored_to - city.period().start()).as_hours() % 24.0;
    assert!(
        cities.iter().any(|it| has_cell(it, |at| at.lon() > 179.0) && has_cell(it, |at| at.lon() < -179.0))
    );
    assert!(cities.iter().any(|it| has_cell(it, |at| at.lat() < -30.0)));
    assert!([1.0, 23.0].iter().all(|&hours| cities.iter().any(|it| odd_hours(it) == hours)));
}

#[test]
fn the_default_city_shows_a_match_an_accident_and_a_flood_with_a_jam_beside_it() {
    let incidents = city(CitySettings::default()).truth().incidents;
    let all = |label| incidents.iter().filter(move |incident| incident.label == label);
    let follows = |jam: &KnownIncident, flood: &KnownIncident| {
        flood.interval.contains(jam.interval.start())
            && flood.bounds.padded(Metres(2000.0)).intersects(&jam.bounds)
    };
    assert!(all("football").count() > 0 && all("traffic_accident").count() > 0);
    assert!(all("flood").any(|flood| all("congestion").any(|jam| follows(jam, flood))));
}

#[test]
fn a_long_run_has_every_kind_of_incident_each_visible_and_few_wide() {
    let truth = city(CitySettings { incident_days: 1500, ..CitySettings::default() }).truth();
    let labels: BTreeSet<_> = truth.incidents.iter().map(|incident| &incident.label).collect();
    assert_eq!(labels.len(), 15);
    for incident in &truth.incidents {
        assert!(!incident.visible_to.is_empty());
        assert!(
            truth.scored_from <= incident.interval.start()
                && incident.interval.end() <= Some(truth.scored_to)
        );
    }
    let wide = truth.incidents.iter().filter(|incident| incident.bounds.area_km2() > 40.0);
    assert!(wide.count() * 20 < truth.incidents.len());
}

#[test]
fn an_incident_shows_in_every_feed_that_the_truth_names() {
    let settings =
        CitySettings { quiet_days: 0, incident_days: 10, nuisances: false, bus_speeds: true, ..small() };
    let calm = city(CitySettings { incidents_per_day: 0.0, ..settings.clone() });
    let eventful = city(settings);
    let places: BTreeMap<_, _> = calm.sensors().into_iter().map(|it| (it.name, it.area.centre())).collect();
    let samples = |city: &City, feed: &str| -> Vec<(Timestamp, Point, f64)> {
        let placed = |reading: Reading| (reading.time, places[&reading.sensor], reading.value);
        match feed {
            "cellular" => city.cellular().map(placed).collect(),
            "river" => city.levels().map(placed).collect(),
            // Only moving buses: those that rest at a terminus would drown the others.
            "transit" => city
                .positions()
                .filter_map(|it| Some((it.time, it.point, it.speed_mps.filter(|&mps| mps > 0.0)?)))
                .collect(),
            _ => city.posts().map(|it| (it.time, it.point.unwrap(), 1.0)).collect(),
        }
    };
    for feed in eventful.feeds().into_iter().map(|feed| feed.name()) {
        let both = [&eventful, &calm].map(|city| samples(city, feed));
        let mut incidents = eventful.truth().incidents;
        incidents.retain(|incident| incident.visible_to.contains(&feed.into()));
        assert!(!incidents.is_empty(), "{feed}");
        for KnownIncident { bounds, interval, label, .. } in incidents {
            let near = bounds.padded(Metres(if feed == "cellular" { 250.0 } else { 0.0 }));
            let inside =
                |&&(time, point, _): &&_| interval.contains(time) && near.contains(&Bounds::from(point));
            let [with, without] = both.each_ref().map(|samples| {
                let values: Vec<_> = samples.iter().filter(inside).map(|&(_, _, value)| value).collect();
                values.iter().sum::<f64>() / if feed == "posts" { 1.0 } else { values.len() as f64 }
            });
            assert!((with - without).abs() > 0.1 * without, "{label} in {feed}: {with} against {without}");
        }
    }
}

#[test]
fn the_rhythm_follows_the_local_clock_and_the_holidays() {
    let (timezone, start) = ("Pacific/Auckland".into(), Date::constant(2025, 5, 5));
    let city =
        city(CitySettings { timezone, start, quiet_days: 28, incident_days: 0, nuisances: false, ..small() });
    let load = |day: i64, hour| {
        let from = city.period().start() + Span::days(day) + Span::hours(hour);
        total(city.cellular(), Interval::between(from, from + Span::hours(1)))
    };
    let holiday = i64::from(city.holidays()[0].date.day_of_year() - start.day_of_year());
    let working_day = (holiday + 7) % 28;
    assert!(load(working_day, 15) > 3.0 * load(working_day, 3));
    assert!(load(working_day, 7) > 1.4 * load(holiday, 7));
}

#[test]
fn nuisances_come_only_when_asked_for() {
    let faults = |nuisances| {
        let city =
            city(CitySettings { nuisances, size_km: 20.0, quiet_days: 28, incident_days: 0, ..small() });
        let posts: Vec<_> = city.posts().collect();
        [
            city.positions().any(|position| position.point == Point::wrapping(0.0, 0.0)),
            city.cellular().count() < 30 * 96 * 28,
            city.levels().any(|reading| reading.value > 700.0),
            posts.iter().any(|post| post.text.contains("flood")),
            posts
                .windows(3)
                .any(|it| it.iter().all(|post| (&post.author, &post.text) == (&it[0].author, &it[0].text))),
        ]
    };
    assert_eq!((faults(true), faults(false)), ([true; 5], [false; 5]));
}

#[test]
fn the_smallest_and_noisiest_cities_still_run() {
    let tiny = CitySettings { size_km: 2.0, towers: 1, bus_lines: 1, vehicles: 1, noise: 5.0, ..small() };
    assert!(city(tiny.clone()).positions().all(|position| position.delay_s.is_some_and(f64::is_finite)));
    let bare = city(CitySettings { bus_lines: 0, vehicles: 0, posts_per_day: 0, river: false, ..tiny });
    assert_eq!((bare.positions().count(), bare.posts().count(), bare.levels().count()), (0, 0, 0));
    assert!(bare.truth().incidents.iter().all(|incident| incident.visible_to == ["cellular"]));
}

#[test]
fn all_faulty_settings_are_named_at_once() {
    let faulty =
        CitySettings { size_km: f64::NAN, vehicles: 1, timezone: "Europe/Atlantis".into(), ..small() };
    assert_eq!(
        City::new(faulty).err().unwrap().to_string(),
        "the size in km is NaN, but must be from 2 to 2000\n\
         the number of vehicles on 2 bus lines is 1, but must be from 2 to 500000\n\
         `Europe/Atlantis` is not an IANA time zone such as Europe/Rome"
    );
}

/// A match in the afternoon of the first scored day.
fn a_match(city: &City) -> Staged {
    Staged {
        label: "football".into(),
        place: city.stadium().area.centre(),
        start: city.truth().scored_from + Span::hours(15),
        length: Span::hours(3),
        size: 0.5,
        strength: 1.0,
    }
}

#[test]
fn a_staged_incident_shows_by_its_strength_and_is_in_the_truth() {
    let calm = city(CitySettings { incidents_per_day: 0.0, nuisances: false, ..small() });
    let staged = a_match(&calm);
    let during = Interval::between(staged.start, staged.start + staged.length);
    let tower = calm.cells().into_iter().find(|cell| cell.area.centre() == staged.place).unwrap().name;
    let load = |city: &City| total(city.cellular().filter(|reading| reading.sensor == tower), during);
    let with = |strength| calm.staging(&[Staged { strength, ..staged.clone() }], Timestamp::MIN).unwrap();
    let (strong, faint, unseen) = (with(1.0), with(0.4), with(0.0));

    assert!(load(&strong) > 1.5 * load(&faint) && load(&faint) > 1.3 * load(&calm));
    assert_eq!(load(&unseen), load(&calm));
    let [known] = &strong.truth().incidents[..] else { panic!("not one incident") };
    assert_eq!((known.label.as_str(), known.interval, known.optional), ("football", during, false));
    assert!(known.bounds.contains(&staged.place.into()) && unseen.truth().incidents[0].optional);
}

#[test]
fn random_incidents_make_way_for_staged_ones() {
    let busy = city(CitySettings { incidents_per_day: 20.0, ..small() });
    assert_eq!(busy.staging(&[], Timestamp::MIN).unwrap().truth(), busy.truth());

    let staged = Staged { length: Span::hours(30), ..a_match(&busy) };
    let incidents = busy.staging(std::slice::from_ref(&staged), staged.start).unwrap().truth().incidents;
    let (own, random): (Vec<_>, Vec<_>) =
        incidents.iter().partition(|it| it.interval.end() == Some(staged.start + staged.length));
    assert!(own.len() == 1 && random.len() > 3);
    for other in random {
        assert!(staged.start <= other.interval.start());
        assert!(!other.interval.overlaps(own[0].interval) || !other.bounds.contains(&staged.place.into()));
    }
}

#[test]
fn all_that_cannot_be_staged_is_named() {
    let city = city(small());
    let faulty = [
        Staged { label: "picnic".into(), ..a_match(&city) },
        Staged { strength: f64::NAN, ..a_match(&city) },
        Staged { start: city.period().start(), ..a_match(&city) },
        Staged { length: Span::days(9), ..a_match(&city) },
        Staged { place: Point::wrapping(0.0, 0.0), ..a_match(&city) },
    ];
    let faults = city.staging(&faulty, Timestamp::MIN).err().unwrap().to_string();
    assert_eq!(faults.lines().count(), faulty.len());
    for (fault, cause) in faults.lines().zip(["`picnic`", "strength", "start", "length", "distance"]) {
        assert!(fault.contains(cause), "{fault}");
    }
}

#[test]
fn every_sensor_and_landmark_lies_in_one_district() {
    for city in (0..10).map(|seed| city(CitySettings::varied(seed))) {
        let districts = city.districts();
        assert_eq!(districts.len(), 12);
        let landmarks = city.landmarks().into_iter().map(|it| (it.name, it.area));
        for (name, area) in city.sensors().into_iter().map(|it| (it.name, it.area)).chain(landmarks) {
            let homes = districts.iter().filter(|district| district.area.contains(area.centre()));
            assert_eq!(homes.count(), 1, "{name} in seed {}", city.settings().seed);
        }
    }
}

#[test]
fn a_nations_feeds_are_in_time_order_with_no_name_twice_and_only_from_the_times_asked_for() {
    let nation = Nation::new(5, &small()).unwrap();
    let hour = |hour| nation.period().start() + Span::hours(hour);
    let during = vec![Interval::between(hour(8), hour(9)), Interval::between(hour(32), hour(33))];
    assert_eq!(nation.cells().iter().map(|cell| &cell.name).collect::<BTreeSet<_>>().len(), 5 * 30);

    let positions: Vec<_> = nation.positions(during.clone()).collect();
    assert_eq!(positions.iter().map(|it| &it.vehicle).collect::<BTreeSet<_>>().len(), 5 * 10);
    let posts: Vec<_> = nation.posts(during.clone()).collect();
    assert_eq!(posts.iter().map(|it| &it.id).collect::<BTreeSet<_>>().len(), posts.len());
    let times: [Vec<_>; 3] = [
        nation.cellular(during.clone()).map(|it| it.time).collect(),
        positions.iter().map(|it| it.time).collect(),
        posts.iter().map(|it| it.time).collect(),
    ];
    for times in times {
        let counts: Vec<_> =
            during.iter().map(|it| times.iter().filter(|&&time| it.contains(time)).count()).collect();
        assert!(times.is_sorted() && counts[0] > 0 && counts[1] > 0 && counts[0] + counts[1] == times.len());
    }
    assert!(Nation::new(0, &small()).err().unwrap().to_string().contains("the number of cities is 0"));
}
