//! One bus, shuttling along its line against a timetable.

use crate::dice::{Between, Dice};
use crate::layout::{HOP_M, Halt, Line};
use crate::plane::Spot;

/// The chance that a bus has to wait at a stop or a signal, and for how many seconds.
const STOP: (f64, Between) = (0.8, [8.0, 32.0]);
const SIGNAL: (f64, Between) = (0.5, [5.0, 45.0]);
/// The timetable's rest at a terminus, and the least that a late driver takes.
const LAYOVER_S: f64 = 360.0;
const SHORTEST_LAYOVER_S: f64 = 60.0;
/// A bus that would leave a terminus later than this drops a trip and starts on time.
const DROPPED_TRIP_S: f64 = 900.0;
/// A bus that is earlier than this waits at the next stop.
const EARLY_S: f64 = 60.0;
/// The share of the rush hour that the timetable allows for. The rest shows as everyday delay.
const PLANNED_RUSH: f64 = 0.75;

/// The state of the streets.
pub(super) struct Traffic<F> {
    /// How full they usually are at this hour, from 0 to about 1.
    pub(super) rush: f64,
    /// The factor on a bus's speed at a spot, for all that the timetable does not know.
    pub(super) pace: F,
    /// How much one hop's speed differs from the next.
    pub(super) sigma: f64,
}

pub(super) struct Bus {
    /// The waypoint that it last passed.
    from: usize,
    outbound: bool,
    /// Metres since that waypoint.
    along_m: f64,
    /// The driver's own factor on the speed of this hop.
    luck: f64,
    wait_s: f64,
    /// At a terminus, waiting adds no delay.
    resting: bool,
    pub(super) delay_s: f64,
    pub(super) speed_mps: f64,
}

impl Bus {
    /// A punctual bus that has done this share, below one, of a round trip.
    pub(super) fn new(line: &Line, share: f64) -> Self {
        let hops = line.waypoints.len() - 1;
        let done = (share * 2.0 * hops as f64) as usize;
        let (from, outbound) = if done < hops { (done, true) } else { (2 * hops - done, false) };
        Self {
            from,
            outbound,
            along_m: 0.0,
            luck: 1.0,
            wait_s: 0.0,
            resting: false,
            delay_s: 0.0,
            speed_mps: 0.0,
        }
    }

    pub(super) fn spot(&self, line: &Line) -> Spot {
        line.waypoints[self.from].spot.towards(line.waypoints[self.to()].spot, self.along_m / HOP_M)
    }

    pub(super) fn break_down(&mut self, seconds: f64) {
        self.wait_s += seconds;
    }

    pub(super) fn drive(
        &mut self,
        line: &Line,
        mut seconds: f64,
        traffic: &Traffic<impl Fn(Spot) -> f64>,
        dice: &mut Dice,
    ) {
        loop {
            seconds -= self.wait(seconds);
            if seconds <= 0.0 {
                return;
            }
            let ahead = line.waypoints[self.to()];
            let street_mps = |rush: f64| ahead.free_mps * (1.0 - ahead.rush_loss * rush);
            self.speed_mps = street_mps(traffic.rush) * (traffic.pace)(self.spot(line)) * self.luck;
            let to_arrive_s = (HOP_M - self.along_m) / self.speed_mps;
            let driven_s = to_arrive_s.min(seconds);
            self.along_m += driven_s * self.speed_mps;
            self.delay_s += driven_s * (1.0 - self.speed_mps / street_mps(PLANNED_RUSH * traffic.rush));
            if seconds < to_arrive_s {
                return;
            }
            seconds -= driven_s;
            self.luck = dice.factor(traffic.sigma);
            self.arrive(line, dice);
        }
    }

    /// Returns how many of the seconds were spent standing.
    fn wait(&mut self, seconds: f64) -> f64 {
        let waited = self.wait_s.min(seconds);
        self.wait_s -= waited;
        self.delay_s += if self.resting { 0.0 } else { waited };
        self.resting &= self.wait_s > 0.0;
        self.speed_mps = 0.0;
        waited
    }

    fn arrive(&mut self, line: &Line, dice: &mut Dice) {
        (self.from, self.along_m) = (self.to(), 0.0);
        if self.from == 0 || self.from == line.waypoints.len() - 1 {
            return self.turn_round();
        }
        let Some(halt) = line.waypoints[self.from].halt else { return };
        let (chance, [shortest, longest]) = if halt == Halt::Stop { STOP } else { SIGNAL };
        self.delay_s -= chance * shortest.midpoint(longest);
        self.wait_s = if dice.chance(chance) { dice.uniform([shortest, longest]) } else { 0.0 };
        if halt == Halt::Stop {
            self.wait_s = self.wait_s.max(-self.delay_s - EARLY_S);
        }
    }

    fn turn_round(&mut self) {
        (self.outbound, self.resting) = (!self.outbound, true);
        self.wait_s = (LAYOVER_S - self.delay_s).max(SHORTEST_LAYOVER_S);
        self.delay_s += self.wait_s - LAYOVER_S;
        if self.delay_s > DROPPED_TRIP_S {
            self.delay_s = 0.0;
        }
    }

    /// A bus turns round on reaching a terminus, so there is always a waypoint ahead.
    fn to(&self) -> usize {
        if self.outbound { self.from + 1 } else { self.from - 1 }
    }
}
