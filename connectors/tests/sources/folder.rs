//! The connector `folder`.

use std::fs::{self, File};
use std::io::Write;

use flate2::write::GzEncoder;
use roundtable_connectors::live::FeedState;
use roundtable_connectors::read::{Kind, Reader};
use roundtable_ontology::Observation;
use serde_json::json;
use tempfile::TempDir;

use crate::support::{Rig, feed};

const HEADER: &str = "time;sensor;value\n";

struct Inbox(TempDir);

impl Inbox {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn watch(&self, settle: &str) -> Rig {
        let mut feed = feed("folder", json!({"path": "in", "every": "5ms", "settle": settle}));
        (feed.folder, feed.timeout) = (self.0.path().into(), "1m".parse().unwrap());
        Rig::start(feed, Reader::new(Kind::Series))
    }

    fn add(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join("in").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        File::options().create(true).append(true).open(path).unwrap().write_all(content.as_ref()).unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.0.path().join("in").join(from), self.0.path().join("in").join(to)).unwrap();
    }
}

/// A row for each value, at so many seconds after noon.
fn rows(values: impl IntoIterator<Item = i64>) -> String {
    values.into_iter().map(|value| format!("{};a;{value}\n", 1_740_830_400 + value)).collect()
}

fn table(values: impl IntoIterator<Item = i64>) -> String {
    HEADER.to_owned() + &rows(values)
}

fn values(rig: &Rig) -> Vec<i64> {
    let value =
        |record| if let Observation::Reading(reading) = record { reading.value as i64 } else { panic!() };
    let mut values: Vec<_> = rig.records().into_iter().map(value).collect();
    values.sort_unstable();
    values
}

#[test]
fn each_finished_file_is_read_once_and_a_bad_one_blocks_nothing() {
    let inbox = Inbox::new();
    let mut rig = inbox.watch("10ms");
    rig.until(|rig| rig.health().detail.is_some_and(|detail| detail.contains("check `path`")));

    for name in [".b.csv", "b.csv.part", "~$b.csv", "b.TMP", ".staging/b.csv"] {
        inbox.add(name, table([99]));
    }
    inbox.add("a.tmp", "<html>\0</html>");
    inbox.rename("a.tmp", "a.csv");
    inbox.add("2025/c.csv", table([1, 2]));
    inbox.add("d.csv", table([3]).trim_end());
    rig.until(|rig| values(rig) == [1, 2, 3] && rig.health().skipped == 1);
    assert!(rig.health().detail.unwrap().contains("a.csv: "));

    rig.restart();
    inbox.rename("b.csv.part", "b.csv");
    rig.until(|rig| rig.health().records == 1);
    let health = rig.health();
    assert_eq!((values(&rig), health.repeats, health.skipped), (vec![1, 2, 3, 99], 0, 0));
    assert_eq!(fs::read_dir(inbox.0.path().join("in")).unwrap().count(), 8);
}

#[test]
fn a_file_that_grows_is_read_on_and_half_a_line_waits_for_its_rest() {
    let inbox = Inbox::new();
    inbox.add("log.csv", table([1]) + "soon;a;0\n" + &rows([2]));
    let mut rig = inbox.watch("100ms");
    rig.until(|rig| values(rig) == [1, 2]);
    assert_eq!(rig.health().skipped, 1);

    let next = rows([3, 456]);
    let (half, rest) = next.split_at(next.len() - 2);
    inbox.add("log.csv", half);
    rig.until(|rig| values(rig) == [1, 2, 3]);
    rig.restart();
    // By the time that a last line of any other file is taken, this one is still waiting.
    inbox.add("other.csv", table([7]).trim_end());
    rig.until(|rig| values(rig) == [1, 2, 3, 7]);
    inbox.add("log.csv", rest);
    rig.until(|rig| values(rig) == [1, 2, 3, 7, 456]);

    inbox.add("new.tmp", table(10..20));
    inbox.rename("new.tmp", "log.csv");
    rig.until(|rig| rig.records().len() == 15);
    assert_eq!((rig.health().repeats, rig.health().skipped), (0, 0));
}

#[test]
fn the_end_of_a_large_file_is_read_under_its_header() {
    let (inbox, padding) = (Inbox::new(), "x".repeat(4000));
    let wide = |values| rows(values).replace('\n', &format!(";{padding}\n"));
    inbox.add("log.tmp", "Counts\n\ntime;sensor;value;remark\n".to_owned() + &wide(0..200));
    inbox.rename("log.tmp", "log.csv");
    let rig = inbox.watch("10ms");
    rig.until(|rig| rig.records().len() == 200);
    inbox.add("log.csv", wide(200..203));
    rig.until(|rig| rig.records().len() == 203);
    assert_eq!((values(&rig), rig.health().repeats, rig.health().skipped), ((0..203).collect(), 0, 0));
}

#[test]
fn a_packed_file_whose_writer_stalls_is_read_when_it_is_whole() {
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(table(0..50).as_bytes()).unwrap();
    let (inbox, packed) = (Inbox::new(), packed.finish().unwrap());
    inbox.add("a.csv.gz", &packed[..packed.len() / 2]);
    let rig = inbox.watch("10ms");
    rig.until(|rig| rig.health().skipped == 1 && rig.health().state == FeedState::Healthy);
    assert!(rig.records().is_empty());
    inbox.add("a.csv.gz", &packed[packed.len() / 2..]);
    rig.until(|rig| rig.records().len() == 50);
}
