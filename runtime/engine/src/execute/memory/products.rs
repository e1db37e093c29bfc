//! Sums of products whose factors come straight from memory: the inner loop of every matrix product
//! and filter. The factors skip the register file, and the sum stays in the CPU's registers.

use super::prefetch;
use super::runs::Layout;
use super::window::{Access, whole_window};
use crate::MAX_WORK_GROUP_SIZE;
use crate::code::{Factors, ProductsStep};
use crate::execute::state::Machine;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::vector::{LONG_RUN, RUN};
use cacl_builtins::lanes::{Bits, CHUNK, Simd};

/// Returns `false`, and does nothing, unless all factors can be read in whole runs.
pub type ProductsFn = unsafe fn(&mut Machine<'_>, &ProductsStep) -> bool;

/// Runs that are summed side by side, so that no multiply-add waits for the one before.
const AT_ONCE: usize = 4;

pub fn products_fn(step: &ProductsStep, simd: Simd) -> ProductsFn {
    fn compiled<F: Float>(simd: Simd) -> ProductsFn {
        for_simd!(simd, fn[F: Float][F](machine: &mut Machine<'_>, step: &ProductsStep) -> bool
            = add_products::<F>(machine, step))
    }
    if step.out.stride == 4 { compiled::<f32>(simd) } else { compiled::<f64>(simd) }
}

type Offsets = [i32; MAX_WORK_GROUP_SIZE];

const fn offsets(stride: i32) -> Offsets {
    let mut offsets = [0; MAX_WORK_GROUP_SIZE];
    let mut lane = 0;
    while lane < offsets.len() {
        offsets[lane] = lane as i32 * stride;
        lane += 1;
    }
    offsets
}

static SAME: Offsets = offsets(0);

trait Float: Copy + Default {
    const CONSECUTIVE: &Offsets;
    fn mul_add(self, factor: Self, addend: Self) -> Self;
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Float for $float {
            const CONSECUTIVE: &Offsets = &offsets(size_of::<$float>() as i32);

            #[inline(always)]
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                self.mul_add(factor, addend)
            }
        }
    )*};
}

floats!(f32, f64);

/// A run of factors is at `origin`, plus its product's place, plus the table's entry for its first lane.
#[derive(Clone, Copy)]
struct Source {
    origin: *const u8,
    table: *const i32,
    /// Which of a product's two places is this factor's.
    side: usize,
    /// Whether a run's lanes share one value.
    is_repeated: bool,
    has_long_runs: bool,
}

/// `None` unless every run of every active chunk can be read whole.
#[inline(always)]
unsafe fn source<F: Float>(machine: &Machine, step: &ProductsStep, side: usize) -> Option<Source> {
    let (origin, table, layout) = match step.factors[side] {
        Factors::Registers { are_uniform: true } => {
            (machine.file, SAME.as_ptr(), Layout::LongRepeats)
        }
        Factors::Registers { .. } => (machine.file, F::CONSECUTIVE.as_ptr(), Layout::LongRuns),
        // SAFETY: the load has an object, and a pattern that was worked out before this step.
        Factors::Loads(ref load, further) => unsafe {
            let window = whole_window(machine, load, Access::of::<F>(false), further)?;
            let layout = window.pattern().layout;
            if matches!(layout, Layout::Line | Layout::LongRuns | Layout::Runs) {
                prefetch::next_tile(machine, load, &window, layout);
            }
            match layout {
                Layout::Line => (window.origin, F::CONSECUTIVE.as_ptr(), Layout::LongRuns),
                _ => (window.origin, window.table.cast(), layout),
            }
        },
    };
    let is_repeated = matches!(layout, Layout::LongRepeats | Layout::Repeats);
    let has_long_runs = matches!(layout, Layout::LongRepeats | Layout::LongRuns);
    (is_repeated || has_long_runs || layout == Layout::Runs).then_some(Source {
        origin,
        table,
        side,
        is_repeated,
        has_long_runs,
    })
}

#[inline(always)]
unsafe fn add_products<F: Float>(machine: &mut Machine, step: &ProductsStep) -> bool {
    // SAFETY: `source` checks all that is read.
    unsafe {
        let Some(a) = source::<F>(machine, step, 0) else { return false };
        let Some(b) = source::<F>(machine, step, 1) else { return false };
        if a.has_long_runs && b.has_long_runs && size_of::<F>() == 4 {
            in_runs_of::<F, LONG_RUN>(machine, step, a, b)
        } else {
            in_runs_of::<F, RUN>(machine, step, a, b)
        }
    }
    true
}

#[inline(always)]
unsafe fn in_runs_of<F: Float, const LENGTH: usize>(
    machine: &Machine,
    step: &ProductsStep,
    a: Source,
    b: Source,
) {
    // SAFETY: both sources were checked, and have runs of this length.
    unsafe {
        match (a.is_repeated, b.is_repeated) {
            (false, false) => sum_runs::<F, LENGTH, false, false>(machine, step, a, b),
            (true, false) => sum_runs::<F, LENGTH, true, false>(machine, step, a, b),
            (false, true) => sum_runs::<F, LENGTH, true, false>(machine, step, b, a),
            (true, true) => sum_runs::<F, LENGTH, true, true>(machine, step, a, b),
        }
    }
}

#[inline(always)]
unsafe fn sum_runs<F: Float, const LENGTH: usize, const A_REPEATS: bool, const B_REPEATS: bool>(
    machine: &Machine,
    step: &ProductsStep,
    a: Source,
    b: Source,
) {
    let (addend, out) = (machine.pointer::<F>(step.addend), machine.pointer::<F>(step.out.offset));
    let mut chunks = Bits(machine.mask.chunks);
    // SAFETY: the sources hold every run of the active chunks, and so do the two registers. All runs are
    // read before any is written, so `out` may be one of the inputs, and a chunk may be here twice.
    unsafe {
        // A loop that was not unrolled has one product, and is better off without the set-up below.
        if let [places] = step.places[..] {
            for chunk in chunks {
                for first in (0..CHUNK / LENGTH).map(|run| chunk * CHUNK + run * LENGTH) {
                    let mut sum = addend.add(first).cast::<[F; LENGTH]>().read();
                    let factors = [places[a.side], places[b.side]];
                    add_product::<F, LENGTH, A_REPEATS, B_REPEATS>(
                        &mut sum,
                        [a.start(first), b.start(first)],
                        factors,
                    );
                    out.add(first).cast::<[F; LENGTH]>().write(sum);
                }
            }
            return;
        }
        while let Some(chunk) = chunks.next() {
            let other =
                if AT_ONCE * LENGTH > CHUNK { chunks.next().unwrap_or(chunk) } else { chunk };
            let (mut firsts, mut starts) = ([0; AT_ONCE], [[a.origin; 2]; AT_ONCE]);
            let mut sums = [[F::default(); LENGTH]; AT_ONCE];
            for run in 0..AT_ONCE {
                let lane = run * LENGTH;
                firsts[run] = [chunk, other][lane / CHUNK] * CHUNK + lane % CHUNK;
                starts[run] = [a.start(firsts[run]), b.start(firsts[run])];
                sums[run] = addend.add(firsts[run]).cast::<[F; LENGTH]>().read();
            }
            for places in &step.places {
                for run in 0..AT_ONCE {
                    let factors = [places[a.side], places[b.side]];
                    add_product::<F, LENGTH, A_REPEATS, B_REPEATS>(
                        &mut sums[run],
                        starts[run],
                        factors,
                    );
                }
            }
            for run in 0..AT_ONCE {
                out.add(firsts[run]).cast::<[F; LENGTH]>().write(sums[run]);
            }
        }
    }
}

impl Source {
    #[inline(always)]
    unsafe fn start(self, first: usize) -> *const u8 {
        // SAFETY: the caller vouches that the lane's chunk is active.
        self.origin.wrapping_offset(unsafe { self.table.add(first).read() } as isize)
    }
}

#[inline(always)]
unsafe fn add_product<
    F: Float,
    const LENGTH: usize,
    const A_REPEATS: bool,
    const B_REPEATS: bool,
>(
    sum: &mut [F; LENGTH],
    starts: [*const u8; 2],
    places: [u32; 2],
) {
    // SAFETY: the caller checked both runs.
    let (a, b) = unsafe {
        (
            read::<F, LENGTH, A_REPEATS>(starts[0], places[0]),
            read::<F, LENGTH, B_REPEATS>(starts[1], places[1]),
        )
    };
    for lane in 0..LENGTH {
        sum[lane] = a[lane].mul_add(b[lane], sum[lane]);
    }
}

#[inline(always)]
unsafe fn read<F: Float, const LENGTH: usize, const REPEATS: bool>(
    start: *const u8,
    place: u32,
) -> [F; LENGTH] {
    let from = start.wrapping_add(place as usize);
    // SAFETY: the caller checked this run.
    unsafe {
        match REPEATS {
            true => [from.cast::<F>().read_unaligned(); LENGTH],
            false => from.cast::<[F; LENGTH]>().read_unaligned(),
        }
    }
}
