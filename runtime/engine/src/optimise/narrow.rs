//! Type shrinking: computes in 8 or 16 bits where that gives the same result, so that a SIMD register
//! holds two or four times as many lanes.
//!
//! ```text
//! %a:32 = Memory(bytes=1) …           %a:8 = Memory(bytes=1) …
//! %m:32 = UMin32 %a, 200         →    %m:8 = UMin8 %a, 200B
//! Memory(Store bytes=1) value: %m     Memory(Store bytes=1) value: %m
//! ```
//!
//! A narrow value holds the low bits of the wide one. That is enough for a sum or a product, while a
//! minimum needs inputs that fit. Values that feed each other form a *web*, which is narrowed whole if
//! that saves more than the conversions at its edge cost.

use super::Context;
use super::gvn::max_result;
use crate::analyse::{Dominators, Loops, Uniformity};
use crate::ir::{Action, Function, Op, Op::*, Site, Transfer, Value, Width, operands};
use rustc_hash::{FxHashMap, FxHashSet};

/// What narrowing saves and costs, in tenths of a pass over 16-bit lanes. A result that has one user
/// saves little, because a chain would not have written it.
const WRITTEN_RESULT: i64 = 10;
const CHAINED_RESULT: i64 = 3;
const NARROWING: i64 = 25;
const WIDENING: i64 = 15;

/// Each row is an operation, then its forms of 8 and of 16 bits.
const FORMS: &[(Op, Option<Op>, Op)] = &[
    (Add32, Some(Add8), Add16),
    (Sub32, Some(Sub8), Sub16),
    (And32, Some(And8), And16),
    (Or32, Some(Or8), Or16),
    (Xor32, Some(Xor8), Xor16),
    (UMin32, Some(UMin8), UMin16),
    (UMax32, Some(UMax8), UMax16),
    (Select32, Some(Select8), Select16),
    (Mul32, None, Mul16),
    (Shl32, None, Shl16),
    (UShr32, None, UShr16),
];

pub fn run(function: &mut Function, context: &mut Context) {
    if !function.placed().any(|value| bytes_moved(function, value).is_some_and(|bytes| bytes < 4)) {
        return;
    }
    for width in [Width::W8, Width::W16] {
        let loops = Loops::new(function, &Dominators::new(function));
        let order: Vec<Value> =
            loops.order.iter().flat_map(|&block| &function[block].insts).copied().collect();
        let mut users = vec![Vec::new(); function.insts.len()];
        for &value in &order {
            function[value].args.iter().for_each(|arg| users[arg.index()].push(value));
        }
        let uniformity = Uniformity::new(function, &loops, &context.variant());
        let maxima = maxima(function, &order);
        let finder = Finder { function, width, uniformity, maxima, users };
        let narrowed = finder.worthwhile(&order, finder.possible(&order));
        rewrite(function, width, &narrowed);
    }
}

/// The size of a plain load or store that has a pattern.
fn bytes_moved(function: &Function, value: Value) -> Option<usize> {
    let Action::Memory(op) = function[value].action else { return None };
    let has_pattern = function[value].operands::<operands::Memory>().pattern.is_present();
    (has_pattern && !op.transfer.is_atomic()).then_some(op.access.bytes.into())
}

fn is_load(function: &Function, value: Value) -> bool {
    matches!(function[value].action, Action::Memory(op) if op.transfer == Transfer::Load)
}

/// Whether this is a store that needs no more of its value than the width.
fn stores_narrow(function: &Function, value: Value, width: Width) -> bool {
    !is_load(function, value) && bytes_moved(function, value).is_some_and(|it| it <= width.bytes())
}

fn narrow_form(op: Op, width: Width) -> Option<Op> {
    let row = FORMS.iter().find(|row| row.0 == op)?;
    if width == Width::W8 { row.1 } else { Some(row.2) }
}

/// Whether the instruction, once narrowed, takes a narrow operand at this place.
fn takes_narrow(function: &Function, value: Value, place: usize) -> bool {
    match function[value].action {
        Action::Memory(_) => false,
        action => action != Action::Op(Select32) || place > 0,
    }
}

/// An upper bound for each value. A phi is first taken to be small, and grows until all agree.
fn maxima(function: &Function, order: &[Value]) -> Vec<u64> {
    const ROUNDS: usize = 6;
    let initial = function.insts.iter().map(|inst| match inst.action {
        Action::Const(bits) => bits,
        Action::Param(_, _, bytes @ 1..4) => (1 << (8 * bytes)) - 1,
        action if action.is_leaf() => u64::MAX,
        _ => 0,
    });
    let mut maxima: Vec<u64> = initial.collect();
    for round in 0..=ROUNDS {
        let mut has_grown = false;
        for &value in order {
            let inst = &function[value];
            let max = match inst.action {
                Action::Op(op) => max_result(function, op, &inst.args, |arg| maxima[arg.index()]),
                Action::Memory(op) if op.access.bytes < 4 => (1 << (8 * op.access.bytes)) - 1,
                Action::Phi if round < ROUNDS => {
                    let most = inst.args.iter().map(|arg| maxima[arg.index()]).max().unwrap_or(0);
                    [0xff, 0xffff].into_iter().find(|&size| most <= size).unwrap_or(u64::MAX)
                }
                _ => u64::MAX,
            };
            has_grown |= std::mem::replace(&mut maxima[value.index()], max) != max;
        }
        if !has_grown {
            break;
        }
    }
    maxima
}

struct Finder<'a> {
    function: &'a Function,
    width: Width,
    uniformity: Uniformity,
    maxima: Vec<u64>,
    users: Vec<Vec<Value>>,
}

impl Finder<'_> {
    fn fits(&self, value: Value) -> bool {
        self.maxima[value.index()] <= self.width.ones()
    }

    /// Whether the low bits of the result follow from those of the operands.
    fn has_narrow_form(&self, value: Value) -> bool {
        let (function, inst) = (self.function, &self.function[value]);
        let is_short_shift = || function.as_constant(inst.args[1]).is_some_and(|count| count < 16);
        let suits = match inst.action {
            Action::Op(op) if narrow_form(op, self.width).is_none() => false,
            Action::Op(UMin32 | UMax32) => inst.args.iter().all(|&arg| self.fits(arg)),
            Action::Op(UShr32) => self.fits(inst.args[0]) && is_short_shift(),
            Action::Op(Shl32) => is_short_shift(),
            Action::Op(_) | Action::Phi => true,
            _ => {
                is_load(function, value)
                    && bytes_moved(function, value).is_some()
                    && self.fits(value)
            }
        };
        suits && inst.width == Width::W32 && self.uniformity.is_varying(value)
    }

    /// Whether some user needs the value in 32 bits, if these values are narrowed.
    fn is_needed_wide(&self, value: Value, narrowed: &FxHashSet<Value>) -> bool {
        let function = self.function;
        self.users[value.index()].iter().any(|&user| {
            let mut places = (0..).zip(&function[user].args).filter(|(_, arg)| **arg == value);
            match stores_narrow(function, user, self.width) {
                true => function[user].operands::<operands::Memory>().index == value,
                false if narrowed.contains(&user) => {
                    places.any(|(at, _)| !takes_narrow(function, user, at))
                }
                false => true,
            }
        })
    }

    /// The largest set of values that can be narrowed together.
    fn possible(&self, order: &[Value]) -> FxHashSet<Value> {
        let mut pending: Vec<Value> =
            order.iter().copied().filter(|&value| self.has_narrow_form(value)).collect();
        let mut narrowed: FxHashSet<Value> = pending.iter().copied().collect();
        for test in self.function.blocks.iter().filter_map(|block| block.exit.test()) {
            narrowed.remove(&test);
        }
        while let Some(value) = pending.pop() {
            if narrowed.contains(&value)
                && !self.fits(value)
                && self.is_needed_wide(value, &narrowed)
            {
                narrowed.remove(&value);
                pending.extend(&self.function[value].args);
            }
        }
        narrowed
    }

    /// Those of the values whose web gains.
    fn worthwhile(&self, order: &[Value], possible: FxHashSet<Value>) -> FxHashSet<Value> {
        let function = self.function;
        let (mut seen, mut chosen) = (FxHashSet::default(), FxHashSet::default());
        for &first in order.iter().filter(|value| possible.contains(value)) {
            let (mut web, mut pending) = (Vec::new(), vec![first]);
            let (mut gain, mut inputs) = (0, FxHashSet::default());
            while let Some(value) = pending.pop() {
                if !possible.contains(&value) || !seen.insert(value) {
                    continue;
                }
                let (inst, users) = (&function[value], &self.users[value.index()]);
                let is_chained = matches!(inst.action, Action::Op(_))
                    && matches!(users[..], [user] if matches!(function[user].action, Action::Op(_)));
                gain += if is_chained { CHAINED_RESULT } else { WRITTEN_RESULT };
                gain -= if self.is_needed_wide(value, &possible) { WIDENING } else { 0 };
                let args =
                    (0..).zip(&inst.args).filter(|(at, _)| takes_narrow(function, value, *at));
                let is_input =
                    |arg: &Value| !possible.contains(arg) && self.uniformity.is_varying(*arg);
                inputs.extend(args.map(|(_, &arg)| arg).filter(is_input));
                pending.extend(inst.args.iter().chain(users));
                web.push(value);
            }
            if gain > NARROWING * inputs.len() as i64 {
                chosen.extend(web);
            }
        }
        chosen
    }
}

fn rewrite(function: &mut Function, width: Width, narrowed: &FxHashSet<Value>) {
    let (to, from) = if width == Width::W8 { (To8, From8) } else { (To16, From16) };
    // For each value that is needed in its other size too, the instruction that converts it.
    let mut converted = FxHashMap::<Value, Value>::default();
    for user in function.placed().collect::<Vec<_>>() {
        let is_store = stores_narrow(function, user, width);
        let stored = is_store.then(|| function[user].operands::<operands::Memory>().value);
        for (place, arg) in function[user].args.clone().into_iter().enumerate() {
            let wants_narrow = narrowed.contains(&user) && takes_narrow(function, user, place);
            function[user].args[place] = match function.as_constant(arg) {
                _ if wants_narrow == narrowed.contains(&arg) => arg,
                Some(bits) => function.constant(bits, width),
                None => *converted.entry(arg).or_insert_with(|| {
                    let op = if wants_narrow { to } else { from };
                    function.add(Action::Op(op), &[arg], op.output(), Site::default())
                }),
            };
        }
        if let Some(value) = stored.filter(|value| narrowed.contains(value)) {
            function[user].edit_operands(|store: &mut operands::Memory| store.value = value);
        }
    }
    for &value in narrowed {
        let inst = &mut function[value];
        inst.width = width;
        if let Action::Op(op) = &mut inst.action {
            *op = narrow_form(*op, width).expect("only operations with such a form are narrowed");
        }
    }
    place_conversions(function, converted);
}

/// Puts each conversion as soon after its operand as can be.
fn place_conversions(function: &mut Function, mut converted: FxHashMap<Value, Value>) {
    for block in function.block_ids() {
        let mut waiting = Vec::new();
        for value in std::mem::take(&mut function[block].insts) {
            if !matches!(function[value].action, Action::Phi | Action::Part(_)) {
                function[block].insts.append(&mut waiting);
            }
            function[block].insts.push(value);
            waiting.extend(converted.remove(&value));
        }
        function[block].insts.append(&mut waiting);
    }
    // The rest convert leaves of 32 bits, all of which are the same for each batch.
    let mut of_leaves: Vec<Value> = converted.into_values().collect();
    of_leaves.sort_unstable();
    function[Function::ENTRY].insts.splice(0..0, of_leaves);
}
