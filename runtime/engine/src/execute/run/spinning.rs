//! Notices lanes that spin on an atomic, as they do around a lock, while other lanes are held up
//! behind them. `strands.rs` then lets those others run.

use crate::code::Scope;
use crate::execute::batch::Mask;
use crate::execute::state::{Laps, Machine};

/// Called on the way back to a loop's header. The lanes spin if none of them has left the loop for
/// `patience` iterations.
pub fn must_stop(machine: &mut Machine, header: u32, patience: u16) -> bool {
    let (lanes, all) = (machine.mask.count(), &mut machine.spinners.laps);
    // The lanes have left the loops inside this one.
    while all.pop_if(|laps| laps.header > header).is_some() {}
    let same = all.pop_if(|laps| laps.header == header).filter(|laps| laps.lanes == lanes);
    let count = same.map_or(1, |laps| laps.count + 1) % patience;
    all.push(Laps { header, lanes, count });
    // A time-out wants to see where the lanes stay.
    count == 0
        && machine.sample.is_none()
        && (machine.spinners.takes_turns || held_up(machine).chunks != 0)
}

/// The waiting lanes that may go on without the active ones.
pub fn held_up(machine: &Machine) -> Mask {
    let mut lanes = Mask::default();
    machine.waiting.sets().for_each(|(_, mut set)| lanes.take(&mut set));
    if machine.job.tables.uses_sub_groups && lanes.chunks != 0 {
        lanes.subtract(&machine.teams(Scope::SubGroup.into()).flatten().collect());
    }
    lanes
}
