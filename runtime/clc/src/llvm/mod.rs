//! LLVM IR as plain data, and a parser for the text that clang prints.
//!
//! The names follow LLVM's Language Reference. An operator is given as the SPIR-V opcode with the
//! same meaning: `add` is `IAdd`, and `icmp slt` is `SLessThan`.

mod handle;
mod instruction;
mod lex;
mod metadata;
mod parse;
mod types;

pub use handle::{Handle, Image};
pub use instruction::{
    Access, Argument, Cast, FastMath, Instruction, MemoryOrder, Operation, Ordering, Update,
};
pub use metadata::{Entity, Item, Location, Metadata, NodeId};
pub use parse::{binary_named, parse};
pub use types::{Type, TypeId, Types};

use std::ops::Range;

/// How deep types and constants may nest. It bounds the stack that they take.
pub const MAX_NESTING: u32 = 128;

#[derive(Default)]
pub struct Module {
    pub types: Types,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    /// What each `@name` stands for, by [`SymbolId`].
    pub symbols: Vec<Symbol>,
    pub metadata: Metadata,
}

pub type SymbolId = usize;
/// Numbers the `%name`s of one function: its parameters, results and labels.
pub type LocalId = usize;

pub enum Symbol {
    /// An index into [`Module::variables`].
    Variable(usize),
    /// An index into [`Module::functions`].
    Function(usize),
    Alias(Operand),
    Undefined,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    /// Not visible to other units. This includes the body of a C99 `inline` function.
    Internal,
    /// Defined by every unit that uses it, as C++ templates and inline functions are.
    LinkOnce,
    /// Defined by one unit or more, and perhaps used by others.
    Weak,
}

pub struct Variable {
    pub name: String,
    pub linkage: Linkage,
    pub space: u32,
    pub is_constant: bool,
    /// A note for the compiler, such as an annotation, and no part of the program.
    pub is_metadata: bool,
    pub ty: TypeId,
    /// Absent from a declaration.
    pub initialiser: Option<Operand>,
    /// With `-g`, the node that describes it.
    pub description: Option<NodeId>,
    pub align: Option<u32>,
}

pub struct Function {
    pub name: String,
    pub linkage: Linkage,
    pub is_kernel: bool,
    pub is_variadic: bool,
    pub result: TypeId,
    pub parameters: Vec<Parameter>,
    pub attributes: FunctionAttributes,
    /// Such as `dbg` and `kernel_arg_type`.
    pub attachments: Vec<(String, NodeId)>,
    /// Empty in a declaration.
    pub blocks: Vec<Block>,
    pub instructions: Vec<Instruction>,
    pub local_count: usize,
    /// With `-g`, the address of each variable and the node that describes it.
    pub declarations: Vec<(LocalId, NodeId)>,
}

#[derive(Clone, Copy, Default)]
pub struct FunctionAttributes {
    pub always_inline: bool,
    pub no_inline: bool,
    /// It neither reads nor writes memory.
    pub is_const: bool,
}

pub struct Parameter {
    pub ty: TypeId,
    /// Its name and number, in a definition.
    pub local: Option<(String, LocalId)>,
    pub attributes: ParameterAttributes,
}

#[derive(Clone, Copy, Default)]
pub struct ParameterAttributes {
    /// `byval`: the callee gets its own copy of the value of this type that is pointed to.
    pub by_value: Option<TypeId>,
    /// `sret`: the callee stores its result, of this type, through the pointer.
    pub returned: Option<TypeId>,
    pub align: Option<u32>,
    pub no_alias: bool,
    pub sign_extends: bool,
    pub zero_extends: bool,
}

pub struct Block {
    pub label: LocalId,
    pub role: Role,
    /// A range of [`Function::instructions`]. The last is the terminator.
    pub instructions: Range<usize>,
}

/// What clang's name for a block says of its place in the source.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    LoopStart,
    /// It starts the loop if the condition is a constant, for which clang writes no block.
    WhileBody,
    LoopEnd,
    /// A label of the program's, or the function's common exit.
    Label,
    Other,
}

impl Role {
    fn of(name: &str) -> Role {
        match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "for.cond" | "while.cond" | "do.body" => Role::LoopStart,
            "while.body" => Role::WhileBody,
            "for.end" | "while.end" | "do.end" => Role::LoopEnd,
            name if name.contains('.') => Role::Other,
            _ => Role::Label,
        }
    }
}

pub struct Operand {
    pub ty: TypeId,
    pub value: Value,
}

pub enum Value {
    Local(LocalId),
    Symbol(SymbolId),
    /// An integer or the bits of a float. Bits above the type's width are zero.
    Bits {
        low: u64,
        high: u64,
    },
    /// `null` or `zeroinitializer`.
    Zero,
    /// `undef` or `poison`.
    Undefined,
    /// The members of a vector, an array or a struct.
    Aggregate(Box<[Operand]>),
    /// An array of `i8`, written as a string.
    Bytes(Box<[u8]>),
    /// A vector whose components are all the same.
    Splat(Box<Operand>),
    /// A constant expression.
    Expression(Box<Operation>),
}

impl Function {
    pub fn is_defined(&self) -> bool {
        !self.blocks.is_empty()
    }

    pub fn attachment(&self, kind: &str) -> Option<NodeId> {
        self.attachments.iter().find(|(name, _)| name == kind).map(|(_, node)| *node)
    }
}

impl Operand {
    /// The value of a scalar integer constant.
    pub fn as_integer(&self) -> Option<u64> {
        match self.value {
            Value::Bits { low, high: 0 } => Some(low),
            Value::Zero => Some(0),
            _ => None,
        }
    }

    /// Calls `visit` with each symbol that this constant mentions.
    pub fn for_each_symbol(&self, visit: &mut impl FnMut(SymbolId)) {
        match &self.value {
            Value::Symbol(symbol) => visit(*symbol),
            Value::Aggregate(members) => members.iter().for_each(|it| it.for_each_symbol(visit)),
            Value::Splat(component) => component.for_each_symbol(visit),
            Value::Expression(operation) => {
                operation.constant_operands().iter().for_each(|it| it.for_each_symbol(visit));
            }
            _ => {}
        }
    }
}

impl Module {
    /// The symbol whose address a constant is, seen through casts and aliases.
    pub fn symbol_at<'m>(&'m self, mut address: &'m Operand) -> Option<&'m Symbol> {
        for _ in 0..MAX_NESTING {
            address = match &address.value {
                Value::Symbol(id) => match &self.symbols[*id] {
                    Symbol::Alias(target) => target,
                    symbol => return Some(symbol),
                },
                Value::Expression(operation) => match &**operation {
                    Operation::Cast { value, .. } => value,
                    Operation::ElementPointer { base, indices, .. }
                        if indices.iter().all(|index| index.as_integer() == Some(0)) =>
                    {
                        base
                    }
                    _ => return None,
                },
                _ => return None,
            };
        }
        None
    }

    pub fn variable_at<'m>(&'m self, address: &'m Operand) -> Option<usize> {
        match self.symbol_at(address)? {
            Symbol::Variable(index) => Some(*index),
            _ => None,
        }
    }

    pub fn function_at<'m>(&'m self, address: &'m Operand) -> Option<usize> {
        match self.symbol_at(address)? {
            Symbol::Function(index) => Some(*index),
            _ => None,
        }
    }

    /// The rows of one of LLVM's own tables, such as `llvm.global_ctors`.
    pub fn table(&self, name: &str) -> impl Iterator<Item = &[Operand]> {
        fn members(operand: &Operand) -> &[Operand] {
            match &operand.value {
                Value::Aggregate(members) => members,
                _ => &[],
            }
        }
        let variable = self.variables.iter().find(|variable| variable.name == name);
        variable.and_then(|it| it.initialiser.as_ref()).into_iter().flat_map(members).map(members)
    }
}
