//! What is wrong with a deployment, and where.

use std::fmt;

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub(crate) place: Option<Place>,
    pub(crate) message: String,
    /// Whether the message shows its own place, and is fit for a terminal as it is.
    rendered: bool,
}

/// A line of a settings file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) text: String,
}

impl Fault {
    /// A fault that is on no line, such as one in a command-line flag.
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self::at(None, message)
    }

    pub(crate) fn at(place: Option<&Place>, message: impl fmt::Display) -> Self {
        Self { place: place.cloned(), message: message.to_string(), rendered: false }
    }

    /// A fault in rules, as their compiler shows it: with the place underlined, and a remedy.
    pub(crate) fn in_rules(file: &str, line: usize, rendering: impl fmt::Display) -> Self {
        let place = Place { file: file.to_owned(), line, text: String::new() };
        Self { place: Some(place), message: rendering.to_string(), rendered: true }
    }
}

/// `file:line: message`, and under it the line itself.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A settings file may hold what a terminal would act on.
        let tame = |text: &str| text.replace(char::is_control, " ");
        match &self.place {
            _ if self.rendered => f.write_str(&self.message),
            Some(Place { file, line, text }) => {
                write!(f, "{file}:{line}: {}\n{line:>6} | {}", tame(&self.message), tame(text))
            }
            None => f.write_str(&tame(&self.message)),
        }
    }
}

/// All that is wrong with a deployment. Never empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Faults(pub(crate) Vec<Fault>);

impl Faults {
    /// The faults, by file and line.
    pub fn iter(&self) -> impl Iterator<Item = &Fault> {
        self.0.iter()
    }

    pub(crate) fn unless_empty(mut faults: Vec<Fault>) -> Result<(), Self> {
        faults.sort_by_key(|fault| fault.place.as_ref().map(|place| (place.file.clone(), place.line)));
        faults.dedup();
        if faults.is_empty() { Ok(()) } else { Err(Self(faults)) }
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_slice() {
            [only] => only.fmt(f),
            all => {
                write!(f, "{} faults", all.len())?;
                all.iter().try_for_each(|fault| write!(f, "\n\n{fault}"))
            }
        }
    }
}

impl std::error::Error for Faults {}
