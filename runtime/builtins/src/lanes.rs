//! Turns an operation on one value into loops over many, compiled once for each SIMD level.
//!
//! A *lane* holds one work-item's value. The *register file* is the block of memory that holds the
//! values of all the work-items that run together.

use std::sync::LazyLock;

/// Lanes are processed in chunks of this many; a chunk's mask is one `u32`.
pub const CHUNK: usize = 32;

/// Registers come in two sizes. Narrower integers are held zero-extended in 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    W32,
    W64,
}

impl Width {
    pub const fn bytes(self) -> usize {
        match self {
            Width::W32 => 4,
            Width::W64 => 8,
        }
    }

    pub const fn ones(self) -> u64 {
        u64::MAX >> (64 - 8 * self.bytes())
    }
}

/// A type that an operation takes or gives.
pub trait Lane: Copy + Default {
    /// How it sits in a register.
    type Stored: Copy + Default;
    const WIDTH: Width;
    fn load(stored: Self::Stored) -> Self;
    fn store(self) -> Self::Stored;
    fn from_word(word: u64) -> Self;
    fn to_word(self) -> u64;
}

macro_rules! lanes {
    ($($lane:ty: $bits:ty, $width:ident;)*) => {$(
        impl Lane for $lane {
            type Stored = $lane;
            const WIDTH: Width = Width::$width;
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
    u32: u32, W32; i32: u32, W32; f32: u32, W32;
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

/// The instruction set that lane loops use. A value above `Baseline` proves that the CPU has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Simd(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Baseline,
    Avx2,
    Avx512,
}

impl Simd {
    /// The best level that this CPU has, up to `limit`.
    pub fn at_most(limit: Level) -> Self {
        static BEST: LazyLock<Level> = LazyLock::new(best_level);
        Simd(limit.min(*BEST))
    }

    pub fn level(self) -> Level {
        self.0
    }
}

fn best_level() -> Level {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        if has!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt", "f16c") {
            let wide = has!("avx512f", "avx512dq", "avx512bw", "avx512vl", "avx512cd");
            return if wide { Level::Avx512 } else { Level::Avx2 };
        }
    }
    Level::Baseline
}

/// Compiles an `#[inline(always)]` function once for each SIMD level, and gives the pointer for
/// `$simd`. Inside the call, `LEVEL` is the level being compiled.
#[macro_export]
macro_rules! for_simd {
    ($simd:expr, fn[$($declared:tt)*][$($passed:tt)*]($($name:ident: $ty:ty),*) $(-> $out:ty)? = $call:expr) => {{
        $crate::for_simd!(@one baseline Baseline [] [$($declared)*] ($($name: $ty),*) [$($out)?] $call);
        $crate::for_simd!(@one avx2 Avx2 ["avx2,fma,bmi1,bmi2,lzcnt,popcnt,f16c"]
            [$($declared)*] ($($name: $ty),*) [$($out)?] $call);
        $crate::for_simd!(@one avx512 Avx512
            ["avx2,fma,bmi1,bmi2,lzcnt,popcnt,f16c,avx512f,avx512dq,avx512bw,avx512vl,avx512cd"]
            [$($declared)*] ($($name: $ty),*) [$($out)?] $call);
        let chosen: unsafe fn($($ty),*) $(-> $out)? = match $simd.level() {
            $crate::lanes::Level::Avx512 if cfg!(target_arch = "x86_64") => avx512::<$($passed)*>,
            $crate::lanes::Level::Avx2 if cfg!(target_arch = "x86_64") => avx2::<$($passed)*>,
            _ => baseline::<$($passed)*>,
        };
        chosen
    }};
    (@one $function:ident $level:ident [$($features:literal)?] [$($declared:tt)*]
        ($($name:ident: $ty:ty),*) [$($out:ty)?] $call:expr) => {
        $(#[cfg_attr(target_arch = "x86_64", target_feature(enable = $features))])?
        #[allow(unused_unsafe, dead_code, clippy::macro_metavars_in_unsafe)]
        unsafe fn $function<$($declared)*>($($name: $ty),*) $(-> $out)? {
            const LEVEL: $crate::lanes::Level = $crate::lanes::Level::$level;
            // SAFETY: the pointer is an `unsafe fn` with the contract of the function it calls.
            unsafe { $call }
        }
    };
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

/// One input of a lane loop: a varying register, or a uniform value that goes to every lane.
struct Input<T: Lane> {
    lanes: *const [T::Stored; CHUNK],
    uniform: T::Stored,
}

impl<T: Lane> Input<T> {
    #[inline(always)]
    unsafe fn new(registers: *mut u8, offset: u32, is_uniform: bool) -> Self {
        // SAFETY: the operand is a register of the file, as `LaneFn` requires.
        unsafe {
            let register = registers.add(offset as usize);
            let word = if is_uniform { register.cast::<u64>().read() } else { 0 };
            Input { lanes: register.cast(), uniform: T::from_word(word).store() }
        }
    }

    #[inline(always)]
    unsafe fn chunk(&self, chunk: usize, is_varying: bool) -> [T::Stored; CHUNK] {
        if is_varying {
            // SAFETY: the register is long enough for the chunk, as `LaneFn` requires.
            unsafe { self.lanes.add(chunk).read() }
        } else {
            [self.uniform; CHUNK]
        }
    }
}

/// Bit `i` of `UNIFORM` says that input `i` is a uniform register.
#[inline(always)]
unsafe fn run_chunks<O: Operation, const UNIFORM: u8>(
    registers: *mut u8,
    operands: &Operands,
    chunks: u32,
) {
    // SAFETY: all four are registers of the file that hold the chunks, as `LaneFn` requires.
    // Inputs are copied before the output is written, so the output may be one of them.
    unsafe {
        let first = Input::<O::A>::new(registers, operands.inputs[0], UNIFORM & 1 != 0);
        let second = Input::<O::B>::new(registers, operands.inputs[1], UNIFORM & 2 != 0);
        let third = Input::<O::C>::new(registers, operands.inputs[2], UNIFORM & 4 != 0);
        let target = registers.add(operands.out as usize);
        for chunk in Bits(chunks) {
            let a = first.chunk(chunk, UNIFORM & 1 == 0);
            let b = second.chunk(chunk, UNIFORM & 2 == 0 && O::ARITY > 1);
            let c = third.chunk(chunk, UNIFORM & 4 == 0 && O::ARITY > 2);
            let mut out = [<O::Out as Lane>::Stored::default(); CHUNK];
            let mut any_rare = false;
            for i in 0..CHUNK {
                let (a, b, c) = (Lane::load(a[i]), Lane::load(b[i]), Lane::load(c[i]));
                out[i] = O::usual(a, b, c).store();
                any_rare |= O::is_rare(a, b, c);
            }
            if any_rare {
                for i in 0..CHUNK {
                    let (a, b, c) = (Lane::load(a[i]), Lane::load(b[i]), Lane::load(c[i]));
                    if O::is_rare(a, b, c) {
                        out[i] = O::rare(a, b, c).store();
                    }
                }
            }
            target.cast::<[<O::Out as Lane>::Stored; CHUNK]>().add(chunk).write(out);
        }
    }
}

fn chunk_loop<O: Operation, const UNIFORM: u8>(simd: Simd) -> Option<LaneFn> {
    Some(for_simd!(simd,
        fn[O: Operation, const UNIFORM: u8][O, UNIFORM](file: *mut u8, operands: &Operands, chunks: u32)
            = run_chunks::<O, UNIFORM>(file, operands, chunks)))
}

/// The lane loop of an operation that takes only varying inputs; `None` if any is uniform.
pub fn all_varying<O: Operation>(simd: Simd, uniform: u8) -> Option<LaneFn> {
    chunk_loop::<O, 0>(simd).filter(|_| uniform == 0)
}

/// The lane loop for this combination of inputs, where bit `i` of `uniform` says that input `i` is
/// uniform; `None` if all of them are.
pub fn any_mix<O: Operation>(simd: Simd, uniform: u8) -> Option<LaneFn> {
    match uniform {
        0 => chunk_loop::<O, 0>(simd),
        1 if const { O::ARITY > 1 } => chunk_loop::<O, 1>(simd),
        2 if const { O::ARITY > 1 } => chunk_loop::<O, 2>(simd),
        3 if const { O::ARITY > 2 } => chunk_loop::<O, 3>(simd),
        4 if const { O::ARITY > 2 } => chunk_loop::<O, 4>(simd),
        5 if const { O::ARITY > 2 } => chunk_loop::<O, 5>(simd),
        6 if const { O::ARITY > 2 } => chunk_loop::<O, 6>(simd),
        _ => None,
    }
}

#[inline(always)]
unsafe fn run_once<O: Operation>(registers: *mut u8, operands: &Operands) {
    let mut words = [0; 3];
    // SAFETY: all operands are uniform registers of the file, as `LaneFn` requires.
    unsafe {
        for (word, offset) in words.iter_mut().zip(operands.inputs).take(O::ARITY) {
            *word = registers.add(offset as usize).cast::<u64>().read();
        }
        let target = registers.add(operands.out as usize);
        target.cast::<u64>().write(evaluate::<O>(words));
    }
}

/// The function for uniform operands and a uniform result.
pub fn once<O: Operation>(simd: Simd) -> LaneFn {
    for_simd!(simd, fn[O: Operation][O](file: *mut u8, operands: &Operands, _chunks: u32)
        = run_once::<O>(file, operands))
}

/// Defines an enum of operations from a table with rows like these:
///
/// ```text
/// Add32(a: u32, b: u32) -> u32 = a.wrapping_add(b);
/// Sin32(x: f32) -> f32 = sin_small(x), unless is_large(x) => sin_large(x);
/// ```
macro_rules! operations {
    ($(#[$about:meta])* pub enum $table:ident: $forms:ident {
        $($(#[$row_about:meta])* $name:ident($($input:ident: $ty:ty),+) -> $out:ty = $usual:expr
            $(, unless $is_rare:expr => $rare:expr)?;)*
    }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $table { $($(#[$row_about])* $name),* }

        const _: () = {
            use $crate::lanes::{self, Lane, LaneFn, Operation, Simd, Width};
            $(
                struct $name;
                impl Operation for $name {
                    type Out = $out;
                    operations!(@inputs [$($input: $ty),+] $usual $(, $is_rare, $rare)?);
                }
            )*

            impl $table {
                pub const ALL: &[$table] = &[$($table::$name),*];

                pub fn inputs(self) -> &'static [Width] {
                    match self { $($table::$name => &[$(<$ty>::WIDTH),+]),* }
                }

                pub fn output(self) -> Width {
                    match self { $($table::$name => <$out>::WIDTH),* }
                }

                /// The result for one lane; values are zero-extended bit patterns.
                #[inline(never)]
                pub fn evaluate(self, inputs: [u64; 3]) -> u64 {
                    self.evaluate_inline(inputs)
                }

                /// For an operation that is known at compile time.
                #[inline(always)]
                pub fn evaluate_inline(self, inputs: [u64; 3]) -> u64 {
                    match self { $($table::$name => lanes::evaluate::<$name>(inputs)),* }
                }

                /// Bit `i` of `uniform` says that input `i` is a uniform register.
                pub fn varying(self, simd: Simd, uniform: u8) -> Option<LaneFn> {
                    match self { $($table::$name => lanes::$forms::<$name>(simd, uniform)),* }
                }

                pub fn uniform(self, simd: Simd) -> LaneFn {
                    match self { $($table::$name => lanes::once::<$name>(simd)),* }
                }
            }
        };
    };
    (@inputs [$a:ident: $A:ty] $($body:tt)*) => {
        operations!(@items 1 [$a: $A, _b: u32, _c: u32] $($body)*);
    };
    (@inputs [$a:ident: $A:ty, $b:ident: $B:ty] $($body:tt)*) => {
        operations!(@items 2 [$a: $A, $b: $B, _c: u32] $($body)*);
    };
    (@inputs [$a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty] $($body:tt)*) => {
        operations!(@items 3 [$a: $A, $b: $B, $c: $C] $($body)*);
    };
    (@items $arity:literal [$a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty]
        $usual:expr $(, $is_rare:expr, $rare:expr)?) => {
        type A = $A;
        type B = $B;
        type C = $C;
        const ARITY: usize = $arity;
        #[inline(always)]
        fn usual($a: $A, $b: $B, $c: $C) -> Self::Out { $usual }
        $(
            #[inline(always)]
            #[allow(unused_variables)]
            fn is_rare($a: $A, $b: $B, $c: $C) -> bool { $is_rare }
            #[cold]
            #[inline(never)]
            #[allow(unused_variables)]
            fn rare($a: $A, $b: $B, $c: $C) -> Self::Out { $rare }
        )?
    };
}
