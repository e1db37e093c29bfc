//! Private variables, loads, stores and address arithmetic.

use super::refusal::beyond_opencl;
use super::types::container_bits;
use super::{Result, Translator, fault};
use crate::llvm::{self, Operand, Type as Llvm, TypeId};
use crate::writer::{Access, Ty, Type, Value, ids};
use spirv::Op;

impl Translator<'_> {
    pub(super) fn alloca(
        &mut self,
        name: &str,
        ty: TypeId,
        count: Option<&Operand>,
        align: Option<u32>,
    ) -> Result<Value> {
        let mut ty = self.ty(ty)?;
        match count.map(Operand::as_integer) {
            None | Some(Some(0 | 1)) => {}
            Some(Some(count)) => ty = self.out.ty(Type::Array(ty, count)),
            Some(None) => return beyond_opencl("private memory whose size is not a constant"),
        }
        let address = self.out.private_variable(ty);
        self.out.name(address.id, name);
        self.align(address, align);
        Ok(address)
    }

    pub(super) fn load(
        &mut self,
        ty: TypeId,
        pointer: &Operand,
        access: llvm::Access,
    ) -> Result<Value> {
        let (pointer, translated) = (self.operand(pointer)?, self.ty(ty)?);
        if let Some(ordering) = access.atomic {
            return self.atomic_load(translated, pointer, ordering);
        }
        let access = Access { align: access.align, is_volatile: access.is_volatile };
        if let Some(count) = self.partial_bytes(ty) {
            let bytes = self.byte_addresses(pointer, count)?.into_iter();
            let access = Access { align: None, ..access };
            let bytes: Vec<Value> = bytes.map(|byte| self.out.load(byte, access)).collect();
            let whole = self.regroup(&bytes, 8, self.out.bits(translated))?[0];
            return self.without_spare_bits(whole, ty);
        }
        let pointer = self.pointer_for(translated, pointer)?;
        let value = self.out.load(pointer, access);
        self.without_spare_bits(value, ty)
    }

    pub(super) fn store(
        &mut self,
        value: &Operand,
        pointer: &Operand,
        access: llvm::Access,
    ) -> Result<Value> {
        let pointer = self.operand(pointer)?;
        if let Some(ordering) = access.atomic {
            let value = self.operand(value)?;
            return self.atomic_store(pointer, value, ordering);
        }
        let access = Access { align: access.align, is_volatile: access.is_volatile };
        if let Some(count) = self.partial_bytes(value.ty) {
            let whole = self.operand(value)?;
            let bytes = self.regroup(&[whole], self.out.bits(whole.ty), 8)?;
            for (address, byte) in self.byte_addresses(pointer, count)?.into_iter().zip(bytes) {
                self.out.store(address, byte, Access { align: None, ..access });
            }
            return Ok(Value::NONE);
        }
        let ty = self.ty(value.ty)?;
        let pointer = self.pointer_for(ty, pointer)?;
        let value = self.operand_as(value, self.target(pointer)?.1)?;
        Ok(self.out.store(pointer, value, access))
    }

    /// The pointer through which to load or store a `ty`. Memory that holds a pointer keeps its own
    /// type, so that what is loaded from it keeps its pointee.
    fn pointer_for(&mut self, ty: Ty, pointer: Value) -> Result<Value> {
        match (self.out.shape(ty), self.out.shape(self.target(pointer)?.1)) {
            (Type::Pointer(wanted, _), Type::Pointer(held, _)) if wanted == held => Ok(pointer),
            _ => self.pointer_to(ty, pointer),
        }
    }

    /// How many bytes an integer has in memory, if that is fewer than its container has.
    fn partial_bytes(&self, ty: TypeId) -> Option<u32> {
        match self.module.types[ty] {
            Llvm::Int(bits) => Some(bits.div_ceil(8)).filter(|it| 8 * it < container_bits(bits)),
            _ => None,
        }
    }

    fn without_spare_bits(&mut self, loaded: Value, ty: TypeId) -> Result<Value> {
        match self.module.types[ty] {
            Llvm::Int(bits @ 2..) => self.clear_spare_bits(loaded, bits),
            _ => Ok(loaded),
        }
    }

    fn byte_addresses(&mut self, pointer: Value, count: u32) -> Result<Vec<Value>> {
        let first = self.pointer_to_bytes(pointer)?;
        let offsets: Vec<Value> = (0..count).map(|offset| self.out.long(offset.into())).collect();
        Ok(offsets.into_iter().map(|offset| self.step(first, offset)).collect())
    }

    /// `pointer + count`, in units of the pointee.
    pub(super) fn step(&mut self, pointer: Value, count: Value) -> Value {
        self.out.shared_op(Op::PtrAccessChain, pointer.ty, &[pointer.id, count.id])
    }

    pub(super) fn element_pointer(
        &mut self,
        ty: TypeId,
        base: &Operand,
        indices: &[Operand],
        is_in_bounds: bool,
    ) -> Result<Value> {
        let base = self.operand(base)?;
        if indices.is_empty() {
            return Ok(base);
        }
        // The type that each index after the first selects from, and then the type reached.
        let mut path = vec![ty];
        for index in &indices[1..] {
            let outer = path[path.len() - 1];
            match self.module.types.member(outer, index.as_integer().unwrap_or(0)) {
                Some(member) => path.push(member),
                None => return fault("an index selects no member"),
            }
        }
        let (class, _) = self.target(base)?;
        let reached = self.member_ty(path[path.len() - 1])?;
        let result = self.out.pointer(class, reached);
        if !self.layout(ty)?.is_native {
            let (bytes, offset) = (self.pointer_to_bytes(base)?, self.byte_offset(&path, indices)?);
            let address = self.step(bytes, offset);
            return self.coerce(address, result);
        }
        let mut operands = vec![self.member_ty(ty).and_then(|ty| self.pointer_to(ty, base))?];
        for index in indices {
            operands.push(match self.module.types.integer_bits(index.ty) {
                Some(32 | 64) => self.operand(index)?,
                _ => self.index_as_long(index)?,
            });
        }
        let op = if is_in_bounds { Op::InBoundsPtrAccessChain } else { Op::PtrAccessChain };
        Ok(self.out.shared_op(op, result, &ids(&operands)))
    }

    fn index_as_long(&mut self, index: &Operand) -> Result<Value> {
        let (value, bits) = (self.operand(index)?, self.module.types.integer_bits(index.ty));
        self.resize(value, bits.unwrap_or(64), 64, true)
    }

    /// `path` has the type that each index gives.
    fn byte_offset(&mut self, path: &[TypeId], indices: &[Operand]) -> Result<Value> {
        let (mut fixed, mut terms) = (0u64, Vec::new());
        for (position, index) in indices.iter().enumerate() {
            let outer = position.checked_sub(1).map(|outer| path[outer]);
            let offsets = outer.map(|it| self.layout(it)).transpose()?.map(|it| it.offsets);
            let size = self.layout(path[position])?.size;
            let bits = self.module.types.integer_bits(index.ty).unwrap_or(64).min(64);
            match (offsets.filter(|it| !it.is_empty()), index.as_integer()) {
                (Some(offsets), member) => {
                    fixed = fixed.wrapping_add(offsets[member.unwrap_or(0) as usize]);
                }
                (None, Some(index)) => {
                    let signed = (index << (64 - bits)) as i64 >> (64 - bits);
                    fixed = fixed.wrapping_add(size.wrapping_mul(signed as u64));
                }
                (None, None) => {
                    let index = self.index_as_long(index)?;
                    let size = self.out.long(size);
                    terms.push(self.out.shared_op(Op::IMul, index.ty, &[index.id, size.id]));
                }
            }
        }
        if fixed != 0 || terms.is_empty() {
            terms.push(self.out.long(fixed));
        }
        let add =
            |sum: Value, term: &Value| self.out.shared_op(Op::IAdd, sum.ty, &[sum.id, term.id]);
        Ok(terms[1..].iter().fold(terms[0], add))
    }
}
