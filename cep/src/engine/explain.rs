//! The schedule in words.

use std::fmt::{self, Write};

use roundtable_ontology::Span;

use super::automaton::{Moment, each};
use super::schedule::{Schedule, Task};
use crate::plan::{Action, ContextId, Pattern, Plan, Rule, Selection, Shape, Window};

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
            stage.tasks.iter().try_for_each(|&task| write_task(&self.tasks[task], plan, out))?;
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

fn write_task(task: &Task, plan: &Plan, out: &mut String) -> fmt::Result {
    let Rule { pattern, floor, .. } = &plan.rules[task.rules[0]];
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
    for (condition, check) in pattern.conditions.iter().zip(&task.automaton.checks) {
        let names = |vars| {
            each(vars)
                .map(|var| pattern.variables[usize::from(var)].name.as_str())
                .collect::<Vec<_>>()
                .join(", ")
        };
        let when = match (check.moment, check.vars & task.automaton.negated) {
            (Moment::OnArrival, _) => format!("filters {}", names(check.vars)),
            (Moment::OnJoining, _) => format!("joins {}", names(check.vars)),
            (Moment::AtTheEnd, 0) => "when complete".to_owned(),
            (Moment::AtTheEnd, negated) => format!("forbids {}", names(negated)),
        };
        writeln!(out, "    {when}: {}", condition.text)?;
    }
    if task.rules.len() > 1 {
        writeln!(out, "    shared by {} rules", task.rules.len())?;
    }
    task.rules.iter().try_for_each(|&rule| write_rule(&plan.rules[rule], plan, out))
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
