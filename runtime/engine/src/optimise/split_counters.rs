//! Splits an induction variable that starts differently in each lane but steps alike in all, as in
//! `for (i = id; i < n; i += size)`, into its start and a uniform count.
//!
//! ```text
//! loop: %i = Phi %id, %next                loop: %count = Phi 0, %more
//!       %next = Add32 %i, %size       →          %i = Add32 %id, %count
//!                                                %more = Add32 %count, %size
//! ```
//!
//! An access at such a counter then has the same pattern in every iteration.

use super::{Context, gvn::ADD};
use crate::analyse::{Dominators, Loop, Loops, Uniformity};
use crate::ir::{Action, Function, Site, Value};

struct Counter {
    phi: Value,
    start: Value,
    step: Value,
}

pub fn run(function: &mut Function, context: &mut Context) {
    let loops = Loops::new(function, &Dominators::new(function));
    let uniformity = Uniformity::new(function, &loops, &context.variant());
    let found: Vec<_> =
        loops.all.iter().map(|each| counters(function, &uniformity, each)).collect();
    for (each, counters) in loops.all.iter().zip(found) {
        let back = function.pred_index(each.header, each.latch);
        let after_phis = function.phis(each.header).len();
        for Counter { phi, start, step } in counters {
            let width = function[phi].width;
            let add = Action::Op(ADD[width as usize]);
            let zero = function.constant(0, width);
            let count = function.add(Action::Phi, &[zero, zero], width, Site::default());
            function[count].args[back] = function.append(each.latch, add, &[count, step], width);
            function[phi].rewrite(add, &[start, count]);
            let insts = &mut function[each.header].insts;
            insts.iter_mut().filter(|value| **value == phi).for_each(|value| *value = count);
            insts.insert(after_phis, phi);
        }
    }
}

fn counters(function: &Function, uniformity: &Uniformity, each: &Loop) -> Vec<Counter> {
    let [entry, back] =
        [each.preheader, each.latch].map(|pred| function.pred_index(each.header, pred));
    let counter = |phi: Value| {
        let (start, next) = (function[phi].args[entry], &function[function[phi].args[back]]);
        let is_sum = next.action == Action::Op(ADD[next.width as usize]);
        let step = match next.args[..] {
            [a, step] | [step, a] if is_sum && a == phi => step,
            _ => return None,
        };
        (uniformity.is_varying(start) && !uniformity.is_varying(step)).then_some(Counter {
            phi,
            start,
            step,
        })
    };
    function.phis(each.header).into_iter().filter_map(counter).collect()
}
