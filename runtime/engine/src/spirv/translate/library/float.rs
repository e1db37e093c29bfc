//! The math and common functions.

use super::Std;
use crate::ir::Math::{self, *};
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{HALF, INT, Num, Nums, Scalar};
use crate::spirv::translate::Translator;
use crate::spirv::translate::rule::{Class, Formula::*, Rule};
use crate::spirv::types::{Field, Type};
use std::f64::consts::PI;

/// The rule for a function that is a short formula of other operations.
pub fn rule(function: Std) -> Option<Rule> {
    use Std::*;
    let formula = match function {
        fabs => One(|x| x.abs()),
        copysign => Two(|x, y| x.copy_sign(y)),
        fma | mad => Three(|a, b, c| a.fma(b, c)),
        fmax | fmax_common => Two(|x, y| x.max(y)),
        fmin | fmin_common => Two(|x, y| x.min(y)),
        fmod => Two(|x, y| x % y),
        half_divide | native_divide => Two(|x, y| x / y),
        half_recip | native_recip => One(|x| x.real(1.0) / x),
        ilogb => One(|x| x.call([Ilogb32, Ilogb64], &[], Some(INT))),
        nextafter => Two(|x, y| match x.ty {
            HALF => x.nums.math(Nextafter16, &[x, y], HALF),
            _ => x.call([Nextafter32, Nextafter64], &[y], None),
        }),
        fclamp => Three(|x, low, high| x.clamp(low, high)),
        degrees => One(|x| scale(x, 180.0 / PI)),
        radians => One(|x| scale(x, PI / 180.0)),
        mix => Three(|x, y, a| {
            let [low, high, a] = [x, y, a].map(Num::widened);
            (high - low).fma(a, low).narrowed(x.ty)
        }),
        step => Two(|edge, x| x.lt(edge).select(x.real(0.0), x.real(1.0))),
        smoothstep => Three(smooth_step),
        sign => One(|x| {
            let is_signless = x.is_nan().select(x.like(0), x);
            x.like(0).lt(x.abs()).select(x.real(1.0).copy_sign(x), is_signless)
        }),
        _ => return None,
    };
    Some((Class::Float, formula))
}

/// For a function that `cacl_builtins::math` computes: its rows for floats and for doubles.
fn row(function: Std) -> Option<[Math; 2]> {
    use Std::*;
    Some(match function {
        acos => [Acos32, Acos64],
        acosh => [Acosh32, Acosh64],
        acospi => [Acospi32, Acospi64],
        asin => [Asin32, Asin64],
        asinh => [Asinh32, Asinh64],
        asinpi => [Asinpi32, Asinpi64],
        atan => [Atan32, Atan64],
        atan2 => [Atan232, Atan264],
        atanh => [Atanh32, Atanh64],
        atanpi => [Atanpi32, Atanpi64],
        atan2pi => [Atan2pi32, Atan2pi64],
        cbrt => [Cbrt32, Cbrt64],
        ceil => [Ceil32, Ceil64],
        cos | half_cos => [Cos32, Cos64],
        cosh => [Cosh32, Cosh64],
        cospi => [Cospi32, Cospi64],
        erf => [Erf32, Erf64],
        erfc => [Erfc32, Erfc64],
        exp | half_exp => [Exp32, Exp64],
        exp2 | half_exp2 => [Exp232, Exp264],
        exp10 | half_exp10 => [Exp1032, Exp1064],
        expm1 => [Expm132, Expm164],
        fdim => [Fdim32, Fdim64],
        floor => [Floor32, Floor64],
        fract => [Fract32, Fract64],
        frexp => [FrexpMantissa32, FrexpMantissa64],
        hypot => [Hypot32, Hypot64],
        ldexp => [Ldexp32, Ldexp64],
        lgamma | lgamma_r => [Lgamma32, Lgamma64],
        log | half_log => [Log32, Log64],
        log2 | half_log2 => [Log232, Log264],
        log10 | half_log10 => [Log1032, Log1064],
        log1p => [Log1p32, Log1p64],
        logb => [Logb32, Logb64],
        maxmag => [Maxmag32, Maxmag64],
        minmag => [Minmag32, Minmag64],
        modf => [Modf32, Modf64],
        pow => [Pow32, Pow64],
        pown => [Pown32, Pown64],
        powr | half_powr => [Powr32, Powr64],
        remainder | remquo => [Remainder32, Remainder64],
        rint => [Rint32, Rint64],
        rootn => [Rootn32, Rootn64],
        round => [Round32, Round64],
        rsqrt | half_rsqrt | native_rsqrt => [Rsqrt32, Rsqrt64],
        sin | half_sin | sincos => [Sin32, Sin64],
        sinh => [Sinh32, Sinh64],
        sinpi => [Sinpi32, Sinpi64],
        sqrt | half_sqrt | native_sqrt => [Sqrt32, Sqrt64],
        tan | half_tan => [Tan32, Tan64],
        tanh => [Tanh32, Tanh64],
        tanpi => [Tanpi32, Tanpi64],
        tgamma => [Tgamma32, Tgamma64],
        trunc => [Trunc32, Trunc64],
        native_cos => [NativeCos32, Cos64],
        native_exp => [NativeExp32, Exp64],
        native_exp2 => [NativeExp232, Exp264],
        native_exp10 => [NativeExp1032, Exp1064],
        native_log => [NativeLog32, Log64],
        native_log2 => [NativeLog232, Log264],
        native_log10 => [NativeLog1032, Log1064],
        native_powr => [NativePowr32, Powr64],
        native_sin => [NativeSin32, Sin64],
        native_tan => [NativeTan32, Tan64],
        _ => return None,
    })
}

/// For a function that also stores a result through its last argument: the rows that compute that
/// result, and its type if it is an integer.
fn stored_row(function: Std) -> Option<([Math; 2], Option<Scalar>)> {
    Some(match function {
        Std::fract => ([Floor32, Floor64], None),
        Std::modf => ([Trunc32, Trunc64], None),
        Std::sincos => ([Cos32, Cos64], None),
        Std::frexp => ([FrexpExponent32, FrexpExponent64], Some(INT)),
        Std::lgamma_r => ([LgammaSign32, LgammaSign64], Some(INT)),
        Std::remquo => ([RemquoQuotient32, RemquoQuotient64], Some(INT)),
        _ => return None,
    })
}

impl<'c> Translator<'c> {
    pub(super) fn float_function(
        &mut self,
        function: Std,
        operands: Instruction,
        result: &Type,
    ) -> Result<Nums<'c>> {
        let ty = result.component()?;
        let Some(pair) = row(function) else {
            if function != Std::nan || !ty.is_float() {
                refuse!("`{function:?}` is not supported with these types");
            }
            let nan = self.nums.constant(0, ty).real(f64::NAN);
            return Ok((0..result.scalars).map(|_| nan).collect());
        };
        let arity = pair[0].inputs().len();
        let parts = self.each(Class::Float, operands, arity, &|x| match function {
            Std::fract if ty == HALF => below_one(x[0].call(pair, &[], None)),
            _ => x[0].call(pair, &x[1..], None),
        })?;
        if let Some((pair, integer)) = stored_row(function) {
            let values =
                self.each(Class::Float, operands, arity, &|x| x[0].call(pair, &x[1..], integer))?;
            let pointer = self.pointer(operands, arity)?;
            let scalar = values[0].ty;
            self.describe_access(values.len() as u64 * scalar.bytes(), pointer.pointee.align);
            for (index, value) in (0..).zip(values) {
                pointer.location().store(Field { scalar, offset: index * scalar.bytes() }, value);
            }
        }
        Ok(parts)
    }
}

/// Keeps `fract`'s result below one: narrowing it to a half could round it up to one.
fn below_one(x: Num<'_>) -> Num<'_> {
    let one = x.real(1.0).to_bits();
    x.to_bits().eq(one).select((one - one.like(1)).retype(x.ty), x)
}

fn scale(x: Num<'_>, factor: f64) -> Num<'_> {
    let wide = x.widened();
    (wide * wide.real(factor)).narrowed(x.ty)
}

fn smooth_step<'c>(low: Num<'c>, high: Num<'c>, x: Num<'c>) -> Num<'c> {
    let ty = x.ty;
    let [low, high, x] = [low, high, x].map(Num::widened);
    let t = ((x - low) / (high - low)).clamp(x.real(0.0), x.real(1.0));
    (t * t * t.fma(x.real(-2.0), x.real(3.0))).narrowed(ty)
}
