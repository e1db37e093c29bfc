//! Gives constants their values, specialised as the application asked.

use super::{Translator, Val, one};
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{Num, NumBuilder, Nums, Scalar};
use crate::spirv::types::{HANDLE, Type};
use crate::spirv::{Id, Result};
use spirv::{Decoration, Op};
use std::mem;

impl<'c> Translator<'c> {
    /// The value of an id from outside functions. Any code that it needs goes in the entry block.
    pub(super) fn global(&mut self, id: Id) -> Result<Val<'c>> {
        let symbol = self.symbol(id);
        if let Some(value) = self.globals.get(&symbol) {
            return Ok(value.clone());
        }
        let definition = self.index().definition(id)?;
        let block = mem::take(&mut self.nums.builder().block);
        let locals = mem::take(&mut self.locals);
        let value = self.deeper("constants", |this| this.evaluate(id, definition))?;
        self.locals = locals;
        self.nums.builder().block = block;
        self.globals.insert(symbol, value.clone());
        Ok(value)
    }

    pub(super) fn integer(&mut self, id: Id) -> Result<u64> {
        let parts = self.value(id)?.parts;
        match (parts.first().and_then(|part| part.as_constant()), parts.len()) {
            (Some(bits), 1) => Ok(bits),
            _ => refuse!("%{id} must be a constant"),
        }
    }

    pub(super) fn filled(
        &mut self,
        ty: &Type,
        make: fn(&'c NumBuilder, Scalar) -> Num<'c>,
    ) -> Result<Nums<'c>> {
        let fields = ty.fields()?.iter();
        Ok(fields.map(|field| make(self.nums, field.scalar)).collect())
    }

    fn evaluate(&mut self, id: Id, definition: Instruction<'c>) -> Result<Val<'c>> {
        use Op::*;
        if definition.op == Function || self.index().is_type(id) {
            refuse!("%{id} is not a value");
        }
        let mut operation = self.operation(definition)?;
        let (rest, ty) = (operation.rest, operation.ty.clone());
        let spec_id = self.index().decorations.literal(id, Decoration::SpecId);
        let given = spec_id.and_then(|id| self.linker.modules[self.unit].specialised.get(&id));
        let parts = match definition.op {
            Variable => one(self.module_variable(&operation)?)?,
            Undef => self.filled(&ty, NumBuilder::undefined)?,
            ConstantNull => self.filled(&ty, |nums, scalar| nums.constant(0, scalar))?,
            ConstantTrue | ConstantFalse | SpecConstantTrue | SpecConstantFalse => {
                let default = matches!(definition.op, ConstantTrue | SpecConstantTrue);
                let is_true = given.map_or(default, |&bits| bits != 0);
                one(self.nums.constant(u64::MAX * u64::from(is_true), Scalar::Bool))?
            }
            Constant | SpecConstant => {
                let high = u64::from(rest.get(1).unwrap_or(0));
                let bits = given.copied().unwrap_or(high << 32 | u64::from(rest.get(0)?));
                let scalar = ty.component()?;
                self.nums.require(scalar != Scalar::Bool);
                one(self.nums.constant(bits, scalar))?
            }
            ConstantSampler => one(self.nums.constant(sampler_bits(rest)?, HANDLE))?,
            SpecConstantOp => {
                let op = Op::from_u32(rest.get(0)?).filter(|&op| is_pure(op));
                let Some(op) = op else {
                    refuse!("%{id} uses an operation that no constant may use");
                };
                operation.rest = Instruction { op, operands: rest.from(1), ..rest };
                self.compute(&operation)?
            }
            _ => self.concatenate(&operation)?,
        };
        self.typed(ty, parts)
    }
}

fn is_pure(op: Op) -> bool {
    use Op::*;
    matches!(op, AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain)
        || (VectorShuffle..=CompositeInsert).contains(&op)
        || (ConvertFToU..=BitCount).contains(&op)
}

/// The bit field that OpenCL C uses for a sampler.
fn sampler_bits(operands: Instruction) -> Result<u64> {
    match *operands.operands {
        [addressing @ 0..=4, normalised @ 0..=1, filter @ 0..=1] => {
            Ok((normalised | addressing << 1 | 0x10 << filter).into())
        }
        _ => refuse!("a constant sampler has unknown modes"),
    }
}
