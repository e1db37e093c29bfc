//! Barriers, votes, reductions and scans of work-groups and sub-groups.

use super::atomic::fenced;
use super::rule::Class;
use super::{Translator, one, unsupported};
use crate::ir::{
    self, Action, Collective, Fault, Fenced, MemoryScope, Op::*, Scope, Team, operands,
};
use crate::spirv::Result;
use crate::spirv::read::{Instruction, describe};
use crate::spirv::scalar::{INT, Num, Nums, Scalar};
use cacl_protocol::DeviceProfile;
use spirv::{GroupOperation, MemorySemantics, Op};

/// What a reduction or a scan does with two values.
#[derive(Clone, Copy)]
enum Combine {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl<'c> Translator<'c> {
    pub(super) fn scope(&mut self, instruction: Instruction) -> Result<Scope> {
        match spirv::Scope::from_u32(self.integer(instruction.get(0)?)? as u32) {
            Some(spirv::Scope::Workgroup) => Ok(Scope::WorkGroup),
            Some(spirv::Scope::Subgroup) => Ok(Scope::SubGroup),
            other => refuse!("execution scope {} is not supported", describe(other)),
        }
    }

    /// For an instruction whose first operand is its scope.
    pub(super) fn team(&mut self, instruction: Instruction) -> Result<Team> {
        let (op, scope) = (instruction.op, self.scope(instruction)?);
        let allows_absent = op == Op::GroupNonUniformRotateKHR
            || (Op::GroupNonUniformElect..=Op::GroupNonUniformLogicalXor).contains(&op);
        if allows_absent && scope != Scope::SubGroup {
            refuse!("its scope must be Subgroup");
        }
        Ok(Team { scope, cluster: None, allows_absent })
    }

    pub(super) fn barrier(&mut self, instruction: Instruction) -> Result<()> {
        let scope = self.scope(instruction)?;
        if instruction.op == Op::GroupWaitEvents {
            self.nums.effect(Action::Barrier(scope, fenced(MemorySemantics::all())), &[]);
            return self.end_copies(instruction, scope);
        }
        let semantics = self.semantics(instruction, 1)?;
        let memory = fenced(self.memory_semantics(instruction, 2)?);
        if scope == Scope::WorkGroup && semantics.scope == MemoryScope::SubGroup {
            // The scope applies to global memory. Local memory is ordered for the whole group.
            self.nums.effect(Action::Barrier(scope, Fenced { global: false, ..memory }), &[]);
            self.nums.effect(Action::Barrier(Scope::SubGroup, memory), &[]);
            return Ok(());
        }
        // A barrier orders memory within its team. For a wider scope, it has a fence on each side.
        let own =
            if scope == Scope::SubGroup { MemoryScope::SubGroup } else { MemoryScope::WorkGroup };
        let fence = (semantics.scope > own).then_some(Action::Fence(semantics, memory));
        for action in [fence, Some(Action::Barrier(scope, memory)), fence].into_iter().flatten() {
            self.nums.effect(action, &[]);
        }
        Ok(())
    }

    pub(super) fn reduce(&self, team: Team, op: ir::Op, value: Num<'c>) -> Num<'c> {
        self.combine(team, Collective::Reduce(op), value)
    }

    fn combine(&self, team: Team, collective: Collective, value: Num<'c>) -> Num<'c> {
        let given = operands::Collective { value: value.value, ..Default::default() };
        self.nums.emit_with(Action::Collective(team, collective), given, value.ty)
    }

    /// The index within the team of its first work-item that is here.
    pub(super) fn first_active(&self, team: Team) -> Num<'c> {
        match team.allows_absent {
            true => self.reduce(team, UMin32, self.place_in(team.scope).0.resize(INT)),
            false => self.nums.constant(0, INT),
        }
    }

    pub(super) fn collective(&mut self, rest: Instruction) -> Result<Nums<'c>> {
        let team = self.team(rest)?;
        match rest.op {
            Op::GroupAsyncCopy => self.async_copy(rest, team.scope),
            Op::GroupAll | Op::GroupNonUniformAll => {
                let test = self.scalar(rest, 1)?.expect(Scalar::Bool);
                one(self.reduce(team, And32, test))
            }
            Op::GroupAny | Op::GroupNonUniformAny => {
                let test = self.scalar(rest, 1)?.expect(Scalar::Bool);
                one(self.reduce(team, Or32, test))
            }
            Op::GroupNonUniformElect => one(self.first_active(team).eq(self.lane())),
            Op::GroupNonUniformAllEqual => {
                let (parts, first) = (self.components(rest, 1)?, self.first_active(team));
                let tests = parts.iter().map(|&part| part.eq(self.value_of(team, part, first)));
                let all = tests.reduce(|a, b| a & b).map(|test| self.reduce(team, And32, test));
                Ok(all.into_iter().collect())
            }
            _ => self.reduce_or_scan(rest, team),
        }
    }

    fn reduce_or_scan(&mut self, rest: Instruction, mut team: Team) -> Result<Nums<'c>> {
        let Some((class, combine)) = arithmetic(rest.op) else { return unsupported() };
        let collective = match GroupOperation::from_u32(rest.get(1)?) {
            Some(GroupOperation::Reduce) => Collective::Reduce,
            Some(GroupOperation::InclusiveScan) => Collective::InclusiveScan,
            Some(GroupOperation::ExclusiveScan) => Collective::ExclusiveScan,
            Some(GroupOperation::ClusteredReduce) if team.allows_absent => {
                team.cluster = Some(self.cluster_size(rest.get(3)?)?);
                Collective::Reduce
            }
            other => refuse!("group operation {} is not supported", describe(other)),
        };
        let mut results = self.components(rest, 2)?;
        self.nums.require(class.admits(results[0].ty));
        self.nums.check()?;
        for part in &mut results {
            let x = part.with_sign(class == Class::Signed);
            let (pair, identity) = combine.on(x);
            let collective = collective(x.ty.pick(pair));
            let mut result = self.combine(team, collective, x.widened());
            if let Collective::ExclusiveScan(_) = collective {
                result = identity.widened().apply(pair, result);
            }
            *part = result.narrowed(x.ty);
        }
        team.cluster.inspect(|&size| self.check_cluster(size, &mut results));
        Ok(results)
    }

    pub(super) fn cluster_size(&mut self, id: u32) -> Result<u8> {
        let (size, most) = (self.integer(id)?, DeviceProfile::MAX_SUB_GROUP_SIZE);
        if !size.is_power_of_two() || size > most.into() {
            refuse!("a cluster's size must be a power of two up to {most}, and this is {size}");
        }
        Ok(size as u8)
    }

    pub(super) fn check_cluster(&self, size: u8, results: &mut [Num<'c>]) {
        self.poison_all(results, || {
            let (most, size) = (self.max_sub_group_size(), self.nums.constant(size.into(), INT));
            (Fault::ClusterSize, most.lt(size), [Some(size), Some(most)])
        });
    }
}

fn arithmetic(op: Op) -> Option<(Class, Combine)> {
    use {Class::*, Combine::*};
    Some(match op {
        Op::GroupIAdd | Op::GroupNonUniformIAdd => (Unsigned, Add),
        Op::GroupFAdd | Op::GroupNonUniformFAdd => (Float, Add),
        Op::GroupIMulKHR | Op::GroupNonUniformIMul => (Unsigned, Mul),
        Op::GroupFMulKHR | Op::GroupNonUniformFMul => (Float, Mul),
        Op::GroupSMin | Op::GroupNonUniformSMin => (Signed, Min),
        Op::GroupUMin | Op::GroupNonUniformUMin => (Unsigned, Min),
        Op::GroupFMin | Op::GroupNonUniformFMin => (Float, Min),
        Op::GroupSMax | Op::GroupNonUniformSMax => (Signed, Max),
        Op::GroupUMax | Op::GroupNonUniformUMax => (Unsigned, Max),
        Op::GroupFMax | Op::GroupNonUniformFMax => (Float, Max),
        Op::GroupBitwiseAndKHR | Op::GroupNonUniformBitwiseAnd => (Unsigned, And),
        Op::GroupBitwiseOrKHR | Op::GroupNonUniformBitwiseOr => (Unsigned, Or),
        Op::GroupBitwiseXorKHR | Op::GroupNonUniformBitwiseXor => (Unsigned, Xor),
        Op::GroupLogicalAndKHR | Op::GroupNonUniformLogicalAnd => (Any, And),
        Op::GroupLogicalOrKHR | Op::GroupNonUniformLogicalOr => (Any, Or),
        Op::GroupLogicalXorKHR | Op::GroupNonUniformLogicalXor => (Any, Xor),
        _ => return None,
    })
}

impl Combine {
    /// The operation for a value's type, and what an exclusive scan gives the first work-item.
    fn on(self, x: Num<'_>) -> ([ir::Op; 2], Num<'_>) {
        match self {
            Combine::Add => (x.add_op(), x.like(0)),
            Combine::Mul if x.ty.is_float() => ([FMul32, FMul64], x.real(1.0)),
            Combine::Mul => ([Mul32, Mul64], x.like(1)),
            Combine::Min => (x.min_op(), x.highest()),
            Combine::Max => (x.max_op(), x.lowest()),
            Combine::And => ([And32, And64], x.like(u64::MAX)),
            Combine::Or => ([Or32, Or64], x.like(0)),
            Combine::Xor => ([Xor32, Xor64], x.like(0)),
        }
    }
}
