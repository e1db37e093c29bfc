//! Atomic operations and their memory orders, for LLVM's instructions and OpenCL's built-ins alike.

use super::{Result, Translator};
use crate::llvm::{MemoryOrder, Operand, Ordering, TypeId, Update};
use crate::writer::{Ty, Type, Value, ids};
use spirv::{Capability, MemorySemantics as Semantics, Op, OpenclStd100Op as Std, StorageClass};

/// How an atomic operation is ordered. Neither value need be a constant.
#[derive(Clone, Copy)]
pub struct Synchronisation {
    /// A `memory_order` of OpenCL C.
    pub order: Value,
    /// A SPIR-V scope.
    pub scope: Value,
    /// The program gave the order, as it can't for an atomic of OpenCL 1.x. Only then do the semantics
    /// name any memory, which is how the race detector tells the two apart.
    pub is_stated: bool,
}

impl<'m> Translator<'m> {
    /// Looks a number up in a table, at compile time if it can be.
    pub(super) fn look_up(&mut self, table: &[u32], index: Value) -> Value {
        if let Some(index) = self.out.as_constant(index) {
            return self.out.int(table[(index as usize).min(table.len() - 1)]);
        }
        let values: Vec<Value> = table.iter().map(|&entry| self.out.int(entry)).collect();
        self.choose(&values, index)
    }

    /// The memory semantics for a `memory_order`. `memory` is added to it.
    pub(super) fn semantics(&mut self, op: Op, order: Value, memory: Semantics) -> Value {
        // A load can only acquire and a store can only release, whatever the program asks for.
        let (acquire, release, both) = match op {
            Op::AtomicLoad => (Semantics::ACQUIRE, Semantics::ACQUIRE, Semantics::ACQUIRE),
            Op::AtomicStore | Op::AtomicFlagClear => {
                (Semantics::RELEASE, Semantics::RELEASE, Semantics::RELEASE)
            }
            _ => (Semantics::ACQUIRE, Semantics::RELEASE, Semantics::ACQUIRE_RELEASE),
        };
        let consume = acquire;
        let ordered = [consume, acquire, release, both, Semantics::SEQUENTIALLY_CONSISTENT];
        let orders = [Semantics::empty()].into_iter().chain(ordered);
        let table: Vec<u32> = orders.map(|order| (order | memory).bits()).collect();
        self.look_up(&table, order)
    }

    /// An atomic instruction on an object of type `ty`.
    pub(super) fn atomic(
        &mut self,
        op: Op,
        ty: Ty,
        pointer: Value,
        sync: Synchronisation,
        values: &[Value],
    ) -> Result<Value> {
        let (pointer, memory) = self.atomic_object(ty, pointer, sync)?;
        let semantics = self.semantics(op, sync.order, memory);
        let operands = ids(&[&[pointer, sync.scope, semantics], values].concat());
        Ok(match op {
            Op::AtomicStore | Op::AtomicFlagClear => self.out.effect(op, &operands),
            Op::AtomicFlagTestAndSet => {
                let was_set = self.out.ty(Type::Bool);
                self.out.op(op, was_set, &operands)
            }
            _ => self.out.op(op, ty, &operands),
        })
    }

    /// The pointer cast to the object's type, and the memory that an order on it applies to.
    fn atomic_object(
        &mut self,
        ty: Ty,
        pointer: Value,
        sync: Synchronisation,
    ) -> Result<(Value, Semantics)> {
        if self.out.bits(ty) == 64 {
            self.out.require(Capability::Int64Atomics);
        }
        let memory = match self.target(pointer)?.0 {
            _ if !sync.is_stated => Semantics::empty(),
            StorageClass::Workgroup => Semantics::WORKGROUP_MEMORY,
            StorageClass::CrossWorkgroup => Semantics::CROSS_WORKGROUP_MEMORY,
            _ => Semantics::WORKGROUP_MEMORY | Semantics::CROSS_WORKGROUP_MEMORY,
        };
        Ok((self.pointer_to(ty, pointer)?, memory))
    }

    /// Prepares a compare-and-exchange of integers. The function that it returns emits one, given
    /// the expected and the desired value, and returns the old value.
    fn exchanger(
        &mut self,
        ty: Ty,
        pointer: Value,
        sync: Synchronisation,
        failure_order: Value,
    ) -> Result<impl Fn(&mut Self, Value, Value) -> Value + use<'m>> {
        let (pointer, memory) = self.atomic_object(ty, pointer, sync)?;
        let on_success = self.semantics(Op::AtomicCompareExchange, sync.order, memory);
        let on_failure = self.semantics(Op::AtomicLoad, failure_order, memory);
        Ok(move |this: &mut Self, expected: Value, desired: Value| {
            let operands = [pointer, sync.scope, on_success, on_failure, desired, expected];
            this.out.op(Op::AtomicCompareExchange, ty, &ids(&operands))
        })
    }

    /// Floats and pointers are compared by their bits.
    pub(super) fn compare_exchange(
        &mut self,
        pointer: Value,
        [expected, desired]: [Value; 2],
        sync: Synchronisation,
        failure_order: Value,
    ) -> Result<Exchanged> {
        let (expected_bits, desired_bits) = (self.as_integer(expected)?, self.as_integer(desired)?);
        let exchange = self.exchanger(expected_bits.ty, pointer, sync, failure_order)?;
        let old_bits = exchange(self, expected_bits, desired_bits);
        Ok(Exchanged { old: self.integer_as(expected.ty, old_bits)?, old_bits, expected_bits })
    }

    fn as_integer(&mut self, value: Value) -> Result<Value> {
        match self.out.target(value) {
            Some(_) => self.address_as_integer(value),
            None => Ok(self.out.bits_of(value)),
        }
    }

    fn integer_as(&mut self, ty: Ty, integer: Value) -> Result<Value> {
        match self.out.shape(ty) {
            Type::Pointer(..) => self.integer_as_address(integer, ty),
            _ => Ok(self.out.convert(Op::Bitcast, ty, integer)),
        }
    }

    fn sync(&mut self, Ordering { order, scope }: Ordering) -> Synchronisation {
        let (order, scope) = (self.out.int(order as u32), self.out.int(scope as u32));
        Synchronisation { order, scope, is_stated: true }
    }

    pub(super) fn atomic_load(
        &mut self,
        ty: Ty,
        pointer: Value,
        ordering: Ordering,
    ) -> Result<Value> {
        let (sync, integer) = (self.sync(ordering), self.out.int_type(self.out.bits(ty)));
        let bits = self.atomic(Op::AtomicLoad, integer, pointer, sync, &[])?;
        self.integer_as(ty, bits)
    }

    pub(super) fn atomic_store(
        &mut self,
        pointer: Value,
        value: Value,
        ordering: Ordering,
    ) -> Result<Value> {
        let (sync, bits) = (self.sync(ordering), self.as_integer(value)?);
        self.atomic(Op::AtomicStore, bits.ty, pointer, sync, &[bits])
    }

    /// `atomicrmw`. What SPIR-V has no instruction for is a compare-and-exchange loop.
    pub(super) fn atomic_update(
        &mut self,
        update: Update,
        pointer: &Operand,
        value: &Operand,
        ordering: Ordering,
    ) -> Result<Value> {
        let (pointer, value) = (self.operand(pointer)?, self.operand(value)?);
        let (sync, bits) = (self.sync(ordering), self.as_integer(value)?);
        if let Update::Native(op) = update {
            let old = self.atomic(op, bits.ty, pointer, sync, &[bits])?;
            return self.integer_as(value.ty, old);
        }
        let relaxed = self.out.int(MemoryOrder::Relaxed as u32);
        let first = self.atomic(
            Op::AtomicLoad,
            bits.ty,
            pointer,
            Synchronisation { order: relaxed, ..sync },
            &[],
        )?;
        let exchange = self.exchanger(bits.ty, pointer, sync, relaxed)?;
        let old = self.repeat(first, |this, expected| {
            let old = this.out.convert(Op::Bitcast, value.ty, expected);
            let new = match update {
                Update::FloatAdd => this.out.binary(Op::FAdd, old, value),
                Update::FloatSubtract => this.out.binary(Op::FSub, old, value),
                Update::FloatMin => this.out.library(Std::fmin, value.ty, &[old, value]),
                Update::FloatMax => this.out.library(Std::fmax, value.ty, &[old, value]),
                Update::Nand | Update::Native(_) => {
                    let both = this.out.binary(Op::BitwiseAnd, old, value);
                    this.out.op(Op::Not, value.ty, &[both.id])
                }
            };
            let new = this.out.bits_of(new);
            let seen = exchange(this, expected, new);
            (seen, this.out.test(Op::INotEqual, &[seen, expected]))
        });
        self.integer_as(value.ty, old)
    }

    /// `cmpxchg`, whose result is the old value and whether it was replaced.
    pub(super) fn cmpxchg(
        &mut self,
        result: TypeId,
        [pointer, expected, desired]: [&Operand; 3],
        ordering: Ordering,
        failure: MemoryOrder,
    ) -> Result<Value> {
        let (pointer, ty) = (self.operand(pointer)?, self.member_ty(expected.ty)?);
        let values = [self.operand_as(expected, ty)?, self.operand_as(desired, ty)?];
        let (sync, failure) = (self.sync(ordering), self.out.int(failure as u32));
        let exchanged = self.compare_exchange(pointer, values, sync, failure)?;
        let succeeded = exchanged.succeeded(self);
        self.aggregate(result, vec![exchanged.old, succeeded])
    }

    pub(super) fn fence(&mut self, ordering: Ordering) -> Value {
        let Synchronisation { order, scope, .. } = self.sync(ordering);
        let memory = Semantics::WORKGROUP_MEMORY | Semantics::CROSS_WORKGROUP_MEMORY;
        let semantics = self.semantics(Op::MemoryBarrier, order, memory);
        self.out.effect(Op::MemoryBarrier, &[scope.id, semantics.id])
    }
}

/// The outcome of a compare-and-exchange.
pub struct Exchanged {
    pub old: Value,
    old_bits: Value,
    expected_bits: Value,
}

impl Exchanged {
    pub(super) fn succeeded(&self, translator: &mut Translator) -> Value {
        translator.out.test(Op::IEqual, &[self.old_bits, self.expected_bits])
    }
}
