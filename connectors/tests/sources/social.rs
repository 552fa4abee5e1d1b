//! Posts as Twitter, X, Bluesky and Mastodon send them.

use std::path::Path;

use roundtable_connectors::read::{FileSummary, Kind, Reader};
use roundtable_ontology::{Deleted, Deletion, Hearsay, Observation, Point, Post, Span, Timestamp};
use serde_json::{Value, json};

const NOON: &str = "2025-03-01T12:00:00Z";
const NOON_US: i64 = 1_740_830_400_000_000;

fn read(text: &str) -> (Vec<Post>, Vec<Deletion>, FileSummary) {
    let (observations, summary) = Reader::new(Kind::Posts).body(text.as_bytes()).unwrap();
    let (mut posts, mut deletions) = (Vec::new(), Vec::new());
    for observation in observations {
        match observation {
            Observation::Post(post) => posts.push(post),
            Observation::Deletion(deletion) => deletions.push(deletion),
            other => panic!("{other:?}"),
        }
    }
    assert_eq!((summary.records, summary.deletions), (posts.len() as u64, deletions.len() as u64));
    (posts, deletions, summary)
}

fn lines(messages: &[Value]) -> String {
    messages.iter().map(|message| format!("{message}\r\n")).collect()
}

fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn noon() -> Timestamp {
    NOON.parse().unwrap()
}

fn taken_back(deletions: &[Deletion]) -> Vec<(Deleted, &str)> {
    deletions.iter().map(|deletion| (deletion.of, deletion.id.as_str())).collect()
}

fn tweet(more: Value) -> Value {
    let (time, id) = ("Sat Mar 01 13:00:00 +0100 2025", 9_007_199_254_740_993_u64);
    with(json!({"id": id, "created_at": time, "text": "fire &amp; smoke", "user": {"id_str": "7"}}), more)
}

fn x_post(id: usize, more: Value) -> Value {
    with(json!({"id": id.to_string(), "author_id": "7", "created_at": NOON, "text": "smoke"}), more)
}

fn status(id: &str, content: &str) -> Value {
    json!({"id": id, "created_at": NOON, "account": {"id": "1", "acct": "a@example.org"}, "content": content})
}

#[test]
fn twitter_prefers_the_point_to_the_place_and_the_long_text_to_the_short() {
    let ring = json!([[[6.8, 50.8], [6.8, 51.0], [7.2, 51.0], [7.2, 50.8]]]);
    let place = json!({"place": {"bounding_box": {"coordinates": ring}}});
    let (posts, deletions, summary) = read(&lines(&[
        json!({"limit": {"track": 12}}),
        json!({"delete": {"status": {"id": 5, "id_str": "5"}}}),
        tweet(with(place.clone(), json!({"coordinates": {"coordinates": [6.9, 50.95]}}))),
        tweet(json!({"coordinates": null, "geo": {"coordinates": [50.95, 6.9]}})),
        tweet(with(
            place,
            json!({"geo": {"coordinates": [0, 0]}, "extended_tweet": {"full_text": "all of it"}}),
        )),
        tweet(json!({"retweeted_status": tweet(json!({}))})),
        json!({"user_withheld": {"id": 7}}),
    ]));
    assert_eq!((posts[0].id.as_str(), posts[0].time), ("9007199254740993", noon()));
    assert_eq!((posts[0].text.as_str(), posts[2].text.as_str()), ("fire & smoke", "all of it"));
    assert!(posts[..2].iter().all(|it| it.point == Some(Point::wrapping(50.95, 6.9)) && it.radius.0 == 0.0));
    assert!(posts[2].point.unwrap().distance(Point::wrapping(50.9, 7.0)).0 < 1.0);
    assert!((17_800.0..18_000.0).contains(&posts[2].radius.0), "it reaches the corners");
    assert_eq!((posts[2].hearsay, posts[3].hearsay, posts[3].point), (None, Some(Hearsay::Repost), None));
    assert_eq!(taken_back(&deletions), [(Deleted::Post, "5"), (Deleted::Author, "7")]);
    assert_eq!((deletions[0].time, summary.unrelated, summary.skipped), (noon(), 1, 0));
}

#[test]
fn half_an_emoji_costs_no_post() {
    let (posts, ..) = read(&tweet(json!({"text": "fire HALF"})).to_string().replace("HALF", "\\ud83d"));
    assert!(posts[0].text.starts_with("fire \u{fffd}"));
}

#[test]
fn the_stream_of_x_has_blank_lines_errors_and_lines_that_break_off() {
    let places = json!({"places": [{"id": "p", "geo": {"bbox": [179.9, -17.0, -179.9, -16.8]}}]});
    let placed =
        json!({"data": x_post(1, json!({"geo": {"place_id": "p"}})), "includes": places}).to_string();
    let whole = lines(&[
        json!({"errors": [{"title": "operational-disconnect", "disconnect_type": "UpstreamOperationalDisconnect"}]}),
        json!({"data": x_post(2, json!({"referenced_tweets": [{"type": "retweeted", "id": "1"}]}))}),
        json!({"data": {"id": "1895806289310646272", "author_id": "8", "text": "a", "note_tweet": {"text": "all"}}}),
        json!({"data": {"delete": {"tweet": {"id": "1", "author_id": "7"}, "event_at": NOON}}}),
        json!({"data": {"user_suspend": {"user": {"id": "8"}, "event_at": NOON}}}),
    ]);
    // Whichever byte the connection breaks at, it costs that message alone.
    for cut in 1..placed.len() {
        let (posts, deletions, summary) = read(&format!("\r\n{}\r\n\r\n{whole}{placed}\r\n", &placed[..cut]));
        assert_eq!((posts.len(), summary.skipped), (3, 1), "{cut}");
        assert_eq!(taken_back(&deletions), [(Deleted::Post, "1"), (Deleted::Author, "8")]);
    }
    let (posts, _, summary) = read(&format!("{whole}{placed}\n{}", &placed[..30]));
    assert!(summary.notes[0].contains("operational-disconnect"));
    assert!(summary.examples[0].line == 7 && summary.examples[0].reason.contains("cut off"));
    assert_eq!((posts[0].hearsay, posts[1].text.as_str()), (Some(Hearsay::Repost), "all"));
    assert_eq!(posts[1].time.floor(Span::days(1)).to_string(), "2025-03-01T00:00:00Z");
    assert!(posts[2].point.unwrap().lon().abs() > 179.99 && posts[2].radius.0 < 16_000.0);
}

#[test]
fn a_page_of_x_may_be_long_or_spread_over_lines_and_what_it_includes_is_no_post() {
    let data: Vec<_> = (0..500).map(|id| x_post(id, json!({"text": "word ".repeat(500)}))).collect();
    let page = json!({"data": data, "includes": {"tweets": [x_post(900, json!({}))]}, "meta": {"result_count": 500}});
    let (posts, ..) = read(&page.to_string());
    assert_eq!((posts.len(), &posts), (500, &read(&format!("{page:#}")).0));
    assert_eq!(read(r#"{"meta": {"result_count": 0}}"#).0, []);
}

#[test]
fn both_protocols_of_jetstream_say_the_same() {
    let post = |created: &str| json!({"text": "smoke", "createdAt": created});
    let commit = |operation: &str, collection: &str, record: Value| json!({"operation": operation, "collection": format!("app.bsky.feed.{collection}"), "rkey": "k", "record": record});
    let events = [
        ("commit", commit("create", "like", json!({}))),
        ("commit", commit("delete", "like", Value::Null)),
        ("commit", commit("create", "repost", json!({}))),
        ("commit", commit("create", "post", post("2025-03-01T12:59:58+01:00"))),
        ("commit", commit("create", "post", post("2011-01-01T00:00:00Z"))),
        ("commit", commit("create", "post", post("2031-01-01T00:00:00Z"))),
        ("commit", commit("create", "post", post("yesterday"))),
        ("commit", commit("delete", "post", Value::Null)),
        ("account", json!({"active": true})),
        ("account", json!({"active": false, "status": "throttled"})),
        ("account", json!({"active": false, "status": "takendown"})),
    ];
    let old = events
        .clone()
        .map(|(kind, it)| json!({"did": "did:plc:a", "time_us": NOON_US, "kind": kind, kind: it}));
    let new = events.map(|(kind, it)| {
        let event = json!({"$type": format!("network.bsky.jetstream.subscribeEvents#{kind}"), "did": "did:plc:a", "time": NOON});
        json!({"$type": "message", "payload": with(event, if kind == "commit" { it } else { json!({kind: it}) })})
    });
    let (posts, deletions, summary) = read(&lines(&old));
    let ages: Vec<_> = posts.iter().map(|post| (noon() - post.time).millis()).collect();
    assert_eq!((ages, summary.unrelated, summary.skipped), (vec![2000, 0, 0, 0], 5, 0));
    assert_eq!(posts[0].id, "at://did:plc:a/app.bsky.feed.post/k");
    assert_eq!(
        taken_back(&deletions),
        [(Deleted::Post, &*posts[0].id), (Deleted::Author, &*posts[0].author)]
    );

    let info = json!({"$type": "message", "payload": {"$type": "network.bsky.jetstream.subscribeEvents#info", "name": "OutdatedCursor"}});
    let again = read(&(lines(&[info]) + &lines(&new)));
    assert_eq!((again.0, again.1), (posts, deletions));
    assert!(again.2.notes[0].contains("OutdatedCursor"));
    assert_eq!(read(&lines(&old[..2])).2.unrelated, 2, "likes alone are sound");
}

#[test]
fn mastodon_comes_as_arrays_lines_and_events() {
    let html = "<p>Fire &amp; smoke<br />at <a href=\"https://example.org/tags/x\">#<span>KoelnDeutz</span></a></p><p>1 &lt; 2</p>";
    let statuses = [
        with(status("1", html), json!({"spoiler_text": "Fire"})),
        with(status("2", ""), json!({"reblog": status("1", "<p>Fire</p>")})),
        with(status("3", "<p>for you only</p>"), json!({"visibility": "direct"})),
    ];
    let (posts, ..) = read(&lines(&statuses));
    assert_eq!(posts[0].text, "Fire\nFire & smoke\nat #KoelnDeutz\n1 < 2");
    assert_eq!((posts.len(), posts[1].hearsay), (2, Some(Hearsay::Repost)));
    assert_eq!(read(&json!(statuses).to_string()).0, posts);
    assert_eq!(read(&format!("{:#}", json!(statuses))).0, posts);

    let event =
        |name: &str, payload: String| json!({"stream": ["public"], "event": name, "payload": payload});
    let updates = statuses.map(|status| event("update", status.to_string()));
    let first = [event("delete", "9".into()), event("status.update", status("1", "edited").to_string())];
    let (streamed, deletions, _) = read(&(lines(&first) + &lines(&updates)));
    assert_eq!(
        (streamed, taken_back(&deletions), deletions[0].time),
        (posts, vec![(Deleted::Post, "9")], noon())
    );
    let alone = json!({"event": "delete", "payload": ((NOON_US / 1000) << 16).to_string()});
    assert_eq!(read(&alone.to_string()).1[0].time, noon());
}

#[test]
fn depth_and_length_are_bounded_and_other_kinds_are_refused_by_name() {
    let sound = lines(&[tweet(json!({})), tweet(json!({})), tweet(json!({}))]);
    let deep = format!("{{\"user\": {}}}\n", "[".repeat(100_000));
    let long = lines(&[tweet(json!({"text": "a".repeat(8 << 20)}))]);
    let (posts, _, summary) = read(&format!("{sound}{deep}{long}"));
    assert_eq!((posts.len(), summary.skipped), (3, 2));
    assert!(summary.examples[1].reason.contains("longer than 8 MiB"));
    let refusal = Reader::new(Kind::Vehicles).body(sound.as_bytes()).unwrap_err();
    assert!(refusal.to_string().contains("Twitter"), "{refusal}");
}

#[test]
fn real_captures_give_their_counts_where_they_are_at_hand() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/formats/social");
    let captures = [
        ("twitter-v1.1", 25, 0),
        ("twitter-v2-search", 2, 0),
        ("twitter-v2-stream", 7, 1),
        ("jetstream-v1", 1, 0),
    ];
    for (name, posts, skipped) in captures {
        if let Ok(text) = std::fs::read_to_string(folder.join(format!("{name}.jsonl"))) {
            let (.., summary) = read(&text);
            assert_eq!((summary.records, summary.skipped), (posts, skipped), "{name}");
        }
    }
}
