//! The detectors: observers that find bugs in a kernel as it runs. Bounds and barriers are checked
//! by the executor itself, in every run.

mod area;
mod copies;
mod faults;
mod footprint;
mod happens_before;
mod history;
mod misuse;
mod origins;
mod postponed_reads;
mod races;
mod releases;
mod shadows;

use crate::execute::Observers;
use crate::launch::{Footprint, Launch};
use crate::variant::Variant;
use cacl_protocol::{Kind, Kinds};
use history::History;
use std::sync::{Mutex, PoisonError};

/// The detectors that one launch asks for, and what their threads share.
pub struct Detectors {
    kinds: Kinds,
    history: Option<Mutex<History>>,
    footprint: Option<Mutex<Footprint>>,
}

impl Detectors {
    pub fn new(launch: &Launch) -> Self {
        let finds_races = launch.detect.contains_any(&[Kind::Race, Kind::SameValueRace]);
        Detectors {
            kinds: launch.detect,
            history: finds_races.then(|| Mutex::new(History::new(launch))),
            footprint: launch.records_footprint.then(Mutex::default),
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
                || self.footprint.is_some(),
            has_shadows: self.has_shadows(),
            tracks_uninitialised: self.kinds.contains(Kind::Uninitialised),
            ..Variant::default()
        }
    }

    /// Whether one thread must run the whole launch.
    pub fn are_serial(&self) -> bool {
        self.history.is_some()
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
        observers
    }

    pub fn into_footprint(self) -> Footprint {
        self.footprint.and_then(|it| it.into_inner().ok()).unwrap_or_default()
    }
}
