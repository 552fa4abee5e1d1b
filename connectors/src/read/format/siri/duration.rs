//! XML Schema's durations, in which SIRI gives delays.

/// The seconds in `PT2M10S` or `-P0Y0M0DT0H0M30.0S`. Publishers also write `PT-30S`, or a bare number.
pub(super) fn seconds(text: &str) -> Option<f64> {
    let (sign, unsigned) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    let seconds = match unsigned.strip_prefix('P') {
        None => text.parse().ok()?,
        Some("" | "T") => return None,
        Some(parts) => {
            let (date, time) = parts.split_once('T').unwrap_or((parts, ""));
            // Years and months have no fixed length, so only none of them is a number of seconds.
            let days = sum(date, &[('Y', f64::INFINITY), ('M', f64::INFINITY), ('D', 86_400.0)])?;
            sign * (days + sum(time, &[('H', 3600.0), ('M', 60.0), ('S', 1.0)])?)
        }
    };
    // Adding zero turns the negative zero of `-PT0S` into a plain one.
    Some(seconds + 0.0).filter(|seconds| seconds.is_finite())
}

/// Numbers that are each followed by their unit, in the order of `units`.
fn sum(mut text: &str, units: &[(char, f64)]) -> Option<f64> {
    let mut total = 0.0;
    for &(unit, length) in units {
        let Some((number, rest)) = text.split_once(unit) else { continue };
        let number: f64 = number.parse().ok()?;
        total += if number == 0.0 { 0.0 } else { number * length };
        text = rest;
    }
    text.is_empty().then_some(total)
}
