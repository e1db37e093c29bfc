//! Sets the CPU's floating-point mode for kernels: round to nearest, with denormals and no traps,
//! whatever the host program has set.

pub struct DefaultFloatMode(control::Word);

impl DefaultFloatMode {
    pub fn enter() -> Self {
        DefaultFloatMode(control::swap(control::DEFAULT))
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        control::swap(self.0);
    }
}

#[cfg(target_arch = "x86_64")]
mod control {
    pub type Word = u32;
    pub const DEFAULT: Word = 0x1f80;

    pub fn swap(new: Word) -> Word {
        let mut old = 0;
        // SAFETY: the new word is the one that Rust assumes, or the host's own on the way back.
        unsafe {
            std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &raw const new)
        };
        old
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    pub type Word = u64;
    pub const DEFAULT: Word = 0;

    pub fn swap(new: Word) -> Word {
        let old;
        // SAFETY: the new word is the one that Rust assumes, or the host's own on the way back.
        unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) new) };
        old
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod control {
    pub type Word = ();
    pub const DEFAULT: Word = ();

    pub fn swap((): Word) {}
}
