//! Does in floats what the source does in doubles only because a literal has no `f`, as in `x * 0.5`.
//!
//! A double has more than twice a float's digits. So a sum, a product or a quotient of floats that is rounded
//! to a double and then to a float is the same as one rounded once. A multiply-add is such a sum if one factor is a
//! power of two.

use super::Editor;
use crate::ir::{Op, Op::*, Value, Width};

impl Editor<'_> {
    /// The double rounded to a float, if one operation on floats gives that.
    pub(super) fn rounded_to_float(&mut self, double: Value) -> Option<Value> {
        let (op, args) = self.parts(double)?;
        let narrow = match op {
            FAdd64 => FAdd32,
            FSub64 => FSub32,
            FMul64 => FMul32,
            FDiv64 => FDiv32,
            Fma64 if args[..2].iter().any(|&factor| self.keeps_digits(factor)) => Fma32,
            _ => return None,
        };
        let floats = args[..op.inputs().len()].iter().map(|&arg| self.as_float(arg));
        let floats: Vec<Value> = floats.collect::<Option<_>>()?;
        Some(self.op(narrow, &floats))
    }

    /// `FLt64` or `FLe64` of a widened float and a constant, as a comparison of floats.
    pub(super) fn compared_as_floats(&mut self, op: Op, mut args: [Value; 2]) -> Option<Value> {
        let side = args.iter().position(|&arg| self.function.as_constant(arg).is_some())?;
        let limit = f64::from_bits(self.function.as_constant(args[side])?);
        args[1 - side] = self.as_float(args[1 - side])?;
        // `x < limit` holds for the floats below the next one up, and `x <= limit` up to the next one down.
        let mut float = limit as f32;
        match (op == FLt64) == (side == 1) {
            true if f64::from(float) < limit => float = float.next_up(),
            false if f64::from(float) > limit => float = float.next_down(),
            _ => {}
        }
        args[side] = self.constant(float.to_bits().into(), Width::W32);
        Some(self.op(if op == FLt64 { FLt32 } else { FLe32 }, &args))
    }

    /// The float that equals the double.
    fn as_float(&mut self, double: Value) -> Option<Value> {
        if let Some(number) = self.function.as_constant(double).map(f64::from_bits) {
            let is_exact = f64::from(number as f32) == number;
            return is_exact.then(|| self.constant((number as f32).to_bits().into(), Width::W32));
        }
        self.parts(double).filter(|parts| parts.0 == F32ToF64).map(|(_, [float, ..])| float)
    }

    /// Whether it is a power of two, of either sign. It is within 2²³ of 1, so that a subnormal sum is exact in a double.
    fn keeps_digits(&self, factor: Value) -> bool {
        self.function.as_constant(factor).is_some_and(|bits| {
            bits.trailing_zeros() >= 52 && (1e-7..1e7).contains(&f64::from_bits(bits).abs())
        })
    }
}
