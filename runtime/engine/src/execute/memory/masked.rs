//! Moves a chunk's active lanes with the masked instructions of AVX-512.
//!
//! Each function returns `false`, and does nothing, where moving lanes one by one is quicker.

#![cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]

use super::window::Window;
use crate::execute::primitives::elements::Element;
use cacl_builtins::lanes::{CHUNK, Level};
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

/// Intel's cores with AVX512-FP16 have quick gathers. Before those, the microcode fix for Downfall
/// makes them several times slower than scalar loads, and AMD's are no quicker than scalar loads.
#[inline(always)]
pub fn has_gathers(level: Level) -> bool {
    #[cfg(target_arch = "x86_64")]
    return level == Level::Avx512 && is_x86_feature_detected!("avx512fp16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// # Safety
/// The CPU has gathers, the window has a table, and `out` is a varying register of `T`.
#[inline(always)]
pub unsafe fn gather<T: Element>(
    window: &Window,
    chunk: usize,
    word: u32,
    out: *mut T::Lane,
) -> bool {
    // A narrow element is read as part of a word, and a thread's own regions end in a gap.
    if window.is_shared && window.slack + (size_of::<T>() as u64) < 4 {
        return false;
    }
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the window vouches for the address of each active lane.
    unsafe {
        let (table, out) = (window.table.add(chunk).cast::<i32>(), out.add(chunk * CHUNK));
        let (origin, zero) = (window.origin.cast_const(), _mm512_setzero_si512());
        for first in (0..CHUNK).step_by(64 / size_of::<T::Lane>()) {
            let (offsets, active) = (table.add(first), word >> first);
            let lanes = if size_of::<T>() == 8 {
                let offsets = _mm256_loadu_epi32(offsets);
                _mm512_mask_i32gather_epi64::<1>(zero, active as u8, offsets, origin.cast())
            } else {
                let offsets = _mm512_loadu_epi32(offsets);
                let words =
                    _mm512_mask_i32gather_epi32::<1>(zero, active as u16, offsets, origin.cast());
                let own = u32::MAX >> (32 - 8 * size_of::<T>().min(4));
                _mm512_and_si512(words, _mm512_set1_epi32(own as i32))
            };
            _mm512_storeu_si512(out.add(first).cast(), lanes);
        }
    }
    true
}

/// Of lanes with one address, the last wins.
///
/// # Safety
/// As for `gather`.
#[inline(always)]
pub unsafe fn scatter<T: Element>(
    window: &Window,
    chunk: usize,
    word: u32,
    data: *const T::Lane,
) -> bool {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the window vouches for the address of each active lane.
    unsafe {
        let (table, data) = (window.table.add(chunk).cast::<i32>(), data.add(chunk * CHUNK));
        for first in (0..CHUNK).step_by(64 / size_of::<T::Lane>()) {
            let (offsets, active) = (table.add(first), word >> first);
            let (origin, lanes) = (window.origin, _mm512_loadu_si512(data.add(first).cast()));
            match size_of::<T>() {
                4 => {
                    let offsets = _mm512_loadu_epi32(offsets);
                    _mm512_mask_i32scatter_epi32::<1>(origin.cast(), active as u16, offsets, lanes)
                }
                8 => {
                    let offsets = _mm256_loadu_epi32(offsets);
                    _mm512_mask_i32scatter_epi64::<1>(origin.cast(), active as u8, offsets, lanes)
                }
                _ => return false,
            }
        }
    }
    true
}

/// Stores the active lanes of a consecutive chunk.
///
/// # Safety
/// The CPU has `level`, `from` is a chunk of lanes, and each active lane's place at `to` is valid.
#[inline(always)]
pub unsafe fn store<T: Element>(
    level: Level,
    from: *const T::Lane,
    word: u32,
    to: *mut u8,
) -> bool {
    #[cfg(target_arch = "x86_64")]
    if level == Level::Avx512 {
        for first in (0..CHUNK).step_by(64 / size_of::<T::Lane>()) {
            let (to, active) = (to.wrapping_add(first * size_of::<T>()), word >> first);
            // SAFETY: as the caller promises. An inactive lane's place is not touched.
            unsafe {
                let lanes = _mm512_loadu_si512(from.add(first).cast());
                match size_of::<T>() {
                    1 => _mm512_mask_cvtepi32_storeu_epi8(to.cast(), active as u16, lanes),
                    2 => _mm512_mask_cvtepi32_storeu_epi16(to.cast(), active as u16, lanes),
                    4 => _mm512_mask_storeu_epi32(to.cast(), active as u16, lanes),
                    _ => _mm512_mask_storeu_epi64(to.cast(), active as u8, lanes),
                }
            }
        }
        return true;
    }
    false
}
