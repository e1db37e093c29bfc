//! Runs several operations in a row, and hands each result to the next in the CPU's own registers.
//!
//! A lane loop writes its result to memory, which takes longer than most operations do. A *chain*
//! instead works on a *strip* of lanes that fills eight SIMD registers. Each *link* applies its
//! operation to them and jumps to the next link. A result is written only if something else reads it.

use super::{Bits, CHUNK, Lane, LaneFn, Level, Operands, Operation, Simd, Width};

/// Links end in tail calls. Should a compiler make plain calls of them, this bounds the stack.
pub const MAX_LINKS: usize = 64;

/// The code of one link. Its real signature has the SIMD level's registers in it.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub struct LinkFn(pub(super) unsafe fn());

#[derive(Clone, Copy)]
pub struct Link {
    pub run: LinkFn,
    pub operands: Operands,
    /// The held input is not the last link's result, and has to be read.
    pub reads: bool,
    pub writes: bool,
}

/// Runs the links on each strip that is mostly active, and gives the chunks that are left.
pub(super) type StripsFn = unsafe fn(*mut u8, *const Link, u32) -> u32;

#[derive(Clone)]
pub struct Chain {
    strips: StripsFn,
    links: Vec<Link>,
    /// The same operations as lane loops, for the chunks that are left.
    loops: Vec<(LaneFn, Operands)>,
}

/// The level whose registers hold a strip. Strips of narrow lanes would be too long in AVX-512's.
pub(super) fn strip_level(simd: Simd, width: Width) -> Level {
    if width.bytes() < 4 { simd.level().min(Level::Avx2) } else { simd.level() }
}

/// The chunks in a strip of such lanes; `None` if this level has no chains.
pub fn strip_chunks(simd: Simd, width: Width) -> Option<usize> {
    let register = match strip_level(simd, width) {
        Level::Baseline => return None,
        Level::Avx2 => 32,
        Level::Avx512 => 64,
    };
    Some(8 * register / width.bytes() / CHUNK)
}

/// Whether the operation may be a link: all its values have one size.
const fn fits<O: Operation>() -> bool {
    let bytes = O::Out::WIDTH.bytes();
    O::IS_CHAINED
        && O::A::WIDTH.bytes() == bytes
        && (O::ARITY < 2 || O::B::WIDTH.bytes() == bytes)
        && (O::ARITY < 3 || O::C::WIDTH.bytes() == bytes)
}

/// Bit `i` of `uniform` says that input `i` is a uniform register. The held input is not one.
pub fn link<O: Operation>(simd: Simd, held: usize, uniform: u8) -> Option<LinkFn> {
    macro_rules! forms {
        ($($arity:literal: $(($held:literal, $uniform:literal))*;)*) => {
            match (held, uniform) {
                $($(($held, $uniform) if const { fits::<O>() && O::ARITY >= $arity } => {
                    platform::operation::<O, $held, $uniform>(simd)
                })*)*
                _ => None,
            }
        };
    }
    forms! {
        1: (0, 0);
        2: (0, 2) (1, 0) (1, 1);
        3: (0, 4) (0, 6) (1, 4) (1, 5) (2, 0) (2, 1) (2, 2) (2, 3);
    }
}

impl Chain {
    /// `links` and `loops` are the same operations on lanes of this width. With `signs`, the last
    /// result also goes to that register, as from `signs_fn`, whose loop is then the last.
    pub fn new(
        simd: Simd,
        width: Width,
        mut links: Vec<Link>,
        loops: Vec<(LaneFn, Operands)>,
        signs: Option<u32>,
    ) -> Option<Self> {
        let (strips, run) = platform::ends(simd, width, signs.is_some())?;
        let operands = Operands { out: signs.unwrap_or(0), inputs: [0; 3] };
        links.push(Link { run, operands, reads: false, writes: false });
        Some(Chain { strips, links, loops })
    }

    /// # Safety
    /// As for `LaneFn`, and the registers hold a whole number of strips.
    #[inline(always)]
    pub unsafe fn run(&self, file: *mut u8, chunks: u32) {
        // SAFETY: as the caller promises. The last link is one that returns.
        unsafe {
            let left = (self.strips)(file, self.links.as_ptr(), chunks);
            if left != 0 {
                self.loops.iter().for_each(|(run, operands)| run(file, operands, left));
            }
        }
    }
}

/// The first chunk of each strip of `size` chunks in which most are active, and the other chunks.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub(super) fn busy_strips(chunks: u32, size: u32) -> (Bits, u32) {
    let whole = (1u32 << size) - 1;
    let starts = u32::MAX / whole;
    // Counts the chunks of each strip in that strip's own bits.
    let counts: u32 = (0..size).map(|place| chunks >> place & starts).sum();
    let busy = match size {
        1 => chunks,
        _ => (counts + starts * (size / 2 - 1)) >> size.ilog2() & starts,
    };
    (Bits(busy), chunks & !(busy * whole))
}

#[cfg(target_arch = "x86_64")]
use super::links as platform;

#[cfg(not(target_arch = "x86_64"))]
#[allow(clippy::extra_unused_type_parameters)]
mod platform {
    use super::{LinkFn, Simd, StripsFn, Width};

    pub fn operation<O, const HELD: usize, const UNIFORM: u8>(_: Simd) -> Option<LinkFn> {
        None
    }

    pub fn ends(_: Simd, _: Width, _: bool) -> Option<(StripsFn, LinkFn)> {
        None
    }
}
