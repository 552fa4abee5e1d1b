//! What all GeoJSON features have in common.

use std::io::{self, BufWriter, Write};

use roundtable_ontology::Name;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

/// The `type` of a GeoJSON feature.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[schemars(inline)]
pub(super) enum Tag {
    Feature,
}

/// Writes one feature a line, so that `grep` and `diff` work on the file.
pub(super) fn collection(
    out: impl Write,
    features: impl Iterator<Item = impl Serialize>,
    exercise: bool,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    let mark = if exercise { r#""exercise":true,"# } else { "" };
    write!(out, r#"{{"type":"FeatureCollection",{mark}"features":["#)?;
    for (position, feature) in features.enumerate() {
        out.write_all(if position == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut out, &feature)?;
    }
    out.write_all(b"\n]}\n")?;
    out.flush()
}

/// Writes pairs as an object that keeps their order.
pub(super) fn object<S: Serializer, T: Serialize>(pairs: &[(Name, T)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}
