//! Splits each address into a uniform part and an index that differs by lane.
//!
//! ```text
//! %i = Add32 %row, %lane                   %p = Pattern(scale=4) %lane
//! Load address: 4 * SignExtend %i     →    Memory(scale=4) addend: %row, index: %lane, pattern: %p
//! ```
//!
//! The index is usually the same in every iteration, or in every batch. Its pattern is then hoisted
//! and examined once, and each access is one range check and a few block copies.
//!
//! This pass also makes the entry block a prologue that runs once for all batches.

use super::Context;
use super::gvn::{ADD, Editor, MUL, SUB};
use crate::analyse::Uniformity;
use crate::ir::{Access, Action, BatchValue, Exit, Function, MemoryOp, Op, PatternKey, Space};
use crate::ir::{Operands, Storage, Transfer, Value, Width, operands};
use crate::variant::Variant;

/// How many varying values the prologue may keep for all batches. More would crowd the cache.
const PROLOGUE_BUDGET: usize = 64;
const MAX_SCALE: u64 = 1 << 20;
const MAX_DEPTH: u32 = 6;

pub fn run(function: &mut Function, context: &mut Context) {
    let variant = &context.variant();
    let body = function.add_block();
    function.move_exit(Function::ENTRY, body);
    function[body].insts = std::mem::take(&mut function[Function::ENTRY].insts);
    function[body].preds = vec![Function::ENTRY];
    function[Function::ENTRY].exit = Exit::Jump(body);

    let mut editor = Editor::new(function, *context);
    editor.prologue_budget = Some(PROLOGUE_BUDGET);
    let mut uniformity = Uniformity::new(editor.function, &editor.loops, variant);
    editor.rebuild(|editor, value| {
        let (access, transfer) = match editor.function[value].action {
            Action::Load(access) => (access, Transfer::Load),
            Action::Store(access) => (access, Transfer::Store),
            Action::Atomic(access, atomic, semantics) => {
                (access, Transfer::Atomic(atomic, semantics))
            }
            _ if variant.is_optimised => return editor.simplify(value),
            _ => return editor.keep(value),
        };
        Splitter { editor, uniformity: &mut uniformity, variant }.rewrite(value, access, transfer);
        editor.keep(value)
    });
}

struct Splitter<'s, 'a> {
    editor: &'s mut Editor<'a>,
    uniformity: &'s mut Uniformity,
    variant: &'s Variant,
}

/// A value times a constant.
type Term = (Value, u64);

/// `base + (addend + index) * scale`
struct Form {
    base: Option<Value>,
    addend: Option<Value>,
    index: Option<Value>,
    scale: u64,
    is_signed: bool,
}

impl Splitter<'_, '_> {
    fn rewrite(&mut self, value: Value, access: Access, transfer: Transfer) {
        let given: operands::Access = self.editor.function[value].operands();
        let replicated = access
            .object
            .filter(|&object| self.variant.is_replicated(self.editor.function, object));
        let is_split = self.variant.is_optimised && !self.variant.observes_accesses;
        let Form { base, addend, index, scale, is_signed } = if is_split {
            let differs_by_lane = replicated.is_some() || self.is_varying(given.origin);
            self.form(given.address, access, differs_by_lane)
        } else {
            Form { base: None, addend: None, index: Some(given.address), scale: 1, is_signed: true }
        };
        let (addend, index_displacement) = self.without_constant(addend);
        let (base, displacement) = self.without_constant(base);
        // Without an index, a sum of two uniform values takes no step either.
        let (addend, index) = match (addend.and_then(|it| self.editor.parts(it)), index) {
            (Some((Op::Add32, [a, b, _])), None) => (Some(a), Some(b)),
            _ => (addend, index),
        };
        let [zero, long_zero] =
            [Width::W32, Width::W64].map(|width| self.editor.constant(0, width));
        let (index, scale) = (index.unwrap_or(zero), scale as u32);
        let pattern = if is_split && self.is_varying(index) {
            let key = PatternKey { scale, bytes: access.bytes, replicated };
            self.editor.share(Action::Pattern(key), &[index], Width::W32, None)
        } else {
            Value::ABSENT
        };
        let split = operands::Memory {
            base: base.unwrap_or(long_zero),
            addend: addend.unwrap_or(zero),
            index,
            pattern,
            origin: given.origin,
            value: given.value,
            comparand: given.comparand,
            shadow: given.shadow,
            second: given.second,
            third: given.third,
            fourth: given.fourth,
        };
        let op = MemoryOp {
            access,
            transfer,
            scale,
            is_signed,
            displacement,
            index_displacement,
            bundle: 0,
            fields: 0,
        };
        self.editor.function[value].rewrite(Action::Memory(op), &split.args());
    }

    /// A value as the sum of another, if any, and a constant that fits a displacement.
    fn without_constant(&mut self, value: Option<Value>) -> (Option<Value>, i32) {
        let Some(whole) = value else { return (None, 0) };
        let (rest, constant) = self.peel(whole, MAX_DEPTH);
        match self.editor.function[whole].width {
            Width::W32 => (rest, constant as i32),
            _ => i32::try_from(constant as i64).map_or((value, 0), |constant| (rest, constant)),
        }
    }

    /// Takes the constant out of sums, and out of their products with constants.
    fn peel(&mut self, value: Value, depth: u32) -> (Option<Value>, u64) {
        use Op::*;
        if let Some(bits) = self.editor.function.as_constant(value) {
            return (None, bits);
        }
        let whole = (Some(value), 0);
        let Some((op, [a, b, _])) = self.editor.parts(value).filter(|_| depth > 0) else {
            return whole;
        };
        match (op, self.editor.function.as_constant(b)) {
            (Add32 | Add64 | Sub32 | Sub64, _) => {
                let (left, right) = (self.peel(a, depth - 1), self.peel(b, depth - 1));
                if (left.1, right.1) == (0, 0) {
                    return whole;
                }
                let pair = if ADD.contains(&op) { ADD } else { SUB };
                (self.combine(pair, left.0, right.0), op.evaluate([left.1, right.1, 0]))
            }
            (Mul32 | Mul64 | Shl32 | Shl64, Some(bits)) => match self.peel(a, depth - 1) {
                (Some(rest), constant @ 1..) => {
                    (Some(self.editor.op(op, &[rest, b])), op.evaluate([constant, bits, 0]))
                }
                _ => whole,
            },
            _ => whole,
        }
    }

    fn is_varying(&mut self, value: Value) -> bool {
        self.uniformity.extend(self.editor.function, self.variant);
        self.uniformity.is_varying(value)
    }

    /// `differs_by_lane` says that lanes can mean different memory by the same address.
    fn form(&mut self, address: Value, access: Access, differs_by_lane: bool) -> Form {
        let mut terms = Vec::new();
        self.collect_terms(address, 1, MAX_DEPTH, &mut terms);
        let (varying, mut uniform): (Vec<Term>, Vec<Term>) =
            terms.iter().partition(|term| self.is_varying(term.0));
        let mut form = if varying.is_empty() {
            self.uniform_form(&mut uniform, differs_by_lane)
        } else {
            self.varying_form(&varying, access)
        };
        for (value, factor) in uniform {
            let term = self.editor.with_constant(MUL, value, factor);
            form.base = self.combine(ADD, form.base, Some(term));
        }
        form
    }

    /// Takes a 64-bit value apart into a sum of terms.
    fn collect_terms(&mut self, value: Value, factor: u64, depth: u32, terms: &mut Vec<Term>) {
        match (self.editor.parts(value), self.editor.parts_with_constant(value)) {
            _ if depth == 0 => terms.push((value, factor)),
            (Some((op @ (Op::Add64 | Op::Sub64), [a, b, _])), _) => {
                self.collect_terms(a, factor, depth - 1, terms);
                self.collect_terms(
                    b,
                    if op == Op::Add64 { factor } else { factor.wrapping_neg() },
                    depth - 1,
                    terms,
                );
            }
            (_, Some((op @ (Op::Mul64 | Op::Shl64), a, bits))) => {
                self.collect_terms(a, op.evaluate([factor, bits, 0]), depth - 1, terms);
            }
            _ => terms.push((value, factor)),
        }
    }

    /// If this is an extension: the 32-bit value, and whether it is sign-extended.
    fn extended(&self, value: Value) -> Option<(Value, bool)> {
        let (op, [narrow, ..]) = self.editor.parts(value)?;
        matches!(op, Op::SignExtend | Op::ZeroExtend).then_some((narrow, op == Op::SignExtend))
    }

    /// For an address that is the same in all lanes. The access itself extends and scales the last
    /// term, which saves two steps.
    fn uniform_form(&mut self, terms: &mut Vec<Term>, differs_by_lane: bool) -> Form {
        let index = differs_by_lane
            .then(|| self.editor.function.leaf(Action::Batch(BatchValue::Zero), Width::W32));
        let mut form = Form { base: None, addend: None, index, scale: 1, is_signed: true };
        let is_usable =
            |term: &Term| self.extended(term.0).is_some() && (1..MAX_SCALE).contains(&term.1);
        if let Some((value, scale)) =
            terms.iter().rposition(is_usable).map(|position| terms.remove(position))
            && let Some((narrow, is_signed)) = self.extended(value)
        {
            form = Form { addend: Some(narrow), scale, is_signed, ..form };
        }
        form
    }

    fn varying_form(&mut self, terms: &[Term], access: Access) -> Form {
        let common_zeros = terms.iter().map(|term| term.1.trailing_zeros()).min().unwrap_or(0);
        let scale = match *terms {
            [(_, factor @ 1..MAX_SCALE)] => factor,
            _ => 1 << common_zeros.min(MAX_SCALE.ilog2()),
        };
        let is_small_object = access.object.is_some_and(|object| {
            !matches!(
                self.editor.function[object].storage,
                Storage::Argument(_, Space::Global | Space::Constant | Space::Generic)
                    | Storage::Variable(_)
            )
        });
        let narrow: Option<Vec<(Value, bool)>> =
            terms.iter().map(|term| self.extended(term.0)).collect();
        // The rows and columns of a local or private array add up in 32 bits. An index that wraps
        // there was out of bounds, and still cannot leave its object.
        let narrow = narrow
            .filter(|_| is_small_object || matches!(*terms, [(_, factor)] if factor == scale));
        let (mut index, mut uniform) = (None, None);
        for (number, &(wide, factor)) in terms.iter().enumerate() {
            let value = narrow.as_ref().map_or(wide, |narrow| narrow[number].0);
            let term = self.editor.with_constant(MUL, value, (factor as i64 / scale as i64) as u64);
            let (lanes, shared) = self.split(term, MAX_DEPTH);
            index = self.combine(ADD, index, lanes);
            uniform = self.combine(ADD, uniform, shared);
        }
        match narrow {
            Some(narrow) => {
                let is_signed = narrow[0].1 || terms != [(terms[0].0, scale)];
                Form { base: None, addend: uniform, index, scale, is_signed }
            }
            None => {
                let base = uniform.map(|uniform| self.editor.with_constant(MUL, uniform, scale));
                Form { base, addend: None, index, scale, is_signed: true }
            }
        }
    }

    /// A value as the sum of a varying and a uniform part.
    fn split(&mut self, value: Value, depth: u32) -> (Option<Value>, Option<Value>) {
        use Op::*;
        if !self.is_varying(value) {
            return (None, Some(value));
        }
        let whole = (Some(value), None);
        let Some((op, [a, b, _])) = self.editor.parts(value).filter(|_| depth > 0) else {
            return whole;
        };
        let (inner, factor) = match op {
            Add32 | Add64 | Sub32 | Sub64 => {
                let (left, right) = (self.split(a, depth - 1), self.split(b, depth - 1));
                if left.1.is_none() && right.1.is_none() {
                    return whole;
                }
                let pair = if ADD.contains(&op) { ADD } else { SUB };
                return (self.combine(pair, left.0, right.0), self.combine(pair, left.1, right.1));
            }
            ZeroExtend => {
                let Some((Add32, [x, y, _])) = self.editor.parts(a) else {
                    return whole;
                };
                if self.editor.max_result(Add32, &[x, y]) == u64::MAX
                    || self.is_varying(x) == self.is_varying(y)
                {
                    return whole;
                }
                let (lanes, shared) = if self.is_varying(x) { (x, y) } else { (y, x) };
                let [lanes, shared] =
                    [lanes, shared].map(|part| Some(self.editor.op(ZeroExtend, &[part])));
                return (lanes, shared);
            }
            Mul32 | Mul64 | Shl32 | Shl64 if !self.is_varying(b) => (a, b),
            Mul32 | Mul64 if !self.is_varying(a) => (b, a),
            _ => return whole,
        };
        match self.split(inner, depth - 1) {
            (Some(lanes), Some(shared)) => (
                Some(self.editor.op(op, &[lanes, factor])),
                Some(self.editor.op(op, &[shared, factor])),
            ),
            _ => whole,
        }
    }

    /// Adds or subtracts values of which a missing one is zero.
    fn combine(&mut self, pair: [Op; 2], a: Option<Value>, b: Option<Value>) -> Option<Value> {
        let Some(b) = b else { return a };
        let width = self.editor.function[b].width;
        let a = a.unwrap_or_else(|| self.editor.constant(0, width));
        Some(self.editor.op(pair[width as usize], &[a, b]))
    }
}
