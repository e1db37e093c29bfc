//! Typed indices into a function's tables.

use smallvec::SmallVec;

macro_rules! ids {
    ($($(#[$about:meta])* $name:ident,)*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// An instruction, and its result. The default is `Value::ABSENT`.
    Value,
    /// A basic block. The default is the entry block.
    Block,
    /// A buffer argument or a variable: a piece of memory with bounds of its own.
    Object,
    /// A place in the source. The default is an unknown place.
    Site,
}

impl Value {
    /// Stands where an instruction does without one of its optional operands.
    pub const ABSENT: Value = Value(0);

    pub fn is_present(self) -> bool {
        self != Value::ABSENT
    }
}

/// An instruction's operands in order.
pub type Args = SmallVec<[Value; 4]>;
