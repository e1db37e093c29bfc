//! All that the tool needs of the operating system that it runs on, beyond `std`. It imports nothing
//! from the rest of this crate. The system that a build is *for* is a `host::Platform`.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
