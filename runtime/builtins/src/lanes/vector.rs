//! One SIMD register of 32-bit lanes, for the loops that compilers do not vectorise well by
//! themselves.

/// A run is this many neighbouring lanes: those in a row of a small work-group, and in one AVX
/// register.
pub const RUN: usize = 8;
/// The same for the most common work-group, and for AVX-512.
pub const LONG_RUN: usize = 2 * RUN;

/// A value proves that the CPU has its instructions, which is why making one is `unsafe`.
pub trait Vector: Copy {
    /// A multiple of `RUN` that divides a chunk.
    const LANES: usize;
    /// Whether `permute_pair` is quicker than loading each lane.
    const HAS_PERMUTES: bool;

    /// # Safety
    /// The CPU has the instructions, and the lanes are readable.
    unsafe fn load(from: *const i32) -> Self;
    /// # Safety
    /// The lanes are writable.
    unsafe fn store(self, to: *mut i32);
    /// The low and the high halves of `wide[i] - origin`.
    ///
    /// # Safety
    /// As for `load`.
    unsafe fn differences(wide: *const u64, origin: u64) -> (Self, Self);

    fn splat(self, lane: i32) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// All ones in the lanes that are equal.
    fn equals(self, other: Self) -> Self;
    /// Each lane gets the one that the low bits of its index name.
    fn permute(self, indices: Self) -> Self;
    /// The same among the lanes of two vectors, of which `self` is the first.
    fn permute_pair(self, second: Self, indices: Self) -> Self;
    /// Shifts zeros in. Each count is below 32.
    fn shift_right(self, counts: Self) -> Self;
    fn shift_left(self, counts: Self) -> Self;
    /// Zeroes the lanes whose bits are clear.
    fn keep(self, bits: u32) -> Self;
    /// Each run's first lane in all its lanes.
    fn run_starts(self) -> Self;
    fn is_zero(self) -> bool;

    #[inline(always)]
    fn least(self) -> i32 {
        let mut lanes = [0; COUNTING.len()];
        // SAFETY: no vector has more lanes.
        unsafe { self.run_minima().store(lanes.as_mut_ptr()) };
        lanes[0].min(lanes[Self::LANES - RUN])
    }

    #[inline(always)]
    fn greatest(self) -> i32 {
        !self.xor(self.splat(-1)).least()
    }

    /// Each run's least lane in all its lanes.
    #[inline(always)]
    fn run_minima(mut self) -> Self {
        // SAFETY: `self` proves that the CPU has the instructions.
        let counting = unsafe { Self::counting() };
        for distance in [1, 2, 4] {
            self = self.min(self.permute(counting.xor(self.splat(distance))));
        }
        self
    }

    /// Applies a function to each pair of lanes.
    #[inline(always)]
    fn zip(self, other: Self, combine: impl Fn(u32, u32) -> u32) -> Self {
        let [mut a, mut b] = [[0; COUNTING.len()]; 2];
        // SAFETY: no vector has more lanes, and `self` proves that the CPU has the instructions.
        unsafe {
            self.store(a.as_mut_ptr());
            other.store(b.as_mut_ptr());
            for lane in 0..Self::LANES {
                a[lane] = combine(a[lane] as u32, b[lane] as u32) as i32;
            }
            Self::load(a.as_ptr())
        }
    }

    /// Takes the lanes of `chosen` where `self` is all ones, and of `other` where it is zero.
    #[inline(always)]
    fn select(self, chosen: Self, other: Self) -> Self {
        chosen.xor(other).and(self).xor(other)
    }

    /// Each lane's number.
    ///
    /// # Safety
    /// The CPU has the instructions.
    #[inline(always)]
    unsafe fn counting() -> Self {
        // SAFETY: no vector has more lanes, and the caller vouches for the CPU.
        unsafe { Self::load(COUNTING.as_ptr()) }
    }
}

const COUNTING: [i32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// Calls a function with the `Vector` for a SIMD level as its first type argument.
#[macro_export]
macro_rules! with_vector {
    ($level:expr, $function:ident $(::<$($generic:ty),*>)? ($($argument:expr),*)) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            $crate::lanes::Level::Avx512 => {
                $function::<std::arch::x86_64::__m512i, $($($generic),*)?>($($argument),*)
            }
            #[cfg(target_arch = "x86_64")]
            $crate::lanes::Level::Avx2 => {
                $function::<std::arch::x86_64::__m256i, $($($generic),*)?>($($argument),*)
            }
            _ => $function::<[i32; $crate::lanes::vector::RUN], $($($generic),*)?>($($argument),*),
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

impl Vector for [i32; RUN] {
    const LANES: usize = RUN;
    const HAS_PERMUTES: bool = false;

    #[inline(always)]
    unsafe fn load(from: *const i32) -> Self {
        // SAFETY: the caller vouches for the lanes, as in the next two.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut i32) {
        // SAFETY: as above.
        unsafe { to.cast::<Self>().write(self) }
    }

    #[inline(always)]
    unsafe fn differences(wide: *const u64, origin: u64) -> (Self, Self) {
        // SAFETY: as above.
        let wide = unsafe { wide.cast::<[u64; RUN]>().read() };
        let wide = wide.map(|lane| lane.wrapping_sub(origin));
        (wide.map(|lane| lane as i32), wide.map(|lane| (lane >> 32) as i32))
    }

    #[inline(always)]
    fn splat(self, lane: i32) -> Self {
        [lane; RUN]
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
        shift_right: |a, count| (a as u32).wrapping_shr(count as u32) as i32;
        shift_left: |a: i32, count| a.wrapping_shl(count as u32);
    }

    #[inline(always)]
    fn permute(self, indices: Self) -> Self {
        indices.map(|index| self[index as usize % RUN])
    }

    #[inline(always)]
    fn permute_pair(self, second: Self, indices: Self) -> Self {
        indices.map(|index| [self, second][index as usize / RUN % 2][index as usize % RUN])
    }

    #[inline(always)]
    fn keep(self, bits: u32) -> Self {
        std::array::from_fn(|i| if bits & (1 << i) != 0 { self[i] } else { 0 })
    }

    #[inline(always)]
    fn run_starts(self) -> Self {
        [self[0]; RUN]
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self == [0; RUN]
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{RUN, Vector};
    use std::arch::x86_64::*;

    /// Each row is a method, whose first parameter names `self`.
    macro_rules! methods {
        ($($name:ident($this:pat_param $(, $argument:ident: $ty:ty)*) -> $out:ty = $body:expr;)*) => {$(
            #[inline(always)]
            fn $name(self $(, $argument: $ty)*) -> $out {
                let $this = self;
                // SAFETY: `self` proves that the CPU has the instructions.
                unsafe { $body }
            }
        )*};
    }

    macro_rules! transfers {
        () => {
            const LANES: usize = size_of::<Self>() / 4;
            const HAS_PERMUTES: bool = true;

            #[inline(always)]
            unsafe fn load(from: *const i32) -> Self {
                // SAFETY: the caller vouches for the lanes.
                unsafe { from.cast::<Self>().read_unaligned() }
            }

            #[inline(always)]
            unsafe fn store(self, to: *mut i32) {
                // SAFETY: the caller vouches for the lanes.
                unsafe { to.cast::<Self>().write_unaligned(self) }
            }
        };
    }

    impl Vector for __m256i {
        transfers!();

        methods! {
            splat(_, lane: i32) -> Self = _mm256_set1_epi32(lane);
            add(a, b: Self) -> Self = _mm256_add_epi32(a, b);
            sub(a, b: Self) -> Self = _mm256_sub_epi32(a, b);
            mul(a, b: Self) -> Self = _mm256_mullo_epi32(a, b);
            min(a, b: Self) -> Self = _mm256_min_epi32(a, b);
            max(a, b: Self) -> Self = _mm256_max_epi32(a, b);
            and(a, b: Self) -> Self = _mm256_and_si256(a, b);
            equals(a, b: Self) -> Self = _mm256_cmpeq_epi32(a, b);
            permute(a, indices: Self) -> Self = _mm256_permutevar8x32_epi32(a, indices);
            permute_pair(a, b: Self, indices: Self) -> Self = _mm256_castps_si256(_mm256_blendv_ps(
                _mm256_castsi256_ps(a.permute(indices)),
                _mm256_castsi256_ps(b.permute(indices)),
                _mm256_castsi256_ps(_mm256_slli_epi32::<28>(indices)),
            ));
            shift_right(a, counts: Self) -> Self = _mm256_srlv_epi32(a, counts);
            shift_left(a, counts: Self) -> Self = _mm256_sllv_epi32(a, counts);
            or(a, b: Self) -> Self = _mm256_or_si256(a, b);
            xor(a, b: Self) -> Self = _mm256_xor_si256(a, b);
            keep(a, bits: u32) -> Self = {
                let each = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
                let own = _mm256_and_si256(a.splat(bits as i32), each);
                _mm256_and_si256(a, _mm256_cmpeq_epi32(own, each))
            };
            run_starts(a) -> Self = _mm256_broadcastd_epi32(_mm256_castsi256_si128(a));
            is_zero(a) -> bool = _mm256_testz_si256(a, a) != 0;
        }

        #[inline(always)]
        unsafe fn differences(wide: *const u64, origin: u64) -> (Self, Self) {
            // SAFETY: the caller vouches for AVX2, and for the lanes, which fill two registers.
            unsafe {
                let origin = _mm256_set1_epi64x(origin as i64);
                let a = _mm256_castsi256_ps(_mm256_sub_epi64(Self::load(wide.cast()), origin));
                let b = _mm256_sub_epi64(Self::load(wide.add(Self::LANES / 2).cast()), origin);
                let b = _mm256_castsi256_ps(b);
                let low = _mm256_castps_si256(_mm256_shuffle_ps::<0x88>(a, b));
                let high = _mm256_castps_si256(_mm256_shuffle_ps::<0xdd>(a, b));
                (_mm256_permute4x64_epi64::<0xd8>(low), _mm256_permute4x64_epi64::<0xd8>(high))
            }
        }
    }

    impl Vector for __m512i {
        transfers!();

        methods! {
            splat(_, lane: i32) -> Self = _mm512_set1_epi32(lane);
            add(a, b: Self) -> Self = _mm512_add_epi32(a, b);
            sub(a, b: Self) -> Self = _mm512_sub_epi32(a, b);
            mul(a, b: Self) -> Self = _mm512_mullo_epi32(a, b);
            min(a, b: Self) -> Self = _mm512_min_epi32(a, b);
            max(a, b: Self) -> Self = _mm512_max_epi32(a, b);
            and(a, b: Self) -> Self = _mm512_and_si512(a, b);
            equals(a, b: Self) -> Self = _mm512_movm_epi32(_mm512_cmpeq_epi32_mask(a, b));
            permute(a, indices: Self) -> Self = _mm512_permutexvar_epi32(indices, a);
            permute_pair(a, b: Self, indices: Self) -> Self = _mm512_permutex2var_epi32(a, indices, b);
            shift_right(a, counts: Self) -> Self = _mm512_srlv_epi32(a, counts);
            shift_left(a, counts: Self) -> Self = _mm512_sllv_epi32(a, counts);
            or(a, b: Self) -> Self = _mm512_or_si512(a, b);
            xor(a, b: Self) -> Self = _mm512_xor_si512(a, b);
            keep(a, bits: u32) -> Self = _mm512_maskz_mov_epi32(bits as u16, a);
            run_starts(a) -> Self = {
                let starts = _mm512_and_si512(Self::counting(), a.splat(-(RUN as i32)));
                _mm512_permutexvar_epi32(starts, a)
            };
            is_zero(a) -> bool = _mm512_test_epi32_mask(a, a) == 0;
        }

        #[inline(always)]
        unsafe fn differences(wide: *const u64, origin: u64) -> (Self, Self) {
            // SAFETY: the caller vouches for AVX-512, and for the lanes, which fill two registers.
            unsafe {
                let origin = _mm512_set1_epi64(origin as i64);
                let a = _mm512_sub_epi64(Self::load(wide.cast()), origin);
                let b = _mm512_sub_epi64(Self::load(wide.add(Self::LANES / 2).cast()), origin);
                let even = Self::counting().add(Self::counting());
                let odd = even.add(even.splat(1));
                (_mm512_permutex2var_epi32(a, even, b), _mm512_permutex2var_epi32(a, odd, b))
            }
        }
    }
}
