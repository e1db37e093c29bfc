//! The metadata that matters to us: source locations, and the lists that describe a kernel.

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
    },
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

    /// Code that clang made up has line 0, and so no location.
    pub fn location(&self, node: NodeId) -> Option<Location<'_>> {
        let &Node::Place { line: line @ 1.., column, file, scope } = self.nodes.get(&node)? else {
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
