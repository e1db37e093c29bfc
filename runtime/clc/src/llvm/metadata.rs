//! The metadata that matters to us: source locations, the lists that describe a kernel, and with `-g`
//! the descriptions of variables and types.

use super::Operand;
use rustc_hash::FxHashMap;

/// The number in `!12`.
pub type NodeId = u32;

#[derive(Default)]
pub struct Metadata {
    pub(super) nodes: FxHashMap<NodeId, Node>,
    /// Such as `!opencl.ocl.version`.
    pub(super) named: FxHashMap<String, Vec<Item>>,
}

pub(super) enum Node {
    Tuple(Vec<Item>),
    /// `DIFile`.
    File(String),
    /// `DILocation`, or a scope such as `DISubprogram`. A scope names its file; a location names
    /// only its scope.
    Place {
        line: u32,
        column: u32,
        file: Option<NodeId>,
        scope: Option<NodeId>,
        /// The name of a `DISubprogram`.
        function: Option<Box<str>>,
    },
    Entity(Entity),
}

/// Any other `DI` node, such as a `DILocalVariable`.
pub struct Entity {
    pub kind: String,
    /// A set of flags has an entry for each.
    pub(super) fields: Vec<(String, Field)>,
}

pub(super) enum Field {
    /// A string, a number or a keyword.
    Text(String),
    Node(NodeId),
}

impl Entity {
    fn texts(&self, name: &str) -> impl Iterator<Item = &str> {
        self.fields.iter().filter_map(move |(key, field)| match field {
            Field::Text(text) if key == name => Some(text.as_str()),
            _ => None,
        })
    }

    /// LLVM leaves out a field that is empty or zero.
    pub fn text(&self, name: &str) -> &str {
        self.texts(name).next().unwrap_or_default()
    }

    pub fn number(&self, name: &str) -> u64 {
        self.text(name).parse().unwrap_or(0)
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.texts(name).any(|text| text == value)
    }

    pub fn node(&self, name: &str) -> Option<NodeId> {
        self.fields.iter().find_map(|(key, field)| match field {
            Field::Node(node) if key == name => Some(*node),
            _ => None,
        })
    }
}

pub enum Item {
    Text(String),
    Node(NodeId),
    Constant(Operand),
    Null,
}

#[derive(Clone, Copy)]
pub struct Location<'m> {
    pub file: &'m str,
    pub line: u32,
    pub column: u32,
}

impl Metadata {
    /// The items of a tuple. Any other node has none.
    pub fn items(&self, node: NodeId) -> &[Item] {
        match self.nodes.get(&node) {
            Some(Node::Tuple(items)) => items,
            _ => &[],
        }
    }

    pub fn named(&self, name: &str) -> &[Item] {
        self.named.get(name).map_or(&[], |items| items)
    }

    pub fn texts(&self, node: NodeId) -> impl Iterator<Item = &str> {
        self.items(node).iter().filter_map(|item| match item {
            Item::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    pub fn integers(&self, node: NodeId) -> impl Iterator<Item = u32> {
        self.items(node).iter().filter_map(|item| match item {
            Item::Constant(constant) => Some(constant.as_integer()? as u32),
            _ => None,
        })
    }

    pub fn entity(&self, node: NodeId) -> Option<&Entity> {
        match self.nodes.get(&node)? {
            Node::Entity(entity) => Some(entity),
            _ => None,
        }
    }

    pub fn describes_variables(&self) -> bool {
        let is_full = |unit: &Entity| unit.has("emissionKind", "FullDebug");
        matches!(self.named("llvm.dbg.cu"), [Item::Node(unit), ..] if self.entity(*unit).is_some_and(is_full))
    }

    pub fn function_name(&self, node: NodeId) -> Option<&str> {
        match self.nodes.get(&node)? {
            Node::Place { function, .. } => function.as_deref(),
            _ => None,
        }
    }

    /// A location or a scope, then the scopes around it up to its function. Any other node has none.
    pub fn scopes_around(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let is_place = |node: &NodeId| matches!(self.nodes.get(node), Some(Node::Place { .. }));
        let outer = move |node: &NodeId| match self.nodes.get(node)? {
            Node::Place { scope, function: None, .. } => scope.filter(is_place),
            _ => None,
        };
        std::iter::successors(Some(node).filter(is_place), outer).take(self.nodes.len())
    }

    /// Code that clang made up has line 0, and so no location.
    pub fn location(&self, node: NodeId) -> Option<Location<'_>> {
        let &Node::Place { line: line @ 1.., column, file, scope, .. } = self.nodes.get(&node)?
        else {
            return None;
        };
        let file = file.or_else(|| match self.nodes.get(&scope?)? {
            Node::Place { file, .. } => *file,
            _ => None,
        });
        match self.nodes.get(&file?)? {
            Node::File(file) => Some(Location { file, line, column }),
            _ => None,
        }
    }
}
