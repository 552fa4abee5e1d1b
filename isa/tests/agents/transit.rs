use roundtable_ontology::{NoData, Observation, Point, Position, RtData, Span, TripDelay};

use crate::bench::{Bench, Noise, at, place};

const ROUTE_KM: f64 = 6.0;
const BUSES: usize = 24;

/// Buses that shuttle along a straight road from 8 to 12 at about 20 km/h, and wait four minutes at each end.
struct Line {
    bench: Bench,
    noise: Noise,
}

/// What befalls a bus: given its number, its kilometre and the hour, the factor on its speed.
type Trouble<'a> = &'a dyn Fn(usize, f64, f64) -> f64;

impl Line {
    fn warmed(daily: Trouble<'_>, garble: impl Fn(&mut Position)) -> Self {
        let mut line = Self { bench: Bench::new(roundtable_isa::transit, &[], &[]), noise: Noise(3) };
        (0..10).for_each(|day| drop(line.run(day, daily, &garble)));
        line
    }

    fn run(&mut self, day: i64, trouble: Trouble<'_>, garble: impl Fn(&mut Position)) -> Vec<RtData> {
        // How far each has come on its round trip, the half minutes that it has yet to wait, and its delay.
        let mut buses: Vec<_> =
            (0..BUSES).map(|bus| (2.0 * ROUTE_KM * bus as f64 / BUSES as f64, 0, 0.0)).collect();
        for tick in 0..480 {
            let hour = 8.0 + f64::from(tick) / 120.0;
            for (bus, (done, waiting, delay_s)) in buses.iter_mut().enumerate() {
                let km = |done: f64| ROUTE_KM - (done % (2.0 * ROUTE_KM) - ROUTE_KM).abs();
                if *waiting > 0 {
                    *waiting -= 1;
                } else {
                    let factor = trouble(bus, km(*done), hour) * (1.0 + 0.5 * self.noise.next());
                    let next = *done + factor * 20.0 / 120.0;
                    *waiting = if (next / ROUTE_KM).floor() > (*done / ROUTE_KM).floor() { 8 } else { 0 };
                    (*done, *delay_s) = (next, *delay_s + 30.0 * (1.0 - factor));
                }
                let point = place(km(*done), 0.003 * self.noise.next());
                let vehicle = format!("bus {bus}").into();
                let mut position = Position {
                    time: at(day, hour),
                    vehicle,
                    line: None,
                    point,
                    delay_s: Some(*delay_s),
                    speed_mps: None,
                    trip: None,
                };
                garble(&mut position);
                self.bench.agent.observe(Observation::Position(position));
            }
        }
        self.bench.reports(at(day + 1, 0.0))
    }
}

fn calm(_: usize, _: f64, _: f64) -> f64 {
    1.0
}

fn jam(_: usize, km: f64, hour: f64) -> f64 {
    if (2.5..3.5).contains(&km) && (10.0..10.5).contains(&hour) { 0.2 } else { 1.0 }
}

/// Leaves out the termini, where buses that bunch may raise a weak anomaly now and then.
fn on_the_road(mut anomalies: Vec<RtData>) -> Vec<RtData> {
    anomalies.retain(|anomaly| anomaly.area.centre().distance(place(3.0, 0.0)).0 < 2400.0);
    anomalies
}

fn no_delay(position: &mut Position) {
    position.delay_s = None;
}

#[test]
fn termini_are_no_incident_but_a_jam_is() {
    let mut line = Line::warmed(&calm, no_delay);
    let quiet: Vec<_> = (10..21).flat_map(|day| line.run(day, &calm, no_delay)).collect();
    // Less than one weak anomaly a day, for two termini at which every bus stands.
    let daily = line.bench.evidence(&quiet, "jam") / 11.0;
    assert!(daily < 2.0, "{daily}");
    let anomalies = on_the_road(line.run(21, &jam, no_delay));
    assert!(line.bench.evidence(&anomalies, "jam") > 20.0);
    assert!(anomalies[0].generated_at <= at(21, 10.0) + Span::minutes(10));
    assert!(anomalies.iter().all(|anomaly| anomaly.area.centre().distance(place(3.0, 0.0)).0 < 1000.0));
}

#[test]
fn growth_in_delay_shows_a_jam_where_positions_are_too_rare_for_speed() {
    let rare = |position: &mut Position| position.time = position.time.floor(Span::minutes(6));
    let mut line = Line::warmed(&calm, rare);
    let anomalies = line.run(10, &jam, rare);
    assert!(line.bench.evidence(&anomalies, "jam") > 10.0);
}

#[test]
fn one_stopped_bus_is_one_witness() {
    let mut line = Line::warmed(&calm, no_delay);
    let broken = |bus: usize, km: f64, hour: f64| {
        if bus == 0 && hour > 9.0 && (2.8..3.2).contains(&km) { 0.0 } else { 1.0 }
    };
    assert_eq!(on_the_road(line.run(10, &broken, no_delay)), []);
    assert!(line.bench.agent.health().set_aside["parked"] > 100);
}

#[test]
fn gps_jumps_are_set_aside() {
    let mut line = Line::warmed(&calm, no_delay);
    let faulty = |position: &mut Position| match position.time.millis() / 30_000 % 40 {
        7 => position.point = Point::from_lat_lon(0.0, 0.0).unwrap(),
        23 => position.point = place(3.0, 40.0),
        _ => {}
    };
    assert_eq!(line.run(10, &calm, faulty), []);
    let set_aside = line.bench.agent.health().set_aside;
    assert_eq!((set_aside["at 0,0"], set_aside["GPS jump"]), (12 * BUSES as u64, 12 * BUSES as u64));
    assert_eq!(line.bench.ask(place(3.0, 40.0), 1.0, at(10, 0.0)), Err(NoData::NotCovered));
}

#[test]
fn a_hold_up_at_the_same_time_every_day_is_normal() {
    let mut line = Line::warmed(&jam, no_delay);
    assert_eq!(line.run(10, &jam, no_delay), []);
}

#[test]
fn a_slowdown_everywhere_speaks_for_a_wide_cause() {
    let mut line = Line::warmed(&calm, no_delay);
    line.run(10, &|_, _, hour| if hour > 10.0 { 0.45 } else { 1.0 }, no_delay);
    let answers = line.bench.ask(place(3.0, 0.0), 2.0, at(10, 10.5)).unwrap();
    assert!(line.bench.evidence(&answers, "snow") > 30.0 && line.bench.evidence(&answers, "jam") < 0.0);
}

#[test]
fn delays_are_kept_in_the_snapshot() {
    let delay = TripDelay { time: at(0, 8.0), trip: "t".into(), vehicle: None, line: None, delay_s: 60.0 };
    let [mut before, mut after] = [(); 2].map(|()| Bench::new(roundtable_isa::transit, &[], &[]));
    before.agent.observe(Observation::Delay(delay.clone()));
    after.agent.restore(&before.agent.snapshot()).unwrap();
    after.agent.observe(Observation::Delay(delay));
    assert_eq!(after.agent.health().set_aside["repeated"], 1);
}
