//! Collective functions of work-groups and sub-groups, and asynchronous copies.

use super::Call;
use crate::translate::Translator;
use crate::writer::{Ty, Value, ids};
use spirv::{Capability, GroupOperation, Op, Scope};

impl Translator<'_> {
    fn group_op(&mut self, op: Op, ty: Ty, scope: Scope, operands: &[u32]) -> Value {
        self.out.require(Capability::Groups);
        let scope = self.out.int(scope as u32);
        self.out.op(op, ty, &[&[scope.id], operands].concat())
    }

    pub(super) fn vote(&mut self, call: &Call, scope: Scope, op: Op) -> Value {
        let own = self.out.test_with(Op::INotEqual, call.arguments[0], 0);
        let outcome = self.group_op(op, own.ty, scope, &[own.id]);
        self.out.bool_to_number(outcome, call.result, 1)
    }

    pub(super) fn broadcast(&mut self, call: &Call, scope: Scope) -> Value {
        let source = match &call.arguments[1..] {
            &[index] => index,
            coordinates => {
                let ty = self.out.vector(coordinates[0].ty, coordinates.len() as u32);
                self.out.composite(ty, coordinates)
            }
        };
        self.group_op(Op::GroupBroadcast, call.result, scope, &[call.arguments[0].id, source.id])
    }

    pub(super) fn collective(
        &mut self,
        call: &Call,
        scope: Scope,
        kind: GroupOperation,
        [signed, unsigned, float]: [Op; 3],
    ) -> Value {
        let op = if call.component.is_float() { float } else { call.by_sign(signed, unsigned) };
        self.group_op(op, call.result, scope, &[kind as u32, call.arguments[0].id])
    }

    /// The arguments are the target, the source, the count, perhaps a stride, and an event.
    pub(super) fn async_copy(&mut self, call: &Call) -> Value {
        let mut operands = [&[self.out.int(Scope::Workgroup as u32)], &call.arguments[..]].concat();
        if call.arguments.len() == 4 {
            operands.insert(operands.len() - 1, self.out.long(1));
        }
        self.out.op(Op::GroupAsyncCopy, call.result, &ids(&operands))
    }

    pub(super) fn wait(&mut self, call: &Call) -> Value {
        let (count, events) = (call.arguments[0], call.arguments[1]);
        let scope = self.out.int(Scope::Workgroup as u32);
        self.out.effect(Op::GroupWaitEvents, &[scope.id, count.id, events.id])
    }
}
