//! Turns an optimised function into steps over registers.

mod emit;
mod lifetimes;
mod objects;
mod products;
mod registers;

pub use objects::{Copies, Placed};

use crate::analyse::{Dominators, Loops, Uniformity};
use crate::execute::Code;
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
        self.registers.bytes_per_lane()
    }

    pub fn code(&self, lanes: usize, simd: Simd) -> Code {
        emit::emit(self, lanes, simd)
    }
}
