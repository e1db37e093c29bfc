//! Gives a counter to each line of each block, and to each outcome of each decision.

use super::link::Symbol;
use super::read::{Block, Index, Line};
use super::{Counter, Module};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{ops::Range, sync::Arc};

#[derive(Default)]
pub struct Coverage {
    pub counters: Vec<Counter>,
    /// By the block's label.
    blocks: FxHashMap<Symbol, BlockCounters>,
    /// How many each line has so far.
    decisions: FxHashMap<(Arc<str>, u32), u32>,
}

#[derive(Clone, Default)]
pub struct BlockCounters {
    pub lines: Range<u32>,
    /// One for each successor, or none.
    pub outcomes: Range<u32>,
}

impl Coverage {
    pub fn plan(modules: &[Module]) -> Coverage {
        let mut coverage = Coverage::default();
        for (unit, module) in modules.iter().enumerate() {
            for function in &module.index.functions {
                for block in &function.blocks {
                    let counters = BlockCounters {
                        lines: coverage.add_lines(&module.index, block),
                        outcomes: coverage.add_outcomes(&module.index, block),
                    };
                    coverage.blocks.insert(Symbol { unit, id: block.label }, counters);
                }
            }
        }
        coverage
    }

    pub fn of(&self, label: Symbol) -> BlockCounters {
        self.blocks.get(&label).cloned().unwrap_or_default()
    }

    fn add_lines(&mut self, index: &Index, block: &Block) -> Range<u32> {
        let start = self.counters.len() as u32;
        let mut seen = FxHashSet::default();
        let steps = block.steps.iter().filter(|step| !step.line_is_inherited);
        for Line { file, line, .. } in steps.filter_map(|&step| index.line(step)) {
            if seen.insert((file.clone(), line)) {
                self.counters.push(Counter { file, line, branch: None });
            }
        }
        start..self.counters.len() as u32
    }

    fn add_outcomes(&mut self, index: &Index, block: &Block) -> Range<u32> {
        let start = self.counters.len() as u32;
        let place = block.steps.last().and_then(|&step| index.line(step));
        if let (Some(Line { file, line, .. }), outcomes @ 2..) = (place, block.successors.len()) {
            let decision = self.decisions.entry((file.clone(), line)).or_default();
            self.counters.extend((0..outcomes as u32).map(|outcome| Counter {
                file: file.clone(),
                line,
                branch: Some((*decision, outcome)),
            }));
            *decision += 1;
        }
        start..self.counters.len() as u32
    }
}
