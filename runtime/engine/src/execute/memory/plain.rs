//! The quick way for plain loads and stores of a known object, which most are.
//!
//! The pattern has worked out all that does not depend on the addend. Each of its layouts has a small
//! function here, so an access takes about 40 instructions besides its moves.

use super::runs::Layout;
use super::window::{Access, MemoryFn, pattern_of, whole_window};
use super::{loads, read_ahead, stores};
use crate::code::{Distance, MemoryStep};
use crate::execute::primitives::elements::Element;
use crate::execute::state::Machine;
use cacl_builtins::lanes::vector::Vector;
use cacl_builtins::lanes::{Level, Simd};
use cacl_builtins::{for_simd, with_vector};

/// For a plain load or store that has a pattern, a known object and, if it loads, an output.
pub fn plain_fn<T: Element>(step: &MemoryStep, simd: Simd) -> MemoryFn {
    fn load_fn<T: Element, const READS_AHEAD: bool>(simd: Simd) -> MemoryFn {
        for_simd!(simd, fn[T: Element, const READS_AHEAD: bool][T, READS_AHEAD](machine: &mut Machine<'_>, step: &MemoryStep)
            = choose_load::<T, READS_AHEAD>(Simd::assume(LEVEL), pattern_of(machine, step).layout)(machine, step))
    }
    match (step.writes, step.ahead) {
        (false, None) => load_fn::<T, false>(simd),
        (false, Some(_)) => load_fn::<T, true>(simd),
        (true, _) => {
            for_simd!(simd, fn[T: Element][T](machine: &mut Machine<'_>, step: &MemoryStep)
            = choose_store::<T>(Simd::assume(LEVEL), pattern_of(machine, step).layout)(machine, step))
        }
    }
}

/// The function for one layout, as a closed form of `load` or `store`.
macro_rules! compiled {
    ($simd:expr, $transfer:ident, $layout:ident) => {
        for_simd!($simd, fn[T: Element][T](machine: &mut Machine<'_>, step: &MemoryStep)
            = with_vector!(LEVEL, $transfer::<T>(LEVEL, Layout::$layout, machine, step)))
    };
}

#[inline(always)]
fn choose_load<T: Element, const READS_AHEAD: bool>(simd: Simd, layout: Layout) -> MemoryFn {
    match layout {
        Layout::Line => compiled!(simd, load, Line),
        Layout::LongRuns => compiled!(simd, load, LongRuns),
        Layout::Runs => compiled!(simd, load, Runs),
        Layout::LongRepeats => compiled!(simd, load, LongRepeats),
        Layout::Repeats => compiled!(simd, load, Repeats),
        Layout::Near => compiled!(simd, load, Near),
        Layout::Halves => compiled!(simd, load, Halves),
        Layout::Irregular if READS_AHEAD => {
            for_simd!(simd, fn[T: Element][T](machine: &mut Machine<'_>, step: &MemoryStep)
            = read_ahead::load::<1>(LEVEL, machine, step, choose_load::<T, false>(Simd::assume(LEVEL), Layout::Irregular)))
        }
        Layout::Irregular => compiled!(simd, load, Irregular),
        Layout::RaggedLine => compiled!(simd, load, RaggedLine),
        Layout::Scattered => loads::load_fn::<T>(simd),
    }
}

#[inline(always)]
fn choose_store<T: Element>(simd: Simd, layout: Layout) -> MemoryFn {
    match layout {
        Layout::Line | Layout::RaggedLine => compiled!(simd, store, RaggedLine),
        Layout::LongRuns => compiled!(simd, store, LongRuns),
        Layout::Runs => compiled!(simd, store, Runs),
        Layout::Scattered => stores::store_fn::<T>(simd),
        _ => compiled!(simd, store, Irregular),
    }
}

/// Goes the general way. Out of line, so that the quick one saves no registers for it.
#[cold]
#[inline(never)]
unsafe fn retry(general: impl Fn(Simd) -> MemoryFn, machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the general functions take any step that has a pattern.
    unsafe { general(machine.job.simd)(machine, step) }
}

#[inline(always)]
unsafe fn load<V: Vector, T: Element>(
    level: Level,
    layout: Layout,
    machine: &mut Machine,
    step: &MemoryStep,
) {
    // SAFETY: `plain_fn` was chosen for this step, the pattern has the layout and covers the active lanes,
    // and the caller vouches for the level.
    unsafe {
        match whole_window(machine, step, Access::of::<T>(false), Distance::default()) {
            Some(window) => {
                let out = machine.pointer(step.outputs[0].unwrap_unchecked().offset);
                loads::load_all::<V, T>(level, layout, machine, step, &window, out)
            }
            None => retry(loads::load_fn::<T>, machine, step),
        }
    }
}

#[inline(always)]
#[expect(clippy::extra_unused_type_parameters, reason = "it is called as `load` is")]
unsafe fn store<V, T: Element>(
    level: Level,
    layout: Layout,
    machine: &mut Machine,
    step: &MemoryStep,
) {
    // SAFETY: as for `load`.
    unsafe {
        match whole_window(machine, step, Access::of::<T>(true), Distance::default()) {
            Some(window) => stores::store_all::<T>(level, layout, machine, step, &window),
            None => retry(stores::store_fn::<T>, machine, step),
        }
    }
}
