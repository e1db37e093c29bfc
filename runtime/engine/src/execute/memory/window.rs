//! Checks the bounds of a whole batch's access at once.

use super::pattern::{Extent, Pattern, active_extent, pattern_fn};
use super::runs::{Layout, NEARBY};
use crate::code::{
    Copies, Distance, MemoryStep, PATTERN_HEADER, PatternStep, Reg, Target, Transfer,
};
use crate::execute::state::{Machine, Region};
use cacl_builtins::lanes::{Bits, CHUNK};

pub type MemoryFn = unsafe fn(&mut Machine<'_>, &MemoryStep);
/// Returns `false`, and does nothing, if the bundle's accesses are better made one by one.
pub type BundleFn = unsafe fn(&mut Machine<'_>, &MemoryStep) -> bool;

/// Where the active lanes of an access lie, all within one region.
///
/// For a load it also vouches that each entry of its table in an active chunk can be read. Those of inactive
/// lanes may lie in the `MARGIN` around a thread's own objects.
#[derive(Clone, Copy)]
pub struct Window {
    /// What the pattern's offsets count from.
    pub origin: *mut u8,
    /// Of no use if the lanes are a line.
    pub table: *const [i32; CHUNK],
    pattern: *const Pattern,
    region: *const Region,
    pub extent: Extent,
    /// How many of the region's bytes follow the last one that is accessed.
    pub slack: u64,
}

/// What a step does at each address. A caller that knows it in advance gets a shorter check.
#[derive(Clone, Copy)]
pub struct Access {
    pub bytes: u64,
    pub writes: bool,
}

impl Access {
    #[inline(always)]
    pub fn of<T>(writes: bool) -> Self {
        Access { bytes: size_of::<T>() as u64, writes }
    }
}

impl Window {
    /// The bounds check. The extent is of the pattern in `register`, and starts at `offset` in the region.
    #[inline(always)]
    fn new(
        machine: &Machine,
        step: &MemoryStep,
        access: Access,
        (register, extent): (u32, Extent),
        (region, offset): (&Region, u64),
    ) -> Option<Self> {
        let sum = extent.lowest.wrapping_add(machine.read_uniform(step.indexing.addend));
        if step.indexing.wraps(sum, extent.indices) || (access.writes && region.is_write_protected)
        {
            return None;
        }
        let origin = offset.wrapping_sub(extent.start as u64).wrapping_mul(region.spread);
        let pattern = machine.pointer::<Pattern>(register).cast_const();
        Some(Window {
            slack: region.size.checked_sub(offset)?.checked_sub(extent.span + access.bytes)?,
            origin: region.start.wrapping_add(origin as usize),
            table: pattern.wrapping_byte_add(PATTERN_HEADER).cast(),
            pattern,
            region,
            extent,
        })
    }

    #[inline(always)]
    pub fn is_line(&self) -> bool {
        self.pattern().step.is_some()
    }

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
    /// end in a gap of two cache lines, except its tallies, which nothing loads from.
    #[inline(always)]
    pub fn can_overread(&self, bytes: u64) -> bool {
        !self.region().is_shared || self.slack >= bytes
    }

    #[inline(always)]
    pub fn holds(&self, from: *mut u8, bytes: usize) -> bool {
        from >= self.region().start && from.wrapping_add(bytes).addr() as u64 <= self.region().end()
    }

    /// # Safety
    /// The lane was active when the window was made.
    #[inline(always)]
    pub unsafe fn address(&self, lane: usize, bytes: usize) -> *mut u8 {
        if self.is_line() {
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
    let agrees = |chunk: usize| {
        // SAFETY: a varying origin is a register of 64 bits, which holds the batch's chunks.
        let origins = unsafe { &*machine.pointer::<[u64; CHUNK]>(origins.offset).add(chunk) };
        origins.iter().fold(0, |differences, origin| differences | origin ^ first) == 0
            || Bits(machine.mask.word(chunk))
                .all(|bit| origins[bit] == first || region.reaches(origins[bit]))
    };
    let all_agree = origins.is_uniform() || Bits(machine.mask.chunks).all(agrees);
    (all_agree && region.copies == Copies::One).then_some(region)
}

/// The address of an access whose index is uniform, and whether other threads can see it.
#[inline(always)]
pub fn uniform_address(machine: &Machine, step: &MemoryStep) -> Option<(*mut u8, bool)> {
    let offset = machine.offset_at(step, machine.read_uniform(step.index.offset));
    let (region, offset) = region_of(machine, step, offset)?;
    let is_inside = region.admits(offset, step.op.access.bytes.into(), step.writes);
    is_inside.then(|| (region.start.wrapping_add(offset as usize), region.is_shared))
}

/// `None` if some active lane may be out of bounds, or the step has no pattern.
///
/// # Safety
/// Its pattern was worked out for at least the active lanes.
#[inline(always)]
pub unsafe fn window(machine: &mut Machine, step: &MemoryStep) -> Option<Window> {
    // SAFETY: as the caller promises.
    unsafe {
        window_of(machine, step, step.pattern?, None)
            .or_else(|| window_of_active_lanes(machine, step))
    }
}

/// The step's pattern may have been made before a branch, and include lanes that are out of bounds but not
/// here, as in `if (id > 0) x = a[id - 1]`. Its table still serves, unless a load would then read too far.
#[inline(never)]
unsafe fn window_of_active_lanes(machine: &mut Machine, step: &MemoryStep) -> Option<Window> {
    // SAFETY: as for `window`.
    unsafe {
        if let Target::Origin(origins) = step.target {
            // A new pattern is no help to lanes that point into different objects.
            common_region(
                machine,
                origins,
                machine.offset_at(step, machine.read(step.index, machine.mask.first())),
            )?;
        }
        let pattern = pattern_of(machine, step);
        if pattern.layout != Layout::Scattered && pattern.step.is_none() && step.index.stride == 4 {
            let is_own = matches!(step.target, Target::Object(number)
                if machine.regions.all[number as usize].has_margin_for(pattern.extent.span, NEARBY as u64));
            // A load reads all lanes of an active chunk.
            let whole_chunks = !is_own && step.op.transfer == Transfer::Load;
            let extent = active_extent(machine, step, whole_chunks);
            if let Some(window) = window_of(machine, step, step.pattern?, Some(extent)) {
                return Some(window);
            }
        }
        let register = examine_active_lanes(machine, step);
        window_of(machine, step, register, None)
    }
}

/// Makes a pattern for just the active lanes, and gives its register.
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
        record: None,
    };
    // SAFETY: the spare is a pattern's register, and the index is varying.
    unsafe { pattern_fn(step.index, machine.job.simd)(machine, &own) };
    own.out
}

/// As `window`, but only by the pattern in this register, or by a part of its extent.
#[inline(always)]
unsafe fn window_of(
    machine: &Machine,
    step: &MemoryStep,
    register: u32,
    part: Option<Extent>,
) -> Option<Window> {
    // SAFETY: the register holds a pattern.
    let pattern = unsafe { &*machine.pointer::<Pattern>(register) };
    let extent = match pattern.step {
        Some(by) => Extent::of_line(pattern.origin, by, &machine.mask, step.indexing.scale),
        None => part.unwrap_or(pattern.extent),
    };
    let (region, offset) = region_of(machine, step, machine.offset_at(step, extent.lowest))?;
    let access = Access { bytes: step.op.access.bytes.into(), writes: step.writes };
    Window::new(machine, step, access, (register, extent), (region, offset))
}

/// # Safety
/// The step has a pattern.
#[inline(always)]
pub unsafe fn pattern_of<'m>(machine: &'m Machine, step: &MemoryStep) -> &'m Pattern {
    // SAFETY: as the caller promises.
    unsafe { &*machine.pointer(step.pattern.unwrap_unchecked()) }
}

/// The quick form of `window`, for all the lanes of the step's pattern. It also vouches for like accesses
/// up to `further` beyond this one.
///
/// # Safety
/// The step has a pattern, and its target is an object.
#[inline(always)]
pub unsafe fn whole_window(
    machine: &Machine,
    step: &MemoryStep,
    access: Access,
    further: Distance,
) -> Option<Window> {
    // SAFETY: as the caller promises. Each object has a region.
    let (register, extent, region) = unsafe {
        let Target::Object(number) = step.target else { std::hint::unreachable_unchecked() };
        let extent = pattern_of(machine, step).extent.widened(further);
        (
            step.pattern.unwrap_unchecked(),
            extent,
            machine.regions.all.get_unchecked(number as usize),
        )
    };
    let offset = machine.offset_at(step, extent.lowest).wrapping_add(region.shift);
    Window::new(machine, step, access, (register, extent), (region, offset))
}
