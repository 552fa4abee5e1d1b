//! From the entries found in a text to the labels that it mentions.

use std::ops::Range;

use roundtable_ontology::{LabelId, LabelTree};

use super::lexicon::{Hit, Meaning, Role};
use super::words::Words;

/// The halves of a pair have at most this many words between them, as in "a lorry has just this minute hit".
const PAIR_GAP: usize = 5;

#[derive(Clone, Debug)]
pub(super) struct Mention {
    pub(super) label: LabelId,
    pub(super) language: usize,
    pub(super) words: Range<usize>,
    pub(super) force: Force,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Force {
    Plain,
    Loose,
    Hinted,
    /// An entry of `except` has cancelled it.
    Idiom,
}

/// A hit in some label's list.
#[derive(Clone, Copy)]
struct Term<'a> {
    hit: &'a Hit,
    label: LabelId,
    role: Role,
}

impl Term<'_> {
    fn is_whole(&self) -> bool {
        matches!(self.role, Role::Word | Role::Loose)
    }

    fn mention(&self, force: Force) -> Mention {
        Mention { label: self.label, language: self.hit.language, words: self.hit.words.clone(), force }
    }
}

pub(super) fn find(hits: &[Hit], words: &Words, labels: &LabelTree) -> Vec<Mention> {
    let terms = hits.iter().filter_map(|hit| match hit.meaning {
        Meaning::Label(label, role) => Some(Term { hit, label, role }),
        Meaning::Cue(_) => None,
    });
    let (exceptions, terms): (Vec<Term>, Vec<Term>) = terms.partition(|term| term.role == Role::Except);
    let is_cancelled = |term: &Term| {
        let is_idiom =
            |it: &Term| terms.iter().any(|word| word.label == it.label && word.hit.overlaps(it.hit));
        exceptions.iter().any(|it| it.label == term.label && (it.hit.overlaps(term.hit) || !is_idiom(it)))
    };
    // Half a pair yields only to a phrase, not to its own word in another list.
    let yields = |term: &Term, to: &Term| term.is_whole() || to.hit.words.len() > term.hit.words.len();
    let is_outdone =
        |term: &Term| terms.iter().any(|it| it.is_whole() && it.hit.outdoes(term.hit) && yields(term, it));
    let (cancelled, live): (Vec<Term>, Vec<Term>) =
        terms.iter().filter(|term| !is_outdone(term)).partition(|term| is_cancelled(term));

    let pairs = pairs(&live, words);
    // In "the train has crashed", the verb no longer speaks of the road.
    let is_taken = |term: &Term| {
        let takers = || pairs.iter().flatten().filter(|half| half.hit.overlaps(term.hit));
        term.role != Role::Word && takers().count() > 0 && takers().all(|half| half.label != term.label)
    };
    let single = |term: &Term| match term.role {
        Role::Word => Some(term.mention(Force::Plain)),
        Role::Loose => Some(term.mention(Force::Loose)),
        Role::Hint if live.iter().any(|other| seconds(other, term, words, labels)) => {
            Some(term.mention(Force::Hinted))
        }
        _ => None,
    };
    let paired = |[first, last]: &[Term; 2]| Mention {
        words: first.hit.words.start..last.hit.words.end,
        ..first.mention(Force::Loose)
    };
    let idioms = cancelled.iter().filter(|term| term.is_whole()).map(|term| term.mention(Force::Idiom));
    let singles = live.iter().filter(|term| !is_taken(term)).filter_map(single);
    singles.chain(pairs.iter().map(paired)).chain(idioms).collect()
}

/// The pairs whose halves stand close together in one clause, each in the order of the text.
fn pairs<'a>(terms: &[Term<'a>], words: &Words) -> Vec<[Term<'a>; 2]> {
    let follows = |first: &Term, last: &Term| {
        let (a, b) = (&first.hit.words, &last.hit.words);
        matches!((first.role, last.role), (Role::Any(m), Role::Near(n)) | (Role::Near(m), Role::Any(n)) if m == n)
            && (first.label, first.hit.language) == (last.label, last.hit.language)
            && (a.end..=a.end + PAIR_GAP).contains(&b.start)
            && words.all()[a.start].clause == words.all()[b.start].clause
    };
    terms
        .iter()
        .filter_map(|first| Some([*first, *terms.iter().find(|last| follows(first, last))?]))
        .collect()
}

/// Whether `other` makes a hint count: "smoke" with "fumes", or with "ambulance".
fn seconds(other: &Term, hint: &Term, words: &Words, labels: &LabelTree) -> bool {
    let is_hint = other.role == Role::Hint && other.hit.language == hint.hit.language;
    (is_hint || (other.is_whole() && other.label != hint.label))
        && labels.is(hint.label, other.label)
        && !other.hit.overlaps(hint.hit)
        && words.text(other.hit.words.start) != words.text(hint.hit.words.start)
}
