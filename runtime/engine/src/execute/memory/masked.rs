//! Moves a chunk's active lanes with the masked instructions of AVX-512.
//!
//! A function that returns `false` has done nothing, because moving lanes one by one is quicker.

#![cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, unused_imports))]

use super::runs::{MAX_STRIDE, strided_run};
use super::window::Window;
use crate::execute::primitives::elements::Element;
use cacl_builtins::lanes::vector::{LONG_RUN, RUN};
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
    // A narrow element is read as part of a word.
    if size_of::<T::Lane>() < 4 || !window.can_overread(4u64.saturating_sub(size_of::<T>() as u64))
    {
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
    if size_of::<T>() < 4 {
        return false;
    }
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
                _ => {
                    let offsets = _mm256_loadu_epi32(offsets);
                    _mm512_mask_i32scatter_epi64::<1>(origin.cast(), active as u8, offsets, lanes)
                }
            }
        }
    }
    true
}

/// Stores the lanes of a consecutive run whose bits are set.
///
/// # Safety
/// The CPU has `level`, and each of those lanes' places at `to` is valid.
#[inline(always)]
pub unsafe fn store<T: Element, const LENGTH: usize>(
    level: Level,
    lanes: [T::Lane; LENGTH],
    bits: u32,
    to: *mut u8,
) -> bool {
    #[cfg(target_arch = "x86_64")]
    if level == Level::Avx512 {
        let mut elements = [T::narrow(Default::default()); CHUNK];
        for lane in 0..LENGTH {
            elements[lane] = T::narrow(lanes[lane]);
        }
        for first in (0..LENGTH).step_by(64 / size_of::<T>()) {
            let (to, active) = (to.wrapping_add(first * size_of::<T>()), bits >> first);
            // SAFETY: as the caller promises. An inactive lane's place is not touched.
            unsafe {
                let from = elements.as_ptr().add(first);
                match size_of::<T>() {
                    1 => _mm256_mask_storeu_epi8(to.cast(), active, _mm256_loadu_epi8(from.cast())),
                    2 => {
                        _mm512_mask_storeu_epi16(to.cast(), active, _mm512_loadu_epi16(from.cast()))
                    }
                    4 => _mm512_mask_storeu_epi32(
                        to.cast(),
                        active as u16,
                        _mm512_loadu_epi32(from.cast()),
                    ),
                    _ => _mm512_mask_storeu_epi64(
                        to.cast(),
                        active as u8,
                        _mm512_loadu_epi64(from.cast()),
                    ),
                }
            }
        }
        return true;
    }
    false
}

/// For each size of element and each stride: the 16-bit word of 16 lanes that goes to each word of a cache
/// line's worth of memory, and the bytes that are written.
#[cfg(target_arch = "x86_64")]
static SPREADS: [[([u16; 32], u64); MAX_STRIDE + 1]; 3] = {
    let mut spreads = [[([0; 32], 0); MAX_STRIDE + 1]; 3];
    let mut case = 0;
    while case < 3 * (MAX_STRIDE + 1) {
        let (log, stride) = (case / (MAX_STRIDE + 1), case % (MAX_STRIDE + 1));
        let (words, written) = &mut spreads[log][stride];
        let mut byte = 0;
        while byte < strided_run(stride) * stride {
            if byte % stride < 1 << log {
                words[byte / 2] = (byte / stride * 2 + byte % stride / 2) as u16;
                *written |= 1 << byte;
            }
            byte += 1;
        }
        case += 1;
    }
    spreads
};

/// Stores a full chunk in whose runs the lanes are `stride` bytes apart, such as one channel of an image.
///
/// # Safety
/// The CPU has AVX-512, the chunk is one of the window's `strided` ones, and `data` is a register of `T`.
#[inline(always)]
pub unsafe fn store_strided<T: Element>(
    window: &Window,
    chunk: usize,
    stride: u8,
    data: *const T::Lane,
) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as the caller promises. The bytes between the lanes are not touched.
    unsafe {
        let (words, written) =
            &SPREADS[size_of::<T>().min(4).ilog2() as usize][usize::from(stride)];
        let words = _mm512_loadu_si512(words.as_ptr().cast());
        for first in [chunk * CHUNK, chunk * CHUNK + LONG_RUN] {
            let from = data.add(first);
            let mut lanes = match size_of::<T::Lane>() {
                1 => _mm512_cvtepu8_epi32(_mm_loadu_si128(from.cast())),
                2 => _mm512_cvtepu16_epi32(_mm256_loadu_si256(from.cast())),
                _ => _mm512_loadu_si512(from.cast()),
            };
            if size_of::<T>() == 1 {
                // A byte may land in either half of a word.
                lanes = _mm512_shuffle_epi8(lanes, _mm512_set4_epi32(0x0c0c, 0x0808, 0x0404, 0));
            }
            _mm512_mask_storeu_epi8(
                window.entry(first).cast(),
                *written,
                _mm512_permutexvar_epi16(words, lanes),
            );
            if strided_run(stride.into()) == RUN {
                let later = _mm512_add_epi16(words, _mm512_set1_epi16(2 * RUN as i16));
                _mm512_mask_storeu_epi8(
                    window.entry(first + RUN).cast(),
                    *written,
                    _mm512_permutexvar_epi16(later, lanes),
                );
            }
        }
    }
}

/// Writes two runs of lanes. On AVX-512 that is one store, which the next step's load can be served from.
///
/// # Safety
/// The CPU has `level`, and `to` has room for the lanes.
#[inline(always)]
pub unsafe fn write_runs<L: Copy>(level: Level, to: *mut L, runs: [[L; RUN]; 2]) {
    // SAFETY: as the caller promises.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if level == Level::Avx512 && size_of::<L>() == 4 {
            let [low, high] = std::mem::transmute_copy::<_, [__m256i; 2]>(&runs);
            return to
                .cast::<__m512i>()
                .write(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high));
        }
        to.cast::<[[L; RUN]; 2]>().write(runs)
    }
}
