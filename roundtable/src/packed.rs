//! A table's reports in a snapshot. They are nearly all of it, and so are [packed](ReportPack).

use std::fmt;

use roundtable_ontology::{Received, ReportPack};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) fn serialize<S: Serializer>(reports: &[Received], serializer: S) -> Result<S::Ok, S::Error> {
    if serializer.is_human_readable() {
        return reports.serialize(serializer);
    }
    let mut pack = ReportPack::default();
    reports.iter().for_each(|report| pack.push(&report.agent, report.received_at, &report.data));
    serializer.serialize_bytes(pack.bytes())
}

/// Format 1 has a list.
pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Received>, D::Error> {
    from.deserialize_any(PackOrList)
}

struct PackOrList;

impl<'de> Visitor<'de> for PackOrList {
    type Value = Vec<Received>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("reports")
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        ReportPack::unpack(bytes).ok_or_else(|| E::custom("a table's reports are damaged"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list))
    }
}
