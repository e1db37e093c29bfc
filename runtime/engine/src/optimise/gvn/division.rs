//! Strength reduction of division by a constant: a multiplication by its scaled inverse, then a shift.

use super::Editor;
use super::algebra::{ADD, MUL, SUB, USHR};
use crate::ir::{Op, Op::*, Value, Width};

impl Editor<'_> {
    /// For the four kinds of division and remainder, by a divisor of at least two.
    pub(super) fn by_inverse(&mut self, op: Op, dividend: Value, divisor: u64) -> Option<Value> {
        let width = op.output();
        let is_signed =
            matches!(op, SDiv32 | SDiv64 | SRem32 | SRem64) && !self.is_natural(dividend);
        if divisor > width.ones() / 2 {
            return None;
        }
        let pick = |pair: [Op; 2]| pair[width as usize];
        let quotient = if is_signed && width == Width::W32 {
            self.signed_quotient(dividend, divisor)
        } else if is_signed {
            // `(x ^ sign) - sign` takes the sign off the dividend, and puts it on the quotient.
            let sign = self.with_constant([SShr32, SShr64], dividend, 8 * width.bytes() as u64 - 1);
            let flip = |editor: &mut Self, value: Value| {
                let flipped = editor.op(pick([Xor32, Xor64]), &[value, sign]);
                editor.op(pick(SUB), &[flipped, sign])
            };
            let magnitude = flip(self, dividend);
            let quotient = self.unsigned_quotient(magnitude, width.ones() / 2 + 1, divisor);
            flip(self, quotient)
        } else {
            self.unsigned_quotient(dividend, self.max(dividend), divisor)
        };
        if matches!(op, UDiv32 | UDiv64 | SDiv32 | SDiv64) {
            return Some(quotient);
        }
        let product = self.with_constant(MUL, quotient, divisor);
        Some(self.op(pick(SUB), &[dividend, product]))
    }

    fn signed_quotient(&mut self, dividend: Value, divisor: u64) -> Value {
        let log = u64::from(divisor.ilog2());
        if divisor.is_power_of_two() {
            return self.with_constant([SDivPower32; 2], dividend, log);
        }
        // The inverse has 32 bits and no sign. The operation takes it as signed, and makes up for that.
        let inverse = (1 << (32 + log)) / divisor + 1;
        let [inverse, shift] = [inverse, log].map(|bits| self.constant(bits, Width::W32));
        self.op(SDivInverse32, &[dividend, inverse, shift])
    }

    fn unsigned_quotient(&mut self, dividend: Value, max: u64, divisor: u64) -> Value {
        let (width, shift) = (self.function[dividend].width, u64::from(divisor.ilog2()));
        if divisor.is_power_of_two() {
            return self.with_constant(USHR, dividend, shift);
        }
        let one = 1u128 << (8 * width.bytes() as u64 + shift);
        let inverse = one.div_ceil(divisor.into());
        let is_exact = (inverse * u128::from(divisor) - one) * u128::from(max) < one;
        // Otherwise the inverse needs one more bit than a register has, which the sum supplies.
        let inverse = if is_exact { inverse } else { (2 * one).div_ceil(divisor.into()) };
        let mut high = self.with_constant([UMulHigh32, UMulHigh64], dividend, inverse as u64);
        if !is_exact {
            let rest = self.op(SUB[width as usize], &[dividend, high]);
            let half = self.with_constant(USHR, rest, 1);
            high = self.op(ADD[width as usize], &[half, high]);
        }
        self.with_constant(USHR, high, shift)
    }
}
