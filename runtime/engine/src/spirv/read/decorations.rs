//! The decorations that matter to a kernel. Of a repeated one, the first counts.

use super::Instruction;
use crate::spirv::{Id, Result};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Decoration, FunctionParameterAttribute, LinkageType};
use std::sync::Arc;

/// A decoration and its first operand.
type Entry = (Decoration, u32);

#[derive(Default)]
pub struct Decorations {
    entries: FxHashMap<Id, SmallVec<[Entry; 2]>>,
    linkages: FxHashMap<Id, (Arc<str>, LinkageType)>,
}

impl Decorations {
    pub fn add(&mut self, instruction: Instruction) -> Result<()> {
        let target = instruction.get(0)?;
        match Decoration::from_u32(instruction.get(1)?) {
            Some(Decoration::LinkageAttributes) => {
                let (name, next) = instruction.text(2)?;
                // `llvm-spirv` marks its own helper functions with a type that means "internal".
                if let Some(kind) = LinkageType::from_u32(instruction.get(next)?) {
                    self.linkages.entry(target).or_insert((name.into(), kind));
                }
            }
            Some(decoration) => {
                let operand = instruction.from(2).first().copied();
                self.insert(target, (decoration, operand.unwrap_or(0)));
            }
            None => {}
        }
        Ok(())
    }

    /// Ignores a repeated decoration, so that a module cannot make an id's list long.
    fn insert(&mut self, target: Id, (decoration, operand): Entry) {
        let is_attribute = decoration == Decoration::FuncParamAttr
            && FunctionParameterAttribute::from_u32(operand).is_some();
        let entries = self.entries.entry(target).or_default();
        let repeats = |old: &Entry| old.0 == decoration && (!is_attribute || old.1 == operand);
        if !entries.iter().any(repeats) {
            entries.push((decoration, operand));
        }
    }

    pub fn apply_group(&mut self, group: Id, targets: &[Id]) {
        let entries = self.entries.get(&group).cloned().unwrap_or_default();
        for &target in targets {
            for &entry in &entries {
                self.insert(target, entry);
            }
            if let Some(linkage) = self.linkages.get(&group).cloned() {
                self.linkages.entry(target).or_insert(linkage);
            }
        }
    }

    fn of(&self, id: Id) -> &[Entry] {
        self.entries.get(&id).map_or(&[], |entries| entries)
    }

    pub fn literal(&self, id: Id, decoration: Decoration) -> Option<u32> {
        let entry = self.of(id).iter().find(|entry| entry.0 == decoration);
        entry.map(|entry| entry.1)
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.literal(id, decoration).is_some()
    }

    pub fn has_attribute(&self, id: Id, attribute: FunctionParameterAttribute) -> bool {
        let entry = (Decoration::FuncParamAttr, attribute as u32);
        self.of(id).contains(&entry)
    }

    pub fn linkage(&self, id: Id) -> Option<&(Arc<str>, LinkageType)> {
        self.linkages.get(&id)
    }
}
