//! Finds the loads that may gain from reading ahead: those that a loop repeats at one pattern, from
//! an object that nothing writes.

use super::objects::{Copies, Objects};
use crate::analyse::Loops;
use crate::ir::{Action, Function, Transfer, Value};

/// Each needs a buffer of its own.
const MAX_ROW_WALKS: usize = 16;

pub fn find(function: &Function, loops: &Loops, objects: &Objects) -> Vec<Value> {
    let homes = function.homes();
    let may_walk = |value: Value| {
        let Action::Memory(op) = function[value].action else {
            return None;
        };
        let pattern = function[value].args[3];
        let placed = objects.placed[objects.number(op.access.object?)? as usize];
        let is_steady =
            placed.copies == Copies::One && !placed.sharing.is_written && !objects.may_communicate;
        let is_word_load =
            op.transfer == Transfer::Load && op.access.bytes == 4 && !op.access.is_volatile;
        let is_repeated =
            loops.between(homes[value.index()], homes[pattern.index()]).next().is_some();
        let has_pattern = matches!(function[pattern].action, Action::Pattern(_));
        (is_steady && is_word_load && is_repeated && has_pattern).then_some(value)
    };
    function.placed().filter_map(may_walk).take(MAX_ROW_WALKS).collect()
}
