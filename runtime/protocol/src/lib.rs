//! What the `cacl` tool and the runtime say to each other: settings go down in environment
//! variables, and reports come back in files and shared memory. The tables that both need are here
//! too. Internal to cacl: this is not a stable API.
#![doc(hidden)]

pub mod costs;
mod coverage;
pub mod debug;
pub mod extensions;
mod finding;
mod kind;
pub mod loop_marks;
mod named_profiles;
mod os;
mod packages;
mod profile;
mod record;
pub mod recording;
mod settings;
mod shared_memory;
mod suppression;

pub use coverage::{BranchCoverage, Counter, FileCoverage, LineCoverage};
pub use finding::{Finding, HasPlaces, Note, Place, WorkItem};
pub use kind::{Kind, Kinds};
pub use os::user_cache_dir;
#[cfg(windows)]
pub use os::{checked, owned};
pub use packages::{PACKAGE_MANAGERS, Package, PackageManager};
pub use profile::{DeviceProfile, DeviceType};
pub use record::{Detail, Record};
pub use settings::{Listener, OnFinding, parse_seed};
pub use shared_memory::{SharedMemory, SharedMemoryId};
pub use suppression::Suppression;

/// The linker's version script: the functions that the runtime exports, and their symbol versions.
pub const VERSION_SCRIPT: &str = include_str!("exports.map");

/// The environment variables that the runtime reads.
pub mod env {
    /// Kinds to detect, as [`Kinds`](crate::Kinds) parses them.
    pub const DETECT: &str = "CACL_DETECT";
    /// The advisory kinds that count as errors.
    pub const FAIL_ON: &str = "CACL_FAIL_ON";
    /// An [`OnFinding`](crate::OnFinding).
    pub const ON_FINDING: &str = "CACL_ON_FINDING";
    /// A JSON array of [`Suppression`](crate::Suppression), or the path of a file that holds one.
    pub const SUPPRESS: &str = "CACL_SUPPRESS";
    /// A [`DeviceProfile`](crate::DeviceProfile) as JSON, or the name of a built-in one.
    pub const DEVICE: &str = "CACL_DEVICE";
    /// `1` counts the lines and branches that kernels run.
    pub const COVERAGE: &str = "CACL_COVERAGE";
    /// `1` counts what kernels would cost on a GPU.
    pub const STATS: &str = "CACL_STATS";
    /// A seed for the order of work-groups and sub-groups, and for the garbage in unset memory.
    pub const SCHEDULE: &str = "CACL_SCHEDULE";
    /// The directory of a [recording](crate::recording) to add launches to.
    pub const RECORD: &str = "CACL_RECORD";
    /// The path of a file that may hold a [`Watch`](crate::recording::Watch) for the next launch.
    pub const WATCH: &str = "CACL_WATCH";
    /// How many threads run a kernel.
    pub const THREADS: &str = "CACL_THREADS";
    /// The path of a JSON file that says where the project's sources are.
    pub const SOURCES: &str = "CACL_SOURCES";
    /// A directory where each process keeps three files of its own: `*.jsonl` with
    /// [`Record`](crate::Record)s, `*.details` with [`Detail`](crate::Detail)s, and `*.running`
    /// with the names of its running kernels, one a line, padded with NUL bytes.
    pub const REPORT_DIR: &str = "CACL_REPORT_DIR";
    /// The socket at which `cacl debug` waits for launches.
    pub const DEBUGGER: &str = "CACL_DEBUGGER";
    /// A [`Listener`](crate::Listener) as JSON.
    pub const LISTENER: &str = "CACL_LISTENER";
}
