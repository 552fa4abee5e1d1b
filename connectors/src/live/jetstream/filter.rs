//! Which of the world's posts a city keeps.

use aho_corasick::AhoCorasick;
use unicode_normalization::UnicodeNormalization;

use super::JetstreamSettings;
use super::event::{Event, Record, Subject};
use crate::live::Failure;

/// A post must pass each part that is set.
pub(super) struct Filter {
    authors: Vec<String>,
    languages: Vec<String>,
    words: Option<AhoCorasick>,
}

impl Filter {
    pub(super) fn new(settings: &JetstreamSettings) -> Result<Self, Failure> {
        let JetstreamSettings { authors, languages, words, .. } = settings;
        let words = (!words.is_empty()).then(|| AhoCorasick::new(words.iter().map(|word| folded(word))));
        let words =
            words.transpose().map_err(|_| Failure::Refused("there are too many `words`".to_owned()))?;
        Ok(Self { authors: authors.clone(), languages: languages.clone(), words })
    }

    pub(super) fn names_authors(&self) -> bool {
        !self.authors.is_empty()
    }

    pub(super) fn passes(&self, event: &Event) -> bool {
        let is_heard = !self.names_authors() || self.authors.contains(&event.author);
        match &event.subject {
            // It does not say what the post was about, so it may be one that was kept.
            Subject::Deletion => true,
            Subject::Post(post) => is_heard && self.speaks(post) && self.mentions(post),
            Subject::Unclear => is_heard && self.words.is_none(),
            Subject::Other => false,
        }
    }

    /// Programs that post warnings often state no language, so a post without one passes.
    fn speaks(&self, post: &Record) -> bool {
        let stated = post.langs.as_deref().unwrap_or_default();
        let mut languages = stated.iter().filter_map(|tag| tag.split('-').next());
        let is_wanted = |language: &str| self.languages.iter().any(|it| it.eq_ignore_ascii_case(language));
        self.languages.is_empty() || stated.is_empty() || languages.any(is_wanted)
    }

    /// Within other words too, as in `#KölnHochwasser`, and in scripts that have no spaces.
    fn mentions(&self, post: &Record) -> bool {
        self.words.as_ref().is_none_or(|words| words.is_match(&folded(&post.text)))
    }
}

fn folded(text: &str) -> String {
    text.nfkc().flat_map(char::to_lowercase).collect()
}
