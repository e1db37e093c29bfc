//! The names that the compiler gives to blocks, to tell the engine where the source's loops lie.
//!
//! The branches alone don't show it: the code before a `break` is in a loop, but never leads back
//! to its start. Other drivers ignore the names.

/// The first block of a loop statement, even of one that cannot repeat.
pub const START: &str = "cacl.loop";
/// The block after the innermost loop statement.
pub const END: &str = "cacl.loop.end";
/// A block that may be outside every loop, such as the target of a `goto`.
pub const OUTSIDE: &str = "cacl.outside";
