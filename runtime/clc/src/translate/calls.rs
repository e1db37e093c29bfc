//! Calls. What the program defines is always its own; only a function that it merely declares can
//! be an intrinsic or a built-in.

use super::builtins::Overload;
use super::refusal::beyond_opencl;
use super::{Result, Translator};
use crate::llvm::{Argument, Operand, TypeId};
use crate::writer::Value;
use spirv::Op;
use std::rc::Rc;

impl Translator<'_> {
    pub(super) fn call(
        &mut self,
        result: TypeId,
        callee: &Operand,
        arguments: &[Argument],
    ) -> Result<Value> {
        let module = self.module;
        let Some(index) = module.function_at(callee) else {
            return beyond_opencl("function pointers");
        };
        let function = &module.functions[index];
        if !function.is_defined() {
            if let Some(name) = function.name.strip_prefix("llvm.") {
                return self.intrinsic(name, result, arguments);
            }
            let find = || Overload::find(function, &module.types).map(Rc::new);
            if let Some(overload) = self.built_ins.entry(index).or_insert_with(find).clone() {
                return self.built_in(&overload, result, arguments);
            }
        }
        let signature = self.signature(index)?;
        if arguments.len() != signature.parameters.len() {
            return beyond_opencl(
                "calls with more or fewer arguments than the function has parameters",
            );
        }
        let mut operands = vec![signature.id];
        for (argument, &ty) in arguments.iter().zip(&signature.parameters) {
            operands.push(self.operand_as(&argument.value, ty)?.id);
        }
        Ok(self.out.op(Op::FunctionCall, signature.result, &operands))
    }
}
