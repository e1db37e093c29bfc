//! What the `cacl` tool and the runtime say to each other: settings go down in environment
//! variables, and reports come back as files. Internal to cacl: this is not a stable API.
#![doc(hidden)]

mod extensions;
mod finding;
mod kind;
mod profile;
mod record;
mod suppression;

pub use extensions::{EXTENSIONS, PLATFORM_EXTENSIONS};
pub use finding::{Finding, Note, Place, WorkItem};
pub use kind::{Kind, Kinds};
pub use profile::{DeviceProfile, DeviceType};
pub use record::{BranchCoverage, FileCoverage, LineCoverage, Record};
pub use suppression::Suppression;

/// The environment variables that the runtime reads.
pub mod env {
    /// Kinds to detect, as [`Kinds`](crate::Kinds) parses them.
    pub const DETECT: &str = "CACL_DETECT";
    /// A JSON array of [`Suppression`](crate::Suppression).
    pub const SUPPRESS: &str = "CACL_SUPPRESS";
    /// A [`DeviceProfile`](crate::DeviceProfile) as JSON.
    pub const DEVICE: &str = "CACL_DEVICE";
    /// `1` counts the lines and branches that kernels run.
    pub const COVERAGE: &str = "CACL_COVERAGE";
    /// How many threads run a kernel.
    pub const THREADS: &str = "CACL_THREADS";
    /// A directory where each process appends [`Record`](crate::Record)s to its own `*.jsonl`
    /// file, and keeps the names of its running kernels in its own `*.running` file, one a line,
    /// padded with NUL bytes.
    pub const REPORT_DIR: &str = "CACL_REPORT_DIR";
}
