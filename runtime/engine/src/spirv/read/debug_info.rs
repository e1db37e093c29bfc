//! Reads a module's debug information: cacl's own, or else the `OpenCL.DebugInfo.100` that
//! `llvm-spirv` writes. What is damaged or unknown in that is left out.

use super::{Index, Instruction};
use crate::spirv::Id;
use cacl_protocol::debug::{DebugInfo, Function, Member, Number, Scope, Type, TypeId, Variable};
use rustc_hash::FxHashMap;
use spirv::{Op, OpenclDebuginfo100Op as Kind, StorageClass};

const INSTRUCTION_SET: &str = "OpenCL.DebugInfo.100";
const FORWARD_DECLARATION: u32 = 0x10;
const STATIC_MEMBER: u32 = 0x200;
const REFERENCE: u32 = 0x800 | 0x1000;

/// An instruction of the set, with the operands that follow its number.
type Entity<'m> = (Kind, &'m [u32]);

struct Reader<'m> {
    index: &'m Index,
    entities: FxHashMap<Id, Entity<'m>>,
    info: DebugInfo,
    /// The number of each scope, and the index of its function.
    scopes: FxHashMap<Id, (u32, usize)>,
    /// A type gets its number when it is first mentioned, and is described later.
    types: FxHashMap<Id, TypeId>,
    undescribed: Vec<Id>,
}

impl Index {
    /// It has no functions if the module was built without `-g`.
    pub fn debug_info(&self) -> DebugInfo {
        let mut strings = Vec::from_iter(&self.strings);
        strings.sort_unstable();
        let own = DebugInfo::from_strings(strings.into_iter().map(|(_, text)| &**text));
        own.unwrap_or_else(|| Reader::new(self).read())
    }

    fn debug_entity<'m>(&self, instruction: Instruction<'m>) -> Option<(Id, Entity<'m>)> {
        let (Op::ExtInst, &[_, id, set, number, ref operands @ ..]) =
            (instruction.op, instruction.operands)
        else {
            return None;
        };
        let kind = Kind::from_u32(number)
            .filter(|_| self.string(set).is_some_and(|it| **it == *INSTRUCTION_SET));
        Some((id, (kind?, operands)))
    }
}

impl<'m> Reader<'m> {
    fn new(index: &'m Index) -> Self {
        Reader {
            index,
            entities: index.words.instructions().filter_map(|it| index.debug_entity(it)).collect(),
            info: DebugInfo { scopes: vec![Scope::default()], ..DebugInfo::default() },
            scopes: FxHashMap::default(),
            types: FxHashMap::default(),
            undescribed: Vec::new(),
        }
    }

    fn read(mut self) -> DebugInfo {
        let (index, mut place, mut scope) = (self.index, None, None);
        for instruction in index.words.instructions() {
            match (index.debug_entity(instruction), instruction.op, instruction.operands) {
                // One with a second operand is that of an inlined copy, whose variables may be gone.
                (Some((_, (Kind::DebugScope, &[own]))), ..) => scope = self.scope(own),
                (Some((_, (Kind::DebugScope | Kind::DebugNoScope, _))), ..) | (_, Op::Label, _) => {
                    scope = None
                }
                (Some((_, (Kind::DebugDeclare, &[variable, address, ..]))), ..)
                    if scope.is_some() =>
                {
                    if let Some(&(Kind::DebugLocalVariable, operands)) =
                        self.entities.get(&variable)
                    {
                        self.add_variable(operands, address, operands.len() > 7);
                    }
                }
                (Some((_, (Kind::DebugGlobalVariable, operands))), ..) => {
                    let is_variable =
                        |id: &&Id| index.definition(**id).is_ok_and(|it| it.op == Op::Variable);
                    operands
                        .get(7)
                        .filter(is_variable)
                        .inspect(|&&id| self.add_variable(operands, id, false));
                }
                (Some(_), ..) => {}
                (_, Op::Line, &[_, line, column]) => place = Some((line, column)),
                _ => {
                    if let Some((place, (scope, function))) = place.zip(scope) {
                        self.info.functions[function].places.push((place, scope));
                    }
                }
            }
        }
        for function in &mut self.info.functions {
            function.places.sort_unstable();
            function.places.dedup_by_key(|it| it.0);
        }
        self.info
            .scopes
            .iter_mut()
            .for_each(|it| it.variables.sort_by_key(|it| (!it.is_argument, it.line)));
        while let Some(id) = self.undescribed.pop() {
            if let Some(ty) = self.describe(id) {
                self.info.types[self.types[&id] as usize] = ty;
            }
        }
        self.info
    }

    fn text(&self, id: Id) -> String {
        self.index.string(id).map_or(String::new(), |it| it.to_string())
    }

    fn constant(&self, id: Id) -> Option<u64> {
        let constant = self.index.definition(id).ok().filter(|it| it.op == Op::Constant)?;
        Some(constant.from(2).iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word)))
    }

    /// `None` outside any function.
    fn scope(&mut self, mut id: Id) -> Option<(u32, usize)> {
        let mut blocks = Vec::new();
        let mut found = loop {
            match (self.scopes.get(&id), self.entities.get(&id)?) {
                (Some(&known), _) => break known,
                (_, &(Kind::DebugFunction, &[name, _, _, line, _, _, _, _, _, function, ..])) => {
                    let (name, places, variables) = (self.text(name), Vec::new(), Vec::new());
                    self.info.functions.push(Function {
                        id: function,
                        name,
                        line,
                        variables,
                        places,
                    });
                    break self.add_scope(id, (0, self.info.functions.len() - 1));
                }
                (
                    _,
                    &(Kind::DebugLexicalBlock, &[_, _, _, parent, ..])
                    | &(Kind::DebugLexicalBlockDiscriminator, &[_, _, parent]),
                ) if blocks.len() < self.entities.len() => {
                    blocks.push(std::mem::replace(&mut id, parent));
                }
                _ => return None,
            }
        };
        for block in blocks.into_iter().rev() {
            found = self.add_scope(block, found);
        }
        Some(found)
    }

    fn add_scope(&mut self, id: Id, (parent, function): (u32, usize)) -> (u32, usize) {
        self.info.scopes.push(Scope { parent, variables: Vec::new() });
        *self.scopes.entry(id).or_insert((self.info.scopes.len() as u32 - 1, function))
    }

    /// Local and global variables begin with the same operands.
    fn add_variable(&mut self, operands: &[u32], id: Id, is_argument: bool) {
        let &[name, ty, _, line, _, parent, ..] = operands else { return };
        let variable = Variable { name: self.text(name), id, ty: self.ty(ty), line, is_argument };
        if !variable.name.is_empty() {
            let scope = self.scope(parent);
            scope.inspect(|it| self.info.functions[it.1].variables.push(id));
            self.info.scopes[scope.map_or(0, |it| it.0 as usize)].variables.push(variable);
        }
    }

    fn add_type(&mut self, ty: Type) -> TypeId {
        self.info.types.push(ty);
        self.info.types.len() as TypeId - 1
    }

    fn ty(&mut self, id: Id) -> TypeId {
        if !self.types.contains_key(&id) {
            let number = self.add_type(Type::Opaque("void".into()));
            self.types.insert(id, number);
            self.undescribed.push(id);
        }
        self.types[&id]
    }

    fn describe(&mut self, id: Id) -> Option<Type> {
        Some(match *self.entities.get(&id)? {
            (Kind::DebugTypeBasic, &[name, bits, encoding, ..]) => {
                let bytes = (self.constant(bits)? / 8) as u8;
                let number = match encoding {
                    2 => Number::Bool,
                    3 => Number::Float(bytes),
                    4 | 5 => Number::Signed(bytes),
                    _ => Number::Unsigned(bytes),
                };
                number.name().map_or(Type::Opaque(self.text(name)), |_| Type::Number(number))
            }
            (Kind::DebugTypePointer, &[base, _, flags]) if flags & REFERENCE != 0 => {
                Type::Reference(self.ty(base))
            }
            (Kind::DebugTypePointer, &[base, class, _]) => {
                let space = match StorageClass::from_u32(class) {
                    Some(StorageClass::CrossWorkgroup) => "global",
                    Some(StorageClass::UniformConstant) => "constant",
                    Some(StorageClass::Workgroup) => "local",
                    _ => "",
                };
                let handle = match self.entities.get(&base) {
                    Some(&(Kind::DebugTypeComposite, &[name, ..])) => {
                        Type::handle(&self.text(name))
                    }
                    _ => None,
                };
                handle
                    .unwrap_or_else(|| Type::Pointer { target: self.ty(base), space: space.into() })
            }
            (Kind::DebugTypeQualifier, &[base, qualifier]) => {
                let word = ["const", "volatile", "restrict", "atomic"].get(qualifier as usize)?;
                Type::Qualified((*word).into(), self.ty(base))
            }
            (Kind::DebugTypeArray, &[base, ref lengths @ ..]) => {
                // `llvm-spirv` adds each dimension's lower bound.
                let lengths = Vec::from_iter(
                    lengths.iter().map_while(|&it| self.constant(it).filter(|&it| it > 0)),
                );
                let (&outer, inner) = lengths.split_first().unwrap_or((&0, &[]));
                let element = self.ty(base);
                Type::Array(
                    inner
                        .iter()
                        .rfold(element, |ty, &length| self.add_type(Type::Array(ty, length))),
                    outer,
                )
            }
            (Kind::DebugTypeVector, &[base, length]) => Type::Vector(self.ty(base), length.into()),
            (Kind::DebugTypedef, &[name, base, ..]) => {
                Type::Typedef(self.text(name), self.ty(base))
            }
            (Kind::DebugTypeTemplate, &[instance, ..]) => {
                Type::Qualified(String::new(), self.ty(instance))
            }
            (Kind::DebugTypeEnum, &[name, base, _, _, _, _, bits, _, ref values @ ..]) => {
                let is_unsigned = matches!(
                    self.entities.get(&base),
                    Some((Kind::DebugTypeBasic, [_, _, 6 | 7, ..]))
                );
                let bytes = (self.constant(bits)? / 8) as u8;
                // A value has 32 bits unless it needs more.
                let widen = |bits: u64| {
                    if is_unsigned || bits >> 32 != 0 { bits as i64 } else { (bits as i32).into() }
                };
                let value = |&[value, name]: &[Id; 2]| {
                    Some((self.text(name), widen(self.constant(value)?)))
                };
                Type::Enum {
                    name: format!("enum {}", self.text(name)).trim_end().into(),
                    number: if is_unsigned {
                        Number::Unsigned(bytes)
                    } else {
                        Number::Signed(bytes)
                    },
                    values: values.as_chunks().0.iter().filter_map(value).collect(),
                }
            }
            (
                Kind::DebugTypeComposite,
                &[name, tag, _, _, _, _, _, bits, flags, ref members @ ..],
            ) => {
                let keyword = ["class", "struct", "union"].get(tag as usize)?;
                let name = format!("{keyword} {}", self.text(name)).trim_end().into();
                match self.constant(bits).filter(|_| flags & FORWARD_DECLARATION == 0) {
                    Some(bits) => Type::Struct {
                        name,
                        bytes: bits / 8,
                        members: members.iter().filter_map(|&it| self.member(it)).collect(),
                    },
                    None => Type::Opaque(name),
                }
            }
            _ => return None,
        })
    }

    fn member(&mut self, id: Id) -> Option<Member> {
        let (name, ty, offset) = match *self.entities.get(&id)? {
            (Kind::DebugTypeMember, &[name, ty, _, _, _, _, offset, _, flags, ..])
                if flags & STATIC_MEMBER == 0 =>
            {
                (self.text(name), ty, offset)
            }
            (Kind::DebugTypeInheritance, &[_, base, offset, ..]) => (String::new(), base, offset),
            _ => return None,
        };
        Some(Member { name, ty: self.ty(ty), offset: self.constant(offset)? / 8 })
    }
}
