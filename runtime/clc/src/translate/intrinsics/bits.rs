//! Intrinsics that move bits about, written with shifts because kernels have no such instructions.

use crate::translate::Translator;
use crate::writer::Value;
use spirv::{Op, OpenclStd100Op as Std};

impl Translator<'_> {
    /// Reverses the order of an integer's pieces, which have `piece_bits` each. It swaps
    /// neighbouring pieces, then neighbouring pairs, and so on.
    pub(super) fn reverse(&mut self, mut value: Value, piece_bits: u32) -> Value {
        for level in piece_bits.ilog2()..self.out.bits(value.ty).ilog2() {
            let width = 1u64 << level;
            // Every other run of `width` bits: 0x5555…, 0x3333…, 0x0f0f… and so on.
            let mask = u64::MAX / ((1 << width) + 1);
            let lower = self.out.binary_with(Op::BitwiseAnd, value, mask);
            let raised = self.out.binary_with(Op::ShiftLeftLogical, lower, width);
            let upper = self.out.binary_with(Op::ShiftRightLogical, value, width);
            let lowered = self.out.binary_with(Op::BitwiseAnd, upper, mask);
            value = self.out.binary(Op::BitwiseOr, raised, lowered);
        }
        value
    }

    /// Shifts two integers as one of twice the width. A left shift gives the high half of that, and
    /// a right shift the low half.
    pub(in crate::translate) fn funnel_shift(
        &mut self,
        is_left: bool,
        [high, low]: [Value; 2],
        count: Value,
    ) -> Value {
        if high == low {
            let count =
                if is_left { count } else { self.out.op(Op::SNegate, count.ty, &[count.id]) };
            return self.out.library(Std::rotate, high.ty, &[high, count]);
        }
        let (kept, entering, forward, backward) = match is_left {
            true => (high, low, Op::ShiftLeftLogical, Op::ShiftRightLogical),
            false => (low, high, Op::ShiftRightLogical, Op::ShiftLeftLogical),
        };
        let top_bit = u64::from(self.out.bits(high.ty) - 1);
        let count = self.out.binary_with(Op::BitwiseAnd, count, top_bit);
        // A shift by `width - count` takes two steps, because one by the whole width is undefined.
        let remaining = self.out.binary_with(Op::BitwiseXor, count, top_bit);
        let entering = self.out.binary_with(backward, entering, 1);
        let entering = self.out.binary(backward, entering, remaining);
        let kept = self.out.binary(forward, kept, count);
        self.out.binary(Op::BitwiseOr, kept, entering)
    }
}
