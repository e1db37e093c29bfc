//! Floating-point intrinsics that no single instruction of `OpenCL.std` matches.

use crate::llvm::{Operand, TypeId};
use crate::translate::{Result, Translator, fault};
use crate::writer::{Access, Ty, Value};
use spirv::{Op, OpenclStd100Op as Std};

impl Translator<'_> {
    /// `minimum` and `maximum`. Unlike `fmin` and `fmax` they pass on a NaN, and -0 is below +0.
    pub(super) fn extreme_or_nan(&mut self, function: Std, a: Value, b: Value) -> Value {
        let extreme = self.out.library(function, a.ty, &[a, b]);
        // Equal numbers differ at most in their sign bits.
        let (a_bits, b_bits) = (self.out.bits_of(a), self.out.bits_of(b));
        let merge = if function == Std::fmin { Op::BitwiseOr } else { Op::BitwiseAnd };
        let merged = self.out.binary(merge, a_bits, b_bits);
        let merged = self.out.convert(Op::Bitcast, a.ty, merged);
        let are_equal = self.out.test(Op::FOrdEqual, &[a, b]);
        let ordered = self.out.select(are_equal, merged, extreme);
        let (has_nan, nan) =
            (self.out.test(Op::Unordered, &[a, b]), self.out.binary(Op::FAdd, a, b));
        self.out.select(has_nan, nan, ordered)
    }

    /// `is.fpclass`. Each class is a range of magnitudes, and has a bit of the mask for each sign.
    pub(super) fn is_in_classes(&mut self, ty: Ty, x: Value, mask: Value) -> Value {
        let width = self.out.bits(x.ty);
        let fraction_bits = match width {
            16 => 10,
            32 => 23,
            _ => 52,
        };
        let (largest, least_normal) = (u64::MAX >> (65 - width), 1 << fraction_bits);
        let infinity = largest + 1 - least_normal;
        let least_quiet_nan = infinity + least_normal / 2;
        let classes = [
            // The mask's bits for a negative and a positive number, and the range.
            (0, 0, infinity + 1..=least_quiet_nan - 1),
            (1, 1, least_quiet_nan..=largest),
            (2, 9, infinity..=infinity),
            (3, 8, least_normal..=infinity - 1),
            (4, 7, 1..=least_normal - 1),
            (5, 6, 0..=0),
        ];
        let (mask, bits) = (self.out.as_constant(mask).unwrap_or(0), self.out.bits_of(x));
        let mut result = self.out.constant(ty, 0);
        for (negative, positive, range) in classes {
            let (tested, sign) = match (mask >> negative & 1, mask >> positive & 1) {
                (0, 0) => continue,
                (1, 1) => (self.out.binary_with(Op::BitwiseAnd, bits, largest), 0),
                (is_negative, _) => (bits, is_negative << (width - 1)),
            };
            let above_start = self.out.binary_with(Op::ISub, tested, sign | range.start());
            let is_in =
                self.out.test_with(Op::ULessThanEqual, above_start, range.end() - range.start());
            result = self.out.binary(Op::LogicalOr, result, is_in);
        }
        result
    }

    pub(super) fn round_to_integer(&mut self, function: Std, ty: Ty, x: Value) -> Value {
        let rounded = self.out.library(function, x.ty, &[x]);
        self.out.convert(Op::ConvertFToS, ty, rounded)
    }

    /// LLVM returns a struct of two. `OpenCL.std` stores the second through a pointer.
    pub(super) fn with_two_results(
        &mut self,
        name: &str,
        result: TypeId,
        x: &Operand,
    ) -> Result<Value> {
        let function = match name {
            "frexp" => Std::frexp,
            "modf" => Std::modf,
            _ => Std::sincos,
        };
        let Some(second) = self.module.types.member(result, 1) else {
            return fault(format!("`llvm.{name}` does not return a struct"));
        };
        let (x, second) = (self.operand(x)?, self.ty(second)?);
        let address = self.out.private_variable(second);
        let first = self.out.library(function, x.ty, &[x, address]);
        let second = self.out.load(address, Access::default());
        self.aggregate(result, vec![first, second])
    }
}
