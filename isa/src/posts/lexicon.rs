//! Hazard words: which labels a post's text speaks of.

use aho_corasick::AhoCorasick;
use roundtable_ontology::LabelId;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// One label's words in one language.
///
/// An entry matches whole consecutive words, whatever their case, accents and punctuation. A `*` at its start
/// or end lets the word go on.
#[derive(Clone, Debug, PartialEq)]
pub struct WordList {
    /// The label that the words speak of.
    pub label: LabelId,
    /// The words and phrases.
    pub words: Vec<String>,
    /// Figures of speech. A post with one of these does not count for the label.
    pub except: Vec<String>,
}

/// Word lists that cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LexiconError {
    /// An entry that would match every post.
    #[error("the entry `{0}` has no letter or digit")]
    Empty(String),
    /// More text than can be searched for.
    #[error("the word lists are too large: {0}")]
    TooLarge(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Meaning {
    Word(LabelId),
    Except(LabelId),
    Dismiss,
}

/// All word lists of all languages, searched for at once.
#[derive(Clone, Debug)]
pub struct Lexicon {
    searcher: AhoCorasick,
    meanings: Vec<Meaning>,
}

impl Lexicon {
    /// From word lists, and from phrases that mark a whole post as no report, such as "years ago".
    pub fn new(lists: &[WordList], dismiss: &[String]) -> Result<Self, LexiconError> {
        let words =
            lists.iter().flat_map(|list| list.words.iter().map(|word| (word, Meaning::Word(list.label))));
        let except =
            lists.iter().flat_map(|list| list.except.iter().map(|word| (word, Meaning::Except(list.label))));
        let entries = words.chain(except).chain(dismiss.iter().map(|phrase| (phrase, Meaning::Dismiss)));
        let (patterns, meanings): (Vec<String>, _) =
            entries.map(|(entry, meaning)| Ok((pattern(entry)?, meaning))).collect::<Result<_, _>>()?;
        let searcher =
            AhoCorasick::new(patterns).map_err(|error| LexiconError::TooLarge(error.to_string()))?;
        Ok(Self { searcher, meanings })
    }

    /// The labels that a text speaks of, in order of their ids.
    pub fn topics(&self, text: &str) -> Vec<LabelId> {
        self.topics_in(&normalise(text))
    }

    /// The same for a text that is normalised already.
    pub(super) fn topics_in(&self, text: &str) -> Vec<LabelId> {
        let (mut words, mut figurative) = (Vec::new(), Vec::new());
        for found in self.searcher.find_overlapping_iter(text) {
            match self.meanings[found.pattern()] {
                Meaning::Dismiss => return Vec::new(),
                Meaning::Except(label) => figurative.push(label),
                Meaning::Word(label) => words.push((found.range(), label)),
            }
        }
        // "Train crash" is no road accident. Neighbouring matches share only the space between them.
        let beats = |a: &std::ops::Range<usize>, b: &std::ops::Range<usize>| {
            a.len() > b.len() && a.start + 1 < b.end && b.start + 1 < a.end
        };
        let longest = words.iter().filter(|(range, _)| !words.iter().any(|(other, _)| beats(other, range)));
        let mut topics: Vec<LabelId> =
            longest.map(|&(_, label)| label).filter(|label| !figurative.contains(label)).collect();
        topics.sort_unstable();
        topics.dedup();
        topics
    }
}

fn pattern(entry: &str) -> Result<String, LexiconError> {
    let words = normalise(entry);
    let words = if entry.starts_with('*') { words.trim_start() } else { &words };
    let words = if entry.ends_with('*') { words.trim_end() } else { words };
    if words.trim().is_empty() { Err(LexiconError::Empty(entry.to_owned())) } else { Ok(words.to_owned()) }
}

/// Lower-case words without accents, each with one space before and after. Links and handles are left out.
pub(super) fn normalise(text: &str) -> String {
    /// Longer than any platform's posts; a text beyond it is a pasted document.
    const MAX_CHARS: usize = 5000;
    let mut words = String::from(" ");
    let tokens = text.split_whitespace().filter(|token| !token.starts_with('@') && !token.contains("://"));
    let letters = tokens.flat_map(|token| token.nfkd().chain([' '])).take(MAX_CHARS).chain([' ']);
    for letter in letters.filter(|&letter| !is_combining_mark(letter)).flat_map(char::to_lowercase) {
        match letter {
            'ß' => words.push_str("ss"),
            _ if letter.is_alphanumeric() => words.push(letter),
            _ if !words.ends_with(' ') => words.push(' '),
            _ => {}
        }
    }
    words
}
