//! Records launches for `cacl replay`, into a directory that the tool has made.
//!
//! `program` keeps what each program was built from, `capture` copies a launch's memory before and
//! after, `arguments` describes its arguments, and `recorder` adds all that to the directory.

mod arguments;
mod capture;
mod includes;
mod program;
mod recorder;

pub use arguments::describe as describe_argument;
pub use capture::Capture;
pub use program::{Compilation, Recipe, RecordedProgram, recover_sources};
pub use recorder::{Data, Recorder};

use super::settings::settings;

/// `None` unless launches are being recorded.
pub fn recorder() -> Option<&'static Recorder> {
    settings().recorder.as_ref().filter(|recorder| !recorder.is_stopped())
}
