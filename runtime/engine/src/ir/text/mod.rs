//! The IR as text, for reading a kernel after a pass (`CACL_PRINT_IR`) and for the passes' tests.
//!
//! ```text
//! @out = Argument(0 Global)                      an object
//! s1 = "k.cl":2:9 bytes=4 align=4                a site
//! %0:64 = Query(GlobalId(0))                     a leaf; the width of a result follows its name
//! b0:
//!     %1:64 = Shl64 %0, 2L                       constants stand in place; `L` means 64 bits, `S` 16, `B` 8
//!     Store(bytes=4 space=Global object=@out) address: %1, value: 7 at s1
//!     branch %2, b1, b2
//! b1: from b0, b3                                predecessors, in the order of each phi's operands
//!     %3:32 = Phi 0, %4
//! ```
//!
//! Actions and attributes have their names in the Rust source. A field with its default value is left
//! out, and `;` starts a comment.

#[macro_use]
mod attribute;
#[cfg(test)]
mod parse;
mod print;

pub use attribute::Attribute;
pub use print::{print, print_with_notes};
#[cfg(test)]
pub use {attribute::Words, parse::parse, parse::words};

/// What follows the digits of a constant.
fn suffix(width: super::Width) -> &'static str {
    use super::Width::*;
    match width {
        W8 => "B",
        W16 => "S",
        W32 => "",
        W64 => "L",
    }
}
