//! Puts loops in loop-closed SSA form (LCSSA): a value leaves its loop only through a phi at the exit.
//!
//! ```text
//! loop: %x = Add32 %i, 1          loop: %x = Add32 %i, 1
//! exit: Store value: %x      →    exit: %last = Phi %x
//!                                       Store value: %last
//! ```
//!
//! Lanes leave a loop in different iterations. The phi keeps each lane's last value safe from the
//! iterations that other lanes still run.

use super::{Context, dead_code, ssa};
use crate::analyse::{Dominators, LoopId, Loops};
use crate::ir::{Action, Block, Exit, Function, Site, Value, Width};
use rustc_hash::FxHashMap;

pub fn run(function: &mut Function, _: &mut Context) {
    let loops = Loops::new(function, &Dominators::new(function));
    if loops.all.is_empty() {
        return;
    }
    let mut variables = ssa::Variables::default();
    let escapes = route_through_variables(function, &loops, &mut variables, |_| true);
    let mut exits = FxHashMap::default();
    for (variable, home) in escapes {
        for id in loops.around(home) {
            let exits = exits.entry(id).or_insert_with(|| loops.exits(function, id));
            variables.forced_phis.extend(exits.iter().map(|&exit| (variable, exit)));
        }
    }
    ssa::construct(function, &variables);
    dead_code::remove(function);
}

/// Passes the values that are used beyond one of the chosen loops through new variables. Returns
/// each variable with the block that sets it.
pub fn route_through_variables(
    function: &mut Function,
    loops: &Loops,
    variables: &mut ssa::Variables,
    is_chosen: impl Fn(LoopId) -> bool,
) -> Vec<(u32, Block)> {
    let homes = function.homes();
    let mut routed = FxHashMap::<Value, u32>::default();
    let mut escapes = Vec::new();
    let mut fetch = |function: &mut Function, value: Value, user: Block| {
        let home = homes[value.index()];
        if home == user || !loops.between(home, user).any(&is_chosen) {
            return value;
        }
        let width = function[value].width;
        let variable = *routed.entry(value).or_insert_with(|| {
            escapes.push((variables.count(), value));
            variables.add(width)
        });
        function.append(user, Action::Get(variable), &[], width)
    };
    for &block in &loops.order {
        for value in std::mem::take(&mut function[block].insts) {
            if function[value].action != Action::Phi {
                for index in 0..function[value].args.len() {
                    function[value].args[index] =
                        fetch(function, function[value].args[index], block);
                }
            }
            function[block].insts.push(value);
        }
        if let Exit::Branch(test, targets, site) = function[block].exit {
            function[block].exit = Exit::Branch(fetch(function, test, block), targets, site);
        }
    }
    for &block in &loops.order {
        for phi in function.phis(block) {
            for (index, pred) in function[block].preds.clone().into_iter().enumerate() {
                function[phi].args[index] = fetch(function, function[phi].args[index], pred);
            }
        }
    }
    // Every `Get` is in another block than its value, so the end of that block is early enough.
    for &(variable, value) in &escapes {
        let set = function.add(Action::Set(variable), &[value], Width::W32, Site::default());
        function[homes[value.index()]].insts.push(set);
    }
    escapes.into_iter().map(|(variable, value)| (variable, homes[value.index()])).collect()
}
