//! Says where the work-items of a launch are when it is told to stop, as it is at a time-out.
//!
//! The lanes first run on for a while. The innermost loop that holds all the blocks they meet is the
//! one that they are stuck in.

use crate::code::Site;
use crate::execute::batch::Mask;
use crate::execute::state::{Machine, Sample, Stall};

const SAMPLED_BLOCKS: u32 = 2000;

/// Called before each block. `None` once the lanes have been reported, and must not go on.
#[cold]
#[inline(never)]
pub fn sample(machine: &mut Machine, block: u32) -> Option<()> {
    // SAFETY: the file has this size, and is not written while it is read here.
    let file = unsafe { std::slice::from_raw_parts(machine.file, machine.job.registers.size) };
    let Some(sample) = &mut machine.sample else {
        let start = (block, machine.mask, file.to_vec());
        let sample = Sample {
            left: SAMPLED_BLOCKS,
            earliest: block,
            latest: block,
            start,
            has_recurred: false,
        };
        machine.sample = Some(sample.into());
        return Some(());
    };
    (sample.earliest, sample.latest) = (sample.earliest.min(block), sample.latest.max(block));
    let (first_block, first_mask, first_file) = &sample.start;
    sample.has_recurred |=
        block == *first_block && machine.mask == *first_mask && file == first_file;
    sample.left = sample.left.saturating_sub(1);
    if sample.left > 0 {
        return Some(());
    }
    report(machine, block);
    None
}

fn report(machine: &mut Machine, block: u32) {
    let (tables, Some(sample)) = (machine.job.tables, &machine.sample) else { return };
    let mut loops = tables.loops.iter();
    let stuck_in =
        loops.find(|it| it.blocks.contains(&sample.earliest) && it.blocks.contains(&sample.latest));
    let activity = match stuck_in {
        None => "had got here, and no loop was holding them up",
        Some(it) if it.waits_for_memory => {
            "kept spinning here, waiting for another work-item to change memory"
        }
        Some(_) if sample.has_recurred => {
            "kept spinning here with nothing changing: the loop never ends, or waits for another work-item without an atomic"
        }
        Some(_) => "kept making progress in this long loop",
    };
    let sets: Vec<_> = [(block, machine.mask)].into_iter().chain(machine.waiting.sets()).collect();
    for (index, (block, lanes)) in sets.into_iter().enumerate() {
        match stuck_in.filter(|it| it.blocks.contains(&block)) {
            Some(stuck_in) => add(machine, stuck_in.site, activity, &lanes),
            None if index == 0 => {
                add(machine, tables.block_sites[block as usize], activity, &lanes)
            }
            None => add_waiting(machine, block, &lanes),
        }
    }
}

pub fn add_waiting(machine: &mut Machine, block: u32, lanes: &Mask) {
    add(
        machine,
        machine.job.tables.block_sites[block as usize],
        "waited here for the others",
        lanes,
    );
}

fn add(machine: &mut Machine, site: Option<Site>, activity: &'static str, lanes: &Mask) {
    let (place, first) =
        (site.map(|it| machine.job.tables.place(it)), machine.work_item(lanes.first()));
    machine.reports.add_stall(Stall { place, activity, count: lanes.count(), first });
}
