//! Faults as an author sees them.

use std::fmt;

use super::Mistake;
use crate::Source;

/// Beyond so many faults the file is probably not rules at all, and the rest are only counted.
const MAX_FAULTS: usize = 100;
/// How many characters of a line are shown before a fault's start, and how many from there on.
const REACH: usize = 100;
/// Causes and remedies quote names, which may be of any length.
const MAX_WORDING: usize = 400;

/// All that is wrong with some rules, in the order of the text.
#[derive(Clone, PartialEq, Eq)]
pub struct Errors {
    faults: Vec<Fault>,
    untold: usize,
}

impl Errors {
    pub(crate) fn new(mut mistakes: Vec<Mistake>, sources: &[Source]) -> Self {
        if mistakes.iter().any(|mistake| !mistake.echo) {
            mistakes.retain(|mistake| !mistake.echo);
        }
        mistakes.sort_by_key(|mistake| mistake.place);
        mistakes.dedup_by(|a, b| a.place == b.place && a.cause == b.cause);
        let told = mistakes.iter().take(MAX_FAULTS);
        Self {
            faults: told.map(|mistake| Fault::new(mistake, &sources[mistake.place.file])).collect(),
            untold: mistakes.len().saturating_sub(MAX_FAULTS),
        }
    }

    /// The faults, up to the first hundred. There is at least one.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Fault> {
        self.faults.iter()
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, fault) in self.faults.iter().enumerate() {
            write!(f, "{}{fault}", if index == 0 { "" } else { "\n\n" })?;
        }
        if self.untold > 0 {
            write!(f, "\n\nand {} more", self.untold)?;
        }
        Ok(())
    }
}

/// As it is displayed, since that is what `main` and `expect` print.
impl fmt::Debug for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Errors {}

/// One thing that is wrong. It is displayed with its line, and the place underlined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    file: String,
    line: usize,
    column: usize,
    cause: String,
    remedy: Option<String>,
    excerpt: String,
    underline: String,
}

impl Fault {
    fn new(mistake: &Mistake, source: &Source) -> Self {
        let place = mistake.place;
        let (before, from) = source.text.split_at(place.start);
        let before = before.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
        let from = from.lines().next().unwrap_or_default();

        let indent = before.chars().count();
        let lead = match indent.saturating_sub(REACH) {
            0 => tame(before, REACH),
            hidden => std::iter::once('…').chain(before.chars().skip(hidden).map(printable)).collect(),
        };
        let marked = from.char_indices().take_while(|(at, _)| place.start + at < place.end).count();
        Self {
            file: tame(&source.name, usize::MAX),
            line: place.line,
            column: indent + 1,
            cause: tame(&mistake.cause, MAX_WORDING),
            remedy: mistake.remedy.as_deref().map(|remedy| tame(remedy, MAX_WORDING)),
            underline: " ".repeat(lead.chars().count()) + &"^".repeat(marked.clamp(1, REACH)),
            excerpt: lead + &tame(from, REACH),
        }
    }

    /// The name of its source.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Its line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Its column in characters, from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The cause and the remedy, on one line.
    pub fn message(&self) -> String {
        match &self.remedy {
            Some(remedy) => format!("{}; {remedy}", self.cause),
            None => self.cause.clone(),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column, cause, remedy, excerpt, underline } = self;
        let gutter = " ".repeat(line.to_string().len());
        write!(f, "{file}:{line}:{column}: {cause}\n {line} | {excerpt}\n {gutter} | {underline}")?;
        remedy.iter().try_for_each(|remedy| write!(f, "\n {gutter} = {remedy}"))
    }
}

/// At most `limit` characters, none of which can steer a terminal.
fn tame(text: &str, limit: usize) -> String {
    let mut chars = text.chars();
    let mut tamed: String = chars.by_ref().take(limit).map(printable).collect();
    tamed.extend(chars.next().map(|_| '…'));
    tamed
}

/// One character for one, so that the underline stays in its place.
fn printable(c: char) -> char {
    let reorders = matches!(c, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if c.is_whitespace() {
        ' '
    } else if c.is_control() || reorders {
        char::REPLACEMENT_CHARACTER
    } else {
        c
    }
}
