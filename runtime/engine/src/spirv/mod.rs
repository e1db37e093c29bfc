//! From SPIR-V modules to one IR function for each kernel.
//!
//! `read` indexes a module, `link` joins modules, and `translate` expands each instruction into
//! the typed operations of `scalar`. Whatever the input, the result is well-formed IR or an error.

/// Returns an error for the build log.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err(crate::BuildError(format!($($message)*)))
    };
}

mod coverage;
mod import;
mod limits;
mod link;
mod read;
mod scalar;
#[cfg(test)]
mod tests;
mod translate;
mod types;

pub use read::Module;
pub(crate) use read::opcode_name;

use crate::{BuildError, Signature, ir};
use cacl_protocol::Counter;
use std::sync::Arc;

type Result<T> = std::result::Result<T, BuildError>;
type Id = u32;

pub(crate) struct Linked {
    pub variables: Vec<Variable>,
    pub kernels: Vec<(Signature, ir::Function)>,
    pub counters: Vec<Counter>,
}

/// A program-scope variable in global or constant memory.
pub(crate) struct Variable {
    pub name: Arc<str>,
    pub size: u64,
    pub align: u64,
    pub is_constant: bool,
    /// The initial value. If it is shorter than `size`, zeros follow.
    pub bytes: Vec<u8>,
    pub pointers: Vec<Pointer>,
}

/// An address within a variable, stored at `at`. The offset wraps, and need not be in bounds.
pub(crate) struct Pointer {
    pub at: u64,
    pub variable: u32,
    pub offset: u64,
}

pub(crate) fn translate(modules: &[Module], coverage: bool) -> Result<Linked> {
    let mut program = link::Program::link(modules)?;
    if coverage {
        program.coverage = coverage::Coverage::plan(modules);
    }
    let variables = translate::variables(&program)?;
    let kernels = program.kernels.iter();
    let kernels = kernels.map(|&(unit, entry)| translate::kernel(&program, unit, entry));
    Ok(Linked {
        variables,
        kernels: kernels.collect::<Result<_>>()?,
        counters: program.coverage.counters,
    })
}
