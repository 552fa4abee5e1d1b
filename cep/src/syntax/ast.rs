//! Declarations as they are written: names are not resolved, and all that can be wrong has a place.

use std::fmt;

use roundtable_ontology::{Name, Span};

use super::Place;
use crate::plan::{Action, Selection, Window};
use crate::{Revision, Value};

/// A name or an operator.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub(crate) text: Name,
    pub(crate) place: Place,
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// What all sources declare.
#[derive(Debug, Default)]
pub(crate) struct Declarations {
    pub(crate) events: Vec<Event>,
    pub(crate) contexts: Vec<Context>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) cases: Vec<Case>,
    /// The largest that any source gives.
    pub(crate) lateness: Span,
    /// The types and contexts that declarations with a fault would have defined or added to.
    pub(crate) doubtful: Vec<Name>,
}

#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) name: Word,
    pub(crate) revisable: Option<Span>,
    pub(crate) attributes: Vec<Attribute>,
}

#[derive(Debug)]
pub(crate) struct Attribute {
    pub(crate) name: Word,
    pub(crate) kind: Word,
    pub(crate) optional: bool,
}

/// A context, or with thresholds a state.
#[derive(Debug)]
pub(crate) struct Context {
    pub(crate) name: Word,
    pub(crate) per: Vec<Word>,
    pub(crate) parent: Option<Word>,
    pub(crate) initially: bool,
    pub(crate) thresholds: Option<(f64, f64)>,
}

#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) name: Word,
    pub(crate) confidence: Option<f64>,
    /// Its own, or else its file's.
    pub(crate) floor: Option<f64>,
    pub(crate) contexts: Vec<Word>,
    pub(crate) shape: Shape,
    pub(crate) clauses: Clauses,
    pub(crate) emit: Option<Emit>,
    pub(crate) changes: Vec<(Change, Word)>,
}

impl Rule {
    /// The types that it matches or surveys.
    pub(crate) fn reads(&self) -> Vec<&Word> {
        let mut types = Vec::new();
        self.shape.collect_types(&mut types);
        let conditions = self.clauses.conditions.iter().map(|condition| &condition.expr);
        let emitted = self.emit.iter().flat_map(|emit| {
            let values = emit.record.values.iter().map(|(_, value)| value);
            values.chain(&emit.key)
        });
        conditions.chain(emitted).for_each(|expr| expr.collect_types(&mut types));
        types
    }
}

/// What stands between a rule's pattern and its actions.
#[derive(Debug, Default)]
pub(crate) struct Clauses {
    pub(crate) per: Vec<Word>,
    pub(crate) window: Option<(Window, Place)>,
    pub(crate) selection: Option<(Selection, Place)>,
    pub(crate) longest: bool,
    pub(crate) uses: Option<u32>,
    pub(crate) conditions: Vec<Condition>,
}

#[derive(Debug)]
pub(crate) struct Condition {
    pub(crate) expr: Expr,
    pub(crate) text: String,
}

#[derive(Debug)]
pub(crate) struct Shape {
    pub(crate) form: ShapeForm,
    pub(crate) place: Place,
}

#[derive(Debug)]
pub(crate) enum ShapeForm {
    Events { kind: Word, name: Word, min: u32, max: u32 },
    Not { kind: Word, name: Word },
    Seq(Vec<Shape>),
    And(Vec<Shape>),
    Or(Vec<Shape>),
}

impl Shape {
    fn collect_types<'a>(&'a self, types: &mut Vec<&'a Word>) {
        match &self.form {
            ShapeForm::Events { kind, .. } | ShapeForm::Not { kind, .. } => types.push(kind),
            ShapeForm::Seq(parts) | ShapeForm::And(parts) | ShapeForm::Or(parts) => {
                parts.iter().for_each(|part| part.collect_types(types));
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Emit {
    pub(crate) record: Record,
    pub(crate) key: Vec<Expr>,
}

/// `Type(attribute: value, …)`
#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) kind: Word,
    pub(crate) values: Vec<(Word, Expr)>,
}

/// What a rule does to a context.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    Plain(Action),
    Switch,
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub(crate) form: Form,
    pub(crate) place: Place,
    /// How many levels lie below it.
    pub(super) height: usize,
}

#[derive(Debug)]
pub(crate) enum Form {
    Literal(Value),
    Name(Word),
    Field(Word, Word),
    /// Brackets, which keep an `and` from being outermost.
    Group(Box<Expr>),
    /// An operator or a relation.
    Operation(Word, Vec<Expr>),
    Call(Word, Vec<Expr>),
    Survey(Box<Survey>),
}

impl Form {
    pub(super) fn children(&self) -> Vec<&Expr> {
        match self {
            Self::Literal(_) | Self::Name(_) | Self::Field(..) => Vec::new(),
            Self::Group(inner) => vec![inner],
            Self::Operation(_, args) | Self::Call(_, args) => args.iter().collect(),
            Self::Survey(survey) => {
                let mut children = vec![&survey.value];
                match &survey.neighbourhood {
                    Neighbourhood::Global => {}
                    Neighbourhood::Local(area) | Neighbourhood::Zonal(area) => children.push(area),
                    Neighbourhood::Focal { reach, area } => children.extend([reach, area]),
                }
                children.extend(&survey.filter);
                children
            }
        }
    }
}

impl Expr {
    fn collect_types<'a>(&'a self, types: &mut Vec<&'a Word>) {
        if let Form::Survey(survey) = &self.form {
            types.push(&survey.kind);
        }
        self.form.children().into_iter().for_each(|child| child.collect_types(types));
    }
}

#[derive(Debug)]
pub(crate) struct Survey {
    pub(crate) aggregate: Word,
    pub(crate) value: Expr,
    pub(crate) kind: Word,
    pub(crate) name: Word,
    pub(crate) within: Span,
    pub(crate) neighbourhood: Neighbourhood,
    pub(crate) filter: Option<Expr>,
}

#[derive(Debug)]
pub(crate) enum Neighbourhood {
    Global,
    Local(Expr),
    Focal { reach: Expr, area: Expr },
    Zonal(Expr),
}

#[derive(Debug)]
pub(crate) struct Case {
    pub(crate) name: Word,
    /// Each with its line.
    pub(crate) steps: Vec<(usize, Step)>,
}

#[derive(Debug)]
pub(crate) enum Step {
    Push { at: Expr, record: Record, probability: Option<f64> },
    Retract { at: Expr, kind: Word, id: Name },
    Wait(Expr),
    ExpectDerived { revision: Revision, record: Record, probability: Option<f64> },
    ExpectContext { context: Word, holds: bool },
    ExpectNo(Word),
    ExpectNothing,
}
