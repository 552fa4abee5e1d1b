//! The signatures' file: how each label shows in each kind of source, and its usual size and length.

use std::collections::BTreeMap;

use roundtable::{Prior, Priors};
use roundtable_isa::{Effect, Signature, Talk};
use roundtable_ontology::{LabelId, LabelTree, Range};
use serde::Deserialize;
use toml::Spanned;

use crate::document::Document;
use crate::fault::Fault;
use crate::labels::resolve;

/// The share of an incident's posts that use its own label's words, unless the signature says otherwise.
const OWN_WORDS: f64 = 0.5;

/// The sections of one file, by label.
pub(crate) type Sections = BTreeMap<Spanned<String>, Section>;

/// One label's section.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Section {
    frequency: Option<Positive>,
    extent_km: Option<Range>,
    hours: Option<Range>,
    cellular: Option<Effects>,
    counts: Option<Effects>,
    transit: Option<Effects>,
    levels: Option<Effects>,
    posts: Option<Posts>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Posts {
    per_hour: Range,
    #[serde(default)]
    words: BTreeMap<Spanned<String>, Positive>,
    #[serde(default)]
    wide: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
struct Positive(f64);

impl TryFrom<f64> for Positive {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        if 0.0 < value && value <= 1e9 { Ok(Self(value)) } else { Err("must be a number above 0") }
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "Vec<Effect>")]
struct Effects(Vec<Effect>);

impl TryFrom<Vec<Effect>> for Effects {
    type Error = &'static str;

    fn try_from(effects: Vec<Effect>) -> Result<Self, Self::Error> {
        let sound = effects.iter().all(|effect| effect.share > 0.0)
            && effects.iter().map(|effect| effect.share).sum::<f64>() < 1.0;
        if sound {
            Ok(Self(effects))
        } else {
            Err("each `share` must be above 0, and together they must stay below 1")
        }
    }
}

pub(crate) fn shipped() -> Document {
    Document::shipped("signatures.toml", include_str!("../defaults/signatures.toml"))
}

/// Each leaf's signature, and the priors. For one label and key, a later document overrides an earlier one,
/// and what was `learnt` overrides all.
pub(crate) fn load(
    documents: &[Document],
    learnt: Option<(&Document, Sections)>,
    labels: &LabelTree,
    faults: &mut Vec<Fault>,
) -> (Vec<Signature>, Priors) {
    let mut sections: Vec<(LabelId, Section)> = Vec::new();
    let parsed: Vec<_> = documents.iter().map(|it| (it, it.parse(faults).unwrap_or_default())).collect();
    for (document, parsed) in parsed.into_iter().chain(learnt) {
        for (name, section) in parsed {
            for list in section.posts.iter().flat_map(|posts| posts.words.keys()) {
                resolve(list, labels, document, faults);
            }
            sections.extend(resolve(&name, labels, document, faults).map(|label| (label, section)));
        }
    }
    let sections = &sections;
    let applying = |leaf| {
        labels
            .lineage(leaf)
            .flat_map(move |label| sections.iter().rev().filter(move |(of, _)| *of == label))
            .map(|(_, section)| section)
    };

    let signature = |&leaf: &LabelId| {
        let effects = |of: fn(&Section) -> &Option<Effects>| {
            applying(leaf)
                .find_map(|section| of(section).as_ref())
                .map_or_else(Vec::new, |effects| effects.0.clone())
        };
        let mut signature = Signature::default();
        signature.cellular = effects(|section| &section.cellular);
        signature.counts = effects(|section| &section.counts);
        signature.transit = effects(|section| &section.transit);
        signature.levels = effects(|section| &section.levels);
        signature.posts =
            applying(leaf).find_map(|section| section.posts.as_ref()).map(|posts| talk(posts, leaf, labels));
        signature
    };
    let priors = Priors::new(labels, |leaf| Prior {
        frequency: applying(leaf).find_map(|section| section.frequency).map_or(1.0, |frequency| frequency.0),
        extent_km: applying(leaf).find_map(|section| section.extent_km),
        hours: applying(leaf).find_map(|section| section.hours),
    });
    (labels.leaves().iter().map(signature).collect(), priors)
}

fn talk(posts: &Posts, leaf: LabelId, labels: &LabelTree) -> Talk {
    let named =
        posts.words.iter().filter_map(|(name, share)| Some((labels.id(name.get_ref()).ok()?, share.0)));
    let mut words: Vec<(LabelId, f64)> = named.collect();
    if words.iter().all(|&(list, _)| list != leaf) {
        words.push((leaf, OWN_WORDS));
    }
    Talk { per_hour: posts.per_hour, words, wide: posts.wide }
}
