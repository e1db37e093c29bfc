//! Which commands have touched each byte of some memory.
//!
//! Only the latest access of each chain is kept: if that is ordered before a command, the earlier
//! ones are too. So the size depends on the memory, and not on the number of commands.

use super::Enqueued;
use super::clock::{Clock, Time};
use rangemap::RangeMap;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// A track with more ranges than this is emptied, which can hide a race.
const MAX_RANGES: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

impl Mode {
    pub fn noun(self) -> &'static str {
        match self {
            Mode::Read => "read",
            Mode::Write => "write",
            Mode::AtomicRead | Mode::AtomicWrite => "atomic operation",
        }
    }

    fn conflicts_with(self, other: Mode) -> bool {
        let writes = |mode| matches!(mode, Mode::Write | Mode::AtomicWrite);
        let is_plain = |mode| matches!(mode, Mode::Read | Mode::Write);
        [self, other].into_iter().any(writes) && [self, other].into_iter().any(is_plain)
    }
}

/// One command's access to some bytes.
#[derive(Clone)]
pub struct Touch {
    pub command: Arc<Enqueued>,
    pub time: Time,
    pub mode: Mode,
}

/// `RangeMap` joins neighbouring ranges whose values are equal.
impl PartialEq for Touch {
    fn eq(&self, other: &Touch) -> bool {
        Arc::ptr_eq(&self.command, &other.command) && self.mode == other.mode
    }
}

impl Eq for Touch {}

/// One chain's accesses of one mode.
struct Track {
    latest: Time,
    bytes: RangeMap<usize, Touch>,
}

#[derive(Default)]
pub struct History {
    tracks: BTreeMap<(usize, Mode), Track>,
}

impl History {
    /// An earlier access that conflicts with this one and is not in its clock, and the first bytes
    /// that they share.
    pub fn find_race(
        &self,
        mode: Mode,
        ranges: &[Range<usize>],
        clock: &Clock,
    ) -> Option<(Touch, Range<usize>)> {
        let mut suspects = self.tracks.iter().filter(|((_, other), track)| {
            mode.conflicts_with(*other) && !clock.includes(track.latest)
        });
        suspects.find_map(|(_, track)| {
            ranges.iter().find_map(|range| {
                let mut others = track.bytes.overlapping(range);
                let (bytes, other) = others.find(|(_, other)| !clock.includes(other.time))?;
                Some((other.clone(), bytes.start.max(range.start)..bytes.end.min(range.end)))
            })
        })
    }

    pub fn add(&mut self, touch: &Touch, ranges: &[Range<usize>]) {
        let empty = || Track { latest: touch.time, bytes: RangeMap::new() };
        let track = self.tracks.entry((touch.time.chain, touch.mode)).or_insert_with(empty);
        track.latest.position = track.latest.position.max(touch.time.position);
        if track.bytes.len() > MAX_RANGES {
            track.bytes.clear();
        }
        for range in ranges.iter().take(MAX_RANGES) {
            track.bytes.insert(range.clone(), touch.clone());
        }
    }

    /// Drops accesses that every command from now on will be ordered after.
    pub fn forget(&mut self, settled: &Clock) {
        self.tracks.retain(|_, track| !settled.includes(track.latest));
    }
}
