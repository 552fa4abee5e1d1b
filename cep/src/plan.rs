//! Rules as the checker leaves them: every name resolved, every type known, every bound in place.

use roundtable_ontology::{Name, Span, Timestamp};

use crate::event::{Event, EventType, TypeId};
use crate::syntax::Place;
use crate::value::{Aggregate, Function, Value};

/// The key of an emitted event is remembered for its rule's window, and for at least this long.
pub(crate) const KEY_MEMORY: Span = Span::days(1);

/// A variable of one rule. The pattern's are numbered in the order in which they are written, then the surveys'.
pub(crate) type Var = u8;
/// A set of variables, one bit each.
pub(crate) type Vars = u32;
/// A position in [`Plan::contexts`].
pub(crate) type ContextId = usize;

#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// The names of the sources, to which places refer.
    pub(crate) files: Vec<String>,
    pub(crate) types: Vec<EventType>,
    /// Parents come before their children.
    pub(crate) contexts: Vec<Context>,
    /// A rule comes after all rules whose events it matches or surveys, and otherwise as written.
    pub(crate) rules: Vec<Rule>,
    pub(crate) lateness: Span,
    /// Whether a window only counts events. At the end of the input it closes at the last time stamp of any rule, so
    /// this holds for a plan with only some of the rules too.
    pub(crate) ends_by_count: bool,
    pub(crate) cases: Vec<Case>,
}

#[derive(Clone, Debug)]
pub(crate) struct Context {
    pub(crate) name: Name,
    pub(crate) place: Place,
    /// The attributes of its key; a nested context has its parent's.
    pub(crate) per: Vec<Name>,
    pub(crate) parent: Option<ContextId>,
    pub(crate) initially: bool,
    /// For a state, the probabilities above which it starts and below which it ends. States do not nest.
    pub(crate) thresholds: Option<(f64, f64)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) name: Name,
    pub(crate) place: Place,
    /// The types that it matches or surveys, each once.
    pub(crate) reads: Vec<Name>,
    pub(crate) confidence: f64,
    pub(crate) floor: f64,
    /// It runs while any of these holds, or always if there are none. All have the same `per`.
    pub(crate) contexts: Vec<ContextId>,
    pub(crate) pattern: Pattern,
    pub(crate) emit: Option<Emit>,
    /// In the order written. `switch to` is an `End` for each of the rule's contexts, then a `Start`.
    pub(crate) actions: Vec<(Action, ContextId)>,
}

/// All that decides which matches there are. Rules with equal patterns can share a matcher.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pattern {
    pub(crate) shape: Shape,
    /// The pattern's variables, negated ones too.
    pub(crate) variables: Vec<Variable>,
    /// Includes the `per` of every context that the rule is in, changes or reads.
    pub(crate) per: Vec<Name>,
    pub(crate) window: Window,
    pub(crate) selection: Selection,
    pub(crate) longest: bool,
    /// In how many matches an event may be; `None` for any number.
    pub(crate) uses: Option<u32>,
    /// `where`, split at each outermost `and`.
    pub(crate) conditions: Vec<Condition>,
}

/// No shape can be matched by no events at all, and every branch of an `Or` has a variable that is not negated.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    Events(Var),
    Not(Var),
    Seq(Vec<Shape>),
    And(Vec<Shape>),
    Or(Vec<Shape>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Variable {
    pub(crate) name: Name,
    pub(crate) kind: TypeId,
    /// How many events it takes: `max` is at least 1, and `u32::MAX` for no limit. A negated one has 0 and 1.
    pub(crate) min: u32,
    pub(crate) max: u32,
}

/// Both limits are above zero. Neither is set only for a pattern whose every match is one event.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Window {
    pub(crate) time: Option<Span>,
    pub(crate) count: Option<u32>,
    /// Whether the count, or without one the time, is cut into back-to-back windows.
    pub(crate) tumbling: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Selection {
    Strict,
    Contiguous,
    Next,
    Any,
}

/// One part of `where`. It names at most one negated variable, and never in an aggregate or `previous`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Condition {
    pub(crate) expr: Expr,
    /// As written, on one line.
    pub(crate) text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expr {
    Constant(Value),
    Field(Var, Field),
    /// The field in the repeated variable's event before the current one.
    Previous(Var, Field),
    /// An operator, a relation or a function.
    Call(Function, Vec<Expr>),
    /// Pools the expressions' values, each over all events of its variable, in the order of the events.
    Aggregate(Aggregate, Vec<(Var, Expr)>),
    Survey(Box<Survey>),
    Holds(ContextId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field {
    /// A position in the event's values.
    Attribute(usize),
    Time,
    Probability,
}

/// An aggregate over all recent events of one type. Surveys do not nest.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Survey {
    pub(crate) aggregate: Aggregate,
    pub(crate) var: Var,
    pub(crate) kind: TypeId,
    pub(crate) within: Span,
    pub(crate) value: Expr,
    /// The neighbourhood and the survey's own `where`, as one condition.
    pub(crate) filter: Option<Expr>,
}

/// No expression in it names a negated variable, or a repeated one outside an aggregate.
#[derive(Clone, Debug)]
pub(crate) struct Emit {
    pub(crate) kind: TypeId,
    /// One for each of the type's attributes, of exactly its type; a missing constant where the rule gives none.
    pub(crate) values: Vec<Expr>,
    /// Each an `int`, a `text` or a `label`. Empty if there is no key.
    pub(crate) key: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    Start,
    End,
    Raise,
    Lower,
}

/// A test that is written beside the rules.
#[derive(Debug)]
pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) file: String,
    /// Each with its line.
    pub(crate) steps: Vec<(usize, Step)>,
}

#[derive(Debug)]
pub(crate) enum Step {
    Push(Event),
    Retract { kind: TypeId, id: Name, at: Timestamp },
    Wait(Timestamp),
    Expect(Expectation),
}

#[derive(Debug)]
pub(crate) enum Expectation {
    Derived { kind: TypeId, revision: crate::Revision, values: Vec<(usize, Value)>, probability: Option<f64> },
    Context { context: ContextId, holds: bool },
    No(TypeId),
    Nothing,
}
