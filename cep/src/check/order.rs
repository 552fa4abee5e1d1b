//! Puts each rule after those that feed it, and refuses circles.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Report;
use super::types::Types;
use crate::syntax::Mistake;
use crate::syntax::ast::{Rule, Word};

/// All the rules: each after those whose events it reads, and otherwise as written.
///
/// Those in or behind a circle come last, and what they emit is doubtful.
pub(super) fn by_dependence<'a>(rules: &'a [Rule], types: &mut Types, report: &mut Report) -> Vec<&'a Rule> {
    let mut graph = Graph::new(rules);
    let mut ready: BTreeSet<_> = (0..rules.len()).filter(|&rule| graph.awaited[rule].is_empty()).collect();
    let mut order = Vec::new();
    while let Some(rule) = ready.pop_first() {
        order.push(&rules[rule]);
        ready.extend(graph.release(rule));
    }

    let stuck: Vec<_> = (0..rules.len()).filter(|&rule| !graph.awaited[rule].is_empty()).collect();
    if let Some(circle) = stuck.first().and_then(|&rule| graph.circle_behind(rule)) {
        report.add(circle);
    }
    for rule in stuck.into_iter().map(|rule| &rules[rule]) {
        emitted(rule).into_iter().for_each(|kind| types.doubt(kind));
        order.push(rule);
    }
    order
}

struct Graph<'a> {
    rules: &'a [Rule],
    /// For each type, the rules that emit it and have no place in the order yet.
    emitters: FxHashMap<&'a str, BTreeSet<usize>>,
    readers: FxHashMap<&'a str, BTreeSet<usize>>,
    /// For each rule, the types that it reads and that still have emitters.
    awaited: Vec<Vec<&'a Word>>,
}

impl<'a> Graph<'a> {
    fn new(rules: &'a [Rule]) -> Self {
        let mut graph = Self {
            rules,
            emitters: FxHashMap::default(),
            readers: FxHashMap::default(),
            awaited: Vec::new(),
        };
        for (index, kind) in
            rules.iter().enumerate().filter_map(|(index, rule)| Some((index, emitted(rule)?)))
        {
            graph.emitters.entry(&kind.text).or_default().insert(index);
        }
        for (index, rule) in rules.iter().enumerate() {
            let mut awaited = rule.reads();
            awaited.retain(|kind| graph.emitters.contains_key(kind.text.as_str()));
            for kind in &awaited {
                graph.readers.entry(&kind.text).or_default().insert(index);
            }
            graph.awaited.push(awaited);
        }
        graph
    }

    /// Notes that a rule has its place, and returns the rules that waited only for that.
    fn release(&mut self, rule: usize) -> BTreeSet<usize> {
        let Some(kind) = emitted(&self.rules[rule]).map(|kind| kind.text.as_str()) else {
            return BTreeSet::new();
        };
        let emitters = self.emitters.entry(kind).or_default();
        emitters.remove(&rule);
        if !emitters.is_empty() {
            return BTreeSet::new();
        }
        let mut readers = self.readers.remove(kind).unwrap_or_default();
        readers.retain(|&reader| {
            self.awaited[reader].retain(|awaited| awaited.text != kind);
            self.awaited[reader].is_empty()
        });
        readers
    }

    /// A rule that is stuck waits for another that is, so following them must come round.
    fn circle_behind(&self, mut rule: usize) -> Option<Mistake> {
        let mut path = Vec::new();
        let mut visited = FxHashMap::default();
        while *visited.entry(rule).or_insert(path.len()) == path.len() {
            path.push(self.rules[rule].name.text.as_str());
            rule = *self.emitters.get(self.awaited[rule].first()?.text.as_str())?.first()?;
        }
        let circle = &path[*visited.get(&rule)?..];
        let kind = self.awaited[rule].first()?;
        let cause = match circle {
            [only] => format!("the rule {only} feeds itself with `{kind}`, which would never end"),
            _ => format!("the rules {} feed each other in a circle", circle.join(", ")),
        };
        Some(kind.place.mistake(cause).remedy("emit a type of another name, or keep what lasts in a state"))
    }
}

fn emitted(rule: &Rule) -> Option<&Word> {
    rule.emit.as_ref().map(|emit| &emit.record.kind)
}
