//! Expands instructions into scalar IR. This file holds the state, and sends each instruction to
//! the file that knows it.

mod arithmetic;
mod array_bounds;
mod atomic;
mod ballot;
mod block_io;
mod composite;
mod constant;
mod control;
mod conversion;
mod copy;
mod debug;
mod dot_product;
mod element;
mod events;
mod group;
mod image;
mod import;
mod kernel;
mod layout;
mod library;
mod memory;
mod meters;
mod rule;
mod shuffle;
mod signature;
mod undefined;
mod variable;
mod work_item;

pub use kernel::kernel;
pub use variable::variables;

use super::link::{Linker, Symbol};
use super::read::{Index, Instruction};
use super::scalar::{LONG, Num, NumBuilder, Nums, regroup};
use super::types::Type;
use super::{Id, Result, limits};
use crate::{BuildError, ir};
use cacl_protocol::Kind;
use rustc_hash::FxHashMap;
use spirv::Op;
use std::rc::Rc;

/// A value of any type, as its scalars in order.
#[derive(Clone)]
struct Val<'c> {
    ty: Rc<Type>,
    parts: Nums<'c>,
    /// What a pointer pointed to before it was cast.
    uncast: Option<Id>,
    /// For a pointer, while indices are checked: how it was derived from a larger object.
    path: array_bounds::Path<'c>,
}

/// An instruction that has a result.
struct Operation<'c> {
    /// The instruction, with only the operands that follow the result's type and id.
    rest: Instruction<'c>,
    ty: Rc<Type>,
    id: Id,
}

struct Translator<'c> {
    linker: &'c Linker<'c>,
    nums: &'c NumBuilder,
    /// The index of the module whose code is being translated. Ids are looked up there.
    unit: usize,
    /// The values of the function being inlined.
    locals: FxHashMap<Id, Val<'c>>,
    /// Constants, and the addresses of module-scope variables.
    globals: FxHashMap<Symbol, Val<'c>>,
    /// The memory object of each variable that all inlined copies share.
    objects: FxHashMap<Symbol, ir::Object>,
    update: Option<memory::VectorUpdate<'c>>,
    /// The call whose function is being inlined.
    caller: Option<ir::Site>,
    /// While asynchronous copies are checked: the variable that counts their events.
    event_count: Option<control::Slots<'c>>,
    /// The kernel states the size of its sub-groups.
    requires_sub_group_size: bool,
    marks: debug::Marks<'c>,
    private_bytes: u64,
    local_bytes: u64,
    depth: u32,
    scalars: u64,
    operations: usize,
}

impl<'c> Translator<'c> {
    fn new(linker: &'c Linker<'c>, nums: &'c NumBuilder, unit: usize) -> Self {
        Translator {
            linker,
            nums,
            unit,
            locals: FxHashMap::default(),
            globals: FxHashMap::default(),
            objects: FxHashMap::default(),
            update: None,
            caller: None,
            event_count: None,
            requires_sub_group_size: false,
            marks: debug::Marks::default(),
            private_bytes: 0,
            local_bytes: 0,
            depth: 0,
            scalars: 0,
            operations: 0,
        }
    }

    fn index(&self) -> &'c Index {
        self.linker.index(self.unit)
    }

    fn detects(&self, kind: Kind) -> bool {
        self.linker.detect.contains(kind)
    }

    fn symbol(&self, id: Id) -> Symbol {
        Symbol { unit: self.unit, id }
    }

    /// Runs `work` one level deeper, or refuses if that passes `limits::DEPTH`. This keeps the
    /// stack from overflowing.
    fn deeper<T>(&mut self, what: &str, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > limits::DEPTH {
            refuse!("{what} nest deeper than the limit of {}, or in a cycle", limits::DEPTH);
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Counts these scalars, and the IR instructions made since the last call, towards the limits
    /// on translation work.
    fn charge(&mut self, scalars: usize) -> Result<()> {
        let operations = self.nums.builder().function.insts.len();
        let cost = (scalars + operations - self.operations) as u64;
        (self.operations, self.scalars) = (operations, self.scalars + cost);
        self.linker.scalars.set(self.linker.scalars.get() + cost);
        if self.scalars > limits::KERNEL_SCALARS {
            refuse!("the kernel is over the limit of {} scalar steps", limits::KERNEL_SCALARS);
        }
        if self.linker.scalars.get() > limits::PROGRAM_SCALARS {
            refuse!("the program is over the limit of {} scalar steps", limits::PROGRAM_SCALARS);
        }
        Ok(())
    }

    fn value(&mut self, id: Id) -> Result<Val<'c>> {
        let value = match self.locals.get(&id) {
            Some(value) => value.clone(),
            None => self.global(id)?,
        };
        self.charge(value.parts.len())?;
        Ok(value)
    }

    fn operand(&mut self, instruction: Instruction, index: usize) -> Result<Val<'c>> {
        self.value(instruction.get(index)?)
    }

    fn parts(&mut self, instruction: Instruction, index: usize) -> Result<Nums<'c>> {
        Ok(self.operand(instruction, index)?.parts)
    }

    fn scalar(&mut self, instruction: Instruction, index: usize) -> Result<Num<'c>> {
        match self.parts(instruction, index)?[..] {
            [only] => Ok(only),
            _ => refuse!("operand %{} must be a scalar", instruction.get(index)?),
        }
    }

    /// Makes a value of this type, after checking that the scalars match it.
    fn typed(&mut self, ty: Rc<Type>, mut parts: Nums<'c>) -> Result<Val<'c>> {
        let fields = ty.fields()?;
        self.nums
            .require(parts.iter().map(|part| part.ty).eq(fields.iter().map(|field| field.scalar)));
        self.nums.check()?;
        self.charge(parts.len())?;
        parts.iter_mut().for_each(|part| *part = part.unsigned());
        Ok(Val { ty, parts, uncast: None, path: Default::default() })
    }

    fn define(&mut self, id: Id, value: Val<'c>) -> Result<()> {
        if self.locals.insert(id, value).is_some() {
            refuse!("%{id} is defined twice");
        }
        Ok(())
    }

    fn operation(&mut self, instruction: Instruction<'c>) -> Result<Operation<'c>> {
        if !instruction.get(0).is_ok_and(|ty| self.index().is_type(ty)) {
            refuse!("it is not supported, or lacks a result type");
        }
        Ok(Operation {
            rest: Instruction { operands: instruction.from(2), ..instruction },
            ty: self.ty(instruction.get(0)?)?,
            id: instruction.get(1)?,
        })
    }

    /// Translates any instruction of a block but a call, a phi or the terminator.
    fn instruction(&mut self, instruction: Instruction<'c>) -> Result<()> {
        use Op::*;
        let update = self.update.take();
        match instruction.op {
            LoopMerge | SelectionMerge | LifetimeStop => {}
            AssumeTrueKHR => self.check_assumption(instruction)?,
            SubgroupBlockWriteINTEL => self.write_block(instruction)?,
            SubgroupImageBlockWriteINTEL => self.write_image_block(instruction)?,
            Store => self.store(instruction, update)?,
            CopyMemory | CopyMemorySized => self.copy_memory(instruction)?,
            LifetimeStart => self.lifetime_start(instruction)?,
            AtomicStore | AtomicFlagClear => self.atomic_store(instruction)?,
            MemoryBarrier => self.fence(instruction)?,
            ControlBarrier | GroupWaitEvents => self.barrier(instruction)?,
            ImageWrite => self.write_image(instruction)?,
            op => {
                if let CompositeInsert | VectorShuffle | VectorInsertDynamic = op {
                    self.update = update;
                }
                let operation = self.operation(instruction)?;
                let parts = self.compute(&operation)?;
                let mut value = self.typed(operation.ty.clone(), parts)?;
                value.uncast = self.uncast(operation.rest)?;
                value.path = self.path(operation.rest)?;
                self.poison_if_undefined(&operation, &mut value.parts)?;
                self.define(operation.id, value)?;
                if op == Variable {
                    self.mark_variable(instruction)?;
                }
            }
        }
        self.check_array_index(instruction)?;
        self.charge(0)?;
        self.nums.check()
    }

    fn compute(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        use Op::*;
        let op = operation.rest.op;
        let is_among = |first: Op, last: Op| (first..=last).contains(&op);
        match op {
            Undef => self.filled(&operation.ty, NumBuilder::undefined),
            Variable => self.private_variable(operation),
            Load => self.load(operation),
            ExtInst => self.library(operation),
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
                self.access_chain(operation)
            }
            PtrDiff | SizeOf | GenericCastToPtrExplicit | GenericPtrMemSemantics => {
                self.pointer_query(operation)
            }
            CopyObject | CopyLogical | ExpectKHR | PtrCastToGeneric | GenericCastToPtr => {
                self.parts(operation.rest, 0)
            }
            Select => self.select(operation),
            AtomicFlagTestAndSet | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => {
                self.atomic(operation)
            }
            _ if is_among(AtomicLoad, AtomicXor) => self.atomic(operation),
            _ if is_among(VectorExtractDynamic, CompositeInsert) => self.composite(operation),
            _ if is_among(SampledImage, ImageQuerySamples) => self.image(operation),
            _ if is_among(ConvertFToU, Bitcast) => self.convert(operation),
            GroupNonUniformBallot => self.ballot(operation.rest),
            _ if is_among(GroupNonUniformInverseBallot, GroupNonUniformBallotFindMSB) => {
                self.ballot_query(operation)
            }
            GroupBroadcast
            | GroupNonUniformBroadcast
            | GroupNonUniformBroadcastFirst
            | GroupNonUniformRotateKHR => self.shuffle_lanes(operation.rest),
            _ if is_among(GroupNonUniformShuffle, GroupNonUniformShuffleDown) => {
                self.shuffle_lanes(operation.rest)
            }
            _ if is_among(SubgroupShuffleINTEL, SubgroupShuffleXorINTEL) => {
                self.intel_shuffle(operation.rest)
            }
            _ if is_among(GroupAsyncCopy, GroupSMax)
                || is_among(GroupNonUniformElect, GroupNonUniformLogicalXor)
                || is_among(GroupIMulKHR, GroupLogicalXorKHR) =>
            {
                self.collective(operation.rest)
            }
            SubgroupBlockReadINTEL => self.read_block(operation),
            SubgroupImageBlockReadINTEL => self.read_image_block(operation),
            _ if is_among(SDot, SUDotAccSat) => self.dot_product(operation),
            ReadClockKHR => {
                let time = self.nums.emit(ir::Action::Clock, &[], LONG);
                Ok(regroup(&[time], operation.ty.component()?))
            }
            _ => self.arithmetic(operation),
        }
    }
}

fn unsupported<T>() -> Result<T> {
    refuse!("it is not supported")
}

fn one(part: Num<'_>) -> Result<Nums<'_>> {
    Ok(Nums::from_slice(&[part]))
}

/// Says where in the source and the module an error arose.
fn blame(site: &ir::SiteData, BuildError(reason): BuildError) -> BuildError {
    let place = site.place();
    BuildError(match site.file {
        Some(_) => format!("{place}: {}: {reason}", place.instruction),
        None => format!("{place}: {reason}"),
    })
}
