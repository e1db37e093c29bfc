//! Multiply-adds whose factors come straight from memory: the inner loop of every matrix product
//! and filter. Skipping the registers in between saves over half of the loads and stores.

use super::window::window_of;
use crate::code::{Factor, ProductsStep};
use crate::execute::batch::mask::FULL;
use crate::execute::primitives::vector::{LONG_RUN, RUN};
use crate::execute::state::Machine;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK, Simd};

/// Returns `false`, and does nothing, unless both factors can be read in whole runs.
pub type ProductsFn = unsafe fn(&mut Machine<'_>, &ProductsStep) -> bool;

pub fn products_fn(simd: Simd) -> ProductsFn {
    for_simd!(simd, fn[][](machine: &mut Machine<'_>, step: &ProductsStep) -> bool = multiply_add(machine, step))
}

/// Where a factor's runs are: at `origin` plus the table's entry for the run's first lane.
#[derive(Clone, Copy)]
struct Source {
    origin: *const u8,
    table: *const i32,
    /// Whether a run's lanes share one value.
    is_repeated: bool,
    has_long_runs: bool,
}

const fn offsets(stride: i32) -> [i32; crate::MAX_WORK_GROUP_SIZE] {
    let mut offsets = [0; crate::MAX_WORK_GROUP_SIZE];
    let mut lane = 0;
    while lane < offsets.len() {
        offsets[lane] = lane as i32 * stride;
        lane += 1;
    }
    offsets
}

static CONSECUTIVE: [i32; crate::MAX_WORK_GROUP_SIZE] = offsets(4);
static SAME: [i32; crate::MAX_WORK_GROUP_SIZE] = offsets(0);

/// `None` unless every run of every active chunk can be read whole.
#[inline(always)]
unsafe fn source(machine: &Machine, factor: &Factor) -> Option<Source> {
    let load = match factor {
        Factor::Load(load) => load,
        Factor::Register(register) => {
            let table = if register.is_uniform() { &SAME } else { &CONSECUTIVE };
            return Some(Source {
                origin: machine.pointer(register.offset),
                table: table.as_ptr(),
                is_repeated: register.is_uniform(),
                has_long_runs: true,
            });
        }
    };
    // SAFETY: the load has a pattern, which its step worked out before this one.
    let window = unsafe { window_of(machine, load, load.pattern?) }?;
    let (mask, origin) = (&machine.mask, window.origin.cast_const());
    if window.table.is_null() {
        let is_whole = |chunk: u32| mask.word(chunk as usize) == FULL;
        let has_whole_ends =
            is_whole(mask.chunks.trailing_zeros()) && is_whole((mask.chunks | 1).ilog2());
        return has_whole_ends.then_some(Source {
            origin,
            table: CONSECUTIVE.as_ptr(),
            is_repeated: false,
            has_long_runs: true,
        });
    }
    let runs = &window.pattern().runs;
    let is_repeated = mask.chunks & !runs.repeated == 0;
    (is_repeated || mask.chunks & !runs.consecutive == 0).then_some(Source {
        origin,
        table: window.table.cast(),
        is_repeated,
        has_long_runs: runs.are_long,
    })
}

#[inline(always)]
unsafe fn multiply_add(machine: &mut Machine, step: &ProductsStep) -> bool {
    // SAFETY: `source` checks all that is read.
    unsafe {
        let (Some(a), Some(b)) =
            (source(machine, &step.factors[0]), source(machine, &step.factors[1]))
        else {
            return false;
        };
        if a.has_long_runs && b.has_long_runs {
            in_runs_of::<LONG_RUN>(machine, step, a, b)
        } else {
            in_runs_of::<RUN>(machine, step, a, b)
        }
    }
    true
}

#[inline(always)]
unsafe fn in_runs_of<const LENGTH: usize>(
    machine: &Machine,
    step: &ProductsStep,
    a: Source,
    b: Source,
) {
    // SAFETY: both sources were checked, and have runs of this length.
    unsafe {
        match (a.is_repeated, b.is_repeated) {
            (false, false) => runs::<LENGTH, false, false>(machine, step, a, b),
            (true, false) => runs::<LENGTH, true, false>(machine, step, a, b),
            (false, true) => runs::<LENGTH, true, false>(machine, step, b, a),
            (true, true) => runs::<LENGTH, true, true>(machine, step, a, b),
        }
    }
}

#[inline(always)]
unsafe fn runs<const LENGTH: usize, const A_REPEATS: bool, const B_REPEATS: bool>(
    machine: &Machine,
    step: &ProductsStep,
    a: Source,
    b: Source,
) {
    let [addend, out] = [step.addend, step.out].map(|offset| machine.pointer::<f32>(offset));
    // SAFETY: the sources hold every run of the active chunks, and so do the two registers.
    unsafe {
        for chunk in Bits(machine.mask.chunks) {
            for run in 0..CHUNK / LENGTH {
                let first = chunk * CHUNK + run * LENGTH;
                let (a, b) = (a.run::<LENGTH, A_REPEATS>(first), b.run::<LENGTH, B_REPEATS>(first));
                let mut sums = addend.add(first).cast::<[f32; LENGTH]>().read();
                for lane in 0..LENGTH {
                    sums[lane] = a[lane].mul_add(b[lane], sums[lane]);
                }
                out.add(first).cast::<[f32; LENGTH]>().write(sums);
            }
        }
    }
}

impl Source {
    #[inline(always)]
    unsafe fn run<const LENGTH: usize, const REPEATS: bool>(self, first: usize) -> [f32; LENGTH] {
        // SAFETY: the caller checked this run.
        unsafe {
            let start = self.origin.wrapping_offset(self.table.add(first).read() as isize);
            if REPEATS {
                [start.cast::<f32>().read_unaligned(); LENGTH]
            } else {
                start.cast::<[f32; LENGTH]>().read_unaligned()
            }
        }
    }
}
