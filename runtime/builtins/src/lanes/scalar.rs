//! Threaded code for operations on single values: each link does its work, and jumps to the next.
//!
//! The last operation's result is also *held* in a CPU register, from which a later one can take it
//! sooner than from memory.

use super::{Lane, Level, Operands, Operation, Simd, evaluate};

/// Runs links from this one on, and gives the one at which it has to stop. The second pointer is the
/// register file.
///
/// The caller promises that all operands are uniform registers of the file, and that every path ends in
/// a link that returns.
pub type ScalarFn = unsafe fn(*const ScalarLink, *mut u8, Held, Course) -> *const ScalarLink;

/// The held value. It is in a float's register too, because a move between the two kinds takes as long as an
/// addition.
#[derive(Clone, Copy)]
pub struct Held(u64, f32);

impl Held {
    #[inline(always)]
    pub fn new(word: u64) -> Self {
        Held(word, f32::from_bits(word as u32))
    }
}

/// What branches need, and other links only pass on.
#[derive(Clone, Copy)]
pub struct Course {
    /// The start of the innermost loop. A jump to it needs no load, for which every operand would wait.
    pub top: *const ScalarLink,
    /// How many more branches may be taken.
    pub fuel: usize,
}

#[derive(Clone, Copy)]
pub struct ScalarLink {
    pub run: ScalarFn,
    pub operands: Operands,
    /// For the links that the engine defines, such as loads and branches.
    pub extra: [u32; 4],
}

impl ScalarLink {
    /// A link that only returns.
    pub const STOP: ScalarLink = ScalarLink {
        run: |link, _, _, _| link,
        operands: Operands { out: 0, inputs: [0; 3] },
        extra: [0; 4],
    };

    /// # Safety
    /// As for `ScalarFn`.
    #[inline(always)]
    pub unsafe fn run_from(
        link: *const Self,
        file: *mut u8,
        held: Held,
        course: Course,
    ) -> *const Self {
        // SAFETY: as the caller promises.
        unsafe { ((*link).run)(link, file, held, course) }
    }

    /// Runs links that have no branch.
    ///
    /// # Safety
    /// As for `ScalarFn`, and the last link is `STOP`.
    #[inline(always)]
    pub unsafe fn run_straight(links: &[Self], file: *mut u8, held: u64) {
        let top = links.as_ptr();
        // SAFETY: as the caller promises.
        unsafe { Self::run_from(top, file, Held::new(held), Course { top, fuel: 0 }) };
    }
}

/// Input number `HELD` is the held value, if there is such an input.
#[inline(always)]
unsafe fn operate<O: Operation, const HELD: usize>(
    link: *const ScalarLink,
    file: *mut u8,
    held: Held,
    course: Course,
) -> *const ScalarLink {
    // SAFETY: as `ScalarFn` requires.
    unsafe {
        let (operands, mut words) = (&(*link).operands, [held.0; 3]);
        if [O::A::IS_F32, O::B::IS_F32, O::C::IS_F32, false][HELD] {
            words = [held.1.to_bits().into(); 3];
        }
        for input in (0..O::ARITY).filter(|&input| input != HELD) {
            words[input] = file.add(operands.inputs[input] as usize).cast::<u64>().read();
        }
        let result = evaluate::<O>(words);
        file.add(operands.out as usize).cast::<u64>().write(result);
        ScalarLink::run_from(link.add(1), file, Held::new(result), course)
    }
}

/// `held` is the input that equals the held value, if any.
pub fn scalar<O: Operation>(simd: Simd, held: Option<usize>) -> ScalarFn {
    fn compiled<O: Operation, const HELD: usize>(simd: Simd) -> ScalarFn {
        #[cfg_attr(
            target_arch = "x86_64",
            target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")
        )]
        unsafe fn with_fma<O: Operation, const HELD: usize>(
            link: *const ScalarLink,
            file: *mut u8,
            held: Held,
            course: Course,
        ) -> *const ScalarLink {
            // SAFETY: as `ScalarFn` requires.
            unsafe { operate::<O, HELD>(link, file, held, course) }
        }
        if simd.level() == Level::Baseline { operate::<O, HELD> } else { with_fma::<O, HELD> }
    }
    match held {
        Some(0) if const { O::IS_CHAINED } => compiled::<O, 0>(simd),
        Some(1) if const { O::IS_CHAINED && O::ARITY > 1 } => compiled::<O, 1>(simd),
        Some(2) if const { O::IS_CHAINED && O::ARITY > 2 } => compiled::<O, 2>(simd),
        _ => compiled::<O, 3>(simd),
    }
}
