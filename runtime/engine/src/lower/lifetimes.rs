//! Liveness: from when to when each value must be in its register.
//!
//! Blocks run in one fixed order, and a step overwrites whole chunks, inactive lanes included. So a
//! value lives from its definition to its last use in that order, which covers the time in which its
//! lanes wait for others. If it is used in a loop but defined outside, it lives to the end of that loop.

use crate::analyse::{Loops, Uniformity};
use crate::ir::{Action, Block, Exit, Function, Value};

/// Each instruction has two points: it reads at the even one and writes at the odd one after.
pub type Point = u32;

pub const FOREVER: Point = Point::MAX;

pub struct Lifetimes {
    /// First and last point of each value. A loop's phi is written once more, by its latch.
    pub spans: Vec<(Point, Point)>,
    starts: Vec<Point>,
    exits: Vec<Point>,
}

/// Whether lanes take this edge out of a loop while others may go on iterating.
pub fn leaves_divergently(loops: &Loops, uniformity: &Uniformity, from: Block, to: Block) -> bool {
    loops.between(from, to).any(|id| uniformity.is_divergent(id))
}

impl Lifetimes {
    pub fn new(function: &Function, loops: &Loops, uniformity: &Uniformity) -> Self {
        let mut this = Lifetimes {
            spans: vec![(0, FOREVER); function.insts.len()],
            starts: vec![0; function.blocks.len()],
            exits: vec![0; function.blocks.len()],
        };
        let mut reads = vec![0; function.insts.len()];
        let mut next: Point = 0;
        for &block in &loops.order {
            this.starts[block.index()] = next;
            for &value in &function[block].insts {
                next += 2;
                let inst = &function[value];
                let written = match inst.action {
                    Action::Part(_) => this.spans[inst.operand().index()].0,
                    _ => next + 1,
                };
                this.spans[value.index()] = (written, written);
                // Only arithmetic reads a chunk before it writes it, so only its result may share
                // a register with an operand.
                reads[value.index()] =
                    next + Point::from(!matches!(inst.action, Action::Op(_) | Action::Math(_)));
            }
            this.exits[block.index()] = next + 2;
            next += 4;
        }
        let homes = function.homes();
        let extend = |this: &mut Self, value: Value, user: Block, point: Point| {
            let outermost = loops.between(user, homes[value.index()]).last();
            let point = outermost.map_or(point, |id| this.exits[loops.all[id].latch.index()] + 1);
            let end = &mut this.spans[value.index()].1;
            *end = point.max(*end);
        };
        for &block in &loops.order {
            for &value in &function[block].insts {
                let inst = &function[value];
                match inst.action {
                    Action::Part(_) => {}
                    Action::Phi => {
                        let preds = &function[block].preds;
                        let first = preds
                            .iter()
                            .map(|&pred| this.arrival(loops, uniformity, pred, block))
                            .min();
                        let span = &mut this.spans[value.index()];
                        span.0 = first.unwrap_or(span.0);
                        for (&pred, &arg) in preds.iter().zip(&inst.args) {
                            // One edge's copies must not destroy what the other edge still reads.
                            let is_branch = matches!(function[pred].exit, Exit::Branch(..));
                            let point = this.exits[pred.index()] + Point::from(is_branch);
                            extend(&mut this, arg, pred, point);
                        }
                    }
                    _ => inst
                        .args
                        .iter()
                        .for_each(|&arg| extend(&mut this, arg, block, reads[value.index()])),
                }
            }
            if let Some(test) = function[block].exit.test() {
                let point = this.exits[block.index()];
                extend(&mut this, test, block, point);
            }
        }
        // What outlives the prologue is needed again by the next batch.
        for value in &function[Function::ENTRY].insts {
            let end = &mut this.spans[value.index()].1;
            *end = if *end > this.exits[Function::ENTRY.index()] { FOREVER } else { *end };
        }
        this
    }

    /// From when the phis of `to` must keep what the edge from `from` gives them.
    pub fn arrival(&self, loops: &Loops, uniformity: &Uniformity, from: Block, to: Block) -> Point {
        match loops.between(from, to).last().map(|id| &loops.all[id]) {
            None => self.exits[from.index()] + 1,
            Some(left) if leaves_divergently(loops, uniformity, from, to) => {
                self.starts[left.header.index()]
            }
            Some(left) => self.exits[left.latch.index()] + 2,
        }
    }
}
