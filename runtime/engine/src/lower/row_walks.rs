//! Finds row walks: loads such as `m[id * width + k]` in a loop over `k`, where each lane moves along
//! a row of its own. If nothing writes the object, the executor may read ahead in those rows.

use super::objects::Objects;
use crate::analyse::Loops;
use crate::code::Copies;
use crate::ir::{Action, Function, QUAD, Transfer, Value, operands};

/// The most row walks in a kernel. Each needs a read-ahead buffer of its own.
const MAX_ROW_WALKS: usize = 16;

pub fn find(function: &Function, loops: &Loops, objects: &Objects) -> Vec<Value> {
    let homes = function.homes();
    let may_walk = |value: Value| {
        let Action::Memory(op) = function[value].action else {
            return None;
        };
        let operands::Memory { pattern, .. } = function[value].operands();
        let layout = &objects.layouts[objects.numbers[op.access.object?.index()]? as usize];
        let is_steady =
            layout.copies == Copies::One && !layout.sharing.is_written && !objects.may_communicate;
        let is_word_load = op.transfer == Transfer::Load
            && matches!(op.access.bytes, 4 | QUAD)
            && !op.access.is_volatile;
        let is_repeated =
            loops.between(homes[value.index()], homes[pattern.index()]).next().is_some();
        (is_steady && is_word_load && is_repeated && pattern.is_present()).then_some(value)
    };
    function.placed().filter_map(may_walk).take(MAX_ROW_WALKS).collect()
}
