//! cacl's batched SPIR-V interpreter. Internal to cacl: this is not a stable API.
//!
//! The folders are the pipeline: `spirv` translates a kernel to the `ir`, `optimise` improves it,
//! `lower` turns it into `code`, and `execute` runs that while the observers in `detect` watch.
//! `docs/architecture.md` has a glossary, and follows a small kernel through them all.
#![doc(hidden)]

#[macro_use]
mod ir;

mod analyse;
mod code;
mod costs;
mod coverage;
pub mod debug;
mod detect;
mod execute;
mod float_mode;
mod kernel;
mod launch;
mod linked_modules;
mod lower;
mod optimise;
mod prepared;
mod settings;
mod shadow;
mod signature;
mod spirv;
mod variables;
mod variant;
mod zeroed;

pub use float_mode::DefaultFloatMode;
pub use ir::Space;
pub use kernel::Kernel;
pub use launch::{
    Argument, Footprint, LastWrite, Launch, Memory, OutOfResources, Outcome, Range, Reachable,
};
pub use linked_modules::{BuildOptions, LinkedModules};
pub use shadow::Shadow;
pub use signature::{Param, ParamKind, Signature};
pub use spirv::Module;

pub const MAX_WORK_GROUP_SIZE: usize = cacl_protocol::DeviceProfile::MAX_WORK_GROUP_SIZE as usize;
/// Bytes that one launch may print; later calls of `printf` return -1.
pub const PRINTF_BUFFER_SIZE: usize = 16 << 20;

/// Why a module or a program was refused, in words for the build log.
#[derive(Clone, Debug)]
pub struct BuildError(pub String);
