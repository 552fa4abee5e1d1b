//! A text as plain words. Posts and the lists' entries are cut alike, and so meet.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer than any platform's posts; a text beyond it is a pasted document.
const MAX_CHARS: usize = 5000;
/// Every year is written as this one, so that an entry with a year stands for all.
const ANY_YEAR: &str = "2000";

#[derive(Clone, Debug)]
pub(super) struct Word {
    pub(super) bytes: Range<usize>,
    /// Words with no punctuation between them have the same number.
    pub(super) clause: usize,
    /// Whether its sentence ends in a question mark.
    pub(super) is_asked: bool,
    pub(super) in_hashtag: bool,
    is_capitalised: bool,
}

/// Lower-case words without accents, links or handles. `#PowerCut` is two words, and `floooood` is `flood`.
#[derive(Debug)]
pub(in crate::posts) struct Words {
    /// The words, each with one space before and after.
    plain: String,
    words: Vec<Word>,
}

impl Words {
    pub(in crate::posts) fn of(text: &str) -> Self {
        if text.is_ascii() && text.len() <= MAX_CHARS && !text.contains(['@', '/']) {
            return Self::cut(text);
        }
        let is_handle =
            |token: &str| token.chars().take_while(|it| !it.is_alphanumeric()).any(|it| it == '@');
        let tokens = text
            .split_inclusive(char::is_whitespace)
            .filter(|token| !is_handle(token) && !token.contains("://"));
        let (mut bare, mut room) = (String::with_capacity(text.len().min(MAX_CHARS)), MAX_CHARS);
        for token in tokens {
            if token.is_ascii() && token.len() <= room {
                bare.push_str(token);
                room -= token.len();
                continue;
            }
            let letters = token.nfkd().take(room).inspect(|_| room -= 1);
            bare.extend(letters.filter(|&letter| letter.is_ascii() || !is_combining_mark(letter)));
            if room == 0 {
                break;
            }
        }
        Self::cut(&bare)
    }

    /// Cuts a text that has no accents, links or handles.
    fn cut(text: &str) -> Self {
        let mut letters = text.chars().chain([' ']).peekable();
        let mut cut =
            Self { plain: String::with_capacity(text.len() + 2), words: Vec::with_capacity(text.len() / 4) };
        cut.plain.push(' ');
        let (mut before, mut clause, mut sentence_start, mut in_hashtag) = (' ', 0, 0, false);
        while let Some(letter) = letters.next() {
            let is_seam = in_hashtag && is_seam(before, letter, letters.peek().copied());
            if before.is_alphanumeric() && (is_seam || !letter.is_alphanumeric()) {
                cut.end_word();
            }
            if !letter.is_alphanumeric() {
                in_hashtag = letter == '#';
                clause += usize::from(letter != ' ' && ".,;:!?¡¿()|–—\n".contains(letter));
                if matches!(letter, '.' | '!' | '?' | '\n') {
                    cut.words[sentence_start..].iter_mut().for_each(|word| word.is_asked = letter == '?');
                    sentence_start = cut.words.len();
                }
            } else {
                if is_seam || !before.is_alphanumeric() {
                    let (bytes, is_capitalised) = (cut.plain.len()..cut.plain.len(), letter.is_uppercase());
                    cut.words.push(Word { bytes, clause, is_asked: false, in_hashtag, is_capitalised });
                }
                match letter.is_ascii() {
                    true => cut.push_ascii(letter.to_ascii_lowercase() as u8),
                    false => letter.to_lowercase().for_each(|letter| cut.push(letter)),
                }
            }
            before = letter;
        }
        cut
    }

    pub(in crate::posts) fn plain(&self) -> &str {
        &self.plain
    }

    /// The capitalised words.
    pub(in crate::posts) fn names(&self) -> impl Iterator<Item = &str> {
        (0..self.words.len()).filter_map(|word| self.name(word))
    }

    pub(super) fn name(&self, word: usize) -> Option<&str> {
        self.words.get(word)?.is_capitalised.then(|| self.text(word))
    }

    pub(super) fn all(&self) -> &[Word] {
        &self.words
    }

    pub(super) fn text(&self, word: usize) -> &str {
        &self.plain[self.words[word].bytes.clone()]
    }

    /// The words that these bytes of the plain text touch.
    pub(super) fn within(&self, bytes: &Range<usize>) -> Range<usize> {
        let first = self.words.partition_point(|word| word.bytes.end <= bytes.start);
        first..self.words.partition_point(|word| word.bytes.start < bytes.end)
    }

    /// Nearly all letters are of this kind, and need no decoding.
    fn push_ascii(&mut self, letter: u8) {
        if !(self.plain.as_bytes().ends_with(&[letter; 2]) && letter.is_ascii_alphabetic()) {
            self.plain.push(letter.into());
        }
    }

    fn push(&mut self, letter: char) {
        let is_third =
            self.plain.chars().rev().take(2).all(|before| before == letter) && letter.is_alphabetic();
        match letter {
            'ß' => self.plain.push_str("ss"),
            _ if is_third => {}
            _ => self.plain.push(letter),
        }
    }

    fn end_word(&mut self) {
        let Some(word) = self.words.last_mut() else { return };
        let text = &self.plain[word.bytes.start..];
        if text.len() == ANY_YEAR.len() && text.parse().is_ok_and(|year: u32| (1900..2100).contains(&year)) {
            self.plain.replace_range(word.bytes.start.., ANY_YEAR);
        }
        word.bytes.end = self.plain.len();
        self.plain.push(' ');
    }
}

/// Whether a new word of a hashtag begins with `letter`, as in `#CityFire`, `#NYFire` and `#fire2020`.
fn is_seam(before: char, letter: char, after: Option<char>) -> bool {
    let begins_word = before.is_lowercase() || after.is_some_and(char::is_lowercase);
    (letter.is_uppercase() && begins_word) || (before.is_alphabetic() && letter.is_numeric())
}
