//! Brings together loads of neighbouring words whose lanes are far apart, such as a struct's fields or
//! the start of a work-item's own segment. Each lane's 16 bytes can then be read at once.
//!
//! ```text
//! %a = Memory index: %i                           %a = Memory(bundle=2) index: %i
//! %s = FMul32 %a, %a                         →    %b = Memory(displacement=4) index: %i
//! %b = Memory(displacement=4) index: %i           %s = FMul32 %a, %a
//! ```
//!
//! Each load stays an instruction of its own, and runs as one if the bundle is out of bounds.

use super::Context;
use crate::analyse::{Strides, distance, is_plain_load};
use crate::ir::{Action, Function, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// How far a load may move. Moving it further would keep its result alive for too long.
const REACH: usize = 64;
/// Lanes up to this many bytes apart are quicker to load with a permutation.
const NEAR: u64 = 8;

pub fn run(function: &mut Function, context: &mut Context) {
    let strides = Strides::new(function, &context.variant());
    for block in function.block_ids() {
        let insts = std::mem::take(&mut function[block].insts);
        let mut moved = FxHashSet::default();
        for (place, &first) in insts.iter().enumerate() {
            if moved.contains(&first) {
                continue;
            }
            function[block].insts.push(first);
            if !is_plain_load(function, first, 4) || strides.are_within(function, first, NEAR) {
                continue;
            }
            let later = insts[place + 1..].iter().copied().take(REACH);
            let neighbours: FxHashMap<u32, Value> = later
                .take_while(|&value| function[value].action.keeps_memory())
                .filter(|&value| !moved.contains(&value) && is_plain_load(function, value, 4))
                .filter_map(|value| Some((distance(function, first, value)?.bytes, value)))
                .collect();
            let members: Vec<Value> =
                [4, 8, 12].iter().map_while(|bytes| neighbours.get(bytes).copied()).collect();
            if let (1.., Action::Memory(op)) = (members.len(), &mut function[first].action) {
                op.bundle = 1 + members.len() as u8;
            }
            function[block].insts.extend(&members);
            moved.extend(members);
        }
    }
}
