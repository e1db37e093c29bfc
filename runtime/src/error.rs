//! Errors: an OpenCL code, with the reason in words.

use opencl_sys::cl_int;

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
