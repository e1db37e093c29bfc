//! Joins modules by their symbols, and checks that each kernel's calls can all be inlined.

use super::coverage::Coverage;
use super::import::Import;
use super::read::{EntryPoint, Function, Index};
use super::types::Type;
use super::{Id, Module, Result, limits};
use cacl_protocol::{Kinds, debug::DebugInfo};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LinkageType, Op, StorageClass};
use std::cell::{Cell, RefCell};
use std::{rc::Rc, sync::Arc};

/// An id, and the index of the module that it belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub unit: usize,
    pub id: Id,
}

/// The modules of one program, with their symbols resolved.
#[derive(Default)]
pub struct Linker<'m> {
    pub modules: &'m [Module],
    exports: FxHashMap<&'m str, (Symbol, LinkageType)>,
    pub kernels: Vec<(usize, &'m EntryPoint)>,
    /// The program-scope variables in global and constant memory.
    pub variables: Vec<Symbol>,
    pub variable_indices: FxHashMap<Symbol, u32>,
    pub coverage: Coverage,
    /// Present if costs are counted.
    pub meters: Option<RefCell<Vec<crate::ir::Meter>>>,
    /// For each module, if the program is built for the debugger.
    pub debug_info: Vec<Arc<DebugInfo>>,
    /// The kinds of finding to add checks for.
    pub detect: Kinds,
    pub describes_elements: bool,
    /// The types laid out so far. That waits for first use, as an array's length may need
    /// evaluating.
    pub types: RefCell<FxHashMap<Symbol, Rc<Type>>>,
    /// The translation work done so far, which `limits::PROGRAM_SCALARS` bounds.
    pub scalars: Cell<u64>,
}

/// The inlined size of each function seen; `None` while its calls are being followed.
type Sizes = FxHashMap<Symbol, Option<u64>>;

impl<'m> Linker<'m> {
    pub fn link(modules: &'m [Module]) -> Result<Self> {
        let mut linker = Linker { modules, ..Linker::default() };
        for (unit, module) in modules.iter().enumerate() {
            if let Some(error) = &module.index.unsupported {
                return Err(error.clone());
            }
            linker.add_definitions(unit)?;
        }
        linker.add_kernels()?;

        let (mut sizes, mut total) = (Sizes::default(), 0);
        for &(unit, entry) in &linker.kernels {
            let (name, id) = (&entry.name, entry.function);
            let size = linker.inlined_size(Symbol { unit, id }, &mut sizes, &mut Vec::new())?;
            if size > limits::KERNEL_INSTRUCTIONS {
                let limit = limits::KERNEL_INSTRUCTIONS;
                refuse!("kernel `{name}` is over the limit of {limit} instructions once inlined");
            }
            total += size;
        }
        if total > limits::PROGRAM_INSTRUCTIONS {
            let limit = limits::PROGRAM_INSTRUCTIONS;
            refuse!("the program is over the limit of {limit} instructions once inlined");
        }
        Ok(linker)
    }

    pub fn index(&self, unit: usize) -> &'m Index {
        &self.modules[unit].index
    }

    fn add_definitions(&mut self, unit: usize) -> Result<()> {
        let index = self.index(unit);
        for function in &index.functions {
            if !function.blocks.is_empty() {
                self.export(Symbol { unit, id: function.id })?;
            }
        }
        for &id in &index.variables {
            let symbol = Symbol { unit, id };
            let class = StorageClass::from_u32(index.definition(id)?.get(2)?);
            if self.is_declaration(symbol)? {
                continue;
            }
            self.export(symbol)?;
            if let Some(StorageClass::CrossWorkgroup | StorageClass::UniformConstant) = class {
                self.variable_indices.insert(symbol, self.variables.len() as u32);
                self.variables.push(symbol);
            }
        }
        Ok(())
    }

    fn export(&mut self, symbol: Symbol) -> Result<()> {
        use LinkageType::{Export, LinkOnceODR};
        let Some((name, kind)) = self.index(symbol.unit).decorations.linkage(symbol.id) else {
            return Ok(());
        };
        match (self.exports.get(&**name), kind) {
            (Some((_, Export)), Export) => refuse!("`{name}` is defined more than once"),
            (_, LinkageType::Import) | (Some(_), LinkOnceODR) => {}
            _ => drop(self.exports.insert(name, (symbol, *kind))),
        }
        Ok(())
    }

    fn add_kernels(&mut self) -> Result<()> {
        let mut names = FxHashSet::default();
        for (unit, module) in self.modules.iter().enumerate() {
            for entry in &module.index.entry_points {
                if !names.insert(&entry.name) {
                    refuse!("kernel `{}` is defined more than once", entry.name);
                }
                // Other modules may call a kernel that has no linkage of its own.
                let export = (Symbol { unit, id: entry.function }, LinkageType::Export);
                self.exports.entry(&entry.name).or_insert(export);
                self.kernels.push((unit, entry));
            }
        }
        Ok(())
    }

    fn is_declaration(&self, Symbol { unit, id }: Symbol) -> Result<bool> {
        let index = self.index(unit);
        let definition = index.definition(id)?;
        let is_imported = matches!(index.decorations.linkage(id), Some((_, LinkageType::Import)));
        Ok(match definition.op {
            Op::Function => index.function(id)?.blocks.is_empty(),
            _ => is_imported && definition.get(3).is_err(),
        })
    }

    /// The definition that a function or a variable stands for.
    pub fn resolve(&self, symbol: Symbol) -> Result<Symbol> {
        let is_declaration = self.is_declaration(symbol)?;
        let linkage = self.index(symbol.unit).decorations.linkage(symbol.id);
        let name = match linkage {
            Some((name, kind)) if is_declaration || *kind == LinkageType::LinkOnceODR => name,
            None if is_declaration => refuse!("function `{}` has no body", self.name(symbol)),
            _ => return Ok(symbol),
        };
        let Some(&(found, _)) = self.exports.get(&**name) else {
            refuse!("`{name}` is declared but no module defines it");
        };
        let kind = |symbol: Symbol| Ok(self.index(symbol.unit).definition(symbol.id)?.op);
        if kind(found)? != kind(symbol)? {
            refuse!("`{name}` is a function in one module and a variable in another");
        }
        if self.is_declaration(found)? {
            refuse!("kernel `{name}` has no body");
        }
        Ok(found)
    }

    /// The built-in function that a declaration stands for, if no module defines it.
    pub fn import(&self, Symbol { unit, id }: Symbol) -> Option<Import> {
        let index = self.index(unit);
        let (name, _) = index.decorations.linkage(id)?;
        let is_missing =
            index.function(id).ok()?.blocks.is_empty() && !self.exports.contains_key(&**name);
        Import::named(name).filter(|_| is_missing)
    }

    pub fn function(&self, symbol: Symbol) -> Result<(Symbol, &'m Function)> {
        self.index(symbol.unit).function(symbol.id)?;
        let found = self.resolve(symbol)?;
        Ok((found, self.index(found.unit).function(found.id)?))
    }

    pub fn name(&self, Symbol { unit, id }: Symbol) -> Arc<str> {
        let name = self.index(unit).name(id);
        name.unwrap_or_else(|| format!("%{id}").into())
    }

    fn inlined_size(
        &self,
        symbol: Symbol,
        sizes: &mut Sizes,
        path: &mut Vec<Symbol>,
    ) -> Result<u64> {
        let (symbol, function) = self.function(symbol)?;
        match sizes.get(&symbol) {
            Some(&Some(size)) => return Ok(size),
            Some(None) => {
                let cycle = path.iter().skip_while(|&&caller| caller != symbol).chain([&symbol]);
                let names: Vec<_> = cycle.map(|&each| format!("`{}`", self.name(each))).collect();
                refuse!("recursion is not allowed: {}", names.join(" calls "));
            }
            None if path.len() >= limits::DEPTH as usize => {
                refuse!("calls nest deeper than the limit of {}", limits::DEPTH);
            }
            None => sizes.insert(symbol, None),
        };
        path.push(symbol);
        let mut size = (function.params.len() + function.blocks.len()) as u64;
        for step in function.steps() {
            let instruction = self.index(symbol.unit).words.at(step.position);
            if instruction.op == Op::FunctionCall {
                let callee = Symbol { id: instruction.get(2)?, ..symbol };
                if self.import(callee).is_none() {
                    size = size.saturating_add(self.inlined_size(callee, sizes, path)?);
                }
            }
            size = size.saturating_add(1);
        }
        path.pop();
        sizes.insert(symbol, Some(size));
        Ok(size)
    }
}
