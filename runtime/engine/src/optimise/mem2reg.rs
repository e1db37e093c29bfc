//! mem2reg, with scalar replacement of aggregates (SROA): a private object that is only accessed at
//! constant offsets becomes SSA values.
//!
//! ```text
//! Store(object=@x) address: 0L, value: %a
//! %b = Load(object=@x) address: 0L             →    %c = Add32 %a, 1
//! %c = Add32 %b, 1
//! ```
//!
//! The object is cut into slices wherever an access starts or ends, so unions and byte copies become
//! shifts.

use super::{Context, ssa};
use crate::ir::{Access, Action, Block, Function, Object, Op, Storage, Value, Width, operands};

/// Above this an array costs less as memory than as a phi for each element.
const MAX_SLICES: usize = 1024;

/// The slices of one object: `cuts[i]..cuts[i + 1]` is variable `first + i`.
struct Slices {
    cuts: Vec<u64>,
    first: u32,
}

pub fn run(function: &mut Function, context: &mut Context) {
    let mut variables = ssa::Variables::default();
    let mut slice = |cuts: Vec<u64>| {
        let first = variables.count();
        for pair in cuts.windows(2) {
            variables.add(width_of(pair[1] - pair[0]));
        }
        Slices { cuts, first }
    };
    let objects: Vec<Option<Slices>> =
        cuts(function).into_iter().map(|cuts| cuts.map(&mut slice)).collect();
    let slices_of = |object: Option<Object>| objects[object?.index()].as_ref();
    let mut changed = false;
    for block in function.block_ids() {
        let insts = std::mem::take(&mut function[block].insts);
        let mut writer = Writer { function, block };
        for value in insts {
            match writer.function[value].action {
                Action::Load(access) if let Some(slices) = slices_of(access.object) => {
                    writer.load(value, access, slices);
                }
                Action::Store(access) if let Some(slices) = slices_of(access.object) => {
                    writer.store(value, access, slices);
                }
                Action::Forget(object) if let Some(slices) = slices_of(Some(object)) => {
                    writer.forget(object, slices);
                }
                _ => {
                    writer.function[block].insts.push(value);
                    continue;
                }
            }
            changed = true;
        }
    }
    if changed {
        ssa::construct(function, &variables);
        context.made_progress = true;
    }
}

fn width_of(bytes: u64) -> Width {
    if bytes > 4 { Width::W64 } else { Width::W32 }
}

/// For each object that can be promoted, the offsets at which to cut it.
fn cuts(function: &Function) -> Vec<Option<Vec<u64>>> {
    let is_private =
        |object: &crate::ir::ObjectData| matches!(object.storage, Storage::Private(..));
    let mut cuts: Vec<_> =
        function.objects.iter().map(|object| is_private(object).then(Vec::new)).collect();
    for value in function.placed() {
        let inst = &function[value];
        for &arg in &inst.args {
            if let Action::Address(escaped) = function[arg].action {
                cuts[escaped.index()] = None;
            }
        }
        let Some(access @ Access { object: Some(object), .. }) = inst.action.access() else {
            continue;
        };
        let Storage::Private(size, _) = function[object].storage else {
            continue;
        };
        // A faulty access stays in memory, where it is reported.
        let align = u64::from(function[inst.site].align.max(1));
        let is_sound = |&start: &u64| {
            start.saturating_add(access.bytes.into()) <= size
                && start.wrapping_sub(access.part.into()) % align == 0
                && !matches!(inst.action, Action::Atomic(..))
        };
        let operands::Access { address, .. } = inst.operands();
        match (function.as_constant(address).filter(is_sound), &mut cuts[object.index()]) {
            (Some(start), Some(cuts)) => cuts.extend([start, start + u64::from(access.bytes)]),
            (_, cuts) => *cuts = None,
        }
    }
    for object in &mut cuts {
        object.take_if(|cuts| {
            cuts.sort_unstable();
            cuts.dedup();
            cuts.len() > MAX_SLICES + 1
        });
    }
    cuts
}

impl Slices {
    /// Each slice in the range: its variable, its first bit within the range, and its bytes.
    fn within(&self, start: u64, bytes: u64) -> impl Iterator<Item = (u32, u64, u64)> {
        let first = self.cuts.partition_point(|&cut| cut < start);
        let pairs = self.cuts[first..].windows(2).take_while(move |pair| pair[1] - start <= bytes);
        let numbered = pairs.zip(self.first + first as u32..);
        numbered.map(move |(pair, variable)| {
            (variable, (pair[0] - start).wrapping_mul(8), pair[1] - pair[0])
        })
    }
}

struct Writer<'a> {
    function: &'a mut Function,
    block: Block,
}

impl Writer<'_> {
    fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.function.append(self.block, Action::Op(op), args, op.output())
    }

    fn with_constant(&mut self, ops: [Op; 2], value: Value, bits: u64) -> Value {
        let width = self.function[value].width;
        let constant = self.function.constant(bits, width);
        self.op(ops[width as usize], &[value, constant])
    }

    fn resize(&mut self, value: Value, width: Width) -> Value {
        match (self.function[value].width, width) {
            (Width::W32, Width::W64) => self.op(Op::ZeroExtend, &[value]),
            (Width::W64, Width::W32) => self.op(Op::Truncate, &[value]),
            _ => value,
        }
    }

    fn set(&mut self, variable: u32, bytes: u64, mut value: Value) {
        value = self.resize(value, width_of(bytes));
        if bytes < width_of(bytes).bytes() as u64 {
            value = self.with_constant([Op::And32, Op::And64], value, (1 << (8 * bytes)) - 1);
        }
        self.function.append(self.block, Action::Set(variable), &[value], Width::W32);
    }

    fn start(&self, access: Value) -> u64 {
        let operands::Access { address, .. } = self.function[access].operands();
        self.function.as_constant(address).expect("only constant offsets are promoted")
    }

    fn load(&mut self, load: Value, access: Access, slices: &Slices) {
        let width = access.width();
        let mut whole = None;
        for (variable, shift, bytes) in slices.within(self.start(load), access.bytes.into()) {
            let slice =
                self.function.append(self.block, Action::Get(variable), &[], width_of(bytes));
            let mut part = self.resize(slice, width);
            if let Some(lower) = whole {
                part = self.with_constant([Op::Shl32, Op::Shl64], part, shift);
                part = self.op([Op::Or32, Op::Or64][width as usize], &[lower, part]);
            }
            whole = Some(part);
        }
        // The last instruction takes the load's number, so that its users need no change.
        let last = self.function[self.block].insts.pop().expect("a load covers a slice");
        self.function[load] = self.function[last].clone();
        self.function[self.block].insts.push(load);
    }

    fn store(&mut self, store: Value, access: Access, slices: &Slices) {
        let operands::Access { value: whole, .. } = self.function[store].operands();
        for (variable, shift, bytes) in slices.within(self.start(store), access.bytes.into()) {
            let part = match shift {
                0 => whole,
                _ => self.with_constant([Op::UShr32, Op::UShr64], whole, shift),
            };
            self.set(variable, bytes, part);
        }
    }

    fn forget(&mut self, object: Object, slices: &Slices) {
        for (variable, _, bytes) in slices.within(0, u64::MAX).filter(|slice| slice.2 <= 8) {
            let undefined = self.function.leaf(Action::Unset(object), width_of(bytes));
            self.set(variable, bytes, undefined);
        }
    }
}
