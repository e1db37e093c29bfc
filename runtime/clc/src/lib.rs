//! Compiles OpenCL C to SPIR-V. Internal to cacl: this is not a stable API.
//!
//! | step | where |
//! |---|---|
//! | look in the cache | `cache.rs` |
//! | run clang, which prints LLVM IR | `clang.rs`, `process.rs` |
//! | parse the IR into plain data | `llvm/` |
//! | translate that to SPIR-V | `translate/`, with the built-in functions in `translate/builtins/` |
//! | put the module's words in order | `writer/` |
//!
//! clang runs in a process of its own, because two copies of LLVM in one process abort it.
#![doc(hidden)]

mod assemble;
mod cache;
mod clang;
mod compile;
mod extensions;
mod includes;
mod install;
mod llvm;
mod module;
mod options;
mod process;
mod source;
mod toolchain;
mod translate;
mod words;
mod writer;

pub use assemble::assemble;
pub use cache::Cache;
pub use cacl_protocol::extensions::LANGUAGE_NAMES as ALL_EXTENSIONS;
pub use compile::{Compiled, Compiler, Request};
pub use module::{read_module, to_bytes};
pub use options::{InvalidOption, Options, Stage, Standard};
pub use source::{Header, Source, name_for};
pub use toolchain::Toolchain;

use std::fmt;

/// Each variant holds the text for the build log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// A tool is not installed. The text says how to install it.
    MissingTool(String),
    Failed(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Error::MissingTool(log) | Error::Failed(log)) = self;
        f.write_str(log)
    }
}

impl std::error::Error for Error {}
