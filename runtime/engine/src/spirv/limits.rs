//! The limits on a program, which `docs/spirv.md` states.

pub const MODULE_BYTES: usize = 256 << 20;
pub const TYPE_NESTING: u32 = 64;
/// Calls within calls, and constants defined by constants.
pub const DEPTH: u32 = 128;
/// In one value. Arrays in memory may be larger.
pub const VALUE_SCALARS: u64 = 16_384;

/// SPIR-V instructions, with every call inlined.
pub const KERNEL_INSTRUCTIONS: u64 = 2_000_000;
pub const PROGRAM_INSTRUCTIONS: u64 = 16_000_000;
/// Scalars handled and operations made in translation.
pub const KERNEL_SCALARS: u64 = 16_000_000;
pub const PROGRAM_SCALARS: u64 = 64_000_000;

/// For one work-item.
pub const PRIVATE_BYTES: u64 = 16 << 20;
pub const LOCAL_BYTES: u64 = 1 << 30;
/// All program-scope variables together.
pub const VARIABLE_BYTES: u64 = 1 << 30;
pub const ALIGNMENT: u64 = 1 << 16;
/// One kernel argument that is passed by value.
pub const ARGUMENT_BYTES: u64 = 1 << 16;
