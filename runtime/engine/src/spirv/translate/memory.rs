//! Loads, stores and pointer arithmetic.

use super::layout::{self, Pointer};
use super::{Operation, Translator, Val, one};
use crate::ir::{Access, Action, Space, operands};
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{INT, LONG, Num, Nums, Scalar};
use crate::spirv::types::{Field, Shape, Type};
use crate::spirv::{Id, Result};
use spirv::{MemoryAccess, MemorySemantics, Op};

/// Memory that one instruction reads or writes.
#[derive(Clone, Copy)]
pub struct Location<'c> {
    pub address: Num<'c>,
    pub space: Space,
    pub is_raw: bool,
}

/// A vector that was just loaded, and that the next store may write back with some changes.
///
/// clang writes `v.x = 1` as a load of `v`, a change and a store. Only the changed components are
/// stored, since the others may be uninitialised or belong to other work-items.
pub struct VectorUpdate<'c> {
    pointer: Id,
    old: Nums<'c>,
    /// The result, index and new component of an `OpVectorInsertDynamic`.
    dynamic: Option<(Id, Num<'c>, Num<'c>)>,
}

impl<'c> VectorUpdate<'c> {
    pub fn note_insert(&mut self, result: Id, vector: &[Num], index: Num<'c>, new: Num<'c>) {
        if self.old.iter().map(|part| part.value).eq(vector.iter().map(|part| part.value)) {
            self.dynamic = Some((result, index, new));
        }
    }
}

impl<'c> Location<'c> {
    pub fn access(self, field: Field) -> (Access, Num<'c>) {
        let access = Access {
            bytes: field.scalar.bytes() as u8,
            part: field.offset as u32,
            space: self.space,
            is_raw: self.is_raw,
            ..Access::default()
        };
        (access, self.address.offset(self.address.like(field.offset)))
    }

    pub fn load(self, field: Field) -> Num<'c> {
        self.read(field, false)
    }

    fn read(self, field: Field, is_volatile: bool) -> Num<'c> {
        let (access, address) = self.access(field);
        let access = Access { is_volatile, ..access };
        let stored = Scalar::Int(8 * access.bytes);
        let load = operands::Access::load(address.value);
        field.decode(address.nums.emit_with(Action::Load(access), load, stored))
    }

    pub fn store(self, field: Field, value: Num) {
        let (access, address) = self.access(field);
        let bits = value.expect(field.scalar).to_bits();
        let store = operands::Access::store(address.value, bits.value);
        address.nums.effect_with(Action::Store(access), store);
    }

    pub fn raw(self) -> Self {
        Location { is_raw: true, ..self }
    }

    pub fn offset(self, bytes: Num) -> Self {
        Location { address: self.address.offset(bytes), ..self }
    }
}

impl Field {
    /// The value that the field's bytes hold.
    pub fn decode(self, bytes: Num<'_>) -> Num<'_> {
        match self.scalar {
            Scalar::Int(_) => bytes.resize(self.scalar),
            other => bytes.bits_as(other),
        }
    }
}

impl<'c> Pointer<'c> {
    pub fn location(&self) -> Location<'c> {
        Location { address: self.address, space: self.space, is_raw: false }
    }
}

/// The alignment that memory operands promise, if they do.
pub fn promised_alignment(operands: &[u32]) -> Option<u64> {
    match *operands {
        [mask, align, ..] if mask & MemoryAccess::ALIGNED.bits() != 0 => {
            align.is_power_of_two().then_some(align.into())
        }
        _ => None,
    }
}

impl<'c> Translator<'c> {
    /// Records the size and alignment of the current instruction's whole access, for findings. The
    /// IR has an access for each scalar.
    pub(super) fn describe_access(&self, bytes: u64, align: u64) {
        let mut builder = self.nums.builder();
        let site = builder.site;
        let site = &mut builder.function[site];
        (site.bytes, site.align) = (bytes as u32, align as u32);
    }

    fn describe_typed_access(&self, ty: &Type, memory_operands: &[u32]) -> Result<()> {
        let last = ty.fields()?.last();
        let bytes = last.map_or(0, |field| field.offset + field.scalar.bytes());
        self.describe_access(bytes, promised_alignment(memory_operands).unwrap_or(ty.align));
        Ok(())
    }

    pub(super) fn load(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let Operation { rest, ty, .. } = operation;
        if let Some(parts) = self.built_in(rest.get(0)?, ty)? {
            return Ok(parts);
        }
        let location = self.pointer(*rest, 0)?.location();
        self.describe_typed_access(ty, rest.from(1))?;
        let is_volatile = location.space != Space::Private
            && rest.from(1).first().is_some_and(|mask| mask & MemoryAccess::VOLATILE.bits() != 0);
        let parts: Nums =
            ty.fields()?.iter().map(|&field| location.read(field, is_volatile)).collect();
        if let Shape::Vector(..) = ty.shape {
            self.update =
                Some(VectorUpdate { pointer: rest.get(0)?, old: parts.clone(), dynamic: None });
        }
        Ok(parts)
    }

    pub(super) fn store(
        &mut self,
        instruction: Instruction,
        update: Option<VectorUpdate<'c>>,
    ) -> Result<()> {
        let location = self.pointer(instruction, 0)?.location();
        let Val { ty, parts, .. } = self.operand(instruction, 1)?;
        self.describe_typed_access(&ty, instruction.from(2))?;
        let is_vector = matches!(ty.shape, Shape::Vector(..));
        let update = update.filter(|update| is_vector && update.pointer == instruction.operands[0]);

        // Store only the indexed component. A private vector is stored whole instead, so that it
        // can stay in registers.
        if let Some((result, index, new)) = update.as_ref().and_then(|update| update.dynamic)
            && result == instruction.operands[1]
            && location.space != Space::Private
        {
            let bytes = new.ty.bytes();
            let index = index & index.like(ty.scalars.next_power_of_two() - 1);
            self.describe_access(bytes, bytes);
            location.offset(scaled(index, bytes)).store(Field { scalar: new.ty, offset: 0 }, new);
            return Ok(());
        }
        let old = update.map(|update| update.old).unwrap_or_default();
        let is_same =
            |index: usize| old.get(index).is_some_and(|old| old.value == parts[index].value);
        let changes_some = !(0..parts.len()).all(is_same);
        for (index, (&field, &part)) in ty.fields()?.iter().zip(&parts).enumerate() {
            // A 3-vector is stored as four components, the last undefined.
            let is_raw =
                is_vector && (index, parts.len()) == (3, 4) && part.action() == Action::Undef;
            if !(changes_some && is_same(index)) {
                Location { is_raw, ..location }.store(field, part);
                self.mirror(instruction.operands[0]).inspect(|mirror| mirror.store(field, part));
            }
        }
        Ok(())
    }

    /// Gives a new private variable its first value.
    pub(super) fn store_whole(&self, address: Num<'c>, ty: &Type, parts: &[Num<'c>]) -> Result<()> {
        let location = Location { address, space: Space::Private, is_raw: true };
        let fields = ty.fields()?;
        self.nums.require(fields.len() == parts.len());
        for (&field, &part) in fields.iter().zip(parts) {
            location.store(field, part);
        }
        Ok(())
    }

    pub(super) fn access_chain(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let chain = operation.rest;
        let Pointer { mut address, pointee: mut ty, .. } = self.pointer(chain, 0)?;
        let mut indices = 1..chain.operands.len();
        if let Op::PtrAccessChain | Op::InBoundsPtrAccessChain = chain.op {
            indices.next();
            // With no other index, a valid module's base and result have the same type. In
            // initialisers `llvm-spirv` 19 leaves the base uncast, and means the result's type.
            if indices.is_empty() {
                (_, ty) = self.target(&operation.ty)?;
            }
            address = address.offset(scaled(self.scalar(chain, 1)?.signed(), ty.size));
        }
        for operand in indices {
            let index = self.scalar(chain, operand)?;
            let (bytes, inner) = match (&ty.shape, index.as_constant().and_then(|at| ty.member(at)))
            {
                (Shape::Vector(element, _) | Shape::Array(element, _), _) => {
                    (scaled(index.signed(), element.size), element.clone())
                }
                (_, Some(member)) => (address.like(member.offset), member.ty),
                _ => refuse!("index %{} selects no member", chain.operands[operand]),
            };
            (address, ty) = (address.offset(bytes), inner);
        }
        one(address)
    }

    pub(super) fn pointer_query(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let (rest, result) = (operation.rest, operation.ty.component()?);
        let Pointer { address, pointee, .. } = self.pointer(rest, 0)?;
        let size = address.like(pointee.size);
        let nums = self.nums;
        one(match rest.op {
            Op::SizeOf => size.resize(result),
            Op::PtrDiff => ((address - self.scalar(rest, 1)?).signed() / size).resize(result),
            Op::GenericPtrMemSemantics => {
                let flag = |memory: MemorySemantics| nums.constant(memory.bits().into(), result);
                let other = flag(MemorySemantics::CROSS_WORKGROUP_MEMORY);
                is_in(address, Space::Local).select(flag(MemorySemantics::WORKGROUP_MEMORY), other)
            }
            _ => is_in(address, layout::space(rest.get(1)?)?).select(address, address.like(0)),
        })
    }

    /// What the result of a pointer cast pointed to before any cast.
    pub(super) fn uncast(&mut self, operands: Instruction) -> Result<Option<Id>> {
        if !matches!(operands.op, Op::Bitcast | Op::PtrCastToGeneric | Op::GenericCastToPtr) {
            return Ok(None);
        }
        let source = self.operand(operands, 0)?;
        Ok(match source.ty.shape {
            Shape::Pointer(_, pointee) => source.uncast.or(Some(pointee)),
            _ => None,
        })
    }
}

/// Whether a generic pointer points into an address space.
pub fn is_in(address: Num<'_>, space: Space) -> Num<'_> {
    let found = address.nums.emit(Action::SpaceOf, &[address], INT);
    found.eq(found.like(space as u64))
}

/// An index as a number of bytes.
pub fn scaled(index: Num<'_>, size: u64) -> Num<'_> {
    let index = index.resize(LONG).unsigned();
    if size == 1 { index } else { index * index.like(size) }
}
