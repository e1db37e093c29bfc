//! Shares the batches of one plan among threads, and sets each thread up to run them.

use super::bind::{BoundStep, bind, run_steps};
use super::schedule::{self, Position};
use super::shuffled::Shuffled;
use super::strands::Strands;
use super::{inputs, pool, scalar};
use crate::code::{Block, Code, RegisterFile, Tables};
use crate::execute::batch::{Lanes, LastLanes};
use crate::execute::observer::Observers;
use crate::execute::state::{Job, Machine, Regions, Reports, Tallies};
use crate::float_mode::DefaultFloatMode;
use crate::launch::OutOfResources;
use crate::zeroed::Zeroed;
use cacl_builtins::lanes::Simd;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// A thread claims an eighth of its fair share of the batches that are left.
const CLAIM_DIVISOR: u64 = 8;
/// With at most this many batches for each thread, it pays to run the prologue again for a partial one.
const FEW_BATCHES: u64 = 8;

/// `Code` whose steps are bound to their functions.
pub struct Runnable {
    blocks: Vec<Block<BoundStep>>,
    lanes: LastLanes,
    pub registers: RegisterFile,
    pub tables: Arc<Tables>,
}

/// The batches that no thread has claimed yet.
struct Batches {
    next: AtomicU64,
    count: u64,
    threads: u64,
}

impl Batches {
    fn claim(&self) -> Option<std::ops::Range<u64>> {
        let end =
            |first: u64| first + ((self.count - first) / (self.threads * CLAIM_DIVISOR)).max(1);
        let claim = |first| (first < self.count).then(|| end(first));
        self.next.fetch_update(Relaxed, Relaxed, claim).ok().map(|first| first..end(first))
    }
}

impl Runnable {
    pub fn new(Code { blocks, registers, tables }: Code, simd: Simd) -> Self {
        let bind_block = |mut block: Block<_>| {
            block.scalar.iter_mut().for_each(|code| code.links = scalar::bind(code, simd));
            block.map(|step| bind(step, tables.variant, simd))
        };
        Runnable {
            blocks: blocks.into_iter().map(bind_block).collect(),
            lanes: LastLanes::default(),
            registers,
            tables,
        }
    }

    /// Calls `observers` once on each thread that takes part.
    ///
    /// # Safety
    /// The job has this code's registers and tables, and the launch's memory is valid.
    pub unsafe fn run<'a>(
        &self,
        job: &Job,
        threads: usize,
        observers: &(dyn Fn() -> Observers<'a> + Sync),
    ) -> Result<Reports, OutOfResources> {
        let (lanes, count) = (self.lanes.of(job.plan), job.plan.batch_count());
        let batches =
            Batches { next: AtomicU64::new(0), count, threads: count.min(threads as u64) };
        // SAFETY: as the caller promises; `share` returns only when all threads are done.
        let work = || unsafe { self.work(job, &lanes, &batches, &mut observers()) };
        if batches.threads == 1 {
            return work();
        }
        let results = Mutex::new(Vec::new());
        pool::share(batches.threads as usize - 1, &|| {
            if batches.next.load(Relaxed) < count {
                let result = work();
                results.lock().unwrap_or_else(PoisonError::into_inner).push(result);
            }
        });
        let results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.into_iter().try_fold(Reports::default(), |all, more| Ok(all.merged(more?)))
    }

    /// One thread's part.
    unsafe fn work(
        &self,
        job: &Job,
        lanes: &Lanes,
        batches: &Batches,
        observers: &mut Observers,
    ) -> Result<Reports, OutOfResources> {
        let _mode = DefaultFloatMode::enter();
        let file = Zeroed::new(self.registers.size, 64)?;
        let mut regions = Regions::new(job)?;
        let tallies = Tallies::swap_in(job, &mut regions)?;
        let mut machine = Machine::new(job, lanes, file.start(), regions, self.blocks.len());
        observers.iter_mut().try_for_each(|observer| observer.start(&machine))?;
        let moving_inputs = inputs::fill_all(&mut machine);
        let run = schedule::run_fn(job.simd, false);
        let (mut strands, mut failure) = (Strands::default(), None);
        // SAFETY: the machine is set up for this code, and the caller vouches for the memory.
        unsafe { run_steps(&mut machine, observers, &self.blocks[0].steps) };
        let (has_few_batches, mut prologue_mask) =
            (batches.count <= FEW_BATCHES * batches.threads, machine.batch_mask);
        // `start` is the batch's first group. `None` if the launch was stopped, or has failed.
        let mut run_batch = |shuffled: Option<&mut Shuffled>, batch, start| {
            let (machine, blocks) = (&mut machine, &self.blocks[..]);
            machine.start_batch(batch, start);
            for &(input, register) in &moving_inputs {
                machine.write(Some(register), 0, inputs::value_of(machine, input, 0));
            }
            // The prologue's patterns would have lanes that a partial batch lacks, and those are out of bounds.
            if has_few_batches && !std::ptr::eq(prologue_mask, machine.batch_mask) {
                prologue_mask = machine.batch_mask;
                // SAFETY: as above.
                unsafe { run_steps(machine, observers, &blocks[0].steps) };
            }
            observers.iter_mut().for_each(|observer| observer.start_batch(machine));
            // SAFETY: as above.
            let outcome = unsafe {
                if let Some(shuffled) = shuffled {
                    shuffled.run_group(machine, observers, blocks, &mut strands)
                } else {
                    run(machine, observers, blocks, Position::START);
                    let header = machine.spinners.stopped_at.take();
                    header.map_or(Ok(()), |it| strands.take_over(machine, observers, blocks, it))
                }
            };
            outcome.map_err(|error| failure = Some(error)).ok()?;
            (!machine.reports.has_stalled())
                .then(|| observers.iter_mut().for_each(|observer| observer.end_batch(machine)))
        };
        match job.launch.schedule.map(Shuffled::new) {
            Some(mut shuffled) => {
                (0..).zip(shuffled.order(batches.count)).try_for_each(|(turn, batch)| {
                    run_batch(Some(&mut shuffled), turn, job.plan.start_of(batch))
                })
            }
            None => std::iter::from_fn(|| batches.claim()).try_for_each(|mut claimed| {
                let mut start = job.plan.start_of(claimed.start);
                claimed.try_for_each(|batch| {
                    run_batch(None, batch, start).map(|()| job.plan.advance(&mut start))
                })
            }),
        };
        failure.map_or(Ok(()), Err)?;
        // SAFETY: the caller vouches for the memory.
        unsafe { tallies.publish() };
        observers.iter_mut().try_for_each(|observer| observer.finish())?;
        Ok(machine.reports)
    }
}
