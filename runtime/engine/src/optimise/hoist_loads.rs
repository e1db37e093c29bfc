//! Loop-invariant code motion (LICM) for loads: hoists the load in a test such as `i < ends[row]` out
//! of a loop that writes no memory.
//!
//! ```text
//! before: jump loop                     before: %end = Load address: %p
//! loop:   %end = Load address: %p   →           jump loop
//! ```
//!
//! Only a header's loads move. They run at least once anyway, so none newly goes out of bounds.

use super::Context;
use crate::analyse::{Dominators, Loops};
use crate::ir::{Action, Function, QUAD, Value};

pub fn run(function: &mut Function, _: &mut Context) {
    let loops = Loops::new(function, &Dominators::new(function));
    let mut is_read_only = vec![true; loops.all.len()];
    for &block in &loops.order {
        if !function[block].insts.iter().all(|&value| only_reads(function[value].action)) {
            for id in loops.around(block) {
                if !std::mem::take(&mut is_read_only[id]) {
                    break;
                }
            }
        }
    }
    let homes = function.homes();
    for (id, each) in loops.all.iter().enumerate().filter(|&(id, _)| is_read_only[id]) {
        let is_invariant_load = |&value: &Value| {
            // A load of several values has parts, which must directly follow it.
            matches!(function[value].action, Action::Load(access) if access.bytes != QUAD)
                && function[value].args.iter().all(|arg| !loops.contains(id, homes[arg.index()]))
        };
        let (hoisted, rest): (Vec<Value>, _) =
            function[each.header].insts.iter().copied().partition(is_invariant_load);
        function[each.header].insts = rest;
        function[each.preheader].insts.extend(hoisted);
    }
}

fn only_reads(action: Action) -> bool {
    match action {
        Action::Load(access) => !access.is_volatile,
        other => other.only_computes(),
    }
}
