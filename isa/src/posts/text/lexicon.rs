//! All entries of all languages, searched for at once.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use roundtable_ontology::LabelId;
use rustc_hash::FxHashMap;

use super::lists::{Cue, Language, WordList};
use super::words::Words;

/// One entry may stand for this many phrases.
const MAX_PHRASES: usize = 1000;
/// Hits are compared with each other, and no post has nearly this many.
const MAX_HITS: usize = 400;
/// In a hashtag that shows no seams, a word is found at the end if it has this many letters, as in `#hillfire`.
const MIN_TAG_END: usize = 4;
/// At the start it needs more, or `#stormtrooper` and `#quaker` would count.
const MIN_TAG_START: usize = 7;
/// No word is longer, and each length costs a look-up.
const MAX_TAG_PART: usize = 30;

/// Word lists that cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LexiconError {
    /// An entry that would match every post.
    #[error("the entry `{0}` needs a letter or a digit, in each of its choices")]
    Empty(String),
    /// An entry whose choices multiply beyond reason.
    #[error("the entry `{0}` stands for more than {MAX_PHRASES} phrases; make it a pair")]
    TooManyPhrases(String),
    /// More text than can be searched for.
    #[error("the word lists are too large: {0}")]
    TooLarge(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    Label(LabelId, Role),
    Cue(Cue),
}

/// The part of a [`WordList`] that an entry is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Word,
    Loose,
    Hint,
    /// With the pair's position in its list.
    Any(usize),
    Near(usize),
    Except,
}

/// An entry found in a text.
#[derive(Clone, Debug)]
pub(super) struct Hit {
    pub(super) meaning: Meaning,
    pub(super) language: usize,
    pub(super) words: Range<usize>,
    letters: usize,
}

impl Hit {
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.words.start < other.words.end && other.words.start < self.words.end
    }

    /// "Train crash" is no road accident.
    pub(super) fn outdoes(&self, other: &Self) -> bool {
        self.overlaps(other) && (self.words.len(), self.letters) > (other.words.len(), other.letters)
    }
}

/// What a phrase means, and in which language.
type Senses = Vec<(Meaning, usize)>;

/// The word lists, ready for reading.
#[derive(Clone, Debug)]
pub struct Lexicon {
    searcher: AhoCorasick,
    senses: Vec<Senses>,
    /// Short entries without their spaces.
    in_hashtags: FxHashMap<String, Senses>,
}

impl Lexicon {
    /// From the lists of each language.
    pub fn new(languages: &[Language]) -> Result<Self, LexiconError> {
        let (mut phrases, mut in_hashtags) = (FxHashMap::<String, Senses>::default(), FxHashMap::default());
        for (language, Language { lists, cues }) in languages.iter().enumerate() {
            let cues = cues.iter().map(|(&cue, entries)| (Meaning::Cue(cue), entries));
            for (meaning, entries) in lists.iter().flat_map(parts).chain(cues) {
                for entry in entries {
                    for phrase in expand(entry)? {
                        if let Some((tag, meaning)) = as_hashtag(&phrase, meaning) {
                            in_hashtags.entry(tag).or_insert_with(Vec::new).push((meaning, language));
                        }
                        phrases.entry(phrase).or_default().push((meaning, language));
                    }
                }
            }
        }
        let mut phrases: Vec<_> = phrases.into_iter().collect();
        phrases.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let (phrases, senses): (Vec<_>, _) = phrases.into_iter().unzip();
        // A DFA would take too long to build, which every command pays for.
        let searcher =
            AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).dense_depth(4).build(phrases);
        let searcher = searcher.map_err(|error| LexiconError::TooLarge(error.to_string()))?;
        Ok(Self { searcher, senses, in_hashtags })
    }

    /// Whether [`Self::new`] would take this entry.
    pub fn check(entry: &str) -> Result<(), LexiconError> {
        choices(entry).map(drop)
    }

    pub(super) fn search(&self, words: &Words) -> Vec<Hit> {
        let plain = words.plain();
        let phrases = self.searcher.find_overlapping_iter(plain);
        let phrases = phrases.map(|found| (found.range(), &self.senses[found.pattern()]));
        let tags = words.all().iter().filter(|word| word.in_hashtag).flat_map(|word| {
            let Range { start, end } = word.bytes;
            let lengths = move |least: usize| least..=MAX_TAG_PART.min(end - start);
            let ends = lengths(MIN_TAG_END).map(move |length| end - length..end);
            let parts = ends.chain(lengths(MIN_TAG_START).map(move |length| start..start + length));
            parts.filter_map(|bytes| Some((bytes.clone(), self.in_hashtags.get(plain.get(bytes)?)?)))
        });
        let hits = phrases.chain(tags).flat_map(|(bytes, senses)| {
            let (words, letters) = (words.within(&bytes), plain[bytes].trim().len());
            senses.iter().map(move |&(meaning, language)| Hit {
                meaning,
                language,
                words: words.clone(),
                letters,
            })
        });
        hits.take(MAX_HITS).collect()
    }
}

fn parts(list: &WordList) -> impl Iterator<Item = (Meaning, &Vec<String>)> {
    let WordList { label, words, loose, hints, pairs, except } = list;
    let halves =
        pairs.iter().enumerate().flat_map(|(n, it)| [(Role::Any(n), &it.any), (Role::Near(n), &it.near)]);
    let whole = [(Role::Word, words), (Role::Loose, loose), (Role::Hint, hints), (Role::Except, except)];
    whole.into_iter().chain(halves).map(|(role, entries)| (Meaning::Label(*label, role), entries))
}

/// For each word of an entry, its choices.
fn choices(entry: &str) -> Result<Vec<Vec<&str>>, LexiconError> {
    let has_word = |text: &str| text.contains(char::is_alphanumeric);
    let words = entry.split_whitespace().filter(|word| has_word(word) || word.contains('|'));
    let choices: Vec<Vec<&str>> = words.map(|word| word.split('|').collect()).collect();
    if choices.is_empty() || !choices.iter().flatten().all(|choice| has_word(choice)) {
        Err(LexiconError::Empty(entry.to_owned()))
    } else if choices.iter().map(Vec::len).fold(1, usize::saturating_mul) > MAX_PHRASES {
        Err(LexiconError::TooManyPhrases(entry.to_owned()))
    } else {
        Ok(choices)
    }
}

/// The phrases that an entry stands for, as they would stand in [`Words::plain`].
fn expand(entry: &str) -> Result<Vec<String>, LexiconError> {
    let extend = |starts: Vec<String>, choices: Vec<&str>| {
        starts
            .iter()
            .flat_map(|start| choices.iter().map(move |choice| format!("{start} {choice}")))
            .collect()
    };
    let mut phrases = choices(entry)?.into_iter().fold(vec![String::new()], extend);
    // Where a keyboard has no umlauts, they are spelt out.
    let spell_out = |phrase: &String| phrase.replace('ä', "ae").replace('ö', "oe").replace('ü', "ue");
    let spelt: Vec<_> = phrases.iter().filter(|it| it.contains(['ä', 'ö', 'ü'])).map(spell_out).collect();
    phrases.extend(spelt);
    let plain = |phrase: &String| {
        let words = Words::of(phrase);
        let plain = if phrase.starts_with(" *") { words.plain().trim_start() } else { words.plain() };
        let plain = if phrase.ends_with('*') { plain.trim_end() } else { plain };
        if plain.trim().is_empty() {
            Err(LexiconError::Empty(entry.to_owned()))
        } else {
            Ok(plain.to_owned())
        }
    };
    phrases.iter().map(plain).collect()
}

/// How a phrase of one or two words is written in a hashtag, and what it means there.
fn as_hashtag(phrase: &str, meaning: Meaning) -> Option<(String, Meaning)> {
    let meaning = match meaning {
        Meaning::Label(label, Role::Word | Role::Loose) => Meaning::Label(label, Role::Loose),
        Meaning::Label(_, Role::Except) | Meaning::Cue(Cue::Elsewhere) => meaning,
        _ => return None,
    };
    (phrase.split_whitespace().count() <= 2).then(|| (phrase.replace(' ', ""), meaning))
}
