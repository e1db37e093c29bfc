//! Conversions, relational functions and `dot`: those that SPIR-V has core instructions for.

use super::{Call, demangle::Scalar};
use crate::translate::Translator;
use crate::writer::{Type, Value, ids};
use spirv::{Capability, Decoration, Op, PackedVectorFormat};

impl Translator<'_> {
    pub(super) fn convert(&mut self, call: &Call, to: Scalar) -> Value {
        let (value, from, saturates) = (call.arguments[0], call.component, call.suffixes.saturates);
        let changes_sign = saturates && from.is_signed() != to.is_signed();
        let op = match (from.is_float(), to.is_float()) {
            (false, false) if changes_sign => call.by_sign(Op::SatConvertSToU, Op::SatConvertUToS),
            _ if value.ty == call.result => return value,
            (false, false) => call.by_sign(Op::SConvert, Op::UConvert),
            (false, true) => call.by_sign(Op::ConvertSToF, Op::ConvertUToF),
            (true, false) if to.is_signed() => Op::ConvertFToS,
            (true, false) => Op::ConvertFToU,
            (true, true) => Op::FConvert,
        };
        let result = self.out.op(op, call.result, &[value.id]);
        if saturates && !matches!(op, Op::SatConvertSToU | Op::SatConvertUToS) {
            self.out.decorate(result.id, Decoration::SaturatedConversion, &[]);
        }
        if let Some(mode) = call.suffixes.rounding.filter(|_| from.is_float() || to.is_float()) {
            self.out.decorate(result.id, Decoration::FPRoundingMode, &[mode as u32]);
        }
        result
    }

    pub(super) fn relational(&mut self, op: Op, call: &Call) -> Value {
        let holds = self.out.test(op, &call.arguments);
        let truth = if self.out.length(call.result) == 1 { 1 } else { u64::MAX };
        self.out.bool_to_number(holds, call.result, truth)
    }

    /// Both look at the top bit of each component.
    pub(super) fn any_or_all(&mut self, call: &Call, op: Op) -> Value {
        let is_negative = self.out.test_with(Op::SLessThan, call.arguments[0], 0);
        let truth = self.out.ty(Type::Bool);
        let holds = self.out.convert(op, truth, is_negative);
        self.out.bool_to_number(holds, call.result, 1)
    }

    /// `op` is `OpSDot`, `OpUDot` or `OpSUDot`. A third argument is added with saturation.
    pub(super) fn integer_dot(&mut self, call: &Call, op: Op, swaps: bool) -> Value {
        let op = match (op, call.arguments.len()) {
            (_, 2) => op,
            (Op::SDot, _) => Op::SDotAccSat,
            (Op::UDot, _) => Op::UDotAccSat,
            _ => Op::SUDotAccSat,
        };
        let mut operands = ids(&call.arguments);
        operands.swap(0, swaps.into());
        self.out.require_for(op);
        if self.out.length(call.arguments[0].ty) == 1 {
            self.out.require(Capability::DotProductInput4x8BitPacked);
            operands.push(PackedVectorFormat::PackedVectorFormat4x8Bit as u32);
        } else {
            self.out.require(Capability::DotProductInput4x8Bit);
        }
        self.out.op(op, call.result, &operands)
    }

    pub(super) fn dot(&mut self, call: &Call) -> Value {
        let (a, b) = (call.arguments[0], call.arguments[1]);
        let op = if self.out.length(a.ty) == 1 { Op::FMul } else { Op::Dot };
        self.out.op(op, call.result, &[a.id, b.id])
    }
}
