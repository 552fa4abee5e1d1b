//! Numbers, with a decimal point or comma and with or without grouped thousands.

/// Marks that group thousands and never start decimals: spaces of three widths, and the Swiss apostrophes.
const GROUPING: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The finite number that `text` is, if `decimal` is the decimal mark.
pub(in crate::read) fn parse(text: &str, decimal: char) -> Option<f64> {
    let plain = (decimal == '.').then(|| text.parse().ok()).flatten();
    plain.or_else(|| normalise(text, decimal)?.parse().ok()).filter(|number: &f64| number.is_finite())
}

/// Degrees have no thousands, so either mark starts the decimals.
pub(in crate::read) fn degrees(text: &str) -> Option<f64> {
    let number = text.parse().or_else(|_| text.replace(',', ".").replace('−', "-").parse());
    number.ok().filter(|number: &f64| number.is_finite())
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
