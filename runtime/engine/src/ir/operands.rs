//! The operands of each action that has several, by name.
//!
//! ```text
//! let operands::Access { address, value, .. } = function[store].operands();
//! function.add(Action::Store(access), &operands::Access::store(address, value).args(), ..);
//! ```

use super::{Args, Value, Width};

/// Which operands an action takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// As many as there are widths: the inputs of an arithmetic operation, say.
    Fixed(&'static [Width]),
    /// One, of either width.
    One,
    /// Any number.
    List,
    /// Those of one of the structs below.
    Named(&'static [Slot]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub name: &'static str,
    /// The operand's width, or `None` if either will do.
    pub width: Option<Width>,
    pub is_optional: bool,
}

pub trait Operands {
    const FORMAT: Format;
    fn from_args(args: &[Value]) -> Self;
    fn args(&self) -> Args;
}

macro_rules! operands {
    (@width Any) => { None };
    (@width $width:ident) => { Some(Width::$width) };
    (@is optional) => { true };
    (@is required) => { false };
    ($($(#[$about:meta])* $name:ident {
        $($(#[$field_about:meta])* $field:ident: $need:ident $width:ident,)*
    })*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name { $($(#[$field_about])* pub $field: Value,)* }

        impl Operands for $name {
            const FORMAT: Format = Format::Named(&[$(Slot {
                name: stringify!($field),
                width: operands!(@width $width),
                is_optional: operands!(@is $need),
            }),*]);

            fn from_args(args: &[Value]) -> Self {
                let mut args = args.iter().copied();
                $name { $($field: args.next().unwrap_or(Value::ABSENT)),* }
            }

            fn args(&self) -> Args {
                without_absent_tail(&[$(self.$field),*])
            }
        }
    )*};
}

pub(super) fn without_absent_tail(all: &[Value]) -> Args {
    all[..all.iter().rposition(|value| value.is_present()).map_or(0, |last| last + 1)].into()
}

operands! {
    Offset {
        pointer: required W64,
        bytes: required W64,
    }

    /// The operands of a load, a store or an atomic.
    Access {
        /// An offset into the object, once that is known.
        address: required W64,
        /// If the object is known only at run time: its `Tag`, or the pointer that the address was
        /// derived from.
        origin: optional W64,
        /// What a store or an atomic writes.
        value: optional Any,
        /// What a compare-and-exchange expects.
        comparand: optional Any,
        /// The uninitialised bits of `value`, while those are tracked.
        shadow: optional Any,
        /// What a store of four values writes after `value`.
        second: optional W32,
        third: optional W32,
        fourth: optional W32,
    }

    /// As `Access`, at the address `base + (addend + index) * scale`. The base and the addend are
    /// uniform, and each has a displacement added. The sum in brackets has the width of the index.
    Memory {
        base: required W64,
        addend: required Any,
        index: required Any,
        /// The `Pattern` of the index, if that differs between lanes.
        pattern: optional W32,
        origin: optional W64,
        value: optional Any,
        comparand: optional Any,
        shadow: optional Any,
        second: optional W32,
        third: optional W32,
        fourth: optional W32,
    }

    Collective {
        value: required Any,
        /// For a shuffle: which work-item of the team to read, as its `Route` says.
        source: optional W32,
    }

    Fault {
        /// True in the lanes that are at fault.
        test: required W32,
        /// Numbers for the finding's message: signed integers or doubles.
        first: optional W64,
        second: optional W64,
    }

    Poison {
        value: required Any,
        test: required W32,
    }

    /// An asynchronous copy of `count` elements, which are `stride` apart in global memory.
    Copy {
        event: required W32,
        local: required W64,
        global: required W64,
        count: required W64,
        stride: required W64,
    }

    /// An image is the index of its argument. An array's layer is the coordinate after its last
    /// dimension, and a coordinate or a sampler that is not used is zero.
    ImageRead {
        image: required W32,
        sampler: required W32,
        x: required W32,
        y: required W32,
        z: required W32,
    }

    ImageWrite {
        image: required W32,
        x: required W32,
        y: required W32,
        z: required W32,
        red: required W32,
        green: required W32,
        blue: required W32,
        alpha: required W32,
    }
}

impl Access {
    pub fn load(address: Value) -> Self {
        Access { address, ..Access::default() }
    }

    pub fn store(address: Value, value: Value) -> Self {
        Access { value, ..Access::load(address) }
    }
}
