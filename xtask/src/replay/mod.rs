//! Recordings of kernel launches, and running them again on any driver.
//!
//! `destination` makes the directory that the runtime records into, and `recording` reads one. The
//! `player` is the child process that loads a driver: it follows `orders`, and `compare`s what the
//! driver computes with what was recorded. `session` runs players, and `report` prints the result.

mod compare;
mod destination;
pub mod module_sources;
mod orders;
pub mod player;
mod recording;
pub mod report;
mod session;
mod validate;

pub use compare::Tolerance;
pub use destination::Destination;
pub use orders::{Orders, Verdict};
pub use recording::Recording;
pub use session::{Session, Target};

use crate::check::SourceFiles;
use crate::error::Result;
use camino::Utf8Path;

/// The command that runs all the launches of a recording on the project's runtime, and compares
/// nothing. Like any program, it is to be run in a check's environment, once the runtime is built.
pub fn command(sources: &mut SourceFiles<'_>, directory: &Utf8Path) -> Result<Vec<String>> {
    let recording = Recording::open(directory)?;
    recording.verify(0..recording.launches.len())?;
    module_sources::restore(&recording, sources)?;
    session::player_command(sources.project, &sources.project.plan.runtime, &recording)
}
