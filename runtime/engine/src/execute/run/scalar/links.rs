//! Binds the steps of a scalar loop to threaded code, and has the links for accesses.
//!
//! A link that cannot do its work, such as an access that is out of bounds, returns itself.

use super::branches;
use crate::code::{ScalarAccess, ScalarLoop, ScalarStep, VIEW_BYTES};
use crate::execute::primitives::elements::{read, write};
use cacl_builtins::lanes::{Course, Held, Operands, ScalarFn, ScalarLink, Simd};

/// The running lane's copy of an object, as one access sees it.
pub struct View {
    pub start: *mut u8,
    /// The access may start at offsets below this.
    pub limit: u64,
    pub shift: u64,
    pub spread: u64,
}

const _: () = assert!(size_of::<View>() == VIEW_BYTES);

pub fn bind(code: &ScalarLoop, simd: Simd) -> Vec<ScalarLink> {
    let link = |(number, step): (usize, &ScalarStep)| {
        let held = |operands: Operands| {
            operands.inputs.iter().position(|&it| Some(it) == code.held[number])
        };
        let (run, operands) = match *step {
            ScalarStep::Op(op, operands) => (op.scalar(simd, held(operands)), operands),
            ScalarStep::Math(math, operands) => (math.scalar(simd, held(operands)), operands),
            ScalarStep::Access(ref access) => return access_link(access),
            ScalarStep::Branch(ref branch) => return branches::link(branch, number, code.top),
            ScalarStep::Memory(_) | ScalarStep::Leave(_) => return ScalarLink::STOP,
        };
        ScalarLink { run, operands, extra: [0; 4] }
    };
    code.steps.iter().enumerate().map(link).collect()
}

/// A uniform register.
#[inline(always)]
pub fn word(file: *mut u8, offset: u32) -> *mut u64 {
    file.wrapping_add(offset as usize).cast()
}

fn access_link(&ScalarAccess { view, value, simple_index, ref step }: &ScalarAccess) -> ScalarLink {
    fn sized<const WRITES: bool, const IS_SIMPLE: bool>(bytes: u8) -> ScalarFn {
        match bytes {
            1 => access::<WRITES, IS_SIMPLE, 1>,
            2 => access::<WRITES, IS_SIMPLE, 2>,
            4 => access::<WRITES, IS_SIMPLE, 4>,
            _ => access::<WRITES, IS_SIMPLE, 8>,
        }
    }
    let choose = match (step.writes, simple_index.is_some()) {
        (false, false) => sized::<false, false>,
        (false, true) => sized::<false, true>,
        (true, false) => sized::<true, false>,
        (true, true) => sized::<true, true>,
    };
    let indexing = step.indexing;
    ScalarLink {
        run: choose(step.op.access.bytes),
        operands: Operands {
            out: value,
            inputs: [simple_index.unwrap_or(step.index.offset), indexing.addend, indexing.base],
        },
        extra: [view, indexing.scale, indexing.before, (indexing.mask >> 32) as u32],
    }
}

unsafe fn access<const WRITES: bool, const IS_SIMPLE: bool, const BYTES: usize>(
    link: *const ScalarLink,
    file: *mut u8,
    held: Held,
    course: Course,
) -> *const ScalarLink {
    // SAFETY: as `ScalarFn` requires. The lane's views have been written, and the offset is checked.
    unsafe {
        let Operands { out: value, inputs: [index, addend, base] } = (*link).operands;
        let [view, scale, before, upper_mask] = (*link).extra;
        let view = &*word(file, view).cast::<View>();
        let (base, addend, scale, spread, upper_mask) = match IS_SIMPLE {
            true => (0, 0, BYTES as u32, 1, 0),
            false => (*word(file, base), *word(file, addend), scale, view.spread, upper_mask),
        };
        // As in `Indexing::offset`.
        let sum = (*word(file, index)).wrapping_add(addend).wrapping_add(before.into());
        let masked = sum & (u64::from(upper_mask) << 32 | u64::from(u32::MAX));
        let offset = masked.wrapping_mul(scale.into()).wrapping_add(view.shift).wrapping_add(base);
        if offset >= view.limit {
            return stop(link);
        }
        let address = view.start.add((offset * spread) as usize);
        match WRITES {
            true => write(address, BYTES, *word(file, value)),
            false => *word(file, value) = read(address, BYTES),
        }
        ScalarLink::run_from(link.add(1), file, held, course)
    }
}

/// Out of line, so that a link's usual path takes no branch.
#[cold]
#[inline(never)]
pub fn stop(link: *const ScalarLink) -> *const ScalarLink {
    std::hint::black_box(link)
}
