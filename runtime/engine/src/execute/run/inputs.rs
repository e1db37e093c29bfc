//! Fills the registers that no step writes: constants, arguments, ids and addresses.

use crate::code::{BatchValue, Input, Query, Reg};
use crate::execute::state::{Job, Machine, Regions};
use crate::launch::Argument;

/// Fills all of them, and returns those that must be filled again for each batch.
pub fn fill_all(machine: &mut Machine) -> Vec<(Input, Reg)> {
    let registers = machine.job.registers;
    for &(input, register) in &registers.inputs {
        for lane in 0..if register.is_uniform() { 1 } else { registers.lanes } {
            machine.write(Some(register), lane, value_of(machine, input, lane));
        }
    }
    let moves = |(input, _): &(Input, Reg)| {
        matches!(input, Input::Batch(BatchValue::FirstItem(_) | BatchValue::FirstGroup(_)))
    };
    registers.inputs.iter().copied().filter(moves).collect()
}

#[inline(always)]
pub fn value_of(machine: &Machine, input: Input, lane: usize) -> u64 {
    let lanes = machine.lanes;
    match input {
        Input::Const(bits) => bits,
        Input::Param { index, offset, bytes } => param(machine.job, index, offset, bytes),
        Input::Query(query) => answer(machine.job, query),
        Input::Batch(BatchValue::FirstItem(d)) => machine.first_item[usize::from(d)],
        Input::Batch(BatchValue::FirstGroup(d)) => machine.first_group[usize::from(d)],
        Input::Batch(BatchValue::ItemDistance(d)) => {
            lanes.item_distances[usize::from(d)][lane].into()
        }
        Input::Batch(BatchValue::GroupDistance(d)) => {
            lanes.group_distances[usize::from(d)][lane].into()
        }
        Input::Batch(BatchValue::LocalId(d)) => lanes.local_ids[usize::from(d)][lane].into(),
        Input::Batch(BatchValue::Zero) => 0,
        Input::Address(object) => {
            let region = &machine.regions.all[object as usize];
            machine.address(region, region.shift, lane) as u64
        }
        Input::Tag(object) => Regions::tag(object),
    }
}

fn answer(job: &Job, query: Query) -> u64 {
    let range = &job.launch.range;
    match query {
        Query::GlobalSize(d) => range.global[usize::from(d)],
        Query::LocalSize(d) => job.plan.local[usize::from(d)],
        Query::EnqueuedLocalSize(d) => range.local[usize::from(d)],
        Query::NumGroups(d) => range.groups()[usize::from(d)],
        Query::GlobalOffset(d) => range.offset[usize::from(d)],
        Query::WorkDim => range.dimensions.into(),
        Query::OpaqueZero => 0,
        Query::GlobalId(_)
        | Query::LocalId(_)
        | Query::GroupId(_)
        | Query::SubGroupSize
        | Query::IsObserved => {
            unreachable!("`specialise` replaces {query:?}")
        }
    }
}

fn param(job: &Job, index: u32, offset: u32, count: u8) -> u64 {
    let Some(Argument::Value(bytes)) = job.launch.arguments.get(index as usize) else {
        return 0;
    };
    let bytes = bytes.iter().skip(offset as usize).take(count.into());
    bytes.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
