//! The atomic functions of OpenCL 1.x, and those of OpenCL 2.0, which follow C11.

use super::Call;
use crate::llvm::MemoryOrder;
use crate::translate::atomics::Synchronisation;
use crate::translate::{Result, Translator};
use crate::writer::{Access, Value};
use spirv::{Capability, Op, Scope, StorageClass};

impl Translator<'_> {
    /// OpenCL 1.x atomics order nothing, and reach all work-items that can see the memory.
    fn old_synchronisation(&mut self, object: Value) -> Result<Synchronisation> {
        let scope = match self.target(object)?.0 {
            StorageClass::Workgroup => Scope::Workgroup,
            _ => Scope::Device,
        };
        Ok(Synchronisation {
            order: self.out.int(MemoryOrder::Relaxed as u32),
            scope: self.scope(None, scope),
            is_stated: false,
        })
    }

    pub(super) fn old_atomic(&mut self, call: &Call, op: Op) -> Result<Value> {
        let (object, values) = (call.arguments[0], &call.arguments[1..]);
        let sync = self.old_synchronisation(object)?;
        self.atomic(with_sign(op, call), call.result, object, sync, values)
    }

    pub(super) fn old_cmpxchg(&mut self, call: &Call) -> Result<Value> {
        let [object, expected, desired] = [0, 1, 2].map(|index| call.arguments[index]);
        let sync = self.old_synchronisation(object)?;
        Ok(self.compare_exchange(object, [expected, desired], sync, sync.order)?.old)
    }

    /// A function that is not `_explicit` is sequentially consistent.
    fn order(&mut self, given: Option<&Value>) -> Value {
        given.copied().unwrap_or_else(|| self.out.int(MemoryOrder::SequentiallyConsistent as u32))
    }

    /// The arguments are the object, perhaps a value, and then perhaps an order and a scope.
    pub(super) fn c11_atomic(&mut self, call: &Call, op: Op) -> Result<Value> {
        let has_value =
            !matches!(op, Op::AtomicLoad | Op::AtomicFlagTestAndSet | Op::AtomicFlagClear);
        let (values, rest) = call.arguments[1..].split_at(usize::from(has_value));
        let sync = Synchronisation {
            order: self.order(rest.first()),
            scope: self.scope(rest.get(1), Scope::Device),
            is_stated: true,
        };
        let ty = self.scalar_type(call.component);
        if has_value && call.component.is_float() {
            let (op, value) = self.for_floats(op, values[0]);
            return self.atomic(op, ty, call.arguments[0], sync, &[value]);
        }
        self.atomic(with_sign(op, call), ty, call.arguments[0], sync, values)
    }

    /// The instruction and the operand that do to a float what these do to an integer.
    fn for_floats(&mut self, op: Op, value: Value) -> (Op, Value) {
        use Capability::*;
        let sums = [AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT];
        let extremes = [AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT];
        let (op, value, capabilities) = match op {
            Op::AtomicIAdd => (Op::AtomicFAddEXT, value, sums),
            Op::AtomicISub => {
                (Op::AtomicFAddEXT, self.out.op(Op::FNegate, value.ty, &[value.id]), sums)
            }
            Op::AtomicSMin => (Op::AtomicFMinEXT, value, extremes),
            Op::AtomicSMax => (Op::AtomicFMaxEXT, value, extremes),
            _ => return (op, value),
        };
        self.out.require_with_extension(capabilities[self.out.bits(value.ty) as usize / 32]);
        (op, value)
    }

    pub(super) fn atomic_init(&mut self, call: &Call) -> Value {
        self.out.store(call.arguments[0], call.arguments[1], Access::default())
    }

    /// Gives whether it succeeded. If it didn't, it stores what it found through `expected`.
    pub(super) fn atomic_compare_exchange(&mut self, call: &Call) -> Result<Value> {
        let [object, expected, desired] = [0, 1, 2].map(|index| call.arguments[index]);
        let [success, failure, scope] = [3, 4, 5].map(|index| call.arguments.get(index));
        let (order, scope) = (self.order(success), self.scope(scope, Scope::Device));
        let sync = Synchronisation { order, scope, is_stated: true };
        let (failure, wanted) = (self.order(failure), self.out.load(expected, Access::default()));
        let exchanged = self.compare_exchange(object, [wanted, desired], sync, failure)?;
        let store = |this: &mut Self| {
            this.out.store(expected, exchanged.old, Access::default());
        };
        // After a success the store changes nothing, but in shared memory it could be a race.
        if self.target(expected)?.0 == StorageClass::Function
            || self.frame.private_pointers.contains(&expected.id)
        {
            store(self);
            return Ok(exchanged.succeeded(self));
        }
        let succeeded = exchanged.succeeded(self);
        let failed = self.out.op(Op::LogicalNot, succeeded.ty, &[succeeded.id]);
        self.when(failed, store);
        Ok(succeeded)
    }
}

fn with_sign(op: Op, call: &Call) -> Op {
    match op {
        Op::AtomicSMin => call.by_sign(op, Op::AtomicUMin),
        Op::AtomicSMax => call.by_sign(op, Op::AtomicUMax),
        _ => op,
    }
}
