//! Remembers who last touched each piece of memory.

use super::ordering::{Item, Ordering, Time};
use crate::ParamKind;
use crate::execute::{Job, Region};
use crate::ir::{Site, Space};
use crate::launch::{Launch, OutOfResources};
use crate::zeroed::Zeroed;

pub const ATOMIC: u32 = 1 << 31;

/// One past access; all zero for none.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    pub item: Item,
    time: Time,
    /// With `ATOMIC` set for an atomic access.
    pub site: u32,
}

/// The history of one granule. A write that follows two reads which nothing orders cannot be in
/// the same work-item as both, so two reads are enough.
#[derive(Clone, Copy)]
struct Cell {
    write: Stamp,
    reads: [Stamp; 2],
}

/// A run of memory with one history. Buffers that overlap share one.
#[derive(PartialEq)]
struct Span {
    start: usize,
    end: usize,
    granule: usize,
    is_written: bool,
    is_global: bool,
    /// Indices into `area_of`.
    members: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Touch {
    pub lane: usize,
    pub site: Site,
    pub writes: bool,
    pub is_atomic: bool,
}

pub struct History {
    pub ordering: Ordering,
    /// Each with its cells.
    areas: Vec<(Span, Zeroed)>,
    /// The area of each region, then of each image argument. What nothing writes has none.
    area_of: Vec<Option<usize>>,
}

impl History {
    pub fn new(launch: &Launch) -> Self {
        let group_size = launch.range.local.iter().product::<u64>() as u32;
        History {
            ordering: Ordering::new(group_size, launch.sub_group_size.max(1)),
            areas: Vec::new(),
            area_of: Vec::new(),
        }
    }

    /// Global memory keeps its history from one plan of a launch to the next.
    pub fn attach(&mut self, job: &Job, regions: &[Region]) -> Result<(), OutOfResources> {
        let mut spans = spans(job, regions);
        spans.sort_unstable_by_key(|span| span.start);
        let mut merged: Vec<Span> = Vec::new();
        for span in spans {
            match merged.last_mut().filter(|last| span.start < last.end) {
                Some(last) => {
                    last.end = last.end.max(span.end);
                    last.granule = last.granule.min(span.granule);
                    last.is_written |= span.is_written;
                    last.members.extend(span.members);
                }
                None => merged.push(span),
            }
        }
        let mut earlier = std::mem::take(&mut self.areas);
        self.area_of = vec![None; regions.len() + job.launch.arguments.len()];
        for span in merged.into_iter().filter(|span| span.is_written) {
            span.members
                .iter()
                .for_each(|&member| self.area_of[member] = Some(self.areas.len()));
            let count = (span.end - span.start).div_ceil(span.granule);
            self.areas
                .push(match earlier.iter().position(|area| area.0 == span) {
                    Some(index) => earlier.swap_remove(index),
                    None => (
                        span,
                        Zeroed::new(count.saturating_mul(size_of::<Cell>()), 64)?,
                    ),
                });
        }
        Ok(())
    }

    pub fn follows(&self, number: usize) -> bool {
        self.area_of[number].is_some()
    }

    /// Records the access, and gives an earlier one that it races with, and whether that wrote.
    #[inline(always)]
    pub fn record(
        &mut self,
        number: usize,
        address: usize,
        bytes: usize,
        touch: Touch,
    ) -> Option<(Stamp, bool)> {
        let ((area, cells), ordering) = (&self.areas[self.area_of[number]?], &self.ordering);
        let flag = if touch.is_atomic { ATOMIC } else { 0 };
        let new = Stamp {
            item: ordering.item(touch.lane),
            time: ordering.now,
            site: touch.site.0 | flag,
        };
        let is_past = |old: &Stamp| {
            old.item == 0 || ordering.precedes(old.item, old.time, touch.lane, area.is_global)
        };
        let races = |old: &Stamp| old.site & flag == 0 && !is_past(old);
        let (shift, end) = (
            area.granule.trailing_zeros(),
            (address + bytes).min(area.end),
        );
        let mut found = None;
        for index in (address - area.start) >> shift..((end - 1 - area.start) >> shift) + 1 {
            // SAFETY: the area has a cell for each granule, and zero bytes are a valid cell.
            let cell = unsafe { &mut *cells.start().cast::<Cell>().add(index) };
            if races(&cell.write) {
                found = Some((cell.write, true));
            }
            if touch.writes {
                found = cell
                    .reads
                    .iter()
                    .find(|read| races(read))
                    .map(|&read| (read, false))
                    .or(found);
                cell.write = new;
            } else {
                // A read from another group stays unordered for good, so it is the one to keep.
                let [latest, kept] = cell.reads;
                let is_foreign = area.is_global
                    && kept.item != 0
                    && !ordering.is_in_group(kept.item, touch.lane);
                cell.reads = [
                    new,
                    if is_foreign || is_past(&latest) {
                        kept
                    } else {
                        latest
                    },
                ];
            }
        }
        found
    }
}

fn spans(job: &Job, regions: &[Region]) -> Vec<Span> {
    let span = |member: usize,
                start: *mut u8,
                bytes: usize,
                granule: usize,
                is_written: bool,
                is_global: bool| Span {
        start: start.addr(),
        end: start.addr() + bytes,
        granule,
        is_written,
        is_global,
        members: vec![member],
    };
    let mut spans = Vec::new();
    for (number, region) in regions
        .iter()
        .enumerate()
        .filter(|(_, region)| region.space != Space::Private)
    {
        let sharing = region
            .placed
            .map_or(job.lowered.objects.behind_pointers, |placed| placed.sharing);
        spans.push(span(
            number,
            region.start,
            region.extent as usize,
            sharing.granule.into(),
            sharing.is_written,
            region.is_shared,
        ));
    }
    for (index, param) in job.signature.params.iter().enumerate() {
        if let (Some(image), ParamKind::Image { writes, .. }) = (job.image(index), param.kind) {
            let granule = 1 << image.format.element_size().trailing_zeros();
            spans.push(span(
                regions.len() + index,
                image.data,
                image.size_in_bytes(),
                granule,
                writes,
                true,
            ));
        }
    }
    spans
}
