//! Variables outside functions: program-scope ones, a kernel's `local` and `constant` ones, and
//! those that clang makes for strings and initialisers.

use super::types::storage_class;
use super::{Result, Translator, fault};
use crate::llvm::{Linkage, Operand, Symbol, Value as Llvm, Variable};
use crate::writer::Value;
use spirv::{Decoration, LinkageType, StorageClass};

#[derive(Clone, Copy)]
pub enum State {
    Waiting,
    /// It will be defined after the variables that its initialiser mentions. If one of those
    /// mentions it in turn, there is a declaration to stand for it meanwhile.
    Started {
        declaration: Option<Value>,
    },
    Defined(Value),
    /// It is the initialiser of a private variable, and holds addresses of `local` variables. Those
    /// differ between work-groups, so it can't be in constant memory; `copies.rs` builds it in place.
    Inlined,
}

impl<'m> Translator<'m> {
    /// SPIR-V has no forward references among variables, so each comes after those that it points
    /// to. The search has its own stack because a linked list may be very long.
    pub(super) fn define_variables(&mut self) -> Result<()> {
        let variables = &self.module.variables;
        let roots = (0..variables.len()).rev().filter(|&index| !variables[index].is_metadata);
        let mut stack: Vec<(usize, bool)> = roots.map(|index| (index, false)).collect();
        while let Some((index, is_ready)) = stack.pop() {
            let variable = &variables[index];
            if is_ready {
                self.define_variable(index).map_err(|refusal| refusal.within(&variable.name))?;
            } else if let State::Waiting = self.variables[index] {
                let mentioned = self.mentioned_by(variable);
                let is_local = |&other: &usize| {
                    storage_class(variables[other].space)
                        .is_ok_and(|it| it == StorageClass::Workgroup)
                };
                if variable.linkage == Linkage::Internal && mentioned.iter().any(is_local) {
                    self.variables[index] = State::Inlined;
                    continue;
                }
                self.variables[index] = State::Started { declaration: None };
                stack.push((index, true));
                stack.extend(mentioned.into_iter().map(|other| (other, false)));
            }
        }
        Ok(())
    }

    fn mentioned_by(&self, variable: &Variable) -> Vec<usize> {
        let mut mentioned = Vec::new();
        if let Some(initialiser) = &variable.initialiser {
            initialiser.for_each_symbol(&mut |symbol| match &self.module.symbols[symbol] {
                Symbol::Variable(index) => mentioned.push(*index),
                Symbol::Alias(target) => mentioned.extend(self.module.variable_at(target)),
                _ => {}
            });
        }
        mentioned
    }

    fn define_variable(&mut self, index: usize) -> Result<()> {
        let variable = &self.module.variables[index];
        let initialiser = variable.initialiser.as_ref();
        let initial_value = initialiser.filter(|it| !matches!(it.value, Llvm::Undefined));
        let ty = self.ty(variable.ty)?;
        let initial_value = initial_value.map(|it| self.operand_as(it, ty)).transpose()?;
        let address = self.add_variable(variable, initial_value)?;
        let linkage = match initialiser {
            Some(_) => self.linkage(variable.linkage, !variable.is_constant),
            None => Some(LinkageType::Import),
        };
        let is_declared = matches!(self.variables[index], State::Started { declaration: Some(_) });
        if let Some(linkage) = linkage.or(is_declared.then_some(LinkageType::Export)) {
            let name = self.variable_link_name(variable);
            self.out.link(address.id, &name, linkage);
        }
        self.variables[index] = State::Defined(address);
        Ok(())
    }

    fn add_variable(&mut self, variable: &Variable, initial_value: Option<Value>) -> Result<Value> {
        let class = match storage_class(variable.space)? {
            // Older clangs give no address space to the flag that says a `static` is initialised.
            StorageClass::Function if variable.name.starts_with("_ZGV") => {
                StorageClass::CrossWorkgroup
            }
            // Nor to the constant part of an initialiser, which is only ever copied from.
            StorageClass::Function if variable.name.starts_with("constinit") => {
                StorageClass::UniformConstant
            }
            StorageClass::Function if variable.name.starts_with("_ZT") => {
                return fault("virtual base classes need a newer clang, such as 19");
            }
            StorageClass::Function | StorageClass::Generic => {
                return fault("a variable outside functions is in private memory");
            }
            class => class,
        };
        let ty = self.ty(variable.ty)?;
        let address = self.out.variable(class, ty, initial_value);
        self.out.name(address.id, &variable.name);
        if variable.is_constant {
            self.out.decorate(address.id, Decoration::Constant, &[]);
        }
        self.align(address, variable.align);
        Ok(address)
    }

    pub(super) fn align(&mut self, address: Value, align: Option<u32>) {
        if let Some(align) = align {
            self.out.decorate(address.id, Decoration::Alignment, &[align]);
        }
    }

    /// A `static` variable in a cycle has to be exported, under a name that no other unit has.
    fn variable_link_name(&mut self, variable: &Variable) -> String {
        match self.linkage(variable.linkage, !variable.is_constant) {
            Some(_) => variable.name.clone(),
            None => format!("{}.{}", variable.name, self.unit_hash),
        }
    }

    pub(super) fn variable_address(&mut self, index: usize) -> Result<Value> {
        let variable = &self.module.variables[index];
        match self.variables[index] {
            State::Defined(address) | State::Started { declaration: Some(address) } => Ok(address),
            // Initialisers form a cycle. The module imports the variable from itself.
            State::Started { declaration: None } => {
                let address = self.add_variable(variable, None)?;
                let name = self.variable_link_name(variable);
                self.out.link(address.id, &name, LinkageType::Import);
                self.variables[index] = State::Started { declaration: Some(address) };
                Ok(address)
            }
            State::Inlined => fault("a constant holds the address of a local variable"),
            State::Waiting => fault(format!("`{}` is used before it is defined", variable.name)),
        }
    }

    /// The value to build in place of a copy from this address. See [`State::Inlined`].
    pub(super) fn inlined_initialiser(&self, address: &Operand) -> Option<&'m Operand> {
        let index = self.module.variable_at(address)?;
        let initialiser = self.module.variables[index].initialiser.as_ref();
        initialiser.filter(|_| matches!(self.variables[index], State::Inlined))
    }
}
