//! The settings of official alerts.

use crate::faults::assert_faults;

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
