//! Lets other lanes run while some spin on an atomic, as they do around a lock.
//!
//! Lanes that wait at a later block normally run only once the loop is over, and their blocks may
//! reuse the loop's registers. So spinning lanes are suspended with a copy of the whole register
//! file. They never rejoin the others, which rules this out for kernels with barriers.

use crate::execute::state::Machine;

/// A loop counts as spinning after this many iterations in which no lane left it.
const PATIENCE: u32 = 16;

/// Called on the way back to `header`. Suspending the active lanes leaves the mask empty.
pub fn suspend_if_spinning(machine: &mut Machine, header: u32) {
    let spinners = &mut machine.spinners;
    let is_repeat = std::mem::replace(&mut spinners.last, machine.mask) == machine.mask;
    spinners.repeats = if is_repeat { spinners.repeats + 1 } else { 0 };
    if spinners.repeats < PATIENCE {
        return;
    }
    spinners.repeats = 0;
    if !machine.waiting.blocks.is_empty() || !spinners.suspended.is_empty() {
        // SAFETY: the file has this size, and is not written while it is copied.
        let file = unsafe { std::slice::from_raw_parts(machine.file, machine.job.registers.size) };
        spinners.suspended.push_back((header, std::mem::take(&mut machine.mask), file.to_vec()));
    }
}

/// Resumes the lanes that have been suspended for longest, and gives their block.
#[inline]
pub fn resume(machine: &mut Machine) -> Option<u32> {
    let (block, mask, file) = machine.spinners.suspended.pop_front()?;
    // SAFETY: it is a copy of this file.
    unsafe { machine.file.copy_from_nonoverlapping(file.as_ptr(), file.len()) };
    machine.mask = mask;
    Some(block)
}
