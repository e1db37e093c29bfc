//! Dot products of integers.

use super::{Operation, Translator, library, one};
use crate::spirv::Result;
use crate::spirv::scalar::{INT, Nums, Scalar, regroup};
use spirv::Op::*;

impl<'c> Translator<'c> {
    pub(super) fn dot_product(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let (rest, ty) = (operation.rest, operation.ty.component()?);
        let is_signed = !matches!(rest.op, UDot | UDotAccSat);
        let mut factors = |index: usize, is_signed: bool| -> Result<Nums<'c>> {
            let mut parts = self.components(rest, index)?;
            // A scalar is four packed bytes.
            if let [packed] = parts[..] {
                parts = regroup(&[packed.expect(INT)], Scalar::Int(8));
            }
            Ok(parts.iter().map(|part| part.with_sign(is_signed).resize(ty)).collect())
        };
        let (a, b) = (factors(0, is_signed)?, factors(1, matches!(rest.op, SDot | SDotAccSat))?);
        self.nums.require(a.len() == b.len());
        let products = a.into_iter().zip(b).map(|(a, b)| a * b);
        let sum = products.fold(self.nums.constant(0, ty), |sum, product| sum + product);
        match rest.op {
            SDot | UDot | SUDot => one(sum),
            _ => one(library::saturating_add(sum.with_sign(is_signed), self.scalar(rest, 2)?)),
        }
    }
}
