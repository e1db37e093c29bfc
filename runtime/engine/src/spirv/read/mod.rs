//! Indexes a module: what defines each id, how it is named and decorated, and its functions.

mod binary;
mod debug_info;
mod decorations;
mod function;
mod loop_exits;

pub use binary::{Instruction, Position};
pub use function::{Block, Function, Line, Step};

use super::{Id, Result};
use crate::BuildError;
use binary::{Words, opcode_name};
use cacl_protocol::extensions::Extension;
use decorations::Decorations;
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Decoration, ExecutionModel, MemoryModel, Op};
use std::{collections::BTreeSet, sync::Arc};

/// A SPIR-V module, with values for its specialisation constants.
#[derive(Clone)]
pub struct Module {
    pub(super) index: Arc<Index>,
    pub(super) specialised: FxHashMap<u32, u64>,
}

impl Module {
    /// Reads either byte order. What is well-formed but unsupported is refused when it is built.
    pub fn parse(bytes: &[u8]) -> Result<Module> {
        Ok(Module {
            index: Arc::new(Index::new(Words::new(bytes)?)?),
            specialised: FxHashMap::default(),
        })
    }

    pub fn spec_constant_size(&self, id: u32) -> Option<usize> {
        self.index.spec_constant_sizes.get(&id).copied()
    }

    pub fn specialise(&mut self, id: u32, value: &[u8]) {
        let bits = value.iter().rev();
        let bits = bits.fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        self.specialised.insert(id, bits);
    }

    /// The OpenCL extensions that the module's capabilities need.
    pub fn extensions(&self) -> Vec<&'static str> {
        self.index.extensions.iter().copied().collect()
    }
}

pub struct EntryPoint {
    pub name: String,
    pub function: Id,
}

#[derive(Default)]
pub struct Index {
    pub words: Words,
    /// Of everything outside functions.
    definitions: FxHashMap<Id, Position>,
    names: FxHashMap<Id, Arc<str>>,
    /// The texts of `OpString` and `OpExtInstImport`.
    strings: FxHashMap<Id, Arc<str>>,
    /// The source's names for types, from strings of the form `KEY.KERNEL.LIST`.
    pub argument_info: FxHashMap<String, String>,
    pub decorations: Decorations,
    pub variables: Vec<Id>,
    pub functions: Vec<Function>,
    function_indices: FxHashMap<Id, usize>,
    pub entry_points: Vec<EntryPoint>,
    pub execution_modes: FxHashMap<Id, Vec<Position>>,
    spec_constant_sizes: FxHashMap<u32, usize>,
    extensions: BTreeSet<&'static str>,
    has_memory_model: bool,
    /// Such as 102000 for OpenCL C 1.2.
    pub language_version: Option<u32>,
    /// The first thing seen that this device can't run.
    pub unsupported: Option<BuildError>,
}

impl Index {
    fn new(words: Words) -> Result<Index> {
        let mut index = Index::default();
        let mut instructions = words.instructions();
        let mut line = None;
        while let Some(instruction) = instructions.next() {
            match instruction.op {
                Op::Line => line = Some(instruction.position),
                Op::NoLine => line = None,
                Op::Function => {
                    let function = Function::read(
                        instruction,
                        line.take(),
                        &mut instructions,
                        &words,
                        &index,
                    )?;
                    index.define(function.id, instruction)?;
                    let at = index.functions.len();
                    index.function_indices.insert(function.id, at);
                    index.functions.push(function);
                }
                _ => index.add(instruction, &words).map_err(|error| instruction.blame(error))?,
            }
        }
        if !index.has_memory_model {
            refuse!("the SPIR-V module has no OpMemoryModel: it may be truncated");
        }
        for entry in &index.entry_points {
            if index.function(entry.function).is_err() {
                let name = &entry.name;
                refuse!("kernel `{name}` has no function: the SPIR-V module may be truncated");
            }
        }
        if let Some(opcode) = words.unknown_opcode {
            index.lacks(opcode_name(opcode));
        }
        drop(instructions);
        index.words = words;
        Ok(index)
    }

    fn add(&mut self, instruction: Instruction, words: &Words) -> Result<()> {
        use Op::*;
        let first = instruction.get(0);
        match instruction.op {
            Nop
            | Extension
            | SourceContinued
            | SourceExtension
            | MemberName
            | ModuleProcessed
            | TypeForwardPointer
            | DecorationGroup
            | MemberDecorate
            | GroupMemberDecorate
            | DecorateString
            | MemberDecorateString
            | ExtInst
            | ExtInstWithForwardRefsKHR => {}
            Source => self.language_version = instruction.get(1).ok(),
            Capability => self.extensions.extend(extension_for(first?)),
            MemoryModel => self.memory_model(first?, instruction.get(1)?),
            EntryPoint => self.entry_point(instruction)?,
            ExecutionMode | ExecutionModeId => {
                let modes = self.execution_modes.entry(first?).or_default();
                modes.push(instruction.position);
            }
            Name => {
                self.names.insert(first?, instruction.text(1)?.0.into());
            }
            String | ExtInstImport => self.add_string(first?, instruction.text(1)?.0),
            Decorate | DecorateId => self.decorations.add(instruction)?,
            GroupDecorate => self.decorations.apply_group(first?, instruction.from(1)),
            Undef
            | ConstantTrue
            | ConstantFalse
            | Constant
            | ConstantComposite
            | ConstantSampler
            | ConstantNull
            | SpecConstantComposite
            | SpecConstantOp => {
                self.define(instruction.get(1)?, instruction)?;
            }
            SpecConstant | SpecConstantTrue | SpecConstantFalse => {
                self.spec_constant(instruction, words)?;
            }
            Variable => {
                self.define(instruction.get(1)?, instruction)?;
                self.variables.push(instruction.get(1)?);
            }
            op if is_type(op) => self.define(first?, instruction)?,
            op => self.lacks(format!("Op{op:?} outside a function")),
        }
        Ok(())
    }

    fn lacks(&mut self, what: String) {
        let error = BuildError(format!("{what} is not supported"));
        self.unsupported.get_or_insert(error);
    }

    fn define(&mut self, id: Id, instruction: Instruction) -> Result<()> {
        if self.definitions.insert(id, instruction.position).is_some() {
            refuse!("%{id} is defined twice");
        }
        Ok(())
    }

    fn memory_model(&mut self, addressing: u32, memory: u32) {
        self.has_memory_model = true;
        let addressing = AddressingModel::from_u32(addressing);
        if addressing != Some(AddressingModel::Physical64) {
            let name = describe(addressing);
            self.lacks(format!("the device is Physical64 (spir64), so addressing model {name}"));
        }
        let memory = MemoryModel::from_u32(memory);
        if memory != Some(MemoryModel::OpenCL) {
            self.lacks(format!("memory model {}", describe(memory)));
        }
    }

    fn entry_point(&mut self, instruction: Instruction) -> Result<()> {
        let model = ExecutionModel::from_u32(instruction.get(0)?);
        if model != Some(ExecutionModel::Kernel) {
            self.lacks(format!("execution model {}", describe(model)));
        }
        self.entry_points
            .push(EntryPoint { name: instruction.text(2)?.0, function: instruction.get(1)? });
        Ok(())
    }

    fn add_string(&mut self, id: Id, text: String) {
        if (text.starts_with("kernel_arg_") || text.starts_with("vec_type_hint."))
            && let Some((dot, _)) = text.match_indices('.').nth(1)
        {
            let (key, list) = (&text[..dot], &text[dot + 1..]);
            self.argument_info.insert(key.into(), list.into());
        }
        self.strings.insert(id, text.into());
    }

    fn spec_constant(&mut self, instruction: Instruction, words: &Words) -> Result<()> {
        let id = instruction.get(1)?;
        self.define(id, instruction)?;
        let Some(spec_id) = self.decorations.literal(id, Decoration::SpecId) else {
            return Ok(());
        };
        let bits = match instruction.op {
            Op::SpecConstant => words.at(self.position(instruction.get(0)?)?).get(1)?,
            _ => 8,
        };
        let size = bits.div_ceil(8) as usize;
        self.spec_constant_sizes.insert(spec_id, size);
        Ok(())
    }

    fn position(&self, id: Id) -> Result<Position> {
        match self.definitions.get(&id) {
            Some(&position) => Ok(position),
            None => refuse!("%{id} is used where it is not defined"),
        }
    }

    pub fn definition(&self, id: Id) -> Result<Instruction<'_>> {
        Ok(self.words.at(self.position(id)?))
    }

    pub fn is_type(&self, id: Id) -> bool {
        let position = self.definitions.get(&id);
        position.is_some_and(|&position| is_type(self.words.at(position).op))
    }

    pub fn function(&self, id: Id) -> Result<&Function> {
        match self.function_indices.get(&id) {
            Some(&index) => Ok(&self.functions[index]),
            None => refuse!("%{id} is not a function of the module"),
        }
    }

    /// The name in the source, if the module kept it.
    pub fn name(&self, id: Id) -> Option<Arc<str>> {
        let linked = || Some(self.decorations.linkage(id)?.0.clone());
        self.names.get(&id).cloned().or_else(linked)
    }

    /// The struct, class or union with this name in the source.
    pub fn record_named(&self, name: &str) -> Option<Id> {
        let is_it = |known: &str| known.split_once('.').is_some_and(|(_, rest)| rest == name);
        let named = self.names.iter().filter(|(id, known)| is_it(known) && self.is_type(**id));
        named.map(|(id, _)| *id).min()
    }

    pub fn string(&self, id: Id) -> Option<&Arc<str>> {
        self.strings.get(&id)
    }
}

fn extension_for(capability: u32) -> Option<&'static str> {
    Some(Extension::for_capability(spirv::Capability::from_u32(capability)?)?.name)
}

fn is_type(op: Op) -> bool {
    (Op::TypeVoid..=Op::TypePipe).contains(&op)
}

/// The name of an enumerant that may be unknown.
pub fn describe(value: Option<impl std::fmt::Debug>) -> String {
    value.map_or("(unknown)".into(), |value| format!("{value:?}"))
}
