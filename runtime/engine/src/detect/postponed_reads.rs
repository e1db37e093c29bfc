//! Reads of local memory whose recording is put off.
//!
//! Between two barriers most kernels only read a tile. Such reads can race with nothing, unless a write
//! follows before the next barrier. So they are merely listed, and that barrier throws the list away.

use super::area::{Area, Touch};
use super::happens_before::{HappensBefore, Time};
use crate::code::Site;
use crate::execute::{Accesses, Mask};

/// Past this many addresses, reads are recorded at once.
const MAX_ADDRESSES: usize = 1 << 20;

#[derive(Default)]
pub struct PostponedReads {
    /// The area was written since the last barrier, so reads can't be put off.
    is_written: bool,
    steps: Vec<Read>,
    /// Those of each step's lanes, in order.
    addresses: Vec<usize>,
}

struct Read {
    site: Site,
    time: Time,
    bytes: usize,
    lanes: Mask,
}

impl PostponedReads {
    /// Every access so far happens before every later one.
    pub fn clear(&mut self) {
        self.is_written = false;
        self.steps.clear();
        self.addresses.clear();
    }

    /// Returns whether these accesses were put off. If not, the area has all the earlier ones that
    /// they could race with.
    pub fn offer(
        &mut self,
        accesses: &Accesses,
        area: &mut Area,
        order: &mut HappensBefore,
    ) -> bool {
        let Accesses { step, lanes, .. } = *accesses;
        if step.writes {
            self.record_all(area, order);
            self.is_written = true;
        }
        let is_plain = !step.op.transfer.is_atomic() && !step.op.access.is_volatile;
        let can_wait = is_plain && !self.is_written && self.addresses.len() < MAX_ADDRESSES;
        if can_wait {
            self.steps.push(Read {
                site: step.site,
                time: order.now,
                bytes: step.op.access.bytes.into(),
                lanes,
            });
            accesses.extend_with_addresses(&mut self.addresses);
        }
        can_wait
    }

    fn record_all(&mut self, area: &mut Area, order: &mut HappensBefore) {
        let mut addresses = self.addresses.drain(..);
        for Read { site, time, bytes, lanes } in self.steps.drain(..) {
            for (lane, address) in lanes.lanes().zip(&mut addresses) {
                let touch = Touch { lane, site, time, writes: false, atomic: None };
                area.record(order, address, bytes, touch);
            }
        }
    }
}
