//! Hands each launch's costs to the tool.
//!
//! The first count of each cost goes in a report file. Later ones are added in shared memory, so the
//! file does not grow with the launches, and a crash or `_exit` loses none.

use super::{REPORTS, origin::Origin};
use crate::core::{lock, settings::settings};
use cacl_protocol::Detail;
use cacl_protocol::costs::{Cost, KernelCosts, Metric, Position};
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

struct Slots {
    /// The costs of a test case must not be added to those of an earlier one.
    output_offset: Option<u64>,
    of_cost: HashMap<(Position, Metric), &'static AtomicU64>,
}

/// Where one program's costs are counted, by kernel and size of sub-group.
#[derive(Default)]
pub struct CostSlots(Mutex<HashMap<(String, u32), Slots>>);

impl CostSlots {
    /// `texts` are the program's sources that exist only in memory.
    pub(super) fn publish(
        &self,
        (kernel, sub_group_size): (&str, u32),
        mut costs: Vec<Cost>,
        texts: &[(String, Arc<[u8]>)],
        origin: &Origin,
    ) {
        let (mut kernels, output_offset) = (lock(&self.0), origin.output_offset);
        if kernels.is_empty() {
            lock(&REPORTS).channel.sources(texts);
        }
        let empty = || Slots { output_offset, of_cost: HashMap::new() };
        let slots = kernels.entry((kernel.into(), sub_group_size)).or_insert_with(empty);
        if slots.output_offset != output_offset {
            *slots = empty();
        }
        let key = |Cost(position, metric, _): &Cost| (position.clone(), *metric);
        costs.retain(|cost| {
            slots.of_cost.get(&key(cost)).map(|slot| slot.fetch_add(cost.2, Relaxed)).is_none()
        });
        if costs.is_empty() {
            return;
        }
        let memory = settings().memory.as_ref();
        let first_slot = memory.and_then(|memory| memory.reserve_slots(costs.len()));
        if let Some((memory, first)) = memory.zip(first_slot) {
            slots.of_cost.extend(costs.iter().map(key).zip(memory.slots(first)));
        }
        let detail = Detail::Costs(KernelCosts {
            kernel: kernel.into(),
            sub_group_size,
            costs,
            first_slot,
            output_offset,
            test: origin.name(),
            directory: super::origin::directory(),
        });
        lock(&REPORTS).channel.detail(&detail);
    }
}
