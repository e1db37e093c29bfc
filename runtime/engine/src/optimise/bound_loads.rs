//! Hoists the load in a test such as `i < ends[row]` out of a loop that changes no memory.
//!
//! Only a header's loads move: they run at least once, so none newly goes out of bounds.

use crate::analyse::{Dominators, Loops};
use crate::ir::{Action, Function, QUAD, Value};

pub fn hoist(function: &mut Function) {
    let loops = Loops::new(function, &Dominators::new(function));
    let mut is_quiet = vec![true; loops.all.len()];
    for &block in &loops.order {
        if !function[block].insts.iter().all(|&value| only_reads(function[value].action)) {
            for id in loops.around(block) {
                if !std::mem::take(&mut is_quiet[id]) {
                    break;
                }
            }
        }
    }
    let homes = function.homes();
    for (id, each) in loops.all.iter().enumerate().filter(|&(id, _)| is_quiet[id]) {
        let is_invariant_load = |&value: &Value| {
            // A load of several values has parts, which must directly follow it.
            matches!(function[value].action, Action::Load(access) if access.bytes != QUAD)
                && !loops.contains(id, homes[function[value].args[0].index()])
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
