//! Finds accesses that are misaligned, or that a buffer's flags forbid.

use crate::code::MemoryStep;
use crate::execute::{Accesses, FindingKey, Machine, Observer, describe_access};
use cacl_protocol::Kind;

pub struct MisuseDetector;

impl Observer for MisuseDetector {
    fn access(&mut self, machine: &mut Machine, accesses: &Accesses) {
        let Accesses { step, region, .. } = *accesses;
        let forbidden = if step.writes && !region.writable {
            Some(", which is read-only")
        } else {
            (step.op.transfer.reads() && !region.readable).then_some(", which is write-only")
        };
        if let Some(fault) = forbidden {
            accesses.each(|lane, _| flag(machine, Kind::Access, step, lane, fault));
        }
        let align = machine.job.tables.site(step.site).align.max(1) as usize;
        let excess = |address: *mut u8| {
            address.addr().wrapping_sub(step.op.access.part as usize) & (align - 1)
        };
        let mut any_excess = 0;
        accesses.each_unrolled(|_, address| any_excess |= excess(address));
        if any_excess == 0 {
            return;
        }
        accesses.each(|lane, address| {
            if excess(address) != 0 {
                let fault = format!(" is not aligned to {align} bytes");
                flag(machine, Kind::Misaligned, step, lane, &fault);
            }
        });
    }
}

/// Reports one lane's access, if the launch asks for this kind. `fault` ends the message.
#[cold]
fn flag(machine: &mut Machine, kind: Kind, step: &MemoryStep, lane: usize, fault: &str) {
    if machine.job.launch.detect.contains(kind) {
        let location = machine.locate(step, lane);
        machine.report(
            FindingKey::new(kind, step.site),
            lane,
            step.op.access.part == 0,
            |machine| describe_access(machine, kind, step, location, fault),
        );
    }
}
