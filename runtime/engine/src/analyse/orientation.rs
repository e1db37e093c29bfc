//! Guesses whether a kernel walks through its buffers along x or along y, so that a batch can be laid
//! out the same way and its accesses are consecutive.

use super::Dominators;
use crate::ir::{Action, Function, Op::*, Query, Space, operands};
use crate::variant::Orientation;

/// How far a value moves from one work-item to the next.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Stride {
    None,
    Short,
    Long,
}

/// A constant factor up to this scales an index to bytes; a larger one steps over rows.
const LARGEST_ELEMENT: u64 = 16;

pub fn orientation(function: &Function) -> Orientation {
    let of_leaf = |action| {
        [0, 1].map(|d| {
            let ids = [Query::GlobalId(d), Query::LocalId(d)].map(Action::Query);
            if ids.contains(&action) { Stride::Short } else { Stride::None }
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
                inst.args.iter().map(|arg| strides[arg.index()][d]).max().unwrap_or(Stride::None)
            };
            strides[value.index()] = [0, 1].map(widest).map(|stride| {
                if stretches && stride == Stride::Short { Stride::Long } else { stride }
            });
            if inst.action.access().is_some_and(|access| access.space != Space::Private) {
                let operands::Access { address, .. } = inst.operands();
                let [x, y] = strides[address.index()];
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
