//! Conversions between integers and floats of every size, with rounding and saturation.

use super::{DOUBLE, FLOAT, HALF, INT, LONG, Num, Scalar};
use crate::ir::{Math::*, Op};

/// The rounding modes, in this order: to nearest even, toward zero, up, down.
pub use spirv::FPRoundingMode as Rounding;

impl<'c> Num<'c> {
    fn mismatch(self, ty: Scalar) -> Self {
        self.nums.require(false);
        self.nums.undefined(ty)
    }

    /// Converts an integer to another width: extends it as `is_signed` says, or truncates it.
    pub fn resize(self, ty: Scalar) -> Self {
        let (Scalar::Int(from), Scalar::Int(to)) = (self.ty, ty) else {
            return self.mismatch(ty);
        };
        if from == to {
            return self;
        }
        let extends_sign = self.is_signed && from < to;
        let whole = self.with_sign(extends_sign).widened();
        let whole = match (whole.ty, ty.register()) {
            (INT, LONG) if extends_sign => self.nums.op(Op::SignExtend, &[whole], LONG),
            (INT, LONG) => self.nums.op(Op::ZeroExtend, &[whole], LONG),
            (LONG, INT) => self.nums.op(Op::Truncate, &[whole], INT),
            _ => whole,
        };
        let is_clean = from < to && !extends_sign;
        if is_clean { whole.retype(ty) } else { whole.narrowed(ty) }.with_sign(self.is_signed)
    }

    /// Converts an integer to another size and signedness, clamping it to the new range.
    pub fn saturate(self, ty: Scalar, to_signed: bool) -> Self {
        let highest = |ty: Scalar, is_signed: bool| ty.ones() >> u8::from(is_signed);
        let mut value = self;
        if self.is_signed && !to_signed {
            value = value.max(self.like(0));
        } else if self.is_signed && ty.bits() < self.ty.bits() {
            value = value.max(self.like(!highest(ty, true)));
        }
        if highest(ty, to_signed) < highest(self.ty, self.is_signed) {
            value = value.min(self.like(highest(ty, to_signed)));
        }
        value.resize(ty)
    }

    pub fn convert_float(self, ty: Scalar, rounding: Rounding) -> Self {
        let mode = rounding as usize;
        let math = match (self.ty, ty) {
            (Scalar::Float(from), Scalar::Float(to)) if from == to => return self,
            (FLOAT, DOUBLE) => return self.nums.op(Op::F32ToF64, &[self], ty),
            (DOUBLE, FLOAT) if mode == 0 => return self.nums.op(Op::F64ToF32, &[self], ty),
            (DOUBLE, FLOAT) => [F64ToF32Zero, F64ToF32Up, F64ToF32Down][mode - 1],
            (HALF, FLOAT) => return self.nums.op(Op::WidenHalf, &[self], ty),
            (HALF, DOUBLE) => F16ToF64,
            (FLOAT, HALF) if mode == 0 => return self.nums.op(Op::NarrowToHalf, &[self], ty),
            (FLOAT, HALF) => [F32ToF16Zero, F32ToF16Up, F32ToF16Down][mode - 1],
            (DOUBLE, HALF) => [F64ToF16Even, F64ToF16Zero, F64ToF16Up, F64ToF16Down][mode],
            _ => return self.mismatch(ty),
        };
        self.nums.math(math, &[self], ty)
    }

    pub fn int_to_float(self, ty: Scalar, rounding: Rounding) -> Self {
        use Op::*;
        if ty == HALF {
            // Going through a float cannot round twice: an integer that a float can't hold exactly
            // overflows a half anyway.
            return self.int_to_float(FLOAT, Rounding::RTE).convert_float(HALF, rounding);
        }
        let whole = self.widened();
        let (nearest, directed) = match (whole.ty, self.is_signed, ty) {
            (INT, true, DOUBLE) => (S32ToF64, None),
            (INT, false, DOUBLE) => (U32ToF64, None),
            (INT, true, FLOAT) => (S32ToF32, Some([S32ToF32Zero, S32ToF32Up, S32ToF32Down])),
            (INT, false, FLOAT) => (U32ToF32, Some([U32ToF32Zero, U32ToF32Up, U32ToF32Down])),
            (LONG, true, FLOAT) => (S64ToF32, Some([S64ToF32Zero, S64ToF32Up, S64ToF32Down])),
            (LONG, false, FLOAT) => (U64ToF32, Some([U64ToF32Zero, U64ToF32Up, U64ToF32Down])),
            (LONG, true, DOUBLE) => (S64ToF64, Some([S64ToF64Zero, S64ToF64Up, S64ToF64Down])),
            (LONG, false, DOUBLE) => (U64ToF64, Some([U64ToF64Zero, U64ToF64Up, U64ToF64Down])),
            _ => return self.mismatch(ty),
        };
        match (directed, rounding as usize) {
            (Some(directed), mode @ 1..) => self.nums.math(directed[mode - 1], &[whole], ty),
            _ => self.nums.op(nearest, &[whole], ty),
        }
    }

    /// The whole number that a conversion to an integer makes of this float, but with its fraction
    /// left on when rounding toward zero.
    fn rounded(self, rounding: Rounding) -> Self {
        let float = self.widened();
        match rounding {
            Rounding::RTZ => float,
            Rounding::RTE => float.call([Rint32, Rint64], &[], None),
            Rounding::RTP => float.call([Ceil32, Ceil64], &[], None),
            Rounding::RTN => float.call([Floor32, Floor64], &[], None),
        }
    }

    /// Whether an integer type can hold this float once it is rounded.
    pub fn fits(self, ty: Scalar, to_signed: bool, rounding: Rounding) -> Self {
        let rounded = self.rounded(rounding);
        let end = f64::from(ty.bits() - u8::from(to_signed)).exp2();
        let least = if to_signed { -end } else { 0.0 };
        // In a wide type, `least - 1` rounds to `least`.
        let is_high_enough =
            rounded.real(least - 1.0).lt(rounded) | rounded.real(least).le(rounded);
        is_high_enough & rounded.lt(rounded.real(end))
    }

    /// Without saturation a value out of range gives some integer, as the specification allows.
    pub fn float_to_int(
        self,
        ty: Scalar,
        to_signed: bool,
        rounding: Rounding,
        saturates: bool,
    ) -> Self {
        use Op::*;
        let rounded = self.rounded(rounding);
        if let (FLOAT, Scalar::Int(bits @ (8 | 16)), true) =
            (rounded.ty, ty, saturates && !to_signed)
        {
            return self
                .nums
                .op(if bits == 8 { F32ToU8 } else { F32ToU16 }, &[rounded], ty)
                .unsigned();
        }
        let pair = match (ty.register(), to_signed) {
            (INT, true) => [F32ToS32, F64ToS32],
            (INT, false) => [F32ToU32, F64ToU32],
            (_, true) => [F32ToS64, F64ToS64],
            (_, false) => [F32ToU64, F64ToU64],
        };
        let whole = self.nums.op(rounded.ty.pick(pair), &[rounded], ty.register());
        let whole = whole.with_sign(to_signed);
        if saturates { whole.saturate(ty, to_signed) } else { whole.resize(ty) }
    }
}
