//! Decides what happens when and where.
//!
//! An incident is drawn again until it fits: within the scored days, clear of the others, so that the truth
//! is unambiguous, and visible to a feed, so that a perfect detector would find them all.

use std::f64::consts::TAU;

use roundtable_ontology::{Span, Timestamp};

use super::Happening;
use super::kinds::{CONGESTION, Course, FLOOD, KINDS, Kind, SNOW, Site};
use crate::calendar::Day;
use crate::city::Stage;
use crate::dice::{Between, Dice, Purpose};
use crate::plane::{Patch, Spot};

/// An incident that does not fit after so many draws is left out.
const DRAWS: usize = 30;
/// Unrelated incidents are further apart than this, or else than [`CLEAR_TIME`]: about two cells.
const CLEAR_M: f64 = 1200.0;
/// More than the slack that scoring allows two short incidents together.
const CLEAR_TIME: Span = Span::minutes(75);
/// The share of floods that spread and push traffic into the streets around them.
const SPREADING_FLOODS: f64 = 0.6;
/// How far from a flood's edge the middle of such a jam lies.
const JAM_DISTANCE_M: Between = [700.0, 2000.0];
pub(super) const RIVER_RISE_CM: Between = [90.0, 320.0];
/// The posts a day for each cell of the default city, for which the kinds state their rates.
const USUAL_POSTS_PER_CELL: f64 = 33.0;

/// Every incident, in order of start: the staged ones, and from `random_from` on those drawn around them.
pub(crate) fn plan(stage: &Stage, staged: &[Happening], random_from: Timestamp) -> Vec<Happening> {
    let dice = Dice::new(stage.settings.seed, Purpose::Incidents);
    let mut planner = Planner { stage, staged, dice, recent: Vec::new() };
    let mut plan = Vec::new();
    for day in stage.calendar.days.iter().filter(|day| stage.calendar.scored_from <= day.start) {
        plan.extend(planner.recent.extract_if(.., |earlier| earlier.end + CLEAR_TIME < day.start));
        planner.plan_day(day);
    }
    plan.append(&mut planner.recent);
    plan.retain(|happening| random_from <= happening.start);
    plan.extend_from_slice(staged);
    plan.sort_by_key(|happening| happening.start);
    plan
}

struct Planner<'a> {
    stage: &'a Stage,
    staged: &'a [Happening],
    dice: Dice,
    /// Those that a new incident could still run into.
    recent: Vec<Happening>,
}

impl Planner<'_> {
    fn plan_day(&mut self, day: &Day) {
        let snowless = !may_snow(self.stage.settings.centre.lat(), day.date.month());
        let weight = |kind: &Kind| if snowless && kind.label == SNOW.label { 0.0 } else { kind.weight };
        let count = self.dice.count(self.stage.settings.incidents_per_day);
        let mut kinds: Vec<_> = (0..count).filter_map(|_| self.dice.pick_weighted(KINDS, weight)).collect();
        // Wide incidents go first, or they would never find room.
        kinds.sort_by_key(|kind| kind.site != Site::Region);
        for kind in kinds {
            let Some(happening) = (0..DRAWS).find_map(|_| self.try_on(day, kind)) else { continue };
            for _ in 0..if happening.spreads { 1 + self.dice.below(2) } else { 0 } {
                let jam = (0..DRAWS).find_map(|_| self.try_jam_beside(&happening));
                self.recent.extend(jam);
            }
            self.recent.push(happening);
        }
    }

    fn try_on(&mut self, day: &Day, kind: &Kind) -> Option<Happening> {
        let start = day.start + Span::minutes((60.0 * self.dice.uniform(kind.start_hour)) as i64);
        let (middle, heading) = self.site(kind.site)?;
        let happening = self.draw(kind, start, middle, heading);
        self.admit(happening)
    }

    /// The flood is not yet among the recent incidents, which lets its jam come closer than others may.
    fn try_jam_beside(&mut self, flood: &Happening) -> Option<Happening> {
        let [nearest, furthest] = JAM_DISTANCE_M;
        let around = Patch { radius: flood.patch.radius + furthest, ..flood.patch };
        let streets: Vec<_> = (self.stage.layout.lines_near(&around))
            .flat_map(|(_, line)| line.waypoints.array_windows())
            .filter(|[from, _]| (nearest..furthest).contains(&flood.patch.distance(from.spot)))
            .collect();
        let [from, to] = self.dice.pick(&streets)?;
        let start = (flood.start + flood.length() * self.dice.uniform([0.2, 0.6])).floor(Span::minutes(1));
        let jam = self.draw(&CONGESTION, start, from.spot, from.spot.heading_to(to.spot));
        self.admit(jam)
    }

    /// The middle of an incident, and the heading along which it stretches.
    fn site(&mut self, site: Site) -> Option<(Spot, f64)> {
        let (layout, dice) = (&self.stage.layout, &mut self.dice);
        match site {
            Site::River if !layout.gauges.is_empty() => {
                dice.pick(&layout.gauges).map(|gauge| (gauge.spot, gauge.heading))
            }
            Site::Route if !layout.lines.is_empty() => {
                let streets: Vec<_> = dice.pick(&layout.lines)?.waypoints.array_windows().collect();
                dice.pick(&streets).map(|[from, to]| (from.spot, from.spot.heading_to(to.spot)))
            }
            _ => {
                let tower = dice.pick(&layout.towers)?;
                Some((tower.spot.scattered(tower.reach_m / 2.0, dice), dice.uniform([0.0, TAU])))
            }
        }
    }

    fn draw(&mut self, kind: &Kind, start: Timestamp, middle: Spot, heading: f64) -> Happening {
        let patch = self.patch(kind, middle, heading);
        let audience = audience(self.stage, kind, &patch, start);
        let dice = &mut self.dice;
        let length = dice.minutes(kind.minutes);
        let (build_up, ebb) = match kind.course {
            Course::Sudden => (dice.minutes([1.0, 6.0]), length * dice.uniform([0.25, 0.6])),
            Course::Gradual => (length * dice.uniform([0.1, 0.3]), length * dice.uniform([0.1, 0.25])),
            Course::Switched => (Span::minutes(1), dice.minutes([1.0, 10.0])),
        };
        Happening {
            label: kind.label,
            start,
            end: start + length,
            patch,
            load: dice.scale(kind.load),
            speed: dice.scale(kind.speed),
            posts_per_hour: dice.scale(kind.posts_per_hour) * audience,
            rise_cm: if kind.site == Site::River { dice.scale(RIVER_RISE_CM) } else { 0.0 },
            visible_to: Vec::new(),
            build_up,
            ebb,
            spreads: kind.label == FLOOD.label && dice.chance(SPREADING_FLOODS),
        }
    }

    fn patch(&mut self, kind: &Kind, mut middle: Spot, heading: f64) -> Patch {
        let city_radius = self.stage.settings.radius_m();
        let radius = self.dice.scale(kind.radius_m).min(city_radius);
        if kind.site == Site::Region {
            // What lies beyond the city could be seen by nobody, so it is no part of the truth.
            let inwards = (city_radius - radius) / middle.distance_from_centre().max(1.0);
            middle = Spot::default().towards(middle, inwards.min(1.0));
        }
        let half = self.dice.scale(kind.length_m) / 2.0;
        Patch { from: middle.moved(heading, -half), to: middle.moved(heading, half), radius }
    }

    fn admit(&self, mut happening: Happening) -> Option<Happening> {
        if self.stage.calendar.end < happening.end
            || self.recent.iter().chain(self.staged).any(|other| clash(other, &happening))
        {
            return None;
        }
        happening.visible_to = happening.visibility(self.stage);
        (!happening.visible_to.is_empty()).then_some(happening)
    }
}

/// How many more people post about it than the kind states. Something remarkable makes even quiet
/// people post, so this grows only with the root of the everyday volume.
pub(super) fn audience(stage: &Stage, kind: &Kind, patch: &Patch, start: Timestamp) -> f64 {
    let Stage { settings, calendar, layout, .. } = stage;
    let per_cell = f64::from(settings.posts_per_day) / f64::from(settings.towers);
    let awake = calendar.local(start).chattiness().min(1.0);
    let cells = if kind.site == Site::Region { layout.towers_near(patch).count() as f64 } else { 10.0 };
    (awake * per_cell / USUAL_POSTS_PER_CELL).sqrt() * cells / 10.0
}

fn clash(a: &Happening, b: &Happening) -> bool {
    a.start < b.end + CLEAR_TIME
        && b.start < a.end + CLEAR_TIME
        && a.patch.middle().distance(b.patch.middle()) < a.patch.extent() + b.patch.extent() + CLEAR_M
}

/// In the five coldest months, and well outside the tropics.
fn may_snow(latitude: f64, month: i8) -> bool {
    (latitude > 35.0 && !(4..=10).contains(&month)) || (latitude < -35.0 && (5..=9).contains(&month))
}
