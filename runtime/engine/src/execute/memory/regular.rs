//! The quick way for loads and stores whose chunks all lie alike, which most do.
//!
//! The pattern has worked out all that does not depend on the addend, so an access takes a few dozen
//! instructions besides its moves. Anything unusual is left to `loads` and `stores`.

use super::loads::load_run;
use super::pattern::Pattern;
use super::prefetch::{Trail, UNCACHED};
use super::runs::{NEARBY, Runs};
use super::stores::store_run;
use super::window::MemoryFn;
use super::{gathers, loads, masked, stores};
use crate::code::{MemoryStep, PATTERN_HEADER, Target};
use crate::execute::batch::mask::FULL;
use crate::execute::primitives::elements::{Element, prefetch};
use crate::execute::primitives::vector::{LONG_RUN, RUN, Vector};
use crate::execute::state::{Machine, Region};
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK, Level, Simd};

/// What all chunks of a pattern have in common. `runs::Runs` explains the words.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Irregular,
    /// All lanes are consecutive, and the first and the last chunk are whole.
    Line,
    LongRuns,
    Runs,
    LongRepeats,
    Repeats,
    Near,
    Halves,
}

impl Layout {
    #[inline(always)]
    pub fn of_table(runs: &Runs, chunks: u32) -> Layout {
        match (runs.consecutive == chunks, runs.repeated == chunks, runs.are_long) {
            (true, _, true) => Layout::LongRuns,
            (true, _, false) => Layout::Runs,
            (_, true, true) => Layout::LongRepeats,
            (_, true, false) => Layout::Repeats,
            _ if runs.near == chunks => Layout::Near,
            _ if runs.halves == chunks => Layout::Halves,
            _ => Layout::Irregular,
        }
    }
}

/// The range of a pattern's indices.
#[derive(Clone, Copy)]
pub struct Extent {
    lowest: u64,
    /// From the lowest index to the highest, and from the first byte to the end of the last access.
    indices: u64,
    bytes: u64,
    /// From the pattern's origin to the first byte, in one copy of the object.
    start: u64,
}

impl Extent {
    /// `low` and `high` count from `origin`.
    #[inline(always)]
    pub fn new(origin: u64, [low, high]: [i64; 2], scale: u32, bytes: u8) -> Self {
        let indices = (high - low) as u64;
        Extent {
            lowest: origin.wrapping_add_signed(low),
            indices,
            bytes: indices * u64::from(scale) + u64::from(bytes),
            start: (low * i64::from(scale)) as u64,
        }
    }
}

/// For a plain load or store that has a pattern, a known object and, if it loads, an output.
#[inline(always)]
pub fn regular_fn<T: Element>(step: &MemoryStep, simd: Simd) -> MemoryFn {
    if step.writes {
        return for_simd!(simd, fn[T: Element][T](machine: &mut Machine<'_>, step: &MemoryStep) = store::<T>(LEVEL, machine, step));
    }
    for_simd!(simd, fn[T: Element][T](machine: &mut Machine<'_>, step: &MemoryStep)
        = with_vector!(LEVEL, load::<T>(LEVEL, machine, step)))
}

/// An access that is in bounds for all lanes of its pattern.
struct Checked<'m> {
    pattern: &'m Pattern,
    table: *const i32,
    region: &'m Region,
    origin: *mut u8,
    /// How many of the region's bytes follow the last that is accessed.
    slack: u64,
}

impl Checked<'_> {
    #[inline(always)]
    unsafe fn new<'m>(machine: &'m Machine, step: &MemoryStep) -> Option<Checked<'m>> {
        // SAFETY: `regular_fn` was chosen for a step with a pattern and an object, which has a region.
        let (register, pattern, region) = unsafe {
            let Target::Object(number) = step.target else { std::hint::unreachable_unchecked() };
            let register = machine.pointer::<Pattern>(step.pattern.unwrap_unchecked());
            (register, &*register, machine.regions.all.get_unchecked(number as usize))
        };
        let extent = &pattern.extent;
        let (offset, room) = machine.offset_at(step, extent.lowest);
        let offset = offset.wrapping_add(region.shift);
        let slack = region.size.checked_sub(offset)?.checked_sub(extent.bytes)?;
        let origin = offset.wrapping_sub(extent.start).wrapping_mul(region.spread);
        let origin = region.start.wrapping_add(origin as usize);
        let table = register.wrapping_byte_add(PATTERN_HEADER).cast_const().cast();
        (extent.indices <= room).then_some(Checked { pattern, table, region, origin, slack })
    }

    /// # Safety
    /// The pattern has a table, and the lane's chunk is active.
    #[inline(always)]
    unsafe fn entry(&self, lane: usize) -> *mut u8 {
        // SAFETY: as the caller promises.
        self.origin.wrapping_offset(unsafe { self.table.add(lane).read() } as isize)
    }

    /// How far ahead to prefetch: to the next batch for a line, else by the step's last move. Zero for none.
    #[inline(always)]
    fn ahead<T>(&self, machine: &Machine, step: &MemoryStep) -> usize {
        if self.region.size < UNCACHED {
            return 0;
        }
        if self.pattern.layout == Layout::Line {
            return machine.job.registers.lanes * size_of::<T>();
        }
        let origin = self.origin.addr();
        // SAFETY: a step with a pattern has this part of the file to itself.
        let trail = unsafe { &mut *machine.pointer::<Trail>(step.trail) };
        origin.wrapping_sub(std::mem::replace(&mut trail.origin, origin))
    }
}

/// Runs the body for the first lane of each run of this length in the chunks.
macro_rules! each_run {
    ($first:ident in $chunks:expr, $length:expr => $body:block) => {
        for chunk in Bits($chunks) {
            for run in 0..CHUNK / $length {
                let $first = chunk * CHUNK + run * $length;
                $body
            }
        }
    };
}

#[inline(always)]
unsafe fn prefetch_runs<T>(at: &Checked, chunks: u32, ahead: usize) {
    match at.pattern.layout {
        _ if ahead == 0 => {}
        Layout::Line => each_run!(first in chunks, CHUNK => {
            prefetch(at.origin.wrapping_add(first * size_of::<T>() + ahead), CHUNK * size_of::<T>());
        }),
        Layout::LongRuns | Layout::Runs | Layout::Near => each_run!(first in chunks, RUN => {
            // SAFETY: these layouts have a table.
            prefetch(unsafe { at.entry(first) }.wrapping_add(ahead), 1);
        }),
        _ => {}
    }
}

#[inline(always)]
unsafe fn load<V: Vector, T: Element>(level: Level, machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the pattern covers the active lanes, each of its addresses was checked, and the caller
    // vouches for the level.
    unsafe {
        let general = loads::load_fn::<T>(Simd::assume(level));
        let Some(at) =
            Checked::new(machine, step).filter(|at| at.pattern.layout != Layout::Irregular)
        else {
            return general(machine, step);
        };
        let out = machine.pointer::<T::Lane>(step.outputs[0].unwrap_unchecked().offset);
        let chunks = machine.mask.chunks;
        let element = |lane: usize| at.entry(lane).cast::<T>().read_unaligned().widen();
        prefetch_runs::<T>(&at, chunks, at.ahead::<T>(machine, step));
        match at.pattern.layout {
            Layout::Line => each_run!(first in chunks, CHUNK => {
                load_run::<T, CHUNK>(at.origin.wrapping_add(first * size_of::<T>()), out.add(first));
            }),
            Layout::LongRuns => each_run!(first in chunks, LONG_RUN => {
                load_run::<T, LONG_RUN>(at.entry(first), out.add(first));
            }),
            Layout::Runs => each_run!(first in chunks, LONG_RUN => {
                let mut pair = [[T::Lane::default(); RUN]; 2];
                load_run::<T, RUN>(at.entry(first), pair[0].as_mut_ptr());
                load_run::<T, RUN>(at.entry(first + RUN), pair[1].as_mut_ptr());
                masked::write_runs(level, out.add(first), pair);
            }),
            Layout::LongRepeats => each_run!(first in chunks, LONG_RUN => {
                out.add(first).cast::<[T::Lane; LONG_RUN]>().write([element(first); LONG_RUN]);
            }),
            Layout::Repeats => each_run!(first in chunks, RUN => {
                out.add(first).cast::<[T::Lane; RUN]>().write([element(first); RUN]);
            }),
            Layout::Near if !at.region.is_shared || at.slack >= NEARBY as u64 => {
                let picks = at.table.add(machine.job.registers.lanes);
                for chunk in Bits(chunks) {
                    gathers::load_near::<V, T>(at.origin, [at.table, picks], chunk, out);
                }
            }
            Layout::Halves => {
                let (runs, mut half) = (&at.pattern.runs, [[T::Lane::default(); RUN]; 2]);
                let fresh = !(runs.echoes & chunks << 1);
                for chunk in Bits(chunks) {
                    let first = chunk * CHUNK;
                    if fresh >> chunk & 1 != 0 {
                        half = [gathers::load_run::<T>(at.origin, at.table.add(first)); 2];
                        if runs.quarters >> chunk & 1 == 0 {
                            half[1] = gathers::load_run::<T>(at.origin, at.table.add(first + RUN));
                        }
                    }
                    masked::write_runs(level, out.add(first), half);
                    masked::write_runs(level, out.add(first + LONG_RUN), half);
                }
            }
            Layout::Near | Layout::Irregular => general(machine, step),
        }
    }
}

#[inline(always)]
unsafe fn store<T: Element>(level: Level, machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: as for `load`. Only whole chunks are stored here.
    unsafe {
        let general = stores::store_fn::<T>(Simd::assume(level));
        let (chunks, mut common) = (machine.mask.chunks, FULL);
        for chunk in Bits(chunks) {
            common &= machine.mask.word(chunk);
        }
        let suits = |at: &Checked| {
            let has_runs =
                matches!(at.pattern.layout, Layout::Line | Layout::LongRuns | Layout::Runs);
            has_runs && common == FULL && !at.region.is_write_protected
        };
        let Some(at) = Checked::new(machine, step).filter(suits) else {
            return general(machine, step);
        };
        let data = machine.pointer::<T::Lane>(step.values[0].offset);
        prefetch_runs::<T>(&at, chunks, at.ahead::<T>(machine, step));
        match at.pattern.layout {
            Layout::Line => each_run!(first in chunks, CHUNK => {
                store_run::<T, CHUNK>(data.add(first), at.origin.wrapping_add(first * size_of::<T>()));
            }),
            Layout::LongRuns => each_run!(first in chunks, LONG_RUN => {
                store_run::<T, LONG_RUN>(data.add(first), at.entry(first));
            }),
            _ => each_run!(first in chunks, RUN => {
                store_run::<T, RUN>(data.add(first), at.entry(first));
            }),
        }
    }
}
