//! Parses instructions, and the constant expressions that are written like them.

use super::keywords::*;
use super::{Parser, Result, globals::source_name};
use crate::llvm::lex::Token;
use crate::llvm::{
    Access, Argument, FastMath, Instruction, LocalId, Operand, Operation, Ordering, Type, TypeId,
    Value,
};
use spirv::{FPFastMathMode, Op, Scope};

/// The words between an instruction's name and its first operand.
struct Flags {
    fast_math: FastMath,
    must_not_wrap: bool,
    is_in_bounds: bool,
    is_volatile: bool,
    is_atomic: bool,
}

impl<'a> Parser<'a> {
    /// Parses up to the end of the line.
    pub(super) fn instruction(&mut self) -> Instruction {
        let mut name = None;
        if let Token::Local(result) = self.token {
            name = Some(result);
            self.advance();
            self.eat_mark('=');
        }
        let operation = self.operation(name.unwrap_or_default());
        let mut location = None;
        while !self.is_at_line_end() {
            if self.advance() == Token::Mark('!') && self.eat_word("dbg") {
                location = self.node_reference().ok();
            }
        }
        Instruction {
            result: name.map(|name| self.local(name)),
            operation: operation.unwrap_or_else(Operation::Unreadable),
            location,
        }
    }

    /// `add (i64 1, i64 2)`. Unlike an instruction it has parentheses, and a type for each operand.
    pub(super) fn constant_expression(&mut self) -> Result<Box<Operation>> {
        let (name, flags) = (self.word("an operator", Some)?, self.flags());
        let comparison = self.comparison(name)?;
        self.in_parentheses(|this| this.computation(name, comparison, &flags).map(Box::new))
    }

    fn operation(&mut self, result_name: &str) -> Result<Operation> {
        let _ = self.eat_word("tail") || self.eat_word("musttail") || self.eat_word("notail");
        let (name, flags) = (self.word("an instruction", Some)?, self.flags());
        Ok(match name {
            "alloca" => Operation::Alloca {
                name: source_name(result_name),
                ty: self.ty()?,
                count: self.has_more().then(|| self.operand()).transpose()?,
                align: self.alignment()?,
            },
            "load" => Operation::Load {
                ty: self.ty()?,
                pointer: self.next_operand()?,
                access: self.access(&flags)?,
            },
            "store" => Operation::Store {
                value: self.operand()?,
                pointer: self.next_operand()?,
                access: self.access(&flags)?,
            },
            "atomicrmw" => Operation::AtomicUpdate {
                update: self.word("an atomic operation", update_named)?,
                pointer: self.operand()?,
                value: self.next_operand()?,
                ordering: self.ordering()?,
            },
            "cmpxchg" => self.compare_exchange()?,
            "fence" => Operation::Fence(self.ordering()?),
            "freeze" => Operation::Freeze(self.operand()?),
            "extractvalue" => {
                Operation::ExtractValue { aggregate: self.operand()?, path: self.path()? }
            }
            "insertvalue" => Operation::InsertValue {
                aggregate: self.operand()?,
                member: self.next_operand()?,
                path: self.path()?,
            },
            "call" => self.call()?,
            "phi" => self.phi()?,
            "br" if self.token == Token::Word("label") => Operation::Jump(self.label()?),
            "br" => Operation::Branch {
                condition: self.operand()?,
                if_true: self.label()?,
                if_false: self.label()?,
            },
            "switch" => self.switch()?,
            "ret" if self.token == Token::Word("void") => Operation::Return(None),
            "ret" => Operation::Return(Some(self.operand()?)),
            "unreachable" => Operation::Unreachable,
            _ => {
                let comparison = self.comparison(name)?;
                self.computation(name, comparison, &flags)?
            }
        })
    }

    /// The operands of an operation that may also be a constant expression.
    fn computation(
        &mut self,
        name: &str,
        comparison: Option<Op>,
        flags: &Flags,
    ) -> Result<Operation> {
        if let Some(op) = comparison {
            let [left, right] = self.pair()?;
            let truth = self.module.types.intern(Type::Int(1));
            let result = match self.module.types[left.ty] {
                Type::Vector { length, .. } => self.vector_type(truth, length),
                _ => truth,
            };
            return Ok(Operation::Compare { op, result, left, right });
        }
        if let Some(op) = binary_named(name) {
            let [left, right] = self.pair()?;
            let Flags { fast_math, must_not_wrap, .. } = *flags;
            return Ok(Operation::Binary { op, left, right, fast_math, must_not_wrap });
        }
        if let Some(cast) = cast_named(name) {
            let value = self.operand()?;
            self.eat_word("to");
            return Ok(Operation::Cast { cast, value, to: self.ty()? });
        }
        match name {
            "getelementptr" => self.element_pointer(flags),
            _ => self.rearrangement(name),
        }
    }

    fn element_pointer(&mut self, flags: &Flags) -> Result<Operation> {
        let (ty, base, mut indices) = (self.ty()?, self.next_operand()?, Vec::new());
        while self.has_more() {
            // A hint on pointers into the table of a class with virtual bases.
            self.eat_word("inrange");
            indices.push(self.operand()?);
        }
        Ok(Operation::ElementPointer { ty, base, indices, is_in_bounds: flags.is_in_bounds })
    }

    fn rearrangement(&mut self, name: &str) -> Result<Operation> {
        Ok(match name {
            "fneg" => Operation::Negate(self.operand()?),
            "select" => Operation::Select {
                condition: self.operand()?,
                if_true: self.next_operand()?,
                if_false: self.next_operand()?,
            },
            "extractelement" => {
                Operation::ExtractElement { vector: self.operand()?, index: self.next_operand()? }
            }
            "insertelement" => Operation::InsertElement {
                vector: self.operand()?,
                element: self.next_operand()?,
                index: self.next_operand()?,
            },
            "shufflevector" => self.shuffle()?,
            _ => return Err(format!("LLVM's instruction `{name:.60}` is not supported")),
        })
    }

    fn flags(&mut self) -> Flags {
        let fast_math = FastMath { mode: FPFastMathMode::empty(), may_contract: false };
        let mut flags = Flags {
            fast_math,
            must_not_wrap: false,
            is_in_bounds: false,
            is_volatile: false,
            is_atomic: false,
        };
        while let Token::Word(word) = self.token {
            match word {
                "inbounds" => flags.is_in_bounds = true,
                "nsw" => flags.must_not_wrap = true,
                "volatile" => flags.is_volatile = true,
                "atomic" => flags.is_atomic = true,
                "nnan" => flags.fast_math.mode |= FPFastMathMode::NOT_NAN,
                "ninf" => flags.fast_math.mode |= FPFastMathMode::NOT_INF,
                "nsz" => flags.fast_math.mode |= FPFastMathMode::NSZ,
                "arcp" => flags.fast_math.mode |= FPFastMathMode::ALLOW_RECIP,
                "contract" => flags.fast_math.may_contract = true,
                "fast" => {
                    flags.fast_math = FastMath { mode: FPFastMathMode::FAST, may_contract: true }
                }
                "nuw" | "nusw" | "exact" | "disjoint" | "nneg" | "samesign" | "afn" | "reassoc"
                | "weak" => {}
                // Such as `inrange(-24, 0)`.
                "inrange" => {
                    while self.token != Token::Mark(')') && !self.is_at_line_end() {
                        self.advance();
                    }
                }
                _ => break,
            }
            self.advance();
        }
        flags
    }

    fn comparison(&mut self, name: &str) -> Result<Option<Op>> {
        match name {
            "icmp" => self.word("a comparison", integer_comparison).map(Some),
            "fcmp" => self.word("a comparison", float_comparison).map(Some),
            _ => Ok(None),
        }
    }

    /// Takes a comma, and says whether an operand follows it, as against `align 4` or `!dbg !7`.
    fn has_more(&mut self) -> bool {
        self.eat_mark(',') && !matches!(self.token, Token::Mark('!') | Token::Word("align"))
    }

    fn next_operand(&mut self) -> Result<Operand> {
        self.expect(',')?;
        self.operand()
    }

    /// Two operands of one type, which an instruction gives only once.
    fn pair(&mut self) -> Result<[Operand; 2]> {
        let left = self.operand()?;
        self.expect(',')?;
        let is_in_constant = self.depth > 0;
        let right = if is_in_constant { self.operand()? } else { self.operand_of(left.ty)? };
        Ok([left, right])
    }

    fn path(&mut self) -> Result<Vec<u32>> {
        let mut path = Vec::new();
        while self.has_more() {
            path.push(self.number()?);
        }
        Ok(path)
    }

    fn label(&mut self) -> Result<LocalId> {
        self.eat_mark(',');
        self.eat_word("label");
        let Token::Local(name) = self.token else {
            return self.unexpected("a label");
        };
        self.advance();
        Ok(self.local(name))
    }

    fn alignment(&mut self) -> Result<Option<u32>> {
        self.eat_mark(',');
        self.eat_word("align").then(|| self.number()).transpose()
    }

    fn access(&mut self, flags: &Flags) -> Result<Access> {
        let atomic = flags.is_atomic.then(|| self.ordering()).transpose()?;
        Ok(Access { align: self.alignment()?, is_volatile: flags.is_volatile, atomic })
    }

    /// `syncscope("workgroup") acquire`
    fn ordering(&mut self) -> Result<Ordering> {
        let name = self.eat_word("syncscope").then(|| self.in_parentheses(Self::quoted));
        let scope = match name.transpose()? {
            Some("singlethread") => Scope::Invocation,
            Some("subgroup") => Scope::Subgroup,
            Some("workgroup") => Scope::Workgroup,
            Some("device") => Scope::Device,
            _ => Scope::CrossDevice,
        };
        Ok(Ordering { order: self.word("a memory order", order_named)?, scope })
    }

    fn compare_exchange(&mut self) -> Result<Operation> {
        let (pointer, expected) = (self.operand()?, self.next_operand()?);
        let members = vec![expected.ty, self.module.types.intern(Type::Int(1))];
        Ok(Operation::CompareExchange {
            result: self.module.types.intern(Type::Struct {
                name: None,
                members,
                is_packed: false,
            }),
            pointer,
            expected,
            desired: self.next_operand()?,
            ordering: self.ordering()?,
            failure: self.word("a memory order", order_named)?,
        })
    }

    fn vector_type(&mut self, element: TypeId, length: u32) -> TypeId {
        self.module.types.intern(Type::Vector { element, length })
    }

    fn shuffle(&mut self) -> Result<Operation> {
        let (first, second, mask) = (self.operand()?, self.next_operand()?, self.next_operand()?);
        let length = self.module.types.length(mask.ty);
        let index = |operand: &Operand| operand.as_integer().map(|index| index as u32);
        let mask = match &mask.value {
            Value::Aggregate(indices) => indices.iter().map(index).collect(),
            Value::Splat(each) => vec![index(each); length as usize],
            _ => vec![index(&mask); length as usize],
        };
        let result = self.vector_type(self.module.types.component(first.ty), length);
        Ok(Operation::Shuffle { result, first, second, mask })
    }

    /// `call spir_func i32 @f(i32 noundef 1)`
    fn call(&mut self) -> Result<Operation> {
        while !self.is_at_type() && !self.is_at_line_end() {
            self.skip_item();
        }
        // A call of a variadic function gives that function's whole type.
        let ty = self.ty()?;
        let result = match self.module.types[ty] {
            Type::Function { result } => result,
            _ => ty,
        };
        if self.token == Token::Word("asm") {
            return Ok(Operation::InlineAssembly);
        }
        let callee = self.operand_of(ty)?;
        self.expect('(')?;
        let arguments = self.list(')', Self::argument)?.into_iter().flatten().collect();
        Ok(Operation::Call { result, callee, arguments })
    }

    /// `None` is metadata.
    fn argument(&mut self) -> Result<Option<Argument>> {
        if self.token == Token::Word("metadata") {
            while !matches!(self.token, Token::Mark(',' | ')')) && !self.is_at_line_end() {
                self.skip_item();
            }
            return Ok(None);
        }
        let ty = self.ty()?;
        let align = self.parameter_attributes()?.align;
        Ok(Some(Argument { value: self.operand_of(ty)?, align }))
    }

    /// `phi i32 [ 0, %entry ], [ %x, %then ]`
    fn phi(&mut self) -> Result<Operation> {
        let (ty, mut inputs) = (self.ty()?, Vec::new());
        while self.eat_mark('[') {
            inputs.push((self.operand_of(ty)?, self.label()?));
            self.expect(']')?;
            self.eat_mark(',');
        }
        Ok(Operation::Phi { ty, inputs })
    }

    /// The one instruction that takes several lines: each case has its own.
    fn switch(&mut self) -> Result<Operation> {
        let (selector, default, mut cases) = (self.operand()?, self.label()?, Vec::new());
        self.expect('[')?;
        while self.eat(Token::LineEnd) && !self.eat_mark(']') {
            cases.push((self.operand()?, self.label()?));
        }
        Ok(Operation::Switch { selector, default, cases })
    }
}
