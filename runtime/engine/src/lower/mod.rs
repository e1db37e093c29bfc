//! Lowering: turns an optimised function into `code`. Registers are allocated once for a variant,
//! and steps are then written for each size of batch.

mod chains;
mod emit;
mod formulas;
mod held_values;
mod lifetimes;
mod objects;
mod places;
mod products;
mod registers;
mod row_walks;
mod signs;

use crate::analyse::{Dominators, Loops, Uniformity};
use crate::code::{Code, Tables, columns};
use crate::ir::{Action, Function, Scope, Value, text};
use crate::settings::SETTINGS;
use crate::variant::Variant;
use cacl_builtins::lanes::Simd;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A variant of a kernel with its registers chosen. Only the number of lanes is still open.
pub struct Lowered {
    function: Function,
    tables: Arc<Tables>,
    /// For each of the function's objects, its index in the tables if it is still in memory.
    object_numbers: Vec<Option<u32>>,
    loops: Loops,
    uniformity: Uniformity,
    /// Each by its first instruction.
    sums: FxHashMap<Value, products::Sum>,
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
        let sums = products::find_sums(&mut function, &uniformity, &variant);
        uniformity.extend(&function, &variant);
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
            formulas: function
                .formulas
                .iter()
                .map(|it| formulas::lower(it, SETTINGS.simd))
                .collect(),
            printfs: std::mem::take(&mut function.printfs),
        });
        let object_numbers = objects.numbers;
        Lowered {
            function,
            tables,
            object_numbers,
            loops,
            uniformity,
            sums,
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
        let bytes = self.registers.bytes_per_lane() + self.row_walks.len().min(1) * columns(4) * 4;
        // In a sorted loop, half the chunks are idle on average.
        if self.sorts_lanes { bytes / 2 } else { bytes }
    }

    pub fn code(&self, lanes: usize, simd: Simd) -> Code {
        emit::emit(self, lanes, simd)
    }
}
