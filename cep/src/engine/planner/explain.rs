//! The schedule in words.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use roundtable_ontology::Span;

use super::condition::Moment;
use super::filters::Filters;
use super::schedule::Schedule;
use super::steps::Branch;
use super::task::{Eager, Task, has_rarer};
use super::{bit, each};
use crate::plan::{Action, ContextId, Pattern, Plan, Rule, Selection, Shape, Vars, Window};

impl Schedule {
    pub(crate) fn explain(&self, plan: &Plan) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = self.write(plan, &mut text);
        text
    }

    fn write(&self, plan: &Plan, out: &mut String) -> fmt::Result {
        let (rules, matchers, stages) = (plan.rules.len(), self.tasks.len(), self.stages.len());
        writeln!(out, "Rules: {rules}. Matchers: {matchers}. Stages for each time stamp: {stages}.")?;
        for (number, stage) in (1..).zip(&self.stages) {
            writeln!(out, "\nStage {number}")?;
            stage
                .tasks
                .iter()
                .try_for_each(|&task| write_task(&self.tasks[task], &self.filters, plan, out))?;
            if stage.commits && stage.tasks.iter().any(|&task| self.tasks[task].lag > Span::ZERO) {
                writeln!(
                    out,
                    "  Rules that change each other's contexts see them as before; the changes take effect here."
                )?;
            }
        }
        Ok(())
    }
}

fn write_task(task: &Task, filters: &Filters, plan: &Plan, out: &mut String) -> fmt::Result {
    task.branches.iter().try_for_each(|branch| write_branch(branch, task, filters, plan, out))
}

fn write_branch(
    branch: &Branch,
    task: &Task,
    filters: &Filters,
    plan: &Plan,
    out: &mut String,
) -> fmt::Result {
    let Rule { pattern, floor, .. } = &plan.rules[branch.rule];
    writeln!(out, "  match {}", shape(&pattern.shape, pattern, plan))?;
    let per =
        if pattern.per.is_empty() { String::new() } else { format!("per {}; ", pattern.per.join(", ")) };
    let selection = match pattern.selection {
        Selection::Strict => "strict",
        Selection::Contiguous => "contiguous",
        Selection::Next => "next",
        Selection::Any => "any",
    };
    let uses = match pattern.uses {
        None => "reuse".to_owned(),
        Some(1) => "consume".to_owned(),
        Some(times) => format!("reuse {times} times"),
    };
    let longest = if pattern.longest { "; longest" } else { "" };
    writeln!(out, "    {per}{}select {selection}{longest}; {uses}; floor {floor}", window(pattern.window))?;
    if !task.gate.is_empty() {
        writeln!(out, "    suspended outside {}", contexts(&task.gate, plan))?;
    }
    if let Some(horizon) = task.horizon {
        writeln!(
            out,
            "    keeps its events for {}, and matches a key again when one is revised",
            span(horizon)
        )?;
    }
    writeln!(out, "    {}", start(branch, task, pattern))?;
    write_shared_steps(branch, task, plan, out)?;
    write_conditions(branch, task, filters, pattern, out)?;
    let rules: Vec<usize> = rules(branch, task).collect();
    if rules.len() > 1 {
        writeln!(out, "    shared by {} rules", rules.len())?;
    }
    rules.iter().try_for_each(|&rule| write_rule(&plan.rules[rule], plan, out))
}

fn start(branch: &Branch, task: &Task, pattern: &Pattern) -> String {
    let why = match if has_rarer(branch, &task.steps) { task.eager } else { Some(Eager::NoneRarer) } {
        None => {
            let required = names(branch.automaton.required, pattern);
            return format!(
                "starts from the rarest of {required}: events are set aside until a window holds them all, \
                 unless time-outs are reported"
            );
        }
        Some(Eager::Unoptimised) => "it is not optimised",
        Some(Eager::Revisable) => "a revision may complete a match in the past",
        Some(Eager::Contiguous) => "any event may break a run",
        Some(Eager::Counted) => "any event counts towards the window",
        Some(Eager::CountedElsewhere) => {
            "a window that only counts events closes at the last time stamp of any rule"
        }
        Some(Eager::NoneRarer) => "no event that a match needs can be rarer than another",
    };
    format!("starts from the first event, since {why}")
}

/// One line for each length of beginning that the branch has in common with others.
fn write_shared_steps(branch: &Branch, task: &Task, plan: &Plan, out: &mut String) -> fmt::Result {
    let mut by_beginning = BTreeMap::<Vars, Vec<&str>>::new();
    for other in task.branches.iter().filter(|other| other.rule != branch.rule) {
        let common = (0..).zip(&branch.step_of).filter(|&(_, &step)| other.steps & bit(step) != 0);
        let sharers = by_beginning.entry(common.fold(0, |vars, (var, _)| vars | bit(var))).or_default();
        sharers.extend(rules(other, task).map(|rule| plan.rules[rule].name.as_str()));
    }
    by_beginning.into_iter().try_for_each(|(vars, sharers)| {
        let beginning = names(vars, &plan.rules[branch.rule].pattern);
        writeln!(out, "    shares its partial matches of {beginning} with {}", sharers.join(", "))
    })
}

fn write_conditions(
    branch: &Branch,
    task: &Task,
    filters: &Filters,
    pattern: &Pattern,
    out: &mut String,
) -> fmt::Result {
    let mut unwritten: Vec<_> =
        branch.step_of.iter().map(|&step| task.steps[usize::from(step)].filters.iter()).collect();
    for (condition, check) in pattern.conditions.iter().zip(&branch.automaton.checks) {
        let when = match (check.moment, check.vars & branch.automaton.negated) {
            (Moment::OnArrival, _) => {
                let filter = unwritten[check.vars.trailing_zeros() as usize].next();
                match filter.map_or(1, |&filter| filters.0[filter].users) {
                    1 => format!("filters {}", names(check.vars, pattern)),
                    users => format!("filters {}, once for {users} variables", names(check.vars, pattern)),
                }
            }
            (Moment::OnJoining, _) => format!("joins {}", names(check.vars, pattern)),
            (Moment::AtTheEnd, 0) => "when complete".to_owned(),
            (Moment::AtTheEnd, negated) => format!("forbids {}", names(negated, pattern)),
        };
        writeln!(out, "    {when}: {}", condition.text)?;
    }
    Ok(())
}

fn rules(branch: &Branch, task: &Task) -> impl Iterator<Item = usize> {
    (0..).zip(&task.rules).filter(|(index, _)| branch.audience >> index & 1 != 0).map(|(_, &rule)| rule)
}

fn names(vars: Vars, pattern: &Pattern) -> String {
    each(vars).map(|var| pattern.variables[usize::from(var)].name.as_str()).collect::<Vec<_>>().join(", ")
}

fn write_rule(rule: &Rule, plan: &Plan, out: &mut String) -> fmt::Result {
    let emits = rule.emit.iter().map(|emit| {
        format!("emit {}{}", plan.types[emit.kind].name, if emit.key.is_empty() { "" } else { " by key" })
    });
    let acts = rule.actions.iter().map(|&(action, context)| {
        let verb = match action {
            Action::Start => "start",
            Action::End => "end",
            Action::Raise => "raise",
            Action::Lower => "lower",
        };
        format!("{verb} {}", plan.contexts[context].name)
    });
    let inside = if rule.contexts.is_empty() {
        String::new()
    } else {
        format!(" in {}", contexts(&rule.contexts, plan))
    };
    writeln!(out, "    rule {}{inside}: {}", rule.name, emits.chain(acts).collect::<Vec<_>>().join(", "))
}

fn contexts(contexts: &[ContextId], plan: &Plan) -> String {
    contexts.iter().map(|&context| plan.contexts[context].name.as_str()).collect::<Vec<_>>().join(" or ")
}

fn shape(of: &Shape, pattern: &Pattern, plan: &Plan) -> String {
    let group = |word: &str, parts: &[Shape]| {
        format!(
            "{word}({})",
            parts.iter().map(|part| shape(part, pattern, plan)).collect::<Vec<_>>().join(", ")
        )
    };
    match of {
        &(Shape::Events(var) | Shape::Not(var)) => {
            let variable = &pattern.variables[usize::from(var)];
            let (kind, name) = (&plan.types[variable.kind].name, &variable.name);
            match (variable.min, variable.max) {
                _ if matches!(of, Shape::Not(_)) => format!("not {kind} {name}"),
                (1, 1) => format!("{kind} {name}"),
                (0, 1) => format!("{kind}? {name}"),
                (0, u32::MAX) => format!("{kind}* {name}"),
                (1, u32::MAX) => format!("{kind}+ {name}"),
                (min, u32::MAX) => format!("{kind}{{{min},}} {name}"),
                (min, max) if min == max => format!("{kind}{{{min}}} {name}"),
                (min, max) => format!("{kind}{{{min},{max}}} {name}"),
            }
        }
        Shape::Seq(parts) => group("seq", parts),
        Shape::And(parts) => group("and", parts),
        Shape::Or(parts) => group("or", parts),
    }
}

fn window(window: Window) -> String {
    let limits: Vec<String> = window
        .count
        .map(|count| format!("{count} events"))
        .into_iter()
        .chain(window.time.map(span))
        .collect();
    match (limits.is_empty(), window.tumbling) {
        (true, _) => String::new(),
        (false, true) => format!("in windows of {}; ", limits.join(" and ")),
        (false, false) => format!("within {}; ", limits.join(" and ")),
    }
}

/// As rules write it, where `m` is metres.
fn span(span: Span) -> String {
    let text = span.to_string();
    if text.ends_with('m') { text + "in" } else { text }
}
