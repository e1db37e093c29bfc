//! Lowering: turns an optimised function into `code`. Registers are allocated once for a variant,
//! and steps are then written for each size of batch.

mod chains;
mod emit;
mod lifetimes;
mod objects;
mod places;
mod products;
mod registers;
mod row_walks;
mod signs;

use crate::analyse::{Dominators, Loops, Uniformity};
use crate::code::{COLUMNS, Code, Tables};
use crate::ir::{Action, Function, Scope, Value, text};
use crate::settings::SETTINGS;
use crate::variant::Variant;
use cacl_builtins::lanes::Simd;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// A variant of a kernel with its registers chosen. Only the number of lanes is still open.
pub struct Lowered {
    function: Function,
    tables: Arc<Tables>,
    /// For each of the function's objects, its index in the tables if it is still in memory.
    object_numbers: Vec<Option<u32>>,
    loops: Loops,
    uniformity: Uniformity,
    /// The loads that are fused with the multiply-add that follows them.
    factors: FxHashSet<Value>,
    /// The loads that may read ahead.
    row_walks: Vec<Value>,
    sorts_lanes: bool,
    registers: registers::Registers,
}

impl Lowered {
    pub fn new(mut function: Function, kernel: &str, variant: Variant) -> Self {
        let loops = Loops::new(&function, &Dominators::new(&function));
        let mut uniformity = Uniformity::new(&function, &loops, &variant);
        signs::pack_tests(&mut function, &uniformity);
        uniformity.extend(&function, &variant);
        if variant.is_optimised {
            chains::schedule(&mut function, &uniformity, SETTINGS.simd);
        }
        let factors = products::sink_factors(&mut function, &uniformity);
        let registers = registers::allocate(&function, &loops, &uniformity);
        SETTINGS.print_ir(kernel, "lower", || {
            text::print_with_notes(&function, &loops.order, &|value| registers.describe(value))
        });
        let objects = objects::Objects::new(&function, &variant);
        let row_walks = row_walks::find(&function, &loops, &objects);
        let sorts_lanes =
            function.placed().any(|value| matches!(function[value].action, Action::Sorting(_)));
        let uses_sub_groups =
            function.placed().any(|value| function[value].action.scope() == Some(Scope::SubGroup));
        let tables = Arc::new(Tables {
            variant,
            uses_sub_groups,
            block_sites: places::of_blocks(&function, &loops),
            loops: places::of_loops(&function, &loops),
            flows: std::mem::take(&mut function.flows),
            objects: objects.layouts,
            looks_up_addresses: objects.looks_up_addresses,
            untraced: objects.untraced,
            sites: std::mem::take(&mut function.sites),
            printfs: std::mem::take(&mut function.printfs),
        });
        let object_numbers = objects.numbers;
        Lowered {
            function,
            tables,
            object_numbers,
            loops,
            uniformity,
            factors,
            row_walks,
            sorts_lanes,
            registers,
        }
    }

    pub fn variant(&self) -> Variant {
        self.tables.variant
    }

    /// How many bytes of registers each lane needs to keep in the cache.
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
