//! Traces the text of a program that a host built from strings back to the project's files.
//! Internal to cacl: this is not a stable API.
//!
//! `search` finds the files, and `literals` the strings in host code. Each kernel file and each
//! string is a `piece`. The `index` finds the pieces that a program contains, ignoring white space,
//! and the `locator` uses that to rewrite the places of findings.
#![doc(hidden)]

mod index;
mod literals;
mod locator;
mod piece;
mod search;
mod source_map;
mod text;
mod twins;

pub use locator::{Locator, Traced};
pub use search::{Search, is_kernel_file};
pub use source_map::{SourceMap, Spot};
pub use text::{lines, read_text};
pub use twins::Hints;
