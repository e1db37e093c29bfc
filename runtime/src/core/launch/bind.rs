//! Turns a kernel's arguments into the memory that the engine gets.

use super::{Bound, Launch};
use crate::core::kernel::Argument;
use crate::core::storage::Access;
use crate::core::window::Window;
use cacl_engine::{Argument as Passed, ParamKind};
use std::sync::Arc;

impl Launch {
    /// Whether the application has released the argument's memory. That is so even while an earlier
    /// command keeps the memory alive, so that a finding never depends on timing.
    pub(super) fn is_released(&self, argument: &Argument) -> bool {
        match argument {
            Argument::Object(object, _) => object.upgrade().is_none_or(|it| it.is_released()),
            Argument::Svm { storage, address, .. } => {
                let current = self.context.svm.find(*address);
                current.is_none_or(|it| Arc::as_ptr(&it.storage) != storage.as_ptr())
            }
            _ => false,
        }
    }

    /// `None` if the argument's memory is gone.
    pub(super) fn bind(&mut self, index: usize, argument: Argument) -> Option<Passed> {
        let (window, passed) = match argument {
            Argument::Value(bytes) => return Some(Passed::Value(bytes)),
            Argument::Local(size) => return Some(Passed::Local(size)),
            Argument::Null | Argument::SystemPointer => return Some(Passed::Null),
            Argument::Stray(address) => {
                self.strays.push(index);
                return Some(Passed::Pointer(no_memory_at(address), 0));
            }
            Argument::Object(object, offset) => {
                let mut object = object.upgrade()?;
                let (address, flags) = (object.address + offset, object.flags);
                self.addressed.extend(object.addressed().cloned());
                // In SVM a sub-buffer is just a pointer, which may be used to reach its neighbours.
                if object.image.is_none()
                    && self.context.svm.find(address).is_some()
                    && let Some(parent) = &object.parent
                {
                    object = parent.clone();
                }
                let passed = match &object.image {
                    Some(layout) => Passed::Image(
                        layout.for_kernel(object.address),
                        object.storage.shadow_at(object.address),
                    ),
                    None => Passed::Pointer(
                        object.storage.for_kernel(object.addresses(), flags),
                        address - object.address,
                    ),
                };
                (Window::whole(&object), passed)
            }
            Argument::Svm { storage, flags, address } => {
                let storage = storage.upgrade()?;
                let memory = storage.for_kernel(storage.addresses(), flags);
                let passed = Passed::Pointer(memory, address - storage.address);
                (Window::whole_storage(storage), passed)
            }
        };
        let only_reads = match self.function.kernel().signature().params[index].kind {
            ParamKind::Image { writes, .. } => !writes,
            _ => matches!(&passed, Passed::Pointer(memory, _) if !memory.writable),
        };
        let access = if only_reads { Access::Reads } else { Access::MayWrite };
        self.bound.push(Bound { index, window, access });
        Some(passed)
    }
}

/// No bytes, so that a pointer keeps its value and every access through it is out of bounds.
fn no_memory_at(address: usize) -> cacl_engine::Memory {
    cacl_engine::Memory {
        start: address as *mut u8,
        size: 0,
        readable: true,
        writable: true,
        is_write_protected: false,
        is_seen_by_host: false,
        shadow: None,
    }
}
