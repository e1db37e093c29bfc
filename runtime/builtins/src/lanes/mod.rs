//! Turns an operation on one value into loops over many, compiled once for each SIMD level.
//!
//! A *lane* holds one work-item's value. The *register file* is the block of memory that holds the
//! values of all the work-items that run together.

#[macro_use]
mod simd;
#[macro_use]
mod table;
#[macro_use]
pub mod vector;

mod chains;
mod halves;
mod high_products;
#[cfg(target_arch = "x86_64")]
mod links;
mod loops;
mod scalar;
mod signs;

pub use chains::{Chain, Link, LinkFn, MAX_LINKS, link, strip_chunks};
pub(crate) use halves::{HalfBits, HalfValue, fma_to_odd};
pub(crate) use high_products::high_products;
pub(crate) use loops::{all_varying, any_mix, once};
pub(crate) use scalar::scalar;
pub use scalar::{Course, Held, ScalarFn, ScalarLink};
pub(crate) use signs::signs;
pub use signs::signs_fn;
pub use simd::{Level, Simd};

/// Lanes are processed in chunks of this many; a chunk's mask is one `u32`.
pub const CHUNK: usize = 32;

/// The size of a value. Narrow integers are held zero-extended in 32 bits, until the optimiser's last
/// pass gives some of them one of the two small sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    W32,
    W64,
    W8,
    W16,
}

impl Width {
    pub const fn bytes(self) -> usize {
        match self {
            Width::W8 => 1,
            Width::W16 => 2,
            Width::W32 => 4,
            Width::W64 => 8,
        }
    }

    pub const fn ones(self) -> u64 {
        u64::MAX >> (64 - 8 * self.bytes())
    }
}

/// `N` lanes as they sit in a register.
pub type Stored<T, const N: usize> = [<T as Lane>::Stored; N];

/// A type that an operation takes or gives.
pub trait Lane: Copy + Default {
    /// How it sits in a register.
    type Stored: Copy + Default;
    const WIDTH: Width;
    const IS_F32: bool = false;
    fn load(stored: Self::Stored) -> Self;
    fn store(self) -> Self::Stored;
    fn from_word(word: u64) -> Self;
    fn to_word(self) -> u64;

    /// Converts lanes just read from a register, for a type that the CPU converts in bulk.
    ///
    /// # Safety
    /// The CPU has the level.
    #[inline(always)]
    unsafe fn unpack<const N: usize>(_: Level, lanes: [Self::Stored; N]) -> [Self::Stored; N] {
        lanes
    }

    /// The same for lanes about to be written.
    ///
    /// # Safety
    /// The CPU has the level.
    #[inline(always)]
    unsafe fn pack<const N: usize>(_: Level, lanes: [Self::Stored; N]) -> [Self::Stored; N] {
        lanes
    }
}

macro_rules! lanes {
    ($($lane:ty: $bits:ty, $width:ident $(, $flag:ident)?;)*) => {$(
        impl Lane for $lane {
            type Stored = $lane;
            const WIDTH: Width = Width::$width;
            $(const $flag: bool = true;)?
            #[inline(always)]
            fn load(stored: Self) -> Self { stored }
            #[inline(always)]
            fn store(self) -> Self { self }
            #[inline(always)]
            fn from_word(word: u64) -> Self { Self::from_ne_bytes((word as $bits).to_ne_bytes()) }
            #[inline(always)]
            fn to_word(self) -> u64 { <$bits>::from_ne_bytes(self.to_ne_bytes()).into() }
        }
    )*};
}

lanes! {
    u8: u8, W8; u16: u16, W16;
    u32: u32, W32; i32: u32, W32; f32: u32, W32, IS_F32;
    u64: u64, W64; i64: u64, W64; f64: u64, W64;
}

/// True is all ones, as SIMD comparisons give it and SIMD blends take it.
impl Lane for bool {
    type Stored = i32;
    const WIDTH: Width = Width::W32;
    #[inline(always)]
    fn load(stored: i32) -> Self {
        stored < 0
    }
    #[inline(always)]
    fn store(self) -> i32 {
        -i32::from(self)
    }
    #[inline(always)]
    fn from_word(word: u64) -> Self {
        Self::load(word as i32)
    }
    #[inline(always)]
    fn to_word(self) -> u64 {
        self.store().to_word()
    }
}

/// Byte offsets into the register file. A varying register holds a value for each lane, side by
/// side; a uniform register is one `u64`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Operands {
    pub out: u32,
    pub inputs: [u32; 3],
}

/// Runs one operation on every lane of each chunk whose bit is set in the last argument.
///
/// The caller promises that each operand is an aligned register of the file, of the operation's
/// width, and long enough for those chunks.
pub type LaneFn = unsafe fn(*mut u8, &Operands, u32);

/// One pure operation. It must give a result for any input bits, and never trap or panic, because
/// it also runs on the inactive lanes of a chunk, which hold stale values.
pub trait Operation {
    type A: Lane;
    type B: Lane;
    type C: Lane;
    type Out: Lane;
    const ARITY: usize;
    /// It is cheap enough that a pass over the lanes would cost more than it does. See `Chain`.
    const IS_CHAINED: bool;
    /// `rare` has no branches either, and is right for all inputs.
    const RARE_SUITS_ALL: bool = false;

    /// The fast path. It has no branches, so that it compiles to SIMD.
    fn usual(a: Self::A, b: Self::B, c: Self::C) -> Self::Out;

    /// Whether these inputs need the slow path, `rare`.
    #[inline(always)]
    fn is_rare(_: Self::A, _: Self::B, _: Self::C) -> bool {
        false
    }

    #[inline(always)]
    fn rare(a: Self::A, b: Self::B, c: Self::C) -> Self::Out {
        Self::usual(a, b, c)
    }

    /// A quicker form for whole SIMD registers, at the levels that have one.
    ///
    /// # Safety
    /// The CPU has the level, and the lanes fill whole registers of it.
    #[inline(always)]
    unsafe fn native<const N: usize>(
        _: Level,
        _: Stored<Self::A, N>,
        _: Stored<Self::B, N>,
        _: Stored<Self::C, N>,
    ) -> Option<Stored<Self::Out, N>> {
        None
    }
}

#[inline(always)]
pub fn evaluate<O: Operation>([a, b, c]: [u64; 3]) -> u64 {
    let (a, b, c) = (Lane::from_word(a), Lane::from_word(b), Lane::from_word(c));
    let out = if O::is_rare(a, b, c) { O::rare(a, b, c) } else { O::usual(a, b, c) };
    out.to_word()
}

/// The indices of the set bits, lowest first.
#[derive(Clone, Copy)]
pub struct Bits(pub u32);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let index = self.0.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(index as usize)
    }
}

/// The operation on `N` lanes at once, which is one or more SIMD registers.
///
/// # Safety
/// The CPU has `level`, and the lanes fill whole registers of it.
#[inline(always)]
unsafe fn apply<O: Operation, const N: usize>(
    level: Level,
    a: Stored<O::A, N>,
    b: Stored<O::B, N>,
    c: Stored<O::C, N>,
) -> Stored<O::Out, N> {
    // SAFETY: as the caller promises.
    unsafe {
        if let Some(out) = O::native(level, a, b, c) {
            return O::Out::pack(level, out);
        }
    }
    let mut out = [<O::Out as Lane>::Stored::default(); N];
    let mut any_rare = false;
    for i in 0..N {
        let (a, b, c) = (Lane::load(a[i]), Lane::load(b[i]), Lane::load(c[i]));
        out[i] = O::usual(a, b, c).store();
        any_rare |= O::is_rare(a, b, c);
    }
    if any_rare {
        std::hint::cold_path();
        for i in 0..N {
            let (a, b, c) = (Lane::load(a[i]), Lane::load(b[i]), Lane::load(c[i]));
            if O::RARE_SUITS_ALL || O::is_rare(a, b, c) {
                out[i] = O::rare(a, b, c).store();
            }
        }
    }
    // SAFETY: as the caller promises.
    unsafe { O::Out::pack(level, out) }
}
