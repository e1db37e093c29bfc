//! Barriers and fences. Their flags, order and scope need not be constants.

use super::Call;
use crate::llvm::MemoryOrder;
use crate::translate::{Consumer, Translator};
use crate::writer::Value;
use spirv::{MemorySemantics as Semantics, Op, Scope};

/// In the order of OpenCL C's `memory_scope`.
const SCOPES: [Scope; 5] =
    [Scope::Invocation, Scope::Workgroup, Scope::Device, Scope::CrossDevice, Scope::Subgroup];

/// In the order of the bits of `cl_mem_fence_flags`.
const FENCED: [Semantics; 3] =
    [Semantics::WORKGROUP_MEMORY, Semantics::CROSS_WORKGROUP_MEMORY, Semantics::IMAGE_MEMORY];

impl Translator<'_> {
    /// SPIR-V's scope for a `memory_scope` argument, if the call has one.
    pub(super) fn scope(&mut self, given: Option<&Value>, default: Scope) -> Value {
        match given {
            Some(&scope) => self.look_up(&SCOPES.map(|scope| scope as u32), scope),
            None => self.out.int(default as u32),
        }
    }

    fn fence_semantics(&mut self, flags: Value, order: Value) -> Value {
        let order = self.semantics(Op::MemoryBarrier, order, Semantics::empty());
        let memory = |flags: u64| {
            let fenced = (0..).zip(FENCED).filter(|(bit, _)| flags >> bit & 1 == 1);
            fenced.map(|(_, memory)| memory.bits()).sum::<u32>()
        };
        let memory = match self.out.as_constant(flags) {
            Some(flags) => self.out.int(memory(flags)),
            None => {
                let flags = self.out.binary_with(Op::BitwiseAnd, flags, 7);
                self.look_up(&[0, 1, 2, 3, 4, 5, 6, 7].map(memory), flags)
            }
        };
        match (self.out.as_constant(order), self.out.as_constant(memory)) {
            (Some(order), Some(memory)) => self.out.int((order | memory) as u32),
            _ => self.out.binary(Op::BitwiseOr, order, memory),
        }
    }

    /// OpenCL 1.2's SPIR-V environment allows a barrier no other order than this.
    pub(super) fn barrier(&mut self, call: &Call, group: Scope) -> Value {
        let order = self.out.int(MemoryOrder::SequentiallyConsistent as u32);
        let semantics = self.fence_semantics(call.arguments[0], order);
        let (execution, memory) =
            (self.out.int(group as u32), self.scope(call.arguments.get(1), group));
        self.out.effect(Op::ControlBarrier, &[execution.id, memory.id, semantics.id])
    }

    /// The fences of OpenCL 1.x have the scope of a work-group, but programs use them to publish
    /// data to other groups. On our own device they do.
    pub(super) fn mem_fence(&mut self, call: &Call, order: MemoryOrder) -> Value {
        let scope = if self.consumer == Consumer::Cacl { Scope::Device } else { Scope::Workgroup };
        let (order, scope) = (self.out.int(order as u32), self.out.int(scope as u32));
        self.memory_barrier(call.arguments[0], order, scope)
    }

    pub(super) fn item_fence(&mut self, call: &Call) -> Value {
        let scope = self.scope(call.arguments.get(2), Scope::Workgroup);
        self.memory_barrier(call.arguments[0], call.arguments[1], scope)
    }

    fn memory_barrier(&mut self, flags: Value, order: Value, scope: Value) -> Value {
        let semantics = self.fence_semantics(flags, order);
        self.out.effect(Op::MemoryBarrier, &[scope.id, semantics.id])
    }
}
