//! Which feeds could see an incident at all: rules of thumb on signal and noise, not a detector.

use roundtable_ontology::Span;

use super::Happening;
use crate::Feed;
use crate::city::Stage;
use crate::feeds::cellular;
use crate::layout::{Line, Tower};

/// A change in a count shows if it is so many standard deviations.
const SIGMAS: f64 = 3.5;
/// Buses show an incident if at least [`BUSES`] of them are slowed to this share of their speed.
const SLOW: f64 = 0.6;
const BUSES: f64 = 4.0;
/// However quiet the place, it takes so many posts, at no less than [`POSTS_PER_HOUR`].
const POSTS: f64 = 15.0;
const POSTS_PER_HOUR: f64 = 8.0;

impl Happening {
    pub(super) fn visibility(&self, stage: &Stage) -> Vec<Feed> {
        let Stage { settings, layout, .. } = stage;
        let hours = (self.length().as_hours()) - (self.build_up + self.ebb).as_hours() / 2.0;
        let shows = |feed: &Feed| match feed {
            Feed::Cellular => {
                settings.cellular_step.as_hours() <= hours
                    && layout.towers_near(&self.patch).any(|(_, tower)| self.shows_at(tower, stage))
            }
            Feed::Transit => self.speed <= SLOW && self.buses_per_hour(stage) * hours >= BUSES,
            Feed::Posts => {
                let needed = POSTS.max(SIGMAS * self.everyday_posts(stage).sqrt());
                self.posts_per_hour >= POSTS_PER_HOUR && self.posts_per_hour * hours >= needed
            }
            Feed::River => {
                settings.river && self.rise_cm > 0.0 && 2.0 * settings.gauge_step.as_hours() <= hours
            }
        };
        Feed::ALL.into_iter().filter(shows).collect()
    }

    fn shows_at(&self, tower: &Tower, stage: &Stage) -> bool {
        let peak = self.end - self.ebb;
        let usual = cellular::usual_count(tower, stage.calendar.local(peak).activity(), &stage.settings);
        let factor = 1.0 + (self.load - 1.0) * self.impact(tower.spot, tower.reach_m, peak);
        factor.ln().abs() >= SIGMAS * cellular::relative_noise(usual, &stage.settings)
    }

    /// How many posts the cells around it would give anyway while it lasts.
    fn everyday_posts(&self, Stage { settings, calendar, layout, .. }: &Stage) -> f64 {
        let share = layout.towers_near(&self.patch).count() as f64 / f64::from(settings.towers);
        let chattiness = calendar.local(self.start + self.length() * 0.5).chattiness();
        f64::from(settings.posts_per_day) * share * chattiness * self.length().ratio(Span::days(1))
    }

    fn buses_per_hour(&self, stage: &Stage) -> f64 {
        if !stage.buses_run(self.start) || !stage.buses_run(self.end - self.ebb) {
            return 0.0;
        }
        let crosses = |line: &&Line| line.waypoints.iter().any(|at| self.patch.distance(at.spot) == 0.0);
        stage
            .layout
            .lines_near(&self.patch)
            .map(|(_, line)| line)
            .filter(crosses)
            .map(Line::buses_per_hour)
            .sum()
    }
}
