//! Turns an optimised function into steps over registers.

mod emit;
mod lifetimes;
mod objects;
mod products;
mod registers;
mod row_walks;

pub use objects::{Copies, Placed, Sharing};

use crate::analyse::{Dominators, Loops, Uniformity};
use crate::execute::{COLUMNS, Code};
use crate::ir::{Action, Function, Value};
use crate::variant::Variant;
use cacl_builtins::lanes::Simd;
use rustc_hash::FxHashSet;

/// A variant of a kernel with its registers chosen. Only the number of lanes is still open.
pub struct Lowered {
    pub function: Function,
    pub variant: Variant,
    pub objects: objects::Objects,
    loops: Loops,
    uniformity: Uniformity,
    /// Loads that are part of the multiply-add that follows them.
    factors: FxHashSet<Value>,
    row_walks: Vec<Value>,
    sorts_lanes: bool,
    registers: registers::Registers,
}

impl Lowered {
    pub fn new(mut function: Function, variant: Variant) -> Self {
        let loops = Loops::new(&function, &Dominators::new(&function));
        let uniformity = Uniformity::new(&function, &loops, &variant);
        let factors = products::sink_factors(&mut function, &uniformity);
        let registers = registers::allocate(&function, &loops, &uniformity);
        let objects = objects::Objects::new(&function, &variant);
        let sorts_lanes =
            function.placed().any(|value| matches!(function[value].action, Action::Sorting(_)));
        Lowered {
            sorts_lanes,
            row_walks: row_walks::find(&function, &loops, &objects),
            function,
            variant,
            objects,
            loops,
            uniformity,
            factors,
            registers,
        }
    }

    /// One lane's share of the registers that need to stay in the cache.
    pub fn register_bytes(&self) -> usize {
        // Most loads that could read ahead turn out not to, so only one buffer counts.
        let bytes = self.registers.bytes_per_lane() + self.row_walks.len().min(1) * COLUMNS * 4;
        // In a sorted loop, half the chunks are idle on average.
        if self.sorts_lanes { bytes / 2 } else { bytes }
    }

    pub fn code(&self, lanes: usize, simd: Simd) -> Code {
        emit::emit(self, lanes, simd)
    }
}
