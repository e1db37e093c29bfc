//! The expressions of `when`: names, `==`, `!=`, `!`, `&&`, `||` and parentheses.

use super::reader::Scope;
use super::{Location, each, is_true};
use crate::error::{Error, Result};

const MAX_DEPTH: usize = 64;

pub fn evaluate(expression: &str, at: &Location, scope: Scope<'_>) -> Result<bool> {
    let mut parser = Parser { rest: expression, at, scope };
    let holds = parser.any(0)?;
    if parser.rest.trim().is_empty() {
        Ok(holds)
    } else {
        Err(parser.expected("`&&`, `||` or the end"))
    }
}

struct Parser<'a> {
    rest: &'a str,
    at: &'a Location,
    scope: Scope<'a>,
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> Error {
        self.at.error(match self.rest.trim() {
            "" => format!("expected {what} at the end of this condition"),
            rest => format!("expected {what} before `{rest}` in this condition"),
        })
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    // Both sides of an operator are always evaluated, so that a mistyped name cannot hide.
    fn any(&mut self, depth: usize) -> Result<bool> {
        let mut holds = self.all(depth)?;
        while self.take("||") {
            holds |= self.all(depth)?;
        }
        Ok(holds)
    }

    fn all(&mut self, depth: usize) -> Result<bool> {
        let mut holds = self.term(depth)?;
        while self.take("&&") {
            holds &= self.term(depth)?;
        }
        Ok(holds)
    }

    fn term(&mut self, depth: usize) -> Result<bool> {
        if depth > MAX_DEPTH {
            return Err(self
                .at
                .error(format_args!("this condition is nested more than {MAX_DEPTH} deep")));
        }
        if self.take("!") {
            return Ok(!self.term(depth + 1)?);
        }
        if self.take("(") {
            let holds = self.any(depth + 1)?;
            return if self.take(")") { Ok(holds) } else { Err(self.expected("`)`")) };
        }
        let (variables, member) = (self.scope.variables, self.each()?);
        let name = if member.is_some() { "" } else { self.word("a name")? };
        for (operator, wanted) in [("==", true), ("!=", false)] {
            if self.take(operator) {
                let other = match self.each()? {
                    Some(other) => other,
                    None => self.word("a value")?.into(),
                };
                return Ok(wanted
                    == match member {
                        Some(value) => value == other,
                        None => variables.equals(name, &other, self.at)?,
                    });
            }
        }
        Ok(is_true(&member.map_or_else(|| variables.value(name, self.at), Ok)?))
    }

    /// The value of an `{each}` placeholder, if one comes next.
    fn each(&mut self) -> Result<Option<String>> {
        let next = self.rest.trim_start().strip_prefix('{').and_then(each::split_placeholder);
        let Some((each, (inside, rest))) = self.scope.each.zip(next) else {
            return Ok(None);
        };
        self.rest = rest;
        each.expand(inside, false, self.at).map(Some)
    }

    fn word(&mut self, what: &str) -> Result<&'a str> {
        for quote in ["'", "\""] {
            if self.take(quote) {
                let (word, rest) =
                    self.rest.split_once(quote).ok_or_else(|| self.expected("a closing quote"))?;
                self.rest = rest;
                return Ok(word);
            }
        }
        let text = self.rest.trim_start();
        let end =
            text.find(|c: char| !c.is_alphanumeric() && !"_-.+".contains(c)).unwrap_or(text.len());
        if end == 0 {
            return Err(self.expected(what));
        }
        self.rest = &text[end..];
        Ok(&text[..end])
    }
}
