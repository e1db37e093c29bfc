//! The two ways in which a half sits in a register. Operations see a float in both cases, and F16C
//! converts whole SIMD registers on the way in and out.

use super::{Lane, Level, Width};
use crate::math::convert::{Rounding, float_to_half, half_to_float};

/// A half as it is in memory, in the low 16 bits.
#[derive(Clone, Copy, Default)]
pub struct HalfBits(pub f32);

/// A float that is rounded to the nearest half when it is written.
#[derive(Clone, Copy, Default)]
pub struct HalfValue(pub f32);

/// Both conversions make a signalling NaN quiet, as F16C does.
#[inline(always)]
fn widen(half: u32) -> u32 {
    let float = half_to_float(half);
    float.to_bits() | u32::from(float.is_nan()) << 22
}

#[inline(always)]
fn narrow(float: u32) -> u32 {
    float_to_half(f32::from_bits(float), Rounding::Even)
}

/// Narrows floats to halves if `NARROWS`, and then widens halves to floats if `WIDENS`.
#[inline(always)]
unsafe fn convert<const N: usize, const NARROWS: bool, const WIDENS: bool>(
    level: Level,
    mut lanes: [u32; N],
) -> [u32; N] {
    match level {
        // SAFETY: the caller vouches for the level, which includes F16C.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 | Level::Avx512 => unsafe { f16c::<NARROWS, WIDENS>(level, &mut lanes) },
        _ => {
            for lane in &mut lanes {
                let half = if NARROWS { narrow(*lane) } else { *lane };
                *lane = if WIDENS { widen(half) } else { half };
            }
        }
    }
    lanes
}

/// The lanes are whole SIMD registers of the level.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn f16c<const NARROWS: bool, const WIDENS: bool>(level: Level, lanes: &mut [u32]) {
    use std::arch::x86_64::*;
    use std::mem::transmute;
    // SAFETY: the caller vouches for the level, and any bits are a valid vector.
    unsafe {
        if level == Level::Avx512 {
            for vector in lanes.as_chunks_mut::<16>().0 {
                let given = transmute::<[u32; 16], __m512i>(*vector);
                let halves = match NARROWS {
                    true => {
                        _mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm512_castsi512_ps(given))
                    }
                    false => _mm512_cvtepi32_epi16(given),
                };
                *vector = transmute::<__m512i, [u32; 16]>(match WIDENS {
                    true => _mm512_castps_si512(_mm512_cvtph_ps(halves)),
                    false => _mm512_cvtepu16_epi32(halves),
                });
            }
            return;
        }
        for vector in lanes.as_chunks_mut::<8>().0 {
            let given = transmute::<[u32; 8], __m256i>(*vector);
            let halves = if NARROWS {
                _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm256_castsi256_ps(given))
            } else {
                let low = _mm256_and_si256(given, _mm256_set1_epi32(0xffff));
                _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256::<1>(low))
            };
            *vector = transmute::<__m256i, [u32; 8]>(match WIDENS {
                true => _mm256_castps_si256(_mm256_cvtph_ps(halves)),
                false => _mm256_cvtepu16_epi32(halves),
            });
        }
    }
}

/// `a * b + c` rounded to odd, which then rounds to the same half as the exact result. Only AVX-512 can
/// choose the direction of rounding in each instruction.
///
/// # Safety
/// The CPU has the level, and the lanes are whole SIMD registers of it.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub unsafe fn fma_to_odd<const N: usize>(
    level: Level,
    a: [f32; N],
    b: [f32; N],
    c: [f32; N],
) -> Option<[u32; N]> {
    #[cfg(target_arch = "x86_64")]
    if level == Level::Avx512 {
        use std::arch::x86_64::*;
        const DOWN: i32 = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
        const UP: i32 = _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC;
        let mut out = [0; N];
        for vector in 0..N / 16 {
            // SAFETY: as the caller promises.
            unsafe {
                let a = _mm512_loadu_ps(a.as_ptr().add(16 * vector));
                let b = _mm512_loadu_ps(b.as_ptr().add(16 * vector));
                let c = _mm512_loadu_ps(c.as_ptr().add(16 * vector));
                let down = _mm512_castps_si512(_mm512_fmadd_round_ps::<DOWN>(a, b, c));
                let up = _mm512_castps_si512(_mm512_fmadd_round_ps::<UP>(a, b, c));
                // An exact zero has the right sign in `up`.
                let is_odd = _mm512_test_epi32_mask(down, _mm512_set1_epi32(1));
                let odd = _mm512_mask_mov_epi32(up, is_odd, down);
                _mm512_storeu_si512(out.as_mut_ptr().add(16 * vector).cast(), odd);
            }
        }
        return Some(out);
    }
    None
}

macro_rules! as_float {
    () => {
        type Stored = u32;
        const WIDTH: Width = Width::W32;

        #[inline(always)]
        fn load(stored: u32) -> Self {
            Self(f32::from_bits(stored))
        }

        #[inline(always)]
        fn store(self) -> u32 {
            self.0.to_bits()
        }
    };
}

impl Lane for HalfBits {
    as_float!();

    #[inline(always)]
    fn from_word(word: u64) -> Self {
        Self::load(widen(word as u32))
    }

    #[inline(always)]
    fn to_word(self) -> u64 {
        narrow(self.store()).into()
    }

    #[inline(always)]
    unsafe fn unpack<const N: usize>(level: Level, lanes: [u32; N]) -> [u32; N] {
        // SAFETY: the caller vouches for the level.
        unsafe { convert::<N, false, true>(level, lanes) }
    }

    #[inline(always)]
    unsafe fn pack<const N: usize>(level: Level, lanes: [u32; N]) -> [u32; N] {
        // SAFETY: the caller vouches for the level.
        unsafe { convert::<N, true, false>(level, lanes) }
    }
}

impl Lane for HalfValue {
    as_float!();

    #[inline(always)]
    fn from_word(word: u64) -> Self {
        Self::load(word as u32)
    }

    #[inline(always)]
    fn to_word(self) -> u64 {
        widen(narrow(self.store())).into()
    }

    #[inline(always)]
    unsafe fn pack<const N: usize>(level: Level, lanes: [u32; N]) -> [u32; N] {
        // SAFETY: the caller vouches for the level.
        unsafe { convert::<N, true, true>(level, lanes) }
    }
}
