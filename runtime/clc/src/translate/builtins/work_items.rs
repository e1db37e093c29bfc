//! The work-item functions, which read SPIR-V's built-in variables.

use super::Call;
use crate::translate::Translator;
use crate::writer::{Access, Ty, Value};
use spirv::{BuiltIn, Decoration, LinkageType, Op, StorageClass};

const DIMENSIONS: u32 = 3;

impl Translator<'_> {
    pub(super) fn input(&mut self, variable: BuiltIn, ty: Ty) -> Value {
        let address = *self.built_in_variables.entry(variable).or_insert_with(|| {
            let address = self.out.variable(StorageClass::Input, ty, None);
            // Drivers that read SPIR-V through `llvm-spirv` expect this name.
            let name = format!("__spirv_BuiltIn{variable:?}");
            self.out.name(address.id, &name);
            self.out.link(address.id, &name, LinkageType::Import);
            self.out.decorate(address.id, Decoration::BuiltIn, &[variable as u32]);
            self.out.decorate(address.id, Decoration::Constant, &[]);
            address
        });
        self.out.load(address, Access::default())
    }

    /// OpenCL C defines the result past the third dimension, where SPIR-V's vector ends.
    pub(super) fn per_axis(&mut self, call: &Call, variable: BuiltIn, beyond: u64) -> Value {
        let axis = call.arguments[0];
        let fixed_axis = self.out.as_constant(axis).map(|axis| axis as u32);
        if fixed_axis.is_some_and(|axis| axis >= DIMENSIONS) {
            return self.out.constant(call.result, beyond);
        }
        let ty = self.out.vector(call.result, DIMENSIONS);
        let vector = self.input(variable, ty);
        if let Some(axis) = fixed_axis {
            return self.out.extract(vector, axis);
        }
        let (is_within, zero) =
            (self.out.test_with(Op::ULessThan, axis, DIMENSIONS.into()), self.out.int(0));
        let safe_axis = self.out.select(is_within, axis, zero);
        let component =
            self.out.op(Op::VectorExtractDynamic, call.result, &[vector.id, safe_axis.id]);
        let beyond = self.out.constant(call.result, beyond);
        self.out.select(is_within, component, beyond)
    }
}
