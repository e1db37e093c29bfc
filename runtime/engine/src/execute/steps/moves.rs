//! Register moves: broadcast a uniform value to all lanes, or copy only the active lanes.

use crate::code::Reg;
use crate::execute::batch::mask::{FULL, Mask, is_set};
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK, Lane, Operands, Simd};

pub type MoveFn = unsafe fn(*mut u8, &Operands, &Mask);

pub fn move_fn(to: Reg, from: Reg, is_masked: bool, simd: Simd) -> MoveFn {
    fn compiled<T: Lane, const UNIFORM: bool, const MASKED: bool>(simd: Simd) -> MoveFn {
        for_simd!(simd, fn[T: Lane, const UNIFORM: bool, const MASKED: bool][T, UNIFORM, MASKED]
            (file: *mut u8, operands: &Operands, mask: &Mask) = move_lanes::<T, UNIFORM, MASKED>(file, operands, mask))
    }
    fn of_width<T: Lane>(is_uniform: bool, is_masked: bool, simd: Simd) -> MoveFn {
        match (is_uniform, is_masked) {
            (true, true) => compiled::<T, true, true>(simd),
            (true, false) => compiled::<T, true, false>(simd),
            (false, _) => compiled::<T, false, true>(simd),
        }
    }
    let choose = match to.stride {
        1 => of_width::<u8>,
        2 => of_width::<u16>,
        4 => of_width::<u32>,
        _ => of_width::<u64>,
    };
    choose(from.is_uniform(), is_masked, simd)
}

#[inline(always)]
unsafe fn move_lanes<T: Lane, const UNIFORM: bool, const MASKED: bool>(
    file: *mut u8,
    operands: &Operands,
    mask: &Mask,
) {
    // SAFETY: both are registers of `T` in the file, and hold every chunk of the mask.
    unsafe {
        let source = file.add(operands.inputs[0] as usize);
        let broadcast =
            if UNIFORM { T::from_word(source.cast::<u64>().read()) } else { T::default() };
        for chunk in Bits(mask.chunks) {
            let target = file.add(operands.out as usize).cast::<[T; CHUNK]>().add(chunk);
            let mut new = if UNIFORM {
                [broadcast; CHUNK]
            } else {
                source.cast::<[T; CHUNK]>().add(chunk).read()
            };
            let word = mask.word(chunk);
            if MASKED && word != FULL {
                let old = target.read();
                for lane in 0..CHUNK {
                    new[lane] = if is_set(word, lane) { new[lane] } else { old[lane] };
                }
            }
            target.write(new);
        }
    }
}
