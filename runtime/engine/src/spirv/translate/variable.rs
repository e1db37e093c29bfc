//! Makes an object for each variable, and works out the initial bytes of program-scope ones.

use super::{Operation, Translator, one};
use crate::BuildError;
use crate::ir::{Action, Function, Initially, Object, Op, Space, Storage, Value};
use crate::spirv::link::{Linker, Symbol};
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{Num, NumBuilder, Nums};
use crate::spirv::types::{POINTER, Type};
use crate::spirv::{Id, Result, limits};
use crate::variables::{Pointer, Variable};
use spirv::Decoration;
use std::sync::Arc;

/// A function's variables above this size are shared by all its inlined copies: without recursion,
/// no two copies are live at once. Smaller ones are not shared, so that `mem2reg` can judge each
/// copy separately.
const SHARED_BYTES: u64 = 256;

impl<'c> Translator<'c> {
    fn alignment(&mut self, id: Id, ty: &Type) -> Result<u64> {
        let decorations = &self.index().decorations;
        let asked = match decorations.literal(id, Decoration::AlignmentId) {
            Some(constant) => self.integer(constant)?,
            None => decorations.literal(id, Decoration::Alignment).unwrap_or(1).into(),
        };
        // Keep only the lowest set bit: clang's own SPIR-V back end writes an alignment of 128 as
        // 0xffffff80.
        let asked = asked & asked.wrapping_neg();
        if asked > limits::ALIGNMENT {
            refuse!("an alignment of {asked} is over the limit of {}", limits::ALIGNMENT);
        }
        Ok(asked.max(ty.align))
    }

    pub(super) fn add_object(&self, name: Arc<str>, storage: Storage) -> Object {
        self.nums.builder().function.add_object(name, storage)
    }

    pub(super) fn address(&self, object: Object) -> Num<'c> {
        self.nums.emit(Action::Address(object), &[], POINTER)
    }

    /// Starts the life of private memory for a variable or a by-value parameter.
    pub(super) fn allocate(&mut self, id: Id, ty: &Type) -> Result<Num<'c>> {
        let object = match self.objects.get(&self.symbol(id)) {
            Some(&shared) => shared,
            None => {
                let (size, align) = (ty.size, self.alignment(id, ty)?);
                self.private_bytes += size.next_multiple_of(align);
                if self.private_bytes > limits::PRIVATE_BYTES {
                    let limit = limits::PRIVATE_BYTES >> 20;
                    refuse!("private memory is over the limit of {limit} MiB for a work-item");
                }
                let name = self.index().name(id).unwrap_or_default();
                // clang keeps a parameter `x` in a variable `x.addr`.
                let name = name.strip_suffix(".addr").map_or(name.clone(), Arc::from);
                let object = self.add_object(name, Storage::Private(size, align));
                if size > SHARED_BYTES {
                    self.objects.insert(self.symbol(id), object);
                }
                object
            }
        };
        self.nums.effect(Action::Forget(object), &[]);
        Ok(self.address(object))
    }

    pub(super) fn private_variable(&mut self, operation: &Operation<'c>) -> Result<Nums<'c>> {
        let (Space::Private, ty) = self.target(&operation.ty)? else {
            refuse!("a variable within a function must have the storage class Function");
        };
        let address = self.allocate(operation.id, &ty)?;
        if let Ok(initialiser) = operation.rest.get(1) {
            let value = self.value(initialiser)?;
            self.store_whole(address, &ty, &value.parts)?;
        }
        one(address)
    }

    pub(super) fn lifetime_start(&mut self, instruction: Instruction) -> Result<()> {
        let (pointer, bytes) = (self.scalar(instruction, 0)?, instruction.get(1)?);
        if let Action::Address(object) = pointer.action() {
            let storage = self.nums.builder().function[object].storage;
            if matches!(storage, Storage::Private(size, _) if bytes == 0 || size == u64::from(bytes))
            {
                self.nums.effect(Action::Forget(object), &[]);
            }
        }
        Ok(())
    }

    /// The address of a variable that is declared outside functions.
    pub(super) fn module_variable(&mut self, operation: &Operation<'c>) -> Result<Num<'c>> {
        let (space, ty) = self.target(&operation.ty)?;
        if let Some(parts) = self.built_in(operation.id, &ty)? {
            let address = self.allocate(operation.id, &ty)?;
            self.store_whole(address, &ty, &parts)?;
            return Ok(address);
        }
        let symbol = self.linker.resolve(self.symbol(operation.id))?;
        if let Some(&object) = self.objects.get(&symbol) {
            return Ok(self.address(object));
        }
        let name = source_name(self.linker, symbol);
        let storage = match (space, self.linker.variable_indices.get(&symbol)) {
            (Space::Global | Space::Constant, Some(&index)) => Storage::Variable(index),
            (Space::Local, None) => {
                let (size, align) = (ty.size, self.alignment(operation.id, &ty)?);
                self.local_bytes += size;
                if self.local_bytes > limits::LOCAL_BYTES {
                    refuse!("local memory is over the limit of {} MiB", limits::LOCAL_BYTES >> 20);
                }
                Storage::Local(size, align, self.local_initialiser(operation.rest, &name)?)
            }
            _ => refuse!("variable `{name}` is not in global, constant or local memory"),
        };
        let object = self.add_object(name, storage);
        self.objects.insert(symbol, object);
        Ok(self.address(object))
    }

    /// A local variable's initialiser can be undefined, null, or a composite of such parts.
    fn local_initialiser(&self, variable: Instruction, name: &str) -> Result<Initially> {
        let mut initially = Initially::Undefined;
        let mut pending = variable.from(1).to_vec();
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(id) = pending.pop() {
            let part = self.index().definition(id)?;
            match part.op {
                _ if !seen.insert(id) => {}
                spirv::Op::Undef => {}
                spirv::Op::ConstantNull | spirv::Op::ConstantFalse => initially = Initially::Zero,
                spirv::Op::Constant if part.from(2).iter().all(|&word| word == 0) => {
                    initially = Initially::Zero
                }
                spirv::Op::ConstantComposite => pending.extend(part.from(2)),
                _ => refuse!("local variable `{name}` can't have an initialiser other than zero"),
            }
        }
        Ok(initially)
    }

    fn program_variable(&mut self, symbol: Symbol, total: &mut u64) -> Result<Variable> {
        self.unit = symbol.unit;
        let operation = self.operation(self.index().definition(symbol.id)?)?;
        let (space, ty) = self.target(&operation.ty)?;
        let mut variable = Variable {
            name: source_name(self.linker, symbol),
            size: ty.size,
            align: self.alignment(symbol.id, &ty)?,
            is_constant: space == Space::Constant,
            bytes: Vec::new(),
            pointers: Vec::new(),
        };
        *total += variable.size.next_multiple_of(variable.align);
        if *total > limits::VARIABLE_BYTES {
            let limit = limits::VARIABLE_BYTES >> 20;
            refuse!("program-scope variables are over the limit of {limit} MiB in all");
        }
        if let Ok(initialiser) = operation.rest.get(1) {
            self.initialise(&mut variable, 0, &ty, initialiser)?;
        }
        Ok(variable)
    }

    /// Writes an initialiser into the variable's bytes, member by member, so that a large table
    /// never has to be one value.
    fn initialise(&mut self, variable: &mut Variable, at: u64, ty: &Type, id: Id) -> Result<()> {
        use spirv::Op::*;
        let definition = self.index().definition(id)?;
        self.charge(1)?;
        match definition.op {
            ConstantNull | Undef => {}
            ConstantComposite | SpecConstantComposite => {
                for (index, &constituent) in (0..).zip(definition.from(2)) {
                    let Some(member) = ty.member(index) else {
                        refuse!("constant %{id} doesn't fit its type");
                    };
                    self.initialise(variable, at + member.offset, &member.ty, constituent)?;
                }
            }
            _ => {
                let (value, fields) = (self.value(id)?, ty.fields()?);
                self.nums.require(value.parts.len() == fields.len());
                for (part, field) in value.parts.iter().zip(fields) {
                    let bits = part.expect(field.scalar).to_bits();
                    self.nums.check()?;
                    write_scalar(variable, at + field.offset, bits)?;
                }
                self.nums.check()?;
            }
        }
        Ok(())
    }
}

/// A variable's name in the source. clang calls a kernel's `local` and `constant` variables
/// `KERNEL.NAME`.
fn source_name(linker: &Linker, symbol: Symbol) -> Arc<str> {
    let name = linker.index(symbol.unit).name(symbol.id).unwrap_or_default();
    let is_word = |piece: &&str| piece.starts_with(|first: char| !first.is_ascii_digit());
    name.rsplit('.').find(is_word).unwrap_or_default().into()
}

fn write_scalar(variable: &mut Variable, at: u64, scalar: Num) -> Result<()> {
    match address_or_bits(&scalar.nums.builder().function, scalar.value) {
        Some((None, 0)) => {}
        Some((None, bits)) => {
            let (at, size) = (at as usize, scalar.ty.bytes() as usize);
            variable.bytes.resize(variable.bytes.len().max(at + size), 0);
            variable.bytes[at..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        Some((Some(target), offset)) => {
            variable.pointers.push(Pointer { at, variable: target, offset });
        }
        None => refuse!("it is neither a constant nor the address of a program-scope variable"),
    }
    Ok(())
}

/// Evaluates an initialiser's scalar: a constant, or a variable's address plus a constant.
fn address_or_bits(function: &Function, mut value: Value) -> Option<(Option<u32>, u64)> {
    let mut offset = 0u64;
    for _ in 0..limits::DEPTH * limits::TYPE_NESTING {
        let inst = &function[value];
        (value, offset) = match (inst.action, &inst.args[..]) {
            (Action::Const(bits), _) => return Some((None, bits)),
            (Action::Undef, _) => return Some((None, 0)),
            (Action::Address(object), _) => match function[object].storage {
                Storage::Variable(index) => return Some((Some(index), offset)),
                _ => return None,
            },
            (Action::Offset | Action::Op(Op::Add64), &[base, step]) => {
                (base, offset.wrapping_add(function.as_constant(step)?))
            }
            (Action::Op(Op::Sub64), &[base, step]) => {
                (base, offset.wrapping_sub(function.as_constant(step)?))
            }
            _ => return None,
        };
    }
    None
}

pub fn variables(linker: &Linker) -> Result<Vec<Variable>> {
    let nums = NumBuilder::default();
    let mut translator = Translator::new(linker, &nums, 0);
    let mut total = 0;
    let variables = linker.variables.iter().map(|&symbol| {
        let variable = translator.program_variable(symbol, &mut total);
        let name = linker.name(symbol);
        variable.map_err(|BuildError(reason)| BuildError(format!("variable `{name}`: {reason}")))
    });
    variables.collect()
}
