//! Posts: everyday chatter, what witnesses write, and what only sounds like it.

use roundtable_ontology::{Metres, Post, Span, Timestamp};

use super::{Feed, Model};
use crate::CitySettings;
use crate::city::Stage;
use crate::dice::{Dice, Drift, Purpose};
use crate::incidents::Happening;
use crate::plane::Spot;
use crate::wording::{Phrasebook, Topic};

const STEP: Span = Span::minutes(1);
/// Noise in the city's volume, which lasts some hours.
const VOLUME_SIGMA: f64 = 0.12;
/// There are this many accounts for each post of a day, and never fewer than [`FEWEST_AUTHORS`].
const AUTHORS_PER_DAILY_POST: f64 = 3.0;
const FEWEST_AUTHORS: f64 = 500.0;
/// Of ten authors, so many write in the city's first language; the others in any of its languages.
const LOCALS_IN_TEN: u64 = 6;
/// The share of witnesses who remark on an incident without naming it.
const UNSPECIFIC: f64 = 0.2;
/// The share of witnesses who post from up to [`AFAR_M`] away.
const FROM_AFAR: f64 = 0.15;
const AFAR_M: f64 = 1200.0;

/// The share of everyday posts that use a hazard's word for something harmless.
const FIGURATIVE: f64 = 0.012;
/// How often an account starts to repeat itself, and how often news from elsewhere goes round.
const REPEATERS_PER_DAY: f64 = 0.3;
const NEWS_PER_DAY: f64 = 0.2;
/// What repeaters claim, and what the news is about.
const HAZARDS: [&str; 4] = ["flood", "fire", "earthquake", "explosion"];

pub(crate) struct Public {
    dice: Dice,
    volume: Drift,
    phrasebooks: Vec<&'static Phrasebook>,
    authors: f64,
    written: u64,
    repeater: Option<Repeater>,
    news: Option<News>,
}

/// A post before it has a time and an id.
#[derive(Clone)]
struct Draft {
    author: u64,
    text: String,
    spot: Spot,
}

/// One account that says the same alarming thing again and again.
struct Repeater {
    draft: Draft,
    until: Timestamp,
}

/// A disaster far away, talked about all over the city.
struct News {
    label: &'static str,
    /// Against the everyday volume.
    share: f64,
    until: Timestamp,
}

impl Model for Public {
    type Record = Post;
    const FEED: Feed = Feed::Posts;

    fn step(_: &CitySettings) -> Span {
        STEP
    }

    fn new(Stage { settings, .. }: &Stage) -> Self {
        let mut dice = Dice::new(settings.seed, Purpose::Posts);
        Self {
            volume: Drift::new(Span::hours(5), STEP, &mut dice),
            phrasebooks: settings.languages.iter().map(|&language| Phrasebook::of(language)).collect(),
            authors: (AUTHORS_PER_DAILY_POST * f64::from(settings.posts_per_day)).max(FEWEST_AUTHORS),
            written: 0,
            repeater: None,
            news: None,
            dice,
        }
    }

    fn advance(&mut self, stage: &Stage, time: Timestamp, happenings: &[Happening]) -> Vec<Post> {
        let settings = &stage.settings;
        let mood = (settings.noise * VOLUME_SIGMA * self.volume.advance(&mut self.dice)).exp();
        let mean = f64::from(settings.posts_per_day) * STEP.ratio(Span::days(1));
        let everyday = mean * stage.calendar.local(time).chattiness() * mood;

        let mut drafts = Vec::new();
        for _ in 0..self.dice.count(everyday) {
            let figurative = settings.nuisances && self.dice.chance(FIGURATIVE);
            drafts.push(self.anywhere(if figurative { Topic::Figurative } else { Topic::Chatter }, stage));
        }
        for happening in happenings {
            self.witness(happening, time + STEP * 0.5, &mut drafts);
        }
        if settings.nuisances && settings.posts_per_day > 0 {
            drafts.extend(self.repeat(stage, time));
            self.pass_on_news(stage, time, everyday, &mut drafts);
        }

        let mut timed: Vec<_> =
            drafts.into_iter().map(|draft| (self.dice.below(STEP.as_seconds() as u64), draft)).collect();
        timed.sort_by_key(|&(second, _)| second);
        let publish = |(second, draft)| self.publish(draft, time + Span::seconds(second as i64), stage);
        timed.into_iter().map(publish).collect()
    }
}

impl Public {
    fn witness(&mut self, happening: &Happening, time: Timestamp, drafts: &mut Vec<Draft>) {
        for _ in 0..self.dice.count(happening.posts_per_hour * happening.strength(time) * STEP.as_hours()) {
            let mut spot = happening.patch_at(time).any_spot(&mut self.dice);
            if self.dice.chance(FROM_AFAR) {
                spot = spot.scattered(AFAR_M, &mut self.dice);
            }
            let topic =
                if self.dice.chance(UNSPECIFIC) { Topic::Remark } else { Topic::Report(happening.label) };
            drafts.push(self.draft(topic, spot));
        }
    }

    fn repeat(&mut self, stage: &Stage, time: Timestamp) -> Option<Draft> {
        if self.dice.happens(REPEATERS_PER_DAY, STEP) {
            let label = self.dice.pick(&HAZARDS)?;
            let draft = self.anywhere(Topic::Report(label), stage);
            self.repeater = Some(Repeater { draft, until: time + self.dice.minutes([30.0, 180.0]) });
        }
        let repeater = self.repeater.as_ref().filter(|repeater| time < repeater.until)?;
        self.dice.chance(0.5).then(|| repeater.draft.clone())
    }

    fn pass_on_news(&mut self, stage: &Stage, time: Timestamp, everyday: f64, drafts: &mut Vec<Draft>) {
        if self.dice.happens(NEWS_PER_DAY, STEP) {
            let (share, until) = (self.dice.scale([0.05, 0.25]), time + self.dice.minutes([120.0, 420.0]));
            self.news = self.dice.pick(&HAZARDS).map(|&label| News { label, share, until });
        }
        if let Some(News { label, share, until }) = self.news
            && time < until
        {
            for _ in 0..self.dice.count(everyday * share) {
                drafts.push(self.anywhere(Topic::News(label), stage));
            }
        }
    }

    /// A post from wherever people are.
    fn anywhere(&mut self, topic: Topic, stage: &Stage) -> Draft {
        let tower = self.dice.pick(&stage.layout.towers);
        let spot =
            tower.map_or_else(Spot::default, |tower| tower.spot.scattered(tower.reach_m, &mut self.dice));
        self.draft(topic, spot)
    }

    fn draft(&mut self, topic: Topic, spot: Spot) -> Draft {
        // Squaring gives a few accounts many posts, and most accounts few.
        let author = (self.authors * self.dice.uniform([0.0, 1.0]).powi(2)) as u64;
        let language =
            if author % 10 < LOCALS_IN_TEN { 0 } else { (author / 10) as usize % self.phrasebooks.len() };
        Draft { author, text: self.phrasebooks[language].write(topic, &mut self.dice), spot }
    }

    fn publish(&mut self, draft: Draft, time: Timestamp, stage: &Stage) -> Post {
        let vague = self.dice.chance(stage.settings.vague_share);
        let (spot, radius) =
            if vague { stage.layout.district(draft.spot) } else { (draft.spot, Metres(0.0)) };
        self.written += 1;
        Post {
            hearsay: None,
            time,
            id: format!("{}post-{}", stage.prefix, self.written).into(),
            author: format!("{}account-{}", stage.prefix, draft.author).into(),
            text: draft.text,
            point: Some(spot.on_earth(stage.settings.centre)),
            radius,
        }
    }
}
