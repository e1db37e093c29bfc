//! The operating-system code that the tool and the runtime share. Each has an `os` for the rest.

#[cfg(unix)]
mod unix;

#[cfg(unix)]
pub use unix::*;
