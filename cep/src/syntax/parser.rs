//! A cursor over tokens, with the small pieces that all of the grammar is made of.

use roundtable_ontology::Span;

use super::ast::Word;
use super::lexer::{Kind, Token};
use super::{MAX_DEPTH, Mistake, Place};
use crate::Value;

/// A thousand years: sums of such spans stay far from the ends of a time stamp's integer.
const LONGEST_SPAN: Span = Span::days(365_000);

pub(super) type Parsed<T> = Result<T, Mistake>;

pub(super) struct Parser<'a> {
    /// Ends with [`Kind::End`], which `next` never passes.
    pub(super) tokens: Vec<Token<'a>>,
    pub(super) next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(tokens: Vec<Token<'a>>) -> Self {
        Self { tokens, next: 0, depth: 0 }
    }

    pub(super) fn peek(&self) -> &Token<'a> {
        &self.tokens[self.next]
    }

    /// The token after the next.
    pub(super) fn second(&self) -> &Token<'a> {
        self.tokens.get(self.next + 1).unwrap_or(self.peek())
    }

    pub(super) fn at(&self, text: &str) -> bool {
        self.peek().text == text
    }

    pub(super) fn at_end(&self) -> bool {
        matches!(self.peek().kind, Kind::End)
    }

    /// Takes the next token, whatever it is.
    pub(super) fn take(&mut self) -> Word {
        let word = Word { text: self.peek().text.into(), place: self.peek().place };
        self.next += usize::from(!self.at_end());
        word
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.eat_any(&[text]).is_some()
    }

    pub(super) fn eat_any(&mut self, texts: &[&str]) -> Option<Word> {
        texts.contains(&self.peek().text).then(|| self.take())
    }

    /// Takes the next token if the table has a meaning for it.
    pub(super) fn choose<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(text, _)| self.eat(text)).map(|&(_, meaning)| meaning)
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"), &[text])) }
    }

    /// What follows `keyword`, if that comes next.
    pub(super) fn after<T>(&mut self, keyword: &str, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.eat(keyword).then(|| parse(self)).transpose()
    }

    /// The next token is not `wanted`; it may be a slip for one of `words`.
    pub(super) fn expected(&self, wanted: &str, words: &[&str]) -> Mistake {
        let Token { kind, text, place } = self.peek();
        match kind {
            Kind::Bad(mistake) => Mistake::clone(mistake),
            Kind::End => place.mistake("the file ends too soon").remedy(format!("go on with {wanted}")),
            _ => place
                .mistake(format!("`{text}` is not expected here"))
                .remedy(format!("write {wanted}"))
                .suggest(text, words.iter().copied()),
        }
    }

    /// From `start` to the last token taken.
    pub(super) fn since(&self, start: Place) -> Place {
        start.to(self.tokens[self.next.saturating_sub(1)].place)
    }

    /// The tokens in `place`, with one space for any white space and comments between them.
    pub(super) fn folded(&self, place: Place) -> String {
        let first = self.tokens.partition_point(|token| token.place.start < place.start);
        let mut text = String::new();
        let mut end = place.start;
        for token in self.tokens[first..].iter().take_while(|token| token.place.end <= place.end) {
            text.extend([if token.place.start > end { " " } else { "" }, token.text]);
            end = token.place.end;
        }
        text
    }

    /// Parses one level further in. All recursion passes through here.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep(self.peek().place));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Items up to and including `close`. The last may have a comma too.
    pub(super) fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && !self.at(close) {
                return Err(self.expected(&format!("`,` or `{close}`"), &[]));
            }
        }
        Ok(items)
    }

    /// One item or more, with no bracket to end them.
    pub(super) fn separated<T>(&mut self, by: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(by) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(super) fn name(&mut self, of: &str) -> Parsed<Word> {
        match self.peek().kind {
            Kind::Word => Ok(self.take()),
            _ => Err(self.expected(&format!("the name of {of}"), &[])),
        }
    }

    pub(super) fn text(&mut self, wanted: &str) -> Parsed<Word> {
        let place = self.peek().place;
        self.literal(wanted, |value| match value {
            Value::Text(text) => Some(Word { text: text.clone(), place }),
            _ => None,
        })
    }

    pub(super) fn probability(&mut self) -> Parsed<f64> {
        self.literal("a probability from 0 to 1", |value| match *value {
            Value::Int(whole @ 0..=1) => Some(whole as f64),
            Value::Real(real) if real.value <= 1.0 => Some(real.value),
            _ => None,
        })
    }

    /// A whole number of at least `least`.
    pub(super) fn count(&mut self, least: u32) -> Parsed<u32> {
        const MOST: u32 = 1_000_000_000;
        self.literal(&format!("a whole number from {least} to {MOST}"), |value| match *value {
            Value::Int(count) => u32::try_from(count).ok().filter(|count| (least..=MOST).contains(count)),
            _ => None,
        })
    }

    /// A duration, which may be zero.
    pub(super) fn span(&mut self) -> Parsed<Span> {
        let Token { kind, text, place } = self.peek();
        if let Kind::Literal(Value::Distance(_)) = kind
            && !text.ends_with("km")
        {
            let mistake = place.mistake(format!("`{text}` is a distance in metres, not a duration"));
            return Err(mistake.remedy(format!("write {text}in")));
        }
        let place = *place;
        let span =
            self.literal("a duration with its unit, such as 30s, 5min or 3h", |value| match value {
                Value::Duration(seconds) => Some(Span::from_millis((seconds.value * 1e3).round() as i64)),
                _ => None,
            })?;
        if span > LONGEST_SPAN {
            return Err(place
                .mistake("this is too long a time")
                .remedy(format!("write at most {LONGEST_SPAN}")));
        }
        Ok(span)
    }

    pub(super) fn positive_span(&mut self) -> Parsed<Span> {
        let place = self.peek().place;
        match self.span()? {
            Span::ZERO => Err(place.mistake("nothing fits into no time").remedy("write at least 1ms")),
            span => Ok(span),
        }
    }

    fn literal<T>(&mut self, wanted: &str, read: impl FnOnce(&Value) -> Option<T>) -> Parsed<T> {
        if let Kind::Literal(value) = &self.peek().kind
            && let Some(read) = read(value)
        {
            self.take();
            return Ok(read);
        }
        Err(self.expected(wanted, &[]))
    }
}

pub(super) fn too_deep(place: Place) -> Mistake {
    place
        .mistake(format!("this is nested more than {MAX_DEPTH} levels deep"))
        .remedy("simplify it, or let another rule work out a part")
}
