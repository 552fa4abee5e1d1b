//! Numbers, with a decimal point or comma and with or without grouped thousands.

/// Marks that group thousands and never start decimals: spaces of three widths, and the Swiss apostrophes.
const GROUPING: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The finite number that `text` is, if `decimal` is the decimal mark.
pub(in crate::read) fn parse(text: &str, decimal: char) -> Option<f64> {
    let plain = (decimal == '.').then(|| short(text).or_else(|| text.parse().ok())).flatten();
    plain.or_else(|| normalise(text, decimal)?.parse().ok()).filter(|number: &f64| number.is_finite())
}

/// Degrees have no thousands, so either mark starts the decimals.
pub(in crate::read) fn degrees(text: &str) -> Option<f64> {
    short(text).or_else(|| {
        let number = text.parse().or_else(|_| text.replace(',', ".").replace('−', "-").parse());
        number.ok().filter(|number: &f64| number.is_finite())
    })
}

/// Up to fifteen digits with perhaps a point, as most cells are. They and the power of ten are exact as floats, so
/// the quotient is rounded just as the standard parser's result is.
fn short(text: &str) -> Option<f64> {
    let (sign, digits) = text.strip_prefix('-').map_or((1.0, text), |digits| (-1.0, digits));
    if digits.len() > 15 || !digits.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let (mut whole, mut scale) = (0, 0);
    for byte in digits.bytes() {
        match byte {
            b'0'..=b'9' => (whole, scale) = (whole * 10 + i64::from(byte - b'0'), scale * 10),
            b'.' if scale == 0 => scale = 1_i64,
            _ => return None,
        }
    }
    Some(sign * whole as f64 / scale.max(1) as f64)
}

/// Whether `text` is like `1,234` or `1.234`, whose mark may as well group thousands.
pub(in crate::read) fn is_ambiguous(text: &str) -> bool {
    match text.trim_start_matches(['-', '−', '+']).as_bytes() {
        [b'1'..=b'9', leading @ .., b'.' | b',', a, b, c] if leading.len() < 3 => {
            leading.iter().chain([a, b, c]).all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

/// The decimal mark, if `text` is a number with only one of the two.
pub(super) fn shown_mark(text: &str) -> Option<char> {
    match (parse(text, '.'), parse(text, ',')) {
        (Some(_), None) => Some('.'),
        (None, Some(_)) => Some(','),
        _ => None,
    }
}

/// The number as Rust writes it, unless its groups are not those of thousands.
fn normalise(text: &str, decimal: char) -> Option<String> {
    let (sign, digits) = text.strip_prefix(['-', '−']).map_or(("", text), |digits| ("-", digits));
    let (whole, fraction) = digits.split_once(decimal).map_or((digits, None), |(a, b)| (a, Some(b)));
    let groups: Vec<&str> =
        whole.split(|char| matches!(char, '.' | ',') || GROUPING.contains(&char)).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
    {
        let leading = first.trim_start_matches('+');
        let thousands = |group: &&str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
        if !(1..=3).contains(&leading.len()) || leading.starts_with('0') || !rest.iter().all(thousands) {
            return None;
        }
    }
    let fraction = fraction.map(|digits| format!(".{digits}")).unwrap_or_default();
    Some(format!("{sign}{}{fraction}", groups.concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_way_gives_the_same_bits_as_the_standard_parser() {
        let digits =
            (1..20_000_u64).map(|n| (n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (18 + n % 45)).to_string());
        for (n, mut text) in digits.enumerate() {
            text.insert(1 + n % text.len(), '.');
            let text = if n % 3 == 0 { format!("-{text}") } else { text };
            assert_eq!(short(&text).map(f64::to_bits), text.parse().ok().map(f64::to_bits), "{text}");
        }
        assert_eq!(["", "-", ".5", "1.2.3", "1e3", "1234567890123456"].map(short), [None; 6]);
    }
}
