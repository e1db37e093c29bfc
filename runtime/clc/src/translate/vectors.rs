//! Components of vectors. A vector of a length that SPIR-V lacks is an array, and is worked on one
//! component at a time.

use super::layout::is_native_vector_length;
use super::{Result, Translator};
use crate::llvm::{Operand, Type, TypeId};
use crate::writer::{Ty, Value};
use spirv::Op;

/// A component of an `OpVectorShuffle` that has no source.
const UNDEFINED: u32 = u32::MAX;

impl Translator<'_> {
    fn is_odd_vector(&self, ty: TypeId) -> bool {
        matches!(self.module.types[ty], Type::Vector { length, .. } if !is_native_vector_length(length))
    }

    /// Runs an operation that treats each component alike: `emit` gets the result's type and the
    /// operands' values. It is called once, or for an odd vector once for each component.
    pub(super) fn lanewise(
        &mut self,
        result: TypeId,
        operands: &[&Operand],
        emit: impl Fn(&mut Self, Ty, &[Value]) -> Result<Value>,
    ) -> Result<Value> {
        let values = operands.iter().map(|it| self.operand(it)).collect::<Result<Vec<Value>>>()?;
        if !self.is_odd_vector(result) {
            let ty = self.ty(result)?;
            return emit(self, ty, &values);
        }
        let types = &self.module.types;
        let (ty, mut results) = (self.ty(types.component(result))?, Vec::new());
        for lane in 0..types.length(result) {
            let in_lane = |(operand, &value): (&&Operand, &Value)| match types[operand.ty] {
                Type::Vector { .. } => self.out.extract(value, lane),
                _ => value,
            };
            let scalars: Vec<Value> = operands.iter().zip(&values).map(in_lane).collect();
            results.push(emit(self, ty, &scalars)?);
        }
        self.aggregate(result, results)
    }

    /// A scalar is its own only component.
    pub(super) fn components(&mut self, value: Value, ty: TypeId) -> Vec<Value> {
        match self.module.types[ty] {
            Type::Vector { length, .. } => {
                (0..length).map(|it| self.out.extract(value, it)).collect()
            }
            _ => vec![value],
        }
    }

    /// An index that is a constant and within the vector.
    fn fixed_index(&self, vector: &Operand, index: &Operand) -> Option<u32> {
        let length = self.module.types.length(vector.ty);
        index.as_integer().filter(|&index| index < length.into()).map(|index| index as u32)
    }

    /// An index of any width, as 32 bits or more.
    fn index(&mut self, index: &Operand) -> Result<Value> {
        let (value, bits) = (self.operand(index)?, self.module.types.integer_bits(index.ty));
        match bits.unwrap_or(64) {
            32 | 64 => Ok(value),
            bits => self.resize(value, bits, 32, false),
        }
    }

    pub(super) fn extract_element(&mut self, vector: &Operand, index: &Operand) -> Result<Value> {
        let whole = self.operand(vector)?;
        if let Some(index) = self.fixed_index(vector, index) {
            return Ok(self.out.extract(whole, index));
        }
        let index = self.index(index)?;
        if !self.is_odd_vector(vector.ty) {
            let ty = self.out.component(whole.ty);
            return Ok(self.out.op(Op::VectorExtractDynamic, ty, &[whole.id, index.id]));
        }
        let components = self.components(whole, vector.ty);
        Ok(self.choose(&components, index))
    }

    /// The value at an index, or the last one if the index is beyond them.
    pub(super) fn choose(&mut self, values: &[Value], index: Value) -> Value {
        let (&last, others) = values.split_last().expect("there is a value to choose");
        (0..).zip(others).fold(last, |chosen, (position, &value)| {
            let is_here = self.out.test_with(Op::IEqual, index, position);
            self.out.select(is_here, value, chosen)
        })
    }

    pub(super) fn insert_element(
        &mut self,
        vector: &Operand,
        element: &Operand,
        index: &Operand,
    ) -> Result<Value> {
        let (whole, new) = (self.operand(vector)?, self.operand(element)?);
        if let Some(index) = self.fixed_index(vector, index) {
            return Ok(self.out.op(Op::CompositeInsert, whole.ty, &[new.id, whole.id, index]));
        }
        let index = self.index(index)?;
        if !self.is_odd_vector(vector.ty) {
            return Ok(self.out.op(
                Op::VectorInsertDynamic,
                whole.ty,
                &[whole.id, new.id, index.id],
            ));
        }
        let mut components = self.components(whole, vector.ty);
        for (position, component) in (0..).zip(&mut components) {
            let is_here = self.out.test_with(Op::IEqual, index, position);
            *component = self.out.select(is_here, new, *component);
        }
        self.aggregate(vector.ty, components)
    }

    pub(super) fn shuffle(
        &mut self,
        result: TypeId,
        first: &Operand,
        second: &Operand,
        mask: &[Option<u32>],
    ) -> Result<Value> {
        let sources = [self.operand(first)?, self.operand(second)?];
        if !self.is_odd_vector(result) && !self.is_odd_vector(first.ty) {
            let mask = mask.iter().map(|index| index.unwrap_or(UNDEFINED));
            let operands: Vec<u32> = sources.iter().map(|it| it.id).chain(mask).collect();
            return self.ty(result).map(|ty| self.out.op(Op::VectorShuffle, ty, &operands));
        }
        let length = self.module.types.length(first.ty);
        let ty = self.ty(self.module.types.component(result))?;
        let pick = |index: &Option<u32>| match *index {
            Some(index) => self.out.extract(sources[usize::from(index >= length)], index % length),
            None => self.out.undefined(ty),
        };
        let components = mask.iter().map(pick).collect();
        self.aggregate(result, components)
    }
}
