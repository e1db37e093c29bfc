//! Shuffles, reductions and scans in SIMD registers, for teams of 32-bit lanes that tile a chunk.
//!
//! Values are combined in the same order at every SIMD level, so that floats round alike.

use crate::code::{Collective, Op, Route};
use crate::execute::batch::mask::{FULL, Mask};
use cacl_builtins::lanes::vector::{RUN, Vector};
use cacl_builtins::lanes::{Bits, CHUNK, Simd};
use cacl_builtins::{for_simd, with_vector};

/// The registers hold each chunk of the mask. `source` is read only by a shuffle.
#[derive(Clone, Copy)]
pub struct SmallTeams<'a> {
    pub value: *const i32,
    pub source: *const i32,
    pub is_source_uniform: bool,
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

    /// A chunk of the value. If it has inactive lanes, that is a copy in which they are neutral.
    #[inline(always)]
    unsafe fn chunk<V: Vector>(&self, chunk: usize, copy: &mut [i32; CHUNK]) -> *const i32 {
        let (values, word) = (self.value.wrapping_add(chunk * CHUNK), self.mask.word(chunk));
        if word == FULL {
            return values;
        }
        for offset in (0..CHUNK / V::LANES).map(|vector| vector * V::LANES) {
            // SAFETY: the callers pass a chunk of the mask, and vouch for the CPU.
            unsafe {
                let lanes = V::load(values.add(offset));
                let neutral = lanes.splat(self.neutral);
                let kept = lanes.xor(neutral).keep(word >> offset).xor(neutral);
                kept.store(copy.as_mut_ptr().add(offset));
            }
        }
        copy.as_ptr()
    }
}

#[inline(always)]
unsafe fn run_with<V: Vector>(teams: SmallTeams, collective: Collective) {
    let op = match collective {
        Collective::Reduce(op) | Collective::InclusiveScan(op) | Collective::ExclusiveScan(op) => {
            op
        }
        // SAFETY: as the caller of `run` promises.
        Collective::Shuffle(route) => unsafe {
            return match teams.size / V::LANES {
                _ if teams.is_source_uniform => shuffle_alike::<V>(teams, route, *teams.source),
                0 | 1 => shuffle::<V, 1>(teams, route),
                2 => shuffle::<V, 2>(teams, route),
                _ => shuffle::<V, 4>(teams, route),
            };
        },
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

/// A team has `VECTORS` vectors, or else a vector has one or more teams.
#[inline(always)]
unsafe fn shuffle<V: Vector, const VECTORS: usize>(teams: SmallTeams, route: Route) {
    let (last, mut masked) = (teams.size as i32 - 1, [0; CHUNK]);
    // SAFETY: all lanes are in the mask's chunks.
    unsafe {
        let counting = V::counting();
        for chunk in Bits(teams.mask.chunks) {
            let values = teams.chunk::<V>(chunk, &mut masked);
            for offset in (0..CHUNK / V::LANES).map(|vector| vector * V::LANES) {
                let own = counting.add(counting.splat(offset as i32));
                let source = V::load(teams.source.add(chunk * CHUNK + offset));
                let from = own.splat(last).select(follow(route, own, source), own);
                let team = values.add(offset & !(VECTORS * V::LANES - 1));
                let mut result = V::load(team).permute(from);
                let wanted = from.and(own.splat(((VECTORS - 1) * V::LANES) as i32));
                for start in (1..VECTORS).map(|vector| vector * V::LANES) {
                    let is_wanted = wanted.equals(own.splat(start as i32));
                    result = is_wanted.select(V::load(team.add(start)).permute(from), result);
                }
                result.store(teams.out.add(chunk * CHUNK + offset));
            }
        }
    }
}

/// With one `source` for all lanes, each vector of the result is the same permutation of at most two
/// vectors of the value.
#[inline(always)]
unsafe fn shuffle_alike<V: Vector>(teams: SmallTeams, route: Route, source: i32) {
    let (last, mut masked) = (teams.size as i32 - 1, [0; CHUNK]);
    // SAFETY: all lanes are in the mask's chunks.
    unsafe {
        let own = V::counting();
        let from = own.splat(last).select(follow(route, own, own.splat(source)), own);
        // The vectors that hold what the first and the last lane of each one read.
        let mut starts = [[0; 2]; CHUNK / RUN];
        for (vector, ends) in starts.iter_mut().enumerate().take(CHUNK / V::LANES) {
            *ends = [0, V::LANES - 1].map(|lane| {
                let lane = vector * V::LANES + lane;
                let from = route.follow(lane as u32, source as u32) as usize & last as usize;
                (lane & !(teams.size - 1) | from) & !(V::LANES - 1)
            });
        }
        // Only `Ahead` takes from two: the first's lanes from some point on, and the rest of the last's.
        let point = own.splat(source & (V::LANES as i32 - 1));
        let (is_split, takes_first) = (starts[0][0] != starts[0][1], own.max(point).equals(own));
        for chunk in Bits(teams.mask.chunks) {
            let values = teams.chunk::<V>(chunk, &mut masked);
            for (vector, &[first, last]) in starts.iter().enumerate().take(CHUNK / V::LANES) {
                let mut lanes = V::load(values.add(first));
                if is_split {
                    lanes = takes_first.select(lanes, V::load(values.add(last)));
                }
                lanes.permute(from).store(teams.out.add(chunk * CHUNK + vector * V::LANES));
            }
        }
    }
}

/// As `Route::follow`, for a vector of lanes.
#[inline(always)]
fn follow<V: Vector>(route: Route, own: V, source: V) -> V {
    match route {
        Route::Index => source,
        Route::Xor => own.xor(source),
        Route::Ahead => own.add(source),
    }
}

/// Combines lanes that are half a team apart, then a quarter, and so on.
#[inline(always)]
unsafe fn reduce<V: Vector>(teams: SmallTeams, combine: impl Fn(u32, u32) -> u32 + Copy) {
    let (span, mut masked) = (teams.size.max(V::LANES), [0; CHUNK]);
    // SAFETY: all lanes are in the mask's chunks.
    unsafe {
        let counting = V::counting();
        for chunk in Bits(teams.mask.chunks) {
            let (values, mut first) = (teams.chunk::<V>(chunk, &mut masked), 0);
            while first < CHUNK {
                let (team, out) = (values.add(first), teams.out.add(chunk * CHUNK + first));
                let mut total = V::load(team);
                if span > V::LANES {
                    total = total.zip(V::load(team.add(span / 2)), combine);
                }
                if span > 2 * V::LANES {
                    let (second, fourth) = (team.add(V::LANES), team.add(3 * V::LANES));
                    total = total.zip(V::load(second).zip(V::load(fourth), combine), combine);
                }
                for distance in [8, 4, 2, 1] {
                    if distance < teams.size.min(V::LANES) as i32 {
                        let low = total.permute(counting.and(counting.splat(!distance)));
                        let high = total.permute(counting.or(counting.splat(distance)));
                        total = low.zip(high, combine);
                    }
                }
                for vector in 0..CHUNK / V::LANES {
                    if vector * V::LANES < span {
                        total.store(out.add(vector * V::LANES));
                    }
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
        let (counting, mut masked) = (V::counting(), [0; CHUNK]);
        for chunk in Bits(teams.mask.chunks) {
            let (values, out) =
                (teams.chunk::<V>(chunk, &mut masked), teams.out.add(chunk * CHUNK));
            for offset in (0..CHUNK).step_by(V::LANES) {
                let mut sums = V::load(values.add(offset));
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
