//! The C ABI: each entry point validates its arguments, then calls `core`.

#[macro_use]
mod entry;

mod buffer;
mod buffer_transfer;
mod build;
mod context;
mod device;
mod device_info;
mod dispatch;
mod enqueue;
mod event;
mod exec_info;
mod extensions;
mod image;
mod image_format;
mod image_transfer;
mod info;
mod kernel;
mod kernel_info;
mod launch;
mod map;
mod memory;
mod platform;
mod pointer;
mod program;
mod queue;
mod sampler;
mod svm;
mod transfer;
mod unsupported;

/// What every file of entry points needs.
mod prelude {
    pub use super::info::Info;
    pub use super::pointer::{Handle, In, Out, UserData, property, require_callback};
    pub use crate::core::handle::Object;
    pub use crate::core::{context::Context, device::Device, queue::Queue};
    pub use crate::error::Result;
    pub use macro_rules_attribute::apply;
    pub use opencl_sys::*;
    pub use std::ffi::{c_char, c_void};
    pub use std::sync::Arc;
}
