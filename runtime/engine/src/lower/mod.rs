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
use crate::ir::{Function, Value};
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
    registers: registers::Registers,
}

impl Lowered {
    pub fn new(mut function: Function, variant: Variant) -> Self {
        let loops = Loops::new(&function, &Dominators::new(&function));
        let uniformity = Uniformity::new(&function, &loops, &variant);
        let factors = products::sink_factors(&mut function, &uniformity);
        let registers = registers::allocate(&function, &loops, &uniformity);
        let objects = objects::Objects::new(&function, &variant);
        Lowered {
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

    /// The size of one lane's share of the register file.
    pub fn register_bytes(&self) -> usize {
        // Most loads that could read ahead turn out not to, so only one buffer counts.
        self.registers.bytes_per_lane() + self.row_walks.len().min(1) * COLUMNS * 4
    }

    pub fn code(&self, lanes: usize, simd: Simd) -> Code {
        emit::emit(self, lanes, simd)
    }
}
