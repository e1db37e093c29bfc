//! Parses types, and the definitions of named structs.

use super::{Parser, Result};
use crate::llvm::lex::{Token, unescape_name};
use crate::llvm::{Handle, Type, TypeId};

impl Parser<'_> {
    /// `%struct.S = type { i32, float }`
    pub(super) fn type_definition(&mut self, name: &str) -> Result<()> {
        self.advance();
        self.expect('=')?;
        if self.eat_word("type") && !self.eat_word("opaque") {
            let is_packed = self.eat_mark('<');
            self.expect('{')?;
            let members = self.list('}', Self::ty)?;
            self.module.types.define(unescape_name(name), members, is_packed);
        }
        Ok(())
    }

    pub(super) fn is_at_type(&self) -> bool {
        match self.token {
            Token::Word(word) => matches!(word, "ptr" | "target") || keyword_type(word).is_some(),
            Token::Local(_) | Token::Mark('<' | '[' | '{') => true,
            _ => false,
        }
    }

    pub(super) fn ty(&mut self) -> Result<TypeId> {
        let mut ty = self.nested(Self::unsuffixed_type)?;
        loop {
            let suffixed = match self.token {
                Token::Mark('*') | Token::Word("addrspace") => self.pointer_to(ty)?,
                Token::Mark('(') => {
                    self.advance();
                    self.list(')', |this| match this.eat_word("...") {
                        true => Ok(()),
                        false => this.nested(Self::ty).map(drop),
                    })?;
                    Type::Function { result: ty }
                }
                _ => return Ok(ty),
            };
            ty = self.module.types.intern(suffixed);
        }
    }

    /// The `addrspace(1)*` of a typed pointer.
    fn pointer_to(&mut self, pointee: TypeId) -> Result<Type> {
        let space = self.address_space()?;
        self.expect('*')?;
        let handle = match &self.module.types[pointee] {
            Type::Opaque(name) => Handle::from_struct(name),
            _ => None,
        };
        Ok(handle.map_or(Type::Pointer { space, pointee: Some(pointee) }, Type::Handle))
    }

    pub(super) fn address_space(&mut self) -> Result<u32> {
        if self.eat_word("addrspace") { self.in_parentheses(Self::number) } else { Ok(0) }
    }

    fn unsuffixed_type(&mut self) -> Result<TypeId> {
        let ty = if let Token::Local(name) = self.token {
            self.advance();
            return Ok(self.module.types.named(unescape_name(name)));
        } else if self.eat_word("ptr") {
            Type::Pointer { space: self.address_space()?, pointee: None }
        } else if self.eat_word("target") {
            self.in_parentheses(Self::target_type)?
        } else if self.eat_mark('[') {
            let (length, element) = self.repeated()?;
            self.expect(']')?;
            Type::Array { element, length }
        } else if self.eat_mark('{') {
            Type::Struct { name: None, members: self.list('}', Self::ty)?, is_packed: false }
        } else if self.eat_mark('<') {
            let ty = if self.eat_mark('{') {
                Type::Struct { name: None, members: self.list('}', Self::ty)?, is_packed: true }
            } else {
                let (length, element) = self.repeated()?;
                Type::Vector { element, length }
            };
            self.expect('>')?;
            ty
        } else {
            self.word("a type", keyword_type)?
        };
        Ok(self.module.types.intern(ty))
    }

    /// `4 x float`
    fn repeated<N: std::str::FromStr>(&mut self) -> Result<(N, TypeId)> {
        let length = self.number()?;
        self.eat_word("x");
        Ok((length, self.ty()?))
    }

    fn target_type(&mut self) -> Result<Type> {
        let (name, mut numbers) = (self.quoted()?, Vec::new());
        while self.eat_mark(',') {
            match self.is_at_type() {
                true => drop(self.ty()?),
                false => numbers.push(self.number()?),
            }
        }
        let handle = Handle::from_target_type(name, &numbers);
        Ok(handle.map_or_else(|| Type::Other(name.into()), Type::Handle))
    }
}

fn keyword_type(word: &str) -> Option<Type> {
    Some(match word {
        "void" => Type::Void,
        "half" => Type::Float(16),
        "float" => Type::Float(32),
        "double" => Type::Float(64),
        "bfloat" | "fp128" | "x86_fp80" | "ppc_fp128" | "label" | "metadata" | "token" => {
            Type::Other(word.into())
        }
        _ => Type::Int(word.strip_prefix('i')?.parse().ok()?),
    })
}
