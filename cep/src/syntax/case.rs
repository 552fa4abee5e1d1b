//! The grammar of a `test` block.

use super::ast::{Case, Step};
use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use crate::Revision;

const STEPS: [&str; 2] = ["at", "expect"];

impl Parser<'_> {
    pub(super) fn case(&mut self) -> Parsed<Case> {
        let name = self.text("what the test shows, in double quotes")?;
        self.expect("{")?;
        let mut steps = Vec::new();
        while !self.eat("}") {
            let keyword =
                self.eat_any(&STEPS).ok_or_else(|| self.expected("`at`, `expect` or `}`", &STEPS))?;
            let step = if keyword.text == "at" { self.input()? } else { self.expectation()? };
            steps.push((keyword.place.line, step));
        }
        Ok(Case { name, steps })
    }

    fn input(&mut self) -> Parsed<Step> {
        let at = self.sum()?;
        Ok(if self.eat("retract") {
            let kind = self.name("a type")?;
            Step::Retract { at, kind, id: self.text("the event's id, in double quotes")?.text }
        } else if matches!(self.peek().kind, Kind::Word) && !STEPS.contains(&self.peek().text) {
            Step::Push {
                at,
                record: self.record()?,
                probability: self.after("probability", Self::probability)?,
            }
        } else {
            Step::Wait(at)
        })
    }

    fn expectation(&mut self) -> Parsed<Step> {
        Ok(if self.eat("nothing") {
            Step::ExpectNothing
        } else if self.eat("no") {
            Step::ExpectNo(self.name("a type")?)
        } else if let Some(holds) = self.choose(&[("started", true), ("ended", false)]) {
            Step::ExpectContext { context: self.name("a context")?, holds }
        } else {
            let revision = self.choose(&[("updated", Revision::Updated), ("retracted", Revision::Retracted)]);
            Step::ExpectDerived {
                revision: revision.unwrap_or(Revision::New),
                record: self.record()?,
                probability: self.after("probability", Self::probability)?,
            }
        })
    }
}
