//! Parses variables, aliases and functions.

use super::{Parser, Result};
use crate::llvm::lex::{Token, unescape_name};
use crate::llvm::{Block, Function, Linkage, Parameter, Symbol, Variable};

impl<'a> Parser<'a> {
    /// `@name = internal addrspace(2) constant i32 4, align 4`
    pub(super) fn variable(&mut self, name: &'a str) -> Result<()> {
        self.advance();
        self.expect('=')?;
        let (mut linkage, mut space) = (Linkage::External, 0);
        let kind = loop {
            match self.token {
                Token::Word("addrspace") => space = self.address_space()?,
                Token::Word(kind @ ("global" | "constant" | "alias")) => break kind,
                Token::Word(word) => {
                    linkage = linkage_named(word).unwrap_or(linkage);
                    self.skip_item();
                }
                _ => return self.unexpected("a variable"),
            }
        };
        self.advance();
        let (symbol, ty) = (self.symbol(name), self.ty()?);
        if kind == "alias" {
            self.expect(',')?;
            // An expression comes without its type.
            let target = if self.is_at_type() { self.operand()? } else { self.operand_of(ty)? };
            self.module.symbols[symbol] = Symbol::Alias(target);
            return Ok(());
        }
        let mut variable = Variable {
            name: unescape_name(name),
            linkage,
            space,
            is_constant: kind == "constant",
            is_metadata: name.starts_with("llvm."),
            ty,
            initialiser: self.is_at_value().then(|| self.operand_of(ty)).transpose()?,
            description: None,
            align: None,
        };
        while !self.is_at_line_end() {
            match self.advance() {
                Token::Word("align") => variable.align = Some(self.number()?),
                Token::Word("dbg") => variable.description = self.node_reference().ok(),
                Token::Word("section") => variable.is_metadata |= self.quoted()? == "llvm.metadata",
                _ => {}
            }
        }
        self.module.symbols[symbol] = Symbol::Variable(self.module.variables.len());
        self.module.variables.push(variable);
        Ok(())
    }

    /// `define internal spir_func i32 @name(i32 %x) #0 !dbg !7 { … }`, or a `declare`.
    pub(super) fn function(&mut self) -> Result<()> {
        let has_body = self.advance() == Token::Word("define");
        self.locals = Default::default();
        let (mut linkage, mut is_kernel) = (Linkage::External, false);
        while !self.is_at_type() && !self.is_at_line_end() {
            if let Token::Word(word) = self.token {
                linkage = linkage_named(word).unwrap_or(linkage);
                is_kernel |= word == "spir_kernel";
            }
            self.skip_item();
        }
        let result = self.ty()?;
        let Token::Global(name) = self.token else {
            return self.unexpected("a function's name");
        };
        self.advance();
        let in_function = |why| format!("`{name}`: {why}");
        self.expect('(')?;
        let parameters = self.list(')', Self::parameter).map_err(in_function)?;
        let mut function = Function {
            name: unescape_name(name),
            linkage,
            is_kernel,
            is_variadic: parameters.iter().any(Option::is_none),
            result,
            parameters: parameters.into_iter().flatten().collect(),
            attributes: Default::default(),
            attachments: Vec::new(),
            blocks: Vec::new(),
            instructions: Vec::new(),
            local_count: 0,
            declarations: Vec::new(),
        };
        let index = self.module.functions.len();
        while !self.is_at_line_end() {
            match self.advance() {
                Token::Mark('#') => {
                    let group = self.number()?;
                    self.group_uses.push((index, group));
                }
                Token::Mark('!') => {
                    let kind = self.word("a kind of metadata", Some)?;
                    function.attachments.push((kind.into(), self.node_reference()?));
                }
                _ => {}
            }
        }
        if has_body {
            self.body(&mut function).map_err(in_function)?;
        }
        let symbol = self.symbol(name);
        self.module.symbols[symbol] = Symbol::Function(index);
        self.module.functions.push(function);
        Ok(())
    }

    /// `None` is the `...` of a variadic function.
    fn parameter(&mut self) -> Result<Option<Parameter>> {
        if self.eat_word("...") {
            return Ok(None);
        }
        let (ty, attributes) = (self.ty()?, self.parameter_attributes()?);
        let mut local = None;
        if let Token::Local(name) = self.token {
            self.advance();
            local = Some((source_name(name), self.local(name)));
        }
        Ok(Some(Parameter { ty, local, attributes }))
    }

    fn body(&mut self, function: &mut Function) -> Result<()> {
        loop {
            self.skip_line();
            let start = function.instructions.len();
            match self.token {
                Token::Mark('}') => break,
                Token::End => return self.unexpected("`}`"),
                Token::LineEnd => {}
                Token::Word(name) | Token::Quoted(name) if self.peek() == Token::Mark(':') => {
                    let (label, role) = (self.local(name), crate::llvm::Role::of(name));
                    function.blocks.push(Block { label, role, instructions: start..start });
                }
                _ if self.is_at_debug_record() => self.debug_record(function),
                _ => {
                    function.instructions.push(self.instruction());
                    match function.blocks.last_mut() {
                        Some(block) => block.instructions.end += 1,
                        None => return Err("the first block has no label".into()),
                    }
                }
            }
        }
        function.local_count = self.locals.len();
        Ok(())
    }
}

/// LLVM numbers the values that have no name.
pub fn source_name(name: &str) -> String {
    if name.parse::<u32>().is_ok() { String::new() } else { unescape_name(name) }
}

fn linkage_named(word: &str) -> Option<Linkage> {
    Some(match word {
        "private" | "internal" | "available_externally" => Linkage::Internal,
        "linkonce" | "linkonce_odr" => Linkage::LinkOnce,
        "weak" | "weak_odr" | "common" => Linkage::Weak,
        _ => return None,
    })
}
