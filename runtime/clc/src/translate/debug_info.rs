//! For `-g`: collects the source's scopes and variables, with the ids that those got in SPIR-V.

use super::debug_types::DebugTypes;
use super::{Translator, variables::State};
use crate::llvm::{self, Entity, Metadata, NodeId};
use crate::writer::Id;
use cacl_protocol::debug::{DebugInfo, Function, Scope, Variable};
use rustc_hash::FxHashMap;

pub struct Collector<'m> {
    metadata: &'m Metadata,
    types: DebugTypes<'m>,
    scopes: Vec<Scope>,
    /// The index of each scope, and the node of the function that it is in.
    known_scopes: FxHashMap<NodeId, (u32, NodeId)>,
    /// With their nodes.
    functions: Vec<(NodeId, Function)>,
    /// The ids of each function's variables, by its node.
    owned: FxHashMap<NodeId, Vec<Id>>,
}

impl<'m> Collector<'m> {
    /// `None` unless clang was asked to describe variables.
    pub fn new(metadata: &'m Metadata) -> Option<Self> {
        metadata.describes_variables().then(|| Collector {
            metadata,
            types: DebugTypes::new(metadata),
            scopes: vec![Scope::default()],
            known_scopes: FxHashMap::default(),
            functions: Vec::new(),
            owned: FxHashMap::default(),
        })
    }

    /// `None` is the program's scope, which also stands for each C++ namespace.
    fn scope(&mut self, node: Option<NodeId>) -> Option<(u32, NodeId)> {
        let chain = self.metadata.scopes_around(node?);
        let new: Vec<_> = chain.take_while(|it| !self.known_scopes.contains_key(it)).collect();
        let outer = new.last().map_or(node, |&last| self.metadata.scopes_around(last).nth(1));
        let mut found = outer.and_then(|it| self.known_scopes.get(&it).copied());
        for &node in new.iter().rev() {
            let (parent, function) = found.unwrap_or((0, node));
            self.scopes.push(Scope { parent, variables: Vec::new() });
            found = Some((self.scopes.len() as u32 - 1, function));
            self.known_scopes.extend(found.map(|found| (node, found)));
        }
        found
    }

    fn add_variable(&mut self, entity: &Entity, id: Id) {
        // A string literal has no name.
        if entity.text("name").is_empty() {
            return;
        }
        let scope = self.scope(entity.node("scope"));
        scope.inspect(|&(_, function)| self.owned.entry(function).or_default().push(id));
        self.scopes[scope.map_or(0, |it| it.0 as usize)].variables.push(Variable {
            name: entity.text("name").into(),
            id,
            ty: self.types.number(entity.node("type")),
            line: entity.number("line") as u32,
            is_argument: entity.number("arg") > 0,
        });
    }
}

impl Translator<'_> {
    /// Call this while the frame still has the function's values.
    pub(super) fn describe_function(&mut self, function: &llvm::Function, id: Id) {
        let metadata = &self.module.metadata;
        let (Some(collector), Some(node)) = (&mut self.debug_info, function.attachment("dbg"))
        else {
            return;
        };
        for &(address, variable) in &function.declarations {
            if let Some((entity, address)) =
                metadata.entity(variable).zip(self.frame.values[address])
            {
                collector.add_variable(entity, address.id);
            }
        }
        let mut places = Vec::new();
        for location in function.instructions.iter().filter_map(|it| it.location) {
            let scope = collector.scope(metadata.scopes_around(location).nth(1));
            let place = metadata.location(location).map(|it| (it.line, it.column));
            places.extend(place.zip(scope.map(|it| it.0)));
        }
        // All of a macro's code is at one place. Its outermost scope stands for the others.
        places.sort_unstable();
        places.dedup_by_key(|it| it.0);
        let name = metadata.function_name(node).unwrap_or(&function.name);
        let name = super::kernels::kernel_of_body(name).unwrap_or(name).into();
        let line = metadata.location(node).map_or(0, |it| it.line);
        collector
            .functions
            .push((node, Function { id, name, line, variables: Vec::new(), places }));
    }

    pub(super) fn write_debug_info(&mut self) {
        let Some(mut collector) = self.debug_info.take() else { return };
        let metadata = &self.module.metadata;
        for (variable, state) in self.module.variables.iter().zip(&self.variables) {
            let entity = variable
                .description
                .and_then(|it| metadata.entity(metadata.entity(it)?.node("var")?));
            if let (Some(entity), State::Defined(address)) = (entity, state) {
                collector.add_variable(entity, address.id);
            }
        }
        let Collector { types, mut scopes, functions, mut owned, .. } = collector;
        for scope in &mut scopes {
            scope.variables.sort_by_key(|it| (!it.is_argument, it.line));
        }
        let functions = functions.into_iter().map(|(node, function)| Function {
            variables: owned.remove(&node).unwrap_or_default(),
            ..function
        });
        let info = DebugInfo { types: types.finish(), scopes, functions: functions.collect() };
        for text in info.to_strings() {
            self.out.string(&text);
        }
    }
}
