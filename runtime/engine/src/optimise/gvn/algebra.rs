//! Constant folding and peephole rules. Each rule gives a cheaper way to compute the same bits.

use super::Editor;
use crate::ir::{Action, Math, Op, Op::*, Value, Width};

const TRUE: u64 = u32::MAX as u64;

/// Integer operations, as 32-bit and 64-bit pairs.
pub const ADD: [Op; 2] = [Add32, Add64];
pub const SUB: [Op; 2] = [Sub32, Sub64];
pub const MUL: [Op; 2] = [Mul32, Mul64];
const AND: [Op; 2] = [And32, And64];
const SHL: [Op; 2] = [Shl32, Shl64];
pub const USHR: [Op; 2] = [UShr32, UShr64];

/// The 32-bit operation that gives the low half of this one's result from its inputs' low halves.
fn low_half(op: Op) -> Option<Op> {
    let pairs = [ADD, SUB, MUL, AND, [Or32, Or64], [Xor32, Xor64]];
    pairs.iter().find(|pair| pair[1] == op).map(|pair| pair[0])
}

/// The 32-bit operation that does the same when the inputs and the result fit.
fn narrow(op: Op) -> Option<Op> {
    let pairs = [[UDiv32, UDiv64], [URem32, URem64], [UMin32, UMin64], [UMax32, UMax64]];
    let tests = [[Eq32, Eq64], [Ne32, Ne64], [ULt32, ULt64], [ULe32, ULe64]];
    let pair = pairs.iter().chain(&tests).find(|pair| pair[1] == op);
    pair.map(|pair| pair[0]).or(low_half(op))
}

/// The unsigned operation that does the same when no input is negative.
fn unsigned(op: Op) -> Option<Op> {
    Some(match op {
        SDiv32 => UDiv32,
        SDiv64 => UDiv64,
        SRem32 => URem32,
        SRem64 => URem64,
        SShr32 => UShr32,
        SShr64 => UShr64,
        SMin32 => UMin32,
        SMax32 => UMax32,
        SLt64 => ULt64,
        SLe64 => ULe64,
        SignExtend => ZeroExtend,
        S64ToF32 => U64ToF32,
        S64ToF64 => U64ToF64,
        _ => return None,
    })
}

fn commutes(op: Op) -> bool {
    matches!(op, Add32 | Add64 | Mul32 | Mul64 | And32 | And64 | Or32 | Or64 | Xor32 | Xor64)
        || matches!(op, Eq32 | Eq64 | Ne32 | Ne64)
}

impl Editor<'_> {
    /// The simplest value that equals `op(args)`. `spare` is an instruction to reuse if need be.
    pub(super) fn apply_rules(&mut self, op: Op, args: &[Value], spare: Option<Value>) -> Value {
        if let Some(inputs) = self.function.constants(args) {
            return self.constant(op.evaluate(inputs), op.output());
        }
        let order = |value: Value| (self.function.as_constant(value).is_some(), value);
        let args = match *args {
            [a, b] if commutes(op) && order(a) > order(b) => &[b, a],
            _ => args,
        };
        let simpler = match *args {
            _ if self.context.variant.is_some_and(|variant| !variant.is_optimised) => None,
            [a] => self.unary(op, a),
            [a, b] => self.binary(op, a, b),
            [test, a, b] if matches!(op, Select32 | Select64) => self.select(op, test, a, b),
            _ => None,
        };
        simpler
            .or_else(|| self.by_range(op, args))
            .unwrap_or_else(|| self.share(Action::Op(op), args, op.output(), spare))
    }

    /// The operation that makes a value, with its inputs.
    pub fn parts(&self, value: Value) -> Option<(Op, [Value; 3])> {
        let inst = &self.function[value];
        let Action::Op(op) = inst.action else {
            return None;
        };
        Some((op, std::array::from_fn(|index| inst.args.get(index).copied().unwrap_or(value))))
    }

    /// The same, for a binary operation whose second input is a constant.
    pub fn parts_with_constant(&self, value: Value) -> Option<(Op, Value, u64)> {
        let (op, [a, b, _]) = self.parts(value)?;
        Some((op, a, self.function.as_constant(b)?))
    }

    /// Applies whichever of the pair has the value's width.
    pub fn with_constant(&mut self, pair: [Op; 2], value: Value, bits: u64) -> Value {
        let width = self.function[value].width;
        let constant = self.constant(bits, width);
        self.op(pair[width as usize], &[value, constant])
    }

    /// The boolean of which this one is the negation.
    pub(super) fn negated(&self, test: Value) -> Option<Value> {
        let (op, opposite, bits) = self.parts_with_constant(test)?;
        (op == Xor32 && bits == TRUE).then_some(opposite)
    }

    fn unary(&mut self, op: Op, a: Value) -> Option<Value> {
        if matches!(op, Copy32 | Copy64) {
            return Some(a);
        }
        if op == WidenHalf {
            return self.widened_half(a, 3);
        }
        let (inner, [x, y, _]) = self.parts(a)?;
        Some(match (op, inner) {
            (NarrowToHalf, RoundToHalf) => self.op(NarrowToHalf, &[x]),
            (RoundToHalf, FmaHalf) => a,
            (F64ToF32, _) => self.rounded_to_float(a)?,
            (Truncate, ZeroExtend | SignExtend) => x,
            (Truncate, _) if self.narrows_freely(a, 4) => {
                let low = [x, y].map(|half| self.op(Truncate, &[half]));
                self.op(low_half(inner).unwrap_or(Shl32), &low)
            }
            (U64ToF32, ZeroExtend) => self.op(U32ToF32, &[x]),
            (U64ToF64, ZeroExtend) => self.op(U32ToF64, &[x]),
            (S64ToF32, SignExtend) => self.op(S32ToF32, &[x]),
            (S64ToF64, SignExtend) => self.op(S32ToF64, &[x]),
            _ => return None,
        })
    }

    /// Whether the low half can be computed without any 64-bit operation on lanes.
    fn narrows_freely(&self, value: Value, depth: u32) -> bool {
        let Some((op, [a, b, _])) = self.parts(value) else {
            return self.function[value].action.is_leaf();
        };
        let is_short_shift =
            op == Shl64 && self.function.as_constant(b).is_some_and(|count| count < 32);
        let has_low_half = depth > 0 && (low_half(op).is_some() || is_short_shift);
        (depth < 4 && matches!(op, ZeroExtend | SignExtend))
            || (has_low_half && [a, b].iter().all(|&arg| self.narrows_freely(arg, depth - 1)))
    }

    fn binary(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        if let Some(bits) = self.function.as_constant(b)
            && let Some(simpler) = self.by_constant(op, a, bits)
        {
            return Some(simpler);
        }
        let [left, right] = [a, b].map(|value| self.parts_with_constant(value));
        let is_extended = |value| matches!(self.parts(value), Some((SignExtend, _)));
        Some(match (op, left, right) {
            (And32 | And64 | Or32 | Or64, ..) if a == b => a,
            (Or32 | Xor32 | Add32, Some((Shl32, x, up)), Some((UShr32, y, down)))
            | (Or32 | Xor32 | Add32, Some((UShr32, y, down)), Some((Shl32, x, up)))
                if x == y && up + down == 32 && up % 32 != 0 =>
            {
                self.with_constant([RotateLeft32; 2], x, up)
            }
            // C's `&` and `|` on truth values, which are 0 or 1. Like `extension`, this waits until `add_shadows` has seen the masks.
            (And32 | Or32, Some((And32, x, 1)), Some((And32, y, 1)))
                if self.context.variant.is_some()
                    && [x, y].iter().all(|&it| self.facts_of(it).is_boolean) =>
            {
                let both = self.op(op, &[x, y]);
                self.with_constant(AND, both, 1)
            }
            (Sub32 | Sub64, ..) if a == b => self.constant(0, op.output()),
            (Sub32 | Sub64, ..)
                if let Some((Add32 | Add64, [x, y, _])) = self.parts(a)
                    && (x == b || y == b) =>
            {
                if x == b {
                    y
                } else {
                    x
                }
            }
            (Add32 | Add64, ..) if let Some(whole) = self.undone(a, b).or(self.undone(b, a)) => {
                whole
            }
            (FLt64 | FLe64, ..) => self.compared_as_floats(op, [a, b])?,
            (SLt64 | SLe64, ..) if is_extended(a) && is_extended(b) => {
                let low = [a, b].map(|value| self.op(Truncate, &[value]));
                self.op(if op == SLt64 { SLt32 } else { SLe32 }, &low)
            }
            _ => return None,
        })
    }

    /// `x`, if the first value is `x - subtrahend`.
    fn undone(&self, difference: Value, subtrahend: Value) -> Option<Value> {
        let (op, [x, y, _]) = self.parts(difference)?;
        (SUB.contains(&op) && y == subtrahend).then_some(x)
    }

    fn by_constant(&mut self, op: Op, a: Value, bits: u64) -> Option<Value> {
        let width = self.function[a].width;
        let log = u64::from(bits.trailing_zeros());
        let inner = self.parts_with_constant(a);
        let used_bits = u64::MAX.unbounded_shr(self.max(a).leading_zeros());
        Some(match (op, bits) {
            (Add32 | Add64 | Or32 | Or64 | Xor32 | Xor64, 0) => a,
            (Shl32 | Shl64 | UShr32 | UShr64 | SShr32 | SShr64, 0) => a,
            (SDiv32 | SDiv64, 1) => a,
            (Mul32 | Mul64 | And32 | And64, 0) | (SRem32 | SRem64, 1) => self.constant(0, width),
            // The mask hides the copies of the sign.
            (And32, _)
                if let Some((SShr32, x, count @ ..32)) = inner
                    && bits <= TRUE >> count =>
            {
                let shifted = self.with_constant(USHR, x, count);
                self.with_constant(AND, shifted, bits)
            }
            (Shl32 | UShr32 | SShr32, ..32) if let Some(simpler) = self.extension(op, a, bits) => {
                simpler
            }
            (And32 | And64, _) if used_bits & !bits == 0 => a,
            (And32 | And64 | UShr32 | UShr64, _)
                if let Some(part) = self.of_disjoint_sum(op, a, bits) =>
            {
                part
            }
            (And64, 0..=TRUE) if self.context.variant.is_some() => {
                let low = self.op(Truncate, &[a]);
                let low = self.with_constant(AND, low, bits);
                self.op(ZeroExtend, &[low])
            }
            (Sub32 | Sub64, _) => self.with_constant(ADD, a, bits.wrapping_neg()),
            (Mul32 | Mul64, _) if bits.is_power_of_two() => self.with_constant(SHL, a, log),
            (UDiv32 | UDiv64, _) if bits.is_power_of_two() => self.with_constant(USHR, a, log),
            (URem32 | URem64, _) if bits.is_power_of_two() => self.with_constant(AND, a, bits - 1),
            (UDiv32 | UDiv64 | URem32 | URem64 | SDiv32 | SDiv64 | SRem32 | SRem64, 2..)
                if self.is_late() =>
            {
                self.by_inverse(op, a, bits)?
            }
            // Dividing by a power of two is exact, so multiplying by its inverse rounds alike.
            (FDiv32, 0x0080_0000..=0x7e80_0000) if log >= 23 => {
                self.with_constant([FMul32; 2], a, 0x7f00_0000 - bits)
            }
            (Add32 | Add64 | And32 | And64 | Or32 | Or64 | Xor32 | Xor64 | Mul32 | Mul64, _)
                if let Some((same, x, other)) = inner
                    && same == op =>
            {
                self.with_constant([op; 2], x, op.evaluate([bits, other, 0]))
            }
            (SLt32, 0) if self.facts_of(a).is_boolean => a,
            (Xor32, TRUE) => self.opposite(a)?,
            (Ne32, 0) => self.truth(a)?,
            (Eq32, 0) => {
                let truth = self.truth(a)?;
                self.with_constant([Xor32; 2], truth, TRUE)
            }
            _ => return None,
        })
    }

    /// Simplifies the shifts that extend a `char` or a `short`, which follow the mask that made it one.
    fn extension(&mut self, op: Op, a: Value, count: u64) -> Option<Value> {
        let (inner, x, bits) =
            self.parts_with_constant(a).filter(|_| self.context.variant.is_some())?;
        let (kept, half) = (TRUE >> count, (1i64 << 31) >> count);
        match (op, inner) {
            (Shl32, And32) if bits & kept == kept => Some(self.with_constant(SHL, x, count)),
            (UShr32, Shl32) if bits == count => Some(self.with_constant(AND, x, kept)),
            (SShr32, Shl32) if bits == count => {
                if self.facts_of(x).is_boolean {
                    return Some(x);
                }
                let (SMin32, raised, high) = self.parts_with_constant(x)? else { return None };
                let (SMax32, _, low) = self.parts_with_constant(raised)? else { return None };
                let fits = |bound: u64| (-half..half).contains(&(bound as i32).into());
                (fits(low) && fits(high)).then_some(x)
            }
            _ => None,
        }
    }

    /// `pow(x, 2)` as one product, which is within the power's error bound.
    pub(super) fn square(&mut self, math: Math, args: &[Value]) -> Option<Value> {
        let (product, two) = match math {
            Math::Pow32 => (FMul32, 2f32.to_bits().into()),
            Math::Pow64 => (FMul64, 2f64.to_bits()),
            Math::Pown32 => (FMul32, 2),
            Math::Pown64 => (FMul64, 2),
            _ => return None,
        };
        (self.function.as_constant(args[1]) == Some(two))
            .then(|| self.op(product, &[args[0], args[0]]))
    }

    /// Whether this is the last run, by which 64-bit operations have been narrowed where possible.
    fn is_late(&self) -> bool {
        self.prologue_budget.is_some()
    }

    /// The comparison that is true when this one is false.
    fn opposite(&mut self, test: Value) -> Option<Value> {
        let (op, [a, b, _]) = self.parts(test)?;
        let pairs = [[Eq32, Ne32], [Eq64, Ne64], [ULt32, ULe32], [SLt32, SLe32], [FEq32, FNe32]];
        let pair = pairs.iter().find(|pair| pair.contains(&op))?;
        Some(self.op(pair[usize::from(pair[0] == op)], &[b, a]))
    }

    /// If the integer is just a boolean in another form, that boolean.
    fn truth(&self, value: Value) -> Option<Value> {
        if self.facts_of(value).is_boolean {
            return Some(value);
        }
        let (op, test, bits) = self.parts_with_constant(value)?;
        (op == And32 && bits != 0 && self.facts_of(test).is_boolean).then_some(test)
    }

    fn select(&mut self, op: Op, test: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(opposite) = self.negated(test) {
            return Some(self.op(op, &[opposite, b, a]));
        }
        let is_mask = op == Select32 && self.facts_of(test).is_boolean;
        let [fixed, yes, no] = [test, a, b].map(|value| self.function.as_constant(value));
        Some(match (fixed, yes, no) {
            (Some(bits), ..) => [b, a][usize::from((bits as i32) < 0)],
            _ if a == b => a,
            // Not before `add_shadows`, which must see that the unchosen value is not used.
            (_, _, Some(0)) if is_mask && (yes.is_some() || self.context.variant.is_some()) => {
                self.op(And32, &[test, a])
            }
            (_, Some(0), Some(_))
                if is_mask
                    && self.context.variant.is_some()
                    && let Some(opposite) = self.opposite(test) =>
            {
                self.op(And32, &[opposite, b])
            }
            (_, Some(TRUE), _) if is_mask && self.context.variant.is_some() => {
                self.op(Or32, &[test, b])
            }
            _ => return None,
        })
    }

    /// Rules that rest on how large the inputs can be.
    fn by_range(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        self.context.variant.filter(|variant| variant.is_optimised)?;
        let are_natural = args.iter().all(|&arg| self.is_natural(arg));
        match (op, unsigned(op)) {
            (_, Some(cheaper)) if are_natural => return Some(self.op(cheaper, args)),
            (U32ToF32, _) if are_natural => return Some(self.op(S32ToF32, args)),
            (U32ToF64, _) if are_natural => return Some(self.op(S32ToF64, args)),
            _ => {}
        }
        let &[a, b] = args else { return None };
        if let Some(known) = self.decided(op, a, b) {
            return Some(known);
        }
        let [a_fits, b_fits] = [a, b].map(|value| self.max(value) < TRUE);
        let is_test = op.output() == Width::W32;
        let narrow = narrow(op)?;
        let low = match (a_fits, b_fits) {
            (true, true) if is_test || self.max_result(op, args) <= TRUE => [a, b],
            // A fixed limit beyond 32 bits compares like the largest 32-bit number.
            (true, false) if is_test && !self.facts_of(b).depends_on_lane => {
                [a, self.with_constant([UMin64; 2], b, TRUE)]
            }
            (false, true) if is_test && !self.facts_of(a).depends_on_lane => {
                [self.with_constant([UMin64; 2], a, TRUE), b]
            }
            _ => return None,
        };
        let low = low.map(|value| self.op(Truncate, &[value]));
        let result = self.op(narrow, &low);
        Some(if is_test { result } else { self.op(ZeroExtend, &[result]) })
    }
}
