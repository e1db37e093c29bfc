//! Reads and writes scalars of 1 to 8 bytes in raw memory.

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
