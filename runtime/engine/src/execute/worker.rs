//! Shares the batches of one plan among threads, and sets each thread up to run them.

use super::batches::{Lanes, Plan};
use super::code::Code;
use super::machine::Machine;
use super::regions::Regions;
use super::reports::Reports;
use super::{DefaultFloatMode, pool, schedule};
use crate::Signature;
use crate::detect::History;
use crate::ir::{Action, BatchValue, Query, Space};
use crate::launch::{Argument, Launch, OutOfResources};
use crate::lower::Lowered;
use crate::variables::Variables;
use crate::zeroed::Zeroed;
use cacl_builtins::image::Image;
use cacl_builtins::lanes::Simd;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// A thread takes one part in this many of its share of the batches that are left.
const CLAIM_DIVISOR: u64 = 8;

pub struct Job<'a> {
    pub signature: &'a Signature,
    pub launch: &'a Launch<'a>,
    pub lowered: &'a Lowered,
    pub code: &'a Code,
    pub plan: &'a Plan,
    pub variables: &'a Variables,
    /// The program's coverage counters.
    pub counters: &'a [AtomicU64],
    /// Bytes that the launch has printed.
    pub printed: &'a AtomicUsize,
    pub simd: Simd,
}

impl<'a> Job<'a> {
    /// Looking for races takes a single thread, which also makes what it finds repeatable.
    ///
    /// # Safety
    /// The launch's memory is valid.
    pub unsafe fn run(
        &self,
        threads: usize,
        races: Option<&mut History>,
    ) -> Result<Reports, OutOfResources> {
        let lanes = self.plan.lanes();
        let next = AtomicU64::new(0);
        let threads = (threads as u64).min(self.plan.batch_count());
        if threads == 1 || races.is_some() {
            // SAFETY: as the caller promises.
            return unsafe { self.work(&lanes, &next, 1, races) };
        }
        let results = Mutex::new(Vec::new());
        pool::share(threads as usize - 1, &|| {
            if next.load(Relaxed) < self.plan.batch_count() {
                // SAFETY: as the caller promises; `share` returns only when all threads are done.
                let result = unsafe { self.work(&lanes, &next, threads, None) };
                results.lock().unwrap_or_else(std::sync::PoisonError::into_inner).push(result);
            }
        });
        let results = results.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner);
        results.into_iter().try_fold(Reports::default(), |all, more| Ok(all.merged(more?)))
    }

    unsafe fn work(
        &self,
        lanes: &Lanes,
        next: &AtomicU64,
        threads: u64,
        races: Option<&mut History>,
    ) -> Result<Reports, OutOfResources> {
        let _mode = DefaultFloatMode::enter();
        let file = Zeroed::new(self.code.file_size, 64)?;
        let mut machine = Machine {
            file: file.start(),
            mask: lanes.masks[0],
            batch_mask: &lanes.masks[0],
            waiting: schedule::Waiting::new(self.code.blocks.len()),
            spinners: Default::default(),
            order: Default::default(),
            patterns_made: 0,
            regions: Regions::new(self, self.plan.groups_per_batch())?,
            lanes,
            first_item: [0; 3],
            reports: Reports::default(),
            races,
            job: self,
        };
        if let Some(races) = &mut machine.races {
            races.attach(self, &machine.regions.all)?;
        }
        machine.fill_leaves();
        let is_moving = |leaf: &&(Action, _)| {
            matches!(leaf.0, Action::Batch(BatchValue::FirstItem(_) | BatchValue::FirstGroup(_)))
        };
        let moving: Vec<_> = self.code.leaves.iter().filter(is_moving).collect();
        let (run_batch, count) = (schedule::batch_fn(self.simd), self.plan.batch_count());
        let size_at = |start: u64| ((count - start) / (threads * CLAIM_DIVISOR)).max(1);
        // SAFETY: the machine is set up for this code, and the caller vouches for the memory.
        unsafe {
            schedule::run_steps(&mut machine, &self.code.blocks[0].steps);
            while let Ok(first) = next.fetch_update(Relaxed, Relaxed, |start| {
                (start < count).then(|| start + size_at(start))
            }) {
                let mut start = self.plan.start_of(first);
                for batch in first..first + size_at(first) {
                    machine.start_batch(batch, start);
                    for &&(action, register) in &moving {
                        let bits = match action {
                            Action::Batch(BatchValue::FirstItem(d)) => {
                                machine.first_item[usize::from(d)]
                            }
                            Action::Batch(BatchValue::FirstGroup(d)) => {
                                self.plan.first_group[usize::from(d)] + start[usize::from(d)]
                            }
                            _ => continue,
                        };
                        machine.write(Some(register), 0, bits);
                    }
                    run_batch(&mut machine);
                    self.plan.advance(&mut start);
                }
            }
            machine.regions.publish_tallies();
        }
        machine.reports.publish_counts(self.counters);
        Ok(machine.reports)
    }

    fn query(&self, query: Query) -> u64 {
        let range = &self.launch.range;
        match query {
            Query::GlobalSize(d) => range.global[usize::from(d)],
            Query::LocalSize(d) => self.plan.local[usize::from(d)],
            Query::EnqueuedLocalSize(d) => range.local[usize::from(d)],
            Query::NumGroups(d) => {
                range.global[usize::from(d)].div_ceil(range.local[usize::from(d)])
            }
            Query::GlobalOffset(d) => range.offset[usize::from(d)],
            Query::WorkDim => range.dimensions.into(),
            Query::MaxSubGroupSize => self.sub_group_size() as u64,
            Query::IsWatched => self.lowered.variant.is_watched.into(),
            Query::GlobalId(_) | Query::LocalId(_) | Query::GroupId(_) => {
                unreachable!("ids are batch values by now")
            }
        }
    }

    pub fn sub_group_size(&self) -> usize {
        self.launch
            .range
            .local
            .iter()
            .product::<u64>()
            .min(self.launch.sub_group_size.into())
            .max(1) as usize
    }

    pub fn image(&self, argument: usize) -> Option<&'a Image> {
        match self.launch.arguments.get(argument) {
            Some(Argument::Image(image)) => Some(image),
            _ => None,
        }
    }

    /// Its position, if the module gives it no name.
    pub fn argument_name(&self, index: usize) -> String {
        let name = self.signature.params.get(index).and_then(|param| param.name.clone());
        name.unwrap_or_else(|| format!("#{index}"))
    }

    fn param(&self, index: u32, offset: u32, count: u8) -> u64 {
        let Some(Argument::Value(bytes)) = self.launch.arguments.get(index as usize) else {
            return 0;
        };
        let bytes = bytes.iter().skip(offset as usize).take(count.into());
        bytes.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }
}

impl Machine<'_> {
    fn fill_leaves(&mut self) {
        let (job, lanes) = (self.job, self.lanes);
        for &(action, register) in &job.code.leaves {
            for lane in 0..if register.is_uniform() { 1 } else { job.code.lanes } {
                let bits = match action {
                    Action::Const(bits) => bits,
                    Action::Param { index, offset, bytes } => job.param(index, offset, bytes),
                    Action::Query(query) => job.query(query),
                    Action::Batch(BatchValue::ItemStep(d)) => {
                        lanes.item_steps[usize::from(d)][lane].into()
                    }
                    Action::Batch(BatchValue::GroupStep(d)) => {
                        lanes.group_steps[usize::from(d)][lane].into()
                    }
                    Action::Batch(BatchValue::LocalId(d)) => {
                        lanes.local_ids[usize::from(d)][lane].into()
                    }
                    Action::Address(object)
                        if let Some(number) = job.lowered.objects.number(object) =>
                    {
                        let region = &self.regions.all[number as usize];
                        self.address(region, region.shift, lane) as u64
                    }
                    _ => break,
                };
                self.write(Some(register), lane, bits);
            }
        }
    }

    #[inline(always)]
    fn start_batch(&mut self, batch: u64, start: [u64; 3]) {
        let plan = self.job.plan;
        for (d, item) in self.first_item.iter_mut().enumerate() {
            *item = plan.first_item[d] + start[d] * plan.local[d];
        }
        self.batch_mask = plan.mask_at(self.lanes, start);
        self.mask = *self.batch_mask;
        self.reports.phase = (batch, 0);
        if self.job.lowered.variant.tracks_uninitialised {
            for number in 0..self.regions.all.len() {
                if self.regions.all[number].space == Space::Local {
                    self.forget(number);
                }
            }
        }
        if self.races.is_some() {
            self.start_watching_batch([0, 1, 2].map(|d| plan.first_group[d] + start[d]));
        }
    }
}
