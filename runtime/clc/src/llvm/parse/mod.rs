//! Parses the text of a module. This file has the top level and the helpers; the others each parse
//! one kind of thing.

mod attributes;
mod debug;
mod floats;
mod globals;
mod instructions;
mod keywords;
mod metadata;
mod types;
mod values;

pub use keywords::binary_named;

use super::lex::{Lexer, Token};
use super::{FunctionAttributes, LocalId, MAX_NESTING, Module, Symbol, SymbolId};
use rustc_hash::FxHashMap;
use std::str::FromStr;

/// An error says what could not be read.
type Result<T> = std::result::Result<T, String>;

pub fn parse(text: &str) -> Result<Module> {
    let mut lexer = Lexer::new(text);
    let mut parser = Parser {
        token: lexer.next(),
        lexer,
        module: Module::default(),
        symbols: FxHashMap::default(),
        locals: FxHashMap::default(),
        groups: FxHashMap::default(),
        group_uses: Vec::new(),
        depth: 0,
    };
    while parser.token != Token::End {
        parser.top_level()?;
        parser.skip_line();
    }
    for (function, group) in parser.group_uses {
        let attributes = parser.groups.get(&group).copied().unwrap_or_default();
        parser.module.functions[function].attributes = attributes;
    }
    Ok(parser.module)
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    /// The next token to be used.
    token: Token<'a>,
    module: Module,
    symbols: FxHashMap<&'a str, SymbolId>,
    /// The names of the function being parsed.
    locals: FxHashMap<&'a str, LocalId>,
    /// The attribute groups, `#0` and so on. They are defined after the functions that use them.
    groups: FxHashMap<u32, FunctionAttributes>,
    /// A function's index, and its group.
    group_uses: Vec<(usize, u32)>,
    depth: u32,
}

impl<'a> Parser<'a> {
    fn top_level(&mut self) -> Result<()> {
        match self.token {
            Token::Local(name) => self.type_definition(name),
            Token::Global(name) => self.variable(name).map_err(|why| format!("`{name}`: {why}")),
            Token::Word("define" | "declare") => self.function(),
            Token::Word("attributes") => self.attribute_group(),
            Token::Mark('!') => self.metadata_definition(),
            // The target, the source's name, comdats and the like.
            _ => Ok(()),
        }
    }

    fn advance(&mut self) -> Token<'a> {
        std::mem::replace(&mut self.token, self.lexer.next())
    }

    /// The token after the next.
    fn peek(&self) -> Token<'a> {
        self.lexer.clone().next()
    }

    fn eat(&mut self, token: Token) -> bool {
        let is_next = self.token == token;
        if is_next {
            self.advance();
        }
        is_next
    }

    fn eat_mark(&mut self, mark: char) -> bool {
        self.eat(Token::Mark(mark))
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.eat(Token::Word(word))
    }

    fn expect(&mut self, mark: char) -> Result<()> {
        if self.eat_mark(mark) { Ok(()) } else { self.unexpected(&format!("`{mark}`")) }
    }

    fn unexpected<T>(&self, wanted: &str) -> Result<T> {
        let found = match self.token {
            Token::Word(text) | Token::Quoted(text) => format!("`{text:.60}`"),
            Token::Local(name) => format!("`%{name:.60}`"),
            Token::Global(name) => format!("`@{name:.60}`"),
            Token::Mark(mark) => format!("`{mark}`"),
            Token::LineEnd | Token::End => "the end of the line".into(),
        };
        Err(format!("clang's output has {found} where {wanted} was expected"))
    }

    /// Takes the next token if it is a word that `read` knows.
    fn word<T>(&mut self, wanted: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let Token::Word(word) = self.token else {
            return self.unexpected(wanted);
        };
        let Some(value) = read(word) else {
            return self.unexpected(wanted);
        };
        self.advance();
        Ok(value)
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        self.word("a number", |word| word.parse().ok())
    }

    fn quoted(&mut self) -> Result<&'a str> {
        let Token::Quoted(text) = self.token else {
            return self.unexpected("a string");
        };
        self.advance();
        Ok(text)
    }

    /// Items with commas between them, up to and including the closing mark.
    fn list<T>(&mut self, close: char, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat_mark(close) {
            if !items.is_empty() {
                self.expect(',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn in_parentheses<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect('(')?;
        let value = inner(self)?;
        self.expect(')')?;
        Ok(value)
    }

    /// Bounds the parser's recursion.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(format!("a type or a constant nests deeper than {MAX_NESTING} levels"));
        }
        self.depth += 1;
        let value = inner(self);
        self.depth -= 1;
        value
    }

    fn is_at_line_end(&self) -> bool {
        matches!(self.token, Token::LineEnd | Token::End)
    }

    fn skip_line(&mut self) {
        while !matches!(self.advance(), Token::LineEnd | Token::End) {}
    }

    /// Skips a token, and the parentheses that follow it with all that they hold.
    fn skip_item(&mut self) {
        self.advance();
        let mut open = 0;
        while (open > 0 || self.token == Token::Mark('(')) && !self.is_at_line_end() {
            match self.advance() {
                Token::Mark('(') => open += 1,
                Token::Mark(')') => open -= 1,
                _ => {}
            }
        }
    }

    fn local(&mut self, name: &'a str) -> LocalId {
        let next = self.locals.len();
        *self.locals.entry(name).or_insert(next)
    }

    fn symbol(&mut self, name: &'a str) -> SymbolId {
        *self.symbols.entry(name).or_insert_with(|| {
            self.module.symbols.push(Symbol::Undefined);
            self.module.symbols.len() - 1
        })
    }
}
