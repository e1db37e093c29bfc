//! Eight 32-bit lanes at a time, for the loops that compilers do not vectorise well by themselves.

/// A row of a small work-group, and one AVX register.
pub const RUN: usize = 8;

/// A value proves that the CPU has its instructions, which is why making one is `unsafe`.
pub trait Run: Copy {
    unsafe fn new(lanes: [i32; RUN]) -> Self;
    fn lanes(self) -> [i32; RUN];
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn equals(self, other: Self) -> Self;
    /// The first lane in all lanes.
    fn first(self) -> Self;
    fn is_zero(self) -> bool;
    fn signs(self) -> u32;
    /// The low and the high halves of `wide[i] - origin`.
    unsafe fn differences(wide: &[u64; RUN], origin: u64) -> (Self, Self);

    #[inline(always)]
    fn like(self, lanes: [i32; RUN]) -> Self {
        // SAFETY: `self` proves the CPU.
        unsafe { Self::new(lanes) }
    }

    #[inline(always)]
    fn splat(self, lane: i32) -> Self {
        self.like([lane; RUN])
    }

    /// All ones in the lanes whose bits are set in the low byte.
    #[inline(always)]
    fn expand(self, bits: u32) -> Self {
        let each = self.like([1, 2, 4, 8, 16, 32, 64, 128]);
        self.splat(bits as i32).and(each).equals(each)
    }
}

/// Calls a function with the `Run` for a SIMD level as its first type argument.
macro_rules! with_run {
    ($level:expr, $function:ident $(::<$($generic:ty),*>)? ($($argument:expr),*)) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            cacl_builtins::lanes::Level::Avx2 | cacl_builtins::lanes::Level::Avx512 => {
                $function::<std::arch::x86_64::__m256i, $($($generic),*)?>($($argument),*)
            }
            _ => $function::<[i32; $crate::execute::run::RUN], $($($generic),*)?>($($argument),*),
        }
    };
}

macro_rules! lane_by_lane {
    ($($name:ident: $lane:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            std::array::from_fn(|i| $lane(self[i], other[i]))
        }
    )*};
}

impl Run for [i32; RUN] {
    unsafe fn new(lanes: Self) -> Self {
        lanes
    }

    fn lanes(self) -> Self {
        self
    }

    lane_by_lane! {
        add: i32::wrapping_add;
        sub: i32::wrapping_sub;
        mul: i32::wrapping_mul;
        min: i32::min;
        max: i32::max;
        and: std::ops::BitAnd::bitand;
        or: std::ops::BitOr::bitor;
        xor: std::ops::BitXor::bitxor;
        equals: |a, b| -i32::from(a == b);
    }

    fn first(self) -> Self {
        [self[0]; RUN]
    }

    fn is_zero(self) -> bool {
        self == [0; RUN]
    }

    fn signs(self) -> u32 {
        self.iter().rev().fold(0, |bits, &lane| bits << 1 | lane as u32 >> 31)
    }

    unsafe fn differences(wide: &[u64; RUN], origin: u64) -> (Self, Self) {
        let wide = wide.map(|lane| lane.wrapping_sub(origin));
        (wide.map(|lane| lane as i32), wide.map(|lane| (lane >> 32) as i32))
    }
}

#[cfg(target_arch = "x86_64")]
mod avx {
    use super::{RUN, Run};
    use std::arch::x86_64::*;
    use std::mem::transmute;

    macro_rules! methods {
        ($($name:ident($($argument:ident),*) -> $out:ty = $body:expr;)*) => {$(
            #[inline(always)]
            fn $name(self $(, $argument: Self)*) -> $out {
                // SAFETY: `self` proves that the CPU has AVX2, and any bits are valid lanes.
                unsafe { $body(self $(, $argument)*) }
            }
        )*};
    }

    #[inline(always)]
    unsafe fn first(run: __m256i) -> __m256i {
        // SAFETY: the caller vouches for AVX2, as in the next two.
        unsafe { _mm256_broadcastd_epi32(_mm256_castsi256_si128(run)) }
    }

    #[inline(always)]
    unsafe fn is_zero(run: __m256i) -> bool {
        // SAFETY: as above.
        unsafe { _mm256_testz_si256(run, run) != 0 }
    }

    #[inline(always)]
    unsafe fn signs(run: __m256i) -> u32 {
        // SAFETY: as above.
        unsafe { _mm256_movemask_ps(_mm256_castsi256_ps(run)) as u32 }
    }

    impl Run for __m256i {
        #[inline(always)]
        unsafe fn new(lanes: [i32; RUN]) -> Self {
            // SAFETY: any bits are a valid register.
            unsafe { transmute(lanes) }
        }

        methods! {
            lanes() -> [i32; RUN] = transmute::<Self, [i32; RUN]>;
            add(other) -> Self = _mm256_add_epi32;
            sub(other) -> Self = _mm256_sub_epi32;
            mul(other) -> Self = _mm256_mullo_epi32;
            min(other) -> Self = _mm256_min_epi32;
            max(other) -> Self = _mm256_max_epi32;
            and(other) -> Self = _mm256_and_si256;
            or(other) -> Self = _mm256_or_si256;
            xor(other) -> Self = _mm256_xor_si256;
            equals(other) -> Self = _mm256_cmpeq_epi32;
            first() -> Self = first;
            is_zero() -> bool = is_zero;
            signs() -> u32 = signs;
        }

        #[inline(always)]
        unsafe fn differences(wide: &[u64; RUN], origin: u64) -> (Self, Self) {
            // SAFETY: the caller vouches for AVX2, and the array is two registers long.
            unsafe {
                let origin = _mm256_set1_epi64x(origin as i64);
                let a = _mm256_castsi256_ps(_mm256_sub_epi64(
                    _mm256_loadu_si256(wide.as_ptr().cast()),
                    origin,
                ));
                let b = _mm256_castsi256_ps(_mm256_sub_epi64(
                    _mm256_loadu_si256(wide[4..].as_ptr().cast()),
                    origin,
                ));
                let low = _mm256_castps_si256(_mm256_shuffle_ps::<0x88>(a, b));
                let high = _mm256_castps_si256(_mm256_shuffle_ps::<0xdd>(a, b));
                (_mm256_permute4x64_epi64::<0xd8>(low), _mm256_permute4x64_epi64::<0xd8>(high))
            }
        }
    }
}
