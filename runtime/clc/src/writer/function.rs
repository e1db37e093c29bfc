//! Writes functions: their blocks, variables, phis and source lines.

use super::{Id, Section, Ty, Value, Writer};
use rustc_hash::FxHashMap;
use spirv::{FunctionControl, Op, StorageClass};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Line {
    /// The id of the file's name.
    pub file: Id,
    pub line: u32,
    pub column: u32,
}

#[derive(Default)]
pub(super) struct Body {
    /// From `OpFunction` to the variables, which must come first in the first block.
    head: Section,
    code: Section,
    /// The label of the block being written.
    block: Option<Id>,
    /// The line of the next instruction, and the line that is in force.
    line: Option<Line>,
    written_line: Option<Line>,
    /// The results of [`Writer::shared_op`] in this block, by the instruction's words.
    shared: FxHashMap<Vec<u32>, Id>,
    /// Where in `code` the next input of each phi goes.
    phi_slots: FxHashMap<Id, usize>,
}

impl Writer {
    /// Starts a function, and returns its parameters. If no block follows, it is a declaration.
    pub fn begin_function(
        &mut self,
        id: Id,
        result: Ty,
        parameters: &[Ty],
        control: FunctionControl,
    ) -> Vec<Value> {
        let ty = self.function_type(result, parameters);
        let mut body = Body::default();
        body.head.add(Op::Function, &[&[result.0, id, control.bits(), ty]]);
        let mut values = Vec::new();
        for &ty in parameters {
            self.note_value_of(ty);
            let id = self.new_id();
            body.head.add(Op::FunctionParameter, &[&[ty.0, id]]);
            values.push(Value { id, ty });
        }
        self.body = Some(body);
        values
    }

    fn function_type(&mut self, result: Ty, parameters: &[Ty]) -> Id {
        let types = [result].into_iter().chain(parameters.iter().copied()).map(|ty| ty.0);
        let key: Vec<u32> = [Op::TypeFunction as u32].into_iter().chain(types).collect();
        if let Some(&id) = self.unique.get(&key) {
            return id;
        }
        let id = self.new_id();
        self.globals.add(Op::TypeFunction, &[&[id], &key[1..]]);
        self.unique.insert(key, id);
        id
    }

    pub fn end_function(&mut self) {
        let Body { head, code, block, .. } = self.body.take().expect("a function was begun");
        let section = if block.is_some() { &mut self.definitions } else { &mut self.declarations };
        section.append(head);
        section.append(code);
        section.add(Op::FunctionEnd, &[]);
    }

    fn body(&mut self) -> &mut Body {
        self.body.as_mut().expect("a function was begun")
    }

    pub fn begin_block(&mut self, label: Id) {
        let body = self.body();
        let section = if body.block.is_none() { &mut body.head } else { &mut body.code };
        section.add(Op::Label, &[&[label]]);
        // An `OpLine` holds only to the end of its block.
        (body.block, body.written_line, body.shared) = (Some(label), None, FxHashMap::default());
    }

    pub fn current_block(&mut self) -> Id {
        self.body().block.expect("a block was begun")
    }

    /// Sets the source line of the instructions that follow, and returns the line that was set.
    pub fn set_line(&mut self, line: Option<Line>) -> Option<Line> {
        std::mem::replace(&mut self.body().line, line)
    }

    /// A private variable of the function. The result is its address.
    pub fn private_variable(&mut self, ty: Ty) -> Value {
        let (ty, id) = (self.pointer(StorageClass::Function, ty), self.new_id());
        self.body().head.add(Op::Variable, &[&[ty.0, id, StorageClass::Function as u32]]);
        Value { id, ty }
    }

    /// An instruction with no result.
    pub fn effect(&mut self, op: Op, operands: &[u32]) -> Value {
        self.body().add(op, &[operands]);
        Value::NONE
    }

    /// An instruction with a result. Outside a function it is a constant expression.
    pub fn op(&mut self, op: Op, ty: Ty, operands: &[u32]) -> Value {
        if self.body.is_none() {
            return self.global_constant(
                Op::SpecConstantOp,
                ty,
                &[&[op as u32], operands].concat(),
            );
        }
        self.note_value_of(ty);
        let id = self.new_id();
        self.body().add(op, &[&[ty.0, id], operands]);
        Value { id, ty }
    }

    /// As [`Writer::op`], but reuses the result of an equal instruction earlier in the block.
    ///
    /// Pointer casts and address arithmetic come this way, so that the load and the store of
    /// `v.x = 1` use one id. That is how the engine knows to store only the changed component.
    pub fn shared_op(&mut self, op: Op, ty: Ty, operands: &[u32]) -> Value {
        let key = [&[op as u32, ty.0], operands].concat();
        if let Some(&id) = self.body.as_ref().and_then(|body| body.shared.get(&key)) {
            return Value { id, ty };
        }
        let value = self.op(op, ty, operands);
        if let Some(body) = &mut self.body {
            body.shared.insert(key, value.id);
        }
        value
    }

    /// A phi with the given id, and with room for inputs that [`Writer::add_phi_input`] fills in.
    pub fn phi(&mut self, phi: Value, input_count: usize) {
        self.note_value_of(phi.ty);
        let body = self.body();
        body.add(Op::Phi, &[&[phi.ty.0, phi.id], &vec![0; 2 * input_count]]);
        body.phi_slots.insert(phi.id, body.code.words.len() - 2 * input_count);
    }

    pub fn add_phi_input(&mut self, phi: Value, input: Value, from_block: Id) {
        let body = self.body();
        let slot = body.phi_slots.get_mut(&phi.id).expect("the phi was written");
        body.code.words[*slot..][..2].copy_from_slice(&[input.id, from_block]);
        *slot += 2;
    }

    /// A branch that the source doesn't have. It gets no line, so coverage doesn't report it.
    pub fn hidden_branch(&mut self, condition: Value, if_true: Id, if_false: Id) {
        let line = self.set_line(None);
        self.effect(Op::NoLine, &[]);
        self.effect(Op::BranchConditional, &[condition.id, if_true, if_false]);
        self.set_line(line);
    }
}

impl Body {
    fn add(&mut self, op: Op, operands: &[&[u32]]) {
        if let Some(Line { file, line, column }) = self.line
            && self.line != self.written_line
        {
            self.code.add(Op::Line, &[&[file, line, column]]);
            self.written_line = self.line;
        }
        self.code.add(op, operands);
    }
}
