//! Parses metadata nodes.

use super::{Parser, Result};
use crate::llvm::lex::{Token, unescape_name};
use crate::llvm::metadata::{Item, Node, NodeId};
use std::path::Path;

impl Parser<'_> {
    /// `!3 = !{i32 1, !"text"}`, `!4 = distinct !DISubprogram(…)` or `!name = !{!3}`
    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        self.advance();
        let name = self.word("the name of metadata", Some)?;
        self.expect('=')?;
        self.eat_word("distinct");
        self.expect('!')?;
        let node = match self.advance() {
            // A tuple that we can't read is not one of the few that we use.
            Token::Mark('{') => Node::Tuple(self.list('}', Self::item).unwrap_or_default()),
            Token::Word("DIFile") => self.file()?,
            Token::Word(
                "DILocation" | "DISubprogram" | "DILexicalBlock" | "DILexicalBlockFile",
            ) => self.place()?,
            Token::Word(kind) => Node::Entity(self.entity(kind)),
            _ => return Ok(()),
        };
        let metadata = &mut self.module.metadata;
        match (name.parse(), node) {
            (Ok(id), node) => drop(metadata.nodes.insert(id, node)),
            (Err(_), Node::Tuple(items)) => drop(metadata.named.insert(name.into(), items)),
            _ => {}
        }
        Ok(())
    }

    /// `!12`
    pub(super) fn node_reference(&mut self) -> Result<NodeId> {
        self.expect('!')?;
        self.number()
    }

    fn item(&mut self) -> Result<Item> {
        if self.eat_word("null") {
            return Ok(Item::Null);
        }
        if !self.eat_mark('!') {
            return self.operand().map(Item::Constant);
        }
        match self.token {
            Token::Quoted(_) => Ok(Item::Text(unescape_name(self.quoted()?))),
            _ => self.number().map(Item::Node),
        }
    }

    fn file(&mut self) -> Result<Node> {
        let (mut name, mut directory) = (String::new(), String::new());
        while !self.is_at_line_end() {
            match (self.advance(), self.eat_mark(':')) {
                (Token::Word("filename"), true) => name = unescape_name(self.quoted()?),
                (Token::Word("directory"), true) => directory = unescape_name(self.quoted()?),
                _ => {}
            }
        }
        if directory != "." {
            name = Path::new(&directory).join(name).display().to_string();
        }
        Ok(Node::File(name))
    }

    fn place(&mut self) -> Result<Node> {
        let (mut line, mut column, mut file, mut scope) = (0, 0, None, None);
        let mut function = None;
        while !self.is_at_line_end() {
            match (self.advance(), self.eat_mark(':')) {
                (Token::Word("line"), true) => line = self.number()?,
                (Token::Word("name"), true) => {
                    function = Some(unescape_name(self.quoted()?).into())
                }
                (Token::Word("column"), true) => column = self.number()?,
                (Token::Word("file"), true) => file = self.node_reference().ok(),
                (Token::Word("scope"), true) => scope = self.node_reference().ok(),
                _ => {}
            }
        }
        Ok(Node::Place { line, column, file, scope, function })
    }
}
