//! One thread's state while it runs batches.

use super::batches::Lanes;
use super::code::Reg;
use super::mask::Mask;
use super::regions::Regions;
use super::reports::Reports;
use super::schedule::Waiting;
use super::sorting::LaneOrder;
use super::spinning::Spinners;
use super::worker::Job;
use crate::detect::History;
use cacl_protocol::WorkItem;

pub struct Machine<'a> {
    /// The registers. Each `Reg` of the job's code lies in here, with room for every lane.
    pub file: *mut u8,
    /// The lanes that run the current step; never empty.
    pub mask: Mask,
    /// The lanes of the current batch.
    pub batch_mask: &'a Mask,
    pub waiting: Waiting,
    pub spinners: Spinners,
    pub order: LaneOrder,
    pub patterns_made: u64,
    pub regions: Regions,
    pub lanes: &'a Lanes,
    /// The global id of the batch's first work-item.
    pub first_item: [u64; 3],
    pub reports: Reports,
    pub races: Option<&'a mut History>,
    pub job: &'a Job<'a>,
}

impl Machine<'_> {
    /// A copy of the mask, to go through while the machine changes.
    #[inline(always)]
    pub fn active(&self) -> Mask {
        self.mask
    }

    /// Zero-extended. `lane` must be one of the batch's.
    #[inline(always)]
    pub fn read(&self, register: Reg, lane: usize) -> u64 {
        debug_assert!(lane < self.job.code.lanes);
        // SAFETY: the register is in the file, and holds the lane.
        unsafe {
            let slot = self.file.add(register.offset as usize + lane * register.stride as usize);
            if register.stride == 4 {
                slot.cast::<u32>().read().into()
            } else {
                slot.cast::<u64>().read()
            }
        }
    }

    #[inline(always)]
    pub fn read_uniform(&self, offset: u32) -> u64 {
        self.read(Reg { offset, stride: 0 }, 0)
    }

    /// Does nothing for a result that has no register.
    #[inline(always)]
    pub fn write(&mut self, register: Option<Reg>, lane: usize, bits: u64) {
        debug_assert!(lane < self.job.code.lanes);
        let Some(register) = register else { return };
        // SAFETY: the register is in the file, and holds the lane.
        unsafe {
            let slot = self.file.add(register.offset as usize + lane * register.stride as usize);
            if register.stride == 4 {
                slot.cast::<u32>().write(bits as u32)
            } else {
                slot.cast::<u64>().write(bits)
            }
        }
    }

    /// A varying register, or a pattern, as a pointer to what it holds.
    #[inline(always)]
    pub fn pointer<T>(&self, offset: u32) -> *mut T {
        self.file.wrapping_add(offset as usize).cast()
    }

    pub fn work_item(&self, lane: usize) -> WorkItem {
        let (range, lane) = (&self.job.launch.range, self.order.home(lane));
        let global =
            [0, 1, 2].map(|d| self.first_item[d] + u64::from(self.lanes.item_steps[d][lane]));
        let within = [0, 1, 2].map(|d| global[d] - range.offset[d]);
        WorkItem {
            global,
            local: [0, 1, 2].map(|d| within[d] % range.local[d]),
            group: [0, 1, 2].map(|d| within[d] / range.local[d]),
        }
    }
}
