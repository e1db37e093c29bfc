//! Instruction scheduling for chains: puts an operation right before the only user of its result, which
//! can then take the result from the CPU's registers.

use crate::analyse::Uniformity;
use crate::ir::{Action, Function, Value};
use cacl_builtins::lanes::{LinkFn, Simd};

/// How far an operation may move. Moving it further could keep too many operands alive.
const REACH: usize = 64;

/// The instruction as a link that holds its operand at place `held`, if it can be one.
pub fn link_of(
    function: &Function,
    uniformity: &Uniformity,
    simd: Simd,
    value: Value,
    held: usize,
) -> Option<LinkFn> {
    let args = function[value].args.iter().enumerate();
    let uniform = args.map(|(place, &arg)| u8::from(!uniformity.is_varying(arg)) << place.min(7));
    match function[value].action {
        Action::Op(op) => op.link(simd, held, uniform.sum()),
        Action::Math(math) => math.link(simd, held, uniform.sum()),
        _ => None,
    }
}

pub fn schedule(function: &mut Function, uniformity: &Uniformity, simd: Simd) {
    let uses = function.use_counts();
    // For each value of the block at hand: its place, and how many steps that end a chain precede it.
    let mut places = vec![None::<(usize, usize)>; function.insts.len()];
    // The operand that is to come right before each value.
    let mut held = vec![None::<Value>; function.insts.len()];
    let mut is_moved = vec![false; function.insts.len()];
    for block in function.block_ids() {
        let insts = std::mem::take(&mut function[block].insts);
        let varying_args = |value: Value| {
            function[value].args.iter().copied().filter(|&arg| uniformity.is_varying(arg))
        };
        let is_link = |value: Value| {
            let first = function[value].args.iter().position(|&arg| uniformity.is_varying(arg));
            first.is_some_and(|first| link_of(function, uniformity, simd, value, first).is_some())
        };
        let mut breaks = 0;
        for (place, &value) in insts.iter().enumerate() {
            breaks += usize::from(!is_arithmetic(function, value));
            places[value.index()] = Some((place, breaks));
            if !is_link(value) && function[value].action != Action::Signs {
                continue;
            }
            let latest = varying_args(value).filter(|&arg| uses[arg.index()] == 1 && is_link(arg));
            let latest = latest.filter_map(|arg| Some((places[arg.index()]?, arg))).max();
            // With one varying operand, a move costs no register wherever it goes.
            if let Some(((its_place, its_breaks), arg)) = latest
                && place - its_place <= REACH
                && (its_breaks == breaks
                    || (held[arg.index()].is_none() && varying_args(arg).count() == 1))
            {
                (held[value.index()], is_moved[arg.index()]) = (Some(arg), true);
            }
        }
        let mut ordered = Vec::with_capacity(insts.len());
        for &value in &insts {
            places[value.index()] = None;
            if !is_moved[value.index()] {
                let start = ordered.len();
                ordered.extend(std::iter::successors(Some(value), |it| held[it.index()]));
                ordered[start..].reverse();
            }
        }
        // Uniform arithmetic would cut a chain in two, and needs no varying value.
        for run in ordered.split_mut(|&value| !is_arithmetic(function, value)) {
            run.sort_by_key(|&value| uniformity.is_varying(value));
        }
        function[block].insts = ordered;
    }
}

fn is_arithmetic(function: &Function, value: Value) -> bool {
    matches!(function[value].action, Action::Op(_) | Action::Math(_) | Action::Signs)
}
