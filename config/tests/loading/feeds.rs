//! The `[[source.feed]]` sections.

use crate::faults::assert_faults;
use crate::load;

#[test]
fn each_fault_of_a_feed_has_its_own_line() {
    assert_faults(&[(
        "town.toml",
        r#"[[source]]
        name = "buses"
        kind = "transit"
        [[source.feed]]
        type = "pol"                        #! did you mean `poll`?
        [[source.feed]]                     #! missing setting `type`
        path = "in"
        [[source.feed]]                     #! missing setting `url`
        type = "poll"
        [[source.feed]]
        type = "poll"
        url = "ftp://buses.example"         #! starts with https://
        evry = "1s"                         #! did you mean `every`?
        every = "0s"                        #! from 1ms to 1d
        timeout = "soon"                    #! soon
        headers = { x-api-key = "k" }       #! a secret does not belong
        [[source.feed]]
        type = "pegelonline"                #! must be "levels"
        name = "poll"                       #! a feed of this name already
        rivers = ["Rhein"]"#,
    )]);
}

#[test]
fn two_feeds_cannot_be_one_client_of_a_broker() {
    let source = |name: &str, host: &str| {
        format!(
            "[[source]]\nname = '{name}'\nkind = 'posts'\n[[source.feed]]\ntype = 'mqtt'\nurl = 'mqtt://{host}'\n\
             topics = ['{name}']\nclient_id = 'town'"
        )
    };
    let sources = [source("a", "one.example"), source("b", "two.example"), source("c", "one.example")];
    assert_faults(&[("town.toml", &(sources.join("\n") + " #! give each its own"))]);
}

#[test]
fn no_fault_shows_a_key() {
    let feed = "[[source]]\nname = 'a'\nkind = 'posts'\n[[source.feed]]\ntype = 'poll'";
    for rest in [
        "url = 'htps://a.example/?key=hunter2'",
        "ulr = 'https://a.example/?key=hunter2'",
        "url = 'https://a.example/?key=hunter2",
        "url = 'https://a.example'\ntoken = 'hunter2'",
        "url = 'https://a.example'\ntokn = 'hunter2'",
        "url = 'https://a.example'\nheaders = 'x-api-key: hunter2'",
        "url = 'https://a.example'\nquery = { api_key = 'hunter2' }",
        "url = 'https://a.example'\n[source.feed.headers]\nauthorization = 'hunter2'",
    ] {
        let faults = load(&[("town.toml", &format!("{feed}\n{rest}"))]).unwrap_err().to_string();
        assert!(!faults.contains("hunter2"), "{faults}");
    }
}

#[test]
fn feeds_are_named_after_their_type_and_gauges_need_no_file() {
    let feed = "[[source.feed]]\ntype = 'pegelonline'\nrivers = ['Elbe']\n";
    let deployment =
        load(&[("town.toml", &format!("[[source]]\nname = 'a'\nkind = 'levels'\n{feed}{feed}"))]).unwrap();
    let names: Vec<_> = deployment.sources()[0].feeds.iter().map(|feed| feed.name.as_str()).collect();
    assert_eq!(names, ["pegelonline", "pegelonline-2"]);
}

#[test]
fn the_documented_snippets_are_sound() {
    let pages = [
        include_str!("../../../docs/sources.md"),
        include_str!("../../../docs/sources/series.md"),
        include_str!("../../../docs/sources/mqtt.md"),
        include_str!("../../../docs/sources/streams.md"),
        include_str!("../../../docs/sources/transit.md"),
    ];
    let snippets: Vec<_> = pages.iter().flat_map(|page| page.split("```toml\n").skip(1)).collect();
    assert!(snippets.len() >= 5);
    for snippet in snippets.iter().filter_map(|rest| rest.split("```").next()) {
        let loaded = load(&[("town.toml", snippet), ("sensors.csv", "sensor,lat,lon\na,50.9,6.9\n")]);
        assert_eq!(loaded.map(|deployment| deployment.sources().len()), Ok(1), "{snippet}");
    }
}
