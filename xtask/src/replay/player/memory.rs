//! The driver's memory for one block of a launch: a buffer, an image or an SVM allocation.

use super::api::{Api, Called, Owned, Problem, flags};
use super::image::{create_image, read_image, write_image};
use crate::device::probe::Handle;
use cacl_protocol::recording::{Access, Image, ImageKind, Launch, Value};
use opencl_sys::*;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{null, null_mut};

/// An SVM allocation keeps this much of the alignment that it had.
const MAX_ALIGNMENT: u64 = 4096;

pub struct Memory<'a> {
    api: &'a Api,
    size: usize,
    access: Access,
    storage: Storage,
}

enum Storage {
    Buffer(Owned),
    /// Its rows are packed, whatever their pitches were.
    Image(Owned, Image),
    /// What was allocated, and where the block starts in that.
    Svm(*mut c_void, *mut u8),
}

/// The image that is all of a block, if no argument sees a buffer or another image there.
fn only_image(values: &[&Value]) -> Option<Image> {
    let Value::Image(first) = values.first()? else { return None };
    let is_same = |value: &&Value| matches!(value, Value::Image(it) if *first == Image { access: first.access, ..*it });
    (first.kind != ImageKind::Buffer && values.iter().all(is_same)).then_some(*first)
}

impl<'a> Memory<'a> {
    pub fn allocate(api: &'a Api, launch: &Launch, block: usize) -> Called<Self> {
        let values = launch.arguments.iter().map(|argument| &argument.value);
        let values = Vec::from_iter(values.filter(|value| value.block() == Some(block)));
        let accesses = values.iter().filter_map(|value| match value {
            Value::Pointer(pointer) => Some(pointer.access),
            Value::Image(image) => Some(image.access),
            _ => None,
        });
        let access = accesses.reduce(|a, b| if a == b { a } else { Access::ReadWrite });
        let (access, size) = (access.unwrap_or(Access::ReadWrite), launch.memory[block].size);
        let storage = match (launch.memory[block].address, only_image(&values)) {
            (Some(address), _) => allocate_svm(api, access, size, address)?,
            (None, Some(image)) => Storage::Image(create_image(api, &image, access, None)?, image),
            // SAFETY: there is no host pointer.
            (None, None) => Storage::Buffer(unsafe {
                create!(
                    api,
                    clCreateBuffer(api.context, flags(access), size, null_mut()),
                    clReleaseMemObject
                )?
            }),
        };
        Ok(Memory { api, size, access, storage })
    }

    /// `None` unless it is SVM.
    pub fn address(&self) -> Option<*mut u8> {
        if let Storage::Svm(_, start) = self.storage { Some(start) } else { None }
    }

    /// A buffer for some of the bytes. Any new objects go to `made`.
    pub fn buffer(
        &self,
        bytes: Range<usize>,
        access: Access,
        made: &mut Vec<Owned>,
    ) -> Called<Handle> {
        let (api, region) = (self.api, cl_buffer_region { origin: bytes.start, size: bytes.len() });
        // SAFETY: the region lives through the call, and the recording's was seen to lie in the block.
        let buffer = unsafe {
            match &self.storage {
                Storage::Buffer(whole) if region.size == self.size => return Ok(whole.handle),
                Storage::Buffer(whole) | Storage::Image(whole, _) => {
                    let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast());
                    create!(
                        api,
                        clCreateSubBuffer(whole.handle, flags(access), kind, region),
                        clReleaseMemObject
                    )?
                }
                Storage::Svm(_, start) => {
                    let (flags, start) =
                        (flags(self.access) | CL_MEM_USE_HOST_PTR, start.add(region.origin));
                    create!(
                        api,
                        clCreateBuffer(api.context, flags, region.size, start.cast()),
                        clReleaseMemObject
                    )?
                }
            }
        };
        Ok(made.push_mut(buffer).handle)
    }

    /// The object for an image argument that lies in the block.
    pub fn image(&self, image: &Image, made: &mut Vec<Owned>) -> Called<Handle> {
        if let Storage::Image(own, _) = &self.storage {
            return Ok(own.handle);
        }
        let buffer = self.buffer(image.offset..self.size, self.access, made)?;
        Ok(made.push_mut(create_image(self.api, image, image.access, Some(buffer))?).handle)
    }

    /// How far into an argument's object a byte of the block lies.
    pub fn offset_in(&self, argument: &Value, offset: usize) -> Option<usize> {
        match (&self.storage, argument) {
            (Storage::Image(_, image), _) => {
                let (index, row) =
                    image.rows().enumerate().find(|(_, row)| row.contains(&offset))?;
                Some(index * row.len() + offset - row.start)
            }
            (_, Value::Image(image)) => offset.checked_sub(image.offset),
            (_, Value::Pointer(pointer)) => offset.checked_sub(pointer.offset),
            _ => None,
        }
    }

    /// Copies some parts of the block's bytes to the device. The parts are sorted.
    pub fn write(&self, bytes: &[u8], parts: &[Range<usize>]) -> Called {
        let (api, queue) = (self.api, self.api.queue);
        if let Storage::Image(object, image) = &self.storage {
            return write_image(api, object.handle, image, bytes, parts);
        }
        parts.iter().try_for_each(|part| {
            let (from, size) = (bytes[part.clone()].as_ptr().cast(), part.len());
            // SAFETY: the part lies in `bytes`, which has the block's size, and the call blocks.
            unsafe {
                match &self.storage {
                    Storage::Svm(_, start) => {
                        copy_svm(api, start.add(part.start).cast(), from, size)
                    }
                    Storage::Buffer(it) | Storage::Image(it, _) => {
                        call!(
                            api,
                            clEnqueueWriteBuffer(
                                queue,
                                it.handle,
                                CL_TRUE,
                                part.start,
                                size,
                                from,
                                0,
                                null(),
                                null_mut()
                            )
                        )
                    }
                }
            }
        })
    }

    /// Copies the block from the device. The padding of an image's rows is left as it is.
    pub fn read(&self, bytes: &mut [u8]) -> Called {
        let (api, queue, size) = (self.api, self.api.queue, self.size);
        let to = bytes[..size].as_mut_ptr().cast();
        // SAFETY: the destination has room for the block, and the call blocks.
        unsafe {
            match &self.storage {
                Storage::Svm(_, start) => copy_svm(api, to, start.cast(), size),
                Storage::Buffer(it) => {
                    call!(
                        api,
                        clEnqueueReadBuffer(
                            queue,
                            it.handle,
                            CL_TRUE,
                            0,
                            size,
                            to,
                            0,
                            null(),
                            null_mut()
                        )
                    )
                }
                Storage::Image(it, image) => read_image(api, it.handle, image, bytes),
            }
        }
    }
}

impl Drop for Memory<'_> {
    fn drop(&mut self) {
        if let Storage::Svm(allocated, _) = self.storage {
            // SAFETY: the device has SVM, and every command has ended.
            unsafe {
                function!(self.api, clSVMFree).map(|free| free(self.api.context, allocated)).ok()
            };
        }
    }
}

/// Copies, and waits for that.
///
/// # Safety
/// Each address has `size` bytes, of the host's memory or of SVM.
unsafe fn copy_svm(api: &Api, to: *mut c_void, from: *const c_void, size: usize) -> Called {
    let queue = api.queue;
    // SAFETY: the caller vouches for the memory, and the call blocks.
    unsafe { call!(api, clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, size, 0, null(), null_mut())) }
}

/// Drivers need not take large alignments, so this allocates more than it needs.
fn allocate_svm(api: &Api, access: Access, size: usize, address: u64) -> Called<Storage> {
    if !api.has_svm() {
        return Err(Problem::Unsupported("the device has no shared virtual memory".into()));
    }
    // cacl's runtime must know the true bounds. It takes any alignment up to a page.
    let alignment = 1usize << (address | MAX_ALIGNMENT).trailing_zeros();
    let (asked, spare) = if api.is_cacl { (alignment as u32, 0) } else { (0, alignment) };
    // SAFETY: the device has SVM.
    let allocated =
        unsafe { function!(api, clSVMAlloc)?(api.context, flags(access), size + spare, asked) };
    if allocated.is_null() {
        return Err(Problem::Failed(format!("refused {size} bytes in clSVMAlloc")));
    }
    Ok(Storage::Svm(allocated, allocated.map_addr(|it| it.next_multiple_of(alignment)).cast()))
}
