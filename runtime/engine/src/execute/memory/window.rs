//! Checks the bounds of a whole batch's access at once.

use super::pattern::{Pattern, Shape, pattern_fn};
use super::prefetch::{self, UNCACHED};
use crate::code::{Copies, MemoryStep, PATTERN_HEADER, PatternStep, Reg, Target, Transfer};
use crate::execute::state::{Machine, Region};
use cacl_builtins::lanes::CHUNK;

pub type MemoryFn = unsafe fn(&mut Machine<'_>, &MemoryStep);

/// Where the active lanes of an access lie, all within one region.
#[derive(Clone, Copy)]
pub struct Window {
    /// What the pattern's offsets count from.
    pub origin: *mut u8,
    /// Null if the lanes are consecutive.
    pub table: *const [i32; CHUNK],
    pattern: *const Pattern,
    region: *const Region,
    /// How many of the region's bytes follow the last one that is accessed.
    pub slack: u64,
}

impl Window {
    #[inline(always)]
    pub fn pattern(&self) -> &Pattern {
        // SAFETY: a window lasts for one step, in which neither registers nor regions move.
        unsafe { &*self.pattern }
    }

    #[inline(always)]
    pub fn region(&self) -> &Region {
        // SAFETY: as for `pattern`.
        unsafe { &*self.region }
    }

    /// Whether this many bytes can be read after the last that is accessed. A thread's own regions
    /// end in a gap of two cache lines.
    #[inline(always)]
    pub fn can_overread(&self, bytes: u64) -> bool {
        !self.region().is_shared || self.slack >= bytes
    }

    /// How far ahead to prefetch for the next batch, if lanes are consecutive.
    #[inline(always)]
    pub fn next_batch(&self, machine: &Machine, bytes: usize) -> usize {
        if self.region().is_shared { machine.job.registers.lanes * bytes } else { 0 }
    }

    /// Prefetches what the step will access next time, if it moves through a large buffer at an even pace.
    ///
    /// # Safety
    /// The window is the step's, and has a table.
    #[inline(always)]
    pub unsafe fn prefetch_next_tile(&self, machine: &Machine, step: &MemoryStep) {
        if self.region().size >= UNCACHED {
            // SAFETY: as the caller promises.
            unsafe { prefetch::next_tile(machine, step, *self) }
        }
    }

    #[inline(always)]
    pub fn holds(&self, from: *mut u8, bytes: usize) -> bool {
        from >= self.region().start && from.wrapping_add(bytes).addr() as u64 <= self.region().end()
    }

    /// # Safety
    /// The lane was active when the window was made.
    #[inline(always)]
    pub unsafe fn address(&self, lane: usize, bytes: usize) -> *mut u8 {
        if self.table.is_null() {
            return self.origin.wrapping_add(lane * bytes);
        }
        // SAFETY: there is a table, and the lane is active.
        unsafe { self.entry(lane) }
    }

    /// # Safety
    /// The window has a table, and the lane's chunk was active when it was made.
    #[inline(always)]
    pub unsafe fn entry(&self, lane: usize) -> *mut u8 {
        // SAFETY: the table has an entry for every lane of an active chunk.
        self.origin.wrapping_offset(unsafe { self.table.cast::<i32>().add(lane).read() } as isize)
    }
}

/// The region that all active lanes must stay within, and this offset from its start.
#[inline(always)]
fn region_of<'m>(
    machine: &'m Machine,
    step: &MemoryStep,
    offset: u64,
) -> Option<(&'m Region, u64)> {
    match step.target {
        Target::Object(number) => {
            let region = &machine.regions.all[number as usize];
            Some((region, offset.wrapping_add(region.shift)))
        }
        Target::Origin(origin) => {
            let region = common_region(machine, origin, offset)?;
            Some((region, offset.wrapping_sub(region.start as u64)))
        }
    }
}

/// The region that every active lane's origin means, if there is one and it has a single copy.
#[inline(never)]
fn common_region<'m>(machine: &'m Machine, origins: Reg, address: u64) -> Option<&'m Region> {
    let first = machine.read(origins, machine.mask.first());
    let region = &machine.regions.all[machine.regions.known_target(first, address)?];
    let mut all_agree = true;
    if !origins.is_uniform() {
        machine.mask.each(|lane| {
            let origin = machine.read(origins, lane);
            all_agree &= (origin == first) | region.reaches(origin);
        });
    }
    (all_agree && region.copies == Copies::One).then_some(region)
}

/// The address of an access whose index is uniform, and whether other threads can see it.
#[inline(always)]
pub fn uniform_address(machine: &Machine, step: &MemoryStep) -> Option<(*mut u8, bool)> {
    let (offset, _) = machine.offset_at(step, machine.read_uniform(step.index.offset));
    let (region, offset) = region_of(machine, step, offset)?;
    let is_inside = region.admits(offset, step.op.access.bytes.into(), step.writes);
    is_inside.then(|| (region.start.wrapping_add(offset as usize), region.is_shared))
}

/// `None` if some active lane may be out of bounds.
///
/// # Safety
/// The step has a pattern, which was worked out for at least the active lanes.
#[inline(always)]
pub unsafe fn window(machine: &mut Machine, step: &MemoryStep) -> Option<Window> {
    // SAFETY: as the caller promises.
    unsafe {
        let mut register = step.pattern?;
        loop {
            let window = window_of(machine, step, register);
            if window.is_some() || register == machine.job.registers.spare_pattern {
                return window;
            }
            register = examine_active_lanes(machine, step);
        }
    }
}

/// Makes a pattern for just the active lanes, and gives its register. The step's own may have been
/// made before a branch, and include lanes that are out of bounds but not here.
#[inline(never)]
unsafe fn examine_active_lanes(machine: &mut Machine, step: &MemoryStep) -> u32 {
    let (object, copies) = match step.target {
        Target::Object(number) => (Some(number), machine.regions.all[number as usize].copies),
        Target::Origin(_) => (None, Copies::One),
    };
    let own = PatternStep {
        out: machine.job.registers.spare_pattern,
        index: step.index,
        scale: step.op.scale,
        bytes: step.op.access.bytes,
        replicated: object.filter(|_| copies != Copies::One),
        consecutive_step: PatternStep::consecutive_step(
            step.op.access.bytes,
            step.op.scale,
            copies,
        ),
        is_loaded: step.op.transfer == Transfer::Load,
        is_stored: step.op.transfer == Transfer::Store,
    };
    // SAFETY: the spare is a pattern's register, and the index is varying.
    unsafe { pattern_fn(step.index, machine.job.simd)(machine, &own) };
    own.out
}

/// As `window`, but only by the pattern in this register.
#[inline(always)]
pub unsafe fn window_of(machine: &Machine, step: &MemoryStep, register: u32) -> Option<Window> {
    // SAFETY: the register holds a pattern.
    let pattern = unsafe { &*machine.pointer::<Pattern>(register) };
    let (low, high, table) = match pattern.shape {
        Shape::Consecutive { step } => {
            let index = |lane: usize| lane as i64 * i64::from(step);
            (index(machine.mask.first()), index(machine.mask.last()), std::ptr::null())
        }
        Shape::Table { low, high } => (
            low.into(),
            high.into(),
            machine.pointer::<[i32; CHUNK]>(register + PATTERN_HEADER as u32).cast_const(),
        ),
        Shape::Scattered => return None,
    };
    let (lowest, room) = machine.offset_at(step, pattern.origin.wrapping_add_signed(low));
    let (region, lowest) = region_of(machine, step, lowest)?;
    let (spread, scale) = ((high - low) as u64, i64::from(step.op.scale));
    let bytes = spread * scale as u64 + u64::from(step.op.access.bytes);
    // The later loads of a bundle have indices up to a few words further on, which must not wrap either.
    if spread + 4 * u64::from(step.op.bundle) > room || !region.admits(lowest, bytes, step.writes) {
        return None;
    }
    Some(Window {
        origin: region
            .start
            .wrapping_offset(((lowest as i64 - low * scale) * region.spread as i64) as isize),
        table,
        pattern,
        region,
        slack: region.size - lowest - bytes,
    })
}
