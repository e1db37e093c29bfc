//! What the tool and the player say to each other, in two files.

use super::compare::{Difference, Spot, Tolerance};
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The default runs every launch on cacl's runtime, and compares nothing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Orders {
    /// Indices into the recording's launches, in order.
    pub launches: Option<Vec<usize>>,
    /// The indices of the platform and the device.
    pub device: [usize; 2],
    /// Without one, nothing is compared.
    pub tolerance: Option<Tolerance>,
    /// Whether to go on after a launch that differs or fails.
    pub keep_going: bool,
    /// For each launch, with the build of its program.
    pub timeout: Option<Duration>,
    /// The element whose last write the runtime is to report.
    pub watch: Option<Spot>,
    /// The file that gets an [`Event`] on each line.
    pub events: Option<Utf8PathBuf>,
}

/// Each has the index of a launch.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Started(usize),
    Ended(usize, Verdict),
}

#[derive(Serialize, Deserialize)]
pub enum Verdict {
    Same,
    Differs(Box<Difference>),
    /// The driver refused it, crashed or hung. The text continues "the driver".
    Failed(String),
    /// The device lacks something that the launch needs, or there is nothing to compare with.
    Skipped(String),
}

impl Verdict {
    pub fn is_difference(&self) -> bool {
        matches!(self, Verdict::Differs(_) | Verdict::Failed(_))
    }
}
