//! The texts of simulated posts.
//!
//! Each language has a file of model-written templates, a line each: `section: text with {one|another}
//! choice`. A section is a label, a label's hashtags (`fire tags`), news of it from elsewhere (`fire news`),
//! or one of `chatter`, `chatter tags`, `figurative`, `remark`, `opener` and `closer`.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::dice::Dice;

/// The shares of posts that get a few words in front, a few behind, and a hashtag.
const OPENED: f64 = 0.25;
const CLOSED: f64 = 0.3;
const TAGGED: f64 = 0.3;
/// The share of posts that are typed all in lower case.
const CARELESS: f64 = 0.2;

/// A language in which simulated people post.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Language {
    English,
    German,
    Italian,
    Spanish,
    French,
}

impl Language {
    /// Every language.
    pub const ALL: [Self; 5] = [Self::English, Self::German, Self::Italian, Self::Spanish, Self::French];

    fn templates(self) -> &'static str {
        match self {
            Self::English => include_str!("en.txt"),
            Self::German => include_str!("de.txt"),
            Self::Italian => include_str!("it.txt"),
            Self::Spanish => include_str!("es.txt"),
            Self::French => include_str!("fr.txt"),
        }
    }
}

/// What a post is about.
#[derive(Clone, Copy)]
pub(crate) enum Topic {
    Chatter,
    /// A hazard's word in a figure of speech or a memory.
    Figurative,
    /// That something is going on, without saying what.
    Remark,
    /// An incident with this label, here and now.
    Report(&'static str),
    /// An incident with this label, far away.
    News(&'static str),
}

/// A section's subject, and the word after it if there is one.
type Section = (&'static str, &'static str);

/// The choices for each piece of a text.
type Template = Vec<Vec<&'static str>>;

pub(crate) struct Phrasebook(FxHashMap<Section, Vec<Template>>);

impl Phrasebook {
    /// All cities share one for each language.
    pub(crate) fn of(language: Language) -> &'static Self {
        static BOOKS: [OnceLock<Phrasebook>; Language::ALL.len()] = [const { OnceLock::new() }; _];
        BOOKS[language as usize].get_or_init(|| Self::new(language))
    }

    fn new(language: Language) -> Self {
        let mut sections = FxHashMap::<_, Vec<_>>::default();
        for (section, template) in language.templates().lines().filter_map(|line| line.split_once(": ")) {
            let template = template.split(['{', '}']).map(|piece| piece.split('|').collect()).collect();
            sections.entry(section.split_once(' ').unwrap_or((section, ""))).or_default().push(template);
        }
        Self(sections)
    }

    pub(crate) fn write(&self, topic: Topic, dice: &mut Dice) -> String {
        let (subject, aspect) = match topic {
            Topic::Chatter => ("chatter", ""),
            Topic::Figurative => ("figurative", ""),
            Topic::Remark => ("remark", ""),
            Topic::Report(label) => (label, ""),
            Topic::News(label) => (label, "news"),
        };
        let parts = [
            (("opener", ""), OPENED),
            ((subject, aspect), 1.0),
            (("closer", ""), CLOSED),
            ((subject, "tags"), TAGGED),
        ];
        let mut text = String::with_capacity(128);
        for (section, share) in parts {
            if dice.chance(share)
                && let Some(template) = self.0.get(&section).and_then(|templates| dice.pick(templates))
            {
                text.push_str(if text.is_empty() { "" } else { " " });
                text.extend(
                    template.iter().map(|choices| choices[dice.below(choices.len() as u64) as usize]),
                );
            }
        }
        if dice.chance(CARELESS) { text.to_lowercase() } else { text }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_language_has_every_section() {
        let sections = |language| Phrasebook::new(language).0.into_keys().collect::<BTreeSet<_>>();
        for language in Language::ALL {
            assert_eq!(sections(language), sections(Language::English), "{language:?}");
        }
    }

    #[test]
    fn every_line_is_a_template_whose_choices_are_in_braces() {
        for line in Language::ALL.into_iter().flat_map(|language| language.templates().lines()) {
            let braces: String = line.matches(['{', '}']).collect();
            assert_eq!(braces, "{}".repeat(braces.len() / 2), "{line}");
            assert!(line.split(['{', '}']).step_by(2).all(|plain| !plain.contains('|')), "{line}");
            assert!(line.contains(": "), "{line}");
        }
    }
}
