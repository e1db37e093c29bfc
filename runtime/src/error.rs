//! Errors: an OpenCL code, with the reason in words.

use opencl_sys::cl_int;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub struct Error {
    pub code: cl_int,
    /// The code as the headers spell it.
    pub name: &'static str,
    pub reason: String,
}

/// Makes an [`Error`] from a code's name and a format string.
macro_rules! error {
    ($code:ident, $($reason:tt)+) => {
        $crate::error::Error {
            code: opencl_sys::$code,
            name: stringify!($code),
            reason: format!($($reason)+),
        }
    };
}

/// Returns an error.
macro_rules! fail {
    ($($error:tt)+) => {
        return Err(error!($($error)+))
    };
}

/// Returns an error unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            fail!($($error)+);
        }
    };
}

/// Turns a panic into an error, as none may unwind into C or end one of the runtime's threads.
pub fn catch_panic<T>(body: impl FnOnce() -> T) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(body));
    outcome.map_err(|_| error!(CL_OUT_OF_RESOURCES, "an internal error in cacl"))
}
