//! A text's words in one spelling, and what the languages say about names of places.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// More than a long post has. A text beyond it is a pasted document.
const MAX_WORDS: usize = 500;

/// How one language speaks of places. Each entry is one word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PlaceWords {
    /// Words such as "in", after which a capitalised word is a place even if it is an everyday one.
    pub cues: Vec<String>,
    /// Words such as "on", which lead to places and to much else.
    pub weak_cues: Vec<String>,
    /// Words such as "the", which may stand between a cue and its place.
    pub fillers: Vec<String>,
    /// Names of places that are also everyday words.
    pub everyday: Vec<String>,
    /// Endings of words, and how they are shortened.
    pub short: BTreeMap<String, String>,
}

/// The words of all languages together, since a post does not say which it is in.
pub(super) struct Vocabulary {
    pub(super) cues: BTreeSet<String>,
    pub(super) weak_cues: BTreeSet<String>,
    pub(super) fillers: BTreeSet<String>,
    pub(super) everyday: BTreeSet<String>,
    short: Vec<(String, String)>,
}

#[derive(Clone)]
pub(super) struct Word {
    /// As names are compared.
    pub(super) folded: String,
    /// In lower case but with its accents, which tell "à" from "a".
    pub(super) lower: String,
    pub(super) is_capitalised: bool,
    /// The number of the hashtag that it is a part of.
    pub(super) tag: Option<usize>,
    /// The punctuation between it and the word before.
    pub(super) stop: Option<char>,
}

impl Vocabulary {
    pub(super) fn new(languages: &[PlaceWords]) -> Self {
        let all = |list: fn(&PlaceWords) -> &Vec<String>| languages.iter().flat_map(list);
        let lower = |list| all(list).map(|word| word.nfc().collect::<String>().to_lowercase()).collect();
        let short = languages.iter().flat_map(|language| &language.short);
        let mut vocabulary = Self {
            cues: lower(|it| &it.cues),
            weak_cues: lower(|it| &it.weak_cues),
            fillers: lower(|it| &it.fillers),
            everyday: BTreeSet::new(),
            short: short
                .map(|(long, short)| (fold(long), fold(short)))
                .filter(|it| !it.0.is_empty())
                .collect(),
        };
        vocabulary.everyday = all(|it| &it.everyday).map(|word| vocabulary.key(word).0).collect();
        vocabulary
    }

    /// A name as it is looked up, and the number of its words. They are run together, as in a hashtag.
    pub(super) fn key(&self, name: &str) -> (String, usize) {
        let words = self.words(name);
        (words.iter().map(|word| word.folded.as_str()).collect(), words.len())
    }

    /// The words of a text, without links and handles. A hashtag parts where a capital follows a small letter.
    pub(super) fn words(&self, text: &str) -> Vec<Word> {
        let (mut words, mut stop) = (Vec::new(), None);
        let tokens = text.split_inclusive(char::is_whitespace);
        let tokens = tokens.filter(|token| !token.starts_with('@') && !token.contains("://"));
        for (number, token) in tokens.enumerate() {
            let (mut written, mut tag) = (String::new(), None);
            for char in token.nfkc().chain([' ']) {
                let is_letter = char.is_alphanumeric() || is_combining_mark(char);
                let is_hump = tag.is_some() && char.is_uppercase() && written.ends_with(char::is_lowercase);
                if (is_hump || !is_letter) && !written.is_empty() {
                    words.push(self.word(&std::mem::take(&mut written), tag, stop.take()));
                }
                match char {
                    _ if words.len() == MAX_WORDS => return words,
                    _ if is_letter => written.push(char),
                    '#' => tag = Some(number),
                    ',' | ';' | ':' | '.' | '!' | '?' | '\n' => stop = stop.or(Some(char)),
                    _ => {}
                }
            }
        }
        words
    }

    fn word(&self, written: &str, tag: Option<usize>, stop: Option<char>) -> Word {
        let mut folded = fold(written);
        if let Some((long, short)) = self.short.iter().find(|(long, _)| folded.ends_with(long)) {
            folded.replace_range(folded.len() - long.len().., short);
        }
        let is_capitalised = !written.starts_with(char::is_lowercase);
        Word { folded, lower: written.to_lowercase(), is_capitalised, tag, stop }
    }
}

/// Without case and accents. Köln is also written Koeln and Koln, so the `e` of an umlaut goes too.
fn fold(word: &str) -> String {
    let mut folded = String::new();
    for letter in word.nfd().flat_map(char::to_lowercase).filter(|&letter| !is_combining_mark(letter)) {
        match letter {
            'e' if folded.ends_with(['a', 'o', 'u']) => {}
            'ß' => folded.push_str("ss"),
            'æ' => folded.push('a'),
            'ø' | 'œ' => folded.push('o'),
            'ł' => folded.push('l'),
            'ı' => folded.push('i'),
            _ => folded.push(letter),
        }
    }
    folded
}
