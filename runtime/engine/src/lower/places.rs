//! Finds each block's and each loop's place in the source, for the report of a time-out.

use crate::analyse::{Loops, waits_for_memory};
use crate::code::LoopLayout;
use crate::ir::{Block, Exit, Function, Site};

fn first_site(function: &Function, block: Block) -> Option<Site> {
    // Arithmetic may have been moved here from anywhere.
    let insts = function[block].insts.iter().map(|&value| &function[value]);
    let sites = insts.filter(|inst| !inst.action.only_computes()).map(|inst| inst.site);
    sites.chain(branch_site(function, block)).find(|&site| site != Site::default())
}

fn branch_site(function: &Function, block: Block) -> Option<Site> {
    match function[block].exit {
        Exit::Branch(.., site) => Some(site).filter(|&site| site != Site::default()),
        Exit::Jump(_) | Exit::Return => None,
    }
}

/// In running order. A block that has no site takes that of the one it jumps forward to.
pub fn of_blocks(function: &Function, loops: &Loops) -> Vec<Option<Site>> {
    let mut sites = vec![None; loops.order.len()];
    for (position, &block) in loops.order.iter().enumerate().rev() {
        sites[position] = first_site(function, block).or(match function[block].exit {
            Exit::Jump(target) => sites[loops.position(target)],
            Exit::Branch(..) | Exit::Return => None,
        });
    }
    sites
}

pub fn of_loops(function: &Function, loops: &Loops) -> Vec<LoopLayout> {
    let homes = function.homes();
    let layout = |id: usize| {
        let blocks = || loops.blocks(id).iter().copied();
        let test = loops.exiting(function, id).find_map(|block| branch_site(function, block));
        let span = &loops.all[id].span;
        LoopLayout {
            blocks: span.start as u32..span.end as u32,
            site: test.or_else(|| blocks().find_map(|block| first_site(function, block))),
            waits_for_memory: waits_for_memory(function, loops, &homes, id),
        }
    };
    (0..loops.all.len()).map(layout).collect()
}
