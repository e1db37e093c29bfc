//! Casts between numbers, between pointers, and between the two.

use super::types::{container_bits, storage_class};
use super::{Result, Translator, fault};
use crate::llvm::{Cast, Operand, Type as Llvm, TypeId};
use crate::writer::{Ty, Value};
use spirv::{Op, StorageClass};

impl Translator<'_> {
    pub(super) fn cast(&mut self, cast: Cast, source: &Operand, to: TypeId) -> Result<Value> {
        let types = &self.module.types;
        let [from_bits, to_bits] = [source.ty, to].map(|ty| types.integer_bits(ty).unwrap_or(64));
        match (cast, &types[to]) {
            // The pointer is cast where it is used, to the type that is needed there.
            (Cast::Bits, Llvm::Pointer { .. } | Llvm::Handle(_)) => return self.operand(source),
            (Cast::Bits, _) => return self.reinterpret(source, to),
            (Cast::Space, &Llvm::Pointer { space, .. }) => {
                let pointer = self.operand(source)?;
                return self.change_space(pointer, storage_class(space)?);
            }
            _ => {}
        }
        self.lanewise(to, &[source], |this, ty, x| match cast {
            Cast::Resize { is_signed } => this.resize(x[0], from_bits, to_bits, is_signed),
            Cast::ResizeFloat => Ok(this.out.convert(Op::FConvert, ty, x[0])),
            Cast::FloatToInt { .. } | Cast::IntToFloat { .. } if from_bits.max(to_bits) > 64 => {
                fault("integers of more than 64 bits can't be converted to or from floats")
            }
            Cast::FloatToInt { is_signed } => {
                let container = container_bits(to_bits);
                let ty = this.out.with_components(ty, crate::writer::Type::Int(container));
                let op = if is_signed { Op::ConvertFToS } else { Op::ConvertFToU };
                let integer = this.out.convert(op, ty, x[0]);
                this.resize(integer, container, to_bits, false)
            }
            Cast::IntToFloat { is_signed } => {
                let integer = this.resize(x[0], from_bits, container_bits(from_bits), is_signed)?;
                let op = if is_signed { Op::ConvertSToF } else { Op::ConvertUToF };
                Ok(this.out.convert(op, ty, integer))
            }
            Cast::PointerToInt => {
                let address = this.address_as_integer(x[0])?;
                this.resize(address, 64, to_bits, false)
            }
            Cast::IntToPointer => {
                let address = this.resize(x[0], from_bits, 64, false)?;
                this.integer_as_address(address, ty)
            }
            Cast::Bits | Cast::Space => fault("a cast to another address space gives no pointer"),
        })
    }

    pub(super) fn address_as_integer(&mut self, pointer: Value) -> Result<Value> {
        self.target(pointer)?;
        let ty = self.out.int_type(64);
        Ok(self.out.convert(Op::ConvertPtrToU, ty, pointer))
    }

    pub(super) fn integer_as_address(&mut self, address: Value, ty: Ty) -> Result<Value> {
        let pointer = self.out.convert(Op::ConvertUToPtr, ty, address);
        self.target(pointer).map(|_| pointer)
    }

    fn change_space(&mut self, pointer: Value, to: StorageClass) -> Result<Value> {
        use StorageClass::*;
        let (from, pointee) = self.target(pointer)?;
        let ty = self.out.pointer(to, pointee);
        let op = match (from, to) {
            _ if from == to => return Ok(pointer),
            (Function | Workgroup | CrossWorkgroup, Generic) => Op::PtrCastToGeneric,
            (Generic, Function | Workgroup | CrossWorkgroup) => Op::GenericCastToPtr,
            _ => {
                let address = self.address_as_integer(pointer)?;
                return self.integer_as_address(address, ty);
            }
        };
        let cast = self.out.shared_op(op, ty, &[pointer.id]);
        if from == Function {
            self.frame.private_pointers.insert(cast.id);
        }
        Ok(cast)
    }

    /// A `bitcast` of numbers or vectors.
    fn reinterpret(&mut self, source: &Operand, to: TypeId) -> Result<Value> {
        let value = self.operand(source)?;
        let [from_bits, to_bits] = [source.ty, to].map(|ty| self.component_bits(ty));
        let is_plain = |bits| matches!(bits, 8 | 16 | 32 | 64);
        let are_native = self.layout(source.ty)?.is_native && self.layout(to)?.is_native;
        if are_native && is_plain(from_bits) && is_plain(to_bits) {
            return self.ty(to).map(|ty| self.out.convert(Op::Bitcast, ty, value));
        }
        // Otherwise the components are cut into pieces, or joined, as integers.
        let mut components = self.components(value, source.ty);
        if self.module.types.integer_bits(source.ty).is_none() {
            components = components.into_iter().map(|float| self.out.bits_of(float)).collect();
        }
        let integers = self.regroup(&components, from_bits, to_bits)?;
        let ty = self.ty(self.module.types.component(to))?;
        let components = integers.into_iter().map(|it| self.out.convert(Op::Bitcast, ty, it));
        let components: Vec<Value> = components.collect();
        match self.module.types[to] {
            Llvm::Vector { .. } => self.aggregate(to, components),
            _ => Ok(components[0]),
        }
    }

    fn component_bits(&self, ty: TypeId) -> u32 {
        match self.module.types[self.module.types.component(ty)] {
            Llvm::Int(bits) | Llvm::Float(bits) => bits,
            _ => 64,
        }
    }

    /// The same bits, lowest first, as integers of another width.
    pub(super) fn regroup(&mut self, integers: &[Value], from: u32, to: u32) -> Result<Vec<Value>> {
        let mut results = Vec::new();
        if from.is_multiple_of(to) {
            for &integer in integers {
                for offset in (0..from).step_by(to as usize) {
                    let piece = self.shift(Op::ShiftRightLogical, integer, offset)?;
                    results.push(self.resize(piece, from, to, false)?);
                }
            }
        } else if to.is_multiple_of(from) {
            for pieces in integers.chunks((to / from) as usize) {
                let mut whole = self.resize(pieces[0], from, to, false)?;
                for (index, &piece) in (1..).zip(&pieces[1..]) {
                    let piece = self.resize(piece, from, to, false)?;
                    let piece = self.shift(Op::ShiftLeftLogical, piece, index * from)?;
                    whole = self.container_binary(Op::BitwiseOr, whole, piece)?;
                }
                results.push(whole);
            }
        } else {
            return fault(format!("integers of {from} bits can't be regrouped as {to} bits"));
        }
        Ok(results)
    }

    fn shift(&mut self, op: Op, container: Value, count: u32) -> Result<Value> {
        if count == 0 {
            return Ok(container);
        }
        let count = self.integer_constant(container.ty, count.into());
        self.container_binary(op, container, count)
    }
}
