//! The detectors: observers that find bugs in a kernel as it runs. Bounds and barriers are checked
//! by the executor itself, in every run.

mod area;
mod copies;
mod faults;
mod footprint;
mod happens_before;
mod history;
mod last_write;
mod misuse;
mod origins;
mod postponed_reads;
mod races;
mod releases;
mod shadows;

use crate::execute::Observers;
use crate::launch::{Footprint, LastWrite, Launch, Outcome};
use crate::variant::Variant;
use cacl_protocol::{Kind, Kinds};
use history::History;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// The detectors that one launch asks for, and what their threads share.
pub struct Detectors {
    kinds: Kinds,
    history: Option<Mutex<History>>,
    footprint: Option<Mutex<Footprint>>,
    watch: Option<(Range<usize>, Mutex<Option<LastWrite>>)>,
}

impl Detectors {
    pub fn new(launch: &Launch) -> Self {
        let finds_races = launch.detect.contains_any(&[Kind::Race, Kind::SameValueRace]);
        Detectors {
            kinds: launch.detect,
            history: finds_races.then(|| Mutex::new(History::new(launch))),
            footprint: launch.records_footprint.then(Mutex::default),
            watch: launch.watched.map(|addresses| (addresses.clone(), Mutex::default())),
        }
    }

    fn finds_misuse(&self) -> bool {
        self.kinds.contains_any(&[Kind::Misaligned, Kind::Access])
    }

    fn has_shadows(&self) -> bool {
        self.kinds.contains_any(&[
            Kind::Uninitialised,
            Kind::Arithmetic,
            Kind::SignedOverflow,
            Kind::Nan,
        ])
    }

    /// What they need of the code.
    pub fn variant(&self) -> Variant {
        Variant {
            observes_accesses: self.finds_misuse()
                || self.has_shadows()
                || self.kinds.contains(Kind::AsyncCopy)
                || self.history.is_some()
                || self.watch.is_some()
                || self.footprint.is_some(),
            has_shadows: self.has_shadows(),
            tracks_uninitialised: self.kinds.contains(Kind::Uninitialised),
            ..Variant::default()
        }
    }

    /// Whether one thread must run the whole launch.
    pub fn are_serial(&self) -> bool {
        self.history.is_some() || self.watch.is_some()
    }

    /// The observers of one thread.
    pub fn observers(&self) -> Observers<'_> {
        let mut observers = Observers::new();
        if self.finds_misuse() {
            observers.push(Box::new(misuse::MisuseDetector));
        }
        if self.has_shadows() {
            observers.push(Box::<shadows::ShadowDetector>::default());
        }
        let have_faults = [Kind::Arithmetic, Kind::ArrayIndex, Kind::AsyncCopy, Kind::Misaligned];
        if self.kinds.contains_any(&have_faults) {
            observers.push(Box::new(faults::FaultDetector));
        }
        if let Some(history) = &self.history {
            let history = history.lock().unwrap_or_else(PoisonError::into_inner);
            observers.push(Box::new(races::RaceDetector(history)));
        }
        if self.kinds.contains(Kind::AsyncCopy) {
            observers.push(Box::<copies::CopyDetector>::default());
        }
        if let Some(footprint) = &self.footprint {
            observers.push(Box::new(footprint::FootprintRecorder::new(footprint)));
        }
        if let Some((watched, last)) = &self.watch {
            let last = last.lock().unwrap_or_else(PoisonError::into_inner);
            observers.push(Box::new(last_write::WriteWatcher { watched, last }));
        }
        observers
    }

    /// Adds what they have gathered to the launch's outcome.
    pub fn complete(self, outcome: Outcome) -> Outcome {
        Outcome {
            footprint: self.footprint.and_then(|it| it.into_inner().ok()).unwrap_or_default(),
            last_write: self.watch.and_then(|(_, last)| last.into_inner().ok()?),
            ..outcome
        }
    }
}
