//! OpenCL C to SPIR-V through clang, which runs out of process because two copies of LLVM in one
//! process abort it. Internal to cacl: this is not a stable API.
#![doc(hidden)]

mod assemble;
mod cache;
mod clang;
mod compile;
mod extensions;
mod hint;
mod includes;
mod install;
mod module;
mod options;
mod pipeline;
mod source;
mod tidy;
mod toolchain;
mod words;

pub use assemble::assemble;
pub use cache::Cache;
pub use compile::{Compiled, Compiler, Request};
pub use extensions::ALL_EXTENSIONS;
pub use install::{Tool, install_command};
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
