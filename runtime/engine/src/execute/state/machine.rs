//! The machine: one thread's registers, lanes and memory, and the ways to reach them.

use super::job::Job;
use super::lane_sets::{Permutation, Sample, Spinners, Waiting};
use super::region::Region;
use super::regions::Regions;
use super::reports::{FindingKey, Phase, Reports};
use crate::code::{MemoryStep, Reg, Scope, Site, Target, Team};
use crate::execute::batch::{Lanes, Mask};
use crate::execute::primitives::elements;
use cacl_builtins::lanes::{Bits, CHUNK};
use cacl_protocol::{Finding, Kind, WorkItem};
use std::ops::Range;

/// The region that an access means, if any, and its offset into the lane's copy of that region.
/// Without a region, the offset is the address.
pub type Location = (Option<usize>, u64);

pub struct Machine<'a> {
    /// The registers. Each `Reg` of the job's code lies in here, with room for every lane.
    pub file: *mut u8,
    /// The active lanes: those that run the current step. There is at least one.
    pub mask: Mask,
    /// The lanes of the current batch.
    pub batch_mask: &'a Mask,
    pub waiting: Waiting,
    pub spinners: Spinners,
    pub permutation: Permutation,
    /// Present once the launch has been told to stop.
    pub sample: Option<Box<Sample>>,
    pub patterns_made: u64,
    pub regions: Regions,
    pub lanes: &'a Lanes,
    /// The ids of the batch's first work-item and of its first group.
    pub first_item: [u64; 3],
    pub first_group: [u64; 3],
    pub reports: Reports,
    pub job: &'a Job<'a>,
}

impl<'a> Machine<'a> {
    /// `file` is the job's register file, zeroed, and `blocks` is how many blocks its code has.
    pub fn new(
        job: &'a Job<'a>,
        lanes: &'a Lanes,
        file: *mut u8,
        regions: Regions,
        blocks: usize,
    ) -> Self {
        Machine {
            file,
            mask: lanes.masks[0],
            batch_mask: &lanes.masks[0],
            waiting: Waiting::new(blocks),
            spinners: Spinners::default(),
            permutation: Permutation::default(),
            sample: None,
            patterns_made: 0,
            regions,
            lanes,
            first_item: [0; 3],
            first_group: [0; 3],
            reports: Reports::default(),
            job,
        }
    }

    /// `start` is the batch's first group, counted from the plan's.
    #[inline(always)]
    pub fn start_batch(&mut self, batch: u64, start: [u64; 3]) {
        let plan = self.job.plan;
        self.first_item = [0, 1, 2].map(|d| plan.first_item[d] + start[d] * plan.local[d]);
        self.first_group = [0, 1, 2].map(|d| plan.first_group[d] + start[d]);
        self.batch_mask = self.lanes.mask_at(plan, start);
        self.mask = *self.batch_mask;
        self.spinners.laps.clear();
        self.reports.phase = Phase { batch, barriers: 0 };
        for region in self.regions.zeroed.iter().map(|&number| &self.regions.all[number]) {
            // SAFETY: a local region is this thread's own memory.
            unsafe { region.start.write_bytes(0, region.extent as usize) };
        }
    }

    /// A copy of the mask, to go through while the machine changes.
    #[inline(always)]
    pub fn active(&self) -> Mask {
        self.mask
    }

    /// Zero-extended. `lane` must be one of the batch's.
    #[inline(always)]
    pub fn read(&self, register: Reg, lane: usize) -> u64 {
        debug_assert!(lane < self.job.registers.lanes);
        // SAFETY: the register is in the file, and holds the lane.
        unsafe {
            let slot = self.file.add(register.offset as usize + lane * register.stride as usize);
            if register.stride == 4 {
                slot.cast::<u32>().read().into()
            } else if register.stride.is_multiple_of(8) {
                slot.cast::<u64>().read()
            } else {
                elements::read(slot, register.stride as usize)
            }
        }
    }

    #[inline(always)]
    pub fn read_uniform(&self, offset: u32) -> u64 {
        self.read(Reg { offset, stride: 0 }, 0)
    }

    /// As much of a register as a store of this size writes.
    #[inline(always)]
    pub fn read_bytes(&self, register: Reg, lane: usize, bytes: usize) -> u64 {
        self.read(register, lane) & (u64::MAX >> (64 - 8 * bytes))
    }

    /// Does nothing for a result that has no register.
    #[inline(always)]
    pub fn write(&mut self, register: Option<Reg>, lane: usize, bits: u64) {
        debug_assert!(lane < self.job.registers.lanes);
        let Some(register) = register else { return };
        // SAFETY: the register is in the file, and holds the lane.
        unsafe {
            let slot = self.file.add(register.offset as usize + lane * register.stride as usize);
            if register.stride == 4 {
                slot.cast::<u32>().write(bits as u32)
            } else if register.stride.is_multiple_of(8) {
                slot.cast::<u64>().write(bits)
            } else {
                elements::write(slot, register.stride as usize, bits)
            }
        }
    }

    /// Sets these lanes of a register to zero.
    pub fn zero(&mut self, register: Reg, lanes: &Mask) {
        let words = self.pointer::<u32>(register.offset);
        match register.stride {
            // SAFETY: the register has a word for each lane.
            4 => lanes.each_unrolled(|lane| unsafe { words.add(lane).write(0) }),
            _ => lanes.each(|lane| self.write(Some(register), lane, 0)),
        }
    }

    /// The active lanes in which a boolean register is true. It is quick where there are none.
    pub fn lanes_where(&self, test: Reg) -> Mask {
        if test.is_uniform() {
            return if self.read(test, 0) as u32 != 0 { self.mask } else { Mask::default() };
        }
        let mut found = Mask::default();
        for chunk in Bits(self.mask.chunks) {
            // SAFETY: a boolean is a register of 32 bits, which holds the batch's chunks.
            let words = unsafe { &*self.pointer::<[u32; CHUNK]>(test.offset).add(chunk) };
            if words.iter().fold(0, |any, word| any | word) != 0 {
                let bits = (0..CHUNK).fold(0, |bits, at| bits | u32::from(words[at] != 0) << at);
                found.set_word(chunk, bits & self.mask.word(chunk));
            }
        }
        found
    }

    /// A varying register, or a pattern, as a pointer to what it holds.
    #[inline(always)]
    pub fn pointer<T>(&self, offset: u32) -> *mut T {
        self.file.wrapping_add(offset as usize).cast()
    }

    #[inline(always)]
    pub fn offset_at(&self, MemoryStep { indexing, .. }: &MemoryStep, index: u64) -> u64 {
        let sum = index.wrapping_add(self.read_uniform(indexing.addend));
        self.read_uniform(indexing.base).wrapping_add(indexing.offset(sum))
    }

    #[inline(always)]
    pub fn locate(&mut self, step: &MemoryStep, lane: usize) -> Location {
        let offset = self.offset_at(step, self.read(step.index, lane));
        match step.target {
            Target::Object(number) => (
                Some(number as usize),
                offset.wrapping_add(self.regions.all[number as usize].shift),
            ),
            Target::Origin(origin) => self.locate_address(self.read(origin, lane), offset, lane),
        }
    }

    /// For an address that was derived from `origin`.
    pub fn locate_address(&mut self, origin: u64, address: u64, lane: usize) -> Location {
        let number = self.regions.target(self.job, origin, address);
        let start =
            number.map_or(0, |number| self.address(&self.regions.all[number], 0, lane) as u64);
        (number, address.wrapping_sub(start))
    }

    /// The address of an offset into the lane's copy of a region.
    #[inline(always)]
    pub fn address(&self, region: &Region, offset: u64, lane: usize) -> *mut u8 {
        let copy = u64::from(self.lanes.copies(region.copies)[lane]);
        region.start.wrapping_add((offset * region.spread + copy * region.stride) as usize)
    }

    /// The lanes in a full team. The last team of a work-group may have fewer.
    pub fn team_size(&self, team: Team) -> usize {
        match team.scope {
            Scope::WorkGroup => self.lanes.group_size,
            Scope::SubGroup => {
                self.job.sub_group_size().min(team.cluster.map_or(usize::MAX, usize::from))
            }
        }
    }

    /// The lanes of each team that has an active one.
    pub fn teams(&self, team: Team) -> impl Iterator<Item = Range<usize>> + use<> {
        let (group, mask, size) = (self.lanes.group_size, self.mask, self.team_size(team));
        let groups = (0..=mask.last()).step_by(group);
        let teams = groups.flat_map(move |first| {
            (first..first + group)
                .step_by(size)
                .map(move |start| start..(start + size).min(first + group))
        });
        teams.filter(move |team| mask.count_in(team.clone()) > 0)
    }

    /// Adds a finding, or counts it again. `describe` runs only the first time. Of the scalars of
    /// one vector, just one `counts`.
    pub fn report(
        &mut self,
        key: FindingKey,
        lane: usize,
        counts: bool,
        describe: impl FnOnce(&Self) -> Finding,
    ) {
        if let Some(finding) = self.reports.findings.get_mut(&key) {
            finding.count += u64::from(counts);
            return;
        }
        let described = describe(self);
        let finding = Finding {
            kernel: Some(self.job.signature.name.clone()),
            place: Some(self.job.tables.place(key.site)),
            work_item: described.work_item.or(Some(self.work_item(lane))),
            ..described
        };
        self.reports.findings.insert(key, finding);
    }

    pub fn has_reported(&self, key: FindingKey) -> bool {
        self.reports.findings.contains_key(&key)
    }

    pub fn report_plainly(&mut self, kind: Kind, site: Site, lane: usize, message: &str) {
        self.report(FindingKey::new(kind, site), lane, true, |_| Finding::new(kind, message));
    }

    pub fn work_item(&self, lane: usize) -> WorkItem {
        let (range, lane) = (&self.job.launch.range, self.permutation.home(lane));
        let global =
            [0, 1, 2].map(|d| self.first_item[d] + u64::from(self.lanes.item_distances[d][lane]));
        let within = [0, 1, 2].map(|d| global[d] - range.offset[d]);
        WorkItem {
            global,
            local: [0, 1, 2].map(|d| within[d] % range.local[d]),
            group: [0, 1, 2].map(|d| within[d] / range.local[d]),
        }
    }
}
