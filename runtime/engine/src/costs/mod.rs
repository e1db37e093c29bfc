//! The observer that counts what a launch would cost on a GPU.
//!
//! It needs each batch to be one work-group, so that a sub-group is a range of lanes. The executor
//! runs a sub-group's branches one after the other and joins them again, as a GPU does, so the
//! active lanes are a GPU's too.

mod request;

use crate::code::{Site, Space};
use crate::execute::{Accesses, Machine, Mask, Observer, TexelAccesses};
use crate::ir::{FIRST_METER, Meter};
use crate::launch::{Launch, OutOfResources};
use cacl_protocol::costs::{Cost, Metric, Position};
use request::Request;
use rustc_hash::FxHashMap;
use std::sync::{Mutex, PoisonError};

/// The costs of one launch.
#[derive(Default)]
pub struct Totals(Mutex<FxHashMap<(Position, Metric), u64>>);

impl Totals {
    pub fn into_costs(self, launch: &Launch) -> Vec<Cost> {
        let totals = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let whole =
            [(Metric::Launches, 1), (Metric::WorkItems, launch.range.global.iter().product())];
        let whole = whole.map(|(metric, count)| ((Position::default(), metric), count));
        let all = totals.into_iter().chain(whole).filter(|(_, count)| *count > 0);
        all.map(|((position, metric), count)| Cost(position, metric, count)).collect()
    }
}

/// How many lanes of some sub-groups took part in an operation, and how many did not.
#[derive(Clone, Copy, Default)]
struct Occupancy {
    active: u64,
    idle: u64,
}

/// An access of the source, while the executor makes it scalar by scalar.
struct OpenAccess {
    site: Site,
    space: Space,
    /// `Loads`, `Stores` or `Atomics`.
    kind: Metric,
    lanes: Mask,
}

pub struct CostCounter<'a> {
    meters: &'a [Meter],
    totals: &'a Totals,
    sub_group_size: usize,
    /// By the index of the meter.
    passes: FxHashMap<u32, Occupancy>,
    sites: FxHashMap<Site, (Position, [u64; Metric::ALL.len()])>,
    open: Option<OpenAccess>,
    /// Those of the open access, by sub-group.
    requests: Vec<Request>,
}

impl<'a> CostCounter<'a> {
    pub fn new(meters: &'a [Meter], totals: &'a Totals, launch: &Launch) -> Self {
        let sub_group_size = launch.sub_group_size.max(1) as usize;
        let group_size = launch.range.local.iter().product::<u64>() as usize;
        CostCounter {
            meters,
            totals,
            sub_group_size,
            passes: FxHashMap::default(),
            sites: FxHashMap::default(),
            open: None,
            requests: vec![Request::default(); group_size.div_ceil(sub_group_size)],
        }
    }

    /// A sub-group with no active lane skips the operation. The lanes that a short one lacks are idle.
    fn occupancy(&self, machine: &Machine, lanes: &Mask) -> Occupancy {
        let (size, end) = (self.sub_group_size, machine.lanes.group_size);
        let takes_part = |first: &usize| lanes.count_in(*first..end.min(first + size)) > 0;
        let room = (0..end).step_by(size).filter(takes_part).count() * size;
        let active = lanes.count();
        Occupancy { active, idle: room as u64 - active }
    }

    fn add(&mut self, machine: &Machine, site: Site, costs: &[(Metric, u64)]) {
        let new = || (machine.job.tables.site(site).position(), [0; _]);
        let (_, counts) = self.sites.entry(site).or_insert_with(new);
        costs.iter().for_each(|(metric, count)| counts[*metric as usize] += count);
    }

    fn close_access(&mut self, machine: &Machine) {
        let Some(OpenAccess { site, space, kind, lanes, .. }) = self.open.take() else { return };
        // An atomic is in its meter.
        if kind != Metric::Atomics {
            let Occupancy { active, idle } = self.occupancy(machine, &lanes);
            let costs = [(kind, active), (Metric::Operations, active), (Metric::IdleLanes, idle)];
            self.add(machine, site, &costs);
        }
        let (mut requests, mut segments, mut excess, mut conflicts) = (0, 0, 0, 0);
        for request in self.requests.iter_mut().filter(|request| !request.is_empty()) {
            requests += 1;
            if space == Space::Global {
                let (touched, fewest) = request.segments();
                (segments, excess) = (segments + touched, excess + touched - fewest);
            } else {
                conflicts += request.bank_conflicts();
            }
            request.clear();
        }
        let kind =
            if space == Space::Global { Metric::GlobalRequests } else { Metric::LocalRequests };
        let costs = [
            (kind, requests),
            (Metric::GlobalSegments, segments),
            (Metric::ExcessSegments, excess),
            (Metric::BankConflicts, conflicts),
        ];
        self.add(machine, site, &costs);
    }
}

impl Observer for CostCounter<'_> {
    fn count(&mut self, machine: &mut Machine, counter: u32) {
        let Some(meter) = counter.checked_sub(FIRST_METER) else { return };
        self.close_access(machine);
        let Occupancy { active, idle } = self.occupancy(machine, &machine.mask);
        let total = self.passes.entry(meter).or_default();
        *total = Occupancy { active: total.active + active, idle: total.idle + idle };
    }

    fn access(&mut self, machine: &mut Machine, accesses: &Accesses) {
        let Accesses { step, region, lanes, .. } = accesses;
        let (site, transfer, access) = (step.site, step.op.transfer, step.op.access);
        let source = machine.job.tables.site(site);
        if source.moves_events {
            return;
        }
        let (space, moved) = (region.space, lanes.count() * u64::from(access.bytes));
        let (read, written) = match space {
            Space::Local => (Metric::LocalBytesRead, Metric::LocalBytesWritten),
            Space::Private => (Metric::PrivateBytesRead, Metric::PrivateBytesWritten),
            Space::Constant => (Metric::ConstantBytesRead, Metric::GlobalBytesWritten),
            Space::Global | Space::Generic => (Metric::GlobalBytesRead, Metric::GlobalBytesWritten),
        };
        let [reads, writes] = [transfer.reads(), transfer.writes()].map(u64::from);
        self.add(machine, site, &[(read, reads * moved), (written, writes * moved)]);
        // Which lane moves which element of an asynchronous copy is the driver's affair.
        let is_copy = source.opcode == Some(spirv::Op::GroupAsyncCopy);
        if space == Space::Private || is_copy || moved == 0 {
            return;
        }

        let kind = match (transfer.is_atomic(), transfer.writes()) {
            (true, _) => Metric::Atomics,
            (false, true) => Metric::Stores,
            (false, false) => Metric::Loads,
        };
        // The next scalar of a vector, or the same one for lanes that point into another object.
        let continues = |open: &OpenAccess| {
            (open.site, open.space, open.kind) == (site, space, kind)
                && (access.part > 0 || !open.lanes.has(lanes.first()))
        };
        if !self.open.as_ref().is_some_and(continues) {
            self.close_access(machine);
        }
        let new = || OpenAccess { site, space, kind, lanes: Mask::default() };
        self.open.get_or_insert_with(new).lanes.take(&mut { *lanes });
        if space == Space::Constant {
            return;
        }
        // A batch of one group has one copy of each local variable. Lanes come in rising order.
        let (start, size) = (region.start.addr(), self.sub_group_size);
        let (mut sub_group, mut end) = (0, size);
        accesses.each(|lane, address| {
            while lane >= end {
                (sub_group, end) = (sub_group + 1, end + size);
            }
            let offset = (address.addr() - start) as u64;
            self.requests[sub_group].add(accesses.number, offset, access.bytes.into());
        });
    }

    fn texels(&mut self, machine: &mut Machine, accesses: &TexelAccesses) {
        let mut bytes = 0;
        accesses.each(|_, _, _| bytes += accesses.image.format.element_size() as u64);
        let metric =
            if accesses.writes { Metric::ImageBytesWritten } else { Metric::ImageBytesRead };
        self.add(machine, accesses.site, &[(metric, bytes)]);
    }

    fn end_batch(&mut self, machine: &mut Machine) {
        self.close_access(machine);
    }

    fn finish(&mut self) -> Result<(), OutOfResources> {
        let mut totals = self.totals.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut add = |position: &Position, metric: Metric, count: u64| {
            if count > 0 {
                *totals.entry((position.clone(), metric)).or_default() += count;
            }
        };
        for (meter, Occupancy { active, idle }) in self.passes.drain() {
            for Cost(position, metric, each) in &self.meters[meter as usize] {
                add(position, *metric, each * active);
                add(position, Metric::Operations, each * active);
                add(position, Metric::IdleLanes, each * idle);
            }
        }
        for (_, (position, counts)) in self.sites.drain() {
            Metric::ALL
                .iter()
                .zip(counts)
                .for_each(|(metric, count)| add(&position, *metric, count));
        }
        Ok(())
    }
}
