//! Gives a counter to each line of each block, and to each outcome of each decision.

use super::Module;
use super::link::Symbol;
use super::read::{Block, Index, Line};
use cacl_protocol::Counter;
use rustc_hash::FxHashMap;
use std::{ops::Range, sync::Arc};

#[derive(Default)]
pub struct Coverage {
    pub counters: Vec<Counter>,
    /// The counters of each SPIR-V block, found by the block's label.
    blocks: FxHashMap<Symbol, BlockCounters>,
    /// How many decisions each source line has so far.
    decisions: FxHashMap<(Arc<str>, u32), u32>,
}

#[derive(Clone, Default)]
pub struct BlockCounters {
    pub lines: Range<u32>,
    /// A counter for each successor, if the block ends in a decision.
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
        let mut positions = FxHashMap::default();
        let steps = block.steps.iter().filter(|step| !step.line_is_inherited);
        for Line { file, line, column } in steps.filter_map(|&step| index.line(step)) {
            let position = *positions.entry((file.clone(), line)).or_insert_with(|| {
                self.counters.push(Counter { file, line, columns: Vec::new(), branch: None });
                self.counters.len() - 1
            });
            let columns = &mut self.counters[position].columns;
            if let Err(gap) = columns.binary_search(&column) {
                columns.insert(gap, column);
            }
        }
        start..self.counters.len() as u32
    }

    fn add_outcomes(&mut self, index: &Index, block: &Block) -> Range<u32> {
        let start = self.counters.len() as u32;
        let place = block.steps.last().and_then(|&step| index.line(step));
        if let (Some(Line { file, line, column }), outcomes @ 2..) = (place, block.successors.len())
        {
            let decision = self.decisions.entry((file.clone(), line)).or_default();
            self.counters.extend((0..outcomes as u32).map(|outcome| Counter {
                file: file.clone(),
                line,
                columns: vec![column],
                branch: Some((*decision, outcome)),
            }));
            *decision += 1;
        }
        start..self.counters.len() as u32
    }
}
