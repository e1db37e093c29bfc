//! OpenCL C's operators and conversions, on one scalar of any type.

use super::scope::Result;
use cacl_builtins::Math;
use cacl_protocol::debug::Number;
use std::cmp::Ordering;

pub const INT: Number = Number::Signed(4);

#[derive(Clone, Copy)]
pub struct Scalar {
    pub ty: Number,
    /// As in memory, zero-extended.
    pub bits: u64,
}

impl Scalar {
    /// An integer type wraps it.
    pub fn of_integer(value: i128, ty: Number) -> Scalar {
        match ty {
            Number::Float(_) => Scalar::of_real(value as f64, ty),
            Number::Bool => Scalar { ty, bits: (value != 0).into() },
            _ => Scalar { ty, bits: value as u64 & u64::MAX >> (64 - 8 * ty.bytes()) },
        }
    }

    pub fn of_real(value: f64, ty: Number) -> Scalar {
        let bits = match ty {
            Number::Float(2) => Math::F64ToF16Even.evaluate([value.to_bits(), 0, 0]),
            Number::Float(4) => (value as f32).to_bits().into(),
            Number::Float(_) => value.to_bits(),
            Number::Bool => (value != 0.0).into(),
            _ => return Scalar::of_integer(value as i128, ty),
        };
        Scalar { ty, bits }
    }

    pub fn is_real(self) -> bool {
        matches!(self.ty, Number::Float(_))
    }

    pub fn integer(self) -> i128 {
        match self.ty {
            Number::Signed(bytes) => {
                ((self.bits << (64 - 8 * bytes)) as i64 >> (64 - 8 * bytes)).into()
            }
            Number::Float(_) => self.real() as i128,
            _ => self.bits.into(),
        }
    }

    pub fn real(self) -> f64 {
        match self.ty {
            Number::Float(2) => f64::from_bits(Math::F16ToF64.evaluate([self.bits, 0, 0])),
            Number::Float(4) => f32::from_bits(self.bits as u32).into(),
            Number::Float(_) => f64::from_bits(self.bits),
            _ => self.integer() as f64,
        }
    }

    pub fn is_true(self) -> bool {
        self.real() != 0.0
    }

    pub fn convert(self, ty: Number) -> Scalar {
        if self.is_real() {
            Scalar::of_real(self.real(), ty)
        } else {
            Scalar::of_integer(self.integer(), ty)
        }
    }
}

/// C's integer promotion.
pub fn promoted(ty: Number) -> Number {
    if ty.bytes() < 4 && ty != Number::Float(2) { INT } else { ty }
}

/// C's usual arithmetic conversions.
pub fn common(a: Number, b: Number) -> Number {
    let rank = |ty: &Number| {
        (matches!(ty, Number::Float(_)), ty.bytes(), matches!(ty, Number::Unsigned(_)))
    };
    std::cmp::max_by_key(promoted(a), promoted(b), rank)
}

/// `None` if the operator gives no truth value. Both operands have one type.
pub fn test(operator: &str, a: Scalar, b: Scalar) -> Option<bool> {
    let order = if a.is_real() {
        a.real().partial_cmp(&b.real())
    } else {
        Some(a.integer().cmp(&b.integer()))
    };
    Some(match operator {
        "==" => order.is_some_and(Ordering::is_eq),
        "!=" => order.is_none_or(Ordering::is_ne),
        "<" => order.is_some_and(Ordering::is_lt),
        ">" => order.is_some_and(Ordering::is_gt),
        "<=" => order.is_some_and(Ordering::is_le),
        ">=" => order.is_some_and(Ordering::is_ge),
        "&&" => a.is_true() && b.is_true(),
        "||" => a.is_true() || b.is_true(),
        _ => return None,
    })
}

/// Both operands have the result's type.
pub fn compute(operator: &str, a: Scalar, b: Scalar) -> Result<Scalar> {
    if a.is_real() {
        let (x, y) = (a.real(), b.real());
        let result = match operator {
            "+" => x + y,
            "-" => x - y,
            "*" => x * y,
            "/" => x / y,
            _ => return Err(format!("`{operator}` needs integers")),
        };
        return Ok(Scalar::of_real(result, a.ty));
    }
    let (x, y) = (a.integer(), b.integer());
    // OpenCL C takes a shift's count modulo the width.
    let shift = y & (8 * i128::from(a.ty.bytes()) - 1);
    let result = match operator {
        "/" | "%" if y == 0 => return Err("division by zero".into()),
        "+" => x + y,
        "-" => x - y,
        "*" => x.wrapping_mul(y),
        "/" => x / y,
        "%" => x % y,
        "&" => x & y,
        "|" => x | y,
        "^" => x ^ y,
        "<<" => x << shift,
        _ => x >> shift,
    };
    Ok(Scalar::of_integer(result, a.ty))
}
