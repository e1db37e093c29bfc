//! The race detector's shadow memory: an `Area` for each stretch of memory that the kernel can write.

use super::area::{Area, Span};
use super::happens_before::HappensBefore;
use super::postponed_reads::PostponedReads;
use crate::code::{Sharing, Space};
use crate::execute::{Job, Region};
use crate::launch::{Launch, OutOfResources};
use crate::signature::ParamKind;
use rustc_hash::FxHashMap;

/// An index into `History::areas`.
#[derive(Clone, Copy)]
pub struct AreaId(usize);

pub struct History {
    pub order: HappensBefore,
    /// Set if there was no memory for the history of an SVM allocation.
    failure: Option<OutOfResources>,
    areas: Vec<(Area, PostponedReads)>,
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
        let known = self.by_start.get(&span.start).filter(|id| self.areas[id.0].0.span == span);
        if known.is_some() || !span.sharing.is_written {
            return Ok(known.copied());
        }
        self.areas.push((Area::new(span)?, PostponedReads::default()));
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

    /// An area, with the order that its accesses are judged by.
    pub fn open(&mut self, id: AreaId) -> (&mut Area, &mut PostponedReads, &mut HappensBefore) {
        let (area, postponed) = &mut self.areas[id.0];
        (area, postponed, &mut self.order)
    }

    /// Every access to local memory so far happens before every later one.
    pub fn settle_local_memory(&mut self) {
        for id in self.of_regions.iter().flatten() {
            self.areas[id.0].1.clear();
        }
    }

    pub fn take_failure(&mut self) -> Option<OutOfResources> {
        let is_full = self.areas.iter().any(|(area, _)| area.is_full);
        let full = is_full.then(|| OutOfResources("there is no memory to look for races".into()));
        self.failure.take().or(full)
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
