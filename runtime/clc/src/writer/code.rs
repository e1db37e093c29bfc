//! Shorthands for common instructions, which work out their own result types.

use super::{LIBRARY, Ty, Type, Value, Writer};
use spirv::{MemoryAccess, Op, OpenclStd100Op};

impl Writer {
    /// An operation whose result has the type of its first operand.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.op(op, left.ty, &[left.id, right.id])
    }

    /// The same with a constant on the right.
    pub fn binary_with(&mut self, op: Op, left: Value, right: u64) -> Value {
        let right = self.constant(left.ty, right);
        self.binary(op, left, right)
    }

    /// An operation that gives a `bool` for each component of its first operand.
    pub fn test(&mut self, op: Op, operands: &[Value]) -> Value {
        let ty = self.with_components(operands[0].ty, Type::Bool);
        self.op(op, ty, &ids(operands))
    }

    /// A comparison with a constant on the right.
    pub fn test_with(&mut self, op: Op, left: Value, right: u64) -> Value {
        let right = self.constant(left.ty, right);
        self.test(op, &[left, right])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let ty = if_true.ty;
        // Before SPIR-V 1.4, arrays can't be selected, and vectors need a vector of conditions.
        if let Type::Array(_, length) = self.shape(ty) {
            let select = |index| {
                let [if_true, if_false] = [if_true, if_false].map(|it| self.extract(it, index));
                self.select(condition, if_true, if_false)
            };
            let elements: Vec<Value> = (0..length as u32).map(select).collect();
            return self.composite(ty, &elements);
        }
        let condition = self.splat(condition, self.length(ty));
        self.op(Op::Select, ty, &[condition.id, if_true.id, if_false.id])
    }

    /// `if_true` or zero, as a number of the given type.
    pub fn bool_to_number(&mut self, condition: Value, ty: Ty, if_true: u64) -> Value {
        let [if_true, if_false] = [if_true, 0].map(|bits| self.constant(ty, bits));
        self.select(condition, if_true, if_false)
    }

    /// Repeats a scalar to make a vector. A value that has the length already is returned as it is.
    pub fn splat(&mut self, value: Value, length: u32) -> Value {
        if self.length(value.ty) == length {
            return value;
        }
        let ty = self.vector(value.ty, length);
        self.composite(ty, &vec![value; length as usize])
    }

    /// An element of a vector or an array. A scalar is its own only element.
    pub fn extract(&mut self, whole: Value, index: u32) -> Value {
        match self.shape(whole.ty) {
            Type::Vector(element, _) | Type::Array(element, _) => {
                self.op(Op::CompositeExtract, element, &[whole.id, index])
            }
            _ => whole,
        }
    }

    /// An instruction with one operand, left out if that has the result's type already.
    pub fn convert(&mut self, op: Op, ty: Ty, value: Value) -> Value {
        if value.ty == ty { value } else { self.op(op, ty, &[value.id]) }
    }

    /// The bits of a float, or of each in a vector, as an integer.
    pub fn bits_of(&mut self, value: Value) -> Value {
        let ty = self.with_components(value.ty, Type::Int(self.bits(value.ty)));
        self.convert(Op::Bitcast, ty, value)
    }

    /// An instruction of `OpenCL.std`.
    pub fn library(&mut self, function: OpenclStd100Op, ty: Ty, arguments: &[Value]) -> Value {
        self.library_with_literal(function, ty, arguments, None)
    }

    pub fn library_with_literal(
        &mut self,
        function: OpenclStd100Op,
        ty: Ty,
        arguments: &[Value],
        literal: Option<u32>,
    ) -> Value {
        let operands = [&[LIBRARY, function as u32], &ids(arguments)[..], literal.as_slice()];
        self.op(Op::ExtInst, ty, &operands.concat())
    }

    pub fn load(&mut self, pointer: Value, access: Access) -> Value {
        let (_, ty) = self.target(pointer).expect("the caller cast it to a pointer");
        self.op(Op::Load, ty, &[&[pointer.id], &access.operands()[..]].concat())
    }

    pub fn store(&mut self, pointer: Value, value: Value, access: Access) -> Value {
        self.effect(Op::Store, &[&[pointer.id, value.id], &access.operands()[..]].concat())
    }
}

/// What an instruction says about its access to memory.
#[derive(Clone, Copy, Default)]
pub struct Access {
    pub align: Option<u32>,
    pub is_volatile: bool,
}

impl Access {
    pub fn operands(self) -> Vec<u32> {
        let mut mask = MemoryAccess::empty();
        mask.set(MemoryAccess::VOLATILE, self.is_volatile);
        mask.set(MemoryAccess::ALIGNED, self.align.is_some());
        let mask = Some(mask.bits()).filter(|&bits| bits != 0);
        mask.into_iter().chain(self.align).collect()
    }
}

pub fn ids(values: &[Value]) -> Vec<u32> {
    values.iter().map(|value| value.id).collect()
}
