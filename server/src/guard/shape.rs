//! Limits on the shape of JSON. They are checked in one pass over the bytes, before anything is built from them.

use roundtable_connectors::live::MAX_FEEDS;
use roundtable_connectors::protocol::Up;
use roundtable_ontology::{Area, Name, Shape};

use crate::problem::Problem;

/// A MultiPolygon in a list of parts needs eight levels.
const MAX_DEPTH: usize = 32;
/// For each list or object; so also the most reports in one request.
const MAX_ITEMS: usize = 10_000;
/// A district's border needs some hundreds. Comparing two areas costs the product of their vertices.
const MAX_VERTICES: usize = 5_000;
/// For each string, as it is written: a note of some paragraphs.
const MAX_TEXT_BYTES: usize = 4_096;

/// A list or an object that is open.
#[derive(Default)]
struct Level {
    is_list: bool,
    commas: usize,
    /// How many innermost lists it holds, with no object in between. Counting these, and not what stands under
    /// `coordinates`, leaves no way round by spelling that name with escapes.
    vertices: usize,
}

/// Refuses JSON that is too deep, long or detailed. Whether it is JSON at all is left to the parser.
pub(crate) fn check(json: &[u8]) -> Result<(), Problem> {
    let refuse = |what: String| Err(Problem::invalid(what));
    let (mut open, mut bytes) = (Vec::<Level>::new(), json.iter());
    while let Some(&byte) = bytes.next() {
        match byte {
            b'"' if string_length(&mut bytes) > MAX_TEXT_BYTES => {
                return refuse(too_long());
            }
            b'[' | b'{' if open.len() == MAX_DEPTH => {
                return refuse(format!("the JSON is nested more than {MAX_DEPTH} deep"));
            }
            b'[' | b'{' => open.push(Level { is_list: byte == b'[', ..Level::default() }),
            b']' | b'}' => {
                let closed = open.pop().filter(|level| level.is_list);
                if let (Some(list), Some(outer @ Level { is_list: true, .. })) = (closed, open.last_mut()) {
                    outer.vertices += list.vertices.max(1);
                    if outer.vertices > MAX_VERTICES {
                        return refuse(too_many_vertices());
                    }
                }
            }
            b',' => {
                let Some(level) = open.last_mut() else { continue };
                level.commas += 1;
                if level.commas == MAX_ITEMS {
                    return refuse(format!("a list or an object has more than {MAX_ITEMS} entries"));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// The same limits for a WebSocket's message. It is checked once it is decoded, so that it spoils no other in its frame.
pub(crate) fn check_message(message: &Up) -> Result<(), String> {
    let (texts, areas): (Vec<&str>, &[Area]) = match message {
        Up::Hello { stream, kind } => (stream.iter().chain(kind).map(Name::as_str).collect(), &[]),
        Up::Report { report, .. } => {
            let names =
                [&report.id].into_iter().chain(&report.measurement.sensor).chain(&report.measurement.unit);
            let table = report.table.as_ref().map(|table| table.as_str());
            (names.map(Name::as_str).chain(table).collect(), std::slice::from_ref(&report.area))
        }
        Up::NoData(table, _) => (vec![table.as_str()], &[]),
        Up::Level(_, level) => (level.labels.keys().map(Name::as_str).collect(), &[]),
        Up::Vitals(vitals) if vitals.feeds.len() > MAX_FEEDS => {
            return Err(format!("an agent may tell of at most {MAX_FEEDS} feeds"));
        }
        Up::Vitals(vitals) => {
            let texts = vitals.feeds.iter().flat_map(|feed| {
                let told = feed.cause.iter().chain(&feed.detail).map(String::as_str);
                told.chain([feed.name.as_str(), feed.protocol.as_str()])
            });
            (texts.collect(), vitals.coverage.as_deref().unwrap_or_default())
        }
        Up::Progress { .. } => return Ok(()),
    };
    let vertices = |area: &Area| match area.shape() {
        Shape::Polygons(parts) => parts.iter().flatten().map(Vec::len).sum(),
        _ => 1,
    };
    if texts.iter().any(|text| text.len() > MAX_TEXT_BYTES) {
        Err(too_long())
    } else if areas.iter().any(|area| vertices(area) > MAX_VERTICES) {
        Err(too_many_vertices())
    } else {
        Ok(())
    }
}

fn too_long() -> String {
    format!("a text is longer than {MAX_TEXT_BYTES} bytes")
}

fn too_many_vertices() -> String {
    format!("an area has more than {MAX_VERTICES} vertices; simplify it")
}

/// Moves past a string whose opening quote has been read.
fn string_length(bytes: &mut std::slice::Iter<'_, u8>) -> usize {
    let before = bytes.len();
    while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\') {
        bytes.next();
    }
    (before - bytes.len()).saturating_sub(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_is_exact() {
        let list = |item: &str, count| format!("[{}]", vec![item; count].join(","));
        let shapes: [(usize, &dyn Fn(usize) -> String); 4] = [
            (MAX_DEPTH, &|depth| "[".repeat(depth) + &"]".repeat(depth)),
            (MAX_ITEMS, &|count| list(r#"{"coordinates":[[1,2]]}"#, count)),
            (MAX_VERTICES, &|count| format!("[[{}],[{}]]", list("[1,2]", 9), list("[1,2]", count - 9))),
            (MAX_TEXT_BYTES, &|length| format!(r#"["\"{}", "\\"]"#, "[".repeat(length - 2))),
        ];
        for (limit, shape) in shapes {
            assert!(check(shape(limit).as_bytes()).is_ok(), "{limit}");
            assert!(check(shape(limit + 1).as_bytes()).unwrap_err().detail.contains(&limit.to_string()));
        }
    }
}
