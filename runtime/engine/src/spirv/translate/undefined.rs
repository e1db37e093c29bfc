//! Adds the checks for results that OpenCL C leaves undefined. Such a result becomes a `Poison`, so
//! that it is a finding only where it is used.

use super::conversion::rounding_mode;
use super::rule::Class::{self, *};
use super::{Operation, Translator, work_item};
use crate::ir::{Action, Fault, Value, operands};
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{DOUBLE, LONG, Num, Nums, Rounding, Scalar};
use cacl_protocol::Kind;
use spirv::{Decoration, Op, OpenclStd100Op as Std};
use std::slice;

/// One way for a result to be undefined: the fault, its test, and the numbers for its message.
type Case<'c> = (Fault, Num<'c>, [Option<Num<'c>>; 2]);

impl<'c> Translator<'c> {
    /// Tells the observers of the lanes in which the test is true.
    pub(super) fn fault(&self, (fault, test, numbers): Case<'c>) {
        if test.as_constant() == Some(0) {
            return;
        }
        let widen = |number: Num<'c>| match number.ty {
            DOUBLE => number,
            ty if ty.is_float() => number.widened().convert_float(DOUBLE, Rounding::RTE),
            _ => number.resize(LONG),
        };
        let [first, second] = numbers.map(|it| it.map_or(Value::ABSENT, |it| widen(it).value));
        self.nums
            .effect_with(Action::Fault(fault), operands::Fault { test: test.value, first, second });
    }

    fn poison(&self, results: &mut [Num<'c>], case: Case<'c>) {
        if case.1.as_constant() != Some(0) {
            self.fault(case);
            for result in results {
                let given = operands::Poison { value: result.value, test: case.1.value };
                *result = self.nums.emit_with(Action::Poison, given, result.ty);
            }
        }
    }

    /// Makes all of a result undefined in one case, if `arithmetic` is being detected.
    pub(super) fn poison_all(&self, results: &mut [Num<'c>], case: impl FnOnce() -> Case<'c>) {
        if self.detects(Kind::Arithmetic) {
            self.poison(results, case());
        }
    }

    pub(super) fn poison_if_undefined(
        &mut self,
        operation: &Operation<'c>,
        results: &mut Nums<'c>,
    ) -> Result<()> {
        let rest = operation.rest;
        let operands = match rest.op {
            Op::ExtInst => Instruction { operands: rest.from(2), ..rest },
            _ => rest,
        };
        let function = rest.get(1).ok().and_then(Std::from_u32).filter(|_| rest.op == Op::ExtInst);
        if self.detects(Kind::Nan) {
            self.poison_non_finite(function, operands, results)?;
        }
        if self.detects(Kind::SignedOverflow)
            && self.index().decorations.has(operation.id, Decoration::NoSignedWrap)
        {
            self.poison_overflow(rest, results)?;
        }
        if !self.detects(Kind::Arithmetic) {
            return Ok(());
        }
        match (rest.op, function) {
            (_, Some(function)) => self.poison_outside_domain(function, operands, results),
            (Op::UDiv | Op::UMod, _) => self.poison_each(Unsigned, rest, 2, results, &by_zero),
            (Op::SDiv | Op::SRem | Op::SMod, _) => {
                self.poison_each(Signed, rest, 2, results, &by_zero)?;
                self.poison_each(Signed, rest, 2, results, &|x| {
                    let overflows = x[1].eq(x[1].like(u64::MAX));
                    let overflows = if overflows.as_constant() == Some(0) {
                        overflows
                    } else {
                        overflows & x[0].eq(x[0].lowest())
                    };
                    (Fault::DivisionOverflow, overflows, [Some(x[0]), None])
                })
            }
            (Op::ConvertFToS | Op::ConvertFToU, _) => self.poison_conversion(operation, results),
            (Op::VectorExtractDynamic | Op::VectorInsertDynamic, _) => {
                self.check_vector_index(rest, results)
            }
            (Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract, _) => {
                self.poison_bit_field(rest, results)
            }
            _ => Ok(()),
        }
    }

    /// Applies a case to each component, as `each` applies a formula.
    fn poison_each(
        &mut self,
        class: Class,
        operands: Instruction,
        arity: usize,
        results: &mut Nums<'c>,
        case: &dyn Fn(&[Num<'c>]) -> Case<'c>,
    ) -> Result<()> {
        let inputs = (0..arity).map(|index| self.components(operands, index));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        for (index, result) in results.iter_mut().enumerate() {
            let args = inputs.iter().map(|input| input[index % input.len()]);
            self.poison(
                slice::from_mut(result),
                case(&args.map(|arg| arg.with_sign(class == Signed)).collect::<Nums>()),
            );
        }
        Ok(())
    }

    fn poison_outside_domain(
        &mut self,
        function: Std,
        operands: Instruction,
        results: &mut Nums<'c>,
    ) -> Result<()> {
        use Std::*;
        let (class, arity, case): (_, _, fn(&[Num<'c>]) -> Case<'c>) = match function {
            s_mul24 | s_mad24 => (Signed, 2, beyond_24_bits),
            u_mul24 | u_mad24 => (Unsigned, 2, beyond_24_bits),
            s_clamp => (Signed, 3, reversed_clamp),
            u_clamp | fclamp => (Any, 3, reversed_clamp),
            smoothstep => {
                (Float, 2, |x| (Fault::ReversedEdges, !x[0].lt(x[1]), [Some(x[0]), Some(x[1])]))
            }
            mix => (Float, 3, |x| {
                let is_inside = x[2].real(0.0).le(x[2]) & x[2].le(x[2].real(1.0));
                (Fault::MixWeight, !is_inside, [Some(x[2]), None])
            }),
            fmax_common | fmin_common => {
                (Float, 2, |x| (Fault::NanOperand, x[0].is_nan() | x[1].is_nan(), [None; 2]))
            }
            half_sin | half_cos | half_tan => (Float, 1, |x| {
                (Fault::HalfDomain, x[0].real(65536.0).lt(x[0].abs()), [Some(x[0]), None])
            }),
            _ => return Ok(()),
        };
        self.poison_each(class, operands, arity, results, &case)
    }

    fn poison_conversion(
        &mut self,
        operation: &Operation<'c>,
        results: &mut Nums<'c>,
    ) -> Result<()> {
        let (decorations, ty) = (&self.index().decorations, operation.ty.component()?);
        if decorations.has(operation.id, Decoration::SaturatedConversion) {
            return Ok(());
        }
        let rounding = decorations.literal(operation.id, Decoration::FPRoundingMode);
        let rounding = rounding.map_or(Ok(Rounding::RTZ), rounding_mode)?;
        let to_signed = operation.rest.op == Op::ConvertFToS;
        // The message learns the sign from the sign of the width.
        let bits = i64::from(ty.bits()) * if to_signed { -1 } else { 1 };
        let bits = self.nums.constant(bits.cast_unsigned(), LONG);
        self.poison_each(Float, operation.rest, 1, results, &|x| {
            (Fault::Conversion, !x[0].fits(ty, to_signed, rounding), [Some(x[0]), Some(bits)])
        })
    }

    fn check_vector_index(&mut self, rest: Instruction, results: &mut Nums<'c>) -> Result<()> {
        let (vector, writes) = (self.parts(rest, 0)?, rest.op == Op::VectorInsertDynamic);
        // A work-item function is defined for every dimension.
        if work_item::beyond(&vector).is_some() && !writes {
            return Ok(());
        }
        let index = self.scalar(rest, 1 + usize::from(writes))?;
        let length = index.like(vector.len() as u64);
        let (test, numbers) = (length.le(index), [Some(index.signed()), Some(length)]);
        match writes {
            true => self.fault((Fault::VectorWrite, test, numbers)),
            false => self.poison(results, (Fault::VectorRead, test, numbers)),
        }
        Ok(())
    }

    fn poison_bit_field(&mut self, rest: Instruction, results: &mut Nums<'c>) -> Result<()> {
        let first = 1 + usize::from(rest.op == Op::BitFieldInsert);
        let offset = self.scalar(rest, first)?.resize(LONG);
        let count = self.scalar(rest, first + 1)?.resize(LONG);
        let bits = count.like(results.first().map_or(0, |it| it.ty.bits().into()));
        let is_beyond = bits.lt(offset.max(count).max(offset + count));
        self.poison_all(results, || (Fault::BitField, is_beyond, [Some(offset), Some(count)]));
        Ok(())
    }

    pub(super) fn check_assumption(&mut self, assumption: Instruction) -> Result<()> {
        if self.detects(Kind::Arithmetic) {
            let holds = self.scalar(assumption, 0)?.expect(Scalar::Bool);
            self.fault((Fault::FalseAssumption, !holds, [None; 2]));
        }
        Ok(())
    }

    fn poison_overflow(&mut self, rest: Instruction, results: &mut Nums<'c>) -> Result<()> {
        let overflows: fn(Num<'c>, Num<'c>) -> Num<'c> = match rest.op {
            Op::IAdd => |a, b| (!(a ^ b) & ((a + b) ^ a)).has_top_bit(),
            Op::ISub => |a, b| ((a ^ b) & ((a - b) ^ a)).has_top_bit(),
            Op::IMul => |a, b| a.mul_high(b).ne((a * b) >> (a.ty.bits() - 1)),
            Op::SNegate => {
                return self.poison_each(Signed, rest, 1, results, &|x| {
                    (
                        Fault::SignedOverflow,
                        x[0].eq(x[0].lowest()),
                        [Some(x[0].like(0)), Some(x[0])],
                    )
                });
            }
            _ => return Ok(()),
        };
        self.poison_each(Signed, rest, 2, results, &|x| {
            (Fault::SignedOverflow, overflows(x[0], x[1]), [Some(x[0]), Some(x[1])])
        })
    }

    /// For an operation that computes floats from floats. Where the result has fewer components, as
    /// that of `length` has, all of the operands' count.
    fn poison_non_finite(
        &mut self,
        function: Option<Std>,
        operands: Instruction,
        results: &mut Nums<'c>,
    ) -> Result<()> {
        use Op::*;
        let computes = match function {
            Some(Std::nan | Std::shuffle | Std::shuffle2 | Std::bitselect) => false,
            Some(function) => !(Std::vloadn..=Std::vstorea_halfn_r).contains(&function),
            None => matches!(
                operands.op,
                FAdd | FSub | FMul | FDiv | FRem | FMod | VectorTimesScalar | Dot | FConvert
            ),
        };
        if !computes || !results.first().is_some_and(|it| it.ty.is_float()) {
            return Ok(());
        }
        let inputs = (0..operands.operands.len()).map(|index| self.parts(operands, index));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let mixes = function.is_some_and(|it| (Std::cross..=Std::fast_normalize).contains(&it));
        let (count, is_finite) = (results.len(), |x: Num<'c>| x.abs().lt(x.highest()));
        for (index, result) in results.iter_mut().enumerate() {
            let args = inputs.iter().flat_map(|input| match input.len() == count && !mixes {
                true => &input[index..=index],
                false => &input[..],
            });
            let floats = args.copied().filter(|arg| arg.ty.is_float());
            let test = floats.fold(!is_finite(*result), |test, arg| test & is_finite(arg));
            let case = (Fault::NotFinite, test, [Some(*result), None]);
            self.poison(slice::from_mut(result), case);
        }
        Ok(())
    }
}

fn by_zero<'c>(x: &[Num<'c>]) -> Case<'c> {
    (Fault::DivisionByZero, x[1].eq(x[1].like(0)), [None; 2])
}

fn beyond_24_bits<'c>(x: &[Num<'c>]) -> Case<'c> {
    let is_beyond = |it: Num<'c>| (it << 8 >> 8).ne(it);
    (Fault::Beyond24Bits, is_beyond(x[0]) | is_beyond(x[1]), [Some(x[0]), Some(x[1])])
}

fn reversed_clamp<'c>(x: &[Num<'c>]) -> Case<'c> {
    let shown = |bound: Num<'c>| match bound.ty.is_float() {
        true => Some(bound),
        false => Some(bound.int_to_float(DOUBLE, Rounding::RTE)),
    };
    (Fault::ReversedClamp, x[2].lt(x[1]), [shown(x[1]), shown(x[2])])
}
