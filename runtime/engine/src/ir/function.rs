//! A function: its instructions, its blocks, and the objects and sites that they refer to.

use super::{Action, Args, Block, Object, ObjectData, Operands, PrintfArg, Site, SiteData};
use super::{Flows, Formula, Storage, Value, Width};
use rustc_hash::FxHashMap;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Inst {
    pub action: Action,
    /// For code that treats all operands alike. To pick one out, use `operands` or `operand`.
    pub args: Args,
    /// The width of the result.
    pub width: Width,
    pub site: Site,
}

impl Inst {
    /// The operands by name, as the struct that the action's row gives.
    pub fn operands<T: Operands>(&self) -> T {
        debug_assert!(self.action.format() == T::FORMAT, "{self:?} has other operands");
        T::from_args(&self.args)
    }

    pub fn edit_operands<T: Operands>(&mut self, edit: impl FnOnce(&mut T)) {
        let mut operands = self.operands();
        edit(&mut operands);
        self.args = operands.args();
    }

    /// The operand of an instruction that has just one.
    pub fn operand(&self) -> Value {
        debug_assert!(self.args.len() == 1, "{self:?} has other operands");
        self.args[0]
    }

    /// Makes this another instruction with the same result, so that its users need no change.
    pub fn rewrite(&mut self, action: Action, args: &[Value]) {
        (self.action, self.args) = (action, args.into());
    }
}

/// A block's terminator.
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
    /// The predecessors, in the order of each phi's arguments.
    pub preds: Vec<Block>,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Indexed by `Value`. An instruction that a pass removes stays here, but is in no block.
    pub insts: Vec<Inst>,
    pub blocks: Vec<BlockData>,
    pub objects: Vec<ObjectData>,
    pub sites: Vec<SiteData>,
    /// For each `Action::Printf`, the types of the arguments after the format.
    pub printfs: Vec<Vec<PrintfArg>>,
    pub formulas: Vec<Formula>,
    /// Empty until `add_shadows` has run.
    pub flows: Flows,
    leaves: FxHashMap<(Action, Width), Value>,
}

impl Default for Function {
    /// A function that returns at once.
    fn default() -> Self {
        let mut function = Function {
            insts: Vec::new(),
            blocks: vec![BlockData::default()],
            objects: Vec::new(),
            sites: vec![SiteData::default()],
            printfs: Vec::new(),
            formulas: Vec::new(),
            flows: Flows::default(),
            leaves: FxHashMap::default(),
        };
        function.leaf(Action::Absent, Width::W32);
        function
    }
}

impl Function {
    pub const ENTRY: Block = Block(0);

    /// Adds an instruction that is in no block yet.
    pub fn add(&mut self, action: Action, args: &[Value], width: Width, site: Site) -> Value {
        self.insts.push(Inst { action, args: args.into(), width, site });
        Value(self.insts.len() as u32 - 1)
    }

    /// Adds an instruction at the end of a block.
    pub fn append(&mut self, block: Block, action: Action, args: &[Value], width: Width) -> Value {
        let value = self.add(action, args, width, Site::default());
        self[block].insts.push(value);
        value
    }

    /// The function's one value for this leaf.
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

    /// The inputs of an operation, if all are constants.
    pub fn constants(&self, args: &[Value]) -> Option<[u64; 3]> {
        let mut inputs = [0; 3];
        for (input, &arg) in inputs.iter_mut().zip(args) {
            *input = self.as_constant(arg)?;
        }
        Some(inputs)
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block(self.blocks.len() as u32 - 1)
    }

    pub fn add_object(&mut self, name: Arc<str>, storage: Storage) -> Object {
        self.objects.push(ObjectData { name, storage });
        Object(self.objects.len() as u32 - 1)
    }

    pub fn block_ids(&self) -> impl Iterator<Item = Block> + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// Every instruction that is in a block.
    pub fn placed(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| &block.insts).copied()
    }

    pub fn phis(&self, block: Block) -> Vec<Value> {
        let insts = self[block].insts.iter().copied();
        insts.take_while(|&value| self[value].action == Action::Phi).collect()
    }

    /// The block that defines each value. Leaves count as defined in the entry block.
    pub fn homes(&self) -> Vec<Block> {
        let mut homes = vec![Self::ENTRY; self.insts.len()];
        for block in self.block_ids() {
            self[block].insts.iter().for_each(|value| homes[value.index()] = block);
        }
        homes
    }

    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.insts.len()];
        let args = self.placed().flat_map(|value| self[value].args.iter().copied());
        let tests = self.blocks.iter().filter_map(|block| block.exit.test());
        args.chain(tests).for_each(|value| counts[value.index()] += 1);
        counts
    }

    pub fn replace_uses(&mut self, replacement: impl Fn(Value) -> Value) {
        for block in &mut self.blocks {
            for value in &block.insts {
                let args = self.insts[value.index()].args.iter_mut();
                args.for_each(|arg| *arg = replacement(*arg));
            }
            if let Exit::Branch(test, ..) = &mut block.exit {
                *test = replacement(*test);
            }
        }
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
