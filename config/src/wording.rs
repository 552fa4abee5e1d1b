//! The messages of the TOML parser and of serde, in the words of someone who writes a settings file.

/// What serde says, and what it means in TOML. Of two that overlap, the longer comes first.
const JARGON: [(&str, &str); 18] = [
    ("unknown field", "unknown setting"),
    ("unknown variant", "unknown value"),
    (
        "invalid type: map, expected a sequence",
        "expected a list: write [[double brackets]] around a section's name, or [square brackets] around a value",
    ),
    ("invalid type: ", "found "),
    ("invalid value: ", "found "),
    ("invalid length", "found a list of length"),
    ("found map", "found a section"),
    ("found sequence", "found a list"),
    ("floating point", "the fraction"),
    ("expected a sequence", "expected a list in [square brackets]"),
    ("expected an array of length 2", "expected a range, written [low, high]"),
    ("expected a map", "expected a [section], or { key = value }"),
    ("expected a boolean", "expected true or false, without quotes"),
    ("expected f64", "expected a number"),
    ("expected usize", "expected a whole number, 0 or more"),
    ("expected u32", "expected a whole number, 0 or more"),
    ("expected a string", "expected text in \"quotes\""),
    ("expected path string", "expected a path in \"quotes\""),
];

/// The parser takes a bare word such as `Town` or `Nice` for a misspelt `true` or `nan`.
pub(crate) fn of_syntax(message: &str, line: &str) -> String {
    if line.contains('\u{a0}') {
        return format!("not TOML: {message}; the line has a no-break space, so type its spaces again");
    }
    let is_bare_word =
        ["invalid boolean", "invalid float", "string values"].iter().any(|start| message.starts_with(start));
    let cause =
        if is_bare_word { "text must be quoted; only numbers, true and false are not" } else { message };
    format!("not TOML: {cause}")
}

/// Serde's message without its jargon, and with the likely spelling in place of a list where there is one.
pub(crate) fn of_content(message: &str) -> String {
    if let Some(key) = message.strip_prefix("missing field ") {
        return format!("missing setting {key}; add it here");
    }
    let message = match message.split_once("expected struct ") {
        Some((found, _)) => format!("{found}expected a map"),
        None => with_likely_spelling(message).unwrap_or_else(|| message.to_owned()),
    };
    JARGON.into_iter().fold(message, |message, (theirs, ours)| message.replace(theirs, ours))
}

/// Serde quotes an unknown name first, and then all that it knows.
fn with_likely_spelling(message: &str) -> Option<String> {
    let (what, _) = message.split_once(", expected").filter(|_| message.starts_with("unknown "))?;
    let mut quoted = message.split('`').skip(1).step_by(2);
    let wrong = quoted.next()?;
    let (distance, name) = quoted.map(|name| (strsim::osa_distance(wrong, name), name)).min()?;
    (distance <= 2).then(|| format!("{what}; did you mean `{name}`?"))
}
