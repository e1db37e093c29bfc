//! Which of a range's first two dimensions runs along a kernel's buffers.

use super::Dominators;
use crate::ir::{Action, Function, Op::*, Query, Space};

/// How the lanes of a batch should lie in a range whose groups do not matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orientation {
    AlongX,
    AlongY,
    /// Some accesses run each way, as in a transposition.
    Tiled,
}

/// How far a value moves from one work-item to the next.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Stride {
    None,
    Short,
    Long,
}

/// A constant factor up to this scales an index to bytes; a larger one steps over rows.
const LARGEST_ELEMENT: u64 = 16;

impl Orientation {
    pub fn of(function: &Function) -> Self {
        let of_leaf = |action| {
            [0, 1].map(|d| {
                if action == Action::Query(Query::GlobalId(d)) {
                    Stride::Short
                } else {
                    Stride::None
                }
            })
        };
        let mut strides: Vec<[Stride; 2]> =
            function.insts.iter().map(|inst| of_leaf(inst.action)).collect();
        let (mut along_x, mut along_y, mut is_stretched) = (false, false, false);
        for block in Dominators::reverse_postorder(function) {
            for &value in &function[block].insts {
                let inst = &function[value];
                let is_small = |limit| {
                    inst.args
                        .iter()
                        .any(|&arg| function.as_constant(arg).is_some_and(|bits| bits <= limit))
                };
                let stretches = match inst.action {
                    Action::Op(Mul32 | Mul64) => !is_small(LARGEST_ELEMENT),
                    Action::Op(Shl32 | Shl64) => !is_small(LARGEST_ELEMENT.ilog2().into()),
                    action => action.access().is_some(),
                };
                let widest = |d: usize| {
                    inst.args
                        .iter()
                        .map(|arg| strides[arg.index()][d])
                        .max()
                        .unwrap_or(Stride::None)
                };
                strides[value.index()] = [0, 1].map(widest).map(|stride| {
                    if stretches && stride == Stride::Short { Stride::Long } else { stride }
                });
                if inst.action.access().is_some_and(|access| access.space != Space::Private) {
                    let [x, y] = strides[inst.args[0].index()];
                    along_x |= x == Stride::Short && y == Stride::Long;
                    along_y |= y == Stride::Short && x != Stride::Short;
                    is_stretched |= x == Stride::Long;
                }
            }
        }
        match (along_x, along_y && is_stretched) {
            (_, false) => Orientation::AlongX,
            (false, true) => Orientation::AlongY,
            (true, true) => Orientation::Tiled,
        }
    }
}
