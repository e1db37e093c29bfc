//! What a debugger can see of the running work-group: its work-items, and all memory that they can reach.

use crate::code::{Reg, Space};
use crate::execute::{Accesses, Machine, Region};
use crate::launch::Launch;
use cacl_protocol::WorkItem;
use cacl_protocol::debug::Item;
use rustc_hash::FxHashMap;

/// What the machine does not keep.
#[derive(Default)]
pub(super) struct Memory {
    /// Each work-item's address of each variable, by the variable's module and id. It is 0 until the
    /// work-item enters the variable's function.
    addresses: FxHashMap<(u32, u32), Vec<u64>>,
    /// Which bytes of each region are set. It is empty where all of them count as set.
    is_set: Vec<Vec<bool>>,
}

impl Memory {
    pub fn start_group(&mut self, machine: &Machine) {
        let regions = &machine.regions;
        self.addresses.values_mut().for_each(|addresses| addresses.fill(0));
        self.is_set.resize(regions.initial, Vec::new());
        for (number, (is_set, region)) in self.is_set.iter_mut().zip(&regions.all).enumerate() {
            if !region.is_shared && !regions.zeroed.contains(&number) {
                is_set.clear();
                is_set.resize(region.extent as usize, false);
            }
        }
    }

    pub fn declare(
        &mut self,
        machine: &Machine,
        variable: (u32, u32),
        address: Reg,
        is_unset: bool,
    ) {
        let addresses =
            self.addresses.entry(variable).or_insert_with(|| vec![0; machine.lanes.group_size]);
        machine.mask.each(|lane| addresses[lane] = machine.read(address, lane));
        let first = addresses[machine.mask.first()];
        if is_unset && let Some(number) = machine.regions.known_target(first, first) {
            let region = machine.regions.all[number];
            machine.mask.each(|lane| {
                let start = addresses[lane].wrapping_sub(region.start as u64);
                mark(self.is_set.get_mut(number), start, region.size, false);
            });
        }
    }

    pub fn note_writes(&mut self, accesses: &Accesses) {
        let (start, bytes) = (accesses.region.start as u64, accesses.step.op.access.bytes.into());
        accesses.each(|_, address| {
            mark(self.is_set.get_mut(accesses.number), address as u64 - start, bytes, true)
        });
    }
}

fn mark(flags: Option<&mut Vec<bool>>, start: u64, bytes: u64, is_set: bool) {
    let range = start as usize..start.saturating_add(bytes) as usize;
    flags.and_then(|flags| flags.get_mut(range)).into_iter().for_each(|flags| flags.fill(is_set));
}

pub struct Group<'a> {
    machine: &'a Machine<'a>,
    memory: &'a Memory,
}

/// A buffer, or one copy of a variable.
pub struct Object<'a> {
    /// Empty if it has none, as an SVM allocation that a loaded pointer leads to.
    pub name: &'a str,
    pub space: Space,
    start: u64,
    size: u64,
    is_set: &'a [bool],
}

impl<'a> Group<'a> {
    pub(super) fn new(machine: &'a Machine<'a>, memory: &'a Memory) -> Self {
        Group { machine, memory }
    }

    pub fn size(&self) -> usize {
        self.machine.lanes.group_size
    }

    pub fn launch(&self) -> &Launch<'a> {
        self.machine.job.launch
    }

    pub fn local_size(&self) -> [u64; 3] {
        self.machine.job.plan.local
    }

    pub fn work_item(&self, item: Item) -> WorkItem {
        self.machine.work_item(item)
    }

    pub fn is_active(&self, item: Item) -> bool {
        self.machine.mask.has(item)
    }

    pub fn each_active(&self, visit: impl FnMut(Item)) {
        self.machine.mask.each(visit);
    }

    /// `id` is that of a variable in the debug information of this module.
    pub fn address_of(&self, unit: u32, id: u32, item: Item) -> Option<u64> {
        self.memory.addresses.get(&(unit, id))?.get(item).copied().filter(|&address| address != 0)
    }

    /// The object that an address must lie in, if it was derived from the pointer `origin`.
    pub fn object(&self, origin: u64, address: u64) -> Option<Object<'a>> {
        let Machine { regions, job, .. } = self.machine;
        [origin, address].into_iter().find_map(|pointer| {
            let Some(number) = regions.known_target(pointer, address) else {
                let memory = job.launch.reachable.find(pointer as usize)?;
                let (start, size) = (memory.start as u64, memory.size as u64);
                return Some(Object { name: "", space: Space::Global, start, size, is_set: &[] });
            };
            let Region { start, size, stride, extent, space, .. } = regions.all[number];
            let distance = pointer.wrapping_sub(start as u64).min(extent.saturating_sub(1));
            let offset = distance.checked_div(stride).map_or(0, |copy| copy * stride);
            let is_set = self.memory.is_set.get(number).and_then(|it| it.get(offset as usize..));
            Some(Object {
                name: job.tables.objects.get(number).map_or("", |object| &object.name),
                space,
                start: start as u64 + offset,
                size,
                is_set: is_set.unwrap_or_default(),
            })
        })
    }
}

impl Object<'_> {
    pub fn addresses(&self) -> std::ops::Range<u64> {
        self.start..self.start + self.size
    }

    /// `None` if the bytes are out of bounds. A byte is `None` if nothing has set it.
    pub fn read(&self, address: u64, bytes: u64) -> Option<Vec<Option<u8>>> {
        let first = address.checked_sub(self.start)?;
        let end = first.checked_add(bytes).filter(|&end| end <= self.size)?;
        let byte = |offset: u64| {
            let is_set = self.is_set.get(offset as usize).copied().unwrap_or(true);
            // SAFETY: the byte is in the object, which the launch keeps valid while the group is borrowed.
            is_set.then(|| unsafe { ((self.start + offset) as *const u8).read_volatile() })
        };
        Some((first..end).map(byte).collect())
    }
}
