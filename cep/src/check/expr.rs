//! Expressions: their names, their types, and which variables they may speak of where.

use std::collections::BTreeSet;

use roundtable_ontology::Timestamp;

use super::shape::{Binding, Role};
use super::{Checked, Names};
use crate::Value;
use crate::plan::{Expr, Var};
use crate::syntax::Place;
use crate::syntax::ast::{self, Form, Word};
use crate::value::{Aggregate, Atlas, Function, Type};

/// A condition is checked for every combination of its repeated variables' events, so each multiplies its cost.
const MAX_REPEATED: usize = 3;

pub(super) struct Typed {
    pub(super) expr: Expr,
    pub(super) kind: Type,
    pub(super) place: Place,
}

impl Typed {
    /// Applies a function by its spelling, and does so now if the arguments are constant.
    pub(super) fn call(name: &str, args: Vec<Self>, place: Place, atlas: &Atlas) -> Checked<Self> {
        let kinds: Vec<_> = args.iter().map(|arg| arg.kind).collect();
        let (function, kind) = Function::resolve(name, &kinds).map_err(|cause| place.mistake(cause))?;
        let constants: Option<Vec<_>> = args.iter().map(|arg| arg.constant().cloned()).collect();
        let expr = match constants.map(|values| function.apply(&values, atlas)) {
            Some(Value::Missing) if matches!(name, "point" | "circle" | "box") => {
                let remedy = "give degrees, latitude before longitude, and south-west before north-east";
                return Err(place.mistake("this is no place on Earth").remedy(remedy));
            }
            Some(value) => Expr::Constant(value),
            None => Expr::Call(function, args.into_iter().map(|arg| arg.expr).collect()),
        };
        Ok(Self { expr, kind, place })
    }

    pub(super) fn constant(&self) -> Option<&Value> {
        if let Expr::Constant(value) = &self.expr { Some(value) } else { None }
    }

    /// The expression, as exactly this type. Only an int can become something else.
    pub(super) fn into_type(self, wanted: Type, atlas: &Atlas) -> Checked<Expr> {
        let Self { kind, place, .. } = self;
        let remedy = match (kind, wanted) {
            _ if kind == wanted => return Ok(self.expr),
            (Type::Int, Type::Real) => return Ok(Self::call("real", vec![self], place, atlas)?.expr),
            (_, Type::Bool) => "compare it with something",
            (Type::Text, Type::Label) => "write a label without quotes",
            (_, Type::Text) => "put a text in double quotes",
            (_, Type::Duration) => "write a duration with its unit, as in 5min",
            (_, Type::Distance) => "write a distance with its unit, as in 500m",
            (Type::Duration, Type::Time) => "write `epoch +` before it",
            _ => "give a value of that type",
        };
        Err(place.mistake(format!("this is of type {kind}, where {wanted} is needed")).remedy(remedy))
    }
}

/// What an expression stands inside of.
#[derive(Clone, Copy, Default)]
pub(super) struct Site<'a> {
    pub(super) in_aggregate: bool,
    pub(super) survey: Option<Binding<'a>>,
}

/// One use of a variable.
#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub(super) var: Var,
    pub(super) role: Role,
    pub(super) place: Place,
}

/// The checker of one rule's expressions.
pub(super) struct Scope<'a> {
    pub(super) names: &'a Names<'a>,
    pub(super) bindings: &'a [Binding<'a>],
    /// How many surveys have been given a variable.
    pub(super) surveys: usize,
    /// The variables that the current expression names outside aggregates.
    pub(super) mentions: Vec<Mention>,
    /// A part of the current expression that can be read only when the match is reported.
    pub(super) deferred: Option<Place>,
    /// The contexts that `holds` asks about.
    held: Vec<Word>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(names: &'a Names<'a>, bindings: &'a [Binding<'a>]) -> Self {
        Self { names, bindings, surveys: 0, mentions: Vec::new(), deferred: None, held: Vec::new() }
    }

    pub(super) fn into_held(self) -> Vec<Word> {
        self.held
    }

    /// One part of `where`.
    pub(super) fn condition(&mut self, written: &ast::Expr) -> Checked<Expr> {
        let expr = self.outermost(written)?.into_type(Type::Bool, self.names.atlas)?;
        self.limit_repeated()?;
        let mut negated = self.mentions.iter().filter(|mention| mention.role == Role::Negated);
        let Some(first) = negated.next() else { return Ok(expr) };
        if let Some(second) = negated.find(|other| other.var != first.var) {
            let mistake = second.place.mistake("this condition names two negated variables");
            return Err(mistake.remedy("give each its own condition, joined by `and`"));
        }
        match self.deferred {
            Some(place) => Err(place
                .mistake(
                    "this is read when the match is reported, too late to say which events are forbidden",
                )
                .remedy("put it in a condition of its own, joined by `and`")),
            None => Ok(expr),
        }
    }

    fn limit_repeated(&self) -> Checked<()> {
        let mut seen = BTreeSet::new();
        let mut repeated =
            self.mentions.iter().filter(|mention| mention.role == Role::Repeated && seen.insert(mention.var));
        let Some(excess) = repeated.nth(MAX_REPEATED) else { return Ok(()) };
        let cause = format!(
            "this condition names more than {MAX_REPEATED} repeated variables, \
             and would be checked for every combination of their events"
        );
        Err(excess
            .place
            .mistake(cause)
            .remedy("split it at `and`, or use aggregates, such as `min` and `max`"))
    }

    /// An expression that has one value for the whole match.
    pub(super) fn single(&mut self, written: &ast::Expr) -> Checked<Typed> {
        let typed = self.outermost(written)?;
        for Mention { role, place, .. } in &self.mentions {
            let (cause, remedy) = match role {
                Role::Single | Role::Surveyed => continue,
                Role::Repeated => {
                    ("this variable has many events", "use an aggregate, such as `last` or `avg`")
                }
                Role::Negated => ("this variable is negated, so it has no event", "name it only in `where`"),
            };
            return Err(place.mistake(cause).remedy(remedy));
        }
        Ok(typed)
    }

    fn outermost(&mut self, written: &ast::Expr) -> Checked<Typed> {
        self.mentions.clear();
        self.deferred = None;
        self.lower(written, Site::default())
    }

    pub(super) fn lower(&mut self, written: &ast::Expr, site: Site) -> Checked<Typed> {
        let place = written.place;
        match &written.form {
            Form::Literal(value) => constant(value.clone(), place),
            Form::Name(name) => constant(self.named(name, site)?, place),
            Form::Field(variable, attribute) => {
                let binding = self.mention(variable, site)?;
                let (field, kind) = self.names.types.field(binding.kind, attribute)?;
                Ok(Typed { expr: Expr::Field(binding.var, field), kind, place })
            }
            Form::Group(inner) => self.lower(inner, site),
            Form::Operation(operator, args) => self.apply(operator, args, place, site),
            Form::Call(name, args) => self.call(name, args, place, site),
            Form::Survey(survey) => self.survey(survey, place, site),
        }
    }

    /// The value of a name that stands alone.
    fn named(&self, name: &Word, site: Site) -> Checked<Value> {
        if self.binding(name, site).is_some() {
            let mistake = name.place.mistake(format!("`{name}` is an event, not a value"));
            return Err(mistake.remedy(format!("name an attribute, as in `{name}.time`")));
        }
        let labels = &self.names.atlas.labels;
        match name.text.as_str() {
            "epoch" => Ok(Timestamp::from_millis(0).into()),
            "true" => Ok(true.into()),
            "false" => Ok(false.into()),
            text => labels.id(text).map(Value::Label).map_err(|_| {
                let mistake = name.place.mistake(format!("there is no variable or label `{name}`"));
                let types = &self.names.types;
                match self.visible(site).find(|owner| types[owner.kind].slot(text).is_some()) {
                    Some(owner) => mistake.remedy(format!("did you mean `{}.{name}`?", owner.name)),
                    None => {
                        let variables = self.visible(site).map(|binding| binding.name.text.as_str());
                        let labels = labels.ids().map(|label| labels.name(label).as_str());
                        let known = variables.chain(labels).chain(["epoch", "true", "false"]);
                        mistake.remedy("if it is a text, put it in double quotes").suggest(text, known)
                    }
                }
            }),
        }
    }

    fn call(&mut self, name: &Word, args: &[ast::Expr], place: Place, site: Site) -> Checked<Typed> {
        match name.text.as_str() {
            "holds" => self.holds(args, place),
            "previous" => self.previous(args, place, site),
            text => match Aggregate::named(text) {
                Some(aggregate) => self.aggregate(aggregate, args, place, site),
                None if Function::CALLS.contains(&text) => self.apply(name, args, place, site),
                None if Function::RELATIONS.contains(&text) || text == "near" => {
                    let mistake = name.place.mistake(format!("`{name}` is not a function"));
                    Err(mistake.remedy("write it between its two sides"))
                }
                None => {
                    let known = [Function::CALLS, Aggregate::NAMES, &["holds", "previous"]].concat();
                    let mistake = name.place.mistake(format!("there is no function `{name}`"));
                    Err(mistake.remedy(format!("use one of {}", known.join(", "))).suggest(text, known))
                }
            },
        }
    }

    fn apply(&mut self, name: &Word, args: &[ast::Expr], place: Place, site: Site) -> Checked<Typed> {
        let args = args.iter().map(|arg| self.lower(arg, site)).collect::<Checked<_>>()?;
        Typed::call(&name.text, args, place, self.names.atlas)
    }

    fn holds(&mut self, args: &[ast::Expr], place: Place) -> Checked<Typed> {
        let [ast::Expr { form: Form::Name(name), .. }] = args else {
            return Err(place
                .mistake("`holds` takes one context")
                .remedy("write its name, as in `holds(Flooded)`"));
        };
        let context = self.names.contexts.find(name)?;
        self.held.push(name.clone());
        self.deferred = Some(place);
        Ok(Typed { expr: Expr::Holds(context), kind: Type::Bool, place })
    }

    fn previous(&mut self, args: &[ast::Expr], place: Place, site: Site) -> Checked<Typed> {
        let [ast::Expr { form: Form::Field(variable, attribute), .. }] = args else {
            return Err(place
                .mistake("`previous` takes one attribute")
                .remedy("write it as `previous(r.level)`"));
        };
        if site.in_aggregate || site.survey.is_some() {
            let mistake = place.mistake("`previous` has no meaning in an aggregate");
            return Err(mistake.remedy("use it in a condition of its own"));
        }
        let binding = self.mention(variable, site)?;
        if binding.role != Role::Repeated {
            let mistake =
                variable.place.mistake(format!("`{variable}` is not repeated, so none is previous"));
            return Err(mistake.remedy("use it on a variable such as `Reading+ r`"));
        }
        let (field, kind) = self.names.types.field(binding.kind, attribute)?;
        Ok(Typed { expr: Expr::Previous(binding.var, field), kind, place })
    }

    /// Looks up a variable, and notes its use.
    pub(super) fn mention<'s>(&mut self, name: &Word, site: Site<'s>) -> Checked<Binding<'s>>
    where
        'a: 's,
    {
        let binding = self.binding(name, site).ok_or_else(|| {
            let known: Vec<_> = self.visible(site).map(|binding| binding.name.text.as_str()).collect();
            let remedy = if known.is_empty() {
                "give a constant".into()
            } else {
                format!("use {}", known.join(" or "))
            };
            name.place
                .mistake(format!("there is no variable `{name}`"))
                .remedy(remedy)
                .suggest(&name.text, known)
        })?;
        self.mentions.push(Mention { var: binding.var, role: binding.role, place: name.place });
        Ok(binding)
    }

    pub(super) fn binding<'s>(&self, name: &Word, site: Site<'s>) -> Option<Binding<'s>>
    where
        'a: 's,
    {
        self.visible(site).find(|binding| binding.name.text == name.text)
    }

    fn visible<'s>(&self, site: Site<'s>) -> impl Iterator<Item = Binding<'s>> + use<'s>
    where
        'a: 's,
    {
        let bindings: &'s [Binding<'s>] = self.bindings;
        bindings.iter().copied().chain(site.survey)
    }
}

fn constant(value: Value, place: Place) -> Checked<Typed> {
    let kind = value.kind().ok_or_else(|| place.mistake("this has no value"))?;
    Ok(Typed { expr: Expr::Constant(value), kind, place })
}
