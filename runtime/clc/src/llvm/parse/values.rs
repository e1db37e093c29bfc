//! Parses operands: names and constants.

use super::{Parser, Result, floats::float_bits, keywords::is_constant_operator};
use crate::llvm::lex::{Token, unescape};
use crate::llvm::{Operand, Type, TypeId, Value};

impl Parser<'_> {
    /// A type and a value: `i32 5`.
    pub(super) fn operand(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        self.operand_of(ty)
    }

    /// A value whose type came earlier.
    pub(super) fn operand_of(&mut self, ty: TypeId) -> Result<Operand> {
        Ok(Operand { ty, value: self.nested(|this| this.value(ty))? })
    }

    /// Whether a value comes next, and not one of the attributes that may stand before it.
    pub(super) fn is_at_value(&self) -> bool {
        match self.token {
            Token::Word(word) => {
                let is_number = !word.starts_with(char::is_alphabetic) || word.starts_with("f0x");
                is_number
                    || keyword_value(word).is_some()
                    || matches!(word, "c" | "splat" | "blockaddress")
                    || is_constant_operator(word)
            }
            Token::Local(_) | Token::Global(_) | Token::Mark('<' | '[' | '{') => true,
            _ => false,
        }
    }

    fn value(&mut self, ty: TypeId) -> Result<Value> {
        Ok(match self.token {
            Token::Local(name) => {
                self.advance();
                Value::Local(self.local(name))
            }
            Token::Global(name) => {
                self.advance();
                Value::Symbol(self.symbol(name))
            }
            Token::Mark(open @ ('[' | '{' | '<')) => Value::Aggregate(self.members(open)?.into()),
            Token::Word("c") => {
                self.advance();
                Value::Bytes(unescape(self.quoted()?).into())
            }
            Token::Word("splat") => {
                self.advance();
                Value::Splat(self.in_parentheses(Self::operand)?.into())
            }
            Token::Word(word) if is_constant_operator(word) => {
                Value::Expression(self.constant_expression()?)
            }
            _ => self.scalar(ty)?,
        })
    }

    fn members(&mut self, open: char) -> Result<Vec<Operand>> {
        self.advance();
        match open {
            '[' => self.list(']', Self::operand),
            '{' => self.list('}', Self::operand),
            _ if self.eat_mark('{') => {
                let members = self.list('}', Self::operand)?;
                self.expect('>').map(|()| members)
            }
            _ => self.list('>', Self::operand),
        }
    }

    fn scalar(&mut self, ty: TypeId) -> Result<Value> {
        let word = self.word("a value", Some)?;
        let bits = match (keyword_value(word), &self.module.types[ty]) {
            (Some(value), _) => return Ok(value),
            (_, &Type::Int(width @ 1..=128)) => {
                word.parse::<i128>().ok().map(|number| number as u128 & u128::MAX >> (128 - width))
            }
            (_, &Type::Float(width)) => {
                float_bits(word, self.nan_payload()?, width).map(u128::from)
            }
            _ => None,
        };
        let bits = bits.ok_or_else(|| format!("the constant `{word:.60}` can't be represented"))?;
        Ok(Value::Bits { low: bits as u64, high: (bits >> 64) as u64 })
    }

    /// The `(0x1)` of `+nan(0x1)`.
    fn nan_payload(&mut self) -> Result<u64> {
        let read = |word: &str| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
        match self.token {
            Token::Mark('(') => self.in_parentheses(|this| this.word("a payload", read)),
            _ => Ok(0),
        }
    }
}

fn keyword_value(word: &str) -> Option<Value> {
    Some(match word {
        "true" | "false" => Value::Bits { low: u64::from(word == "true"), high: 0 },
        "null" | "zeroinitializer" => Value::Zero,
        "undef" | "poison" => Value::Undefined,
        _ => return None,
    })
}
