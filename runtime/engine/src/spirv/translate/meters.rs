//! In a program that is built to count its costs: starts a meter for each straight run of
//! instructions, and lists their operations in it.
//!
//! This reads SPIR-V, not the IR, so the counts depend neither on how an instruction is expanded nor
//! on the optimiser.

use super::{Translator, Val};
use crate::ir::{Action, FIRST_METER};
use crate::spirv::Id;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::Scalar;
use crate::spirv::types::Shape;
use cacl_protocol::costs::{Cost, Metric};
use spirv::{Op, OpenclStd100Op as Std};

impl<'c> Translator<'c> {
    /// Call this at the start of a block, and after a call, whose callee has meters of its own.
    pub(super) fn start_meter(&self) {
        if let Some(meters) = &self.linker.meters {
            let number = FIRST_METER + meters.borrow().len() as u32;
            meters.borrow_mut().push(Vec::new());
            self.nums.effect(Action::Count(number), &[]);
        }
    }

    /// Lists an instruction that has just been translated.
    pub(super) fn meter(&self, instruction: Instruction) {
        let Some(meters) = &self.linker.meters else { return };
        let mut builder = self.nums.builder();
        let site = builder.site;
        let site = &mut builder.function[site];
        site.moves_events = self.moves_events(instruction);
        if let Some((metric, count @ 1..)) = self.operations_of(instruction)
            && let Some(meter) = meters.borrow_mut().last_mut()
        {
            meter.push(Cost(site.position(), metric, count));
        }
    }

    fn moves_events(&self, instruction: Instruction) -> bool {
        // This is a load's result, and a store's value.
        let value = instruction.get(1).ok().and_then(|id| self.translated(id));
        match instruction.op {
            Op::Load | Op::Store => value.is_some_and(|it| matches!(it.ty.shape, Shape::Event)),
            op => op == Op::GroupWaitEvents,
        }
    }

    fn translated(&self, id: Id) -> Option<&Val<'c>> {
        self.locals.get(&id).or_else(|| self.globals.get(&self.symbol(id)))
    }

    /// The type of a translated value's components, and their number.
    fn shape_of(&self, id: Id) -> Option<(Scalar, u64)> {
        let parts = &self.translated(id)?.parts;
        Some((parts.first()?.ty, parts.len() as u64))
    }

    /// Moves, changes of an integer's width and address arithmetic are free.
    fn operations_of(&self, instruction: Instruction) -> Option<(Metric, u64)> {
        use Op::*;
        let op = instruction.op;
        let is_among = |first: Op, last: Op| (first..=last).contains(&op);
        let shape = |index: usize| self.shape_of(instruction.get(index).ok()?);
        let by_type = |index: usize| shape(index).map(|(ty, count)| (arithmetic(ty), count));
        // The result's id follows its type, and the operands follow that.
        let (result, operand) = (1, 2);
        let each_component = |metric: Metric| Some((metric, shape(result)?.1));
        match op {
            BranchConditional | Switch => Some((Metric::Branches, 1)),
            ControlBarrier | GroupWaitEvents => Some((Metric::Barriers, 1)),
            AtomicFlagTestAndSet | AtomicFlagClear | AtomicFAddEXT | AtomicFMinEXT
            | AtomicFMaxEXT => Some((Metric::Atomics, 1)),
            _ if is_among(AtomicLoad, AtomicXor) => Some((Metric::Atomics, 1)),
            ImageSampleExplicitLod | ImageRead | ImageWrite => Some((Metric::ImageAccesses, 1)),
            SubgroupImageBlockReadINTEL | SubgroupImageBlockWriteINTEL => {
                Some((Metric::ImageAccesses, 1))
            }
            GroupNonUniformRotateKHR => Some((Metric::Collectives, 1)),
            _ if is_among(GroupAsyncCopy, GroupSMax)
                || is_among(GroupNonUniformElect, GroupNonUniformLogicalXor)
                || is_among(GroupIMulKHR, GroupLogicalXorKHR)
                || is_among(SubgroupShuffleINTEL, SubgroupShuffleXorINTEL) =>
            {
                Some((Metric::Collectives, 1))
            }
            ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | FConvert => {
                each_component(Metric::Conversions)
            }
            _ if is_among(UDiv, FMod) => each_component(Metric::Divisions),
            Dot => by_type(operand).map(|(metric, length)| (metric, 2 * length - 1)),
            _ if is_among(SDot, SUDotAccSat) => Some((Metric::IntegerOperations, 1)),
            Select => by_type(result),
            _ if is_among(SNegate, FUnordGreaterThanEqual)
                || is_among(ShiftRightLogical, BitCount) =>
            {
                by_type(operand)
            }
            ExtInst => {
                let (ty, count) = shape(result)?;
                let (metric, each) = library(Std::from_u32(instruction.get(3).ok()?)?, ty)?;
                Some((metric, each * count))
            }
            _ => None,
        }
    }
}

fn arithmetic(ty: Scalar) -> Metric {
    match ty {
        Scalar::Float(16) => Metric::HalfOperations,
        Scalar::Float(32) => Metric::FloatOperations,
        Scalar::Float(_) => Metric::DoubleOperations,
        _ => Metric::IntegerOperations,
    }
}

/// What a built-in function counts as, for each component of its result.
fn library(function: Std, result: Scalar) -> Option<(Metric, u64)> {
    use Std::*;
    Some(match function {
        printf | prefetch | shuffle | shuffle2 => return None,
        _ if (vloadn..=vstorea_halfn_r).contains(&function) => return None,
        // Two, so that `a * b + c` counts the same whether or not the compiler fuses it.
        fma | mad | s_mad24 | u_mad24 | s_mad_hi | u_mad_hi | s_mad_sat | u_mad_sat => {
            (arithmetic(result), 2)
        }
        fmod | remainder | remquo | half_divide | half_recip | native_divide | native_recip => {
            (Metric::Divisions, 1)
        }
        ceil | copysign | fabs | fdim | floor | fmax | fmin | fract | maxmag | minmag | rint
        | round | trunc | fclamp | degrees | fmax_common | fmin_common | mix | radians | step
        | sign | bitselect | select => (arithmetic(result), 1),
        _ if result.is_float() => (Metric::MathFunctions, 1),
        _ => (Metric::IntegerOperations, 1),
    })
}
