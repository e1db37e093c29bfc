//! Appends instructions to a function, block by block.
//!
//! The builder makes no phis. A value that must cross a join, such as the result of an inlined call,
//! is stored in a private object, which mem2reg later turns into phis.

use super::{
    Action, Block, Exit, Function, Math, Op, Operands, Site, SiteData, Value, Width, operands,
};

#[derive(Default)]
pub struct Builder {
    pub function: Function,
    /// Where instructions go.
    pub block: Block,
    /// What instructions are attributed to.
    pub site: Site,
}

impl Builder {
    pub fn start_site(&mut self, site: SiteData) {
        self.site = Site(self.function.sites.len() as u32);
        self.function.sites.push(site);
    }

    pub fn emit(&mut self, action: Action, args: &[Value], width: Width) -> Value {
        if action.is_leaf() {
            return self.function.leaf(action, width);
        }
        let value = self.function.add(action, args, width, self.site);
        self.function[self.block].insts.push(value);
        value
    }

    /// Emits an instruction that has no result.
    pub fn effect(&mut self, action: Action, args: &[Value]) {
        self.emit(action, args, Width::W32);
    }

    pub fn constant(&mut self, bits: u64, width: Width) -> Value {
        self.function.constant(bits, width)
    }

    /// Operations on constants fold at once.
    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        match self.function.constants(args) {
            Some(inputs) => self.constant(op.evaluate(inputs), op.output()),
            None => self.emit(Action::Op(op), args, op.output()),
        }
    }

    pub fn math(&mut self, math: Math, args: &[Value]) -> Value {
        self.emit(Action::Math(math), args, math.output())
    }

    pub fn offset(&mut self, pointer: Value, bytes: Value) -> Value {
        match self.function.as_constant(bytes) {
            Some(0) => pointer,
            _ => self.emit(Action::Offset, &operands::Offset { pointer, bytes }.args(), Width::W64),
        }
    }

    pub fn jump(&mut self, target: Block) {
        self.function[self.block].exit = Exit::Jump(target);
    }

    /// A block that gets neither a jump nor a branch returns. The entry block is never a target.
    pub fn branch(&mut self, test: Value, if_true: Block, if_false: Block) {
        self.function[self.block].exit = Exit::Branch(test, [if_true, if_false], self.site);
    }
}
