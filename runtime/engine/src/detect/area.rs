//! The last accesses to each granule of one stretch of memory.
//!
//! Most granules only ever need one access remembered, because the same work-item makes them all.
//! Such a granule takes four bytes: a *solo*, which names an access that many neighbouring work-items
//! made alike, and says which of them it was. Any other granule points to a `Cell`.
//!
//! Where consecutive work-items touch consecutive granules, as in `p[id]`, one stamp stands for a
//! whole *strip* of them. The granules' own words are then never written, and take no memory.

use super::happens_before::{HappensBefore, Item, Time, Viewpoint};
use crate::code::{MemoryScope, Sharing, Site};
use crate::execute::{Accesses, Mask};
use crate::launch::OutOfResources;
use crate::zeroed::Zeroed;

/// The flags in a stamp's `site`. Two of them say that an atomic's scope ends there or sooner.
const ATOMIC: u32 = 1 << 31;
const WITHIN_GROUP: u32 = 1 << 30;
const WITHIN_SUB_GROUP: u32 = 1 << 29;
const WRITE: u32 = 1 << 28;

/// In a granule's word, this says that the rest is an index into `cells`.
const HAS_CELL: u32 = 1 << 31;
/// How many work-items share an entry of `solos`.
const SOLO_ITEMS: u32 = 128;
/// How many entries of `solos` can be found again for reuse.
const RECENT_SOLOS: usize = 256;
/// The granules in a strip.
const STRIP: usize = 16;

/// One past access; all zero for none.
#[derive(Clone, Copy, Default, PartialEq)]
struct Stamp {
    item: Item,
    time: Time,
    /// The place in the source, and the flags.
    site: u32,
}

/// Accesses that do not race with each other, such as reads. Two are enough: a later access can
/// be by the work-item that made one of them, but not both.
type Pair = [Stamp; 2];

#[derive(Clone, Copy, Default)]
struct Cell {
    write: Stamp,
    reads: Pair,
}

/// A stretch of memory with one history. Buffers that overlap share one.
#[derive(Clone, Copy, PartialEq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    pub sharing: Sharing,
    pub is_global: bool,
}

pub struct Area {
    pub span: Span,
    /// Set if there was no memory for a cell.
    pub is_full: bool,
    /// A word for each granule: zero, a solo or a cell.
    words: Zeroed,
    /// A stamp for each strip, whose `item` is that of its first granule. If it is not zero, the
    /// strip's words are.
    strips: Zeroed,
    /// Stamps whose `item` is the first of `SOLO_ITEMS`. The one at index 0 is not used.
    solos: Vec<Stamp>,
    max_solos: usize,
    /// Indices into `solos`, by a hash of the stamp.
    recent: Vec<u32>,
    cells: Vec<Cell>,
    /// The atomic writes of each cell, if the kernel has any here.
    atomics: Vec<Pair>,
}

/// One lane's access.
#[derive(Clone, Copy)]
pub struct Touch {
    pub lane: usize,
    pub site: Site,
    pub time: Time,
    pub writes: bool,
    /// The scope, if it is an atomic.
    pub atomic: Option<MemoryScope>,
}

/// The earlier access of a race.
pub struct Conflict {
    pub item: Item,
    pub site: Site,
    pub wrote: bool,
    pub is_atomic: bool,
}

impl Area {
    pub fn new(span: Span) -> Result<Self, OutOfResources> {
        let granules = (span.end - span.start).div_ceil(span.sharing.granule.into());
        // Local memory is shared all the time, and each barrier would make new solos.
        let max_solos = if span.is_global {
            (granules / 16 + 1024).min((HAS_CELL / SOLO_ITEMS) as usize)
        } else {
            0
        };
        Ok(Area {
            span,
            is_full: false,
            words: Zeroed::new(granules.saturating_mul(size_of::<u32>()), 64)?,
            strips: Zeroed::new(granules.div_ceil(STRIP) * size_of::<Stamp>(), 64)?,
            solos: vec![Stamp::default()],
            max_solos,
            recent: vec![0; RECENT_SOLOS],
            cells: Vec::new(),
            atomics: Vec::new(),
        })
    }

    /// The usual case in global memory, in a tight loop: records each access that is of one whole
    /// granule, which is fresh or which the same work-item has only read. Gives the other lanes.
    pub fn record_unshared(
        &mut self,
        order: &HappensBefore,
        accesses: &Accesses,
        touch: Touch,
    ) -> Mask {
        let Span { start, sharing: Sharing { granule, .. }, is_global, .. } = self.span;
        if !is_global || accesses.step.op.access.bytes != granule {
            return accesses.lanes;
        }
        let site = touch.site.0 | if touch.writes { WRITE } else { 0 };
        let (words, shift) = (self.words.start().cast::<u32>(), granule.trailing_zeros());
        let singles =
            self.record_strips(order, accesses, Stamp { item: 0, time: touch.time, site });
        // The first work-item of the latest solo, and its word.
        let (mut rest, mut latest) = (Mask::default(), None);
        accesses.only(singles).each(|lane, address| {
            let (item, offset) = (order.item(lane), address.addr() - start);
            self.expand_strip(offset >> shift);
            // SAFETY: the area has a word for each granule.
            let word = unsafe { &mut *words.add(offset >> shift) };
            let is_own_read = || {
                let old = self.solos.get((*word / SOLO_ITEMS) as usize);
                *word & HAS_CELL == 0
                    && old.is_some_and(|it| {
                        it.item + *word % SOLO_ITEMS == item && it.site & WRITE == 0
                    })
            };
            let first = item - item % SOLO_ITEMS;
            let is_simple =
                offset & (usize::from(granule) - 1) == 0 && (*word == 0 || is_own_read());
            if is_simple && latest.is_none_or(|(known, _)| known != first) {
                latest =
                    self.solo(Stamp { item: first, time: touch.time, site }).map(|it| (first, it));
            }
            // Once a lane is left, so are all after it, which keeps the accesses in their order.
            match latest.filter(|_| is_simple && rest.chunks == 0) {
                Some((_, solo)) => *word = solo + item % SOLO_ITEMS,
                None => rest.insert(lane),
            }
        });
        rest
    }

    /// Records the first lanes' accesses for as long as they fill whole strips, each of which is fresh
    /// or was only read by the same work-items. Gives the other lanes.
    fn record_strips(&mut self, order: &HappensBefore, accesses: &Accesses, new: Stamp) -> Mask {
        let (granule, mut left) = (usize::from(self.span.sharing.granule), accesses.lanes);
        while left.chunks != 0 {
            let lane = left.first();
            let Some(address) = accesses.consecutive::<STRIP>(lane, granule) else { break };
            let (offset, item) = (address - self.span.start, order.item(lane));
            if offset & (STRIP * granule - 1) != 0
                || !(1..STRIP).all(|next| order.item(lane + next) == item.wrapping_add(next as u32))
            {
                break;
            }
            let index = offset >> (STRIP * granule).trailing_zeros();
            // SAFETY: the lanes' granules are in the area, and make up this strip.
            let (strip, words) = unsafe {
                let words = self.words.start().cast::<[u32; STRIP]>().add(index);
                (&mut *self.strips.start().cast::<Stamp>().add(index), &*words)
            };
            match (strip.item, strip.site & WRITE != 0) {
                (0, _) if item != 0 && *words == [0; STRIP] => *strip = Stamp { item, ..new },
                (old, false) if old == item && old != 0 => *strip = Stamp { item, ..new },
                // As for a solo, a later write stands for an earlier one, and that for a read.
                (old, true) if old == item && new.site & WRITE != 0 => {
                    *strip = Stamp { item, ..new }
                }
                (old, true) if old == item && strip.time == new.time => {}
                _ => break,
            }
            left.remove_run(lane..lane + STRIP);
        }
        left
    }

    /// If a strip stands for this granule, gives each of its granules a word of its own.
    #[inline(always)]
    fn expand_strip(&mut self, granule: usize) {
        // SAFETY: the area has a strip for each granule.
        let strip = unsafe { &mut *self.strips.start().cast::<Stamp>().add(granule / STRIP) };
        if strip.item != 0 {
            self.fill_words(granule - granule % STRIP, std::mem::take(strip));
        }
    }

    #[inline(never)]
    fn fill_words(&mut self, first: usize, strip: Stamp) {
        for index in 0..STRIP {
            let stamp = Stamp { item: strip.item.wrapping_add(index as u32), ..strip };
            // SAFETY: only a strip that is wholly within the area has a stamp.
            let word = unsafe { &mut *self.words.start().cast::<u32>().add(first + index) };
            match self.solo(stamp) {
                Some(solo) => *word = solo,
                None => drop(self.add_cell(word, stamp)),
            }
        }
    }

    /// Records an access within the area, and gives an earlier one that it races with.
    #[inline(always)]
    pub fn record(
        &mut self,
        order: &mut HappensBefore,
        address: usize,
        bytes: usize,
        touch: Touch,
    ) -> Option<Conflict> {
        let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
        let ends_at = |limit| touch.atomic.is_some_and(|scope| scope <= limit);
        let flags = flag(touch.atomic.is_some(), ATOMIC)
            | flag(ends_at(MemoryScope::WorkGroup), WITHIN_GROUP)
            | flag(ends_at(MemoryScope::SubGroup), WITHIN_SUB_GROUP)
            | flag(touch.writes, WRITE);
        let Span { start, end, sharing, is_global } = self.span;
        let own = order.viewpoint(touch.lane, is_global);
        let new = Stamp { item: own.item, time: touch.time, site: touch.site.0 | flags };
        let (shift, end) = (sharing.granule.trailing_zeros(), (address + bytes).min(end));
        let (mut judge, mut found) = (Judge { order, new, own }, None);
        for granule in (address - start) >> shift..((end - 1 - start) >> shift) + 1 {
            // SAFETY: the area has a word for each granule.
            if unsafe { self.words.start().cast::<u32>().add(granule).read() } == 0 {
                self.expand_strip(granule);
            }
            // SAFETY: the area has a word for each granule.
            let word = unsafe { &mut *self.words.start().cast::<u32>().add(granule) };
            if *word & HAS_CELL != 0 || !self.record_solo(&mut judge, word) {
                found = self.record_in_cell(&mut judge, (*word & !HAS_CELL) as usize).or(found);
            }
        }
        found.map(|Stamp { item, site, .. }| Conflict {
            item,
            site: Site(site & (WRITE - 1)),
            wrote: site & WRITE != 0,
            is_atomic: site & ATOMIC != 0,
        })
    }

    /// Returns whether the access is dealt with. If not, the granule now has a cell.
    #[inline(always)]
    fn record_solo(&mut self, judge: &mut Judge, word: &mut u32) -> bool {
        let (mut old, new) = (self.solos[(*word / SOLO_ITEMS) as usize], judge.new);
        old.item += *word % SOLO_ITEMS;
        if (old.site | new.site) & ATOMIC == 0 {
            // Whatever races with the earlier access would also race with one that stands for it.
            let is_read_after_write = old.site & !new.site & WRITE != 0;
            if is_read_after_write && (old.item, old.time) == (new.item, new.time) {
                return true;
            }
            if !is_read_after_write
                && judge.is_past(old)
                && let Some(solo) = self.solo(new)
            {
                *word = solo;
                return true;
            }
        }
        !self.add_cell(word, old)
    }

    /// The word for a granule whose only access is this. `None` if there are too many.
    #[inline(always)]
    fn solo(&mut self, stamp: Stamp) -> Option<u32> {
        let within = stamp.item % SOLO_ITEMS;
        let shared = Stamp { item: stamp.item - within, ..stamp };
        let hash = stamp.site.wrapping_mul(37).wrapping_add(stamp.item / SOLO_ITEMS);
        let index = &mut self.recent[hash as usize % RECENT_SOLOS];
        if *index == 0 || self.solos[*index as usize] != shared {
            if self.solos.len() >= self.max_solos {
                return None;
            }
            *index = self.solos.len() as u32;
            self.solos.push(shared);
        }
        Some(*index * SOLO_ITEMS + within)
    }

    /// Gives the granule a cell that holds its one earlier access. Returns whether there was room.
    #[cold]
    fn add_cell(&mut self, word: &mut u32, old: Stamp) -> bool {
        let has_atomics = self.span.sharing.has_atomics;
        self.is_full |= self.cells.len() == HAS_CELL as usize
            || self.cells.try_reserve(1).and(self.atomics.try_reserve(has_atomics.into())).is_err();
        if self.is_full {
            return false;
        }
        *word = HAS_CELL | self.cells.len() as u32;
        self.cells.push(match old.site & WRITE {
            0 => Cell { reads: [old, Stamp::default()], ..Cell::default() },
            _ => Cell { write: old, ..Cell::default() },
        });
        self.atomics.extend(has_atomics.then(Pair::default));
        true
    }

    #[inline(always)]
    fn record_in_cell(&mut self, judge: &mut Judge, index: usize) -> Option<Stamp> {
        let (cell, atomics, new) = (&mut self.cells[index], self.atomics.get_mut(index), judge.new);
        let mut found = judge.races_with(cell.write).then_some(cell.write);
        if let (None, Some(pair)) = (found, &atomics) {
            found = judge.race_in(pair);
        }
        if new.site & WRITE == 0 {
            judge.join(&mut cell.reads);
            return found;
        }
        found = judge.race_in(&cell.reads).or(found);
        match atomics.filter(|_| new.site & ATOMIC != 0) {
            Some(pair) => judge.join(pair),
            None => cell.write = new,
        }
        found
    }
}

/// Compares earlier accesses with the one that a lane makes now.
struct Judge<'a> {
    order: &'a mut HappensBefore,
    new: Stamp,
    own: Viewpoint,
}

impl Judge<'_> {
    #[inline(always)]
    fn is_past(&mut self, old: Stamp) -> bool {
        self.order.precedes(old.item, old.time, &self.own)
    }

    /// Two atomics race only if the scope of one doesn't reach the other.
    #[inline(always)]
    fn races_with(&mut self, old: Stamp) -> bool {
        let either = old.site | self.new.site;
        let are_atomic = old.site & self.new.site & ATOMIC != 0
            && (either & WITHIN_GROUP == 0 || self.own.has_in_group(old.item))
            && (either & WITHIN_SUB_GROUP == 0
                || self.order.share_a_sub_group(old.item, self.own.item));
        let is_ordered = are_atomic
            || self.is_past(old)
            || old.site & ATOMIC != 0 && self.order.atomic_precedes(old.item, old.time, &self.own);
        !is_ordered
    }

    #[inline(always)]
    fn race_in(&mut self, &[latest, kept]: &Pair) -> Option<Stamp> {
        if self.races_with(latest) { Some(latest) } else { self.races_with(kept).then_some(kept) }
    }

    /// Adds the new access to a pair. Barriers never order an access from another group, so that is
    /// the one to keep.
    #[inline(always)]
    fn join(&mut self, pair: &mut Pair) {
        let [latest, kept] = *pair;
        let is_foreign = self.own.is_global && kept.item != 0 && !self.own.has_in_group(kept.item);
        if !is_foreign && !self.is_past(latest) {
            pair[1] = latest;
        }
        pair[0] = self.new;
    }
}
