//! What a rule emits. Its values are checked with the rule, and put in their slots once all rules have had their say.

use roundtable_ontology::Span;

use super::expr::{Scope, Typed};
use super::types::Types;
use super::{Checked, Names, Report};
use crate::Value;
use crate::plan::{Emit, Expr};
use crate::syntax::ast::{self, Word};
use crate::value::Type;

pub(super) struct Draft<'a> {
    kind: &'a Word,
    values: Vec<(&'a Word, Typed)>,
    key: Vec<Expr>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(emit: &'a ast::Emit, scope: &mut Scope, report: &mut Report) -> Option<Self> {
        let ast::Record { kind, values } = &emit.record;
        let values = report.all(values.iter().map(|(name, value)| Ok((name, scope.single(value)?))));
        let key = report.all(emit.key.iter().map(|part| match scope.single(part)? {
            Typed { expr, kind: Type::Int | Type::Text | Type::Label, .. } => Ok(expr),
            Typed { kind, place, .. } => Err(
                place.mistake(format!("this key is of type {kind}")).remedy("use an int, a text or a label"),
            ),
        }));
        Some(Self { kind, values: values?, key: key? })
    }

    pub(super) fn is_keyed(&self) -> bool {
        !self.key.is_empty()
    }

    /// Adds its attributes to the type that it emits.
    pub(super) fn announce(
        &self,
        revisable: Option<Span>,
        types: &mut Types,
        report: &mut Report,
    ) -> Option<()> {
        let given: Vec<_> = self.values.iter().map(|(name, value)| (*name, value.kind)).collect();
        types.absorb(self.kind, &given, revisable, report)
    }

    pub(super) fn complete(self, names: &Names) -> Checked<Emit> {
        let kind = names.types.find(self.kind)?;
        let mut values = vec![Expr::Constant(Value::Missing); names.types[kind].attributes.len()];
        for (name, value) in self.values {
            let (slot, attribute) = names.types.attribute(kind, name)?;
            values[slot] = value.into_type(attribute.kind, names.atlas)?;
        }
        Ok(Emit { kind, values, key: self.key })
    }
}
