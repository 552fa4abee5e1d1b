//! The word lists, as they are written.
//!
//! An entry matches whole consecutive words, whatever their case, accents and punctuation. A `*` at its start or
//! end lets the word go on. `|` parts the choices for one word, and a hyphen joins a choice of several:
//! `road|side-street closed` stands for two phrases.

use std::collections::BTreeMap;

use roundtable_ontology::LabelId;
use serde::Deserialize;

/// One language's lists.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Language {
    /// What speaks of each label.
    pub lists: Vec<WordList>,
    /// What tells how it is spoken of.
    pub cues: BTreeMap<Cue, Vec<String>>,
}

/// One label's words in one language.
#[derive(Clone, Debug, PartialEq)]
pub struct WordList {
    /// The label that the words speak of.
    pub label: LabelId,
    /// Words and phrases that mean just that: "wildfire".
    pub words: Vec<String>,
    /// Those that are often said of other things: "on fire". See [`Cue::Figurative`].
    pub loose: Vec<String>,
    /// Those that need a second, or a word of a label above: "smoke".
    pub hints: Vec<String>,
    /// Words that tell of it only together. They count as loose.
    pub pairs: Vec<Pair>,
    /// An idiom, which cancels the word within it, or any other phrase that cancels the label for the whole text.
    pub except: Vec<String>,
}

impl WordList {
    /// A list of plain words only.
    pub fn new(label: LabelId, words: Vec<String>) -> Self {
        Self { label, words, loose: Vec::new(), hints: Vec::new(), pairs: Vec::new(), except: Vec::new() }
    }
}

/// A thing and what it does, a few words apart in either order: "the river is still rising".
#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    /// The entries for one half.
    pub any: Vec<String>,
    /// Those for the other.
    pub near: Vec<String>,
}

/// What a phrase says of the labels that are mentioned with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cue {
    /// The author is there now: "outside my window". It outweighs the cues of other times, places and stories.
    Witness,
    /// Directly before a word of its own language, it denies it: "no sign of".
    Negation,
    /// A subject of which loose words next to it are figures of speech: "inbox".
    Figurative,
    /// Its clause is about what is to come: "tomorrow".
    Forecast,
    /// Its clause is about what has just been: "yesterday".
    Aftermath,
    /// Its clause only supposes: "what if".
    Supposition,
    /// The text is about long ago: "anniversary".
    Memory,
    /// The text is about an exercise or a false alarm.
    Drill,
    /// The text is about a film, a game or a dream.
    Fiction,
    /// The text is by an onlooker from afar: "please donate".
    Elsewhere,
    /// A capitalised word after it is a place: "in".
    Place,
    /// The text is no report, whatever else it says.
    #[serde(skip)]
    Dismiss,
}
