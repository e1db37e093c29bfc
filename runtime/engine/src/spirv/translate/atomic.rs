//! Atomic instructions and fences. Every scope is served as the widest.

use super::{Operation, Translator, one};
use crate::ir::{self, Action, Atomic, Op::*, Order};
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{INT, Num, Nums, Scalar};
use crate::spirv::types::Field;
use spirv::{MemorySemantics, Op};

impl<'c> Translator<'c> {
    /// Semantics that are not known until the kernel runs count as the strongest.
    pub(super) fn semantics(
        &mut self,
        instruction: Instruction,
        index: usize,
    ) -> Result<MemorySemantics> {
        let bits = self.scalar(instruction, index)?.as_constant();
        Ok(bits.map_or(MemorySemantics::all(), |bits| {
            MemorySemantics::from_bits_truncate(bits as u32)
        }))
    }

    fn order(&mut self, instruction: Instruction, index: usize) -> Result<Order> {
        let semantics = self.semantics(instruction, index)?;
        let both = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        Ok(Order {
            acquire: semantics.intersects(both | MemorySemantics::ACQUIRE),
            release: semantics.intersects(both | MemorySemantics::RELEASE),
        })
    }

    pub(super) fn fence(&mut self, instruction: Instruction) -> Result<()> {
        let order = self.order(instruction, 1)?;
        self.code.effect(Action::Fence(order), &[]);
        Ok(())
    }

    pub(super) fn atomic_store(&mut self, instruction: Instruction) -> Result<()> {
        let value = match instruction.op {
            Op::AtomicFlagClear => self.code.constant(0, INT),
            _ => self.scalar(instruction, 3)?,
        };
        let order = self.order(instruction, 2)?;
        self.emit_atomic(instruction, Atomic::Store, order, value.ty, &[value])?;
        Ok(())
    }

    pub(super) fn atomic(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let rest = operation.rest;
        let order = self.order(rest, 2)?;
        if rest.op == Op::AtomicFlagTestAndSet {
            let set = self.code.constant(1, INT);
            let old = self.emit_atomic(rest, Atomic::Exchange, order, INT, &[set])?;
            return one(old.ne(old.like(0)));
        }
        let unit = self.code.constant(1, operation.ty.component()?);
        let atomic = kind(rest.op, unit.ty)?;
        let values = match (atomic, rest.op) {
            (Atomic::Load, _) => vec![],
            (Atomic::CompareExchange, _) => vec![self.scalar(rest, 4)?, self.scalar(rest, 5)?],
            (_, Op::AtomicIIncrement | Op::AtomicIDecrement) => vec![unit],
            _ => vec![self.scalar(rest, 3)?],
        };
        one(self.emit_atomic(rest, atomic, order, unit.ty, &values)?)
    }

    /// The first operand is the pointer.
    pub(super) fn emit_atomic(
        &mut self,
        operands: Instruction,
        atomic: Atomic,
        mut order: Order,
        scalar: Scalar,
        values: &[Num<'c>],
    ) -> Result<Num<'c>> {
        if !scalar.bits().is_multiple_of(32) {
            refuse!("atomics of {} bits are not supported", scalar.bits());
        }
        let pointer = self.pointer(operands, 0)?;
        order.acquire &= atomic != Atomic::Store;
        order.release &= atomic != Atomic::Load;
        self.describe_access(scalar.bytes(), scalar.bytes());
        let (access, address) = pointer.location().access(Field { scalar, offset: 0 });
        let mut args = Nums::from_slice(&[address]);
        args.extend(values.iter().map(|value| value.expect(scalar)));
        Ok(self.code.emit(Action::Atomic(access, atomic, order), &args, scalar))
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
