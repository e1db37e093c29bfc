//! Loads and stores of four 32-bit values a lane, transposed between memory and four registers.

use super::lane_by_lane::lane_by_lane;
use super::window::{MemoryFn, window};
use crate::code::MemoryStep;
use crate::code::{QUAD, Transfer};
use crate::execute::batch::mask::FULL;
use crate::execute::primitives::vector::RUN;
use crate::execute::state::Machine;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK, Level, Simd};

pub fn quad_fn(step: &MemoryStep, simd: Simd) -> MemoryFn {
    fn compiled<const LOAD: bool>(simd: Simd) -> MemoryFn {
        for_simd!(simd, fn[const LOAD: bool][LOAD](machine: &mut Machine<'_>, step: &MemoryStep)
            = transfer::<LOAD>(LEVEL, machine, step))
    }
    if step.op.transfer == Transfer::Load {
        compiled::<true>(simd)
    } else {
        compiled::<false>(simd)
    }
}

#[inline(always)]
unsafe fn transfer<const LOAD: bool>(level: Level, machine: &mut Machine, step: &MemoryStep) {
    // SAFETY: the window vouches for each active lane's 16 bytes, the four registers are varying
    // ones of 32 bits, and the caller vouches for `level`.
    unsafe {
        let Some(window) = window(machine, step) else {
            return lane_by_lane(machine, step);
        };
        let registers = if LOAD {
            step.outputs.map(|output| output.unwrap_or(step.discard))
        } else {
            step.values
        };
        let registers = registers.map(|register| machine.pointer::<f32>(register.offset));
        let address = |lane: usize| window.address(lane, QUAD.into()).cast::<f32>();
        for chunk in Bits(machine.mask.chunks) {
            let word = machine.mask.word(chunk);
            if word == FULL {
                for run in 0..CHUNK / RUN {
                    transfer_run::<LOAD>(level, registers, chunk * CHUNK + run * RUN, address);
                }
            } else {
                Bits(word)
                    .for_each(|bit| transfer_lane::<LOAD>(registers, chunk * CHUNK + bit, address));
            }
        }
    }
}

#[inline(always)]
unsafe fn transfer_lane<const LOAD: bool>(
    registers: [*mut f32; 4],
    lane: usize,
    address: impl Fn(usize) -> *mut f32,
) {
    for (part, register) in registers.into_iter().enumerate() {
        // SAFETY: the caller vouches for the registers and the address.
        unsafe {
            let (memory, register) = (address(lane).add(part), register.add(lane));
            if LOAD {
                register.write(memory.read_unaligned())
            } else {
                memory.write_unaligned(register.read())
            }
        }
    }
}

/// Moves the eight lanes from `first`.
///
/// # Safety
/// The CPU has `level`, the registers hold those lanes, and each address has 16 valid bytes.
#[inline(always)]
pub unsafe fn transfer_run<const LOAD: bool>(
    level: Level,
    registers: [*mut f32; 4],
    first: usize,
    address: impl Fn(usize) -> *mut f32,
) {
    // SAFETY: as the caller promises.
    unsafe {
        match level {
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 | Level::Avx512 => avx::transfer_run::<LOAD>(registers, first, address),
            _ => (first..first + RUN)
                .for_each(|lane| transfer_lane::<LOAD>(registers, lane, &address)),
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx {
    use std::arch::x86_64::*;

    /// Transposes the 4 by 4 matrix in each half.
    #[inline(always)]
    unsafe fn transpose([a, b, c, d]: [__m256; 4]) -> [__m256; 4] {
        // SAFETY: the caller vouches for AVX.
        unsafe {
            let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
            [
                _mm256_shuffle_ps::<0x44>(ab_low, cd_low),
                _mm256_shuffle_ps::<0xee>(ab_low, cd_low),
                _mm256_shuffle_ps::<0x44>(ab_high, cd_high),
                _mm256_shuffle_ps::<0xee>(ab_high, cd_high),
            ]
        }
    }

    #[inline(always)]
    pub unsafe fn transfer_run<const LOAD: bool>(
        registers: [*mut f32; 4],
        first: usize,
        address: impl Fn(usize) -> *mut f32,
    ) {
        // SAFETY: the caller vouches for AVX, the registers and the eight addresses.
        unsafe {
            let mut rows = [_mm256_setzero_ps(); 4];
            for (row, bits) in rows.iter_mut().enumerate() {
                *bits = match LOAD {
                    true => _mm256_loadu2_m128(address(first + row + 4), address(first + row)),
                    false => _mm256_loadu_ps(registers[row].add(first)),
                };
            }
            for (row, &bits) in transpose(rows).iter().enumerate() {
                match LOAD {
                    true => _mm256_storeu_ps(registers[row].add(first), bits),
                    false => {
                        _mm256_storeu2_m128(address(first + row + 4), address(first + row), bits)
                    }
                }
            }
        }
    }
}
