//! Translates LLVM IR to SPIR-V. This file holds the state and the order of the work.
//!
//! A SPIR-V pointer has a pointee type, and from clang 17 an LLVM pointer has none. So each value
//! keeps whatever SPIR-V type it was made with, and [`Translator::coerce`] casts it where it is
//! used. Pointers of unknown type, and pointers inside structs and arrays, point to bytes.

mod aggregates;
mod atomics;
mod builtins;
mod calls;
mod casts;
mod control;
mod copies;
mod debug_info;
mod debug_types;
mod functions;
mod instructions;
mod integers;
mod intrinsics;
mod kernels;
mod layout;
mod memory;
mod operands;
mod refusal;
mod types;
mod variables;
mod vectors;
mod wide;

use crate::llvm::{self, Item, Module, TypeId};
use crate::writer::{Id, Ty, Value, Writer};
use refusal::{Result, fault};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::BuiltIn;
use std::rc::Rc;

/// Who will run the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Consumer {
    /// Our own runtime, so the module may use extensions of SPIR-V.
    Cacl,
    /// The module uses an extension only where it must. For example, each unit keeps its own copy
    /// of a C++ template.
    AnyDriver,
}

pub struct Translated {
    pub words: Vec<u32>,
    /// A function of the program's has the name of a built-in. See [`crate::clang::BuiltIns`].
    pub hides_built_ins: bool,
}

/// The SPIR-V module for the text of an LLVM module.
pub fn translate(text: &str, consumer: Consumer, extensions: &[&str]) -> Result<Translated> {
    let module = llvm::parse(text).or_else(fault)?;
    let mut translator = Translator {
        module: &module,
        out: Writer::new(),
        consumer,
        keeps_assumptions: consumer == Consumer::Cacl
            && extensions.contains(&"cl_khr_expect_assume"),
        unit_hash: xxhash_rust::xxh3::xxh3_64(text.as_bytes()),
        depth: 0,
        layouts: FxHashMap::default(),
        types: FxHashMap::default(),
        padded_structs: FxHashMap::default(),
        variables: vec![variables::State::Waiting; module.variables.len()],
        built_in_variables: FxHashMap::default(),
        fill_patterns: FxHashMap::default(),
        signatures: vec![None; module.functions.len()],
        built_ins: FxHashMap::default(),
        forbids_contraction: false,
        debug_info: debug_info::Collector::new(&module.metadata),
        frame: Frame::default(),
    };
    translator.define_variables()?;
    translator.define_functions()?;
    translator.define_entry_points()?;
    translator.declare_imports()?;
    translator.write_debug_info();
    Ok(Translated {
        words: translator.out.finish(language_version(&module)).or_else(fault)?,
        hides_built_ins: builtins::shares_a_name_with_one(&module),
    })
}

struct Translator<'m> {
    module: &'m Module,
    out: Writer,
    consumer: Consumer,
    /// `__builtin_assume` becomes an instruction, so that the runtime can check it.
    keeps_assumptions: bool,
    /// Tells this unit from any other that it may be linked with.
    unit_hash: u64,
    /// How far the translator has recursed into types and constants.
    depth: u32,

    layouts: FxHashMap<TypeId, layout::Layout>,
    types: FxHashMap<TypeId, Ty>,
    padded_structs: FxHashMap<TypeId, Rc<types::PaddedStruct>>,

    /// By index into `module.variables`.
    variables: Vec<variables::State>,
    built_in_variables: FxHashMap<BuiltIn, Value>,
    /// The constants that `memset` copies from.
    fill_patterns: FxHashMap<copies::Fill, Value>,

    /// By index into `module.functions`, for those that are defined or called so far.
    signatures: Vec<Option<Rc<functions::Signature>>>,
    /// Which built-in each declared function is, if any, by the same index.
    built_ins: FxHashMap<usize, Option<Rc<builtins::Overload>>>,
    /// The source has a product and a sum that clang was told not to fuse.
    forbids_contraction: bool,
    debug_info: Option<debug_info::Collector<'m>>,

    frame: Frame,
}

/// The state of the function being translated.
#[derive(Default)]
struct Frame {
    /// By `LocalId`.
    values: Vec<Option<Value>>,
    labels: FxHashMap<llvm::LocalId, Id>,
    is_in_dead_code: bool,
    /// The results of multiplications that may not be fused with an addition.
    strict_products: FxHashSet<Id>,
    /// Generic pointers that are known to point to private memory.
    private_pointers: FxHashSet<Id>,
}

impl Translator<'_> {
    /// Bounds the translator's recursion.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == llvm::MAX_NESTING {
            return fault(format!("a type or a constant nests deeper than {} levels", self.depth));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }
}

fn language_version(module: &Module) -> [u32; 2] {
    let numbers = match module.metadata.named("opencl.ocl.version") {
        [Item::Node(node), ..] => module.metadata.integers(*node).collect(),
        _ => Vec::new(),
    };
    numbers.try_into().unwrap_or([1, 2])
}
