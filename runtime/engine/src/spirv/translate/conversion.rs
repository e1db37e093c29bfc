//! The conversion instructions, and the decorations that round and saturate them.

use super::rule::Class::*;
use super::{Operation, Translator, unsupported};
use crate::spirv::Result;
use crate::spirv::scalar::{Num, Nums, Rounding, regroup};
use spirv::{Decoration, Op};

impl<'c> Translator<'c> {
    pub(super) fn convert(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let (rest, decorations) = (operation.rest, &self.index().decorations);
        if rest.op == Op::Bitcast {
            return self.bitcast(operation);
        }
        let ty = operation.ty.component()?;
        let saturates = decorations.has(operation.id, Decoration::SaturatedConversion);
        let rounding = decorations.literal(operation.id, Decoration::FPRoundingMode);
        let rounding = rounding.map(rounding_mode).transpose()?;
        let (nearest, truncating) =
            (rounding.unwrap_or(Rounding::RTE), rounding.unwrap_or(Rounding::RTZ));

        let resize = |x: Num<'c>| {
            if saturates { x.saturate(ty, x.is_signed) } else { x.resize(ty) }
        };
        let to_float = |x: Num<'c>| x.int_to_float(ty, nearest);
        let change_sign = |x: Num<'c>| x.saturate(ty, !x.is_signed);
        let (class, convert): (_, &dyn Fn(Num<'c>) -> Num<'c>) = match rest.op {
            Op::UConvert | Op::ConvertPtrToU | Op::ConvertUToPtr => (Unsigned, &resize),
            Op::SConvert => (Signed, &resize),
            Op::SatConvertUToS => (Unsigned, &change_sign),
            Op::SatConvertSToU => (Signed, &change_sign),
            Op::ConvertUToF => (Unsigned, &to_float),
            Op::ConvertSToF => (Signed, &to_float),
            Op::ConvertFToU => (Float, &|x| x.float_to_int(ty, false, truncating, saturates)),
            Op::ConvertFToS => (Float, &|x| x.float_to_int(ty, true, truncating, saturates)),
            Op::FConvert => (Float, &|x| x.convert_float(ty, nearest)),
            _ => return unsupported(),
        };
        self.each(class, rest, 1, &|x| convert(x[0]))
    }

    fn bitcast(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let source = self.operand(operation.rest, 0)?;
        Ok(match (source.ty.component(), operation.ty.component()) {
            (Ok(_), Ok(ty)) => regroup(&source.parts, ty),
            // `llvm-spirv` emits casts of an image, a sampler or an event to the same type, which
            // change nothing.
            _ => source.parts,
        })
    }
}

pub fn rounding_mode(literal: u32) -> Result<Rounding> {
    match Rounding::from_u32(literal) {
        Some(rounding) => Ok(rounding),
        None => refuse!("rounding mode {literal} is unknown"),
    }
}
