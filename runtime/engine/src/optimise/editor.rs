//! Rebuilds a function instruction by instruction. Each pure operation that passes through is
//! simplified, hoisted out of the loops that it does not depend on, and shared with its equals.

use super::{ranges::Facts, tidy};
use crate::analyse::{Dominators, Loops};
use crate::ir::{
    Access, Action, BatchValue, Block, Exit, Function, Inst, Op, Site, Storage, Value, Width,
};
use crate::variables::Variables;
use crate::variant::Variant;
use rustc_hash::FxHashMap;

/// What the editor may assume.
#[derive(Clone, Copy, Default)]
pub struct Knowledge<'a> {
    pub variant: Option<&'a Variant>,
    pub variables: Option<&'a Variables>,
}

pub struct Editor<'a> {
    pub function: &'a mut Function,
    pub knowledge: Knowledge<'a>,
    pub dominators: Dominators,
    pub loops: Loops,
    /// Where instructions go unless they are hoisted.
    pub block: Block,
    /// Set for the last pass, when loops are closed and the entry block runs once for all batches:
    /// how many more values that differ by lane may be kept there.
    pub prologue_budget: Option<usize>,
    pub(super) facts: Vec<Facts>,
    homes: Vec<Block>,
    replaced: Vec<Value>,
    known: FxHashMap<(Action, [Value; 3]), Value>,
    /// What this block has loaded or stored since memory last changed.
    contents: FxHashMap<(Access, Value), Value>,
}

pub fn simplify(function: &mut Function, knowledge: Knowledge) {
    Editor::new(function, knowledge).rebuild(Editor::simplify);
    tidy::tidy(function);
}

impl<'a> Editor<'a> {
    pub fn new(function: &'a mut Function, knowledge: Knowledge<'a>) -> Self {
        let dominators = Dominators::new(function);
        Editor {
            loops: Loops::new(function, &dominators),
            dominators,
            block: Function::ENTRY,
            prologue_budget: None,
            facts: Vec::new(),
            homes: function.homes(),
            replaced: (0..function.insts.len() as u32).map(Value).collect(),
            known: FxHashMap::default(),
            contents: FxHashMap::default(),
            function,
            knowledge,
        }
    }

    /// Calls `visit` on each instruction once its arguments are up to date. It gives the value
    /// that stands for the instruction from then on.
    pub fn rebuild(mut self, mut visit: impl FnMut(&mut Self, Value) -> Value) {
        for block in std::mem::take(&mut self.dominators.preorder) {
            self.block = block;
            self.contents = FxHashMap::default();
            for value in std::mem::take(&mut self.function[block].insts) {
                for arg in &mut self.function[value].args {
                    *arg = self.replaced[arg.index()];
                }
                self.replaced[value.index()] = visit(&mut self, value);
            }
            if let Exit::Branch(test, [yes, no], site) = self.function[block].exit {
                let test = self.replaced[test.index()];
                self.function[block].exit = match self.negated(test) {
                    Some(opposite) => Exit::Branch(opposite, [no, yes], site),
                    None => Exit::Branch(test, [yes, no], site),
                };
            }
        }
        let replaced = self.replaced;
        for phi in self
            .loops
            .all
            .iter()
            .flat_map(|each| self.function.phis(each.header))
            .collect::<Vec<_>>()
        {
            self.function[phi]
                .args
                .iter_mut()
                .for_each(|arg| *arg = *replaced.get(arg.index()).unwrap_or(arg));
        }
    }

    pub fn simplify(&mut self, value: Value) -> Value {
        let Inst { action, args, width, .. } = self.function[value].clone();
        let simpler = match action {
            Action::Op(op) => Some(self.apply_rules(op, &args, Some(value))),
            Action::Math(math) => Some(match self.function.constants(&args) {
                Some(inputs) => self.constant(math.evaluate(inputs), width),
                None => self
                    .square(math, &args)
                    .unwrap_or_else(|| self.share(action, &args, width, Some(value))),
            }),
            Action::Offset if self.function.as_constant(args[1]) == Some(0) => Some(args[0]),
            Action::Offset | Action::ImageQuery(_) | Action::Part(_) => {
                Some(self.share(action, &args, width, Some(value)))
            }
            Action::Phi if self.prologue_budget.is_none() => {
                let mut others = args.iter().copied().filter(|&arg| arg != value);
                others.next().filter(|&first| others.all(|arg| arg == first))
            }
            Action::Load(access) => self.known_contents(access, args[0], value),
            Action::Phi | Action::Count(_) => None,
            _ => {
                self.contents.clear();
                None
            }
        };
        simpler.unwrap_or_else(|| self.keep(value))
    }

    fn known_contents(&mut self, access: Access, offset: Value, load: Value) -> Option<Value> {
        // Detectors must see every access, and they need two results from a load.
        self.knowledge.variant.filter(|variant| !variant.is_watched)?;
        if let Storage::Variable(index) = self.function[access.object?].storage
            && let Some(start) = self.function.as_constant(offset)
            && let Some(bits) = self.knowledge.variables?.constant(index, start, access.bytes)
        {
            return Some(self.constant(bits, access.width()));
        }
        if access.is_volatile {
            return None;
        }
        let earlier = *self.contents.entry((access, offset)).or_insert(load);
        (earlier != load).then_some(earlier)
    }

    /// Leaves the instruction where it is.
    pub fn keep(&mut self, value: Value) -> Value {
        self.place(value, self.block);
        value
    }

    pub fn constant(&mut self, bits: u64, width: Width) -> Value {
        self.function.constant(bits, width)
    }

    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.apply_rules(op, args, None)
    }

    /// Finds or makes a pure instruction, reusing `spare` if it has to make one.
    pub fn share(
        &mut self,
        action: Action,
        args: &[Value],
        width: Width,
        spare: Option<Value>,
    ) -> Value {
        let key =
            (action, std::array::from_fn(|index| args.get(index).copied().unwrap_or_default()));
        if let Some(&earlier) = self.known.get(&key)
            && self.is_available(earlier)
        {
            return earlier;
        }
        let value =
            spare.unwrap_or_else(|| self.function.add(action, args, width, Site::default()));
        self.function[value].action = action;
        self.function[value].args = args.into();
        let block = self.earliest_block(value);
        self.place(value, block);
        self.known.insert(key, value);
        value
    }

    pub fn is_available(&self, value: Value) -> bool {
        let home = self.home(value);
        let is_closed_off = || self.loops.between(home, self.block).next().is_some();
        self.dominators.dominates(home, self.block)
            && !(self.prologue_budget.is_some() && is_closed_off())
    }

    fn home(&self, value: Value) -> Block {
        self.homes.get(value.index()).copied().unwrap_or(Function::ENTRY)
    }

    fn earliest_block(&mut self, value: Value) -> Block {
        let Inst { action, args, .. } = &self.function[value];
        let is_fixed = |&arg: &Value| {
            let action = self.function[arg].action;
            let moves = matches!(
                action,
                Action::Batch(BatchValue::FirstItem(_) | BatchValue::FirstGroup(_))
            );
            self.home(arg) == Function::ENTRY && !moves
        };
        if let Some(budget) = self.prologue_budget
            && args.iter().all(is_fixed)
        {
            let is_wide = matches!(action, Action::Pattern(_))
                || args.iter().any(|&arg| self.facts_of(arg).depends_on_lane);
            if let Some(left) = budget.checked_sub(is_wide.into()) {
                self.prologue_budget = Some(left);
                return Function::ENTRY;
            }
        }
        let is_invariant =
            |&id: &usize| args.iter().all(|&arg| !self.loops.contains(id, self.home(arg)));
        let outermost = self.loops.around(self.block).take_while(is_invariant).last();
        outermost.map_or(self.block, |id| self.loops.all[id].preheader)
    }

    fn place(&mut self, value: Value, block: Block) {
        self.function[block].insts.push(value);
        let count = self.function.insts.len();
        self.homes.resize(count, Function::ENTRY);
        self.homes[value.index()] = block;
        self.facts.resize(count, Facts::NONE);
        self.facts[value.index()] = self.derive_facts(value);
    }
}
