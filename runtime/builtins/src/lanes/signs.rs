//! Packs a register of booleans into one bit for each lane, which is what a branch takes.

use super::{Bits, CHUNK, LaneFn, Level, Operands, Simd};

/// The output has a `u32` for each chunk.
pub fn signs_fn(simd: Simd) -> LaneFn {
    for_simd!(simd, fn[][](file: *mut u8, operands: &Operands, chunks: u32)
        = pack_chunks(LEVEL, file, operands, chunks))
}

#[inline(always)]
unsafe fn pack_chunks(level: Level, file: *mut u8, operands: &Operands, chunks: u32) {
    // SAFETY: both are registers of the file that hold the chunks, as `LaneFn` requires.
    unsafe {
        let tests = file.add(operands.inputs[0] as usize).cast::<[i32; CHUNK]>();
        let words = file.add(operands.out as usize).cast::<u32>();
        for chunk in Bits(chunks) {
            words.add(chunk).write(signs(level, tests.add(chunk).read()));
        }
    }
}

/// The top bit of each lane.
///
/// # Safety
/// The CPU has `level`.
#[inline(always)]
pub unsafe fn signs(level: Level, lanes: [i32; CHUNK]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the caller vouches for the level, and any bits are a valid vector.
    unsafe {
        use std::arch::x86_64::*;
        use std::mem::transmute;
        if level == Level::Avx512 {
            let [low, high] = transmute::<[i32; CHUNK], [__m512i; 2]>(lanes);
            return u32::from(_mm512_movepi32_mask(low))
                | u32::from(_mm512_movepi32_mask(high)) << 16;
        }
        if level == Level::Avx2 {
            // Packing keeps each sign, and leaves the runs of four lanes in this order.
            let [a, b, c, d] = transmute::<[i32; CHUNK], [__m256i; 4]>(lanes);
            let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
            let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
            return _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, order)) as u32;
        }
    }
    let _ = level;
    lanes.iter().rev().fold(0, |bits, &lane| bits << 1 | lane as u32 >> 31)
}
