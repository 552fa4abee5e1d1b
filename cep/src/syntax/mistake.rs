//! A fault as the parser and the checker find it: where, why, and what to do.

use super::ast::Word;

/// A stretch of one source, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// A position among the sources.
    pub(crate) file: usize,
    /// The line of `start`, from 1.
    pub(crate) line: usize,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Place {
    /// From the start of this place to the end of `last`.
    pub(crate) fn to(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }

    pub(crate) fn mistake(self, cause: impl Into<String>) -> Mistake {
        Mistake { place: self, cause: cause.into(), remedy: None, echo: false }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Mistake {
    pub(super) place: Place,
    pub(super) cause: String,
    pub(super) remedy: Option<String>,
    /// Whether it may only follow from another mistake, and would lead the author astray.
    pub(super) echo: bool,
}

impl Mistake {
    pub(crate) fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub(crate) fn echo_if(self, echo: bool) -> Self {
        Self { echo, ..self }
    }

    /// Replaces the remedy if `written` looks like a slip for one of `known`.
    pub(crate) fn suggest<'a>(self, written: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(written, known) {
            Some(meant) => self.remedy(format!("did you mean `{meant}`?")),
            None => self,
        }
    }

    /// The second of two things with one name.
    pub(crate) fn duplicate(what: &str, name: &Word) -> Self {
        name.place.mistake(format!("the {what} `{name}` is given twice")).remedy("rename or remove one")
    }
}

/// The nearest name that is at most one edit in three letters away, whatever the case.
fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The distance takes quadratic time, and nobody types a longer name.
    const LONGEST: usize = 80;
    let lower = Some(written).filter(|name| name.len() <= LONGEST)?.to_lowercase();
    known
        .into_iter()
        .filter(|name| name.len() <= LONGEST && *name != written)
        .map(|name| (strsim::osa_distance(&lower, &name.to_lowercase()), name))
        .filter(|(edits, name)| edits * 3 <= name.len().max(lower.len()))
        .min()
        .map(|(_, name)| name)
}
