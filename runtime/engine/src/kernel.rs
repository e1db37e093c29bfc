//! A kernel, compiled on first use for each shape of batch that its launches need.

use crate::costs::{self, CostCounter};
use crate::coverage::CoverageCounter;
use crate::debug::{DebugObserver, SourceTable};
use crate::detect::Detectors;
use crate::execute::{GroupUse, Job, Observers, Plan, Runnable, STRIP};
use crate::float_mode::DefaultFloatMode;
use crate::ir::Function;
use crate::launch::{Argument, Launch, OutOfResources, Outcome};
use crate::lower::Lowered;
use crate::optimise;
use crate::prepared::Prepared;
use crate::settings::SETTINGS;
use crate::signature::Signature;
use crate::variables::Variables;
use crate::variant::Variant;
use cacl_builtins::lanes::CHUNK;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// More lanes spread the cost of a step, until the registers no longer fit the first-level cache.
const MOST_LANES: u64 = 1024;
const FEWEST_LANES: u64 = 128;
/// With fewer batches than this, a thread that starts late leaves the others idle at the end.
const BATCHES_PER_THREAD: u64 = 16;
const REGISTER_CACHE: u64 = 24 << 10;
/// The private and local memory that a batch of several groups may have.
const BATCH_MEMORY: u64 = 1 << 20;
/// Steps hold their registers' offsets in 32 bits.
const MAX_REGISTER_FILE: usize = 1 << 31;
/// A kernel is optimised for each size of work-group, until it has this many variants.
const MOST_SIZED_VARIANTS: usize = 8;
/// A work-group of this size is one good batch.
const PREFERRED_GROUP: usize = 256;

/// What the kernels of one program share.
pub struct Shared {
    pub variables: Variables,
    /// The coverage counters; none unless the program was built for coverage.
    pub counts: Vec<AtomicU64>,
    /// Present if the program was built to count its costs.
    pub meters: Option<Vec<crate::ir::Meter>>,
}

pub struct Kernel {
    signature: Signature,
    source: SourceTable,
    shared: Arc<Shared>,
    prepared: LazyLock<Prepared, Box<dyn FnOnce() -> Prepared + Send>>,
    variants: Mutex<FxHashMap<Variant, Arc<Lowered>>>,
    /// The code made so far, by variant and number of lanes.
    runnables: Mutex<FxHashMap<(Variant, usize), Arc<Runnable>>>,
}

fn cached<K: Eq + std::hash::Hash, V>(
    cache: &Mutex<FxHashMap<K, Arc<V>>>,
    key: K,
    make: impl FnOnce() -> V,
) -> Arc<V> {
    let mut cache = cache.lock().unwrap_or_else(PoisonError::into_inner);
    cache.entry(key).or_insert_with(|| Arc::new(make())).clone()
}

impl Kernel {
    pub(crate) fn new(
        signature: Signature,
        function: Function,
        source: SourceTable,
        shared: Arc<Shared>,
    ) -> Self {
        let name = signature.name.clone();
        let prepared = LazyLock::new(Box::new(move || Prepared::new(function, &name)) as Box<_>);
        Kernel {
            signature,
            source,
            shared,
            prepared,
            variants: Mutex::default(),
            runnables: Mutex::default(),
        }
    }

    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Empty unless the program was built for the debugger.
    pub fn source(&self) -> &SourceTable {
        &self.source
    }

    /// Bytes for each work-item, beyond its registers.
    pub fn private_memory(&self) -> u64 {
        self.prepared.private_memory
    }

    /// A size of at most `limit` work-items that divides the range, as long as can be in x.
    pub fn choose_local_size(&self, global: [u64; 3], limit: usize) -> [u64; 3] {
        let mut room = limit.clamp(1, PREFERRED_GROUP) as u64;
        global.map(|size| {
            let local = (1..=room.min(size)).rfind(|&local| size % local == 0).unwrap_or(1);
            room /= local;
            local
        })
    }

    /// # Safety
    /// The memory and images that the launch names stay valid until this returns.
    pub unsafe fn run(&self, launch: &Launch) -> Result<Outcome, OutOfResources> {
        let detectors = Detectors::new(launch);
        let costs = self.shared.meters.as_ref().map(|meters| (meters, costs::Totals::default()));
        let observers = || {
            let mut observers = detectors.observers();
            if !self.shared.counts.is_empty() {
                observers.push(Box::new(CoverageCounter::new(&self.shared.counts)));
            }
            if let Some((meters, totals)) = &costs {
                observers.push(Box::new(CostCounter::new(meters, totals, launch)));
            }
            observers.extend(launch.debugger.map(|it| Box::new(DebugObserver::new(it)) as Box<_>));
            observers
        };
        let mut variant = Variant { is_optimised: SETTINGS.is_optimised, ..detectors.variant() };
        if costs.is_some() {
            // Costs are counted on the source's own branches and accesses.
            (variant.is_optimised, variant.observes_accesses) = (false, true);
        }
        let is_serial = detectors.are_serial() || costs.is_some();
        // SAFETY: as the caller promises.
        let outcome = unsafe { self.run_observed(launch, variant, is_serial, &observers) }?;
        let costs = costs.map(|(_, totals)| totals.into_costs(launch)).unwrap_or_default();
        Ok(Outcome { costs, ..detectors.complete(outcome) })
    }

    /// `variant` says which events the observers need. If `is_serial`, one thread runs all
    /// work-items, in whole groups.
    ///
    /// # Safety
    /// As for `run`.
    pub(crate) unsafe fn run_observed<'a>(
        &self,
        launch: &Launch,
        mut variant: Variant,
        is_serial: bool,
        observers: &(dyn Fn() -> Observers<'a> + Sync),
    ) -> Result<Outcome, OutOfResources> {
        let _mode = DefaultFloatMode::enter();
        variant.sub_group_size = launch.sub_group_size.clamp(1, crate::MAX_WORK_GROUP_SIZE as u32);
        variant.may_alias = self.prepared.compares_and_exchanges && launch.has_aliases();
        let mut random = launch.schedule.map(fastrand::Rng::with_seed);
        if let Some(random) = &mut random {
            // Then no pass moves an access, or lets one work-item's stand for another's.
            variant.observes_accesses = true;
            variant.garbage = random.u32(1..);
        }
        if launch.debugger.is_some() {
            (variant.observes_accesses, variant.is_optimised) = (true, false);
        }
        let (group_use, threads) = match is_serial || launch.runs_groups_alone() {
            true => (GroupUse::IN_ORDER, 1),
            false => (self.prepared.group_use, launch.threads.max(1)),
        };
        let group_use = if variant.observes_accesses && group_use.is_needed() {
            GroupUse::IN_ORDER
        } else {
            group_use
        };
        let (mut outcome, printed) = (Outcome::default(), AtomicUsize::new(0));
        let mut plans = Plan::cover(&launch.range, group_use);
        random.iter_mut().for_each(|random| random.shuffle(&mut plans));
        for mut plan in plans {
            let lowered = self.fit(&mut plan, launch, variant);
            let (lanes, simd) = (plan.lane_count(), SETTINGS.simd);
            let runnable = cached(&self.runnables, (lowered.variant(), lanes), || {
                Runnable::new(lowered.code(lanes, simd), simd)
            });
            if runnable.registers.size > MAX_REGISTER_FILE {
                return Err(OutOfResources(format!(
                    "a work-group needs {} bytes of registers, and the limit is {MAX_REGISTER_FILE}",
                    runnable.registers.size
                )));
            }
            let job = Job {
                signature: &self.signature,
                launch,
                registers: &runnable.registers,
                tables: &runnable.tables,
                plan: &plan,
                variables: &self.shared.variables,
                printed: &printed,
                simd,
            };
            // SAFETY: the job is made from this code, and the caller vouches for the memory.
            unsafe { runnable.run(&job, threads, observers) }?.add_to(&mut outcome);
            if !outcome.stalls.is_empty() {
                break;
            }
        }
        Ok(outcome)
    }

    /// Chooses the size of the plan's batches, and gives the variant that runs them.
    fn fit(&self, plan: &mut Plan, launch: &Launch, variant: Variant) -> Arc<Lowered> {
        let local_argument = |argument: &Argument| {
            if let Argument::Local(size) = argument { *size as u64 } else { 0 }
        };
        let local =
            self.signature.local_memory + launch.arguments.iter().map(local_argument).sum::<u64>();
        let per_lane = self.prepared.private_memory + local / plan.group_size();
        let items = plan.groups.iter().product::<u64>() * plan.group_size();
        let share = items.div_ceil(launch.threads.max(1) as u64);
        let share = (share / BATCHES_PER_THREAD)
            .max(share.min(2 * FEWEST_LANES))
            .next_multiple_of(CHUNK as u64);
        let most = SETTINGS
            .lanes
            .unwrap_or(MOST_LANES.min(share))
            .min((BATCH_MEMORY / per_lane.max(1)).max(CHUNK as u64));
        // Costs can depend on the order of atomics, which must then not depend on the batch's size.
        let is_alone = self.prepared.needs_own_batch || self.shared.meters.is_some();
        plan.pack(most, [!is_alone && !launch.runs_groups_alone(); 3]);
        let variant = self.with_group_size(plan.shape(&launch.range, variant), plan);
        let lowered = cached(&self.variants, variant, || {
            let mut function = self.prepared.function.clone();
            optimise::finish(&mut function, &self.signature.name, variant, &self.shared.variables);
            Lowered::new(function, &self.signature.name, variant)
        });
        let in_cache = (REGISTER_CACHE / lowered.register_bytes().max(1) as u64).max(FEWEST_LANES);
        if SETTINGS.lanes.is_none() && in_cache < most {
            plan.pack(in_cache - in_cache % STRIP, variant.spans_groups.flags());
        }
        lowered
    }

    fn with_group_size(&self, variant: Variant, plan: &Plan) -> Variant {
        if !self.prepared.group_use.is_needed() || !variant.is_optimised {
            return variant;
        }
        let sized = Variant { group: plan.local.into(), ..variant };
        let variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        if variants.len() < MOST_SIZED_VARIANTS || variants.contains_key(&sized) {
            sized
        } else {
            variant
        }
    }
}
