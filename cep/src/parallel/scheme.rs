//! How the rules of one unit may be spread over threads, and why in no better way.

use std::fmt::Write;

use roundtable_ontology::{Name, Span};

use super::units::{Ties, feeds, numbers_its_events, units};
use crate::event::TypeId;
use crate::plan::{Pattern, Plan, Rule, Selection, Shape};
use crate::{Engine, Options, Program};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Scheme {
    /// One engine sees all their input.
    Whole,
    /// Each engine sees some of the values of these attributes.
    Keyed(Vec<Name>),
    /// Each engine sees a stretch of time, and this much of what came before.
    Batched(Overlap),
}

/// So much of the past decides all that some rules do from then on.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Overlap {
    Time(Span),
    /// So many events of these types.
    Events(usize, Vec<TypeId>),
}

/// Why a scheme would change the outputs, as the end of a sentence.
type Obstacle = &'static str;

impl Scheme {
    /// Keys come before batches, since they need no event twice.
    pub(super) fn of(unit: &[usize], plan: &Plan) -> Self {
        let rules = rules_of(unit, plan);
        by_key(&rules, plan).or_else(|_| by_batch(&rules, plan)).unwrap_or(Self::Whole)
    }
}

fn rules_of<'a>(unit: &[usize], plan: &'a Plan) -> Vec<&'a Rule> {
    unit.iter().map(|&rule| &plan.rules[rule]).collect()
}

fn unless(is_so: bool, obstacle: Obstacle) -> Result<(), Obstacle> {
    if is_so { Err(obstacle) } else { Ok(()) }
}

fn is_chain(rules: &[&Rule], plan: &Plan) -> bool {
    rules.iter().any(|from| rules.iter().any(|to| feeds(from, to, plan)))
}

/// Consumption, `longest`, `not`, windows and emitted keys all stay within a key.
fn by_key(rules: &[&Rule], plan: &Plan) -> Result<Scheme, Obstacle> {
    for rule in rules {
        let ties = Ties::of(rule, plan);
        unless(rule.pattern.per.is_empty(), "there is no `per`")?;
        unless(ties.contexts, "contexts change in one order for all keys")?;
        unless(ties.revisions, "a revision may move an event to another key")?;
        unless(ties.surveys.is_some(), "an aggregate looks at the events of all keys")?;
        unless(rule.pattern.selection == Selection::Strict, "under `strict` any key's event ends a match")?;
    }
    unless(is_chain(rules, plan), "derived events are matched in one order for all keys")?;
    // What else is in one unit shares a matcher, and so its key.
    rules.first().map(|rule| Scheme::Keyed(rule.pattern.per.clone())).ok_or("there is no rule")
}

fn by_batch(rules: &[&Rule], plan: &Plan) -> Result<Scheme, Obstacle> {
    // For each rule, how far back the input reaches on which its outputs depend. Feeding rules come first.
    let mut reaches: Vec<Span> = Vec::new();
    let mut counted = None;
    for rule in rules {
        let (ties, pattern) = (Ties::of(rule, plan), &rule.pattern);
        unless(ties.contexts, "a context may have started at any time before")?;
        unless(ties.revisions, "a revision reaches back to its first version")?;
        let has_key = rule.emit.as_ref().is_some_and(|emit| !emit.key.is_empty());
        unless(has_key, "an emitted key may have been shown at any time before")?;
        forgets(pattern)?;
        // That is the last time at which any engine wakes a key, if only to tidy up, which depends on all it has seen.
        let sets_the_end = pattern.window.time.is_some() && plan.ends_by_count;
        unless(sets_the_end, "it bears on when another rule's count of events runs out")?;

        // A `not` may look back one window from a match that began one window ago.
        let windows = if negates(&pattern.shape) { 2_u8 } else { 1 };
        if let (None, Some(count)) = (pattern.window.time, pattern.window.count) {
            let is_alone = ties.surveys.is_none() && rules.iter().all(|other| other.pattern == *pattern);
            unless(!is_alone, "a count of events gives no time to reach back to")?;
            let types = pattern.variables.iter().map(|variable| variable.kind).collect();
            counted = Some(Overlap::Events(usize::from(windows) * count as usize, types));
        }
        let feeders = rules.iter().zip(&reaches).filter(|(from, _)| feeds(from, rule, plan));
        let inherited = feeders.map(|(_, &reach)| reach).max().unwrap_or_default();
        let own = pattern.window.time.unwrap_or_default() * f64::from(windows);
        reaches.push(inherited + own + ties.surveys.unwrap_or_default());
    }
    Ok(Scheme::Batched(counted.unwrap_or(Overlap::Time(reaches.into_iter().max().unwrap_or_default()))))
}

fn negates(shape: &Shape) -> bool {
    match shape {
        Shape::Events(_) => false,
        Shape::Not(_) => true,
        Shape::Seq(parts) | Shape::And(parts) | Shape::Or(parts) => parts.iter().any(negates),
    }
}

/// Whether nothing from before a window decides what happens in it.
fn forgets(Pattern { window, uses, longest, .. }: &Pattern) -> Result<(), Obstacle> {
    match (window.tumbling, window.count) {
        (true, Some(_)) => Err("its windows are counted from the first event on"),
        // No match lies in two windows, so none can keep another from an event in the next.
        (true, None) => Ok(()),
        (false, _) => {
            unless(uses.is_some(), "what a match may consume depends on all matches before")?;
            unless(*longest, "what `longest` keeps depends on what it kept before")
        }
    }
}

/// Each rule's scheme in words.
pub(crate) fn explain(program: &Program) -> String {
    let (plan, mut text) = (&program.0.plan, "\nOn several threads\n".to_owned());
    let mut units = units(plan, &Engine::new(program.clone(), Options::default()), false);
    units.sort_unstable();
    for unit in units {
        // Writing to a string cannot fail.
        let _ = write_unit(&rules_of(&unit, plan), plan, &mut text);
    }
    text
}

fn write_unit(rules: &[&Rule], plan: &Plan, out: &mut String) -> std::fmt::Result {
    let names: Vec<&str> = rules.iter().map(|rule| rule.name.as_str()).collect();
    let (keys, batches) = (by_key(rules, plan), by_batch(rules, plan));
    let scheme = match keys.as_ref().or(batches.as_ref()) {
        Ok(Scheme::Keyed(per)) => {
            format!("by key, since nothing passes from one {} to another", per.join(" and "))
        }
        Ok(Scheme::Batched(Overlap::Time(Span::ZERO))) => {
            "by batches, since each event is judged alone".to_owned()
        }
        Ok(Scheme::Batched(Overlap::Time(span))) => {
            format!("by batches that overlap by {}, since nothing older matters", as_written(*span))
        }
        Ok(Scheme::Batched(Overlap::Events(count, _))) => {
            format!("by batches that overlap by {count} events, since nothing older matters")
        }
        Ok(Scheme::Whole) | Err(_) => "by rule, on one thread".to_owned(),
    };
    writeln!(out, "  {}: {scheme}", names.join(", "))?;
    if rules.len() > 1 {
        writeln!(out, "    together: {}", bond(rules, plan))?;
    }
    if let Err(obstacle) = keys {
        writeln!(out, "    not by key: {obstacle}")?;
        batches.err().iter().try_for_each(|obstacle| writeln!(out, "    not by batches: {obstacle}"))?;
    }
    Ok(())
}

fn bond(rules: &[&Rule], plan: &Plan) -> String {
    if let Some(rule) = rules.iter().find(|rule| numbers_its_events(rule, plan)) {
        return format!("{} emits with no `key`, so its ids count the events of all rules", rule.name);
    }
    match (rules.iter().any(|rule| Ties::of(rule, plan).contexts), is_chain(rules, plan)) {
        (true, true) => "they use contexts, or each other's events",
        (true, false) => "they use contexts",
        (false, true) => "they use each other's events",
        (false, false) => "they share a matcher",
    }
    .to_owned()
}

/// In rules, `m` is metres.
fn as_written(span: Span) -> String {
    let text = span.to_string();
    if text.ends_with('m') { text + "in" } else { text }
}
