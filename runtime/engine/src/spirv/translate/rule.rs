//! Applies a formula for one scalar to each component of an instruction's operands.

use super::Translator;
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{Num, Nums, Scalar};

/// What the first operand must be, and how integer operands are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Any,
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy)]
pub enum Formula {
    One(for<'c> fn(Num<'c>) -> Num<'c>),
    Two(for<'c> fn(Num<'c>, Num<'c>) -> Num<'c>),
    Three(for<'c> fn(Num<'c>, Num<'c>, Num<'c>) -> Num<'c>),
    Four(for<'c> fn([Num<'c>; 4]) -> Num<'c>),
}

pub type Rule = (Class, Formula);

impl<'c> Translator<'c> {
    pub(super) fn apply(
        &mut self,
        (class, formula): Rule,
        operands: Instruction,
    ) -> Result<Nums<'c>> {
        match formula {
            Formula::One(f) => self.each(class, operands, 1, &|x| f(x[0])),
            Formula::Two(f) => self.each(class, operands, 2, &|x| f(x[0], x[1])),
            Formula::Three(f) => self.each(class, operands, 3, &|x| f(x[0], x[1], x[2])),
            Formula::Four(f) => self.each(class, operands, 4, &|x| f([x[0], x[1], x[2], x[3]])),
        }
    }

    /// Applies the rule to each component. A scalar operand among vectors is used for every
    /// component.
    pub(super) fn each(
        &mut self,
        class: Class,
        operands: Instruction,
        arity: usize,
        formula: &dyn Fn(&[Num<'c>]) -> Num<'c>,
    ) -> Result<Nums<'c>> {
        let inputs = (0..arity).map(|index| self.components(operands, index));
        let inputs = inputs.collect::<Result<smallvec::SmallVec<[_; 3]>>>()?;
        let length = inputs.iter().map(|input| input.len()).max().unwrap_or(0);
        self.nums.require(inputs.iter().all(|input| [1, length].contains(&input.len())));
        self.nums.require(class.admits(inputs[0][0].ty));
        self.nums.check()?;
        let component = |index: usize| {
            let args = inputs.iter().map(|input| input[index % input.len()]);
            formula(&args.map(|arg| arg.with_sign(class == Class::Signed)).collect::<Nums>())
        };
        Ok((0..length).map(component).collect())
    }

    /// An operand that is a scalar or a vector, and so has at least one part.
    pub(super) fn components(&mut self, operands: Instruction, index: usize) -> Result<Nums<'c>> {
        let value = self.operand(operands, index)?;
        value.ty.component()?;
        Ok(value.parts)
    }
}

impl Class {
    pub fn admits(self, ty: Scalar) -> bool {
        match self {
            Class::Any => true,
            Class::Unsigned | Class::Signed => matches!(ty, Scalar::Int(_)),
            Class::Float => ty.is_float(),
        }
    }
}
