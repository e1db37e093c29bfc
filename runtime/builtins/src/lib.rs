//! The operations of cacl's OpenCL device, each defined once for any number of lanes.
//! Internal to cacl: this is not a stable API.
#![doc(hidden)]

#[macro_use]
pub mod lanes;
mod arithmetic;
pub mod image;
mod math;
pub mod printf;

pub use arithmetic::Op;
pub use math::Math;
