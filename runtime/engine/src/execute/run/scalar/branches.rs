//! The links for the branches of a scalar loop.
//!
//! One target of a branch is its *quick* one, which is known without a load where possible. The other is
//! reached through a function of its own, which also keeps the compiler from making a select of the two.

use super::links::{stop, word};
use crate::code::{Comparison, Op, ScalarBranch};
use cacl_builtins::lanes::{Course, Held, Operands, ScalarFn, ScalarLink};

/// The test.
const EQUAL: u8 = 0;
const BELOW: u8 = 1;
const LESS_32: u8 = 2;
const LESS_64: u8 = 3;
/// The sum: there is none, there is one, or it is also the test's left side.
const NO_SUM: u8 = 0;
const ADDS: u8 = 1;
const COUNTS: u8 = 2;
/// The quick target.
const TOP: u8 = 0;
const NEXT: u8 = 1;
const ELSEWHERE: u8 = 2;

/// `number` is the branch's own index, and `top` that of `Course::top`.
pub fn link(branch: &ScalarBranch, number: usize, top: usize) -> ScalarLink {
    let Comparison { inputs: [mut left, mut right], sign, passes_if_less, passes_if_equal } =
        branch.comparison;
    let mut targets = branch.targets.map(|target| target as usize);
    if passes_if_less && passes_if_equal {
        (left, right, targets) = (right, left, [targets[1], targets[0]]);
    }
    let test = match sign {
        _ if !passes_if_less => EQUAL,
        0 => BELOW,
        0x8000_0000 => LESS_32,
        _ => LESS_64,
    };
    let sum = branch.sum.map_or(NO_SUM, |sum| if sum.out == left { COUNTS } else { ADDS });
    let kinds = targets.map(|it| {
        if it == top {
            TOP
        } else if it == number + 1 {
            NEXT
        } else {
            ELSEWHERE
        }
    });
    let side = usize::from(kinds[1] < kinds[0]);
    let bytes_to =
        |target: usize| (target.wrapping_sub(number).wrapping_mul(size_of::<ScalarLink>())) as u32;
    ScalarLink {
        run: compiled(test, sum, kinds[side], side == 0),
        operands: branch.sum.unwrap_or_default(),
        extra: [left, right, bytes_to(targets[side]), bytes_to(targets[1 - side])],
    }
}

fn compiled(test: u8, sum: u8, quick: u8, if_passes: bool) -> ScalarFn {
    fn by_side<const TEST: u8, const SUM: u8, const QUICK: u8>(if_passes: bool) -> ScalarFn {
        if if_passes { jump::<TEST, SUM, QUICK, true> } else { jump::<TEST, SUM, QUICK, false> }
    }
    fn by_target<const TEST: u8, const SUM: u8>(quick: u8, if_passes: bool) -> ScalarFn {
        let choices = [
            by_side::<TEST, SUM, TOP>,
            by_side::<TEST, SUM, NEXT>,
            by_side::<TEST, SUM, ELSEWHERE>,
        ];
        choices[usize::from(quick)](if_passes)
    }
    fn by_sum<const TEST: u8>(sum: u8, quick: u8, if_passes: bool) -> ScalarFn {
        let choices =
            [by_target::<TEST, NO_SUM>, by_target::<TEST, ADDS>, by_target::<TEST, COUNTS>];
        choices[usize::from(sum)](quick, if_passes)
    }
    let choices = [by_sum::<EQUAL>, by_sum::<BELOW>, by_sum::<LESS_32>, by_sum::<LESS_64>];
    choices[usize::from(test)](sum, quick, if_passes)
}

/// Takes the quick target if the test's result is `IF_PASSES`.
unsafe fn jump<const TEST: u8, const SUM: u8, const QUICK: u8, const IF_PASSES: bool>(
    link: *const ScalarLink,
    file: *mut u8,
    held: Held,
    mut course: Course,
) -> *const ScalarLink {
    let Some(fuel) = course.fuel.checked_sub(1) else { return stop(link) };
    course.fuel = fuel;
    // SAFETY: as `ScalarFn` requires. Both targets are links of the same loop.
    unsafe {
        let ScalarLink { operands: Operands { out, inputs: [a, b, _] }, ref extra, .. } = *link;
        let mut sum = 0;
        if SUM != NO_SUM {
            sum = Op::Add32.evaluate_inline([*word(file, a), *word(file, b), 0]);
            *word(file, out) = sum;
        }
        let (left, right) =
            (if SUM == COUNTS { sum } else { *word(file, extra[0]) }, *word(file, extra[1]));
        let passes = match TEST {
            EQUAL => left == right,
            BELOW => left < right,
            LESS_32 => (left as i32) < right as i32,
            _ => (left as i64) < right as i64,
        };
        let next = match QUICK {
            _ if passes != IF_PASSES => return take_other_target(link, file, held, course),
            TOP => course.top,
            NEXT => link.add(1),
            _ => link.byte_offset(extra[2] as i32 as isize),
        };
        ScalarLink::run_from(next, file, held, course)
    }
}

#[cold]
#[inline(never)]
unsafe fn take_other_target(
    link: *const ScalarLink,
    file: *mut u8,
    held: Held,
    course: Course,
) -> *const ScalarLink {
    // SAFETY: as in `jump`.
    unsafe {
        ScalarLink::run_from(link.byte_offset((*link).extra[3] as i32 as isize), file, held, course)
    }
}
