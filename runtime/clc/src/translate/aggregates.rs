//! Builds vectors, arrays and structs from their members, and takes members out of them.

use super::layout::{MAX_ARRAY_LENGTH, MAX_STRUCT_MEMBERS};
use super::{Result, Translator, fault};
use crate::llvm::{Operand, Type as Llvm, TypeId};
use crate::writer::{Ty, Type, Value};
use spirv::Op;

impl Translator<'_> {
    /// A value of an LLVM type, given its members as LLVM counts them.
    pub(super) fn aggregate(&mut self, ty: TypeId, mut members: Vec<Value>) -> Result<Value> {
        let translated = self.ty(ty)?;
        match (&self.module.types[ty], self.out.shape(translated)) {
            (_, Type::Array(element, length)) if length > members.len() as u64 => {
                members.resize(length as usize, self.out.null(element));
            }
            (Llvm::Array { .. }, Type::Struct) => members = self.in_rows(&members),
            _ => {}
        }
        if let Some(padded) = self.padded_structs.get(&ty).cloned() {
            let fill = |slot: &super::types::Slot| match slot.member {
                Some(index) => members[index],
                None => self.out.null(slot.ty),
            };
            members = padded.slots.iter().map(fill).collect();
            if !padded.groups.is_empty() {
                let groups = padded.groups.iter().zip(members.chunks(MAX_STRUCT_MEMBERS));
                members = groups.map(|(&ty, group)| self.out.composite(ty, group)).collect();
            }
        }
        Ok(self.out.composite(translated, &members))
    }

    /// The members of the stand-in for a long array: its full rows, and the rest.
    fn in_rows(&mut self, elements: &[Value]) -> Vec<Value> {
        let rows = elements.chunks_exact(MAX_ARRAY_LENGTH as usize);
        let rest = rows.remainder();
        let rows: Vec<Value> = rows.map(|row| self.array_of(row)).collect();
        let parts = [&rows[..], rest].into_iter().filter(|part| !part.is_empty());
        parts.map(|part| self.array_of(part)).collect()
    }

    fn array_of(&mut self, elements: &[Value]) -> Value {
        let ty = self.out.ty(Type::Array(elements[0].ty, elements.len() as u64));
        self.out.composite(ty, elements)
    }

    pub(super) fn extract_value(&mut self, aggregate: &Operand, path: &[u32]) -> Result<Value> {
        let whole = self.operand(aggregate)?;
        let (ty, path) = self.follow(aggregate.ty, path)?;
        Ok(self.out.op(Op::CompositeExtract, ty, &[&[whole.id], &path[..]].concat()))
    }

    pub(super) fn insert_value(
        &mut self,
        aggregate: &Operand,
        member: &Operand,
        path: &[u32],
    ) -> Result<Value> {
        let whole = self.operand(aggregate)?;
        let (ty, path) = self.follow(aggregate.ty, path)?;
        let member = self.operand_as(member, ty)?;
        Ok(self.out.op(
            Op::CompositeInsert,
            whole.ty,
            &[&[member.id, whole.id], &path[..]].concat(),
        ))
    }

    /// The type of the member that LLVM's indices lead to, and SPIR-V's indices for it.
    fn follow(&mut self, mut ty: TypeId, path: &[u32]) -> Result<(Ty, Vec<u32>)> {
        let mut indices = Vec::new();
        for &index in path {
            let translated = match (self.padded_structs.get(&ty), &self.module.types[ty]) {
                (Some(padded), _) if padded.groups.is_empty() => {
                    let slot = padded.slots.iter().position(|it| it.member == Some(index as usize));
                    slot.map(|slot| slot as u32)
                }
                (Some(_), _) => None,
                (None, &Llvm::Array { length, .. }) if length > MAX_ARRAY_LENGTH => None,
                (None, _) => Some(index),
            };
            let (Some(translated), Some(member)) =
                (translated, self.module.types.member(ty, index.into()))
            else {
                return fault(format!("member {index} of a value can't be reached"));
            };
            indices.push(translated);
            ty = member;
        }
        Ok((self.member_ty(ty)?, indices))
    }
}
