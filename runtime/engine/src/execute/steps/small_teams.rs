//! Shuffles, reductions and scans in SIMD registers, for teams of 32-bit lanes that tile a chunk.
//!
//! Values are combined in the same order at every SIMD level, so that floats round alike.

use crate::code::{Collective, Op};
use crate::execute::batch::mask::{FULL, Mask};
use crate::execute::primitives::vector::Vector;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK, Simd};

/// The registers hold each chunk of the mask. `source` is read only by a shuffle.
#[derive(Clone, Copy)]
pub struct SmallTeams<'a> {
    pub value: *const i32,
    pub source: *const i32,
    pub out: *mut i32,
    pub mask: &'a Mask,
    /// A power of two, up to `CHUNK`.
    pub size: usize,
    /// What an inactive lane counts as.
    pub neutral: i32,
}

impl SmallTeams<'_> {
    /// # Safety
    /// The registers are valid, and `out` is none of the others.
    pub unsafe fn run(&self, collective: Collective, simd: Simd) {
        let run = for_simd!(simd, fn[][](teams: &SmallTeams<'_>, collective: Collective)
            = with_vector!(LEVEL, run_with(*teams, collective)));
        // SAFETY: `simd` vouches for the instructions, and the caller for the registers.
        unsafe { run(self, collective) }
    }

    #[inline(always)]
    unsafe fn load<V: Vector>(&self, first: usize) -> V {
        // SAFETY: the callers pass lanes of the mask's chunks, and vouch for the CPU.
        let lanes = unsafe { V::load(self.value.add(first)) };
        let neutral = lanes.splat(self.neutral);
        match self.mask.word(first / CHUNK) {
            FULL => lanes,
            word => lanes.xor(neutral).keep(word >> (first % CHUNK)).xor(neutral),
        }
    }
}

#[inline(always)]
unsafe fn run_with<V: Vector>(teams: SmallTeams, collective: Collective) {
    let (Collective::Reduce(op) | Collective::InclusiveScan(op) | Collective::ExclusiveScan(op)) =
        collective
    else {
        // SAFETY: as the caller of `run` promises.
        return unsafe { shuffle::<V>(teams) };
    };
    with_operation!(@each op, wide, {
        let combine = |a: u32, b: u32| wide(a.into(), b.into()) as u32;
        // SAFETY: as above.
        unsafe {
            match collective {
                Collective::Reduce(_) => reduce::<V>(teams, combine),
                _ => scan::<V>(teams, combine),
            }
        }
    }, Add32 UMin32 UMax32 SMin32 SMax32 And32 Or32 FAdd32 FMin32 FMax32);
    if let Collective::ExclusiveScan(_) = collective {
        // SAFETY: as above.
        unsafe { shift_up(teams) };
    }
}

#[inline(always)]
unsafe fn shuffle<V: Vector>(teams: SmallTeams) {
    let vectors = teams.size.div_ceil(V::LANES);
    // SAFETY: all lanes are in the mask's chunks.
    unsafe {
        let counting = V::counting();
        let team_starts = counting.and(counting.splat(-(teams.size as i32)));
        let which_vector = counting.splat(-(teams.size.min(V::LANES) as i32));
        for chunk in Bits(teams.mask.chunks) {
            for offset in (0..CHUNK).step_by(V::LANES) {
                let first = chunk * CHUNK + offset;
                let indices = V::load(teams.source.add(first));
                let (wanted, within) = (indices.and(which_vector), indices.add(team_starts));
                // An index beyond the team matches no vector, and gives zero.
                let mut result = counting.splat(0);
                for start in (0..vectors).map(|vector| vector * V::LANES) {
                    let lanes = teams.load::<V>((first & !(teams.size - 1)) + start);
                    let is_wanted = wanted.equals(counting.splat(start as i32));
                    result = result.or(lanes.permute(within).and(is_wanted));
                }
                result.store(teams.out.add(first));
            }
        }
    }
}

/// Combines lanes that are half a team apart, then a quarter, and so on.
#[inline(always)]
unsafe fn reduce<V: Vector>(teams: SmallTeams, combine: impl Fn(u32, u32) -> u32 + Copy) {
    let span = teams.size.max(V::LANES);
    // SAFETY: all lanes are in the mask's chunks.
    unsafe {
        let counting = V::counting();
        for chunk in Bits(teams.mask.chunks) {
            let mut first = chunk * CHUNK;
            while first < (chunk + 1) * CHUNK {
                let mut total = teams.load::<V>(first);
                if span > V::LANES {
                    total = total.zip(teams.load(first + span / 2), combine);
                }
                if span > 2 * V::LANES {
                    let odd = teams.load::<V>(first + V::LANES);
                    total = total.zip(odd.zip(teams.load(first + 3 * V::LANES), combine), combine);
                }
                for distance in [8, 4, 2, 1] {
                    if distance < teams.size.min(V::LANES) as i32 {
                        let low = total.permute(counting.and(counting.splat(!distance)));
                        let high = total.permute(counting.or(counting.splat(distance)));
                        total = low.zip(high, combine);
                    }
                }
                for offset in (0..span).step_by(V::LANES) {
                    total.store(teams.out.add(first + offset));
                }
                first += span;
            }
        }
    }
}

/// Sklansky's scan: in blocks of 2 lanes, then 4 and so on, the upper half takes in the last value of
/// the lower.
#[inline(always)]
unsafe fn scan<V: Vector>(teams: SmallTeams, combine: impl Fn(u32, u32) -> u32 + Copy) {
    // SAFETY: all lanes are in the mask's chunks.
    unsafe {
        let counting = V::counting();
        for chunk in Bits(teams.mask.chunks) {
            let out = teams.out.add(chunk * CHUNK);
            for offset in (0..CHUNK).step_by(V::LANES) {
                let mut sums = teams.load::<V>(chunk * CHUNK + offset);
                for half in [1, 2, 4, 8] {
                    if half < teams.size.min(V::LANES) as i32 {
                        let block = counting.and(counting.splat(-2 * half));
                        let last = sums.permute(block.or(counting.splat(half - 1)));
                        let is_upper = counting.and(counting.splat(half)).equals(sums.splat(half));
                        sums = is_upper.select(last.zip(sums, combine), sums);
                    }
                }
                sums.store(out.add(offset));
            }
            for half in [V::LANES, 2 * V::LANES].into_iter().filter(|&half| half < teams.size) {
                for offset in (0..CHUNK).step_by(V::LANES).filter(|offset| offset & half != 0) {
                    let last = counting.splat(out.add((offset & !(half - 1)) - 1).read());
                    last.zip(V::load(out.add(offset)), combine).store(out.add(offset));
                }
            }
        }
    }
}

/// Makes an inclusive scan exclusive.
#[inline(always)]
unsafe fn shift_up(teams: SmallTeams) {
    for chunk in Bits(teams.mask.chunks) {
        // SAFETY: the register holds the chunk.
        let lanes = unsafe { &mut *teams.out.cast::<[i32; CHUNK]>().add(chunk) };
        lanes.copy_within(..CHUNK - 1, 1);
        lanes.iter_mut().step_by(teams.size).for_each(|first| *first = teams.neutral);
    }
}

/// The number that leaves the other operand as it is.
pub fn neutral(op: Op) -> u64 {
    use Op::*;
    let ones = op.output().ones();
    match op {
        Mul32 | Mul64 => 1,
        // All ones are also a NaN, which a float's minimum and maximum ignore.
        And32 | And64 | UMin32 | UMin64 | FMin32 | FMin64 | FMax32 | FMax64 => ones,
        SMin32 | SMin64 => ones / 2,
        // The same bit is a float's minus zero.
        SMax32 | SMax64 | FAdd32 | FAdd64 => ones / 2 + 1,
        FMul32 => 1f32.to_bits().into(),
        FMul64 => 1f64.to_bits(),
        _ => 0,
    }
}
