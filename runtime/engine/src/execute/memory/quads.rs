//! Loads and stores of four 32-bit values a lane, transposed between memory and four registers.

use super::lane_by_lane::lane_by_lane;
use super::runs::Layout;
use super::window::{Access, BundleFn, MemoryFn, Window, pattern_of, whole_window, window};
use super::{masked, prefetch, read_ahead};
use crate::code::{Distance, MemoryStep, QUAD, Transfer};
use crate::execute::batch::Mask;
use crate::execute::primitives::elements;
use crate::execute::state::Machine;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::vector::{LONG_RUN, RUN};
use cacl_builtins::lanes::{Bits, CHUNK, Level, Simd};

pub fn quad_fn(step: &MemoryStep, simd: Simd) -> MemoryFn {
    fn compiled<const LOAD: bool>(simd: Simd) -> MemoryFn {
        for_simd!(simd, fn[const LOAD: bool][LOAD](machine: &mut Machine<'_>, step: &MemoryStep)
            = transfer::<LOAD>(LEVEL, machine, step))
    }
    match (step.op.transfer, step.ahead) {
        (Transfer::Load, Some(_)) => {
            for_simd!(simd, fn[][](machine: &mut Machine<'_>, step: &MemoryStep) = {
                let plain = compiled::<true>(Simd::assume(LEVEL));
                match pattern_of(machine, step).layout {
                    Layout::Irregular => read_ahead::load::<4>(LEVEL, machine, step, plain),
                    _ => plain(machine, step),
                }
            })
        }
        (Transfer::Load, None) => compiled::<true>(simd),
        _ => compiled::<false>(simd),
    }
}

/// For a bundle of words. It applies if the loads are gathers and all 16 bytes are in bounds.
pub fn bundle_fn(simd: Simd) -> BundleFn {
    for_simd!(simd, fn[][](machine: &mut Machine<'_>, step: &MemoryStep) -> bool = load_bundle(LEVEL, machine, step))
}

#[inline(always)]
unsafe fn load_bundle(level: Level, machine: &Machine, step: &MemoryStep) -> bool {
    /// The later loads are up to three words further on, and so are their indices at most.
    const OTHERS: Distance = Distance { indices: 12, bytes: 12 };
    // SAFETY: as in `transfer`. The pattern was made for single words, so only its table applies.
    unsafe {
        let layout = pattern_of(machine, step).layout;
        if !matches!(layout, Layout::Halves | Layout::Irregular) {
            return false;
        }
        let window = whole_window(machine, step, Access::of::<u32>(false), OTHERS);
        // The words of an interleaved object are not next to each other.
        let Some(window) = window.filter(|window| window.region().spread == 1) else {
            return false;
        };
        let registers = outputs(machine, step);
        prefetch::next_tile(machine, step, &window, Layout::Irregular);
        if layout == Layout::Halves {
            load_halves(level, &window, machine.mask.chunks, registers);
        } else {
            let address = |lane| window.entry(lane).cast();
            transfer_lanes::<true, false>(level, &machine.mask, registers, 0, address);
        }
    }
    true
}

#[inline(always)]
fn outputs(machine: &Machine, step: &MemoryStep) -> [*mut f32; 4] {
    let mut registers = [std::ptr::null_mut(); 4];
    for (register, output) in registers.iter_mut().zip(&step.outputs) {
        *register = machine.pointer(output.unwrap_or(step.discard).offset);
    }
    registers
}

/// As `gathers::load_halves`, for four registers at once.
#[inline(always)]
unsafe fn load_halves(level: Level, window: &Window, chunks: u32, registers: [*mut f32; 4]) {
    let (runs, mut halves) = (&window.pattern().runs, [[[0.0f32; RUN]; 2]; 4]);
    let echoes = runs.echoes & chunks << 1;
    // SAFETY: the caller vouches for the level and the registers, and the window for each lane's 16 bytes.
    unsafe {
        for chunk in Bits(chunks) {
            if echoes >> chunk & 1 == 0 {
                let address = |lane| window.entry(chunk * CHUNK + lane).cast();
                let to = halves.as_mut_ptr();
                let to = [to, to.add(1), to.add(2), to.add(3)].map(<*mut _>::cast);
                transfer_run::<true>(level, to, 0, address);
                match runs.quarters >> chunk & 1 {
                    0 => transfer_run::<true>(level, to, RUN, address),
                    _ => halves.iter_mut().for_each(|half| half[1] = half[0]),
                }
            }
            for (register, half) in registers.into_iter().zip(halves) {
                masked::write_runs(level, register.add(chunk * CHUNK), half);
                masked::write_runs(level, register.add(chunk * CHUNK + LONG_RUN), half);
            }
        }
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
        let registers = match LOAD {
            true => outputs(machine, step),
            false => step.values.map(|register| machine.pointer(register.offset)),
        };
        let (mask, entry) = (&machine.mask, |lane| window.entry(lane).cast());
        if window.is_line() {
            let ahead = prefetch::lead(machine, step, &window);
            return transfer_lanes::<LOAD, true>(level, mask, registers, ahead, |lane| {
                window.origin.cast::<f32>().wrapping_add(4 * lane)
            });
        }
        prefetch::next_tile(machine, step, &window, Layout::Irregular);
        match window.pattern().layout {
            Layout::LongRuns => transfer_lanes::<LOAD, true>(level, mask, registers, 0, entry),
            Layout::Runs if level == Level::Avx2 => {
                transfer_lanes::<LOAD, true>(level, mask, registers, 0, entry)
            }
            _ => transfer_lanes::<LOAD, false>(level, mask, registers, 0, entry),
        }
    }
}

/// With `IS_LINE` each SIMD register's lanes are consecutive. Unless it is zero, `ahead` is how far on to prefetch.
#[inline(always)]
unsafe fn transfer_lanes<const LOAD: bool, const IS_LINE: bool>(
    level: Level,
    mask: &Mask,
    registers: [*mut f32; 4],
    ahead: usize,
    address: impl Fn(usize) -> *mut f32 + Copy,
) {
    // SAFETY: the caller vouches for the level, the registers and each active lane's address.
    unsafe {
        for chunk in Bits(mask.chunks) {
            for half in [0, LONG_RUN] {
                let (first, bits) = (chunk * CHUNK + half, (mask.word(chunk) >> half) as u16);
                if IS_LINE && ahead != 0 {
                    elements::prefetch(
                        address(first).cast::<u8>().wrapping_add(ahead),
                        LONG_RUN * usize::from(QUAD),
                    );
                }
                #[cfg(target_arch = "x86_64")]
                if level == Level::Avx512 && bits == u16::MAX {
                    avx512::transfer_long_run::<LOAD, IS_LINE>(registers, first, address);
                    continue;
                }
                for run in [0, RUN] {
                    match (bits >> run) as u8 {
                        #[cfg(target_arch = "x86_64")]
                        u8::MAX if IS_LINE && level == Level::Avx2 => {
                            avx::transfer_line::<LOAD>(registers, first + run, address(first + run))
                        }
                        u8::MAX => transfer_run::<LOAD>(level, registers, first + run, address),
                        some => {
                            for lane in Bits(some.into()) {
                                transfer_lane::<LOAD>(registers, first + run + lane, address);
                            }
                        }
                    }
                }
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

    /// As `transfer_run`, for lanes that follow each other from `start`. It stores whole registers.
    #[inline(always)]
    pub unsafe fn transfer_line<const LOAD: bool>(
        registers: [*mut f32; 4],
        first: usize,
        start: *mut f32,
    ) {
        // SAFETY: as for `transfer_run`.
        unsafe {
            if LOAD {
                return transfer_run::<true>(registers, first, |lane| {
                    start.add(4 * (lane - first))
                });
            }
            let mut rows = [_mm256_setzero_ps(); 4];
            for (bits, register) in rows.iter_mut().zip(registers) {
                *bits = _mm256_loadu_ps(register.add(first));
            }
            let [a, b, c, d] = transpose(rows);
            _mm256_storeu_ps(start, _mm256_permute2f128_ps::<0x20>(a, b));
            _mm256_storeu_ps(start.add(8), _mm256_permute2f128_ps::<0x20>(c, d));
            _mm256_storeu_ps(start.add(16), _mm256_permute2f128_ps::<0x31>(a, b));
            _mm256_storeu_ps(start.add(24), _mm256_permute2f128_ps::<0x31>(c, d));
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

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::*;

    /// Transposes the 4 by 4 matrix in each quarter.
    #[inline(always)]
    unsafe fn transpose([a, b, c, d]: [__m512; 4]) -> [__m512; 4] {
        // SAFETY: the caller vouches for AVX-512.
        unsafe {
            let (ab_low, ab_high) = (_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
            let (cd_low, cd_high) = (_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
            [
                _mm512_shuffle_ps::<0x44>(ab_low, cd_low),
                _mm512_shuffle_ps::<0xee>(ab_low, cd_low),
                _mm512_shuffle_ps::<0x44>(ab_high, cd_high),
                _mm512_shuffle_ps::<0xee>(ab_high, cd_high),
            ]
        }
    }

    /// Moves the 16 lanes from `first`. Row `n` of the matrices has lanes `n`, `n + 4` and so on, or for
    /// a line, four neighbouring lanes, whose order one more permutation then puts right.
    #[inline(always)]
    pub unsafe fn transfer_long_run<const LOAD: bool, const IS_LINE: bool>(
        registers: [*mut f32; 4],
        first: usize,
        address: impl Fn(usize) -> *mut f32,
    ) {
        // SAFETY: the caller vouches for AVX-512, the registers and the 16 addresses.
        unsafe {
            let order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
            let mut rows = [_mm512_setzero_ps(); 4];
            for (row, bits) in rows.iter_mut().enumerate() {
                let at = |quarter: usize| address(first + row + 4 * quarter);
                *bits = match (LOAD, IS_LINE) {
                    (true, true) => _mm512_loadu_ps(address(first + 4 * row)),
                    (true, false) => {
                        let low = _mm512_castps256_ps512(_mm256_loadu2_m128(at(1), at(0)));
                        _mm512_insertf32x8::<1>(low, _mm256_loadu2_m128(at(3), at(2)))
                    }
                    (false, true) => {
                        _mm512_permutexvar_ps(order, _mm512_loadu_ps(registers[row].add(first)))
                    }
                    (false, false) => _mm512_loadu_ps(registers[row].add(first)),
                };
            }
            let rows = transpose(rows);
            for (row, &bits) in rows.iter().enumerate() {
                // Stores go in the order of their lanes, so that the last of those at one address wins.
                let at = |lane: usize| address(first + 4 * row + lane);
                match (LOAD, IS_LINE) {
                    (true, true) => _mm512_storeu_ps(
                        registers[row].add(first),
                        _mm512_permutexvar_ps(order, bits),
                    ),
                    (true, false) => _mm512_storeu_ps(registers[row].add(first), bits),
                    (false, true) => _mm512_storeu_ps(at(0), bits),
                    (false, false) => {
                        for (lane, &bits) in rows.iter().enumerate() {
                            let quarters = std::mem::transmute::<__m512, [__m128; 4]>(bits);
                            _mm_storeu_ps(at(lane), quarters[row]);
                        }
                    }
                }
            }
        }
    }
}
