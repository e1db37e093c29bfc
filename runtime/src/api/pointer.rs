//! The pointers that C passes in, typed by what the specification promises of each.
//!
//! Only a C caller can make an [`In`] or an [`Out`]. By calling, it promises that each one is null
//! or valid for as many elements as the specification says, and entry points ask for no more.
//! Nothing is assumed of alignment, nor of a [`Handle`].

use crate::core::handle::{self, Object, Typed};
use crate::error::Result;
use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::sync::Arc;

#[repr(transparent)]
pub struct Handle<T>(usize, PhantomData<fn() -> T>);

#[repr(transparent)]
pub struct In<T>(*const T);

#[repr(transparent)]
pub struct Out<T>(*mut T);

/// A pointer that only goes back to the application's callback.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct UserData(usize);

macro_rules! copy_for_any_type {
    ($($name:ident),*) => {$(
        impl<T> Copy for $name<T> {}

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> $name<T> {
            pub fn address(self) -> usize {
                self.0 as usize
            }

            pub fn is_null(self) -> bool {
                self.address() == 0
            }
        }
    )*};
}
copy_for_any_type!(Handle, In, Out);

impl<T: Object> Handle<T> {
    pub fn from_address(address: usize) -> Self {
        Handle(address, PhantomData)
    }

    pub fn of(object: &T) -> Self {
        Self::from_address(object.id().address())
    }

    /// Hands the application its first reference.
    pub fn publish(object: &Arc<T>) -> Self {
        Self::from_address(handle::publish(object))
    }

    pub fn get(self) -> Result<Arc<T>>
    where
        T: Typed,
    {
        handle::resolve(self.0)
    }
}

impl<T: Copy> In<T> {
    pub fn null() -> Self {
        In(std::ptr::null())
    }

    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    pub fn at(self, index: usize) -> Option<T> {
        // SAFETY: the caller's promise, as the module describes it.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }

    pub fn get(self) -> Option<T> {
        self.at(0)
    }

    /// The value, which errors call `name`.
    pub fn require(self, name: &str) -> Result<T> {
        self.get().ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null"))
    }

    /// Empty for a null pointer.
    pub fn iter(self, count: usize) -> impl Iterator<Item = T> {
        (0..count).map_while(move |index| self.at(index))
    }

    /// A list that must not be empty.
    pub fn list(self, count: u32, name: &str) -> Result<Vec<T>> {
        ensure!(count != 0 && !self.is_null(), CL_INVALID_VALUE, "{name} is null or empty");
        Ok(self.iter(count as usize).collect())
    }

    /// A list that may be left out, with a null pointer and a count of 0.
    pub fn optional_list(self, count: u32, name: &str) -> Result<Vec<T>> {
        let agree = (count == 0) == self.is_null();
        ensure!(agree, CL_INVALID_VALUE, "{name} must be null exactly when its count is 0");
        Ok(self.iter(count as usize).collect())
    }
}

impl<T: Copy + Default + PartialEq + std::fmt::LowerHex> In<T> {
    /// A list of names and values, with the 0 that ends it; empty for a null pointer.
    pub fn properties(self) -> Result<Vec<T>> {
        self.properties_if(|_| true)
    }

    /// The same, but it stops at a name that is not known, since the list may have no end.
    pub fn properties_if(self, is_known: impl Fn(T) -> bool) -> Result<Vec<T>> {
        let mut list = Vec::new();
        while let Some(name) = self.at(list.len()) {
            let is_new = list.iter().step_by(2).all(|earlier| *earlier != name);
            ensure!(is_new, CL_INVALID_VALUE, "a property is given twice");
            list.push(name);
            if name == T::default() {
                break;
            }
            ensure!(is_known(name), CL_INVALID_VALUE, "property {name:#x} is not supported");
            list.extend(self.at(list.len()));
        }
        Ok(list)
    }
}

impl In<u8> {
    /// Borrows the bytes for the length of the call.
    pub fn bytes(&self, size: usize) -> Option<&[u8]> {
        let possible = !self.is_null() && isize::try_from(size).is_ok();
        // SAFETY: the caller's promise, as the module describes it.
        possible.then(|| unsafe { std::slice::from_raw_parts(self.0, size) })
    }
}

impl In<c_char> {
    pub fn c_str(&self) -> Option<&CStr> {
        // SAFETY: the caller's promise, which for a string includes its terminator.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    pub fn text(&self) -> Option<Cow<'_, str>> {
        self.c_str().map(CStr::to_string_lossy)
    }
}

impl<T: Copy> Out<T> {
    pub fn null() -> Self {
        Out(std::ptr::null_mut())
    }

    pub fn to_in(self) -> In<T> {
        In(self.0)
    }

    /// Does nothing for a null pointer.
    pub fn set(self, value: T) {
        self.set_all(&[value]);
    }

    pub fn set_all(self, values: &[T]) {
        if !self.is_null() {
            let (from, to) = (values.as_ptr().cast::<u8>(), self.0.cast::<u8>());
            // SAFETY: the caller's promise, as the module describes it; `values` is our memory.
            unsafe { to.copy_from_nonoverlapping(from, size_of_val(values)) }
        }
    }

    /// Answers a call that takes `num_entries`, an array and a place for the count.
    pub fn set_list(self, room: u32, count: Out<u32>, values: &[T]) -> Result<()> {
        ensure!(room != 0 || self.is_null(), CL_INVALID_VALUE, "num_entries is 0");
        self.set_all(&values[..values.len().min(room as usize)]);
        count.set(values.len() as u32);
        Ok(())
    }
}

impl UserData {
    pub fn check_has<F>(self, callback: &Option<F>) -> Result<()> {
        let usable = callback.is_some() || self.0 == 0;
        ensure!(usable, CL_INVALID_VALUE, "user_data is given without pfn_notify");
        Ok(())
    }
}

pub fn require_callback<F>(callback: Option<F>) -> Result<F> {
    callback.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is null"))
}

/// The value that a list from [`In::properties`] gives a name.
pub fn property(list: &[u64], name: u64) -> Option<u64> {
    list.as_chunks().0.iter().find(|[listed, _]| *listed == name).map(|[_, value]| *value)
}
