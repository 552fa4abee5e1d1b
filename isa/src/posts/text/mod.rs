//! The reader of posts' text: which labels it speaks of, and how.
//!
//! A text is cut into [`words`], in which the [`lexicon`] finds the entries of all languages' [`lists`] in one
//! pass. Those make [`mentions`] of labels, and the cues around them give the [`stance`]. Where one label is
//! wanted, [`naming`] picks the one that best explains the others.

mod lexicon;
mod lists;
mod mentions;
mod naming;
mod stance;
mod words;

use roundtable_ontology::{LabelId, LabelTree};

use self::lexicon::Meaning;
pub use self::lexicon::{Lexicon, LexiconError};
pub use self::lists::{Cue, Language, Pair, WordList};
use self::mentions::Force;
pub use self::stance::Stance;
pub(super) use self::words::Words;

/// What a text speaks of, and how.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gist {
    /// The labels, in order of their ids. If some are reported and others only remembered, denied or the like,
    /// just the former.
    pub topics: Vec<LabelId>,
    /// How it speaks of them; `None` if there are none.
    pub stance: Option<Stance>,
    /// The capitalised words that stand where a place would, as in "snow in …".
    pub(super) places: Vec<String>,
    /// The label of each mention that is more than a hint.
    outright: Vec<LabelId>,
}

impl Lexicon {
    /// Reads one text.
    pub fn read(&self, text: &str, labels: &LabelTree) -> Gist {
        self.read_words(&Words::of(text), labels)
    }

    pub(super) fn read_words(&self, words: &Words, labels: &LabelTree) -> Gist {
        let hits = self.search(words);
        if !hits.iter().any(|hit| matches!(hit.meaning, Meaning::Label(..))) {
            return Gist::default();
        }
        let mentions = mentions::find(&hits, words, labels);
        let cues = stance::Cues::among(&hits, words);
        let stances: Vec<Stance> =
            mentions.iter().map(|mention| cues.stance(mention, &mentions, labels)).collect();
        let Some(&stance) = stances.iter().min() else { return Gist::default() };

        let is_alike = |other: Stance| other == stance || other.is_witness();
        let told: Vec<_> = mentions.iter().zip(stances).filter(|it| is_alike(it.1)).map(|it| it.0).collect();
        let outright = told.iter().filter(|it| it.force != Force::Hinted).map(|it| it.label).collect();
        let mut topics: Vec<LabelId> = told.iter().map(|mention| mention.label).collect();
        topics.sort_unstable();
        topics.dedup();

        let is_listed = |word: usize| hits.iter().any(|hit| hit.words.contains(&word));
        let after_cues = hits.iter().filter(|hit| hit.meaning == Meaning::Cue(Cue::Place));
        let unlisted = after_cues.map(|cue| cue.words.end).filter(|&word| !is_listed(word));
        let places = unlisted.filter_map(|word| words.name(word)).map(str::to_owned).collect();
        Gist { topics, stance: Some(stance), places, outright }
    }
}
