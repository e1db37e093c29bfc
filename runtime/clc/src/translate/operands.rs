//! Gives each operand its SPIR-V value, and casts pointers to the type that their user needs.

use super::refusal::beyond_opencl;
use super::{Result, Translator, fault};
use crate::llvm::{Cast, Operand, Operation, Symbol, SymbolId, Value as Llvm};
use crate::writer::{Ty, Type, Value};
use spirv::{Op, StorageClass};

impl Translator<'_> {
    /// A pointer comes with whatever pointee type it happens to have.
    pub(super) fn operand(&mut self, operand: &Operand) -> Result<Value> {
        match &operand.value {
            Llvm::Local(local) => match self.frame.values[*local] {
                Some(value) => Ok(value),
                None if self.frame.is_in_dead_code => self.undefined(operand),
                None => fault("a value is used before it is defined"),
            },
            Llvm::Undefined => self.undefined(operand),
            _ if is_zero(operand) => self.ty(operand.ty).map(|ty| self.out.null(ty)),
            _ => self.nested(|this| this.constant(operand)),
        }
    }

    /// The operand as a value of exactly this type.
    pub(super) fn operand_as(&mut self, operand: &Operand, ty: Ty) -> Result<Value> {
        match operand.value {
            Llvm::Undefined => Ok(self.out.undefined(ty)),
            _ if is_zero(operand) => Ok(self.out.null(ty)),
            _ => self.operand(operand).and_then(|value| self.coerce(value, ty)),
        }
    }

    fn undefined(&mut self, operand: &Operand) -> Result<Value> {
        self.ty(operand.ty).map(|ty| self.out.undefined(ty))
    }

    fn constant(&mut self, constant: &Operand) -> Result<Value> {
        let members = match &constant.value {
            &Llvm::Bits { low, high } => {
                let ty = self.ty(constant.ty)?;
                return Ok(self.integer_constant(ty, u128::from(high) << 64 | u128::from(low)));
            }
            Llvm::Symbol(symbol) => return self.address(*symbol),
            Llvm::Expression(operation) => return self.operation(operation),
            Llvm::Aggregate(members) => {
                let mut values = Vec::with_capacity(members.len());
                for member in members {
                    let ty = self.member_ty(member.ty)?;
                    values.push(self.operand_as(member, ty)?);
                }
                values
            }
            Llvm::Bytes(bytes) => {
                let ty = self.out.int_type(8);
                bytes.iter().map(|&byte| self.out.constant(ty, byte.into())).collect()
            }
            Llvm::Splat(component) => {
                vec![self.operand(component)?; self.module.types.length(constant.ty) as usize]
            }
            Llvm::Local(_) | Llvm::Zero | Llvm::Undefined => return self.operand(constant),
        };
        self.aggregate(constant.ty, members)
    }

    fn address(&mut self, symbol: SymbolId) -> Result<Value> {
        match &self.module.symbols[symbol] {
            Symbol::Variable(index) => self.variable_address(*index),
            Symbol::Alias(target) => self.operand(target),
            // A block holds the address of its function, but clang always calls that directly.
            Symbol::Function(index)
                if self.module.functions[*index].name.contains("_block_invoke") =>
            {
                let ty = self.byte_pointer(StorageClass::Function);
                Ok(self.out.null(ty))
            }
            Symbol::Function(_) => beyond_opencl("function pointers"),
            Symbol::Undefined => fault("a name is used but not declared"),
        }
    }

    /// Casts a pointer to another pointee type. Any other value must have the type already.
    pub(super) fn coerce(&mut self, value: Value, ty: Ty) -> Result<Value> {
        match (self.out.shape(value.ty), self.out.shape(ty)) {
            _ if value.ty == ty => Ok(value),
            (Type::Pointer(from, _), Type::Pointer(to, _)) if from == to => {
                let cast = self.out.shared_op(Op::Bitcast, ty, &[value.id]);
                if self.frame.private_pointers.contains(&value.id) {
                    self.frame.private_pointers.insert(cast.id);
                }
                Ok(cast)
            }
            (from, to) => fault(format!("a value of type {from:?} is used as one of type {to:?}")),
        }
    }

    /// The storage class and the pointee.
    pub(super) fn target(&self, pointer: Value) -> Result<(StorageClass, Ty)> {
        self.out.target(pointer).map_or_else(|| fault("a pointer is needed"), Ok)
    }

    /// The same address, as a pointer to `pointee`.
    pub(super) fn pointer_to(&mut self, pointee: Ty, pointer: Value) -> Result<Value> {
        let (class, _) = self.target(pointer)?;
        let ty = self.out.pointer(class, pointee);
        self.coerce(pointer, ty)
    }

    pub(super) fn pointer_to_bytes(&mut self, pointer: Value) -> Result<Value> {
        let byte = self.out.int_type(8);
        self.pointer_to(byte, pointer)
    }
}

/// Newer clangs write every null pointer as a cast of the generic one. Taking that literally would
/// make an OpenCL 1.2 program need generic pointers.
fn is_zero(mut operand: &Operand) -> bool {
    while let Llvm::Expression(operation) = &operand.value
        && let Operation::Cast { cast: Cast::Space, value, .. } = &**operation
    {
        operand = value;
    }
    matches!(operand.value, Llvm::Zero)
}
