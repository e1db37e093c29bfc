//! What a kernel would cost on a GPU: the things that are counted, and their counts.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Global memory is fetched in aligned segments of this size.
pub const SEGMENT_BYTES: u64 = 32;
/// Consecutive words of local memory lie in consecutive banks, and a bank serves one word at a time.
pub const BANKS: u64 = 32;
pub const BANK_BYTES: u64 = 4;

macro_rules! metrics {
    ($($(#[$about:meta])* $variant:ident = $name:literal,)*) => {
        /// The names are the keys of the stats file and of a budget. `docs/costs.md` defines each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Metric { $($(#[$about])* #[serde(rename = $name)] $variant,)* }

        impl Metric {
            pub const ALL: &[Metric] = &[$(Metric::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Metric::$variant => $name,)* }
            }
        }
    };
}

metrics! {
    Launches = "launches",
    WorkItems = "work-items",
    /// The sum of the kinds from `IntegerOperations` to `ImageAccesses`.
    Operations = "operations",
    /// The lanes that sat out an operation of their sub-group.
    IdleLanes = "idle-lanes",
    IntegerOperations = "integer-operations",
    HalfOperations = "half-operations",
    FloatOperations = "float-operations",
    DoubleOperations = "double-operations",
    Divisions = "divisions",
    MathFunctions = "math-functions",
    Conversions = "conversions",
    Branches = "branches",
    Barriers = "barriers",
    Collectives = "collectives",
    Atomics = "atomics",
    Loads = "loads",
    Stores = "stores",
    ImageAccesses = "image-accesses",
    GlobalBytesRead = "global-bytes-read",
    GlobalBytesWritten = "global-bytes-written",
    ConstantBytesRead = "constant-bytes-read",
    LocalBytesRead = "local-bytes-read",
    LocalBytesWritten = "local-bytes-written",
    PrivateBytesRead = "private-bytes-read",
    PrivateBytesWritten = "private-bytes-written",
    ImageBytesRead = "image-bytes-read",
    ImageBytesWritten = "image-bytes-written",
    /// A request is one access by one sub-group.
    GlobalRequests = "global-requests",
    GlobalSegments = "global-segments",
    /// The segments beyond the fewest that could hold each request's bytes.
    ExcessSegments = "excess-segments",
    LocalRequests = "local-requests",
    /// The passes over the banks beyond the fewest that could serve each request's words.
    BankConflicts = "bank-conflicts",
}

/// A place in a program's text. The default is no place, as in a module without line information.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Position {
    pub file: Option<Arc<str>>,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost(pub Position, pub Metric, pub u64);

/// Some of one kernel's costs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelCosts {
    pub kernel: String,
    pub sub_group_size: u32,
    pub costs: Vec<Cost>,
    /// What later launches add to each cost is in consecutive slots, from this one on.
    pub first_slot: Option<usize>,
    /// See [`Listener::log`](crate::Listener::log).
    pub output_offset: Option<u64>,
    pub test: String,
    pub directory: std::path::PathBuf,
}
