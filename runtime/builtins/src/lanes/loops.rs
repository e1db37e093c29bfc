//! The loops that run one operation over the chunks of a register.

use super::{Bits, CHUNK, Lane, LaneFn, Level, Operands, Operation, Simd, apply, evaluate};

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
    unsafe fn chunk(&self, level: Level, chunk: usize, is_varying: bool) -> [T::Stored; CHUNK] {
        if is_varying {
            // SAFETY: the register is long enough for the chunk, as `LaneFn` requires.
            unsafe { T::unpack(level, self.lanes.add(chunk).read()) }
        } else {
            [self.uniform; CHUNK]
        }
    }
}

/// Bit `i` of `UNIFORM` says that input `i` is a uniform register.
#[inline(always)]
unsafe fn run_chunks<O: Operation, const UNIFORM: u8>(
    level: Level,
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
            let a = first.chunk(level, chunk, UNIFORM & 1 == 0);
            let b = second.chunk(level, chunk, UNIFORM & 2 == 0 && O::ARITY > 1);
            let c = third.chunk(level, chunk, UNIFORM & 4 == 0 && O::ARITY > 2);
            let out = apply::<O, CHUNK>(level, a, b, c);
            target.cast::<[<O::Out as Lane>::Stored; CHUNK]>().add(chunk).write(out);
        }
    }
}

fn chunk_loop<O: Operation, const UNIFORM: u8>(simd: Simd) -> Option<LaneFn> {
    Some(for_simd!(simd,
        fn[O: Operation, const UNIFORM: u8][O, UNIFORM](file: *mut u8, operands: &Operands, chunks: u32)
            = run_chunks::<O, UNIFORM>(LEVEL, file, operands, chunks)))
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
