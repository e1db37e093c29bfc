//! 128-bit integers, as pairs of 64-bit halves.

use super::{Result, Translator, fault};
use crate::writer::{Ty, Type, Value};
use spirv::{Op, OpenclStd100Op as Std};

#[derive(Clone, Copy)]
pub struct Halves {
    pub low: Value,
    pub high: Value,
}

impl Translator<'_> {
    pub(super) fn wide_type(&mut self) -> Ty {
        let half = self.out.int_type(64);
        self.out.ty(Type::Array(half, 2))
    }

    pub(super) fn split(&mut self, wide: Value) -> Halves {
        Halves { low: self.out.extract(wide, 0), high: self.out.extract(wide, 1) }
    }

    fn join(&mut self, Halves { low, high }: Halves) -> Value {
        let ty = self.wide_type();
        self.out.composite(ty, &[low, high])
    }

    /// Extends a 64-bit integer.
    pub(super) fn widen(&mut self, low: Value, is_signed: bool) -> Value {
        let high = match is_signed {
            true => self.out.binary_with(Op::ShiftRightArithmetic, low, 63),
            false => self.out.long(0),
        };
        self.join(Halves { low, high })
    }

    pub(super) fn wide_binary(&mut self, op: Op, left: Value, right: Value) -> Result<Value> {
        let (a, b) = (self.split(left), self.split(right));
        let result = match op {
            Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor => Halves {
                low: self.out.binary(op, a.low, b.low),
                high: self.out.binary(op, a.high, b.high),
            },
            Op::IAdd | Op::ISub => {
                let low = self.out.binary(op, a.low, b.low);
                let compared = if op == Op::IAdd { [low, a.low] } else { [a.low, b.low] };
                let carries = self.out.test(Op::ULessThan, &compared);
                let carry = self.out.bool_to_number(carries, low.ty, 1);
                let high = self.out.binary(op, a.high, b.high);
                Halves { low, high: self.out.binary(op, high, carry) }
            }
            Op::IMul => {
                let mut high = self.out.library(Std::u_mul_hi, a.low.ty, &[a.low, b.low]);
                for (x, y) in [(a.low, b.high), (a.high, b.low)] {
                    let product = self.out.binary(Op::IMul, x, y);
                    high = self.out.binary(Op::IAdd, high, product);
                }
                Halves { low: self.out.binary(Op::IMul, a.low, b.low), high }
            }
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                self.wide_shift(op, a, b.low)
            }
            _ => return fault("integers of more than 64 bits can't be divided"),
        };
        Ok(self.join(result))
    }

    fn wide_shift(&mut self, op: Op, Halves { low, high }: Halves, count: Value) -> Halves {
        let is_left = op == Op::ShiftLeftLogical;
        // Bits leave one half and enter the other.
        let leaving = if is_left { low } else { high };
        let entered = self.funnel_shift(is_left, [high, low], count);
        let within_half = self.out.binary_with(Op::BitwiseAnd, count, 63);
        let shifted = self.out.binary(op, leaving, within_half);
        let fill = match op {
            Op::ShiftRightArithmetic => self.out.binary_with(op, leaving, 63),
            _ => self.out.long(0),
        };
        let is_far = self.out.test_with(Op::UGreaterThan, count, 63);
        let leaving = self.out.select(is_far, fill, shifted);
        let entered = self.out.select(is_far, shifted, entered);
        match is_left {
            true => Halves { low: leaving, high: entered },
            false => Halves { low: entered, high: leaving },
        }
    }

    /// The high halves decide, unless they are equal.
    pub(super) fn wide_compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        let (a, b) = (self.split(left), self.split(right));
        let unsigned = match op {
            Op::SLessThan => Op::ULessThan,
            Op::SLessThanEqual => Op::ULessThanEqual,
            Op::SGreaterThan => Op::UGreaterThan,
            Op::SGreaterThanEqual => Op::UGreaterThanEqual,
            _ => op,
        };
        let is_tied = self.out.test(Op::IEqual, &[a.high, b.high]);
        let by_low = self.out.test(unsigned, &[a.low, b.low]);
        let by_high = self.out.test(op, &[a.high, b.high]);
        self.out.select(is_tied, by_low, by_high)
    }
}
