//! The grammar of expressions: one function for each level of precedence, from the loosest to the tightest.

use super::ast::{Condition, Expr, Form, Neighbourhood, Survey, Word};
use super::lexer::Kind;
use super::parser::{Parsed, Parser, too_deep};
use super::{MAX_DEPTH, Place};
use crate::value::Function;

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];
/// How many parts one run of `and` or `or` may have; each part of a `where` is work for every event.
const MAX_PARTS: usize = 1000;

type Level<'a> = fn(&mut Parser<'a>) -> Parsed<Expr>;

impl<'a> Parser<'a> {
    /// An expression, split at each outermost `and`.
    pub(super) fn conditions(&mut self) -> Parsed<Vec<Condition>> {
        let mut conditions = Vec::new();
        let mut pending = vec![self.expr()?];
        while let Some(expr) = pending.pop() {
            match expr.form {
                Form::Operation(operator, parts) if operator.text == "and" => {
                    pending.extend(parts.into_iter().rev());
                }
                _ => conditions.push(Condition { text: self.folded(expr.place), expr }),
            }
        }
        Ok(conditions)
    }

    pub(super) fn expr(&mut self) -> Parsed<Expr> {
        self.associative("or", |parser| parser.associative("and", Self::negation))
    }

    fn negation(&mut self) -> Parsed<Expr> {
        self.prefixed("not", Self::negation, Self::comparison)
    }

    fn comparison(&mut self) -> Parsed<Expr> {
        let left = self.sum()?;
        if !self.at_relation() {
            return Ok(left);
        }
        let relation = self.take();
        let reach = (relation.text == "near").then(|| self.bracketed()).transpose()?;
        let right = self.sum()?;
        if self.at_relation() {
            let mistake = self.peek().place.mistake("comparisons do not chain");
            return Err(mistake.remedy("write `a < b and b < c`"));
        }
        let place = self.since(left.place);
        node(Form::Operation(relation, [left, right].into_iter().chain(reach).collect()), place)
    }

    fn at_relation(&self) -> bool {
        let text = self.peek().text;
        text == "near" || COMPARISONS.contains(&text) || Function::RELATIONS.contains(&text)
    }

    pub(super) fn sum(&mut self) -> Parsed<Expr> {
        self.leftward(&["+", "-"], Self::product)
    }

    fn product(&mut self) -> Parsed<Expr> {
        self.leftward(&["*", "/"], |parser| parser.leftward(&["+-"], Self::signed))
    }

    fn signed(&mut self) -> Parsed<Expr> {
        self.prefixed("-", Self::signed, Self::atom)
    }

    fn atom(&mut self) -> Parsed<Expr> {
        let start = self.peek().place;
        let form = match &self.peek().kind {
            Kind::Literal(value) => {
                let literal = Form::Literal(value.clone());
                self.take();
                literal
            }
            Kind::Word => self.named()?,
            _ if self.at("(") => Form::Group(Box::new(self.bracketed()?)),
            _ => return Err(self.expected("a value, such as `3`, `\"text\"` or `r.level`", &[])),
        };
        node(form, self.since(start))
    }

    fn named(&mut self) -> Parsed<Form> {
        let name = self.take();
        if self.eat(".") {
            Ok(Form::Field(name, self.name("an attribute")?))
        } else if self.eat("(") {
            self.nested(|parser| parser.call(name))
        } else {
            Ok(Form::Name(name))
        }
    }

    /// What follows a function's opening bracket.
    fn call(&mut self, name: Word) -> Parsed<Form> {
        if self.eat(")") {
            return Ok(Form::Call(name, Vec::new()));
        }
        let first = self.expr()?;
        if self.eat("of") {
            return self.survey(name, first);
        }
        if !self.eat(",") && !self.at(")") {
            return Err(self.expected("`,` or `)`", &[]));
        }
        let mut args = self.list(")", Self::expr)?;
        args.insert(0, first);
        Ok(Form::Call(name, args))
    }

    fn survey(&mut self, aggregate: Word, value: Expr) -> Parsed<Form> {
        let (kind, name) = (self.name("a type")?, self.variable()?);
        if !self.eat("within") {
            return Err(self.expected("how far back it looks, as in `within 10min`", &["within"]));
        }
        let (within, neighbourhood) = (self.positive_span()?, self.neighbourhood()?);
        let filter = self.after("where", Self::expr)?;
        self.expect(")")?;
        Ok(Form::Survey(Box::new(Survey { aggregate, value, kind, name, within, neighbourhood, filter })))
    }

    fn neighbourhood(&mut self) -> Parsed<Neighbourhood> {
        Ok(if self.eat("at") {
            Neighbourhood::Local(self.sum()?)
        } else if self.eat("near") {
            Neighbourhood::Focal { reach: self.bracketed()?, area: self.sum()? }
        } else if self.eat("in") {
            self.expect("zone")?;
            self.expect("of")?;
            Neighbourhood::Zonal(self.sum()?)
        } else {
            Neighbourhood::Global
        })
    }

    fn bracketed(&mut self) -> Parsed<Expr> {
        self.expect("(")?;
        let inner = self.nested(Self::expr)?;
        self.expect(")")?;
        Ok(inner)
    }

    fn prefixed(&mut self, operator: &str, operand: Level<'a>, otherwise: Level<'a>) -> Parsed<Expr> {
        let Some(operator) = self.eat_any(&[operator]) else { return otherwise(self) };
        let operand = self.nested(operand)?;
        let place = operator.place.to(operand.place);
        node(Form::Operation(operator, vec![operand]), place)
    }

    fn leftward(&mut self, operators: &[&str], operand: Level<'a>) -> Parsed<Expr> {
        let mut left = operand(self)?;
        while let Some(operator) = self.eat_any(operators) {
            left = binary(operator, left, operand(self)?)?;
        }
        Ok(left)
    }

    /// A run whose grouping does not matter. Joining it pair by pair keeps even a long one shallow.
    fn associative(&mut self, operator: &str, operand: Level<'a>) -> Parsed<Expr> {
        let mut first = operand(self)?;
        let mut rest = Vec::new();
        while let Some(operator) = self.eat_any(&[operator]) {
            if rest.len() + 1 == MAX_PARTS {
                let mistake =
                    operator.place.mistake(format!("`{operator}` joins more than {MAX_PARTS} parts"));
                return Err(mistake.remedy("split the rule"));
            }
            rest.push((operator, operand(self)?));
        }
        while !rest.is_empty() {
            let mut links = std::mem::take(&mut rest).into_iter();
            if let Some((operator, right)) = links.next() {
                first = binary(operator, first, right)?;
            }
            while let Some((link, left)) = links.next() {
                let pair = match links.next() {
                    Some((operator, right)) => binary(operator, left, right)?,
                    None => left,
                };
                rest.push((link, pair));
            }
        }
        Ok(first)
    }
}

fn binary(operator: Word, left: Expr, right: Expr) -> Parsed<Expr> {
    let place = left.place.to(right.place);
    node(Form::Operation(operator, vec![left, right]), place)
}

/// Every expression is made here, so none is too deep, even if it grew in a loop.
fn node(form: Form, place: Place) -> Parsed<Expr> {
    let height = form.children().iter().map(|child| child.height + 1).max().unwrap_or(0);
    if height > MAX_DEPTH { Err(too_deep(place)) } else { Ok(Expr { form, place, height }) }
}
