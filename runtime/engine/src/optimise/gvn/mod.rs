//! Global value numbering (GVN), with constant folding, peephole rules and loop-invariant code motion
//! (LICM) in the same sweep: each pure instruction is simplified, hoisted out of the loops that it does
//! not depend on, and replaced by an earlier equal one if there is one.
//!
//! ```text
//! loop: %a = Mul32 %n, 4           before: %a = Shl32 %n, 2
//!       %b = Mul32 %n, 4      →    loop:   %c = Add32 %a, %a
//!       %c = Add32 %a, %b
//! ```
//!
//! Other passes that make arithmetic use the `Editor`, and get all of that for what they make.

mod algebra;
mod division;
mod doubles;
mod halves;
mod ranges;

pub use algebra::{ADD, MUL, SUB};
pub use ranges::max_result;

use super::{Context, simplify_cfg};
use crate::analyse::{Dominators, Loops};
use crate::ir::{Access, Action, Args, BatchValue, Block, Effect, Exit, Function, Inst, Op, Site};
use crate::ir::{Collective, Storage, Team, Value, Width, operands};
use ranges::Facts;
use rustc_hash::FxHashMap;

pub fn run(function: &mut Function, context: &mut Context) {
    Editor::new(function, *context).rebuild(Editor::simplify);
    simplify_cfg::simplify(function);
}

/// Rebuilds a function, instruction by instruction, in an order where definitions come first.
pub struct Editor<'a> {
    pub function: &'a mut Function,
    context: Context<'a>,
    dominators: Dominators,
    pub loops: Loops,
    /// Where instructions go unless they are hoisted.
    block: Block,
    /// How many more varying values may be hoisted into the entry block. Only `split_addresses`
    /// sets it. By then loops are in LCSSA form, which the editor must keep.
    pub prologue_budget: Option<usize>,
    facts: Vec<Facts>,
    homes: Vec<Block>,
    replaced: Vec<Value>,
    known: FxHashMap<(Action, Args), Value>,
    /// What this block has loaded since memory last changed, by access and offset.
    contents: FxHashMap<(Access, Value), Value>,
}

impl<'a> Editor<'a> {
    pub fn new(function: &'a mut Function, context: Context<'a>) -> Self {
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
            context,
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
            Action::Offset => {
                let operands::Offset { pointer, bytes } = self.function[value].operands();
                let is_zero = self.function.as_constant(bytes) == Some(0);
                Some(if is_zero { pointer } else { self.share(action, &args, width, Some(value)) })
            }
            Action::Phi if self.prologue_budget.is_none() => {
                let mut others = args.iter().copied().filter(|&arg| arg != value);
                others.next().filter(|&first| others.all(|arg| arg == first))
            }
            Action::Load(access) => self.known_contents(access, value),
            // Zeros give zero. Most shadows, and the upper words of a ballot, go this way.
            Action::Collective(
                Team { allows_absent: true, .. },
                Collective::Shuffle(_) | Collective::Reduce(Op::Or32 | Op::Or64),
            ) if self.function.as_constant(args[0]) == Some(0) => Some(args[0]),
            _ => match action.effect() {
                Effect::Pure => Some(self.share(action, &args, width, Some(value))),
                Effect::Leaf | Effect::Pinned | Effect::Counts | Effect::Reads => None,
                Effect::Other => {
                    self.contents.clear();
                    None
                }
            },
        };
        simpler.unwrap_or_else(|| self.keep(value))
    }

    /// What a load gives, if it reads a constant or repeats an earlier load.
    fn known_contents(&mut self, access: Access, load: Value) -> Option<Value> {
        let operands::Access { address: offset, .. } = self.function[load].operands();
        self.context.variant.filter(|variant| !variant.observes_accesses)?;
        if let Storage::Variable(index) = self.function[access.object?].storage
            && let Some(start) = self.function.as_constant(offset)
            && let Some(bits) = self.context.variables?.constant(index, start, access.bytes)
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
        let key = (action, Args::from_slice(args));
        if let Some(&earlier) = self.known.get(&key)
            && self.is_available(earlier)
        {
            return earlier;
        }
        let value =
            spare.unwrap_or_else(|| self.function.add(action, args, width, Site::default()));
        self.function[value].rewrite(action, args);
        let block = self.earliest_block(value);
        self.place(value, block);
        self.known.insert(key, value);
        value
    }

    /// Whether the current block may use the value.
    fn is_available(&self, value: Value) -> bool {
        let home = self.home(value);
        let is_closed_off = || self.loops.between(home, self.block).next().is_some();
        self.dominators.dominates(home, self.block)
            && !(self.prologue_budget.is_some() && is_closed_off())
    }

    fn home(&self, value: Value) -> Block {
        self.homes.get(value.index()).copied().unwrap_or(Function::ENTRY)
    }

    /// The prologue, or the preheader of the outermost loop that the value is invariant in, or here.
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
            let is_varying = matches!(action, Action::Pattern(_))
                || args.iter().any(|&arg| self.facts_of(arg).depends_on_lane);
            if let Some(left) = budget.checked_sub(is_varying.into()) {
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
