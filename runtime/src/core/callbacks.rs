//! Destructor callbacks, which run when an object is destroyed.

use super::lock;
use std::sync::Mutex;

/// Runs its callbacks when dropped, the last registered first. As an object's last field, it runs
/// them once the object has let go of everything else.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn push(&self, callback: impl FnOnce() + Send + 'static) {
        lock(&self.0).push(Box::new(callback));
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        let callbacks = std::mem::take(&mut *lock(&self.0));
        callbacks.into_iter().rev().for_each(|callback| callback());
    }
}
