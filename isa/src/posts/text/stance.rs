//! How a label is spoken of.

use std::ops::Range;

use roundtable_ontology::LabelTree;
use serde::Serialize;

use super::lexicon::{Hit, Meaning, Role};
use super::lists::Cue;
use super::mentions::{Force, Mention};
use super::words::Words;

/// So many words may part a figure from its subject before it, as in "the song is just so totally on fire", and
/// from its object after it, as in "flooded with angry emails".
const SUBJECT_GAP: usize = 4;
const OBJECT_GAP: usize = 2;

/// How a text speaks of its topics, from the nearest to an incident here and now to the furthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stance {
    /// As happening.
    Report,
    /// "Was that an earthquake?"
    Question,
    /// From afar: news, sympathy, an appeal, a broadcast.
    Elsewhere,
    /// As just over.
    Aftermath,
    /// As still to come.
    Forecast,
    /// As long past.
    Memory,
    /// As an exercise or a false alarm.
    Drill,
    /// As a film, a game, a dream or a supposition.
    Fiction,
    /// As not happening.
    Denial,
    /// In a figure of speech.
    Figurative,
    /// With a phrase of the list `dismiss`.
    Dismissed,
}

impl Stance {
    /// Whether the author may be taken to see it happen. Who asks has nearly always noticed something.
    pub fn is_witness(self) -> bool {
        self <= Self::Question
    }

    /// Whether it is about a real incident of these days, anywhere.
    pub fn is_current(self) -> bool {
        self <= Self::Forecast
    }
}

/// The cues in one text.
pub(super) struct Cues<'a> {
    cues: Vec<(Cue, &'a Hit)>,
    hits: &'a [Hit],
    words: &'a Words,
}

impl<'a> Cues<'a> {
    /// Those that are not part of something longer, as "drill" is of "not a drill" and "no" of "no signal".
    pub(super) fn among(hits: &'a [Hit], words: &'a Words) -> Self {
        let is_whole = |hit: &Hit| matches!(hit.meaning, Meaning::Cue(_) | Meaning::Label(_, Role::Word));
        let cues = hits.iter().filter_map(|hit| match hit.meaning {
            Meaning::Cue(cue)
                if cue == Cue::Dismiss || !hits.iter().any(|it| is_whole(it) && it.outdoes(hit)) =>
            {
                Some((cue, hit))
            }
            _ => None,
        });
        Self { cues: cues.collect(), hits, words }
    }

    pub(super) fn stance(&self, mention: &Mention, all: &[Mention], labels: &LabelTree) -> Stance {
        let first = &self.words.all()[mention.words.start];
        let in_text = |cue: Cue| self.of(cue).next().is_some();
        let in_clause = |cue: Cue| self.of(cue).any(|hit| self.clause(hit.words.start) == first.clause);
        let otherwise = if first.is_asked { Stance::Question } else { Stance::Report };

        // The first that applies.
        let stances = [
            (in_text(Cue::Dismiss), Stance::Dismissed),
            (mention.force == Force::Idiom || self.is_figurative(mention, all, labels), Stance::Figurative),
            (in_text(Cue::Drill), Stance::Drill),
            (all.iter().any(|it| it.words == mention.words && self.is_denied(it)), Stance::Denial),
            (in_clause(Cue::Supposition), Stance::Fiction),
            (in_text(Cue::Witness), otherwise),
            (in_text(Cue::Fiction), Stance::Fiction),
            (in_text(Cue::Memory), Stance::Memory),
            (in_text(Cue::Elsewhere), Stance::Elsewhere),
            (in_clause(Cue::Forecast), Stance::Forecast),
            (in_clause(Cue::Aftermath), Stance::Aftermath),
        ];
        stances.into_iter().find(|(applies, _)| *applies).map_or(otherwise, |(_, stance)| stance)
    }

    /// A song makes a figure of "on fire", but not of "firefighters", nor of "the band", in whose list it is.
    fn is_figurative(&self, mention: &Mention, all: &[Mention], labels: &LabelTree) -> bool {
        let is_listed = |hit: &Hit| matches!(hit.meaning, Meaning::Label(label, _) if label == mention.label);
        let is_foreign = |cue: &Hit| !self.hits.iter().any(|hit| is_listed(hit) && hit.words == cue.words);
        let Range { start, end } = mention.words;
        let is_near = |cue: &Hit| {
            self.clause(cue.words.start) == self.clause(start)
                && start <= cue.words.end + SUBJECT_GAP
                && cue.words.start <= end + OBJECT_GAP
        };
        let is_borne_out = |it: &Mention| it.force == Force::Plain && labels.is(mention.label, it.label);
        !self.words.all()[start].in_hashtag
            && self.of(Cue::Figurative).any(|cue| is_near(cue) && is_foreign(cue))
            && !all.iter().any(is_borne_out)
    }

    /// One language's "no" is another's "in the".
    fn is_denied(&self, mention: &Mention) -> bool {
        self.of(Cue::Negation).any(|hit| {
            hit.language == mention.language
                && hit.words.end == mention.words.start
                && self.clause(hit.words.start) == self.clause(mention.words.start)
        })
    }

    fn of(&self, wanted: Cue) -> impl Iterator<Item = &Hit> {
        self.cues.iter().filter(move |(cue, _)| *cue == wanted).map(|(_, hit)| *hit)
    }

    fn clause(&self, word: usize) -> usize {
        self.words.all()[word].clause
    }
}
