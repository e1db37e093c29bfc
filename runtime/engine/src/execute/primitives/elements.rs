//! Reads and writes scalars of 1 to 8 bytes in raw memory.

use cacl_builtins::lanes::Level;
use std::marker::PhantomData;

/// A scalar in memory, and the lane of a register that holds it.
pub trait Element: Copy {
    type Lane: Copy + Default;
    fn widen(self) -> Self::Lane;
    fn narrow(lane: Self::Lane) -> Self;
    /// The element in the low bytes of a word.
    fn low(word: u32) -> Self;
}

/// A scalar of type `Memory` whose register has lanes of type `Lane`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Held<Memory, Lane>(Memory, PhantomData<Lane>);

macro_rules! elements {
    ($($memory:ty => $lane:ty),*) => {$(
        impl Element for Held<$memory, $lane> {
            type Lane = $lane;
            #[inline(always)]
            fn widen(self) -> $lane { self.0.into() }
            #[inline(always)]
            fn narrow(lane: $lane) -> Self { Held(lane as $memory, PhantomData) }
            #[inline(always)]
            fn low(word: u32) -> Self { Held(word as $memory, PhantomData) }
        }
    )*};
}

elements!(u8 => u8, u8 => u16, u8 => u32, u16 => u16, u16 => u32, u32 => u32, u64 => u64);

/// # Safety
/// The bytes are readable.
#[inline(always)]
pub unsafe fn read(address: *const u8, bytes: usize) -> u64 {
    // SAFETY: as the caller promises.
    unsafe {
        match bytes {
            1 => address.read().into(),
            2 => address.cast::<u16>().read_unaligned().into(),
            4 => address.cast::<u32>().read_unaligned().into(),
            _ => address.cast::<u64>().read_unaligned(),
        }
    }
}

/// # Safety
/// The bytes are writable.
#[inline(always)]
pub unsafe fn write(address: *mut u8, bytes: usize, bits: u64) {
    // SAFETY: as the caller promises.
    unsafe {
        match bytes {
            1 => address.write(bits as u8),
            2 => address.cast::<u16>().write_unaligned(bits as u16),
            4 => address.cast::<u32>().write_unaligned(bits as u32),
            _ => address.cast::<u64>().write_unaligned(bits),
        }
    }
}

/// Lets memory be fetched while the steps that follow compute.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub fn prefetch(start: *const u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..bytes.div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: a prefetch is a hint, and harmless at any address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add(64 * line).cast()) };
    }
}

/// Gives the lanes back, once they are in AVX2 registers. This hides from the compiler where they came from.
///
/// # Safety
/// The CPU has `level`.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, unused_mut))]
pub unsafe fn as_vectors<L: Copy, const N: usize>(level: Level, mut lanes: [L; N]) -> [L; N] {
    #[cfg(target_arch = "x86_64")]
    if level == Level::Avx2 {
        use std::arch::x86_64::__m256i;
        #[inline]
        #[target_feature(enable = "avx2")]
        fn pin(mut vector: __m256i) -> __m256i {
            // SAFETY: there are no instructions.
            unsafe {
                std::arch::asm!("/* {} */", inout(ymm_reg) vector, options(pure, nomem, nostack, preserves_flags))
            };
            vector
        }
        for number in 0..size_of::<[L; N]>() / size_of::<__m256i>() {
            // SAFETY: the vector lies within the lanes, and the caller vouches for AVX2.
            unsafe {
                let vector = (&raw mut lanes).cast::<__m256i>().add(number);
                vector.write_unaligned(pin(vector.read_unaligned()));
            }
        }
    }
    lanes
}
