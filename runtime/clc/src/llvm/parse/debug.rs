//! Parses what clang adds for `-g`: the nodes that describe variables and types, and the records
//! that tie a variable to its address.

use super::Parser;
use crate::llvm::Function;
use crate::llvm::lex::{Token, unescape_name};
use crate::llvm::metadata::{Entity, Field};

impl Parser<'_> {
    /// The fields of a node such as `!DIBasicType(name: "int", size: 32)`.
    pub(super) fn entity(&mut self, kind: &str) -> Entity {
        let (mut fields, mut name) = (Vec::new(), "");
        while !self.is_at_line_end() {
            let value = match self.advance() {
                Token::Word(word) if self.eat_mark(':') => {
                    name = word;
                    continue;
                }
                Token::Word(word) => Field::Text(word.into()),
                Token::Quoted(text) => Field::Text(unescape_name(text)),
                Token::Mark('!') if let Ok(node) = self.number() => Field::Node(node),
                _ => continue,
            };
            fields.push((name.into(), value));
        }
        Entity { kind: kind.into(), fields }
    }

    /// Whether the line only informs a debugger. Up to clang 18 that is a call of an `llvm.dbg.`
    /// function, and later a record such as `#dbg_declare(…)`.
    pub(super) fn is_at_debug_record(&self) -> bool {
        let mut ahead = self.lexer.clone();
        match self.token {
            Token::Mark('#') => true,
            Token::Word("call" | "tail") => (0..3).any(
                |_| matches!(ahead.next(), Token::Global(name) if name.starts_with("llvm.dbg.")),
            ),
            _ => false,
        }
    }

    /// `#dbg_declare(ptr %x, !7, …)` or `call void @llvm.dbg.declare(metadata i32* %x, metadata !7, …)`
    pub(super) fn debug_record(&mut self, function: &mut Function) {
        let (mut is_declaration, mut address) = (false, None);
        while !self.is_at_line_end() && self.token != Token::Mark('!') {
            match self.advance() {
                Token::Word("dbg_declare") | Token::Global("llvm.dbg.declare") => {
                    is_declaration = true
                }
                Token::Local(name) => address = self.locals.get(name).copied(),
                _ => {}
            }
        }
        if is_declaration && let Ok(variable) = self.node_reference() {
            function.declarations.extend(address.map(|address| (address, variable)));
        }
    }
}
