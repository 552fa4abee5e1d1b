//! The grammar of a rule: its head, pattern, clauses and actions.

use super::ast::{Change, Clauses, Emit, Record, Rule, Shape, ShapeForm, Word};
use super::declaration::once;
use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use crate::Value;
use crate::plan::{Action, Selection, Window};

const CLAUSES: [&str; 8] = ["per", "within", "in", "select", "longest", "reuse", "consume", "where"];
const ACTIONS: [&str; 6] = ["emit", "start", "end", "switch", "raise", "lower"];
/// Clauses of which a rule has one or the other.
const RIVALS: [[&str; 2]; 2] = [["within", "in"], ["reuse", "consume"]];

const SELECTIONS: [(&str, Selection); 4] = [
    ("next", Selection::Next),
    ("any", Selection::Any),
    ("strict", Selection::Strict),
    ("contiguous", Selection::Contiguous),
];
const CHANGES: [(&str, Change); 5] = [
    ("start", Change::Plain(Action::Start)),
    ("end", Change::Plain(Action::End)),
    ("raise", Change::Plain(Action::Raise)),
    ("lower", Change::Plain(Action::Lower)),
    ("switch", Change::Switch),
];

impl Parser<'_> {
    pub(super) fn rule(&mut self) -> Parsed<Rule> {
        const HEAD: [&str; 3] = ["confidence", "floor", "in"];
        let name = self.name("the rule")?;
        let (mut confidence, mut floor, mut contexts) = (None, None, Vec::new());
        let mut seen = Vec::new();
        while !self.eat("{") {
            let keyword = self.eat_any(&HEAD);
            let keyword =
                keyword.ok_or_else(|| self.expected("`confidence`, `floor`, `in context` or `{`", &HEAD))?;
            once(&mut seen, &keyword)?;
            match keyword.text.as_str() {
                "confidence" => confidence = Some(self.probability()?),
                "floor" => floor = Some(self.probability()?),
                _ => {
                    self.expect("context")?;
                    contexts = self.separated("or", |parser| parser.name("a context"))?;
                }
            }
        }
        self.expect("match")?;
        let (shape, clauses) = (self.shape()?, self.clauses()?);
        let mut rule =
            Rule { name, confidence, floor, contexts, shape, clauses, emit: None, changes: Vec::new() };
        while !self.eat("}") {
            self.action(&mut rule)?;
        }
        Ok(rule)
    }

    fn shape(&mut self) -> Parsed<Shape> {
        let start = self.peek().place;
        let form = if self.second().text == "(" {
            let forms: [(_, fn(_) -> _); 3] =
                [("seq", ShapeForm::Seq), ("and", ShapeForm::And), ("or", ShapeForm::Or)];
            let form = self.choose(&forms).ok_or_else(|| {
                self.expected(
                    "`seq(…)`, `and(…)`, `or(…)`, or a type and a variable, as in `Reading r`",
                    &["seq"],
                )
            })?;
            self.expect("(")?;
            form(self.nested(|parser| parser.list(")", Self::shape))?)
        } else if self.eat("not") {
            let kind = self.name("a type")?;
            if self.repetition()? != (1, 1) {
                let mistake =
                    self.since(start).mistake("`not` forbids every such event, and takes no number");
                return Err(mistake.remedy(format!("write `not {kind}` and a variable")));
            }
            ShapeForm::Not { kind, name: self.variable()? }
        } else {
            let kind = self.name("a type")?;
            let (min, max) = self.repetition()?;
            ShapeForm::Events { kind, name: self.variable()?, min, max }
        };
        Ok(Shape { form, place: self.since(start) })
    }

    pub(super) fn variable(&mut self) -> Parsed<Word> {
        const WANTED: &str = "a variable for these events, as in `Reading r`";
        // Taking a keyword for the variable would move the fault to where it makes no sense.
        if ["per", "within", "where", "emit"].contains(&self.peek().text) {
            return Err(self.expected(&format!("the name of {WANTED}"), &[]));
        }
        self.name(WANTED)
    }

    fn repetition(&mut self) -> Parsed<(u32, u32)> {
        if !self.eat("{") {
            let bounds = self.choose(&[("+", (1, u32::MAX)), ("*", (0, u32::MAX)), ("?", (0, 1))]);
            return Ok(bounds.unwrap_or((1, 1)));
        }
        let min = self.count(u32::from(self.second().text != ","))?;
        let max = match self.eat(",") {
            false => min,
            true if self.at("}") => u32::MAX,
            true => self.count(min.max(1))?,
        };
        self.expect("}")?;
        Ok((min, max))
    }

    fn clauses(&mut self) -> Parsed<Clauses> {
        let mut clauses = Clauses::default();
        let mut seen = Vec::new();
        while let Some(keyword) = self.eat_any(&CLAUSES) {
            once(&mut seen, &keyword)?;
            let is_seen = |clause: &&str| seen.iter().any(|word| word.text == *clause);
            if let Some([one, other]) = RIVALS.iter().find(|rivals| rivals.iter().all(is_seen)) {
                let mistake = keyword.place.mistake(format!("`{one}` and `{other}` exclude each other"));
                return Err(mistake.remedy("remove one"));
            }
            match keyword.text.as_str() {
                "per" => clauses.per = self.per()?,
                "within" | "in" => clauses.window = Some((self.window(&keyword)?, self.since(keyword.place))),
                "select" => clauses.selection = Some((self.selection()?, self.since(keyword.place))),
                "longest" => clauses.longest = true,
                "consume" => clauses.uses = Some(1),
                "reuse" => clauses.uses = self.uses()?,
                _ => clauses.conditions = self.conditions()?,
            }
        }
        Ok(clauses)
    }

    fn window(&mut self, keyword: &Word) -> Parsed<Window> {
        let tumbling = keyword.text == "in";
        if tumbling {
            self.expect("windows")?;
            self.expect("of")?;
        }
        if matches!(self.peek().kind, Kind::Literal(Value::Int(_))) {
            let count = self.count(1)?;
            if !self.eat("events") {
                let wanted = format!("`{count} events`, or a unit with no space, as in {count}min");
                return Err(self.expected(&wanted, &["events"]));
            }
            return Ok(Window {
                time: self.after("and", Self::positive_span)?,
                count: Some(count),
                tumbling,
            });
        }
        let time = self.positive_span()?;
        if self.at("and") {
            return Err(self.expected("the count first, as in `10 events and 3h`", &[]));
        }
        Ok(Window { time: Some(time), count: None, tumbling })
    }

    fn selection(&mut self) -> Parsed<Selection> {
        self.choose(&SELECTIONS).ok_or_else(|| {
            self.expected("`next`, `any`, `strict` or `contiguous`", &SELECTIONS.map(|(word, _)| word))
        })
    }

    fn uses(&mut self) -> Parsed<Option<u32>> {
        if !matches!(self.peek().kind, Kind::Literal(_)) {
            return Ok(None);
        }
        let uses = self.count(1)?;
        self.expect("times")?;
        Ok(Some(uses))
    }

    fn action(&mut self, rule: &mut Rule) -> Parsed<()> {
        let place = self.peek().place;
        if self.eat("emit") {
            if rule.emit.is_some() {
                return Err(place.mistake("a rule emits at most one event").remedy("write a second rule"));
            }
            let record = self.record()?;
            let key = self.after("key", |parser| parser.separated(",", Self::expr))?;
            rule.emit = Some(Emit { record, key: key.unwrap_or_default() });
        } else if let Some(change) = self.choose(&CHANGES) {
            if matches!(change, Change::Switch) {
                self.expect("to")?;
            }
            rule.changes.push((change, self.name("a context")?));
        } else if CLAUSES.contains(&self.peek().text) {
            return Err(self.expected("it before the rule's actions", &[]));
        } else {
            let words = [&CLAUSES, ACTIONS.as_slice(), &["key"], crate::value::Function::RELATIONS].concat();
            return Err(self.expected("a clause such as `where`, an action such as `emit`, or `}`", &words));
        }
        Ok(())
    }

    pub(super) fn record(&mut self) -> Parsed<Record> {
        let kind = self.name("a type")?;
        self.expect("(")?;
        let values = self.list(")", |parser| {
            let attribute = parser.name("an attribute")?;
            parser.expect(":")?;
            Ok((attribute, parser.expr()?))
        })?;
        let mut seen = Vec::new();
        values.iter().try_for_each(|(attribute, _)| once(&mut seen, attribute))?;
        Ok(Record { kind, values })
    }
}
