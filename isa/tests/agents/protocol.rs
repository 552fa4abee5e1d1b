use roundtable_ontology::{Downward, NoData, TableId};

use crate::bench::{at, place};
use crate::counts::Town;

#[test]
fn a_query_is_answered_where_nothing_is_wrong_and_stands_until_cancelled() {
    let mut town = Town::warmed(24);
    let past = town.bench.ask(place(2.0, 1.0), 0.1, at(14, 20.0)).unwrap();
    assert_eq!(past.len(), 4);
    assert!(past.iter().all(|report| report.table == Some(TableId::new("t"))));
    assert!(town.bench.evidence(&past, "crowd") < -2.0 && town.bench.evidence(&past, "flood") == 0.0);

    assert_eq!(town.live(15..16, |_, _, _| 1.0).len(), 24);
    town.bench.agent.handle(&Downward::Cancel(TableId::new("t")));
    assert_eq!(town.live(16..17, |_, _, _| 1.0), []);
}

#[test]
fn a_widened_query_gets_only_what_is_new() {
    let mut town = Town::warmed(24);
    let mut ask = |km, hour| town.bench.ask(place(2.0, 1.0), km, at(14, hour)).unwrap().len();
    assert_eq!([ask(0.1, 22.0), ask(0.1, 19.0), ask(1.0, 19.0), ask(1.0, 19.0)], [2, 3, 8 * 5, 0]);
}

#[test]
fn history_is_bounded_and_far_places_are_not_covered() {
    let mut town = Town::warmed(2);
    assert_eq!(town.bench.ask(place(50.0, 0.0), 1.0, at(0, 0.0)), Err(NoData::NotCovered));
    assert_eq!(
        town.bench.ask(place(0.0, 0.0), 0.1, at(0, 0.0)).unwrap().len(),
        town.bench.knowledge.settings.history
    );
}
