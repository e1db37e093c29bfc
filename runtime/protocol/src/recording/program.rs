//! A recorded program: all that another driver needs to build it.

use super::Digest;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    pub units: Vec<Unit>,
    /// The options of `clLinkProgram`. Without them there is one unit, for `clBuildProgram`.
    pub link: Option<String>,
    /// Those that the code used, as it was compiled for the recording's device.
    pub extensions: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    pub options: String,
    pub code: Code,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    Source(Source),
    Spirv {
        module: Digest,
        /// The bytes of each specialisation constant that was set, by its id.
        constants: BTreeMap<u32, Vec<u8>>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Source {
    pub text: Digest,
    /// Those given to `clCompileProgram`.
    pub headers: Vec<File>,
    /// Those read from disk. Their names are relative to a directory that holds them all.
    pub includes: Vec<File>,
    /// Where to search for them, relative to the same directory.
    pub include_dirs: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub text: Digest,
}
