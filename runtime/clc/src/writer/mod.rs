//! Writes a SPIR-V module. Things may be added in any order: each goes to its section, and brings
//! the capabilities that it needs.

mod code;
mod constants;
mod function;
mod requirements;
mod types;

pub use code::{Access, ids};
pub use function::Line;
pub use types::{Ty, Type};

use constants::Kind;
use function::Body;
use rustc_hash::FxHashMap;
use spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, LinkageType,
    MemoryModel, Op, SourceLanguage, StorageClass,
};
use std::collections::BTreeSet;

pub type Id = u32;

/// An instruction's length has 16 bits.
const MAX_INSTRUCTION_WORDS: usize = 0xffff;
/// The id of the `OpenCL.std` instruction set.
const LIBRARY: Id = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub id: Id,
    pub ty: Ty,
}

impl Value {
    /// The result of something that has none.
    pub const NONE: Value = Value { id: 0, ty: Ty(0) };
}

/// A run of instructions.
#[derive(Default)]
struct Section {
    words: Vec<u32>,
    /// An instruction that was left out because it has too many words.
    too_long: Option<Op>,
}

impl Section {
    /// Adds an instruction, whose operands may come in several pieces.
    fn add(&mut self, op: Op, operands: &[&[u32]]) {
        let length = 1 + operands.iter().map(|piece| piece.len()).sum::<usize>();
        if length > MAX_INSTRUCTION_WORDS {
            self.too_long = Some(op);
        }
        self.words.push((length as u32) << 16 | op as u32);
        operands.iter().for_each(|piece| self.words.extend_from_slice(piece));
    }

    fn append(&mut self, other: Section) {
        self.words.extend(other.words);
        self.too_long = self.too_long.or(other.too_long);
    }
}

#[derive(Default)]
pub struct Writer {
    /// What is known of each id so far. Id 0 is not used.
    kinds: Vec<Kind>,
    minor_version: u32,
    capabilities: BTreeSet<Capability>,
    extensions: BTreeSet<&'static str>,
    entry_points: Vec<(Id, String)>,
    /// The built-in variables, which every entry point lists.
    inputs: Vec<Id>,

    execution_modes: Section,
    strings: Section,
    names: Section,
    decorations: Section,
    /// Types, constants and variables.
    globals: Section,
    declarations: Section,
    definitions: Section,

    types: FxHashMap<Type, Ty>,
    string_ids: FxHashMap<String, Id>,
    scalars: FxHashMap<(Ty, u64), Id>,
    /// Other instructions among the globals that need be there only once, by their words.
    unique: FxHashMap<Vec<u32>, Id>,
    /// The function being written.
    body: Option<Body>,
}

impl Writer {
    pub fn new() -> Writer {
        Writer {
            kinds: vec![Kind::Other; LIBRARY as usize + 1],
            capabilities: [Capability::Addresses, Capability::Kernel].into(),
            ..Writer::default()
        }
    }

    pub fn new_id(&mut self) -> Id {
        self.kinds.push(Kind::Other);
        self.kinds.len() as Id - 1
    }

    pub fn require(&mut self, capability: Capability) {
        self.capabilities.insert(capability);
    }

    pub fn require_extension(&mut self, name: &'static str) {
        self.extensions.insert(name);
    }

    /// The module is SPIR-V 1.0 unless something in it asks for more.
    pub fn require_minor_version(&mut self, minor: u32) {
        self.minor_version = self.minor_version.max(minor);
    }

    pub fn string(&mut self, text: &str) -> Id {
        if let Some(&id) = self.string_ids.get(text) {
            return id;
        }
        let id = self.new_id();
        self.strings.add(Op::String, &[&[id], &literal(text)]);
        self.string_ids.insert(text.into(), id);
        id
    }

    pub fn name(&mut self, id: Id, name: &str) {
        if !name.is_empty() {
            self.names.add(Op::Name, &[&[id], &literal(name)]);
        }
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.decorations.add(Op::Decorate, &[&[id, decoration as u32], operands]);
    }

    pub fn link(&mut self, id: Id, name: &str, linkage: LinkageType) {
        self.require(Capability::Linkage);
        if linkage == LinkageType::LinkOnceODR {
            self.require_extension("SPV_KHR_linkonce_odr");
        }
        let operands = [literal(name), vec![linkage as u32]].concat();
        self.decorate(id, Decoration::LinkageAttributes, &operands);
    }

    pub fn entry_point(&mut self, function: Id, name: &str) {
        self.entry_points.push((function, name.into()));
    }

    pub fn execution_mode(&mut self, entry_point: Id, mode: ExecutionMode, operands: &[u32]) {
        self.execution_modes.add(Op::ExecutionMode, &[&[entry_point, mode as u32], operands]);
    }

    /// A variable outside functions. The result is its address.
    pub fn variable(&mut self, class: StorageClass, ty: Ty, initialiser: Option<Value>) -> Value {
        let (ty, id) = (self.pointer(class, ty), self.new_id());
        let initialiser = initialiser.map(|value| value.id);
        self.globals.add(Op::Variable, &[&[ty.0, id, class as u32], initialiser.as_slice()]);
        if class == StorageClass::Input {
            self.inputs.push(id);
        }
        Value { id, ty }
    }

    /// The module's words. `language_version` is that of OpenCL C, as major and minor.
    pub fn finish(mut self, language_version: [u32; 2]) -> Result<Vec<u32>, String> {
        if self.entry_points.is_empty() {
            self.require(Capability::Linkage);
        }
        let (version, generator, bound, schema) =
            (1 << 16 | self.minor_version << 8, 0, self.kinds.len() as u32, 0);
        let mut module = Section {
            words: vec![spirv::MAGIC_NUMBER, version, generator, bound, schema],
            too_long: None,
        };
        for capability in self.capabilities {
            module.add(Op::Capability, &[&[capability as u32]]);
        }
        for extension in self.extensions {
            module.add(Op::Extension, &[&literal(extension)]);
        }
        module.add(Op::ExtInstImport, &[&[LIBRARY], &literal("OpenCL.std")]);
        let models = [AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32];
        module.add(Op::MemoryModel, &[&models]);
        for (function, name) in &self.entry_points {
            let start = [ExecutionModel::Kernel as u32, *function];
            module.add(Op::EntryPoint, &[&start, &literal(name), &self.inputs]);
        }
        module.append(self.execution_modes);
        module.append(self.strings);
        let [major, minor] = language_version;
        module
            .add(Op::Source, &[&[SourceLanguage::OpenCL_C as u32, major * 100_000 + minor * 1000]]);
        for section in
            [self.names, self.decorations, self.globals, self.declarations, self.definitions]
        {
            module.append(section);
        }
        match module.too_long {
            Some(op) => Err(format!("an Op{op:?} is over SPIR-V's limit of 65,535 words")),
            None => Ok(module.words),
        }
    }
}

/// A string operand: its bytes and a NUL, padded to whole words.
fn literal(text: &str) -> Vec<u32> {
    let padded = [text.as_bytes(), &[0; 4]].concat();
    padded.as_chunks().0.iter().map(|&chunk| u32::from_le_bytes(chunk)).collect()
}
