//! Unrolls short counted loops, which lets mem2reg turn private arrays into values.
//!
//! ```text
//! for (i = 0; i < 2; i++) body(i)     →    body(0); body(1); for (i = 2; i < 2; i++) body(i)
//! ```
//!
//! The body is peeled off as often as it seems to run. That is right even if the count is wrong, and
//! `gvn` then finds that the loop itself is unreachable.

use super::{Context, lcssa, simplify_cfg, ssa};
use crate::analyse::{Dominators, LoopId, Loops};
use crate::ir::{Action, Block, Exit, Function, Inst, Storage, Value, Width};
use rustc_hash::FxHashMap;

/// Instructions that unrolling may add to one kernel.
const GROWTH_BUDGET: usize = 30_000;
const MAX_TRIPS: usize = 80;
/// The largest unrolled size: for any loop, and for one that indexes a private array.
const SMALL: usize = 400;
const SMALL_WITH_ARRAY: usize = 8_000;

pub fn run(function: &mut Function, context: &mut Context) {
    let loops = Loops::new(function, &Dominators::new(function));
    let mut trips = vec![0; loops.all.len()];
    let mut holds_chosen = vec![false; loops.all.len()];
    for id in 0..loops.all.len() {
        if !holds_chosen[id]
            && let Some((count, size)) = worthwhile_trips(function, &loops, id)
            && context.unrolled + size <= GROWTH_BUDGET
        {
            trips[id] = count;
            context.unrolled += size;
            loops.around(loops.all[id].header).for_each(|outer| holds_chosen[outer] = true);
        }
    }
    let chosen: Vec<LoopId> = (0..trips.len()).filter(|&id| trips[id] > 0).collect();
    if chosen.is_empty() {
        return;
    }
    let mut variables = ssa::Variables::default();
    lcssa::route_through_variables(function, &loops, &mut variables, |id| trips[id] > 0);
    function.block_ids().for_each(|block| phis_to_variables(function, block, &mut variables));
    for id in chosen {
        // Each copy goes between the one before it and the loop.
        let mut before = loops.all[id].preheader;
        for _ in 0..trips[id] {
            before = copy_body(function, &loops, id, before);
        }
    }
    simplify_cfg::find_predecessors(function);
    ssa::construct(function, &variables);
    super::dead_code::remove(function);
    simplify_cfg::simplify(function);
    context.made_progress = true;
}

/// How often the header runs, and the size of that many copies.
fn worthwhile_trips(function: &Function, loops: &Loops, id: LoopId) -> Option<(usize, usize)> {
    let insts = || loops.blocks(id).iter().flat_map(|&block| &function[block].insts);
    let size = insts().take(SMALL_WITH_ARRAY).count().max(1);
    let indexes_array = |&value: &Value| {
        let object = function[value].action.access().and_then(|access| access.object);
        object.is_some_and(|object| matches!(function[object].storage, Storage::Private(..)))
    };
    let limit = if insts().take(size).any(indexes_array) { SMALL_WITH_ARRAY } else { SMALL };
    let trips = count_trips(function, loops, id, (limit / size + 1).min(MAX_TRIPS + 1))?;
    Some((trips, trips * size))
}

/// Finds the trip count by evaluating the loop's counters, until the test in its header or in its
/// last branch leaves the loop.
fn count_trips(function: &Function, loops: &Loops, id: LoopId, limit: usize) -> Option<usize> {
    let this = &loops.all[id];
    let [entry, back] =
        [this.preheader, this.latch].map(|pred| function.pred_index(this.header, pred));
    let deciders = [this.header, function[this.latch].preds[0]];
    let advance =
        |state: &FxHashMap<Value, u64>, phis: &mut dyn Iterator<Item = Value>, edge: usize| {
            let next = phis
                .map(|phi| Some((phi, evaluate(function, state, function[phi].args[edge], 6)?)));
            next.flatten().collect::<FxHashMap<Value, u64>>()
        };
    let mut state =
        advance(&FxHashMap::default(), &mut function.phis(this.header).into_iter(), entry);
    for trip in 1..=limit {
        let leaves = deciders.iter().filter_map(|&block| {
            let Exit::Branch(test, targets, _) = function[block].exit else {
                return None;
            };
            let taken = targets[usize::from(evaluate(function, &state, test, 6)? == 0)];
            Some(!loops.contains(id, taken))
        });
        if leaves.reduce(|a, b| a || b)? {
            return Some(trip);
        }
        state = advance(&state, &mut state.keys().copied(), back);
    }
    None
}

fn evaluate(
    function: &Function,
    state: &FxHashMap<Value, u64>,
    value: Value,
    depth: u32,
) -> Option<u64> {
    match function[value].action {
        Action::Const(bits) => Some(bits),
        Action::Op(op) if depth > 0 => {
            let mut inputs = [0; 3];
            for (input, &arg) in inputs.iter_mut().zip(&function[value].args) {
                *input = evaluate(function, state, arg, depth - 1)?;
            }
            Some(op.evaluate(inputs))
        }
        _ => state.get(&value).copied(),
    }
}

fn phis_to_variables(function: &mut Function, block: Block, variables: &mut ssa::Variables) {
    for phi in function.phis(block) {
        let variable = variables.add(function[phi].width);
        function[phi].action = Action::Get(variable);
        let args = std::mem::take(&mut function[phi].args);
        for (pred, arg) in function[block].preds.clone().into_iter().zip(args) {
            function.append(pred, Action::Set(variable), &[arg], Width::W32);
        }
    }
}

/// Puts a copy of the loop's body after `before`, and returns the copy of the latch.
fn copy_body(function: &mut Function, loops: &Loops, id: LoopId, before: Block) -> Block {
    let body = loops.blocks(id);
    let copies: Vec<Block> = body.iter().map(|_| function.add_block()).collect();
    let mut copied = FxHashMap::<Value, Value>::default();
    for (&block, &copy) in body.iter().zip(&copies) {
        for value in function[block].insts.clone() {
            let Inst { action, mut args, width, site } = function[value].clone();
            args.iter_mut().for_each(|arg| *arg = *copied.get(arg).unwrap_or(arg));
            let new = function.add(action, &args, width, site);
            function[copy].insts.push(new);
            copied.insert(value, new);
        }
        let mut exit = function[block].exit;
        if let Exit::Branch(test, ..) = &mut exit {
            *test = *copied.get(test).unwrap_or(test);
        }
        for target in exit.targets_mut() {
            if *target != body[0] && loops.contains(id, *target) {
                *target = copies[loops.position(*target) - loops.all[id].span.start];
            }
        }
        function[copy].exit = exit;
    }
    function[before].exit = Exit::Jump(copies[0]);
    copies[body.len() - 1]
}
