//! One rule: its keys, its bounds, and how its parts fit together.

use std::collections::BTreeSet;

use roundtable_ontology::Name;

use super::expr::Scope;
use super::shape::{self, Outline};
use super::types::Types;
use super::{Checked, Names, Report, emit};
use crate::plan::{Condition, KEY_MEMORY, Pattern, Rule, Selection, Variable, Window};
use crate::syntax::ast::{self, Word};
use crate::value::Type;

/// The floor of a rule for which neither it nor its file gives one.
const FLOOR: f64 = 0.01;

/// The rule, and apart from it what it emits, which later rules may still add attributes to.
pub(super) fn check<'a>(
    rule: &'a ast::Rule,
    names: &mut Names,
    report: &mut Report,
) -> Option<(Rule, Option<emit::Draft<'a>>)> {
    let clauses = &rule.clauses;
    if rule.emit.is_none() && rule.changes.is_empty() {
        let mistake = rule.name.place.mistake(format!("the rule {} does nothing", rule.name));
        report.add(mistake.remedy("end it with `emit`, `start`, `end`, `switch to`, `raise` or `lower`"));
    }
    let contexts = names.contexts.alternatives(&rule.contexts, report);
    let actions = contexts.as_ref().and_then(|inside| {
        report.all(rule.changes.iter().map(|(change, name)| names.contexts.actions(*change, name, inside)))
    });
    let Outline { shape, variables, bindings } = shape::check(&rule.shape, &names.types, report)?;

    let mut scope = Scope::new(names, &bindings);
    let conditions = report.all(clauses.conditions.iter().map(|ast::Condition { expr, text }| {
        Ok(Condition { expr: scope.condition(expr)?, text: text.clone() })
    }));
    let emit = rule.emit.as_ref().map(|emit| emit::Draft::new(emit, &mut scope, report));
    let held = scope.into_held();

    let changed = rule.changes.iter().map(|(_, context)| context);
    let used: Vec<_> = rule.contexts.iter().chain(changed).chain(&held).collect();
    let per = per(&clauses.per, &used, &variables, names, report);
    let window = report.note(window(rule, per.as_ref().is_some_and(|per| !per.is_empty())));
    let selection = report.note(selection(clauses, &variables, &names.types));

    let emit = match emit {
        Some(draft) => {
            let draft = draft?;
            let inherited =
                variables.iter().filter_map(|variable| names.types[variable.kind].revisable).max();
            let window = window.and_then(|window| window.time).unwrap_or_default();
            let keyed = draft.is_keyed().then_some(window.max(KEY_MEMORY));
            draft.announce(inherited.max(keyed), &mut names.types, report)?;
            Some(draft)
        }
        None => None,
    };
    let pattern = Pattern {
        shape,
        variables,
        per: per?,
        window: window?,
        selection: selection?,
        longest: clauses.longest,
        uses: clauses.uses,
        conditions: conditions?,
    };
    let reads: BTreeSet<_> = rule.reads().into_iter().map(|kind| kind.text.clone()).collect();
    let rule = Rule {
        name: rule.name.text.clone(),
        place: rule.name.place,
        reads: reads.into_iter().collect(),
        confidence: rule.confidence.unwrap_or(1.0),
        floor: rule.floor.unwrap_or(FLOOR),
        contexts: contexts?,
        pattern,
        emit: None,
        actions: actions?.concat(),
    };
    Some((rule, emit))
}

/// The rule's keys: those `written`, or else those of the contexts that it uses.
fn per(
    written: &[Word],
    contexts: &[&Word],
    variables: &[Variable],
    names: &mut Names,
    report: &mut Report,
) -> Option<Vec<Name>> {
    let types = &names.types;
    let mut keys =
        report.all(written.iter().map(|key| Ok((key.text.clone(), key_type(key, variables, types)?))))?;
    report.all(contexts.iter().map(|&context| {
        let needed = names.contexts[names.contexts.find(context)?].per.clone();
        for key in needed {
            let kind = match keys.iter().find(|(known, _)| *known == key) {
                Some(&(_, kind)) => kind,
                None if written.is_empty() => {
                    let kind = key_type(&Word { text: key.clone(), place: context.place }, variables, types)?;
                    keys.push((key.clone(), kind));
                    kind
                }
                None => {
                    let cause = format!("`{context}` holds per `{key}`, which is not among this rule's keys");
                    return Err(context
                        .place
                        .mistake(cause)
                        .remedy(format!("add `{key}` to the rule's `per`")));
                }
            };
            names.contexts.agree_on_key(context, &key, kind)?;
        }
        Ok(())
    }))?;
    Some(keys.into_iter().map(|(key, _)| key).collect())
}

/// The one type that a key has in all of the pattern's events.
fn key_type(key: &Word, variables: &[Variable], types: &Types) -> Checked<Type> {
    let refuse = |cause: String, remedy: &str| key.place.mistake(cause).remedy(remedy);
    let mut agreed = None;
    for variable in variables {
        let (event, (_, attribute)) = (&types[variable.kind].name, types.attribute(variable.kind, key)?);
        let kind = attribute.kind;
        if !matches!(kind, Type::Int | Type::Text | Type::Label) {
            return Err(refuse(
                format!("the key `{key}` is of type {kind}"),
                "use an int, a text or a label",
            ));
        }
        if attribute.optional {
            let cause = format!("the key `{key}` may be missing from `{event}`");
            return Err(refuse(
                cause,
                "declare it without `?`, and give it in every rule that emits the type",
            ));
        }
        let (first, known) = *agreed.get_or_insert((event, kind));
        if known != kind {
            let cause = format!("the key `{key}` is of type {known} in `{first}`, but {kind} in `{event}`");
            return Err(refuse(cause, "give it one type in all events"));
        }
    }
    agreed.map(|(_, kind)| kind).ok_or_else(|| refuse(format!("no event has `{key}`"), "match one that does"))
}

/// The window, if it bounds what the rule must remember.
fn window(rule: &ast::Rule, is_keyed: bool) -> Checked<Window> {
    match rule.clauses.window {
        None if shape::is_one_event(&rule.shape) => Ok(Window::default()),
        None => Err(rule
            .shape
            .place
            .mistake("this pattern has no window, so its partial matches would be kept for ever")
            .remedy("add one, such as `within 10min`")),
        Some((Window { time: None, .. }, place)) if is_keyed => Err(place
            .mistake("a count alone would keep every key for ever")
            .remedy("add a limit in time, as in `10 events and 3h`")),
        Some((window, _)) => Ok(window),
    }
}

fn selection(clauses: &ast::Clauses, variables: &[Variable], types: &Types) -> Checked<Selection> {
    let Some((selection, place)) = clauses.selection else { return Ok(Selection::Next) };
    match variables.iter().map(|variable| &types[variable.kind]).find(|kind| kind.revisable.is_some()) {
        Some(kind) if selection == Selection::Strict => Err(place
            .mistake(format!("`select strict` cannot follow the revisions of `{}`", kind.name))
            .remedy("use `select contiguous` or `select next`")),
        _ => Ok(selection),
    }
}
