//! The intermediate representation (IR): one function for each kernel, in SSA form, with every call
//! inlined and every vector and aggregate split into scalars of 32 or 64 bits.
//!
//! Narrower integers, and halves, are held zero-extended. A boolean is 0 or all ones in 32 bits. A
//! pointer is a real 64-bit address. `action.rs` lists the instructions, and `text/` shows how they
//! are written.

#[macro_use]
pub mod text;

mod action;
mod attributes;
mod builder;
mod edges;
mod flows;
mod formula;
mod function;
mod ids;
mod memory;
mod meter;
pub mod operands;
mod site;

pub use action::{Action, Effect};
pub use attributes::*;
pub use builder::Builder;
pub use cacl_builtins::{Math, Op, lanes::Width};
pub use flows::{Flow, Flows, Sink, Source};
pub use formula::{Formula, MAX_FORMULA_OPERANDS, MAX_FORMULA_STEPS, Term};
pub use function::{BlockData, Exit, Function, Inst};
pub use ids::{Args, Block, Object, Site, Value};
pub use memory::*;
pub use meter::{FIRST_METER, Meter};
pub use operands::Operands;
pub use site::SiteData;
