//! All that the runtime needs of the operating system beyond `std`. It imports nothing from the
//! rest of this crate.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
