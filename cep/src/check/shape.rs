//! A rule's pattern: its variables, and whether it can match at all.

use super::types::Types;
use super::{Checked, Report};
use crate::event::TypeId;
use crate::plan::{Shape, Var, Variable, Vars};
use crate::syntax::ast::{self, ShapeForm, Word};
use crate::syntax::{Mistake, Place};

/// A variable as expressions see it.
#[derive(Clone, Copy)]
pub(super) struct Binding<'a> {
    pub(super) name: &'a Word,
    pub(super) var: Var,
    pub(super) kind: TypeId,
    pub(super) role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// At most one event.
    Single,
    Repeated,
    Negated,
    Surveyed,
}

pub(super) struct Outline<'a> {
    pub(super) shape: Shape,
    pub(super) variables: Vec<Variable>,
    pub(super) bindings: Vec<Binding<'a>>,
}

pub(super) fn check<'a>(written: &'a ast::Shape, types: &Types, report: &mut Report) -> Option<Outline<'a>> {
    let mut leaves = Vec::new();
    let shape = report.note(lower(written, false, &mut leaves))?;
    if can_be_empty(written) {
        let mistake = written.place.mistake("this pattern could match no events at all");
        report.add(mistake.remedy("require at least one, with `+` in place of `*`, or without `?`"));
    }
    let checked = report.all(leaves.iter().zip(0..).map(|(&Leaf { kind, name, min, max, role }, var)| {
        if leaves[..usize::from(var)].iter().any(|earlier| earlier.name.text == name.text) {
            return Err(Mistake::duplicate("variable", name));
        }
        let kind = types.find(kind)?;
        Ok((Variable { name: name.text.clone(), kind, min, max }, Binding { name, var, kind, role }))
    }))?;
    let (variables, bindings) = checked.into_iter().unzip();
    Some(Outline { shape, variables, bindings })
}

/// The number of the variable that follows `count` others.
pub(super) fn next_var(count: usize, place: Place) -> Checked<Var> {
    Var::try_from(count).ok().filter(|&var| u32::from(var) < Vars::BITS).ok_or_else(|| {
        place
            .mistake(format!("a rule has at most {} variables", Vars::BITS))
            .remedy("repeat one, as in `Reading{4} r`, or let another rule match a part")
    })
}

/// Whether every match is one event, with nothing to wait for or look back on.
pub(super) fn is_one_event(shape: &ast::Shape) -> bool {
    match &shape.form {
        ShapeForm::Events { max, .. } => *max == 1,
        ShapeForm::Not { .. } => false,
        ShapeForm::Seq(parts) | ShapeForm::And(parts) => matches!(&parts[..], [only] if is_one_event(only)),
        ShapeForm::Or(branches) => branches.iter().all(is_one_event),
    }
}

struct Leaf<'a> {
    kind: &'a Word,
    name: &'a Word,
    min: u32,
    max: u32,
    role: Role,
}

fn lower<'a>(shape: &'a ast::Shape, may_negate: bool, leaves: &mut Vec<Leaf<'a>>) -> Checked<Shape> {
    let mut number = |leaf| next_var(leaves.len(), shape.place).inspect(|_| leaves.push(leaf));
    match &shape.form {
        &ShapeForm::Events { ref kind, ref name, min, max } => {
            let role = if max > 1 { Role::Repeated } else { Role::Single };
            number(Leaf { kind, name, min, max, role }).map(Shape::Events)
        }
        ShapeForm::Not { kind, name } if may_negate => {
            number(Leaf { kind, name, min: 0, max: 1, role: Role::Negated }).map(Shape::Not)
        }
        ShapeForm::Not { .. } => Err(shape
            .place
            .mistake("`not` has a place only in `seq` or `and`")
            .remedy("put it beside an event that does happen, as in `seq(A a, not B b)`")),
        ShapeForm::Seq(parts) => group(shape.place, parts, true, leaves).map(Shape::Seq),
        ShapeForm::And(parts) => group(shape.place, parts, true, leaves).map(Shape::And),
        ShapeForm::Or(branches) => group(shape.place, branches, false, leaves).map(Shape::Or),
    }
}

fn group<'a>(
    place: Place,
    parts: &'a [ast::Shape],
    may_negate: bool,
    leaves: &mut Vec<Leaf<'a>>,
) -> Checked<Vec<Shape>> {
    let parts = parts.iter().map(|part| lower(part, may_negate, leaves)).collect::<Checked<Vec<_>>>()?;
    if parts.iter().all(|part| matches!(part, Shape::Not(_))) {
        return Err(place.mistake("this has no event to match").remedy("add one that is not negated"));
    }
    Ok(parts)
}

fn can_be_empty(shape: &ast::Shape) -> bool {
    match &shape.form {
        ShapeForm::Events { min, .. } => *min == 0,
        ShapeForm::Not { .. } => true,
        ShapeForm::Seq(parts) | ShapeForm::And(parts) => parts.iter().all(can_be_empty),
        ShapeForm::Or(branches) => branches.iter().any(can_be_empty),
    }
}
