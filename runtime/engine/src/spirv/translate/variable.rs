//! Makes an object for each variable, and works out the initial bytes of program-scope ones.

use super::{Operation, Translator, one};
use crate::BuildError;
use crate::ir::{Action, Function, Object, Op, Space, Storage, Value};
use crate::spirv::link::{Program, Symbol};
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{Code, Num, Nums};
use crate::spirv::types::{POINTER, Type};
use crate::spirv::{Id, Pointer, Result, Variable, limits};
use spirv::Decoration;
use std::sync::Arc;

/// All inlined copies of a function share its larger variables: without recursion, no two copies
/// are live at once. Smaller ones stay apart, so that each can become registers on its own merits.
const SHARED_BYTES: u64 = 256;

impl<'c> Translator<'c> {
    fn alignment(&mut self, id: Id, ty: &Type) -> Result<u64> {
        let decorations = &self.index().decorations;
        let asked = match decorations.literal(id, Decoration::AlignmentId) {
            Some(constant) => self.integer(constant)?,
            None => decorations.literal(id, Decoration::Alignment).unwrap_or(1).into(),
        };
        // clang's back end writes 128 sign-extended from a byte.
        let asked = asked & asked.wrapping_neg();
        if asked > limits::ALIGNMENT {
            refuse!("an alignment of {asked} is over the limit of {}", limits::ALIGNMENT);
        }
        Ok(asked.max(ty.align))
    }

    pub(super) fn add_object(&self, name: Arc<str>, storage: Storage) -> Object {
        self.code.builder().function.add_object(name, storage)
    }

    pub(super) fn address(&self, object: Object) -> Num<'c> {
        self.code.emit(Action::Address(object), &[], POINTER)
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
                let object = self.add_object(name, Storage::Private { size, align });
                if size > SHARED_BYTES {
                    self.objects.insert(self.symbol(id), object);
                }
                object
            }
        };
        self.code.effect(Action::Forget(object), &[]);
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
            let storage = self.code.builder().function[object].storage;
            if matches!(storage, Storage::Private { size, .. } if bytes == 0 || size == u64::from(bytes))
            {
                self.code.effect(Action::Forget(object), &[]);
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
        let symbol = self.program.resolve(self.symbol(operation.id))?;
        if let Some(&object) = self.objects.get(&symbol) {
            return Ok(self.address(object));
        }
        let name = source_name(self.program, symbol);
        let storage = match (space, self.program.variable_indices.get(&symbol)) {
            (Space::Global | Space::Constant, Some(&index)) => Storage::Variable(index),
            (Space::Local, None) => {
                let (size, align) = (ty.size, self.alignment(operation.id, &ty)?);
                self.local_bytes += size;
                if self.local_bytes > limits::LOCAL_BYTES {
                    refuse!("local memory is over the limit of {} MiB", limits::LOCAL_BYTES >> 20);
                }
                self.refuse_initialiser(operation.rest, &name)?;
                Storage::Local { size, align }
            }
            _ => refuse!("variable `{name}` is not in global, constant or local memory"),
        };
        let object = self.add_object(name, storage);
        self.objects.insert(symbol, object);
        Ok(self.address(object))
    }

    /// llvm-spirv gives a local struct a composite of undefined members, which sets nothing.
    fn refuse_initialiser(&self, variable: Instruction, name: &str) -> Result<()> {
        let mut pending = variable.from(1).to_vec();
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(id) = pending.pop() {
            let part = self.index().definition(id)?;
            match part.op {
                _ if !seen.insert(id) => {}
                spirv::Op::Undef => {}
                spirv::Op::ConstantComposite => pending.extend(part.from(2)),
                _ => refuse!("local variable `{name}` can't have an initialiser"),
            }
        }
        Ok(())
    }

    fn program_variable(&mut self, symbol: Symbol, total: &mut u64) -> Result<Variable> {
        self.unit = symbol.unit;
        let operation = self.operation(self.index().definition(symbol.id)?)?;
        let (space, ty) = self.target(&operation.ty)?;
        let mut variable = Variable {
            name: source_name(self.program, symbol),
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

    /// Follows the type, so that a large table never has to be one value.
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
                self.code.require(value.parts.len() == fields.len());
                for (part, field) in value.parts.iter().zip(fields) {
                    let bits = part.expect(field.scalar).to_bits();
                    self.code.check()?;
                    write_scalar(variable, at + field.offset, bits)?;
                }
                self.code.check()?;
            }
        }
        Ok(())
    }
}

/// clang names a kernel's `local` and `constant` variables `KERNEL.NAME`.
fn source_name(program: &Program, symbol: Symbol) -> Arc<str> {
    let name = program.index(symbol.unit).name(symbol.id).unwrap_or_default();
    let is_word = |piece: &&str| piece.starts_with(|first: char| !first.is_ascii_digit());
    name.rsplit('.').find(is_word).unwrap_or_default().into()
}

fn write_scalar(variable: &mut Variable, at: u64, scalar: Num) -> Result<()> {
    match address_or_bits(&scalar.code.builder().function, scalar.value) {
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

/// Reads a value as a constant, added to the address of a variable if one is given.
fn address_or_bits(function: &Function, mut value: Value) -> Option<(Option<u32>, u64)> {
    let mut offset = 0u64;
    for _ in 0..limits::DEPTH * limits::TYPE_NESTING {
        let inst = &function[value];
        let step = || function.as_constant(inst.args[1]);
        offset = match inst.action {
            Action::Const(bits) => return Some((None, bits)),
            Action::Undef => return Some((None, 0)),
            Action::Address(object) => match function[object].storage {
                Storage::Variable(index) => return Some((Some(index), offset)),
                _ => return None,
            },
            Action::Offset | Action::Op(Op::Add64) => offset.wrapping_add(step()?),
            Action::Op(Op::Sub64) => offset.wrapping_sub(step()?),
            _ => return None,
        };
        value = inst.args[0];
    }
    None
}

pub fn variables(program: &Program) -> Result<Vec<Variable>> {
    let code = Code::default();
    let mut translator = Translator::new(program, &code, 0);
    let mut total = 0;
    let variables = program.variables.iter().map(|&symbol| {
        let variable = translator.program_variable(symbol, &mut total);
        let name = program.name(symbol);
        variable.map_err(|BuildError(reason)| BuildError(format!("variable `{name}`: {reason}")))
    });
    variables.collect()
}
