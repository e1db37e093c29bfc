//! Bounds checks: of a whole batch at once where its pattern allows, and otherwise lane by lane.

use super::code::{MemoryFn, MemoryStep, PatternStep};
use super::machine::Machine;
use super::pattern::{PATTERN_HEADER, Pattern, Shape, pattern_fn};
use super::regions::Region;
use super::{atomics, quads, read_ahead, transfers};
use crate::ir::{QUAD, Transfer};
use crate::lower::Copies;
use crate::variant::Variant;
use cacl_builtins::lanes::{CHUNK, Simd};

pub fn memory_fn(step: &MemoryStep, variant: &Variant, simd: Simd) -> MemoryFn {
    let has_pattern = step.pattern.is_some();
    match step.op.transfer {
        _ if variant.is_watched => crate::detect::watched_access,
        _ if !variant.is_optimised => lane_by_lane,
        Transfer::Atomic(..) => atomics::atomic_fn(step),
        Transfer::Load if has_pattern && step.outputs == [None; 4] => check_only,
        Transfer::Load | Transfer::Store if has_pattern && step.op.access.bytes == QUAD => {
            quads::quad_fn(step, simd)
        }
        Transfer::Load if step.ahead.is_some() => read_ahead::read_ahead_fn(simd),
        Transfer::Load | Transfer::Store => transfers::transfer_fn(step, simd),
    }
}

/// Where the active lanes of an access lie, all within one region.
#[derive(Clone, Copy)]
pub struct Window {
    /// What the pattern's offsets count from.
    pub origin: *mut u8,
    /// Null if the lanes are consecutive.
    pub table: *const [i32; CHUNK],
    pub consecutive: u32,
    pub unbroken: u32,
    pub repeated: u32,
    pub has_long_runs: bool,
    /// All of the region, any byte of which may be read.
    pub start: *mut u8,
    pub end: *mut u8,
    /// How many of the region's bytes follow the last one that is accessed.
    pub slack: u64,
    pub serial: u64,
    pub is_shared: bool,
}

impl Window {
    #[inline(always)]
    pub fn next_batch(&self, machine: &Machine, bytes: usize) -> usize {
        if self.is_shared { machine.job.code.lanes * bytes } else { 0 }
    }

    /// How far the next tile is likely to be: as far as this one is from the step's last.
    ///
    /// # Safety
    /// The step has a pattern.
    #[inline(always)]
    pub unsafe fn next_tile(&self, machine: &Machine, step: &MemoryStep) -> usize {
        let origin = self.origin.addr();
        // SAFETY: a step with a pattern has this word of the file to itself.
        origin.wrapping_sub(unsafe { machine.pointer::<usize>(step.last_origin).replace(origin) })
    }

    #[inline(always)]
    pub fn holds(&self, from: *mut u8, bytes: usize) -> bool {
        from >= self.start && from.wrapping_add(bytes) <= self.end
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

impl Machine<'_> {
    /// The step's offset at the given index, and how much the index can grow before it wraps.
    #[inline(always)]
    fn offset_at(&self, step: &MemoryStep, index: u64) -> (u64, u64) {
        let sum = index.wrapping_add(self.read_uniform(step.addend));
        let (sum, room) = match (step.is_index_wide, step.op.is_signed) {
            (true, _) => (sum, u64::MAX),
            (false, true) => (sum as i32 as u64, i32::MAX.abs_diff(sum as i32).into()),
            (false, false) => ((sum as u32).into(), (!(sum as u32)).into()),
        };
        (self.read_uniform(step.base).wrapping_add(sum.wrapping_mul(step.op.scale.into())), room)
    }

    #[inline(always)]
    fn region_of(&self, step: &MemoryStep, offset: u64) -> Option<(&Region, u64)> {
        match step.region {
            Some(number) => {
                let region = &self.regions.all[number as usize];
                Some((region, offset.wrapping_add(region.shift)))
            }
            None => {
                let region = &self.regions.all[self.regions.find(offset)?];
                (region.copies == Copies::One).then(|| (region, offset - region.start as u64))
            }
        }
    }

    /// The address of an access whose index is uniform, and whether other threads can see it.
    #[inline(always)]
    pub fn uniform_address(&self, step: &MemoryStep) -> Option<(*mut u8, bool)> {
        let (offset, _) = self.offset_at(step, self.read_uniform(step.index.offset));
        let (region, offset) = self.region_of(step, offset)?;
        let is_inside = region.holds(offset, step.op.access.bytes.into());
        is_inside.then(|| (region.start.wrapping_add(offset as usize), region.is_shared))
    }

    /// `None` if some active lane may be out of bounds.
    ///
    /// # Safety
    /// The step has a pattern, which was worked out for at least the active lanes.
    #[inline(always)]
    pub unsafe fn window(&mut self, step: &MemoryStep) -> Option<Window> {
        // SAFETY: as the caller promises.
        unsafe {
            let mut register = step.pattern?;
            loop {
                let window = self.window_of(step, register);
                if window.is_some() || register == self.job.code.spare_pattern {
                    return window;
                }
                register = self.examine_active_lanes(step);
            }
        }
    }

    /// The pattern may include lanes that a guard has since turned away.
    #[inline(never)]
    unsafe fn examine_active_lanes(&mut self, step: &MemoryStep) -> u32 {
        let copies =
            step.region.map_or(Copies::One, |number| self.regions.all[number as usize].copies);
        let own = PatternStep {
            out: self.job.code.spare_pattern,
            index: step.index,
            scale: step.op.scale,
            bytes: step.op.access.bytes,
            replicated: step.region.filter(|_| copies != Copies::One),
            consecutive_step: PatternStep::consecutive_step(
                step.op.access.bytes,
                step.op.scale,
                copies,
            ),
        };
        // SAFETY: the spare is a pattern's register, and the index is varying.
        unsafe { pattern_fn(step.index, self.job.simd)(self, &own) };
        own.out
    }

    #[inline(always)]
    pub unsafe fn window_of(&self, step: &MemoryStep, register: u32) -> Option<Window> {
        // SAFETY: the register holds a pattern.
        let pattern = unsafe { &*self.pointer::<Pattern>(register) };
        let (low, high, table) = match pattern.shape {
            Shape::Consecutive { step } => {
                let index = |lane: usize| lane as i64 * i64::from(step);
                (index(self.mask.first()), index(self.mask.last()), std::ptr::null())
            }
            Shape::Table { low, high } => (
                low.into(),
                high.into(),
                self.pointer::<[i32; CHUNK]>(register + PATTERN_HEADER as u32).cast_const(),
            ),
            Shape::Scattered => return None,
        };
        let (lowest, room) = self.offset_at(step, pattern.origin.wrapping_add_signed(low));
        let (region, lowest) = self.region_of(step, lowest)?;
        let (spread, scale) = ((high - low) as u64, i64::from(step.op.scale));
        let bytes = spread * scale as u64 + u64::from(step.op.access.bytes);
        if spread > room || !region.holds(lowest, bytes) {
            return None;
        }
        Some(Window {
            origin: region
                .start
                .wrapping_offset(((lowest as i64 - low * scale) * region.spread as i64) as isize),
            table,
            consecutive: pattern.consecutive,
            unbroken: pattern.unbroken,
            repeated: pattern.repeated,
            has_long_runs: pattern.has_long_runs,
            start: region.start,
            end: region.start.wrapping_add(region.extent as usize),
            slack: region.size - lowest - bytes,
            serial: pattern.serial,
            is_shared: region.is_shared,
        })
    }

    /// The region that one lane's access means, if any, and the offset into the lane's copy of it.
    #[inline(always)]
    pub fn locate(&self, step: &MemoryStep, lane: usize) -> (Option<usize>, u64) {
        let (offset, _) = self.offset_at(step, self.read(step.index, lane));
        match step.region {
            Some(number) => (
                Some(number as usize),
                offset.wrapping_add(self.regions.all[number as usize].shift),
            ),
            None => self.locate_address(offset, lane),
        }
    }

    pub fn locate_address(&self, address: u64, lane: usize) -> (Option<usize>, u64) {
        let number = self.regions.find(address);
        let start =
            number.map_or(0, |number| self.address(&self.regions.all[number], 0, lane) as u64);
        (number, address.wrapping_sub(start))
    }

    /// Moves one scalar of one lane's access.
    ///
    /// # Safety
    /// The address is in bounds for it.
    #[inline(always)]
    pub unsafe fn transfer(
        &mut self,
        step: &MemoryStep,
        lane: usize,
        part: usize,
        address: *mut u8,
        is_shared: bool,
    ) {
        let bytes = match step.op.access.bytes {
            QUAD => 4,
            bytes => usize::from(bytes),
        };
        // SAFETY: as the caller promises.
        unsafe {
            match step.op.transfer {
                Transfer::Load => {
                    self.write(step.outputs[part], lane, transfers::read(address, bytes))
                }
                Transfer::Store => {
                    transfers::write(address, bytes, self.read(step.data[part], lane))
                }
                Transfer::Atomic(..) => atomics::one_lane(
                    self,
                    step,
                    lane,
                    atomics::Target { address, bytes, is_shared },
                ),
            }
        }
    }

    #[inline(always)]
    pub fn address(&self, region: &Region, offset: u64, lane: usize) -> *mut u8 {
        let copy = u64::from(self.lanes.copies(region.copies)[lane]);
        region.start.wrapping_add((offset * region.spread + copy * region.stride) as usize)
    }
}

unsafe fn check_only(machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: `memory_fn` chose this for a step with a pattern.
    unsafe {
        if machine.window(step).is_none() {
            lane_by_lane(machine, step);
        }
    }
}

/// Does any access. Out of bounds, a read gives zero and a write is dropped.
///
/// # Safety
/// The launch's memory is valid.
#[inline(never)]
pub unsafe fn lane_by_lane(machine: &mut Machine, step: &MemoryStep) {
    let (count, bytes) = match step.op.access.bytes {
        QUAD => (4, 4),
        bytes => (1, u64::from(bytes)),
    };
    machine.active().each(|lane| {
        let (number, start) = machine.locate(step, lane);
        for part in 0..count {
            let offset = start.wrapping_add(4 * part as u64);
            match number.map(|number| &machine.regions.all[number]) {
                Some(region) if region.holds(offset, bytes) => {
                    let (address, is_shared) =
                        (machine.address(region, offset, lane), region.is_shared);
                    // SAFETY: the bytes lie within the region.
                    unsafe { machine.transfer(step, lane, part, address, is_shared) };
                }
                _ => {
                    machine.out_of_bounds(step, lane, number, start, 4 * part as u32);
                    // SAFETY: the caller vouches for the memory.
                    let inside = number.map_or(0, |number| unsafe {
                        transfer_parts_inside(machine, step, lane, number, offset)
                    });
                    machine.write(step.outputs[part], lane, inside);
                }
            }
        }
    });
}

/// Of a word that was merged from a vector's components, moves those that are in bounds, as if
/// they had not been merged. Returns what a load reads.
unsafe fn transfer_parts_inside(
    machine: &Machine,
    step: &MemoryStep,
    lane: usize,
    number: usize,
    offset: u64,
) -> u64 {
    let Some(bytes) = step.op.access.merged_from else { return 0 };
    let (region, mut word) = (&machine.regions.all[number], 0);
    for start in (0..u64::from(step.op.access.bytes)).step_by(bytes.into()) {
        let offset = offset.wrapping_add(start);
        if region.holds(offset, bytes.into()) {
            let address = machine.address(region, offset, lane);
            // SAFETY: the component lies within the region.
            unsafe {
                match step.op.transfer {
                    Transfer::Load => word |= transfers::read(address, bytes.into()) << (8 * start),
                    _ => transfers::write(
                        address,
                        bytes.into(),
                        machine.read(step.data[0], lane) >> (8 * start),
                    ),
                }
            }
        }
    }
    word
}
