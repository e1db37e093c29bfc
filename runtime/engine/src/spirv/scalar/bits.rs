//! Operations on bits: shifts, signs, counts, and regrouping into scalars of another size.

use super::arithmetic::Pair;
use super::{Num, Nums, Scalar};
use crate::ir::Op::*;
use std::ops;

impl<'c> Num<'c> {
    /// The same bits as an unsigned integer.
    pub fn to_bits(self) -> Self {
        match self.ty {
            Scalar::Bool => (self & self.like(1)).retype(Scalar::Int(1)),
            _ => self.retype(Scalar::Int(self.ty.bits())).unsigned(),
        }
    }

    /// Undoes `to_bits`.
    pub fn bits_as(self, ty: Scalar) -> Self {
        match ty {
            Scalar::Bool => self.ne(self.like(0)),
            _ => self.retype(ty),
        }
    }

    pub fn has_top_bit(self) -> Self {
        let bits = self.to_bits().signed();
        bits.lt(bits.like(0))
    }

    pub fn abs(self) -> Self {
        match self.ty {
            Scalar::Float(_) => self & self.like(self.ty.top_bit() - 1),
            _ => self.max(-self),
        }
    }

    pub fn copy_sign(self, sign: Self) -> Self {
        self.abs() | (sign & sign.like(sign.ty.top_bit()))
    }

    /// Takes each bit from `ones` where `self` has it set, and otherwise from `zeros`.
    pub fn blend(self, ones: Self, zeros: Self) -> Self {
        zeros ^ ((zeros ^ ones) & self)
    }

    pub fn shift_left(self, count: Self) -> Self {
        let whole = self.retype(self.ty.register());
        whole.shifted([Shl32, Shl64], count).narrowed(self.ty)
    }

    pub fn shift_right(self, count: Self) -> Self {
        match self.is_signed {
            true => self.widened().shifted([SShr32, SShr64], count).narrowed(self.ty),
            false => self.shifted([UShr32, UShr64], count),
        }
    }

    fn shifted(self, pair: Pair, count: Self) -> Self {
        match count.as_constant() {
            Some(0) => self,
            _ => self.apply(pair, count.unsigned().resize(self.ty.register()).retype(self.ty)),
        }
    }

    pub fn rotate_left(self, count: Self) -> Self {
        let bits = self.like(self.ty.bits().into());
        if self.ty == self.ty.register() {
            return self.apply([RotateLeft32, RotateLeft64], count);
        }
        let count = count % bits;
        self.shift_left(count) | self.shift_right(bits - count)
    }

    fn count(self, pair: Pair) -> Self {
        self.nums.op(self.ty.pick(pair), &[self], self.ty)
    }

    pub fn count_ones(self) -> Self {
        self.count([CountOnes32, CountOnes64])
    }

    pub fn leading_zeros(self) -> Self {
        let spare = self.ty.register().bits() - self.ty.bits();
        let count = self.count([LeadingZeros32, LeadingZeros64]);
        if spare == 0 { count } else { count - self.like(spare.into()) }
    }

    pub fn trailing_zeros(self) -> Self {
        let count = self.count([TrailingZeros32, TrailingZeros64]);
        match self.ty == self.ty.register() {
            true => count,
            false => count.min(self.like(self.ty.bits().into())),
        }
    }

    pub fn reverse_bits(self) -> Self {
        let mut whole = self.unsigned().widened();
        for step in (0..whole.ty.bits().ilog2()).map(|power| 1u8 << power) {
            let lows = whole.like(u64::MAX / ((1 << step) + 1));
            whole = (whole & lows) << step | (whole >> step) & lows;
        }
        (whole >> (whole.ty.bits() - self.ty.bits())).retype(self.ty)
    }
}

/// Reads the same bits, lowest first, as scalars of another type.
pub fn regroup<'c>(parts: &[Num<'c>], ty: Scalar) -> Nums<'c> {
    let size = u32::from(ty.bits());
    let mut result = Nums::new();
    let (mut partial, mut filled): (Option<Num>, u32) = (None, 0);
    for part in parts {
        let (bits, mut used) = (part.to_bits(), 0);
        while used < part.ty.bits() {
            let piece = (bits >> used).resize(Scalar::Int(ty.bits())) << filled as u8;
            let taken = (size - filled).min((part.ty.bits() - used).into());
            partial = Some(partial.map_or(piece, |lower| lower | piece));
            (filled, used) = ((filled + taken) % size, used + taken as u8);
            if filled == 0 {
                result.extend(partial.take().map(|whole| whole.bits_as(ty)));
            }
        }
    }
    if let Some(rest) = partial {
        rest.nums.require(false);
    }
    result
}

impl ops::Not for Num<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ self.like(u64::MAX)
    }
}

impl ops::Shl<u8> for Num<'_> {
    type Output = Self;

    fn shl(self, count: u8) -> Self {
        match count {
            0 => self,
            _ => self.shift_left(self.nums.constant(count.into(), self.ty.register())),
        }
    }
}

impl ops::Shr<u8> for Num<'_> {
    type Output = Self;

    fn shr(self, count: u8) -> Self {
        self.shift_right(self.nums.constant(count.into(), self.ty.register()))
    }
}
