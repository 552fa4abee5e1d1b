//! With more anomalies than tables, the least likely give way, and that is said.

use serde_json::{Value, json};

use crate::harness::{Service, wait_for};
use crate::scene::{DATA_CLOCK, assert_mentions, report};

#[test]
fn at_three_times_its_load_it_sheds_the_least_likely_says_so_and_announces_the_strongest() {
    let service = Service::start(&format!("{DATA_CLOCK}[tables]\nmax_tables = 40"));
    let overview = || service.viewer().json("overview");
    assert_eq!(overview()["shedding"], false);

    // They grow stronger to the east.
    let faint = |number: u32, minute| {
        let mut faint = report("fire", 20.0 + f64::from(number), minute);
        faint["log_likelihoods"]["fire"] = json!(2.5 + f64::from(number) / 100.0);
        faint
    };
    for (numbers, minute) in [(0..40, 5), (40..120, 6)] {
        let reports: Value = numbers.map(|number| faint(number, minute)).collect();
        service.agent("east").post("reports", &reports).expect(202);
    }
    assert_eq!(service.alarm("flood", 7.0, 10)["label"], "flood");

    let is_said = |it: &Value| it["shedding"] == true && it["counts"]["tables_anomalies"] == 125;
    let overview = wait_for("it to say so", || Some(overview()).filter(is_said));
    let tables = overview["tables"].as_array().unwrap();
    let is_weak = |table: &&Value| (19.0..100.5).contains(&table["bounds"]["west"].as_f64().unwrap());
    assert_eq!((tables.len(), tables.iter().filter(is_weak).count()), (40, 0));
    assert_eq!(overview["counts"]["tables_most_open"], 40);
    assert_mentions(&service.log(), &["WARN", "were shed", "max_tables"]);
}
