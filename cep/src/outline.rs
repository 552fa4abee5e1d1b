//! A program's contexts and rules, and how they bear on each other: all that is needed to draw it.

use roundtable_ontology::Name;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Program;
use crate::plan::{Action, Context, Plan, Rule};

/// The contexts and rules of a program.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Outline {
    /// Parents come before their children.
    pub contexts: Vec<ContextOutline>,
    /// In the order in which they are written.
    pub rules: Vec<RuleOutline>,
}

/// One context or state.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ContextOutline {
    /// Its name.
    pub name: Name,
    /// The file that declares it.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The context that it is nested in.
    pub parent: Option<Name>,
    /// The attributes of its key.
    pub per: Vec<Name>,
    /// Whether it holds before anything has happened.
    pub initially: bool,
    /// Whether it holds with a probability that rules raise and lower.
    pub is_state: bool,
}

/// One rule.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RuleOutline {
    /// Its name.
    pub name: Name,
    /// The file that it is in.
    pub file: String,
    /// The line of its name, from 1.
    pub line: usize,
    /// The probability that it is right when it matches.
    pub confidence: f64,
    /// It runs while any of these contexts holds, or always if there are none.
    pub within: Vec<Name>,
    /// The types of event that it matches or surveys.
    pub reads: Vec<Name>,
    /// The type of event that it derives.
    pub emits: Option<Name>,
    /// The contexts that it starts or switches to.
    pub starts: Vec<Name>,
    /// The contexts that it ends or switches from.
    pub ends: Vec<Name>,
    /// The states that it makes more likely.
    pub raises: Vec<Name>,
    /// The states that it makes less likely.
    pub lowers: Vec<Name>,
}

impl Program {
    /// Its contexts and rules, with the place of each.
    pub fn outline(&self) -> Outline {
        let plan = &self.0.plan;
        let mut rules: Vec<_> = plan.rules.iter().collect();
        rules.sort_by_key(|rule| rule.place);
        Outline {
            contexts: plan.contexts.iter().map(|context| self.context_outline(context)).collect(),
            rules: rules.into_iter().map(|rule| rule_outline(rule, plan)).collect(),
        }
    }

    fn context_outline(&self, context: &Context) -> ContextOutline {
        let plan = &self.0.plan;
        ContextOutline {
            name: context.name.clone(),
            file: plan.files[context.place.file].clone(),
            line: context.place.line,
            parent: context.parent.map(|parent| plan.contexts[parent].name.clone()),
            per: context.per.clone(),
            initially: self.holds_at_first(&context.name),
            is_state: context.thresholds.is_some(),
        }
    }
}

fn rule_outline(rule: &Rule, plan: &Plan) -> RuleOutline {
    let name = |context: usize| plan.contexts[context].name.clone();
    let targets = |wanted| {
        rule.actions
            .iter()
            .filter(|&&(action, _)| action == wanted)
            .map(|&(_, context)| name(context))
            .collect()
    };
    RuleOutline {
        name: rule.name.clone(),
        file: plan.files[rule.place.file].clone(),
        line: rule.place.line,
        confidence: rule.confidence,
        within: rule.contexts.iter().copied().map(name).collect(),
        reads: rule.reads.clone(),
        emits: rule.emit.as_ref().map(|emit| plan.types[emit.kind].name.clone()),
        starts: targets(Action::Start),
        ends: targets(Action::End),
        raises: targets(Action::Raise),
        lowers: targets(Action::Lower),
    }
}
