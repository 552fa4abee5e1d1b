//! Cuts text into tokens. It knows no keywords, since no word is reserved.

use super::{Mistake, Place};
use crate::{Uncertain, Value};

/// The longer ones first, so that they win.
const SYMBOLS: [&str; 19] =
    ["+-", "<=", ">=", "==", "!=", "<", ">", "+", "-", "*", "/", "(", ")", "{", "}", ",", ":", ".", "?"];

#[derive(Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) text: &'a str,
    pub(super) place: Place,
}

#[derive(Debug)]
pub(super) enum Kind {
    Word,
    Symbol,
    Literal(Value),
    /// No grammar rule accepts it, so the parser reports it when it gets there.
    Bad(Box<Mistake>),
    End,
}

/// All tokens, of which the last is [`Kind::End`].
pub(super) fn tokens(file: usize, text: &str) -> Vec<Token<'_>> {
    let mut lexer = Lexer { text, place: Place { file, line: 1, start: 0, end: 0 } };
    let mut tokens = Vec::new();
    // What is missing at the end is shown after the last token, not on some empty line below it.
    let mut end = lexer.place;
    while let Some(token) = lexer.token() {
        end = Place { start: token.place.end, ..token.place };
        tokens.push(token);
    }
    tokens.push(Token { kind: Kind::End, text: "", place: end });
    tokens
}

struct Lexer<'a> {
    text: &'a str,
    /// The token so far.
    place: Place,
}

impl<'a> Lexer<'a> {
    fn token(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        self.place.start = self.place.end;
        let first = self.rest().chars().next()?;
        let kind = if first.is_ascii_digit() {
            self.number().map(Kind::Literal)
        } else if is_in_word(first) {
            self.take_while(is_in_word);
            Ok(Kind::Word)
        } else if self.eat("\"") {
            self.quoted().map(Kind::Literal)
        } else if self.eat("±") || SYMBOLS.iter().any(|symbol| self.eat(symbol)) {
            Ok(Kind::Symbol)
        } else {
            Err(self.stray(first))
        };
        let kind = kind.unwrap_or_else(|mistake| Kind::Bad(Box::new(mistake)));
        Some(Token { kind, text: if first == '±' { "+-" } else { self.taken() }, place: self.place })
    }

    fn skip_blanks(&mut self) {
        loop {
            let blanks = self.take_while(|c| c.is_whitespace() || c == '\u{feff}');
            self.place.line += blanks.matches('\n').count();
            if !(self.eat("#") || self.eat("//")) {
                return;
            }
            self.take_while(|c| c != '\n');
        }
    }

    fn number(&mut self) -> Result<Value, Mistake> {
        self.digits_after(&[""]);
        let fraction = self.digits_after(&["."]);
        let exponent = self.digits_after(&["e", "e-", "e+", "E", "E-", "E+"]);
        let digits = self.taken();
        let unit = self.take_while(is_in_word);

        let too_large = || self.place.mistake("this number is too large").remedy("write a smaller one");
        let times = |factor: f64| {
            let value = digits.parse::<f64>().ok().map(|number| number * factor);
            value
                .filter(|value| value.is_finite())
                .map(|value| Uncertain { value, sd: 0.0 })
                .ok_or_else(too_large)
        };
        match unit {
            "" if fraction || exponent => times(1.0).map(Value::Real),
            "" => digits.parse().map(Value::Int).map_err(|_| too_large()),
            // Dividing gives the nearest number, which multiplying by 0.001 does not.
            "ms" => times(1.0).map(|ms| Value::Duration(Uncertain { value: ms.value / 1e3, ..ms })),
            "s" => times(1.0).map(Value::Duration),
            "min" => times(60.0).map(Value::Duration),
            "h" => times(3600.0).map(Value::Duration),
            "d" => times(86_400.0).map(Value::Duration),
            "m" => times(1.0).map(Value::Distance),
            "km" => times(1e3).map(Value::Distance),
            _ => {
                let mistake = self.place.mistake(format!("`{unit}` is not a unit"));
                Err(mistake.remedy("use ms, s, min, h or d for a duration, and m or km for a distance"))
            }
        }
    }

    /// Takes one of the marks with the digits that follow it, if any do.
    fn digits_after(&mut self, marks: &[&str]) -> bool {
        let rest = self.rest();
        let is_digit = |c: char| c.is_ascii_digit();
        let mark =
            marks.iter().find(|mark| rest.strip_prefix(**mark).is_some_and(|r| r.starts_with(is_digit)));
        mark.is_some_and(|mark| self.eat(mark) && !self.take_while(is_digit).is_empty())
    }

    /// The rest of a text, after its opening quote.
    fn quoted(&mut self) -> Result<Value, Mistake> {
        let mut text = String::new();
        loop {
            text += self.take_while(|c| !matches!(c, '"' | '\\' | '\n'));
            let escapes = [("\\\"", '"'), ("\\\\", '\\'), ("\\n", '\n'), ("\\t", '\t')];
            if let Some((_, meant)) = escapes.into_iter().find(|(escape, _)| self.eat(escape)) {
                text.push(meant);
            } else if self.eat("\"") {
                return Ok(Value::Text(text.into()));
            } else if self.eat("\\") {
                let mistake = self.place.mistake("this text has an unknown escape");
                return Err(mistake.remedy(r#"write \\ for a backslash; the others are \", \n and \t"#));
            } else {
                return Err(self
                    .place
                    .mistake("this text does not end")
                    .remedy("close it with `\"` on its line"));
            }
        }
    }

    fn stray(&mut self, stray: char) -> Mistake {
        self.place.end += stray.len_utf8();
        let remedy = match stray {
            '=' => "write `==` to compare, or `:` to give an attribute its value",
            '&' => "write `and`",
            '|' => "write `or`",
            '!' => "write `not`",
            '\'' | '“' | '”' | '„' => "put a text between plain double quotes",
            _ => "remove it",
        };
        self.place.mistake(format!("{stray:?} has no meaning here")).remedy(remedy)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.place.end..]
    }

    fn taken(&self) -> &'a str {
        &self.text[self.place.start..self.place.end]
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        if found {
            self.place.end += prefix.len();
        }
        found
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !belongs(c)).unwrap_or(rest.len());
        self.place.end += length;
        &rest[..length]
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
