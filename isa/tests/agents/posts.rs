use std::slice::from_ref;

use roundtable_isa::Stance;
use roundtable_ontology::{
    Deleted, Deletion, Metres, NoData, Observation, Point, Post, RtData, Span, Timestamp,
};

use crate::bench::{Bench, Noise, at, place};

struct Feed {
    bench: Bench,
    noise: Noise,
    posts: u64,
}

impl Feed {
    fn new() -> Self {
        Self { bench: Bench::new(roundtable_isa::posts, &[], &[]), noise: Noise(4), posts: 0 }
    }

    /// After three days in which a post a minute came from a town 6 km across.
    fn warmed() -> Self {
        let mut feed = Self::new();
        for minute in 0..3 * 24 * 60 {
            feed.chatter(at(0, 0.0) + Span::minutes(minute));
        }
        assert!(feed.bench.reports(at(3, 0.0)).len() <= 3, "chance alone raises an anomaly a day at most");
        feed
    }

    fn chatter(&mut self, time: Timestamp) {
        let point = place(3.0 * self.noise.next(), 3.0 * self.noise.next());
        let text =
            ["lunch with friends", "working late again", "what lovely weather"][self.posts as usize % 3];
        self.post(time, &format!("author {}", self.posts), text, point, 0.0);
    }

    fn post(&mut self, time: Timestamp, author: &str, text: &str, point: Point, radius: f64) {
        self.posts += 1;
        let (id, point, radius) = (self.posts.to_string().into(), Some(point), Metres(radius));
        self.bench.agent.observe(Observation::Post(Post {
            time,
            id,
            author: author.into(),
            text: text.to_owned(),
            point,
            radius,
            hearsay: None,
        }));
    }

    /// Twelve posts from one spot within a quarter of an hour of chatter, and the last word on that spot.
    fn burst(&mut self, author: impl Fn(i64) -> String, text: &str, radius: f64) -> Vec<RtData> {
        for minute in 0..15 {
            let time = at(3, 0.0) + Span::minutes(minute);
            self.chatter(time);
            if minute < 12 {
                self.post(time, &author(minute), text, place(1.0, 1.0), radius);
            }
        }
        let mut anomalies = self.bench.reports(at(3, 0.25));
        anomalies.drain(..anomalies.len().saturating_sub(1));
        anomalies
    }
}

fn evidence(author: impl Fn(i64) -> String, text: &str, label: &str) -> f64 {
    let mut feed = Feed::warmed();
    let anomalies = feed.burst(author, text, 0.0);
    feed.bench.evidence(&anomalies, label)
}

fn distinct(number: i64) -> String {
    format!("witness {number}")
}

#[test]
fn an_earthquake_needs_no_history_and_is_told_within_a_minute() {
    let mut feed = Feed::new();
    (0..8).for_each(|n| {
        feed.post(at(0, 0.0) + Span::seconds(n), &distinct(n), "EARTHQUAKE!", place(0.0, 0.0), 0.0)
    });
    let first = feed.bench.reports(at(0, 0.0) + Span::minutes(1));
    assert!(feed.bench.evidence(&first, "quake") > 10.0 && feed.bench.evidence(&first, "flood") <= 0.0);

    let closed = feed.bench.reports(at(0, 0.25));
    assert!(closed[0].id == first[0].id && closed[0].generated_at > first[0].generated_at);
}

#[test]
fn distinct_authors_count_and_repeats_do_not() {
    assert!(evidence(distinct, "the street is flooded", "flood") > 20.0);
    assert!(evidence(|_| "one account".into(), "the street is flooded", "flood") < 4.5);
    assert_eq!(evidence(distinct, "RT @someone: the street is flooded", "flood"), 0.0);
    assert!(
        evidence(
            distinct,
            &"the street is flooded and nobody is doing anything about it ".repeat(2),
            "flood"
        ) < 4.5
    );
}

#[test]
fn volume_alone_is_evidence_and_a_new_hashtag_adds_to_it() {
    let (volume, new_term) = (
        evidence(distinct, "lunch with friends", "crowd"),
        evidence(distinct, "lunch with friends #lanternwalk", "crowd"),
    );
    assert!(volume > 2.5 && new_term > volume + 5.0, "{volume}, {new_term}");
}

#[test]
fn a_vague_place_stays_vague() {
    let anomalies = Feed::warmed().burst(distinct, "the street is flooded", 3000.0);
    let around = [(3.9, 1.0), (-1.9, 1.0), (1.0, 3.9), (1.0, -1.9)];
    assert!(around.into_iter().all(|(east, north)| anomalies[0].area.contains(place(east, north))));
}

#[test]
fn a_quiet_place_speaks_against_an_incident_but_a_dead_feed_does_not() {
    let mut feed = Feed::warmed();
    let quiet = feed.bench.ask(place(0.0, 0.0), 1.0, at(2, 23.0)).unwrap();
    assert!(feed.bench.evidence(&quiet, "flood") < -2.0);
    assert!(feed.bench.reports(at(3, 6.0)).iter().all(|report| report.generated_at <= at(3, 0.25)));

    let mut feed = Feed::warmed();
    feed.bench.reports(at(3, 6.0));
    assert_eq!(feed.bench.ask(place(0.0, 0.0), 1.0, at(3, 1.0)), Err(NoData::Silent));
}

#[test]
fn words_match_whole_and_whatever_their_case_and_accents() {
    let knowledge = Feed::new().bench.knowledge;
    let topics = |text| {
        let gist = knowledge.lexicon.read(text, &knowledge.labels);
        let reported = gist.topics.into_iter().filter(|_| gist.stance == Some(Stance::Report));
        reported.map(|label| knowledge.labels.name(label).to_string()).collect::<Vec<_>>()
    };
    for text in ["#Flooding!", "Kellerüberschwemmung", "UBERSCHWEMMT", "la crue, déjà"] {
        assert_eq!(topics(text), ["flood"], "{text}");
    }
    assert_eq!(topics("Seisme puis crue"), ["flood", "quake"]);
    assert_eq!(topics("une crue sismique"), ["quake"], "the longest match wins");
    for text in
        ["cruel", "a flood of mail", "flooded ten years ago", "@flood hello https://example.org/flood"]
    {
        assert_eq!(topics(text), [""; 0], "{text}");
    }
}

#[test]
fn only_witnesses_count() {
    let chatter = evidence(distinct, "lunch with friends", "flood");
    for text in ["flooded ten years ago", "a flood of mail", "pray for the flooded"] {
        assert_eq!(evidence(distinct, text, "flood"), chatter, "{text}");
    }
}

/// The evidence of eight headlines, some hours after these posts.
fn headlines_after(posts: &[&str], headline: &str) -> f64 {
    let mut feed = Feed::new();
    for (n, text) in posts.iter().enumerate() {
        feed.post(at(0, 0.0), &format!("early {n}"), text, place(0.0, 0.0), 0.0);
    }
    feed.bench.reports(at(0, 2.0));
    let snapshot = feed.bench.agent.snapshot();
    let mut feed = Feed::new();
    feed.bench.agent.restore(&snapshot).unwrap();
    (0..8).for_each(|n| feed.post(at(0, 2.0), &distinct(n), headline, place(0.0, 0.0), 0.0));
    let reports = feed.bench.reports(at(0, 2.25));
    feed.bench.evidence(&reports, "quake")
}

#[test]
fn sympathy_shows_that_a_name_is_far_unless_witnesses_came_first() {
    let sympathy = ["Earthquake! Pray for Zembla", "pray for the earthquake victims in Zembla"];
    assert_eq!(headlines_after(&sympathy, "Zembla hit by earthquake"), 0.0);
    assert!(headlines_after(&sympathy, "Earthquake! Everything is shaking") > 10.0);
    assert!(headlines_after(&sympathy[..1], "Zembla hit by earthquake") > 10.0, "one author decides nothing");
    let here = [&["earthquake in Zembla"; 8][..], &sympathy].concat();
    assert!(headlines_after(&here, "Zembla hit by earthquake") > 10.0);
}

fn delete(feed: &mut Feed, of: Deleted, id: &str, time: Timestamp) {
    feed.bench.agent.observe(Observation::Deletion(Deletion { time, id: id.into(), of }));
}

/// Four witnesses of a flood, whose posts have the ids 1 to 4, and the report that a table has of them.
fn witnessed(until: Timestamp) -> (Feed, RtData) {
    let mut feed = Feed::new();
    (0..4).for_each(|n| feed.post(at(0, 0.0), &distinct(n), "flooded", place(0.0, 0.0), 0.0));
    feed.bench.reports(until);
    let report = feed.bench.ask(place(0.0, 0.0), 1.0, at(0, 0.0)).unwrap().remove(0);
    (feed, report)
}

#[test]
fn a_deleted_post_is_taken_back_whether_its_slot_is_open_or_closed() {
    for now in [at(0, 0.1), at(0, 2.0)] {
        let (mut feed, mut last) = witnessed(now);
        let steps = [
            (Deleted::Post, "1"),
            (Deleted::Author, "witness 1"),
            (Deleted::Post, "3"),
            (Deleted::Post, "4"),
        ];
        for (gone, (of, id)) in (1..).zip(steps) {
            let now = now + Span::minutes(gone);
            delete(&mut feed, of, id, now - Span::seconds(30));
            delete(&mut feed, Deleted::Post, "never seen", now - Span::seconds(30));
            let report = feed.bench.reports(now).into_iter().find(|report| report.table.is_some()).unwrap();
            assert!(report.id == last.id && report.generated_at > last.generated_at);
            assert_eq!(report.measurement.witnesses, Some(4 - gone as u32));
            assert!(feed.bench.evidence(from_ref(&report), "flood") < feed.bench.evidence(&[last], "flood"));
            last = report;
        }
        assert!(feed.bench.evidence(&[last], "flood") <= 0.0);
    }
}

#[test]
fn a_deletion_works_after_a_snapshot_and_before_its_post_and_frees_the_author() {
    let (before, _) = witnessed(at(0, 0.1));
    let mut feed = Feed { posts: before.posts, ..Feed::new() };
    feed.bench.agent.restore(&before.bench.agent.snapshot()).unwrap();
    for id in ["1", "2", "5"] {
        delete(&mut feed, Deleted::Post, id, at(0, 0.1));
    }
    feed.post(at(0, 0.1), "overtaken", "flooded", place(0.0, 0.0), 0.0);
    feed.post(at(0, 0.1), &distinct(0), "flooded, I meant", place(0.0, 0.0), 0.0);
    assert_eq!(feed.bench.reports(at(0, 0.25)).pop().unwrap().measurement.witnesses, Some(3));
}

#[test]
fn deletions_do_not_make_a_dead_feed_look_alive() {
    let mut feed = Feed::warmed();
    (0..360).for_each(|minute| delete(&mut feed, Deleted::Post, "any", at(3, 0.0) + Span::minutes(minute)));
    feed.bench.reports(at(3, 6.0));
    assert_eq!(feed.bench.ask(place(0.0, 0.0), 1.0, at(3, 1.0)), Err(NoData::Silent));
    let health = feed.bench.agent.health();
    assert!(health.gaps.last().unwrap().end().is_none() && !health.set_aside.contains_key("deleted"));
}

#[test]
fn talk_of_the_whole_town_does_not_speak_against_one_of_its_districts() {
    let evidence = |town_radius| {
        let mut feed = Feed::new();
        (0..8).for_each(|n| feed.post(at(0, 0.0), &distinct(n), "flooded", place(0.0, 0.0), town_radius));
        (8..12).for_each(|n| feed.post(at(0, 0.0), &distinct(n), "flooded", place(5.0, 0.0), 1000.0));
        feed.bench.reports(at(0, 0.25));
        let mut reports = feed.bench.ask(place(5.0, 0.0), 0.1, at(0, 0.0)).unwrap();
        reports.retain(|report| report.measurement.witnesses == Some(4));
        feed.bench.evidence(&reports, "flood")
    };
    assert!(evidence(10_000.0) > evidence(1000.0) + 3.0);
}
