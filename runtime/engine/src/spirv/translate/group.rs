//! Barriers and collectives of work-groups and sub-groups.

use super::atomic::fenced;
use super::rule::Class;
use super::{Operation, Translator, work_item};
use crate::ir::{self, Action, Collective, Query, Scope, operands};
use crate::spirv::Result;
use crate::spirv::read::{Instruction, describe};
use crate::spirv::scalar::{INT, LONG, Num, Nums, Scalar};
use spirv::{GroupOperation, MemorySemantics, Op};

impl<'c> Translator<'c> {
    pub(super) fn scope(&mut self, instruction: Instruction) -> Result<Scope> {
        match spirv::Scope::from_u32(self.integer(instruction.get(0)?)? as u32) {
            Some(spirv::Scope::Workgroup) => Ok(Scope::WorkGroup),
            Some(spirv::Scope::Subgroup) => Ok(Scope::SubGroup),
            other => refuse!("execution scope {} is not supported", describe(other)),
        }
    }

    pub(super) fn barrier(&mut self, instruction: Instruction) -> Result<()> {
        let scope = self.scope(instruction)?;
        let memory = match instruction.op {
            Op::ControlBarrier => self.memory_semantics(instruction, 2)?,
            _ => MemorySemantics::all(),
        };
        self.nums.effect(Action::Barrier(scope, fenced(memory)), &[]);
        if instruction.op == Op::GroupWaitEvents {
            self.end_copies(instruction, scope)?;
        }
        Ok(())
    }

    pub(super) fn collective(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let (rest, nums) = (operation.rest, self.nums);
        let scope = self.scope(rest)?;
        let emit_with = |collective, value: Num, others: operands::Collective| {
            let given = operands::Collective { value: value.value, ..others };
            nums.emit_with(Action::Collective(scope, collective), given, value.ty)
        };
        let none = operands::Collective::default();
        let emit = |collective, value| emit_with(collective, value, none);
        let operands_from = |index| Instruction { operands: rest.from(index), ..rest };
        match rest.op {
            Op::GroupAsyncCopy => self.async_copy(rest, scope),
            Op::GroupAll | Op::GroupAny => {
                let op = if rest.op == Op::GroupAll { ir::Op::And32 } else { ir::Op::Or32 };
                let test = self.scalar(rest, 1)?.expect(Scalar::Bool);
                super::one(emit(Collective::Reduce(op), test))
            }
            Op::GroupBroadcast => {
                let source = self.components(rest, 2)?;
                let index = match source[..] {
                    [only] => only,
                    _ => {
                        let axis = |at| {
                            source
                                .get(at)
                                .map_or(nums.constant(0, LONG), |id: &Num<'c>| id.resize(LONG))
                        };
                        work_item::linear([0, 1, 2].map(axis), self.vector(Query::LocalSize))
                    }
                };
                let index = index.resize(INT);
                self.each(Class::Any, operands_from(1), 1, &|x| {
                    emit_with(
                        Collective::Broadcast,
                        x[0],
                        operands::Collective { source: index.value, ..none },
                    )
                })
            }
            op => {
                let kind = match GroupOperation::from_u32(rest.get(1)?) {
                    Some(kind) if kind <= GroupOperation::ExclusiveScan => kind,
                    other => refuse!("group operation {} is not supported", describe(other)),
                };
                let class = match op {
                    Op::GroupFAdd | Op::GroupFMin | Op::GroupFMax => Class::Float,
                    Op::GroupSMin | Op::GroupSMax => Class::Signed,
                    _ => Class::Unsigned,
                };
                self.each(class, operands_from(2), 1, &|x| {
                    let (pair, identity) = match op {
                        Op::GroupIAdd | Op::GroupFAdd => (x[0].add_op(), x[0].like(0)),
                        Op::GroupFMin | Op::GroupUMin | Op::GroupSMin => {
                            (x[0].min_op(), x[0].highest())
                        }
                        _ => (x[0].max_op(), x[0].lowest()),
                    };
                    let (value, combine) = (x[0].widened(), x[0].ty.pick(pair));
                    let result = match kind {
                        GroupOperation::Reduce => emit(Collective::Reduce(combine), value),
                        GroupOperation::InclusiveScan => {
                            emit(Collective::InclusiveScan(combine), value)
                        }
                        _ => {
                            let identity = identity.widened().value;
                            emit_with(
                                Collective::ExclusiveScan(combine),
                                value,
                                operands::Collective { identity, ..none },
                            )
                        }
                    };
                    result.narrowed(x[0].ty)
                })
            }
        }
    }
}
