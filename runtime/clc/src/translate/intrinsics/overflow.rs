//! Arithmetic that also says whether it overflowed: `sadd.with.overflow` and its kin.

use crate::llvm::{Operand, TypeId, binary_named};
use crate::translate::types::container_bits;
use crate::translate::{Result, Translator, fault};
use crate::writer::Value;
use spirv::{Op, OpenclStd100Op as Std};

impl Translator<'_> {
    pub(super) fn with_overflow(
        &mut self,
        name: &str,
        result: TypeId,
        left: &Operand,
        right: &Operand,
    ) -> Result<Value> {
        let is_signed = name.starts_with('s');
        let (op, bits) =
            (name.get(1..4).and_then(binary_named), self.module.types.integer_bits(left.ty));
        let (Some(op), Some(bits)) = (op, bits) else {
            return fault(format!("`llvm.{name}` is not supported"));
        };
        let container = container_bits(bits);
        let (a, b) = (self.operand(left)?, self.operand(right)?);
        let a = self.resize(a, bits, container, is_signed)?;
        let b = self.resize(b, bits, container, is_signed)?;
        let whole = self.container_binary(op, a, b)?;
        let mut overflows = match (op, is_signed) {
            (Op::IAdd, false) => self.container_compare(Op::ULessThan, whole, a),
            (Op::ISub, false) => self.container_compare(Op::ULessThan, a, b),
            (Op::IMul, _) if container > 64 => self.wide_product_overflows(a, b, is_signed)?,
            (Op::IMul, _) => self.product_overflows(a, b, whole, is_signed),
            // The result should be below `a` just when `b` pulls it down.
            _ => {
                let pulls_down = if op == Op::IAdd { Op::SLessThan } else { Op::SGreaterThan };
                let zero = self.integer_constant(b.ty, 0);
                let should_fall = self.container_compare(pulls_down, b, zero);
                let fell = self.container_compare(Op::SLessThan, whole, a);
                self.out.binary(Op::LogicalNotEqual, should_fall, fell)
            }
        };
        let value = self.resize(whole, container, bits, false)?;
        if bits < container {
            let restored = self.resize(value, bits, container, is_signed)?;
            let is_cut = self.container_compare(Op::INotEqual, restored, whole);
            overflows = self.out.binary(Op::LogicalOr, overflows, is_cut);
        }
        self.aggregate(result, vec![value, overflows])
    }

    /// A product fits if its high half only extends its low half.
    fn product_overflows(&mut self, a: Value, b: Value, low: Value, is_signed: bool) -> Value {
        let top_bit = u64::from(self.out.bits(low.ty) - 1);
        let (function, extension) = match is_signed {
            true => (Std::s_mul_hi, self.out.binary_with(Op::ShiftRightArithmetic, low, top_bit)),
            false => (Std::u_mul_hi, self.out.null(low.ty)),
        };
        let high = self.out.library(function, low.ty, &[a, b]);
        self.out.test(Op::INotEqual, &[high, extension])
    }

    fn wide_product_overflows(&mut self, a: Value, b: Value, is_signed: bool) -> Result<Value> {
        if is_signed {
            // Multiply the magnitudes. A negative product may be one larger than a positive one.
            let (a_is_negative, b_is_negative) = (self.is_negative(a), self.is_negative(b));
            let (a, b) = (self.negate_if(a_is_negative, a)?, self.negate_if(b_is_negative, b)?);
            let is_negative = self.out.binary(Op::LogicalNotEqual, a_is_negative, b_is_negative);
            let [negative, positive] =
                [1 << 127, (1 << 127) - 1].map(|it| self.integer_constant(a.ty, it));
            let limit = self.out.select(is_negative, negative, positive);
            let product = self.container_binary(Op::IMul, a, b)?;
            let is_over = self.container_compare(Op::UGreaterThan, product, limit);
            let wraps = self.wide_product_overflows(a, b, false)?;
            return Ok(self.out.binary(Op::LogicalOr, is_over, wraps));
        }
        // Unless both high halves are set, at most one of the two cross products is not zero.
        let product = self.container_binary(Op::IMul, a, b)?;
        let (a, b, product) = (self.split(a), self.split(b), self.split(product));
        let ty = a.low.ty;
        let carried = self.out.library(Std::u_mul_hi, ty, &[a.low, b.low]);
        let mut overflows = self.out.test(Op::ULessThan, &[product.high, carried]);
        let must_be_zero = [
            self.out.library(Std::u_min, ty, &[a.high, b.high]),
            self.out.library(Std::u_mul_hi, ty, &[a.high, b.low]),
            self.out.library(Std::u_mul_hi, ty, &[a.low, b.high]),
        ];
        for value in must_be_zero {
            let is_set = self.out.test_with(Op::INotEqual, value, 0);
            overflows = self.out.binary(Op::LogicalOr, overflows, is_set);
        }
        Ok(overflows)
    }
}
