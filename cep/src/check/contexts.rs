//! The table of contexts and states, and what rules may do to them.

use std::iter::successors;

use roundtable_ontology::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checked, Report};
use crate::plan::{Action, Context, ContextId};
use crate::syntax::ast::{self, Change, Word};
use crate::syntax::{MAX_DEPTH, Mistake};
use crate::value::Type;

#[derive(Default)]
pub(super) struct Contexts {
    list: Vec<Context>,
    ids: FxHashMap<Name, ContextId>,
    /// The types that the first rule to use an outermost context has for its key.
    key_types: FxHashMap<(ContextId, Name), Type>,
    doubtful: FxHashSet<Name>,
}

impl std::ops::Index<ContextId> for Contexts {
    type Output = Context;

    fn index(&self, context: ContextId) -> &Context {
        &self.list[context]
    }
}

impl Contexts {
    pub(super) fn new(all: &ast::Declarations, report: &mut Report) -> Self {
        let mut contexts = Self { doubtful: all.doubtful.iter().cloned().collect(), ..Self::default() };
        let mut by_name = FxHashMap::default();
        let mut by_depth = Vec::new();
        for context in &all.contexts {
            if !std::ptr::eq(*by_name.entry(&context.name.text).or_insert(context), context) {
                report.add(Mistake::duplicate("context", &context.name));
            }
        }
        for context in by_name.values() {
            match report.note(depth(context, &by_name)) {
                Some(depth) => by_depth.push((depth, *context)),
                None => _ = contexts.doubtful.insert(context.name.text.clone()),
            }
        }
        by_depth.sort_by_key(|(depth, context)| (*depth, context.name.place));
        for (_, context) in by_depth {
            if report.note(contexts.declare(context, &all.contexts)).is_none() {
                contexts.doubtful.insert(context.name.text.clone());
            }
        }
        contexts
    }

    fn declare(&mut self, context: &ast::Context, all: &[ast::Context]) -> Checked<()> {
        let ast::Context { ref name, initially, thresholds, .. } = *context;
        if let Some((above, below)) = thresholds.filter(|(above, below)| below > above) {
            let cause = format!("`{name}` would end below {below}, but start already above {above}");
            return Err(name.place.mistake(cause).remedy("make `ends below` the smaller"));
        }
        let mut per: Vec<Name> = context.per.iter().map(|key| key.text.clone()).collect();
        let mut parent = None;
        if let Some(outer) = &context.parent {
            let known = all.iter().map(|known| known.name.text.as_str());
            let id = self.find(outer).map_err(|mistake| mistake.suggest(&outer.text, known))?;
            if self[id].thresholds.is_some() {
                let mistake = outer.place.mistake(format!("`{outer}` is a state, and states do not nest"));
                return Err(mistake.remedy("declare it with `context`"));
            }
            if let Some(key) = context.per.first().filter(|_| per != self[id].per) {
                return Err(key
                    .place
                    .mistake("a nested context has its parent's keys")
                    .remedy("remove `per`"));
            }
            (per, parent) = (self[id].per.clone(), Some(id));
        }
        self.ids.insert(name.text.clone(), self.list.len());
        self.list.push(Context {
            name: name.text.clone(),
            place: name.place,
            per,
            parent,
            initially,
            thresholds,
        });
        Ok(())
    }

    pub(super) fn find(&self, name: &Word) -> Checked<ContextId> {
        self.ids.get(&name.text).copied().ok_or_else(|| {
            name.place
                .mistake(format!("there is no context or state `{name}`"))
                .remedy(format!("declare it with `context {name}` or `state {name}`"))
                .suggest(&name.text, self.list.iter().map(|known| known.name.as_str()))
                .echo_if(self.doubtful.contains(&name.text))
        })
    }

    /// The contexts of `in context A or B`.
    pub(super) fn alternatives(&self, names: &[Word], report: &mut Report) -> Option<Vec<ContextId>> {
        let ids = report.all(names.iter().map(|name| self.find(name)))?;
        let mut seen = FxHashSet::default();
        report.all(names.iter().zip(&ids).map(|(name, &id)| {
            if !seen.insert(id) {
                return Err(Mistake::duplicate("context", name));
            }
            if self[id].per != self[ids[0]].per {
                let mistake = name.place.mistake(format!("`{name}` and `{}` have different keys", names[0]));
                return Err(mistake.remedy("give them the same `per`, or write a rule for each"));
            }
            Ok(id)
        }))
    }

    /// What a change to `name` comes to, in a rule that runs `inside` these contexts.
    pub(super) fn actions(
        &self,
        change: Change,
        name: &Word,
        inside: &[ContextId],
    ) -> Checked<Vec<(Action, ContextId)>> {
        let target = self.find(name)?;
        let refuse = |cause: String, remedy: &str| Err(name.place.mistake(cause).remedy(remedy));
        let is_state = |context: ContextId| self[context].thresholds.is_some();
        let is_gradual = matches!(change, Change::Plain(Action::Raise | Action::Lower));
        match change {
            _ if is_state(target) && !is_gradual => {
                refuse(format!("`{name}` is a state"), "use `raise` or `lower`")
            }
            _ if is_gradual && !is_state(target) => {
                refuse(format!("`{name}` is not a state"), "use `start` or `end`, or declare it with `state`")
            }
            Change::Plain(action) => Ok(vec![(action, target)]),
            Change::Switch if inside.is_empty() => {
                refuse("this rule is in no context to switch from".into(), "add `in context`, or use `start`")
            }
            Change::Switch if inside.iter().copied().any(is_state) => {
                refuse("this rule is in a state, which a switch cannot end".into(), "use `lower` and `start`")
            }
            Change::Switch => {
                let left = inside.iter().filter(|&&context| self.lineage(target).all(|kept| kept != context));
                Ok(left.map(|&context| (Action::End, context)).chain([(Action::Start, target)]).collect())
            }
        }
    }

    /// Notes the type of one key of a context. Were two rules to differ on it, their keys would never meet.
    pub(super) fn agree_on_key(&mut self, name: &Word, key: &Name, kind: Type) -> Checked<()> {
        let context = self.find(name)?;
        let outermost = self.lineage(context).last().unwrap_or(context);
        let known = *self.key_types.entry((outermost, key.clone())).or_insert(kind);
        if known == kind {
            return Ok(());
        }
        let cause =
            format!("the key `{key}` of `{name}` is of type {kind} here, but {known} in another rule");
        Err(name.place.mistake(cause).remedy("give it one type in all events"))
    }

    /// A context and its ancestors.
    fn lineage(&self, context: ContextId) -> impl Iterator<Item = ContextId> {
        successors(Some(context), |&inner| self[inner].parent)
    }

    pub(super) fn into_list(self) -> Vec<Context> {
        self.list
    }
}

/// How many ancestors a context has.
fn depth(context: &ast::Context, by_name: &FxHashMap<&Name, &ast::Context>) -> Checked<usize> {
    let parent = |inner: &ast::Context| by_name.get(&inner.parent.as_ref()?.text).copied();
    let ancestors: Vec<_> = successors(parent(context), |inner| parent(inner)).take(MAX_DEPTH + 1).collect();
    let name = &context.name;
    if ancestors.iter().any(|outer| outer.name.text == name.text) {
        Err(name
            .place
            .mistake(format!("`{name}` is nested in itself"))
            .remedy("remove one `in` of the circle"))
    } else if ancestors.len() > MAX_DEPTH {
        let mistake = name.place.mistake(format!("`{name}` is nested more than {MAX_DEPTH} levels deep"));
        Err(mistake.remedy("nest it in a context further out"))
    } else {
        Ok(ancestors.len())
    }
}
