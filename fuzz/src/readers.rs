//! The readers of outside formats. A format is recognised from the content, so a target's seeds steer it to its own.

use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;

use jiff::tz::TimeZone;
use roundtable_config::Places;
use roundtable_connectors::datasets::{self, TruthFile};
use roundtable_connectors::live::probe;
use roundtable_connectors::read::{
    self, Boundaries, DateOrder, DecimalMark, Gazetteer, Hints, Kind, ReadError, Reader,
};
use roundtable_ontology::Observation;

/// A zone with summer time, for the times that have no offset.
fn reader(kind: Kind) -> Reader {
    Reader::new(kind).in_zone(TimeZone::get("Europe/Berlin").ok())
}

/// Whatever is read must come back from a station's log as it went in, which a NaN would not.
fn check(reader: &Reader, input: &[u8]) {
    match reader.body(input) {
        Ok((mut observations, summary)) => {
            read::sort(&mut observations);
            let stored = postcard::to_stdvec(&observations).expect("it can be stored");
            assert_eq!(postcard::from_bytes::<Vec<Observation>>(&stored), Ok(observations));
            summary
                .examples
                .iter()
                .map(|row| &row.reason)
                .chain(&summary.notes)
                .for_each(|it| check_message(it));
        }
        Err(error) => check_message(&error.to_string()),
    }
}

/// A file must not be able to steer the terminal on which its faults are shown.
fn check_message(message: &str) {
    assert!(!message.contains(|char: char| char.is_control() && char != '\n'), "{message:?}");
}

/// Long, wide and headerless tables of any kind, with and without hints.
pub fn tables(input: &[u8]) {
    let mut hints = Hints::default();
    (hints.date_order, hints.decimal_mark) = (Some(DateOrder::DayFirst), Some(DecimalMark::Comma));
    for kind in [Kind::Series, Kind::Vehicles, Kind::Posts] {
        check(&reader(kind), input);
    }
    check(&reader(Kind::Series).with_hints(hints), input);
}

/// JSON documents and lines: plain, mapped, PEGELONLINE's, and in a broker's packets.
pub fn json(input: &[u8]) {
    let mut hints = Hints::default();
    hints.records = Some("data.items".to_owned());
    hints.fields.extend("value=flow.total".parse());
    check(&reader(Kind::Series).of_sensor("weir"), input);
    check(&reader(Kind::Series).with_hints(hints), input);
    check(&reader(Kind::Vehicles), input);
    probe::mqtt_packets(input, &reader(Kind::Series));
}

/// GTFS-Realtime's positions and trip updates.
pub fn gtfs_realtime(input: &[u8]) {
    check(&reader(Kind::Vehicles), input);
}

/// SIRI-VM, and the XML under it.
pub fn siri(input: &[u8]) {
    check(&reader(Kind::Vehicles), input);
}

/// CAP: alone, zipped or in an index, with that index's links.
pub fn cap(input: &[u8]) {
    check(&reader(Kind::Alerts), input);
    probe::index_links(input);
}

/// The messages of Twitter, X, Bluesky and Mastodon, from files and streams, and the search for places in their text.
pub fn posts(input: &[u8]) {
    static READER: LazyLock<Reader> = LazyLock::new(|| {
        let places = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds/references/geonames.txt");
        Places::alone(vec![places], None).expect("the gazetteer is sound").apply(reader(Kind::Posts))
    });
    check(&READER, input);
    probe::stream_messages(&String::from_utf8_lossy(input));
}

/// The files that a deployment names: sensors, holidays, zones, sites, boundaries and gazetteers.
/// Also those that are scored.
pub fn references(input: &[u8]) {
    let mut file = tempfile::NamedTempFile::new().expect("there is room");
    file.write_all(input).expect("there is room");
    let (path, hints) = (file.path(), &Hints::default());
    let refusals: [Option<ReadError>; _] = [
        read::sensors(&[path.to_owned()], hints).err(),
        read::holidays(&[path.to_owned()], hints).err(),
        read::zones(path).err(),
        read::sites(path).err(),
        Boundaries::default().add(path).err(),
        Gazetteer::load(&[path.to_owned()], None, &[]).err(),
    ];
    refusals.iter().flatten().for_each(|refusal| check_message(&refusal.to_string()));
    drop((TruthFile::read(input), datasets::read_reported(input)));
}
