//! The intermediate form: one function per kernel, with every call inlined and every vector and
//! aggregate split into scalars of 32 or 64 bits.
//!
//! Integers of other widths, and halves, are held zero-extended. A boolean is 0 or all ones in 32
//! bits. A pointer is a real 64-bit address.

mod action;
mod batched;
mod builder;
mod edges;

pub use action::*;
pub use batched::*;
pub use builder::Builder;
pub use cacl_builtins::{Math, Op, lanes::Width};

use cacl_protocol::Place;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

macro_rules! ids {
    ($($(#[$about:meta])* $name:ident,)*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// An instruction, and its result.
    Value,
    /// The default is the entry block.
    Block,
    Object,
    /// The default is a place that is not known.
    Site,
}

pub type Args = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Inst {
    pub action: Action,
    pub args: Args,
    pub width: Width,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    #[default]
    Return,
    Jump(Block),
    /// To the first block if the boolean is true.
    Branch(Value, [Block; 2], Site),
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// Phis come first.
    pub insts: Vec<Value>,
    pub exit: Exit,
    /// In the order of each phi's arguments. The optimiser fills this in.
    pub preds: Vec<Block>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    #[default]
    Generic,
}

/// A piece of memory with bounds of its own.
#[derive(Clone, Debug)]
pub struct ObjectData {
    /// As in the source; empty if it has no name.
    pub name: Arc<str>,
    pub storage: Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// What the kernel's pointer argument at this index points to.
    Argument(u32, Space),
    /// The program-scope variable at this index.
    Variable(u32),
    Local {
        size: u64,
        align: u64,
    },
    Private {
        size: u64,
        align: u64,
    },
}

/// One SPIR-V instruction, for findings. The scalar accesses that it splits into share it.
#[derive(Clone, Debug, Default)]
pub struct SiteData {
    pub file: Option<Arc<str>>,
    pub line: u32,
    pub column: u32,
    pub function: Arc<str>,
    pub opcode: u16,
    /// The instruction's position in its module.
    pub word: u32,
    /// Of a memory access: its whole size, and the alignment that it relies on.
    pub bytes: u32,
    pub align: u32,
}

impl SiteData {
    pub fn place(&self) -> Place {
        Place {
            file: self.file.as_deref().map(str::to_owned),
            line: self.line,
            column: self.column,
            function: self.function.to_string(),
            instruction: format!(
                "{} at word {}",
                crate::spirv::opcode_name(self.opcode),
                self.word
            ),
            text: None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub insts: Vec<Inst>,
    pub blocks: Vec<BlockData>,
    pub objects: Vec<ObjectData>,
    pub sites: Vec<SiteData>,
    /// The shapes of the arguments after the format, for each `Action::Printf`.
    pub printfs: Vec<Vec<PrintfArg>>,
    leaves: FxHashMap<(Action, Width), Value>,
}

impl Function {
    /// Adds an instruction that is in no block yet.
    pub fn add(&mut self, action: Action, args: &[Value], width: Width, site: Site) -> Value {
        self.insts.push(Inst { action, args: args.into(), width, site });
        Value(self.insts.len() as u32 - 1)
    }

    /// The one value for an action without arguments that belongs to no block.
    pub fn leaf(&mut self, action: Action, width: Width) -> Value {
        debug_assert!(action.is_leaf());
        if let Some(&known) = self.leaves.get(&(action, width)) {
            return known;
        }
        let value = self.add(action, &[], width, Site::default());
        self.leaves.insert((action, width), value);
        value
    }

    pub fn constant(&mut self, bits: u64, width: Width) -> Value {
        self.leaf(Action::Const(bits & width.ones()), width)
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self[value].action {
            Action::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block(self.blocks.len() as u32 - 1)
    }

    pub fn add_object(&mut self, name: Arc<str>, storage: Storage) -> Object {
        self.objects.push(ObjectData { name, storage });
        Object(self.objects.len() as u32 - 1)
    }
}

macro_rules! index {
    ($($id:ty => $field:ident: $data:ty,)*) => {$(
        impl std::ops::Index<$id> for Function {
            type Output = $data;

            fn index(&self, id: $id) -> &$data {
                &self.$field[id.index()]
            }
        }

        impl std::ops::IndexMut<$id> for Function {
            fn index_mut(&mut self, id: $id) -> &mut $data {
                &mut self.$field[id.index()]
            }
        }
    )*};
}

index! {
    Value => insts: Inst,
    Block => blocks: BlockData,
    Object => objects: ObjectData,
    Site => sites: SiteData,
}
