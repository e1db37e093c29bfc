//! The high halves of 32-bit products on AVX2, which division by a constant and many hashes need. Multiplying
//! the even and the odd lanes where they are saves the compiler's shuffles across the register.

#![cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, unused_imports))]

use super::Level;
use super::vector::RUN;

/// For `Operation::native`. `T` is `u32` or `i32`, and `C` is ignored.
///
/// # Safety
/// The CPU has the level, and the lanes are whole SIMD registers of it.
#[inline(always)]
pub unsafe fn high_products<T: Copy + Default + TryFrom<i8>, C, const N: usize>(
    level: Level,
    a: [T; N],
    b: [T; N],
    _: [C; N],
) -> Option<[T; N]> {
    #[cfg(target_arch = "x86_64")]
    if level == Level::Avx2 {
        use std::arch::x86_64::*;
        let (mut out, is_signed) = ([T::default(); N], T::try_from(-1).is_ok());
        for first in (0..N / RUN).map(|vector| vector * RUN) {
            // SAFETY: as the caller promises.
            unsafe {
                let a = _mm256_loadu_si256(a.as_ptr().add(first).cast());
                let b = _mm256_loadu_si256(b.as_ptr().add(first).cast());
                let (c, d) = (_mm256_srli_epi64::<32>(a), _mm256_srli_epi64::<32>(b));
                let (even, odd) = match is_signed {
                    true => (_mm256_mul_epi32(a, b), _mm256_mul_epi32(c, d)),
                    false => (_mm256_mul_epu32(a, b), _mm256_mul_epu32(c, d)),
                };
                let high = _mm256_blend_epi32::<0xaa>(_mm256_srli_epi64::<32>(even), odd);
                _mm256_storeu_si256(out.as_mut_ptr().add(first).cast(), high);
            }
        }
        return Some(out);
    }
    None
}
