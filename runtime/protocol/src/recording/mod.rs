//! A recording of kernel launches: a directory that the runtime writes and `cacl replay` reads.
//!
//! The format is described in `docs/replay.md`. Every later release must read version 1.

mod digest;
mod element;
mod launch;
mod program;

pub use digest::Digest;
pub use element::{Element, Field, Scalar};
pub use launch::{
    Access, Argument, Block, Contents, Image, ImageKind, Launch, Pointer, Sampler, Value,
};
pub use program::{Code, File, Program, Source, Unit};

use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;
/// Holds the [`Summary`]. A process locks this file while it adds to the recording.
pub const SUMMARY_FILE: &str = "recording.json";
/// Has a [`Launch`] on each line.
pub const LAUNCHES_FILE: &str = "launches.jsonl";
/// Has a file for each content, named by its [`Digest`].
pub const DATA_DIR: &str = "data";

/// What is to be recorded, and how much has been.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Summary {
    pub format: u32,
    /// Patterns for the kernels' names. With none, every kernel is recorded.
    pub kernels: Vec<String>,
    /// The most that `bytes` may become.
    pub limit: u64,
    pub launches: usize,
    /// Of the launches and their data.
    pub bytes: u64,
    /// Why no more launches are added.
    pub stopped: Option<String>,
}

/// Some bytes of the next launch's memory, whose last write the runtime is to report.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Watch {
    /// The buffer or image that `offset` is counted in. Without one, it is an address in SVM.
    pub argument: Option<usize>,
    pub offset: usize,
    pub size: usize,
}
