//! Finding the members of a JSON object, without parsing their values.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use smallvec::SmallVec;

/// An object's names, each with the text of its value.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Members<'a>(SmallVec<[(Cow<'a, str>, &'a str); 8]>);

/// A string that is copied only if it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Members<'a> {
    /// Most lines are flat and have no escapes, and are scanned. All else, and every fault, is for the parser.
    #[inline]
    pub(super) fn of(json: &'a str) -> Option<Self> {
        let mut members = Self::default();
        members.scan(json).or_else(|| members.parse(json))?;
        Some(members)
    }

    /// Of two members with one name, the last counts, as it does in most parsers.
    #[inline]
    pub(super) fn get(&self, name: &str) -> Option<&'a str> {
        self.0
            .iter()
            .rfind(|(key, _)| is_same(key, name))
            .map(|&(_, json)| json)
            .filter(|&json| json != "null")
    }

    fn parse(&mut self, json: &'a str) -> Option<()> {
        self.0.clear();
        let mut parser = serde_json::Deserializer::from_str(json);
        parser.deserialize_map(self).and_then(|()| parser.end()).ok()
    }

    fn scan(&mut self, json: &'a str) -> Option<()> {
        let bytes = json.as_bytes();
        let blanks = |mut at: usize| {
            while bytes.get(at) == Some(&b' ') {
                at += 1;
            }
            at
        };
        let past = |sign: u8, from: usize| {
            Some(blanks(from)).filter(|&at| bytes.get(at) == Some(&sign)).map(|at| at + 1)
        };
        let mut at = past(b'{', 0)?;
        loop {
            let name = past(b'"', at)?;
            let name_end = name + plain_text(&bytes[name..])?;
            let value = blanks(past(b':', name_end + 1)?);
            let value_end = value + scalar(&bytes[value..])?;
            self.0.push((json.get(name..name_end)?.into(), json.get(value..value_end)?));
            match past(b',', value_end) {
                Some(next) => at = next,
                None => return (blanks(past(b'}', value_end)?) == bytes.len()).then_some(()),
            }
        }
    }
}

/// Names are so short that `==`, which calls `memcmp`, takes longer than this.
#[inline]
fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).all(|(a, b)| a == b)
}

/// The length of a string's content, if it has no escapes and no control characters.
#[inline]
pub(super) fn plain_text(bytes: &[u8]) -> Option<usize> {
    // Eight bytes at a time. A subtraction borrows only from the first byte below the limit on, so that one is exact.
    let each = |byte: u8| u64::from_ne_bytes([byte; 8]);
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit)) & !word & each(0x80);
    let mut end = 0;
    while let Some(&chunk) = bytes[end..].first_chunk() {
        let word = u64::from_le_bytes(chunk);
        let stops = below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1) | below(word, b' ');
        end += stops.trailing_zeros() as usize / 8;
        if stops != 0 {
            return (bytes[end] == b'"').then_some(end);
        }
    }
    end += bytes[end..].iter().position(|&byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
    (bytes[end] == b'"').then_some(end)
}

/// The length of a plain string, a word, or a number with no exponent.
#[inline]
fn scalar(bytes: &[u8]) -> Option<usize> {
    let digits = |from: usize| {
        Some(bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|&count| count > 0)
    };
    match bytes {
        [b'"', rest @ ..] => Some(plain_text(rest)? + 2),
        [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => Some(4),
        [b'f', b'a', b'l', b's', b'e', ..] => Some(5),
        _ => {
            let sign = usize::from(bytes.first() == Some(&b'-'));
            let point = sign + digits(sign).filter(|&count| count == 1 || bytes[sign] != b'0')?;
            Some(if bytes.get(point) == Some(&b'.') { point + 1 + digits(point + 1)? } else { point })
        }
    }
}

impl<'a> Visitor<'a> for &mut Members<'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((Text(name), value)) = map.next_entry::<_, &RawValue>()? {
            self.0.push((name, value.get()));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_scanner_takes_the_parser_reads_the_same() {
        let line = r#"{"a":"é b and a good deal more", "c": -10.25,"d":0,"e":true,"f":null , "":false}"#;
        assert!(Members::default().scan(line).is_some());
        for (at, old) in line.char_indices() {
            for new in ["", " ", "\t", "\"", "\\", ",", ":", "{", "}", "[", "0", "1", "-", ".", "e", "é"] {
                for rest in [&line[at..], &line[at + old.len_utf8()..], ""] {
                    let changed = [&line[..at], new, rest].concat();
                    let mut parsed = Members::default();
                    assert_eq!(Members::of(&changed), parsed.parse(&changed).map(|()| parsed), "{changed}");
                }
            }
        }
    }
}
