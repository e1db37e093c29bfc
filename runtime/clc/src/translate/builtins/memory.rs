//! Vector loads and stores, address space queries and `printf`.

use super::Call;
use crate::translate::{Result, Translator};
use crate::writer::Value;
use spirv::{Op, OpenclStd100Op as Std, StorageClass};

impl Translator<'_> {
    /// `function` is the instruction for a vector. Only a half can be loaded alone.
    pub(super) fn vload(&mut self, call: &Call, function: Std) -> Value {
        match self.out.length(call.result) {
            1 => self.out.library(Std::vload_half, call.result, &call.arguments),
            length => {
                self.out.library_with_literal(function, call.result, &call.arguments, Some(length))
            }
        }
    }

    pub(super) fn vstore(&mut self, call: &Call) -> Value {
        self.out.library(Std::vstoren, call.result, &call.arguments)
    }

    pub(super) fn vstore_half(&mut self, call: &Call, is_aligned: bool) -> Value {
        let (plain, rounded) = match self.out.length(call.arguments[0].ty) {
            1 => (Std::vstore_half, Std::vstore_half_r),
            _ if is_aligned => (Std::vstorea_halfn, Std::vstorea_halfn_r),
            _ => (Std::vstore_halfn, Std::vstore_halfn_r),
        };
        let mode = call.suffixes.rounding.map(|mode| mode as u32);
        let function = if mode.is_some() { rounded } else { plain };
        self.out.library_with_literal(function, call.result, &call.arguments, mode)
    }

    pub(super) fn cast_to_space(&mut self, call: &Call, class: StorageClass) -> Result<Value> {
        let pointer = call.arguments[0];
        let ty = self.out.pointer(class, self.target(pointer)?.1);
        Ok(self.out.op(Op::GenericCastToPtrExplicit, ty, &[pointer.id, class as u32]))
    }

    /// SPIR-V's bits for local and global memory are OpenCL C's fence flags, eight places higher.
    pub(super) fn get_fence(&mut self, call: &Call) -> Value {
        let semantics =
            self.out.op(Op::GenericPtrMemSemantics, call.result, &[call.arguments[0].id]);
        let flags = self.out.binary_with(Op::ShiftRightLogical, semantics, 8);
        self.out.binary_with(Op::BitwiseAnd, flags, 3)
    }

    pub(super) fn printf(&mut self, call: &Call) -> Result<Value> {
        let mut arguments = call.arguments.clone();
        for argument in &mut arguments {
            if self.out.target(*argument).is_some() {
                *argument = self.pointer_to_bytes(*argument)?;
            }
        }
        Ok(self.out.library(Std::printf, call.result, &arguments))
    }
}
