//! JSON's syntax, with the one departure from it that sound data has.

use serde_json::Value;

/// Python writes a missing number as `NaN`, which is read as null.
pub(super) fn parse(text: &str) -> serde_json::Result<Value> {
    const NAN: &str = "NaN";

    serde_json::from_str(text).or_else(|error| {
        let (mut mended, mut copied) = (String::new(), 0);
        for (index, byte) in unquoted(text) {
            if byte == b'N' && index >= copied && text[index..].starts_with(NAN) {
                mended.extend([&text[copied..index], "null"]);
                copied = index + NAN.len();
            }
        }
        if copied == 0 { Err(error) } else { serde_json::from_str(&(mended + &text[copied..])) }
    })
}

/// The bytes that are outside strings, with their places.
pub(super) fn unquoted(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut quoted, mut escaped) = (false, false);
    text.bytes().enumerate().filter(move |&(_, byte)| {
        let was_quoted = quoted;
        quoted ^= byte == b'"' && !escaped;
        escaped = quoted && !escaped && byte == b'\\';
        !was_quoted && !quoted
    })
}
