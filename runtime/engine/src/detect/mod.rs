//! The detectors: observers that find bugs in a kernel as it runs. Bounds and barriers are checked
//! by the executor itself, in every run.

mod happens_before;
mod history;
mod misuse;
mod races;
mod uninitialised;

pub use history::History;
pub use misuse::MisuseDetector;
pub use races::RaceDetector;
pub use uninitialised::UninitialisedDetector;
