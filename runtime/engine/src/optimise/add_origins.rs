//! Gives an `origin` to each access whose object `trace_objects` could not find, so that the executor
//! checks it against the object that its pointer came from, and not whichever it lands in.
//!
//! ```text
//! %p = Select64 %c, Address(@a), Address(@b)        %o = Select64 %c, Tag(@a), Tag(@b)
//! %q = Offset %p, %i                          →
//! Load address: %q                                  Load address: %q, origin: %o
//! ```
//!
//! A pointer that was loaded from memory, or made from an integer, is its own origin.

use super::Context;
use super::trace_objects::pointer_sources;
use crate::analyse::Dominators;
use crate::ir::{Action, Args, Function, Inst, Value, Width, operands};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn run(function: &mut Function, _: &mut Context) {
    let is_untraced = |inst: &Inst| inst.action.access().is_some_and(|it| it.object.is_none());
    let address = |inst: &Inst| inst.operands::<operands::Access>().address;
    let accesses: Vec<Value> = function.placed().filter(|&it| is_untraced(&function[it])).collect();
    if accesses.is_empty() {
        return;
    }
    let mut pointers = FxHashSet::default();
    let mut pending: Vec<Value> = accesses.iter().map(|&it| address(&function[it])).collect();
    while let Some(pointer) = pending.pop() {
        if pointers.insert(pointer) {
            pending.extend(pointer_sources(&function[pointer]));
        }
    }

    let origins = follow_pointers(function, &pointers);
    for access in accesses {
        let origin = origins[&address(&function[access])];
        function[access].edit_operands(|it: &mut operands::Access| it.origin = origin);
    }
}

/// The origin of each pointer. A phi or a select of pointers gets a twin that chooses among origins.
fn follow_pointers(
    function: &mut Function,
    pointers: &FxHashSet<Value>,
) -> FxHashMap<Value, Value> {
    let mut origins = FxHashMap::default();
    for &pointer in pointers {
        let origin = match function[pointer].action {
            Action::Address(object) => function.leaf(Action::Tag(object), Width::W64),
            _ => pointer,
        };
        origins.insert(pointer, origin);
    }
    let mut phis = Vec::new();
    for block in Dominators::reverse_postorder(function) {
        for value in std::mem::take(&mut function[block].insts) {
            function[block].insts.push(value);
            if !pointers.contains(&value) {
                continue;
            }
            let Inst { action, args, .. } = function[value].clone();
            let origin = match (action, &pointer_sources(&function[value])[..]) {
                (_, []) => continue,
                (Action::Offset, [pointer]) => origins[pointer],
                (Action::Phi, _) => {
                    phis.push(function.append(block, action, &args, Width::W64));
                    phis[phis.len() - 1]
                }
                (select, choices) => {
                    let test = args.iter().copied().take(1);
                    let args: Args = test.chain(choices.iter().map(|it| origins[it])).collect();
                    function.append(block, select, &args, Width::W64)
                }
            };
            origins.insert(value, origin);
        }
    }
    // A loop's phi can take a pointer that comes later, so phis get their operands last.
    for phi in phis {
        function[phi].args.iter_mut().for_each(|arg| *arg = origins[arg]);
    }
    origins
}
