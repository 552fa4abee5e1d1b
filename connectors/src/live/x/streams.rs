//! The open streams of one session, read as one.

use std::collections::BTreeMap;

use futures_util::StreamExt;
use futures_util::stream::{LocalBoxStream, SelectAll};
use roundtable_ontology::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::api::Problem;
use super::lines::lines;
use super::taken::Taken;
use crate::clock::wall_clock;
use crate::live::Failure;
use crate::live::batch::Inlet;
use crate::live::http::Answer;
use crate::live::social::{Message, Stream};

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Posts,
    Compliance,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Post {
    id: Option<String>,
    author_id: Option<String>,
    created_at: Option<String>,
}

/// It stands under its name, such as `delete`.
#[derive(Deserialize)]
struct Event {
    tweet: Option<Subject>,
    user: Option<Subject>,
}

#[derive(Deserialize)]
struct Subject {
    id: String,
}

pub(super) struct Streams<'a> {
    lines: SelectAll<LocalBoxStream<'static, (Origin, Result<String, Failure>)>>,
    taken: Option<&'a mut Taken>,
    /// Up to when the posts have come.
    heard: Timestamp,
}

impl<'a> Streams<'a> {
    pub(super) fn new(
        posts: Answer,
        compliance: Vec<Answer>,
        taken: Option<&'a mut Taken>,
        heard: Option<Timestamp>,
    ) -> Self {
        let compliance = compliance.into_iter().map(|answer| (Origin::Compliance, answer));
        let answers = [(Origin::Posts, posts)].into_iter().chain(compliance);
        let marked = |(origin, answer)| lines(answer).map(move |line| (origin, line)).boxed_local();
        Self { lines: answers.map(marked).collect(), taken, heard: heard.unwrap_or_else(wall_clock) }
    }

    fn look_at(&mut self, origin: Origin, line: String) -> Result<Option<Message>, Failure> {
        if line.is_empty() {
            // X sends a blank line only when it has nothing else.
            if origin == Origin::Posts {
                self.heard = wall_clock();
            }
            return Ok(None);
        }
        let data = serde_json::from_str(&line).ok().and_then(|line: Line<'_>| line.data);
        let Some(data) = data else {
            let problem: Problem = serde_json::from_str(&line).unwrap_or_default();
            let said = problem.words().map(|words| Message::Bad(format!("X says: {words}")));
            return problem.ending().map_or_else(|| Ok(said.or_else(|| Some(Message::foreign(&line)))), Err);
        };
        match origin {
            Origin::Posts => self.note_post(data),
            Origin::Compliance if self.concerns_us(data) => {}
            Origin::Compliance => return Ok(None),
        }
        Ok(Some(Message::Wanted(line)))
    }

    /// Its own time counts, not that of its coming, or a backfill that breaks off would seem to be complete.
    fn note_post(&mut self, data: &RawValue) {
        let post: Post = serde_json::from_str(data.get()).unwrap_or_default();
        if let Some(written) = post.created_at.and_then(|time| time.parse::<Timestamp>().ok()) {
            self.heard = self.heard.max(written.min(wall_clock()));
        }
        if let Some(taken) = &mut self.taken {
            post.id.iter().chain(&post.author_id).for_each(|id| taken.insert(id));
        }
    }

    fn concerns_us(&self, data: &RawValue) -> bool {
        let events: BTreeMap<String, Event> = serde_json::from_str(data.get()).unwrap_or_default();
        let mut subjects = events.into_values().filter_map(|event| event.tweet.or(event.user));
        subjects.any(|subject| self.taken.as_ref().is_some_and(|taken| taken.contains(&subject.id)))
    }
}

impl Inlet for Streams<'_> {
    type Message = Message;

    async fn next(&mut self) -> Result<Option<Message>, Failure> {
        let (origin, line) = self.lines.next().await.ok_or(Failure::Stalled)?;
        self.look_at(origin, line?)
    }

    fn bytes(message: &Message) -> usize {
        message.bytes()
    }
}

impl Stream for Streams<'_> {
    fn cursor(&self) -> Option<String> {
        Some(self.heard.to_string())
    }
}

/// For [`probe`](crate::live::probe).
pub(in crate::live) fn probe<'a>(lines: impl Iterator<Item = &'a str>) {
    let mut taken = Taken::default();
    let mut streams = Streams { lines: SelectAll::new(), taken: Some(&mut taken), heard: wall_clock() };
    for line in lines {
        for origin in [Origin::Posts, Origin::Compliance] {
            drop(streams.look_at(origin, line.to_owned()));
        }
    }
}
