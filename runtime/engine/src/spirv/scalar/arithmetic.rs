//! Arithmetic and comparisons, chosen by the operands' type.

use super::{FLOAT, HALF, Num, Nums, Rounding, Scalar};
use crate::ir::{Math, Op, Op::*, Width};
use std::ops;

/// The forms of an operation for 32 and for 64 bits.
pub type Pair<T = Op> = [T; 2];

impl Scalar {
    pub fn pick<T: Copy>(self, pair: Pair<T>) -> T {
        pair[usize::from(self.width() == Width::W64)]
    }
}

impl<'c> Num<'c> {
    /// Widens the value to fill its register: a signed integer is sign-extended, and a half becomes
    /// a float.
    pub fn widened(self) -> Self {
        match self.ty {
            HALF => self.convert_float(FLOAT, Rounding::RTE),
            Scalar::Int(bits) if self.is_signed && !bits.is_multiple_of(32) => {
                let whole = self.retype(self.ty.register());
                let spare = whole.ty.bits() - bits;
                whole << spare >> spare
            }
            Scalar::Int(_) => self.retype(self.ty.register()),
            _ => self,
        }
    }

    /// Undoes `widened`.
    pub fn narrowed(self, ty: Scalar) -> Self {
        match ty {
            _ if self.ty == ty => self,
            Scalar::Float(_) => self.convert_float(ty, Rounding::RTE),
            _ => (self & self.like(ty.ones())).retype(ty),
        }
    }

    /// Applies the 32- or 64-bit form of an operation, without widening the operands first.
    pub fn apply(self, pair: Pair, other: Self) -> Self {
        let args = [self, other.expect(self.ty)];
        let result = self.nums.op(self.ty.pick(pair), &args, self.ty);
        result.with_sign(self.is_signed)
    }

    fn both_widened(self, other: Self) -> [Self; 2] {
        [self, other.expect(self.ty).with_sign(self.is_signed)].map(Num::widened)
    }

    /// Widens, applies and narrows. For halves that rounds twice, but a float has so many more bits
    /// that the result of one basic operation is still correctly rounded.
    fn apply_widened(self, pair: Pair, other: Self) -> Self {
        let [a, b] = self.both_widened(other);
        a.apply(pair, b).narrowed(self.ty)
    }

    fn choose(self, unsigned: Pair, signed: Pair, float: Pair) -> Pair {
        match self.ty {
            Scalar::Float(_) => float,
            _ if self.is_signed => signed,
            _ => unsigned,
        }
    }

    /// Applies an operation whose low bits are the same for signed and unsigned operands, such as
    /// addition.
    fn wrapping(self, integer: Pair, float: Pair, other: Self) -> Self {
        let pair = self.choose(integer, integer, float);
        self.unsigned().apply_widened(pair, other).with_sign(self.is_signed)
    }

    fn compare(self, pair: Pair, other: Self) -> Self {
        let [a, b] = self.both_widened(other);
        self.nums.op(a.ty.pick(pair), &[a, b], Scalar::Bool)
    }

    pub fn eq(self, other: Self) -> Self {
        let pair = self.choose([Eq32, Eq64], [Eq32, Eq64], [FEq32, FEq64]);
        self.unsigned().compare(pair, other)
    }

    /// Whether the values differ, which is true if either is NaN.
    pub fn ne(self, other: Self) -> Self {
        let pair = self.choose([Ne32, Ne64], [Ne32, Ne64], [FNe32, FNe64]);
        self.unsigned().compare(pair, other)
    }

    pub fn lt(self, other: Self) -> Self {
        self.compare(self.choose([ULt32, ULt64], [SLt32, SLt64], [FLt32, FLt64]), other)
    }

    pub fn le(self, other: Self) -> Self {
        self.compare(self.choose([ULe32, ULe64], [SLe32, SLe64], [FLe32, FLe64]), other)
    }

    pub fn add_op(self) -> Pair {
        self.choose([Add32, Add64], [Add32, Add64], [FAdd32, FAdd64])
    }

    pub fn min_op(self) -> Pair {
        self.choose([UMin32, UMin64], [SMin32, SMin64], [FMin32, FMin64])
    }

    pub fn max_op(self) -> Pair {
        self.choose([UMax32, UMax64], [SMax32, SMax64], [FMax32, FMax64])
    }

    pub fn min(self, other: Self) -> Self {
        self.apply_widened(self.min_op(), other)
    }

    pub fn max(self, other: Self) -> Self {
        self.apply_widened(self.max_op(), other)
    }

    pub fn clamp(self, low: Self, high: Self) -> Self {
        self.max(low).min(high)
    }

    /// The least value of the type, which for a float is minus infinity.
    pub fn lowest(self) -> Self {
        match self.ty {
            Scalar::Float(_) => self.real(f64::NEG_INFINITY),
            _ => self.like(if self.is_signed { self.ty.top_bit() } else { 0 }),
        }
    }

    pub fn highest(self) -> Self {
        match self.ty {
            Scalar::Float(_) => self.real(f64::INFINITY),
            _ => !self.lowest(),
        }
    }

    pub fn select(self, if_true: Self, if_false: Self) -> Self {
        let (test, ty) = (self.expect(Scalar::Bool), if_true.ty);
        let args = [test, if_true, if_false.expect(ty)];
        match test.as_constant() {
            Some(0) => if_false,
            Some(_) => if_true,
            None => self.nums.op(ty.pick([Select32, Select64]), &args, ty),
        }
        .with_sign(if_true.is_signed)
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: Self, addend: Self) -> Self {
        let args = [self, factor.expect(self.ty), addend.expect(self.ty)];
        if self.ty != HALF {
            return self.nums.op(self.ty.pick([Fma32, Fma64]), &args, self.ty);
        }
        self.nums.op(FmaHalf, &args.map(Num::widened), FLOAT).narrowed(HALF)
    }

    /// The upper half of the whole product.
    pub fn mul_high(self, other: Self) -> Self {
        let bits = self.ty.bits();
        if bits.is_multiple_of(32) {
            let signed = [SMulHigh32, SMulHigh64];
            return self.apply(self.choose([UMulHigh32, UMulHigh64], signed, signed), other);
        }
        // With one factor at the top of its register, the product's upper half is the answer.
        let [a, b] = self.both_widened(other);
        a.mul_high(b << (b.ty.bits() - bits)).narrowed(self.ty)
    }

    /// Calls a library function. Halves go through floats; `result` is an integer type if given.
    pub fn call(self, pair: Pair<Math>, others: &[Self], result: Option<Scalar>) -> Self {
        let first = self.widened();
        let mut args = Nums::from_slice(&[first]);
        args.extend(others.iter().map(|other| other.widened()));
        let math = first.ty.pick(pair);
        match result {
            Some(ty) => self.nums.math(math, &args, ty),
            None => self.nums.math(math, &args, first.ty).narrowed(self.ty),
        }
    }

    pub fn is_nan(self) -> Self {
        self.ne(self)
    }

    pub fn is_infinite(self) -> Self {
        self.abs().eq(self.highest())
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident($a:ident, $b:ident) = $body:expr;)*) => {$(
        impl<'c> ops::$name for Num<'c> {
            type Output = Self;

            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $body
            }
        }
    )*};
}

operators! {
    Add::add(a, b) = a.wrapping([Add32, Add64], [FAdd32, FAdd64], b);
    Sub::sub(a, b) = a.wrapping([Sub32, Sub64], [FSub32, FSub64], b);
    Mul::mul(a, b) = a.wrapping([Mul32, Mul64], [FMul32, FMul64], b);
    Div::div(a, b) = a.apply_widened(a.choose([UDiv32, UDiv64], [SDiv32, SDiv64], [FDiv32, FDiv64]), b);
    Rem::rem(a, b) = match a.ty {
        Scalar::Float(_) => a.call([Math::Fmod32, Math::Fmod64], &[b.expect(a.ty)], None),
        _ if a.is_signed => a.apply_widened([SRem32, SRem64], b),
        _ => a.apply([URem32, URem64], b),
    };
    BitAnd::bitand(a, b) = a.apply([And32, And64], b);
    BitOr::bitor(a, b) = a.apply([Or32, Or64], b);
    BitXor::bitxor(a, b) = a.apply([Xor32, Xor64], b);
}

impl ops::Neg for Num<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        match self.ty {
            Scalar::Float(_) => self ^ self.like(self.ty.top_bit()),
            _ => self.like(0) - self,
        }
    }
}
