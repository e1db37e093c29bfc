//! Makes each branch whose lanes may disagree test a register that has a bit for each lane.
//!
//! The bits are packed right after the boolean is computed. A chain then never writes the boolean, and a
//! test that was hoisted out of a loop is packed just once.

use crate::analyse::Uniformity;
use crate::ir::{Action, Exit, Function, Site, Value, Width};
use rustc_hash::FxHashMap;

pub fn pack_tests(function: &mut Function, uniformity: &Uniformity) {
    let mut packed = FxHashMap::<Value, Value>::default();
    for block in function.block_ids() {
        let Exit::Branch(test, targets, site) = function[block].exit else { continue };
        if !uniformity.is_varying(test) {
            continue;
        }
        let signs = match function[test].action {
            Action::Op(_) => *packed.entry(test).or_insert_with(|| {
                function.add(Action::Signs, &[test], Width::W32, Site::default())
            }),
            _ => function.append(block, Action::Signs, &[test], Width::W32),
        };
        function[block].exit = Exit::Branch(signs, targets, site);
    }
    for block in &mut function.blocks {
        let with_signs = |&value: &Value| [value].into_iter().chain(packed.get(&value).copied());
        block.insts = block.insts.iter().flat_map(with_signs).collect();
    }
}
