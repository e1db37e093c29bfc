//! The code of a chain's links on x86-64. The System V calling convention passes eight SIMD registers,
//! and is there on Windows too.

#![allow(improper_ctypes_definitions, reason = "links only call each other")]

use super::chains::{Link, LinkFn, StripsFn, busy_strips, strip_level};
use super::{CHUNK, Lane, Level, Operation, Simd, Width, apply};
use std::arch::x86_64::{__m256i, __m512i};
use std::mem::{transmute, transmute_copy};

pub fn operation<O: Operation, const HELD: usize, const UNIFORM: u8>(simd: Simd) -> Option<LinkFn> {
    macro_rules! by_size {
        ($($level:ident $module:ident: $($bytes:literal => $lanes:literal),*;)*) => {
            match strip_level(simd, O::Out::WIDTH) {
                $($(Level::$level if const { O::Out::WIDTH.bytes() == $bytes } => {
                    Some($module::erase($module::operate::<O, HELD, UNIFORM, $lanes>))
                })*)*
                _ => None,
            }
        };
    }
    by_size! {
        Avx2 avx2: 1 => 32, 2 => 16, 4 => 8, 8 => 4;
        Avx512 avx512: 4 => 16, 8 => 8;
    }
}

/// The function that starts a chain's strips, and the link that ends them.
pub fn ends(simd: Simd, width: Width, gives_signs: bool) -> Option<(StripsFn, LinkFn)> {
    match strip_level(simd, width) {
        Level::Baseline => None,
        Level::Avx2 => Some(avx2::ends(width, gives_signs)),
        Level::Avx512 => Some(avx512::ends(width, gives_signs)),
    }
}

/// One input of a link, for the strip's SIMD register number `place`.
#[inline(always)]
unsafe fn input<T: Lane, V, const N: usize>(
    level: Level,
    (held, is_held): (&V, bool),
    (register, place): (*const u8, usize),
    uniform: Option<T::Stored>,
) -> [T::Stored; N] {
    // SAFETY: `N` lanes fill a `V`. A varying register holds the whole strip.
    unsafe {
        match uniform {
            Some(lane) => [lane; N],
            None if is_held => T::unpack(level, transmute_copy(held)),
            None => T::unpack(level, register.cast::<[T::Stored; N]>().add(place).read()),
        }
    }
}

/// The value of an input that is uniform, or that the operation does not have.
#[inline(always)]
unsafe fn uniform<T: Lane>(
    register: *const u8,
    is_uniform: bool,
    exists: bool,
) -> Option<T::Stored> {
    match (exists, is_uniform) {
        (false, _) => Some(Default::default()),
        // SAFETY: a uniform register is one `u64`.
        (true, true) => Some(T::from_word(unsafe { register.cast::<u64>().read() }).store()),
        (true, false) => None,
    }
}

/// `strip` is the file, moved on by as many bytes as the strip is from the start of a register.
#[inline(always)]
unsafe fn run_link<O: Operation, V: Copy, const HELD: usize, const UNIFORM: u8, const N: usize>(
    level: Level,
    link: &Link,
    [strip, file]: [*mut u8; 2],
    mut held: [V; 8],
) -> [V; 8] {
    // SAFETY: the operands are registers of the file, as `Chain::run` requires.
    unsafe {
        let [a, b, c] = link.operands.inputs.map(|offset| offset as usize);
        if link.reads {
            held = strip.add([a, b, c][HELD]).cast::<[V; 8]>().read();
        }
        let first = uniform::<O::A>(file.add(a), UNIFORM & 1 != 0, true);
        let second = uniform::<O::B>(file.add(b), UNIFORM & 2 != 0, O::ARITY > 1);
        let third = uniform::<O::C>(file.add(c), UNIFORM & 4 != 0, O::ARITY > 2);
        macro_rules! update {
            ($($place:expr),*) => {$({
                let at = |offset| (strip.wrapping_add(offset).cast_const(), $place);
                held[$place] = transmute_copy(&apply::<O, N>(
                    level,
                    input::<O::A, V, N>(level, (&held[$place], HELD == 0), at(a), first),
                    input::<O::B, V, N>(level, (&held[$place], HELD == 1), at(b), second),
                    input::<O::C, V, N>(level, (&held[$place], HELD == 2), at(c), third),
                ));
            })*};
        }
        // The registers stay registers only if the loop is unrolled, which a branch in it prevents.
        if const { O::RARE_SUITS_ALL } {
            update!(0, 1, 2, 3, 4, 5, 6, 7);
        } else {
            #[expect(clippy::needless_range_loop, reason = "the place is in the inputs too")]
            for place in 0..8 {
                update!(place);
            }
        }
        if link.writes {
            strip.add(link.operands.out as usize).cast::<[V; 8]>().write(held);
        }
        held
    }
}

macro_rules! links {
    ($module:ident, $level:ident, $V:ty, $features:literal) => {
        #[allow(clippy::too_many_arguments, reason = "each is a register")]
        #[rustfmt::skip]
        mod $module {
            use super::*;

            type Code = unsafe extern "sysv64" fn(*const Link, *mut u8, *mut u8, $V, $V, $V, $V, $V, $V, $V, $V);
            const STRIP_BYTES: usize = 8 * size_of::<$V>();

            pub fn erase(code: Code) -> LinkFn {
                // SAFETY: only `code` below turns it back, for a chain of the same level.
                LinkFn(unsafe { transmute::<Code, unsafe fn()>(code) })
            }

            #[inline(always)]
            unsafe fn code(link: *const Link) -> Code {
                // SAFETY: the caller vouches for the link, which is of this level.
                unsafe { transmute::<unsafe fn(), Code>((*link).run.0) }
            }

            pub fn ends(width: Width, gives_signs: bool) -> (StripsFn, LinkFn) {
                let strips: StripsFn = match STRIP_BYTES / width.bytes() / CHUNK {
                    1 => strips::<1>,
                    2 => strips::<2>,
                    4 => strips::<4>,
                    _ => strips::<8>,
                };
                (strips, erase(if gives_signs { give_signs } else { stop }))
            }

            #[target_feature(enable = $features)]
            unsafe fn strips<const SIZE: u32>(file: *mut u8, links: *const Link, chunks: u32) -> u32 {
                let (busy, left) = busy_strips(chunks, SIZE);
                for first in busy {
                    // SAFETY: as `Chain::run` requires. The first link reads its own input.
                    unsafe {
                        let (strip, v) = (file.add(first * (STRIP_BYTES / SIZE as usize)), std::mem::zeroed());
                        code(links)(links, strip, file, v, v, v, v, v, v, v, v);
                    }
                }
                left
            }

            #[target_feature(enable = $features)]
            pub unsafe extern "sysv64" fn operate<O: Operation, const HELD: usize, const UNIFORM: u8, const N: usize>(
                link: *const Link, strip: *mut u8, file: *mut u8,
                a: $V, b: $V, c: $V, d: $V, e: $V, f: $V, g: $V, h: $V,
            ) {
                // SAFETY: as `Chain::run` requires. Another link follows this one.
                unsafe {
                    let [a, b, c, d, e, f, g, h] = run_link::<O, $V, HELD, UNIFORM, N>(
                        Level::$level, &*link, [strip, file], [a, b, c, d, e, f, g, h]);
                    code(link.add(1))(link.add(1), strip, file, a, b, c, d, e, f, g, h)
                }
            }

            #[target_feature(enable = $features)]
            unsafe extern "sysv64" fn give_signs(
                link: *const Link, strip: *mut u8, file: *mut u8,
                a: $V, b: $V, c: $V, d: $V, e: $V, f: $V, g: $V, h: $V,
            ) {
                type Chunks = [[i32; CHUNK]; STRIP_BYTES / 4 / CHUNK];
                // SAFETY: the strip has lanes of 32 bits, and the output a word for each of its chunks.
                unsafe {
                    let first = (strip.addr() - file.addr()) / (4 * CHUNK);
                    let words = file.add((*link).operands.out as usize).cast::<u32>().add(first);
                    for (chunk, &lanes) in transmute::<[$V; 8], Chunks>([a, b, c, d, e, f, g, h]).iter().enumerate() {
                        words.add(chunk).write(crate::lanes::signs(Level::$level, lanes));
                    }
                }
            }

            #[target_feature(enable = $features)]
            unsafe extern "sysv64" fn stop(
                _: *const Link, _: *mut u8, _: *mut u8,
                _: $V, _: $V, _: $V, _: $V, _: $V, _: $V, _: $V, _: $V,
            ) {
            }
        }
    };
}

links!(avx2, Avx2, __m256i, "avx2,fma,bmi1,bmi2,lzcnt,popcnt,f16c");
links!(
    avx512,
    Avx512,
    __m512i,
    "avx2,fma,bmi1,bmi2,lzcnt,popcnt,f16c,avx512f,avx512dq,avx512bw,avx512vl,avx512cd"
);
