//! Formulas: short runs of operations that an atomic applies to its word.

use super::Op;
use std::fmt;

/// A formula has at most this many operations, and takes at most this many operands of its atomic: `value`,
/// `comparand`, `second`, `third` and `fourth`, in that order.
pub const MAX_FORMULA_STEPS: usize = 32;
pub const MAX_FORMULA_OPERANDS: usize = 5;

/// Its result is that of its last step.
#[derive(Clone, Debug)]
pub struct Formula {
    pub steps: Vec<(Op, Vec<Term>)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Term {
    /// What the word holds.
    Old,
    Operand(usize),
    Const(u64),
    /// The result of an earlier step.
    Step(usize),
}

impl fmt::Display for Formula {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.steps.iter().try_for_each(|(op, terms)| write!(out, " {op:?}{terms:?}"))
    }
}
