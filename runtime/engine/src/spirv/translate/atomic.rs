//! Atomic instructions and fences.

use super::{Operation, Translator, one};
use crate::ir::{
    self, Action, Atomic, Fenced, MemoryScope, Op::*, Semantics, Space, Value, operands,
};
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{HALF, INT, Num, Nums, Scalar};
use crate::spirv::types::Field;
use spirv::{MemorySemantics, Op, Scope};

impl<'c> Translator<'c> {
    /// Semantics that are not known until the kernel runs count as the strongest.
    pub(super) fn memory_semantics(
        &mut self,
        instruction: Instruction,
        index: usize,
    ) -> Result<MemorySemantics> {
        let bits = self.scalar(instruction, index)?.as_constant();
        Ok(bits.map_or(MemorySemantics::all(), |bits| {
            MemorySemantics::from_bits_truncate(bits as u32)
        }))
    }

    /// Reads a scope at `index` and the memory semantics after it. A scope that is not known until
    /// the kernel runs counts as the widest.
    pub(super) fn semantics(
        &mut self,
        instruction: Instruction,
        index: usize,
    ) -> Result<Semantics> {
        let scope = self.scalar(instruction, index)?.as_constant();
        let order = self.memory_semantics(instruction, index + 1)?;
        let both = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        Ok(Semantics {
            acquires: order.intersects(both | MemorySemantics::ACQUIRE),
            releases: order.intersects(both | MemorySemantics::RELEASE),
            scope: match scope.and_then(|bits| Scope::from_u32(bits as u32)) {
                Some(Scope::Invocation) => MemoryScope::WorkItem,
                Some(Scope::Subgroup) => MemoryScope::SubGroup,
                Some(Scope::Workgroup) => MemoryScope::WorkGroup,
                Some(Scope::Device) => MemoryScope::Device,
                _ => MemoryScope::AllDevices,
            },
            // Our front end names no memory for an atomic of OpenCL 1.x, and always does for others.
            is_stated: fenced(order) != Fenced::default() && !self.understates_scopes(),
        })
    }

    /// `llvm-spirv` and LLVM's back end give the atomics and fences of OpenCL 1.x the scope of a
    /// work-group, in every version of the language. Programs expect more of them.
    fn understates_scopes(&self) -> bool {
        const LLVM_SPIRV: u32 = 6;
        const LLVM_BACK_END: u32 = 43;
        matches!(self.index().words.generator(), LLVM_SPIRV | LLVM_BACK_END)
    }

    pub(super) fn fence(&mut self, instruction: Instruction) -> Result<()> {
        let mut semantics = self.semantics(instruction, 0)?;
        // OpenCL C 1.x has only this fence to publish data to other groups with.
        let is_old = self.index().language_version.is_some_and(|version| version < 200_000);
        if semantics.scope == MemoryScope::WorkGroup && (is_old || self.understates_scopes()) {
            semantics.scope = MemoryScope::Device;
        }
        let fenced = fenced(self.memory_semantics(instruction, 1)?);
        self.nums.effect(Action::Fence(semantics, fenced), &[]);
        Ok(())
    }

    pub(super) fn atomic_store(&mut self, instruction: Instruction) -> Result<()> {
        let value = match instruction.op {
            Op::AtomicFlagClear => self.nums.constant(0, INT),
            _ => self.scalar(instruction, 3)?,
        };
        let semantics = self.semantics(instruction, 1)?;
        self.emit_atomic(instruction, Atomic::Store, semantics, value.ty, &[value])?;
        Ok(())
    }

    pub(super) fn atomic(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let rest = operation.rest;
        let semantics = self.semantics(rest, 1)?;
        if rest.op == Op::AtomicFlagTestAndSet {
            let set = self.nums.constant(1, INT);
            let old = self.emit_atomic(rest, Atomic::Exchange, semantics, INT, &[set])?;
            return one(old.ne(old.like(0)));
        }
        let unit = self.nums.constant(1, operation.ty.component()?);
        let atomic = kind(rest.op, unit.ty)?;
        let values = match (atomic, rest.op) {
            (Atomic::Load, _) => vec![],
            (Atomic::CompareExchange, _) => vec![self.scalar(rest, 4)?, self.scalar(rest, 5)?],
            (_, Op::AtomicIIncrement | Op::AtomicIDecrement) => vec![unit],
            _ => vec![self.scalar(rest, 3)?],
        };
        one(self.emit_atomic(rest, atomic, semantics, unit.ty, &values)?)
    }

    /// The first operand is the pointer. `values` are the value and the comparand, as far as the
    /// atomic takes them.
    pub(super) fn emit_atomic(
        &mut self,
        instruction: Instruction,
        atomic: Atomic,
        mut semantics: Semantics,
        scalar: Scalar,
        values: &[Num<'c>],
    ) -> Result<Num<'c>> {
        if !(scalar.bits().is_multiple_of(32) || scalar == HALF && takes_halves(atomic)) {
            refuse!("atomics of {} bits are not supported", scalar.bits());
        }
        let pointer = self.pointer(instruction, 0)?;
        if semantics.is_relaxed() && self.understates_scopes() && pointer.space != Space::Local {
            semantics.scope = semantics.scope.max(MemoryScope::Device);
        }
        semantics.acquires &= atomic != Atomic::Store;
        semantics.releases &= atomic != Atomic::Load;
        self.describe_access(scalar.bytes(), scalar.bytes());
        let (access, address) = pointer.location().access(Field { scalar, offset: 0 });
        let mut values = values.iter().map(|value| value.expect(scalar).value);
        let [value, comparand] = [(); 2].map(|()| values.next().unwrap_or(Value::ABSENT));
        let given = operands::Access { comparand, ..operands::Access::store(address.value, value) };
        Ok(self.nums.emit_with(Action::Atomic(access, atomic, semantics), given, scalar))
    }
}

fn takes_halves(atomic: Atomic) -> bool {
    use Atomic::*;
    matches!(atomic, Load | Store | Exchange | Update(FAdd32 | FMin32 | FMax32))
}

pub fn fenced(memory: MemorySemantics) -> Fenced {
    Fenced {
        local: memory.contains(MemorySemantics::WORKGROUP_MEMORY),
        global: memory
            .intersects(MemorySemantics::CROSS_WORKGROUP_MEMORY | MemorySemantics::IMAGE_MEMORY),
    }
}

pub fn kind(op: Op, ty: Scalar) -> Result<Atomic> {
    let update = |pair: [ir::Op; 2]| Atomic::Update(ty.pick(pair));
    Ok(match op {
        Op::AtomicLoad => Atomic::Load,
        Op::AtomicExchange => Atomic::Exchange,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => Atomic::CompareExchange,
        Op::AtomicIAdd | Op::AtomicIIncrement => update([Add32, Add64]),
        Op::AtomicISub | Op::AtomicIDecrement => update([Sub32, Sub64]),
        Op::AtomicSMin => update([SMin32, SMin64]),
        Op::AtomicUMin => update([UMin32, UMin64]),
        Op::AtomicSMax => update([SMax32, SMax64]),
        Op::AtomicUMax => update([UMax32, UMax64]),
        Op::AtomicAnd => update([And32, And64]),
        Op::AtomicOr => update([Or32, Or64]),
        Op::AtomicXor => update([Xor32, Xor64]),
        Op::AtomicFAddEXT => update([FAdd32, FAdd64]),
        Op::AtomicFMinEXT => update([FMin32, FMin64]),
        Op::AtomicFMaxEXT => update([FMax32, FMax64]),
        _ => return super::unsupported(),
    })
}
