//! What a queue's commands do, as data: each says which memory it uses, and can be run.

use super::command_buffer::Replay;
use super::context::Context;
use super::handle::Object;
use super::launch::Launch;
use super::map_view::MapView;
use super::memory::Memory;
use super::queue::Queue;
use super::rect::Rect;
use super::storage::{Access, Storage};
use super::window::Window;
use crate::error::Result;
use std::ffi::c_void;
use std::sync::Arc;

/// Takes the queue's handle, the pointers with their count, and the application's data.
pub type FreeCallback = extern "C" fn(usize, u32, *mut usize, usize);

pub enum Command {
    /// Does no work, and only orders other commands: a marker, a barrier or a migration, say.
    Nothing,
    /// Any read, write or copy of a buffer, an image or SVM.
    Copy {
        to: Window,
        from: Window,
    },
    Fill {
        to: Window,
        pattern: Vec<u8>,
    },
    Map {
        region: Window,
        for_writing: bool,
        view: Option<Arc<MapView>>,
    },
    Unmap {
        /// Empty for SVM, where the application gives only the start.
        region: Window,
        view: Option<Arc<MapView>>,
    },
    Launch(Box<Launch>),
    Native(NativeKernel),
    Replay(Replay),
    /// With a callback and its data, the application frees the memory itself.
    FreeSvm {
        queue: Arc<Queue>,
        pointers: Vec<usize>,
        callback: Option<(FreeCallback, usize)>,
    },
}

pub struct NativeKernel {
    pub function: extern "C" fn(*mut c_void),
    /// With the buffers' addresses in place of their handles.
    pub arguments: Vec<u8>,
    pub buffers: Vec<Arc<Memory>>,
}

/// A region of memory that a command uses.
pub struct MemoryUse<'a> {
    pub rect: Rect,
    /// `None` for the application's own memory.
    pub storage: Option<&'a Storage>,
    pub access: Access,
}

impl Command {
    /// Visits the memory that the command names. A kernel can also follow pointers into SVM.
    pub fn visit_memory(&self, mut visit: impl FnMut(MemoryUse)) {
        self.visit_with(&mut visit);
    }

    fn visit_with(&self, visit: &mut dyn FnMut(MemoryUse)) {
        let mut window = |window: &Window, access| {
            visit(MemoryUse { rect: *window.rect(), storage: window.storage(), access })
        };
        match self {
            Command::Nothing => {}
            // An application may "write" a buffer from its own host pointer, which changes nothing.
            Command::Copy { to, from } if to.rect() == from.rect() => window(to, Access::Reads),
            Command::Copy { to, from } => {
                window(from, Access::Reads);
                window(to, Access::Writes);
            }
            Command::Fill { to, .. } => window(to, Access::Writes),
            Command::Map { region, for_writing: false, .. } => window(region, Access::Reads),
            Command::Map { region, .. } | Command::Unmap { region, .. } => {
                window(region, Access::MayWrite)
            }
            Command::Launch(launch) => {
                launch.memory().for_each(|(it, access)| window(it, access));
                launch
                    .addressed()
                    .iter()
                    .for_each(|it| window(&Window::whole(it), Access::MayWrite))
            }
            Command::Native(kernel) => {
                kernel.buffers.iter().for_each(|it| window(&Window::whole(it), Access::MayWrite))
            }
            Command::Replay(replay) => {
                replay.steps.iter().for_each(|it| it.task.command.visit_with(visit))
            }
            Command::FreeSvm { queue, pointers, .. } => {
                for svm in pointers.iter().filter_map(|&pointer| queue.context.svm.find(pointer)) {
                    window(&Window::whole_storage(svm.storage), Access::Writes);
                }
            }
        }
    }

    /// Whether it names a storage, or has a kernel that is said to follow pointers into USM.
    pub fn may_use(&self, storage: &Storage) -> bool {
        match self {
            Command::Replay(replay) => {
                replay.steps.iter().any(|it| it.task.command.may_use(storage))
            }
            Command::Launch(launch) if launch.reaches_usm => true,
            _ => {
                let mut is_named = false;
                self.visit_memory(|used| {
                    is_named |= used.storage.is_some_and(|it| std::ptr::eq(it, storage))
                });
                is_named
            }
        }
    }

    /// Whether it runs a function of the application's.
    pub fn calls_host(&self) -> bool {
        matches!(self, Command::Native(_) | Command::FreeSvm { callback: Some(_), .. })
    }

    /// Refuses a command that is sure to write pages that the application has made read-only.
    pub fn check_protection(&self) -> Result<()> {
        let mut refused = None;
        self.visit_memory(|MemoryUse { rect, storage, access }| {
            if access == Access::Writes && storage.is_some_and(Storage::is_write_protected) {
                refused = Some(rect.span().start);
            }
        });
        match refused {
            Some(address) => {
                fail!(CL_INVALID_OPERATION, "the host memory at {address:#x} is read-only")
            }
            None => Ok(()),
        }
    }

    pub fn run(&mut self, context: &Context) -> Result<()> {
        match self {
            Command::Nothing => {}
            Command::Copy { to, from } => to.copy_from(from),
            Command::Fill { to, pattern } => to.fill(pattern),
            Command::Map { region, for_writing, .. } => {
                region.storage().inspect(|it| it.begin_map(region.rect().span(), *for_writing));
            }
            Command::Unmap { region, view } => {
                view.iter().for_each(|view| view.write_back());
                region.storage().inspect(|it| it.end_map(region.rect().span()));
            }
            Command::Launch(launch) => return launch.run(),
            Command::Native(kernel) => kernel.run(),
            Command::Replay(replay) => return replay.run(|_, step| step.task.run(context)),
            Command::FreeSvm { queue, pointers, callback: Some((free, data)) } => {
                free(queue.id().address(), pointers.len() as u32, pointers.as_mut_ptr(), *data)
            }
            Command::FreeSvm { queue, pointers, callback: None } => {
                pointers.iter().for_each(|&it| queue.context.svm.remove(it))
            }
        }
        Ok(())
    }
}

impl NativeKernel {
    fn run(&mut self) {
        let NativeKernel { function, arguments, buffers } = self;
        // The runtime cannot see what the function writes.
        buffers.iter().for_each(|buffer| buffer.storage.mark_initialised(buffer.addresses()));
        // It casts the block to a struct, so the block is aligned as `malloc` would align it.
        arguments.resize(arguments.len().next_multiple_of(size_of::<u128>()), 0);
        let mut aligned: Vec<_> =
            arguments.as_chunks().0.iter().copied().map(u128::from_ne_bytes).collect();
        function(if aligned.is_empty() {
            std::ptr::null_mut()
        } else {
            aligned.as_mut_ptr().cast()
        });
    }
}
