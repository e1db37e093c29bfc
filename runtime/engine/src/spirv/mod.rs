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

use crate::variables::Variable;
use crate::{BuildError, BuildOptions, Signature, ir};
use cacl_protocol::Counter;
use cacl_protocol::debug::{DebugInfo, Point};
use std::sync::Arc;

type Result<T> = std::result::Result<T, BuildError>;
type Id = u32;

pub(crate) struct Linked {
    pub variables: Vec<Variable>,
    pub kernels: Vec<(Signature, ir::Function, Vec<Point>)>,
    pub debug_info: Vec<Arc<DebugInfo>>,
    pub counters: Vec<Counter>,
    pub meters: Option<Vec<ir::Meter>>,
}

pub(crate) fn translate(modules: &[Module], options: &BuildOptions) -> Result<Linked> {
    let mut linker = link::Linker::link(modules)?;
    linker.detect = options.detect;
    linker.describes_elements = options.describes_elements;
    linker.meters = options.costs.then(Default::default);
    if options.coverage {
        linker.coverage = coverage::Coverage::plan(modules);
    }
    if options.debug {
        linker.debug_info = modules.iter().map(|it| it.index.debug_info().into()).collect();
    }
    let variables = translate::variables(&linker)?;
    let kernels = linker.kernels.iter();
    let kernels = kernels.map(|&(unit, entry)| translate::kernel(&linker, unit, entry));
    Ok(Linked {
        variables,
        kernels: kernels.collect::<Result<_>>()?,
        meters: linker.meters.map(|meters| meters.into_inner()),
        debug_info: linker.debug_info,
        counters: linker.coverage.counters,
    })
}
