//! The top level of a file, and how the parser finds its feet after a fault.

use super::Mistake;
use super::ast::{Attribute, Context, Declarations, Event, Word};
use super::lexer::Kind;
use super::parser::{Parsed, Parser};

/// The probabilities above which a state starts and below which it ends, unless it says otherwise.
const THRESHOLDS: (f64, f64) = (0.8, 0.3);

const NAMED: [&str; 5] = ["event", "rule", "context", "state", "test"];
const SETTINGS: [&str; 2] = ["lateness", "floor"];

impl Parser<'_> {
    pub(super) fn declarations(mut self, all: &mut Declarations) -> Vec<Mistake> {
        let first_rule = all.rules.len();
        let mut floor = None;
        let mut mistakes = Vec::new();
        while !self.at_end() {
            let start = self.next;
            if let Err(mistake) = self.declaration(all, &mut floor) {
                mistakes.push(mistake);
                self.skip_declaration(start, all);
            }
        }
        for rule in &mut all.rules[first_rule..] {
            rule.floor = rule.floor.or(floor);
        }
        mistakes
    }

    fn declaration(&mut self, all: &mut Declarations, floor: &mut Option<f64>) -> Parsed<()> {
        let keywords = [NAMED.as_slice(), &SETTINGS].concat();
        let keyword = self.eat_any(&keywords).ok_or_else(|| {
            self.expected("`event`, `rule`, `context`, `state`, `test`, `lateness` or `floor`", &keywords)
        })?;
        match keyword.text.as_str() {
            "event" => all.events.push(self.event()?),
            "rule" => all.rules.push(self.rule()?),
            "context" => all.contexts.push(self.context(None)?),
            "state" => all.contexts.push(self.context(Some(THRESHOLDS))?),
            "test" => all.cases.push(self.case()?),
            "lateness" => all.lateness = all.lateness.max(self.span()?),
            _ if floor.is_some() => return Err(repeated(&keyword)),
            _ => *floor = Some(self.probability()?),
        }
        Ok(())
    }

    /// Moves to the first declaration after the one at `start`, and notes what that one would have defined.
    ///
    /// It looks from the start and not from the fault, because a declaration that is cut short may have taken the
    /// next one's keyword for a name.
    fn skip_declaration(&mut self, start: usize, all: &mut Declarations) {
        self.next = start;
        loop {
            if self.next == start || self.at("emit") {
                all.doubtful.push(self.second().text.into());
            }
            let last = self.take();
            let token = self.peek();
            let stands_out = last.text == "}" || (last.place.line < token.place.line && last.text != "in");
            let is_named = matches!(self.second().kind, Kind::Word | Kind::Literal(_));
            if self.at_end() || (stands_out && is_named && NAMED.contains(&token.text)) {
                return;
            }
        }
    }

    fn event(&mut self) -> Parsed<Event> {
        let name = self.name("the type")?;
        let revisable = self.after("revisable", Self::positive_span)?;
        self.expect("{")?;
        Ok(Event { name, revisable, attributes: self.list("}", Self::attribute)? })
    }

    fn attribute(&mut self) -> Parsed<Attribute> {
        let name = self.name("an attribute")?;
        self.expect(":")?;
        Ok(Attribute { name, kind: self.name("a type, such as `real`")?, optional: self.eat("?") })
    }

    /// A context, or a state with these thresholds.
    fn context(&mut self, thresholds: Option<(f64, f64)>) -> Parsed<Context> {
        let name = self.name(if thresholds.is_some() { "the state" } else { "the context" })?;
        let mut context = Context { name, per: Vec::new(), parent: None, initially: false, thresholds };
        let mut seen = Vec::new();
        while let Some(keyword) = self.eat_any(&["per", "in", "initially", "starts", "ends"]) {
            once(&mut seen, &keyword)?;
            match (keyword.text.as_str(), &mut context.thresholds) {
                ("per", _) => context.per = self.per()?,
                ("initially", _) => context.initially = true,
                ("in", None) => context.parent = Some(self.name("a context")?),
                ("starts", Some((above, _))) => {
                    *above = self.expect("above").and_then(|()| self.probability())?
                }
                ("ends", Some((_, below))) => {
                    *below = self.expect("below").and_then(|()| self.probability())?
                }
                (_, Some(_)) => {
                    return Err(keyword
                        .place
                        .mistake("states do not nest")
                        .remedy("declare it with `context`"));
                }
                (_, None) => {
                    let mistake = keyword.place.mistake("only a state has thresholds");
                    return Err(mistake.remedy("declare it with `state`"));
                }
            }
        }
        Ok(context)
    }

    pub(super) fn per(&mut self) -> Parsed<Vec<Word>> {
        let mut seen = Vec::new();
        let per = self.separated(",", |parser| parser.name("an attribute"))?;
        per.iter().try_for_each(|attribute| once(&mut seen, attribute))?;
        Ok(per)
    }
}

/// Refuses a word that has been seen before.
pub(super) fn once(seen: &mut Vec<Word>, word: &Word) -> Parsed<()> {
    if seen.iter().any(|earlier| earlier.text == word.text) {
        return Err(repeated(word));
    }
    seen.push(word.clone());
    Ok(())
}

fn repeated(word: &Word) -> Mistake {
    let remedy = if word.text == "where" { "join the conditions with `and`" } else { "remove one" };
    word.place.mistake(format!("`{word}` is given twice")).remedy(remedy)
}
