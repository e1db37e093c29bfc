//! Value range analysis: an upper bound for each value, which lets 64-bit and signed arithmetic
//! become 32-bit and unsigned, and its known low zeros, which say when a sum has no carries.

use super::{ADD, Editor};
use crate::MAX_WORK_GROUP_SIZE;
use crate::ir::{Action, BatchValue, Exit, Function, Op, Query, Value};
use crate::variant::SMALL_RANGE;

#[derive(Clone, Copy)]
pub struct Facts {
    /// No value is above this, read as unsigned.
    pub max: u64,
    /// At least this many of the lowest bits are zero.
    pub zeros: u32,
    pub is_boolean: bool,
    pub depends_on_lane: bool,
}

impl Facts {
    pub const NONE: Facts =
        Facts { max: u64::MAX, zeros: 0, is_boolean: false, depends_on_lane: true };
}

impl Editor<'_> {
    pub fn max(&self, value: Value) -> u64 {
        self.facts_of(value).max
    }

    /// Whether the sign bit is known to be clear.
    pub fn is_natural(&self, value: Value) -> bool {
        self.max(value) <= self.function[value].width.ones() >> 1
    }

    pub fn facts_of(&self, value: Value) -> Facts {
        let inst = &self.function[value];
        let facts = match inst.action.is_leaf() {
            true => self.leaf_facts(inst.action),
            false => self.facts.get(value.index()).copied().unwrap_or(Facts::NONE),
        };
        Facts { max: facts.max.min(inst.width.ones()), ..facts }
    }

    fn leaf_facts(&self, action: Action) -> Facts {
        let variant = self.context.variant;
        let range =
            if variant.is_some_and(|variant| variant.is_small) { SMALL_RANGE } else { u64::MAX };
        let max = match action {
            Action::Const(bits) => bits,
            Action::Param(_, _, bytes) => u64::MAX >> (64 - 8 * u32::from(bytes.clamp(1, 8))),
            Action::Batch(BatchValue::FirstItem(_) | BatchValue::FirstGroup(_)) => range,
            Action::Query(Query::GlobalSize(_) | Query::NumGroups(_) | Query::GlobalOffset(_)) => {
                range
            }
            Action::Query(Query::GlobalId(_) | Query::GroupId(_)) => u64::MAX,
            Action::Batch(BatchValue::LocalId(d))
                if let Some(size) = variant.and_then(|variant| variant.group.along(d)) =>
            {
                size - 1
            }
            Action::Batch(_) | Action::Query(_) => MAX_WORK_GROUP_SIZE as u64,
            _ => u64::MAX,
        };
        Facts {
            max,
            zeros: if let Action::Const(bits) = action { bits.trailing_zeros() } else { 0 },
            is_boolean: matches!(action, Action::Const(0 | 0xffff_ffff)),
            depends_on_lane: variant.is_none_or(|variant| variant.varies(self.function, action)),
        }
    }

    pub(super) fn derive_facts(&self, value: Value) -> Facts {
        let inst = &self.function[value];
        let facts = |index: usize| self.facts_of(inst.args[index]);
        let all = || (0..inst.args.len()).map(facts);
        let (max, is_boolean) = match inst.action {
            Action::Op(op) => (self.max_result(op, &inst.args), self.gives_boolean(op, &inst.args)),
            Action::Phi if !self.loops.is_header(self.block) => {
                (all().map(|arg| arg.max).max().unwrap_or(0), all().all(|arg| arg.is_boolean))
            }
            Action::Phi => (self.max_of_counter(value).unwrap_or(u64::MAX), false),
            Action::Load(access) if access.bytes < 4 => ((1 << (8 * access.bytes)) - 1, false),
            _ => (u64::MAX, false),
        };
        let depends_on_lane = all().any(|arg| arg.depends_on_lane);
        Facts { max, zeros: self.low_zeros(value), is_boolean, depends_on_lane }
    }

    fn low_zeros(&self, value: Value) -> u32 {
        use Op::*;
        let inst = &self.function[value];
        let zeros = |index: usize| self.facts_of(inst.args[index]).zeros;
        let bits = 8 * inst.width.bytes() as u32;
        let found = match inst.action {
            Action::Op(Add32 | Add64 | Sub32 | Sub64 | Or32 | Or64) => zeros(0).min(zeros(1)),
            Action::Op(And32 | And64) => zeros(0).max(zeros(1)),
            Action::Op(Mul32 | Mul64) => zeros(0) + zeros(1),
            Action::Op(Shl32 | Shl64) => {
                zeros(0) + self.function.as_constant(inst.args[1]).unwrap_or(0) as u32 % bits
            }
            Action::Op(ZeroExtend | SignExtend | Truncate) => zeros(0),
            Action::Phi if let Some((start, step)) = self.counter(value) => {
                self.facts_of(start).zeros.min(step.trailing_zeros())
            }
            _ => 0,
        };
        found.min(bits)
    }

    /// For a phi of the current block that is a loop's counter: its start, and its constant step.
    fn counter(&self, phi: Value) -> Option<(Value, u64)> {
        let id = self.loops.innermost(self.block).filter(|_| self.loops.is_header(self.block))?;
        let (this, function) = (&self.loops.all[id], &*self.function);
        let [start, next] = [this.preheader, this.latch]
            .map(|pred| function[phi].args[function.pred_index(self.block, pred)]);
        let (op, counter, step) = self.parts_with_constant(next)?;
        (ADD.contains(&op) && counter == phi).then_some((start, step))
    }

    /// Shifts or masks one half of a sum that has no carries, if the other half is then lost or left whole.
    /// `(16 * k + id) / 256` is then the same in all lanes, and `(16 * k + id) % 256` has a fixed pattern.
    pub(super) fn of_disjoint_sum(&mut self, op: Op, sum: Value, bits: u64) -> Option<Value> {
        use Op::*;
        let (Add32 | Add64, [a, b, _]) = self.parts(sum)? else { return None };
        let low_bits = |high: Value| !u64::MAX.unbounded_shl(self.facts_of(high).zeros);
        let (high, low) =
            [(a, b), (b, a)].into_iter().find(|&(high, low)| self.max(low) <= low_bits(high))?;
        let (gap, used) = (low_bits(high), u64::MAX.unbounded_shr(self.max(low).leading_zeros()));
        match op {
            UShr32 | UShr64 if op.evaluate([used, bits, 0]) == 0 => {
                Some(self.with_constant([op; 2], high, bits))
            }
            And32 | And64 if bits & !gap == 0 => Some(self.with_constant([op; 2], low, bits)),
            And32 | And64 if used & !bits == 0 => {
                let kept = self.with_constant([op; 2], high, bits);
                Some(self.op(ADD[op.output() as usize], &[kept, low]))
            }
            _ => None,
        }
    }

    fn gives_boolean(&self, op: Op, args: &[Value]) -> bool {
        use Op::*;
        let are_boolean = |args: &[Value]| args.iter().all(|&arg| self.facts_of(arg).is_boolean);
        match op {
            And32 | Or32 | Xor32 => are_boolean(args),
            Select32 => are_boolean(&args[1..]),
            Eq32 | Eq64 | Ne32 | Ne64 | ULt32 | ULt64 | ULe32 | ULe64 => true,
            SLt32 | SLt64 | SLe32 | SLe64 => true,
            FEq32 | FEq64 | FNe32 | FNe64 | FLt32 | FLt64 | FLe32 | FLe64 => true,
            _ => false,
        }
    }

    /// `u64::MAX` if the operation may wrap.
    pub fn max_result(&self, op: Op, args: &[Value]) -> u64 {
        max_result(self.function, op, args, |arg| self.max(arg))
    }

    /// The bound of a loop's counter that only rises, and that the header tests against a limit.
    fn max_of_counter(&self, phi: Value) -> Option<u64> {
        use Op::*;
        let id = self.loops.innermost(self.block)?;
        let (function, (start, step)) = (&*self.function, self.counter(phi)?);
        let Exit::Branch(test, [stays, leaves], _) = function[self.block].exit else { return None };
        let (op, [tested, limit, _]) = self.parts(test)?;
        let is_guard = self.loops.contains(id, stays) && !self.loops.contains(id, leaves);
        if !is_guard || tested != phi {
            return None;
        }
        let ones = function[phi].width.ones();
        let (top, gap) = match op {
            SLt32 | SLt64 => (ones >> 1, 1),
            SLe32 | SLe64 => (ones >> 1, 0),
            ULt32 | ULt64 => (ones, 1),
            ULe32 | ULe64 => (ones, 0),
            _ => return None,
        };
        let last = self.max(limit).min(top).saturating_sub(gap).checked_add(step)?;
        Some(last.max(self.max(start))).filter(|&max| max <= top)
    }

    /// The result of a comparison, a minimum or the like that the inputs' bounds already decide.
    pub(super) fn decided(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        use Op::*;
        let [left, right] = [a, b].map(|value| self.function.as_constant(value));
        // The least value of anything but a constant is taken as zero.
        let (least_a, least_b) = (left.unwrap_or(0), right.unwrap_or(0));
        let is_signed = matches!(op, SLt32 | SLe32 | SLt64 | SLe64);
        if is_signed && !(self.is_natural(a) && self.is_natural(b)) {
            return None;
        }
        let (is_below, is_above) = (self.max(a) < least_b, self.max(b) < least_a);
        let (is_at_most, is_at_least) = (self.max(a) <= least_b, self.max(b) <= least_a);
        let truth = match op {
            ULt32 | ULt64 | SLt32 | SLt64 if is_below || is_at_least => is_below,
            ULe32 | ULe64 | SLe32 | SLe64 if is_at_most || is_above => is_at_most,
            Eq32 | Eq64 | Ne32 | Ne64 if is_below || is_above => matches!(op, Ne32 | Ne64),
            UMin32 | UMin64 if is_at_most || is_at_least => {
                return Some([b, a][usize::from(is_at_most)]);
            }
            UMax32 | UMax64 if is_at_most || is_at_least => {
                return Some([a, b][usize::from(is_at_most)]);
            }
            URem32 | URem64 if is_below => return Some(a),
            _ if self.max_result(op, &[a, b]) == 0 => false,
            _ => return None,
        };
        Some(self.constant(if truth { u64::MAX } else { 0 }, op.output()))
    }
}

/// An upper bound of the result, given one for each input. `u64::MAX` if the operation may wrap.
pub fn max_result(function: &Function, op: Op, args: &[Value], max: impl Fn(Value) -> u64) -> u64 {
    use Op::*;
    const NATURAL: u64 = i32::MAX as u64;
    let max = |index: usize| max(args[index]);
    let constant = args.get(1).and_then(|&arg| function.as_constant(arg));
    let count = constant.map(|count| count % (8 * op.output().bytes() as u64));
    let result = match op {
        Add32 | Add64 => max(0).saturating_add(max(1)),
        Mul32 | Mul64 => max(0).saturating_mul(max(1)),
        Shl32 | Shl64 if let Some(count) = count => max(0).saturating_mul(1 << count),
        UShr32 | UShr64 => max(0) >> count.unwrap_or(0),
        UDiv32 | UDiv64 => max(0) / constant.unwrap_or(1).max(1),
        URem32 | URem64 => max(0).min(constant.unwrap_or(0).wrapping_sub(1)),
        And32 | And64 | UMin32 | UMin64 => max(0).min(max(1)),
        UMax32 | UMax64 => max(0).max(max(1)),
        Or32 | Or64 | Xor32 | Xor64 => u64::MAX.unbounded_shr((max(0) | max(1)).leading_zeros()),
        SMax32 if max(0).min(max(1)) <= NATURAL => max(0).max(max(1)).min(NATURAL),
        F32ToU8 => 0xff,
        F32ToU16 | NarrowToHalf | NarrowToHalfExactly => 0xffff,
        Select32 | Select64 => max(1).max(max(2)),
        ZeroExtend | Truncate => max(0),
        _ => u64::MAX,
    };
    if result > op.output().ones() { u64::MAX } else { result }
}
