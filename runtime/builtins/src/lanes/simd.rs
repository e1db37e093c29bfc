//! Chooses the instruction set at run time, and compiles a function once for each.

use std::sync::LazyLock;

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

    /// # Safety
    /// The CPU has the level.
    #[inline(always)]
    pub unsafe fn assume(level: Level) -> Self {
        Simd(level)
    }

    pub fn limited_to(self, limit: Level) -> Self {
        Simd(self.0.min(limit))
    }

    #[inline(always)]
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
