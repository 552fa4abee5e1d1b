//! The settings of official alerts.

use crate::faults::assert_faults;
use crate::load;

#[test]
fn their_faults_have_their_lines() {
    let deployment = r#"alert_events = ["events.toml"]
        boundaries = ["absent.geojson"]        #! correct the path
        [[source]]
        name = "official"
        kind = "alerts"
        [[source.feed]]
        type = "poll"
        url = "https://alerts.example/index"
        link_origins = ["alerts.example"]      #! with no path"#;
    let events = r#"otherwise = "disastr"      #! did you mean `disaster`?
        [label.flod]                           #! did you mean `flood`?
        [label.fire]
        words = ["*"]                          #! a letter or a digit
        codes = ["FRW"]                        #! SAME=FFW"#;
    assert_faults(&[("town.toml", deployment), ("events.toml", events)]);
}

#[test]
fn the_documented_snippets_are_sound() {
    let page = include_str!("../../../docs/sources/alerts.md");
    let snippets = page.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next());
    let [source, events] = snippets.collect::<Vec<_>>().try_into().unwrap();
    let deployment = format!("alert_events = ['events.toml']\n{source}");
    let deployment = load(&[("town.toml", &deployment), ("events.toml", events)]).unwrap();
    assert_eq!(deployment.sources()[0].feeds.len(), 1);
}
