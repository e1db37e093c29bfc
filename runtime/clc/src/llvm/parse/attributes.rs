//! Parses the attributes of parameters and functions. Unknown ones are skipped: an attribute only
//! ever permits more optimisation, apart from the few that are read here.

use super::{Parser, Result};
use crate::llvm::lex::Token;
use crate::llvm::{FunctionAttributes, ParameterAttributes};

impl Parser<'_> {
    /// What stands between a parameter's or an argument's type and its value.
    pub(super) fn parameter_attributes(&mut self) -> Result<ParameterAttributes> {
        let mut attributes = ParameterAttributes::default();
        while let (Token::Word(word), false) = (self.token, self.is_at_value()) {
            match word {
                "byval" | "sret" | "align" => self.advance(),
                _ => {
                    attributes.no_alias |= word == "noalias";
                    attributes.sign_extends |= word == "signext";
                    attributes.zero_extends |= word == "zeroext";
                    self.skip_item();
                    continue;
                }
            };
            match word {
                "byval" => attributes.by_value = Some(self.in_parentheses(Self::ty)?),
                "sret" => attributes.returned = Some(self.in_parentheses(Self::ty)?),
                _ => attributes.align = Some(self.number()?),
            }
        }
        Ok(attributes)
    }

    /// `attributes #0 = { noinline memory(none) }`
    pub(super) fn attribute_group(&mut self) -> Result<()> {
        self.advance();
        self.expect('#')?;
        let (group, mut attributes) = (self.number()?, FunctionAttributes::default());
        while !self.is_at_line_end() {
            match self.advance() {
                Token::Word("alwaysinline") => attributes.always_inline = true,
                Token::Word("noinline") => attributes.no_inline = true,
                Token::Word("readnone") => attributes.is_const = true,
                Token::Word("memory") => attributes.is_const = self.peek() == Token::Word("none"),
                _ => {}
            }
        }
        self.groups.insert(group, attributes);
        Ok(())
    }
}
