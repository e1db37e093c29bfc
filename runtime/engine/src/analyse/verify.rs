//! The verifier: checks that a function is well formed. Debug builds run it after every pass.

use super::Dominators;
use crate::ir::operands::{self, Format};
use crate::ir::{Action, Atomic, Block, Function, Inst, QUAD, Value, Width};

/// Says what is wrong with the first faulty block or instruction.
pub fn verify(function: &Function) -> Result<(), String> {
    let dominators = Dominators::new(function);
    let mut verifier = Verifier { function, dominators: &dominators, places: Vec::new() };
    verifier.locate_values()?;
    verifier.check_edges()?;
    dominators.order.iter().try_for_each(|&block| verifier.check_block(block))
}

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

struct Verifier<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    /// Each value's block and position in it, if it is in a reachable block.
    places: Vec<Option<(Block, usize)>>,
}

impl Verifier<'_> {
    fn locate_values(&mut self) -> Result<(), String> {
        self.places = vec![None; self.function.insts.len()];
        for &block in &self.dominators.order {
            for (position, &value) in self.function[block].insts.iter().enumerate() {
                let inst = &self.function[value];
                require!(!inst.action.is_leaf(), "a leaf is in a block: {inst:?}");
                let earlier = self.places[value.index()].replace((block, position));
                require!(earlier.is_none(), "an instruction is in two places: {inst:?}");
            }
        }
        Ok(())
    }

    fn check_edges(&self) -> Result<(), String> {
        let (mut by_exits, mut by_preds) = (Vec::new(), Vec::new());
        for &block in &self.dominators.order {
            by_exits.extend(self.function[block].exit.targets().iter().map(|&to| (block, to)));
            by_preds.extend(self.function[block].preds.iter().map(|&from| (from, block)));
        }
        by_exits.sort_unstable();
        by_preds.sort_unstable();
        require!(by_exits == by_preds, "the lists of predecessors do not match the exits");
        require!(self.function[Function::ENTRY].preds.is_empty(), "an edge leads to the entry");
        Ok(())
    }

    fn check_block(&self, block: Block) -> Result<(), String> {
        let data = &self.function[block];
        let phis = self.function.phis(block).len();
        for (position, &value) in data.insts.iter().enumerate() {
            let inst = &self.function[value];
            let checked = match inst.action {
                Action::Phi if position >= phis => Err("a phi follows another instruction".into()),
                Action::Phi => self.check_phi(block, inst),
                _ => self.check_instruction(block, position, inst),
            };
            checked.map_err(|fault| format!("{fault}: {inst:?}"))?;
        }
        if let Some(test) = data.exit.test() {
            require!(self.function[test].width == Width::W32, "a branch tests 64 bits");
            self.check_available(test, block, usize::MAX)?;
        }
        Ok(())
    }

    fn check_phi(&self, block: Block, phi: &Inst) -> Result<(), String> {
        let preds = &self.function[block].preds;
        require!(phi.args.len() == preds.len(), "a phi needs an operand for each predecessor");
        for (&arg, &pred) in phi.args.iter().zip(preds) {
            require!(arg.is_present(), "an operand is absent");
            require!(self.function[arg].width == phi.width, "an operand has the wrong width");
            self.check_available(arg, pred, usize::MAX)?;
        }
        Ok(())
    }

    fn check_instruction(&self, block: Block, position: usize, inst: &Inst) -> Result<(), String> {
        inst.args.iter().try_for_each(|&arg| self.check_available(arg, block, position))?;
        self.check_format(inst)?;
        let result = match inst.action {
            Action::Op(op) => op.output(),
            Action::Math(math) => math.output(),
            Action::Offset => Width::W64,
            Action::Load(access) | Action::Atomic(access, ..) => access.width(),
            _ => inst.width,
        };
        require!(inst.width == result, "the result has the wrong width");
        if let Action::Part(_) = inst.action {
            let whole = self.places[inst.operand().index()];
            require!(
                whole.is_some_and(|it| it.0 == block),
                "a part has left its instruction's block"
            );
        }
        self.check_written_values(inst)
    }

    fn check_format(&self, inst: &Inst) -> Result<(), String> {
        let width = |&arg: &Value| arg.is_present().then(|| self.function[arg].width);
        let fits = match inst.action.format() {
            Format::Fixed(widths) => {
                inst.args.iter().map(width).eq(widths.iter().copied().map(Some))
            }
            Format::One => inst.args.len() == 1 && inst.operand().is_present(),
            Format::List => inst.args.iter().all(|arg| arg.is_present()),
            Format::Named(slots) => {
                for (index, slot) in slots.iter().enumerate() {
                    let (name, given) = (slot.name, inst.args.get(index).and_then(width));
                    require!(given.is_some() || slot.is_optional, "`{name}` is absent");
                    let differs =
                        given.zip(slot.width).is_some_and(|(given, wanted)| given != wanted);
                    require!(!differs, "`{name}` has the wrong width");
                }
                inst.args.len() <= slots.len()
            }
        };
        require!(fits, "the operands have the wrong number or widths");
        Ok(())
    }

    /// Which of an access's optional operands it needs depends on what it does.
    fn check_written_values(&self, inst: &Inst) -> Result<(), String> {
        let Some(access) = inst.action.access() else { return Ok(()) };
        if let Action::Atomic(_, Atomic::Apply(formula), _) = inst.action {
            require!((formula as usize) < self.function.formulas.len(), "there is no such formula");
            return Ok(());
        }
        let operands::Access { value, comparand, fourth, .. } = inst.operands();
        let writes = !matches!(inst.action, Action::Load(_) | Action::Atomic(_, Atomic::Load, _));
        let compares = matches!(inst.action, Action::Atomic(_, Atomic::CompareExchange, _));
        for (name, operand, is_needed) in [
            ("value", value, writes),
            ("comparand", comparand, compares),
            ("fourth", fourth, writes && access.bytes == QUAD),
        ] {
            let width = operand.is_present().then(|| self.function[operand].width);
            require!(
                width == is_needed.then(|| access.width()),
                "`{name}` does not fit the access"
            );
        }
        Ok(())
    }

    fn check_available(&self, value: Value, block: Block, position: usize) -> Result<(), String> {
        let is_available = match self.places[value.index()] {
            None => self.function[value].action.is_leaf(),
            Some((home, defined_at)) if home == block => defined_at < position,
            Some((home, _)) => self.dominators.dominates(home, block),
        };
        require!(is_available, "a use is not dominated by its definition");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::verify;
    use crate::ir::text::parse;

    const SOUND: &str = "
        %n:32 = Param(0 0 4)
        entry:
            branch %n, side, join
        side: from entry
            %double:32 = Add32 %n, %n
            jump join
        join: from entry, side
            %merged:32 = Phi 0, %double
            Store(bytes=4) address: 0L, value: %merged
            return";

    #[test]
    fn each_kind_of_fault_is_named() {
        assert_eq!(verify(&parse(SOUND).unwrap()), Ok(()));
        for (right, wrong, fault) in [
            ("from entry, side", "from side", "predecessors do not match"),
            ("Phi 0, %double", "Phi %double", "an operand for each predecessor"),
            ("Phi 0, %double", "Phi %double, 0", "not dominated"),
            ("Phi 0, %double", "Phi 0L, %double", "wrong width"),
            ("value: %merged", "value: %double", "not dominated"),
            ("value: %merged", "value: %nowhere", "not dominated"),
            ("Add32 %n, %n", "Add32 %n, %double", "not dominated"),
            ("Add32 %n, %n", "Add32 %n", "wrong number"),
            ("%double:32", "%double:64", "result has the wrong width"),
            ("address: 0L", "address: 0", "`address` has the wrong width"),
            ("address: 0L, ", "", "`address` is absent"),
            (", value: %merged", "", "`value` does not fit"),
            ("return", "%late:32 = Phi 0, 1\nreturn", "a phi follows"),
        ] {
            let found = verify(&parse(&SOUND.replace(right, wrong)).unwrap()).unwrap_err();
            assert!(found.contains(fault), "{wrong}: {found}");
        }
    }
}
