//! `libCL`: an OpenCL 3.0 CPU device that interprets SPIR-V and checks what kernels do.
//!
//! The library's interface is the OpenCL C ABI; it has no Rust API. `api` validates what C passes
//! in, and `core` holds the objects behind the handles. `core` never imports from `api`. `os` has
//! all that is particular to an operating system.

// The crate and its entry points carry the names that C knows them by, with C's parameter lists.
#![allow(non_snake_case, non_upper_case_globals, clippy::too_many_arguments)]

#[macro_use]
mod error;

mod api;
mod core;
mod os;
