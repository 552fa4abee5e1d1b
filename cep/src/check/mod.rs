//! From declarations to a [`Plan`]: names are resolved, types worked out, and what could grow without end refused.
//!
//! The attributes of an emitted type are known only once all its rules are checked, so rules are checked in the
//! order in which they feed each other. Checking goes on after a fault. What is then unknown is *doubtful*, and
//! a complaint about it is an echo, which the author is spared.

mod aggregate;
mod cases;
mod contexts;
mod emit;
mod expr;
mod order;
mod rule;
mod shape;
mod types;

use rustc_hash::FxHashSet;

use self::contexts::Contexts;
use self::types::Types;
use crate::Source;
use crate::plan::{Plan, Rule};
use crate::syntax::{self, Errors, Mistake, ast};
use crate::value::Atlas;

type Checked<T> = Result<T, Mistake>;

/// All that a name can refer to, apart from a rule's variables.
struct Names<'a> {
    atlas: &'a Atlas,
    types: Types,
    contexts: Contexts,
}

/// The mistakes so far. A function that takes one and returns `None` has added to it.
#[derive(Default)]
struct Report(Vec<Mistake>);

impl Report {
    fn add(&mut self, mistake: Mistake) {
        self.0.push(mistake);
    }

    fn note<T>(&mut self, checked: Checked<T>) -> Option<T> {
        checked.map_err(|mistake| self.add(mistake)).ok()
    }

    /// All the results, unless one is a mistake. Unlike `collect`, it does not stop at the first.
    fn all<T>(&mut self, checked: impl IntoIterator<Item = Checked<T>>) -> Option<Vec<T>> {
        let before = self.0.len();
        let all = checked.into_iter().filter_map(|checked| self.note(checked)).collect();
        (self.0.len() == before).then_some(all)
    }
}

pub(crate) fn compile(sources: &[Source], atlas: &Atlas) -> Result<Plan, Errors> {
    let mut report = Report::default();
    let mut declared = ast::Declarations::default();
    for (file, source) in sources.iter().enumerate() {
        report.0.extend(syntax::parse(file, &source.text, &mut declared));
    }

    let (types, contexts) = (Types::new(&declared, &mut report), Contexts::new(&declared, &mut report));
    let mut names = Names { atlas, types, contexts };
    let rules = rules(&declared.rules, &mut names, &mut report);
    let cases = cases::check(&declared.cases, sources, &names, &mut report);
    if !report.0.is_empty() {
        return Err(Errors::new(report.0, sources));
    }
    let (types, contexts) = (names.types.into_list(), names.contexts.into_list());
    let files = sources.iter().map(|source| source.name.clone()).collect();
    let only_counts = |rule: &Rule| rule.pattern.window.time.is_none() && rule.pattern.window.count.is_some();
    let ends_by_count = rules.iter().any(only_counts);
    Ok(Plan { files, types, contexts, rules, lateness: declared.lateness, ends_by_count, cases })
}

/// Checks the rules, and completes the types that they emit.
fn rules(written: &[ast::Rule], names: &mut Names, report: &mut Report) -> Vec<Rule> {
    let mut seen = FxHashSet::default();
    for rule in written.iter().filter(|rule| !seen.insert(&rule.name.text)) {
        report.add(Mistake::duplicate("rule", &rule.name));
    }

    let mut drafts = Vec::new();
    for rule in order::by_dependence(written, &mut names.types, report) {
        rule.reads().into_iter().for_each(|kind| names.types.settle(kind));
        match (rule::check(rule, names, report), &rule.emit) {
            (Some(draft), _) => drafts.push(draft),
            (None, Some(emit)) => names.types.doubt(&emit.record.kind),
            (None, None) => {}
        }
    }
    names.types.settle_all();
    drafts
        .into_iter()
        .filter_map(|(rule, emit)| {
            let emit = report.note(emit.map(|emit| emit.complete(names)).transpose())?;
            Some(Rule { emit, ..rule })
        })
        .collect()
}
