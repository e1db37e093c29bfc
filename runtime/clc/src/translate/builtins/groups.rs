//! Collective functions of work-groups and sub-groups, and asynchronous copies.

use super::Call;
use crate::translate::refusal::beyond_opencl;
use crate::translate::{Result, Translator};
use crate::writer::{Ty, Type, Value, ids};
use cacl_protocol::DeviceProfile;
use spirv::{BuiltIn, Capability, GroupOperation, Op, Scope};

/// Whether the instruction's operand, and whether its result, is a `bool` where OpenCL C has an `int`.
fn predicates(op: Op) -> (bool, bool) {
    use Op::*;
    match op {
        GroupAll | GroupAny | GroupNonUniformAll | GroupNonUniformAny => (true, true),
        GroupLogicalAndKHR | GroupLogicalOrKHR | GroupLogicalXorKHR => (true, true),
        GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr | GroupNonUniformLogicalXor => {
            (true, true)
        }
        GroupNonUniformBallot => (true, false),
        GroupNonUniformElect | GroupNonUniformAllEqual => (false, true),
        GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => (false, true),
        _ => (false, false),
    }
}

impl Translator<'_> {
    /// The caller declares what the instruction needs.
    fn group_op(
        &mut self,
        op: Op,
        result: Ty,
        (scope, kind): (Scope, Option<GroupOperation>),
        arguments: &[Value],
    ) -> Value {
        let ((takes_bool, gives_bool), mut arguments) = (predicates(op), arguments.to_vec());
        if takes_bool {
            arguments[0] = self.out.test_with(Op::INotEqual, arguments[0], 0);
        }
        let mut operands = vec![self.out.int(scope as u32).id];
        operands.extend(kind.map(|kind| kind as u32).into_iter().chain(ids(&arguments)));
        let ty = if gives_bool { self.out.ty(Type::Bool) } else { result };
        let outcome = self.out.op(op, ty, &operands);
        if gives_bool { self.out.bool_to_number(outcome, result, 1) } else { outcome }
    }

    pub(super) fn group_function(&mut self, call: &Call, scope: Scope, op: Op) -> Value {
        self.out.require_for(op);
        if op == Op::GroupNonUniformElect {
            // OpenCL ties the function to the votes, so a device without those refuses it.
            self.out.require(Capability::GroupNonUniformVote);
        }
        self.group_op(op, call.result, (scope, None), &call.arguments)
    }

    pub(super) fn work_group_broadcast(&mut self, call: &Call) -> Value {
        let source = match &call.arguments[1..] {
            &[index] => index,
            coordinates => {
                let ty = self.out.vector(coordinates[0].ty, coordinates.len() as u32);
                self.out.composite(ty, coordinates)
            }
        };
        let (op, arguments) = (Op::GroupBroadcast, [call.arguments[0], source]);
        self.out.require_for(op);
        self.group_op(op, call.result, (Scope::Workgroup, None), &arguments)
    }

    /// A reduction or a scan. A second argument is the size of a cluster.
    pub(super) fn collective(
        &mut self,
        call: &Call,
        scope: Scope,
        [signed, unsigned, float]: [Op; 3],
    ) -> Result<Value> {
        let op = if call.component.is_float() { float } else { call.by_sign(signed, unsigned) };
        if call.arguments.len() == 2 {
            self.out.require_with_extension(Capability::GroupNonUniformClustered);
            return self.clustered(call, op, Some(GroupOperation::ClusteredReduce));
        }
        self.out.require_for(op);
        Ok(self.group_op(op, call.result, (scope, call.suffixes.operation), &call.arguments))
    }

    pub(super) fn clustered_rotate(&mut self, call: &Call) -> Result<Value> {
        self.out.require_for(Op::GroupNonUniformRotateKHR);
        self.clustered(call, Op::GroupNonUniformRotateKHR, None)
    }

    /// The last argument is the cluster's size, which SPIR-V needs as a constant. One that a helper
    /// function passes on is constant only after inlining, so then each size gets an instruction.
    fn clustered(&mut self, call: &Call, op: Op, kind: Option<GroupOperation>) -> Result<Value> {
        let (&size, others) = call.arguments.split_last().expect("the row has a size");
        let with_size = |this: &mut Self, size: u32| {
            let arguments = [others, &[this.out.int(size)]].concat();
            this.group_op(op, call.result, (Scope::Subgroup, kind), &arguments)
        };
        let mut sizes = (0..=DeviceProfile::MAX_SUB_GROUP_SIZE.ilog2()).map(|power| 1 << power);
        let Some(fixed) = self.out.as_constant(size) else {
            let undefined = self.out.undefined(call.result);
            return Ok(sizes.fold(undefined, |chosen, each| {
                let is_this = self.out.test_with(Op::IEqual, size, each.into());
                let result = with_size(self, each);
                self.out.select(is_this, result, chosen)
            }));
        };
        match sizes.find(|&size| u64::from(size) == fixed) {
            Some(size) => Ok(with_size(self, size)),
            None => beyond_opencl(&format!("clusters of {fixed}: the size must be a power of two")),
        }
    }

    pub(super) fn count_ballot(&mut self, call: &Call, kind: GroupOperation) -> Value {
        let op = Op::GroupNonUniformBallotBitCount;
        self.out.require_for(op);
        self.group_op(op, call.result, (Scope::Subgroup, Some(kind)), &call.arguments)
    }

    pub(super) fn lane_mask(&mut self, call: &Call, mask: BuiltIn) -> Value {
        self.out.require_with_extension(Capability::GroupNonUniformBallot);
        self.input(mask, call.result)
    }

    pub(super) fn clock(&mut self, call: &Call, scope: Scope) -> Value {
        let scope = self.out.int(scope as u32);
        self.core(Op::ReadClockKHR, call.result, &[scope])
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
