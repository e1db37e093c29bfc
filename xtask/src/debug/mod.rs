//! The tool's half of the debugger. A `session` runs the program and talks to its launches; the
//! `prompt` and the `dap` adapter are two faces of that.

mod breakpoints;
pub mod dap;
mod kernel;
mod program;
pub mod prompt;
mod session;
mod stop;
