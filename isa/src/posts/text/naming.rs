//! Which of a text's topics it is about.
//!
//! The signatures say what else people speak of in each kind of incident: a flood brings talk of closed roads, and
//! a closed road no talk of floods. So a text with both is about the flood.

use std::cmp::Reverse;

use roundtable_ontology::LabelId;

use super::{Gist, Stance};
use crate::Knowledge;

impl Gist {
    /// The incident that the text is about, or `not_incident` if it is about none that is real and current.
    ///
    /// Of several causes it is the one that is named most often, then a leaf, then the earlier in the tree.
    pub fn label(&self, knowledge: &Knowledge) -> LabelId {
        let labels = &knowledge.labels;
        let is_refined = |topic| self.topics.iter().any(|&other| other != topic && labels.is(other, topic));
        let rank = |&topic: &LabelId| {
            let mentions = self.outright.iter().filter(|&&label| label == topic).count();
            (mentions, labels.children(topic).is_empty(), Reverse(topic))
        };
        let best = self.causes(knowledge).into_iter().filter(|&topic| !is_refined(topic)).max_by_key(rank);
        best.filter(|_| self.stance.is_some_and(Stance::is_current)).unwrap_or(LabelId::NOT_INCIDENT)
    }

    /// The topics that are not just what another of them brings with it.
    pub(in crate::posts) fn causes(&self, knowledge: &Knowledge) -> Vec<LabelId> {
        let labels = &knowledge.labels;
        let brings = |cause: LabelId, effect: LabelId| {
            let signature =
                labels.leaves().iter().zip(&knowledge.signatures).find(|(leaf, _)| **leaf == cause);
            let talk = signature.and_then(|(_, signature)| signature.posts.as_ref());
            talk.is_some_and(|talk| talk.words.iter().any(|&(list, _)| list == effect))
        };
        let is_effect =
            |topic| self.topics.iter().any(|&other| brings(other, topic) && !brings(topic, other));
        let causes: Vec<_> = self.topics.iter().copied().filter(|&topic| !is_effect(topic)).collect();
        // A deployment's signatures may go round in a circle.
        if causes.is_empty() { self.topics.clone() } else { causes }
    }
}
