//! What the agents of the other regions have counted. An agent that has its source to itself has none of this.

use roundtable_ontology::Timestamp;
use serde::{Deserialize, Serialize};

use super::burst::Topic;
use super::tally::{Habit, relabel};
use super::{JUST_NOW, Posts};
use crate::desk::Desk;
use crate::saving::Reader;

/// One region's counts, or the sum of several. They are pooled at the end of a slot, and hold until the next.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Abroad {
    /// Posts without a topic just now, and those with each.
    pub(super) chatter: f64,
    remarks: Vec<(Topic, usize)>,
    pub(super) habit: Habit,
    pub(super) places: usize,
    /// The time of the latest post.
    pub(super) heard: Option<Timestamp>,
}

impl Abroad {
    pub(super) fn remarks(&self, topic: Topic) -> usize {
        self.remarks.iter().filter(|remarks| remarks.0 == topic).map(|remarks| remarks.1).sum()
    }

    pub(super) fn relabel(&mut self, reader: &Reader<'_>) {
        self.habit.relabel(reader);
        self.remarks.retain_mut(|(topic, _)| relabel(topic, reader));
    }

    fn and(mut self, other: Self) -> Self {
        self.chatter += other.chatter;
        self.remarks.extend(other.remarks);
        self.habit.absorb(&other.habit);
        self.places += other.places;
        self.heard = self.heard.max(other.heard);
        self
    }
}

impl Posts {
    pub(super) fn pool(&mut self, now: Timestamp, step: i64, desk: &mut Desk) {
        let own = Abroad {
            chatter: self.chatter.get(now, JUST_NOW),
            remarks: self.remarks.counts().collect(),
            habit: self.habit.clone(),
            places: desk.owned(),
            heard: self.heard.map(|(_, last)| last),
        };
        self.abroad = desk.pool(now, step, &own).into_iter().fold(Abroad::default(), Abroad::and);
    }

    /// Posts without a topic just now, in all regions.
    pub(super) fn all_chatter(&self, now: Timestamp) -> f64 {
        self.chatter.get(now, JUST_NOW) + self.abroad.chatter
    }
}
