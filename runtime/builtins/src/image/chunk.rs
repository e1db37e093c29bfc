//! Loops over a chunk of lanes, in the forms that the compiler turns into SIMD.

use crate::lanes::CHUNK;

/// One 32-bit value for each lane of a chunk.
pub type Lanes<T = u32> = [T; CHUNK];

/// Sets every lane of `target` to `value`, as one SIMD loop: `stage!(target, |lane| value)`.
///
/// The hint keeps the result in memory. Without it the compiler splits the arrays into scalars
/// across the branches between stages, and fails to put the vectors together again.
macro_rules! stage {
    ($target:expr, |$lane:ident| $value:expr) => {{
        for $lane in 0..$crate::lanes::CHUNK {
            $target[$lane] = $value;
        }
        std::hint::black_box(&$target);
    }};
}
pub(super) use stage;

/// The range of all lanes, with its length hidden from the compiler. The compiler would otherwise
/// unroll a loop that combines lanes, and then fail to vectorise it.
#[inline(always)]
pub fn opaque_lanes() -> std::ops::Range<usize> {
    0..std::hint::black_box(CHUNK) & CHUNK
}

/// Packs lanes that are all ones or all zeros into a mask with one bit for each lane.
#[inline(always)]
pub fn mask(lanes: &Lanes) -> u32 {
    let mut mask = 0;
    for lane in opaque_lanes() {
        mask |= lanes[lane] & 1 << lane;
    }
    mask
}

/// Keeps lanes from straddling cache lines, where a SIMD store cannot be read back at once.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Aligned<T>(pub T);
