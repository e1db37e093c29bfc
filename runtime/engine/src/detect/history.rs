//! The race detector's shadow memory: for each granule of memory that the kernel can write, the
//! last write and the last reads.

use super::happens_before::{HappensBefore, Item, Time};
use crate::code::{Sharing, Site, Space};
use crate::execute::{Job, Region};
use crate::launch::{Launch, OutOfResources};
use crate::signature::ParamKind;
use crate::zeroed::Zeroed;
use rustc_hash::FxHashMap;

const ATOMIC: u32 = 1 << 31;

/// One past access; all zero for none.
#[derive(Clone, Copy, Default)]
struct Stamp {
    item: Item,
    time: Time,
    /// The place in the source, with the `ATOMIC` bit set for an atomic access.
    site: u32,
}

/// Accesses that do not race with each other, such as reads. Two are enough: a later access can
/// be by the work-item that made one of them, but not both.
type Pair = [Stamp; 2];

/// The history of one granule.
#[derive(Clone, Copy)]
struct Cell {
    write: Stamp,
    reads: Pair,
}

/// A stretch of memory with one history. Buffers that overlap share one.
#[derive(Clone, Copy, PartialEq)]
struct Span {
    start: usize,
    end: usize,
    sharing: Sharing,
    is_global: bool,
}

struct Area {
    span: Span,
    cells: Zeroed,
    /// A `Pair` of atomic writes for each granule, if the kernel has any here.
    atomics: Option<Zeroed>,
}

/// An index into `History::areas`.
#[derive(Clone, Copy)]
pub struct AreaId(usize);

/// One lane's access.
#[derive(Clone, Copy)]
pub struct Touch {
    pub lane: usize,
    pub site: Site,
    pub writes: bool,
    pub is_atomic: bool,
}

/// The earlier access of a race.
pub struct Conflict {
    pub item: Item,
    pub site: Site,
    pub wrote: bool,
    pub is_atomic: bool,
}

pub struct History {
    pub order: HappensBefore,
    /// Set if there was no memory for the history of an SVM allocation.
    pub failure: Option<OutOfResources>,
    areas: Vec<Area>,
    by_start: FxHashMap<usize, AreaId>,
    /// For each of the initial regions, and for each argument. What nothing writes has no area.
    of_regions: Vec<Option<AreaId>>,
    of_images: Vec<Option<AreaId>>,
}

impl History {
    pub fn new(launch: &Launch) -> Self {
        let group_size = launch.range.local.iter().product::<u64>() as u32;
        History {
            order: HappensBefore::new(group_size, launch.sub_group_size.max(1)),
            failure: None,
            areas: Vec::new(),
            by_start: FxHashMap::default(),
            of_regions: Vec::new(),
            of_images: Vec::new(),
        }
    }

    /// Gives areas to the regions and images of a plan. Global memory keeps its history from the
    /// launch's earlier plans.
    pub fn attach(&mut self, job: &Job, regions: &[Region]) -> Result<(), OutOfResources> {
        let spans = regions.iter().map(span_of_region);
        let spans =
            spans.chain((0..job.signature.params.len()).map(|index| span_of_image(job, index)));
        let mut spans: Vec<(usize, Span)> =
            spans.enumerate().filter_map(|(member, span)| Some((member, span?))).collect();
        spans.sort_unstable_by_key(|(_, span)| span.start);
        let mut merged: Vec<(Vec<usize>, Span)> = Vec::new();
        for (member, span) in spans {
            match merged.last_mut().filter(|(_, last)| span.start < last.end) {
                Some((members, last)) => {
                    (last.end, last.sharing) =
                        (last.end.max(span.end), last.sharing.and(span.sharing));
                    members.push(member);
                }
                None => merged.push((vec![member], span)),
            }
        }
        self.of_regions = vec![None; regions.len() + job.signature.params.len()];
        for (members, span) in merged {
            let area = self.area_of_span(span)?;
            members.into_iter().for_each(|member| self.of_regions[member] = area);
        }
        self.of_images = self.of_regions.split_off(regions.len());
        Ok(())
    }

    fn area_of_span(&mut self, span: Span) -> Result<Option<AreaId>, OutOfResources> {
        let known = self.by_start.get(&span.start).filter(|id| self.areas[id.0].span == span);
        if known.is_some() || !span.sharing.is_written {
            return Ok(known.copied());
        }
        let count = (span.end - span.start).div_ceil(span.sharing.granule.into());
        let table = |bytes: usize| Zeroed::new(count.saturating_mul(bytes), 64);
        let atomics = span.sharing.has_atomics.then(|| table(size_of::<Pair>())).transpose()?;
        self.areas.push(Area { span, cells: table(size_of::<Cell>())?, atomics });
        let id = AreaId(self.areas.len() - 1);
        self.by_start.insert(span.start, id);
        Ok(Some(id))
    }

    /// An SVM allocation that only a pointer leads to gets its area at its first access.
    pub fn area_of_region(&mut self, number: usize, region: &Region) -> Option<AreaId> {
        if let Some(&known) = self.of_regions.get(number) {
            return known;
        }
        self.area_of_span(span_of_region(region)?).unwrap_or_else(|failure| {
            self.failure = Some(failure);
            None
        })
    }

    pub fn area_of_image(&self, argument: usize) -> Option<AreaId> {
        self.of_images[argument]
    }

    /// Records an access within the area, and gives an earlier one that it races with.
    #[inline(always)]
    pub fn record(
        &mut self,
        area: AreaId,
        address: usize,
        bytes: usize,
        touch: Touch,
    ) -> Option<Conflict> {
        let (Area { span, cells, atomics }, order) = (&self.areas[area.0], &self.order);
        let flag = if touch.is_atomic { ATOMIC } else { 0 };
        let new =
            Stamp { item: order.item(touch.lane), time: order.now, site: touch.site.0 | flag };
        let is_past = |old: &Stamp| {
            old.item == 0 || order.precedes(old.item, old.time, touch.lane, span.is_global)
        };
        let races = |old: &Stamp| old.site & flag == 0 && !is_past(old);
        let (shift, end) = (span.sharing.granule.trailing_zeros(), (address + bytes).min(span.end));
        // Barriers never order an access from another group, so that is the one to keep.
        let join = |pair: &mut Pair| {
            let [latest, kept] = *pair;
            let is_foreign =
                span.is_global && kept.item != 0 && !order.is_in_group(kept.item, touch.lane);
            *pair = [new, if is_foreign || is_past(&latest) { kept } else { latest }];
        };
        let mut found = None;
        for index in (address - span.start) >> shift..((end - 1 - span.start) >> shift) + 1 {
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
        found.map(|(Stamp { item, site, .. }, wrote)| Conflict {
            item,
            site: Site(site & !ATOMIC),
            wrote,
            is_atomic: site & ATOMIC != 0,
        })
    }
}

fn span_of_region(region: &Region) -> Option<Span> {
    (region.space != Space::Private).then(|| Span {
        start: region.start.addr(),
        end: region.end() as usize,
        sharing: region.sharing,
        is_global: region.is_shared,
    })
}

fn span_of_image(job: &Job, argument: usize) -> Option<Span> {
    let (image, ParamKind::Image { writes, .. }) =
        (job.image(argument)?, job.signature.params[argument].kind)
    else {
        return None;
    };
    let granule = 1 << image.format.element_size().trailing_zeros();
    Some(Span {
        start: image.data.addr(),
        end: image.data.addr() + image.size_in_bytes(),
        sharing: Sharing { is_written: writes, has_atomics: false, granule },
        is_global: true,
    })
}
