//! The limits on a program, which `docs/spirv.md` states.

pub const MODULE_BYTES: usize = 256 << 20;
pub const TYPE_NESTING: u32 = 64;
/// The deepest nesting of calls within calls, or of constants defined by constants.
pub const DEPTH: u32 = 128;
/// The most scalars in one value. Arrays in memory may be larger.
pub const VALUE_SCALARS: u64 = 16_384;

/// The most SPIR-V instructions in a kernel, with every call inlined.
pub const KERNEL_INSTRUCTIONS: u64 = 2_000_000;
pub const PROGRAM_INSTRUCTIONS: u64 = 16_000_000;
/// The most work in translating a kernel: scalars handled plus IR instructions made.
pub const KERNEL_SCALARS: u64 = 16_000_000;
pub const PROGRAM_SCALARS: u64 = 64_000_000;

/// The most private memory for one work-item.
pub const PRIVATE_BYTES: u64 = 16 << 20;
pub const LOCAL_BYTES: u64 = 1 << 30;
/// The most memory for all program-scope variables together.
pub const VARIABLE_BYTES: u64 = 1 << 30;
pub const ALIGNMENT: u64 = 1 << 16;
/// The largest kernel argument that is passed by value.
pub const ARGUMENT_BYTES: u64 = 1 << 16;
