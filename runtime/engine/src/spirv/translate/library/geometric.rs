//! The geometric functions. Halves are computed as floats.

use super::Std;
use crate::ir::Math::{Rsqrt32, Rsqrt64, Sqrt32, Sqrt64};
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{DOUBLE, Num, Nums, Scalar};
use crate::spirv::translate::Translator;

impl<'c> Translator<'c> {
    /// The first `N` operands, which must be float vectors of one type. Halves are widened to
    /// floats.
    pub(in crate::spirv::translate) fn float_vectors<const N: usize>(
        &mut self,
        operands: Instruction,
    ) -> Result<[Nums<'c>; N]> {
        let mut vectors = [(); N].map(|()| Nums::new());
        for index in 0..N {
            let parts = self.components(operands, index)?;
            self.nums.require(parts[0].ty.is_float());
            vectors[index] = parts.into_iter().map(Num::widened).collect();
            self.nums.require(vectors[index].len() == vectors[0].len());
        }
        self.nums.check()?;
        Ok(vectors)
    }

    pub(super) fn geometric(
        &mut self,
        function: Std,
        operands: Instruction,
        ty: Scalar,
    ) -> Result<Nums<'c>> {
        let vector: Nums = match function {
            Std::cross => {
                let [a, b] = self.float_vectors(operands)?;
                return Ok(cross(&a, &b)?.iter().map(|part| part.narrowed(ty)).collect());
            }
            Std::distance | Std::fast_distance => {
                let [a, b] = self.float_vectors(operands)?;
                a.into_iter().zip(b).map(|(a, b)| a - b).collect()
            }
            _ => self.float_vectors::<1>(operands)?[0].clone(),
        };
        let parts: Nums = match function {
            Std::length | Std::distance => [length(&vector)][..].into(),
            Std::normalize => normalise(&vector),
            Std::fast_normalize => times(&vector, inverse_length(&vector)),
            _ => [fast_length(&vector)][..].into(),
        };
        Ok(parts.iter().map(|part: &Num<'c>| part.narrowed(ty)).collect())
    }
}

pub fn dot<'c>(a: &[Num<'c>], b: &[Num<'c>]) -> Num<'c> {
    let rest = a.iter().zip(b).skip(1);
    rest.fold(a[0] * b[0], |sum, (a, &b)| a.fma(b, sum))
}

fn cross<'c>(a: &[Num<'c>], b: &[Num<'c>]) -> Result<Nums<'c>> {
    if !matches!(a.len(), 3 | 4) {
        refuse!("`cross` takes vectors of 3 or 4 components");
    }
    let axes = [(1, 2), (2, 0), (0, 1)].into_iter();
    let parts = axes.map(|(i, j)| a[i] * b[j] - a[j] * b[i]);
    Ok(parts.chain([a[0].like(0)]).take(a.len()).collect())
}

fn times<'c>(vector: &[Num<'c>], factor: Num<'c>) -> Nums<'c> {
    vector.iter().map(|&part| part * factor).collect()
}

fn fast_length<'c>(vector: &[Num<'c>]) -> Num<'c> {
    dot(vector, vector).call([Sqrt32, Sqrt64], &[], None)
}

/// A power of two that keeps the sum of squares from overflowing or underflowing, and its inverse.
fn safe_scale<'c>(vector: &[Num<'c>]) -> [Num<'c>; 2] {
    let sum = dot(vector, vector);
    let (least, up, down) = if sum.ty == DOUBLE { (-900, 600, -516) } else { (-100, 100, -68) };
    let power = |exponent| sum.real(2f64.powi(exponent));
    let (is_small, is_large) = (sum.lt(power(least)), sum.eq(sum.highest()));
    [1, -1].map(|sign| {
        is_small.select(power(sign * up), is_large.select(power(sign * down), power(0)))
    })
}

fn length<'c>(vector: &[Num<'c>]) -> Num<'c> {
    if let [only] = vector {
        return only.abs();
    }
    let [scale, inverse] = safe_scale(vector);
    fast_length(&times(vector, scale)) * inverse
}

/// One over the length; one for the zero vector, which stays as it is.
fn inverse_length<'c>(vector: &[Num<'c>]) -> Num<'c> {
    let sum = dot(vector, vector);
    let inverse = sum.call([Rsqrt32, Rsqrt64], &[], None);
    sum.eq(sum.like(0)).select(sum.real(1.0), inverse)
}

fn normalise<'c>(vector: &[Num<'c>]) -> Nums<'c> {
    // If any components are infinite, those count as one and the others as zero.
    let (zero, one) = (vector[0].like(0), vector[0].real(1.0));
    let largest = vector.iter().fold(zero, |largest, part| largest.max(part.abs()));
    let weight = largest.is_infinite().select(zero, one);
    let tame = |&part: &Num<'c>| part.is_infinite().select(one.copy_sign(part), part * weight);
    let vector: Nums = vector.iter().map(tame).collect();

    // Scaling up comes first and scaling down last, so that no step is needlessly subnormal.
    let [scale, _] = safe_scale(&vector);
    let inverse = inverse_length(&times(&vector, scale));
    let (up, down) = (scale.max(one), scale.min(one));
    vector.iter().map(|&part| part * up * inverse * down).collect()
}
