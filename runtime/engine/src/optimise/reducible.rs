//! Makes control flow reducible: a cycle with several entries, which `goto` can make, gets one header
//! that dispatches to them.
//!
//! ```text
//! branch %c, a, b          branch %c, to_a, to_b     Each sets `wanted`, and jumps to `header`.
//! a: jump b           →    header: branch (wanted == 0), a, b
//! b: jump a
//! ```
//!
//! It runs before there are phis.

use super::{Context, simplify_cfg};
use crate::analyse::Dominators;
use crate::ir::{
    Access, Action, Block, Exit, Function, Op, Operands, Site, Space, Storage, Width, operands,
};
use rustc_hash::FxHashSet;

pub fn run(function: &mut Function, _: &mut Context) {
    loop {
        let dominators = Dominators::new(function);
        let mut claimed = FxHashSet::default();
        let mut cycles = Vec::new();
        for &block in &dominators.order {
            for &pred in &function[block].preds {
                let is_retreating = dominators.rank(pred) >= dominators.rank(block);
                if is_retreating && !dominators.dominates(block, pred) && !claimed.contains(&block)
                {
                    let cycle = cycle_through(function, block, dominators.common(block, pred));
                    if cycle.is_disjoint(&claimed) {
                        cycles.push(entries(function, &cycle));
                        claimed.extend(cycle);
                    }
                }
            }
        }
        if cycles.is_empty() {
            return;
        }
        cycles.iter().for_each(|entries| dispatch(function, entries));
        simplify_cfg::find_predecessors(function);
    }
}

/// The blocks that lead to `start` and that it leads to, without passing `fence`.
fn cycle_through(function: &Function, start: Block, fence: Block) -> FxHashSet<Block> {
    let mut before = FxHashSet::default();
    let mut pending = vec![start];
    while let Some(block) = pending.pop() {
        if block != fence && before.insert(block) {
            pending.extend(&function[block].preds);
        }
    }
    let mut cycle = FxHashSet::default();
    pending.push(start);
    while let Some(block) = pending.pop() {
        if before.contains(&block) && cycle.insert(block) {
            pending.extend(function[block].exit.targets());
        }
    }
    cycle
}

fn entries(function: &Function, cycle: &FxHashSet<Block>) -> Vec<Block> {
    let is_entry = |block: &Block| function[*block].preds.iter().any(|pred| !cycle.contains(pred));
    let mut entries: Vec<Block> = cycle.iter().copied().filter(is_entry).collect();
    entries.sort_unstable();
    entries
}

/// Sends each edge into an entry through one header, which branches on where it was going.
fn dispatch(function: &mut Function, entries: &[Block]) {
    let object = function.add_object("".into(), Storage::Private(4, 4));
    let access =
        Access { bytes: 4, space: Space::Private, object: Some(object), ..Access::default() };
    let start = function.constant(0, Width::W64);
    let header = function.add_block();
    let load = operands::Access::load(start);
    let wanted = function.append(header, Action::Load(access), &load.args(), Width::W32);
    let mut chooser = header;
    for (number, &entry) in entries.iter().enumerate() {
        let label = function.constant(number as u64, Width::W32);
        // One block per edge: one shared by edges from inside and outside would be a new entry.
        for pred in function[entry].preds.clone() {
            let announcer = function.add_block();
            let store = operands::Access::store(start, label);
            function.append(announcer, Action::Store(access), &store.args(), Width::W32);
            function[announcer].exit = Exit::Jump(header);
            function[pred].exit.retarget(entry, announcer);
        }
        if number + 1 == entries.len() {
            function[chooser].exit = Exit::Jump(entry);
        } else {
            let next = function.add_block();
            let test = function.append(chooser, Action::Op(Op::Eq32), &[wanted, label], Width::W32);
            function[chooser].exit = Exit::Branch(test, [entry, next], Site::default());
            chooser = next;
        }
    }
}
