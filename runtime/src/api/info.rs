//! The answer to a `clGet*Info` query, as the bytes that C gets.

use super::pointer::{Handle, Out};
use crate::core::handle::Object;
use crate::error::{Error, Result};
use opencl_sys::*;

pub enum Info {
    Bytes(Vec<u8>),
    /// The caller's array says where each of these goes.
    Binaries(Vec<Vec<u8>>),
}

/// A value with a C representation.
pub trait Plain {
    fn append_to(&self, bytes: &mut Vec<u8>);
}

macro_rules! plain_numbers {
    ($($type:ty),*) => {$(
        impl Plain for $type {
            fn append_to(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_ne_bytes());
            }
        }
    )*};
}
plain_numbers!(i32, u32, u64, isize, usize);

impl Plain for bool {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        cl_bool::from(*self).append_to(bytes);
    }
}

/// A `const char *` that stays valid.
impl Plain for &'static std::ffi::CStr {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        (self.as_ptr() as usize).append_to(bytes);
    }
}

/// A `cl_name_version`.
impl Plain for (&str, cl_version) {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.1.append_to(bytes);
        let end = bytes.len() + CL_NAME_VERSION_MAX_NAME_SIZE;
        bytes.extend(self.0.as_bytes());
        bytes.resize(end, 0);
    }
}

impl Info {
    pub fn of<T: Plain>(value: T) -> Info {
        Info::list([value])
    }

    pub fn list<T: Plain>(values: impl IntoIterator<Item = T>) -> Info {
        let mut bytes = Vec::new();
        values.into_iter().for_each(|value| value.append_to(&mut bytes));
        Info::Bytes(bytes)
    }

    pub fn text(text: impl AsRef<[u8]>) -> Info {
        Info::Bytes([text.as_ref(), &[0]].concat())
    }

    pub fn handle<T: Object>(object: &std::sync::Arc<T>) -> Info {
        Info::handle_or_null(Some(object))
    }

    pub fn handle_or_null<T: Object>(object: Option<&std::sync::Arc<T>>) -> Info {
        Info::of(object.map_or(0, |object| Handle::of(&**object).address()))
    }

    pub fn references(object: &std::sync::Arc<impl Object>) -> Info {
        Info::of(object.id().references())
    }

    pub fn unknown(name: cl_uint) -> Error {
        error!(CL_INVALID_VALUE, "{name:#x} is not a query that this call answers")
    }

    pub fn deliver(self, room: usize, value: Out<u8>, size_ret: Out<usize>) -> Result<()> {
        let size = match &self {
            Info::Bytes(bytes) => bytes.len(),
            Info::Binaries(binaries) => binaries.len() * size_of::<usize>(),
        };
        let fits = value.is_null() || room >= size;
        ensure!(fits, CL_INVALID_VALUE, "the answer has {size} bytes, with room for {room}");
        match self {
            Info::Bytes(bytes) => value.set_all(&bytes),
            Info::Binaries(binaries) => {
                let places = value.to_in().cast::<Out<u8>>().iter(binaries.len());
                places.zip(&binaries).for_each(|(place, binary)| place.set_all(binary));
            }
        }
        size_ret.set(size);
        Ok(())
    }
}
