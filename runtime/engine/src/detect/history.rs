//! Remembers who last touched each piece of memory.

use super::ordering::{Item, Ordering, Time};
use crate::ParamKind;
use crate::execute::{Job, Region};
use crate::ir::{Site, Space};
use crate::launch::{Launch, OutOfResources};
use crate::lower::Sharing;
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

/// Accesses that do not race with each other. A later one that races with any of them cannot be in
/// the same work-item as two, so two are enough.
type Pair = [Stamp; 2];

/// The history of one granule.
#[derive(Clone, Copy)]
struct Cell {
    write: Stamp,
    reads: Pair,
}

/// A run of memory with one history. Buffers that overlap share one.
#[derive(PartialEq)]
struct Span {
    start: usize,
    end: usize,
    sharing: Sharing,
    is_global: bool,
    /// Indices into `area_of`.
    members: Vec<usize>,
}

struct Area {
    span: Span,
    cells: Zeroed,
    /// A `Pair` of atomic writes for each granule, if the kernel has any here.
    atomics: Option<Zeroed>,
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
    areas: Vec<Area>,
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
                    last.sharing = last.sharing.and(span.sharing);
                    last.members.extend(span.members);
                }
                None => merged.push(span),
            }
        }
        let mut earlier = std::mem::take(&mut self.areas);
        self.area_of = vec![None; regions.len() + job.launch.arguments.len()];
        for span in merged.into_iter().filter(|span| span.sharing.is_written) {
            span.members.iter().for_each(|&member| self.area_of[member] = Some(self.areas.len()));
            let count = (span.end - span.start).div_ceil(span.sharing.granule.into());
            let table = |bytes: usize| Zeroed::new(count.saturating_mul(bytes), 64);
            self.areas.push(match earlier.iter().position(|area| area.span == span) {
                Some(index) => earlier.swap_remove(index),
                None => Area {
                    cells: table(size_of::<Cell>())?,
                    atomics: span
                        .sharing
                        .has_atomics
                        .then(|| table(size_of::<Pair>()))
                        .transpose()?,
                    span,
                },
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
        let (Area { span: area, cells, atomics }, ordering) =
            (&self.areas[self.area_of[number]?], &self.ordering);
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
        let (shift, end) = (area.sharing.granule.trailing_zeros(), (address + bytes).min(area.end));
        // An access from another group stays unordered for good, so it is the one to keep.
        let join = |pair: &mut Pair| {
            let [latest, kept] = *pair;
            let is_foreign =
                area.is_global && kept.item != 0 && !ordering.is_in_group(kept.item, touch.lane);
            *pair = [new, if is_foreign || is_past(&latest) { kept } else { latest }];
        };
        let mut found = None;
        for index in (address - area.start) >> shift..((end - 1 - area.start) >> shift) + 1 {
            // SAFETY: the area has a cell for each granule, and zero bytes are a valid cell.
            let cell = unsafe { &mut *cells.start().cast::<Cell>().add(index) };
            // SAFETY: likewise.
            let atomics = atomics
                .as_ref()
                .map(|pairs| unsafe { &mut *pairs.start().cast::<Pair>().add(index) });
            if races(&cell.write) {
                found = Some((cell.write, true));
            } else if let Some(&other) =
                atomics.as_deref().and_then(|pair| pair.iter().find(|old| races(old)))
            {
                found = Some((other, true));
            }
            if !touch.writes {
                join(&mut cell.reads);
                continue;
            }
            found = cell.reads.iter().find(|read| races(read)).map(|&read| (read, false)).or(found);
            match atomics.filter(|_| touch.is_atomic) {
                Some(pair) => join(pair),
                None => cell.write = new,
            }
        }
        found
    }
}

fn spans(job: &Job, regions: &[Region]) -> Vec<Span> {
    let span =
        |member: usize, start: *mut u8, bytes: usize, sharing: Sharing, is_global: bool| Span {
            start: start.addr(),
            end: start.addr() + bytes,
            sharing,
            is_global,
            members: vec![member],
        };
    let mut spans = Vec::new();
    for (number, region) in
        regions.iter().enumerate().filter(|(_, region)| region.space != Space::Private)
    {
        let sharing =
            region.placed.map_or(job.lowered.objects.behind_pointers, |placed| placed.sharing);
        spans.push(span(number, region.start, region.extent as usize, sharing, region.is_shared));
    }
    for (index, param) in job.signature.params.iter().enumerate() {
        if let (Some(image), ParamKind::Image { writes, .. }) = (job.image(index), param.kind) {
            let granule = 1 << image.format.element_size().trailing_zeros();
            let sharing = Sharing { is_written: writes, has_atomics: false, granule };
            spans.push(span(
                regions.len() + index,
                image.data,
                image.size_in_bytes(),
                sharing,
                true,
            ));
        }
    }
    spans
}
