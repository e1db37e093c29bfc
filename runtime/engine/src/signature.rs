//! What a kernel tells its caller about itself.

use crate::ir::Space;
use cacl_builtins::image;
use cacl_protocol::recording::Element;

#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub name: String,
    pub params: Vec<Param>,
    pub required_work_group_size: Option<[usize; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// It uses Intel's sub-group functions, whose callers tend to assume Intel's size.
    pub has_intel_sub_groups: bool,
    /// How many sub-groups a work-group must have.
    pub required_sub_groups: Option<u32>,
    /// It constructs C++ objects at program scope, and is not for the application to launch.
    pub is_initialiser: bool,
    /// The `__attribute__`s as OpenCL C spells them, with spaces between.
    pub attributes: String,
    /// Bytes of `local` variables, without those passed as arguments.
    pub local_memory: u64,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub kind: ParamKind,
    pub name: Option<String>,
    /// The type as OpenCL C spells it, without qualifiers.
    pub type_name: String,
    /// What a pointer points to, if that is known and the build asked for it.
    pub element: Option<Element>,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// A scalar, vector or struct of this many bytes.
    Value(usize),
    /// A pointer into global, constant or local memory.
    Pointer(Space),
    Image {
        kind: image::Kind,
        is_depth: bool,
        reads: bool,
        writes: bool,
    },
    Sampler,
}
