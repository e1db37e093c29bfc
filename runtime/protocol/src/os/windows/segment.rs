//! Shared memory: a named section that no file backs.

use super::{owned, wide};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::{NonNull, null, null_mut};
use windows_sys::Wdk::Foundation::{NtQueryObject, ObjectBasicInformation};
use windows_sys::Win32::Foundation::{ERROR_ALREADY_EXISTS, GetLastError, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Memory::{
    CreateFileMappingW, FILE_MAP_WRITE, MEMORY_MAPPED_VIEW_ADDRESS, MapViewOfFile,
    OpenFileMappingW, PAGE_READWRITE, UnmapViewOfFile,
};
use windows_sys::Win32::System::WindowsProgramming::PUBLIC_OBJECT_BASIC_INFORMATION;

pub type SegmentId = i32;

/// Shared memory, mapped at a page boundary until this is dropped.
pub struct Segment {
    id: SegmentId,
    /// Each process that has the memory keeps a handle, so that the handles count them.
    section: OwnedHandle,
    address: NonNull<u8>,
}

fn name(id: SegmentId) -> Vec<u16> {
    wide(&format!(r"Local\cacl-{id:08x}"))
}

impl Segment {
    /// Zeroed memory that goes away with the last process that has it attached.
    pub fn create(size: usize) -> io::Result<Self> {
        let (high, low) = ((size as u64 >> 32) as u32, size as u32);
        loop {
            let id = RandomState::new().hash_one(()) as SegmentId;
            let (name, no_file) = (name(id), INVALID_HANDLE_VALUE);
            // SAFETY: the name ends in NUL, and the handle is a new one.
            let (section, was_there) = unsafe {
                let section =
                    CreateFileMappingW(no_file, null(), PAGE_READWRITE, high, low, name.as_ptr());
                (owned(section)?, GetLastError() == ERROR_ALREADY_EXISTS)
            };
            if !was_there {
                return Segment::map(id, section, size);
            }
        }
    }

    /// Fails if the segment is smaller than this.
    pub fn attach(id: SegmentId, size: usize) -> io::Result<Self> {
        // SAFETY: the name ends in NUL, and the handle is a new one.
        let section = unsafe { owned(OpenFileMappingW(FILE_MAP_WRITE, 0, name(id).as_ptr())) }?;
        Segment::map(id, section, size)
    }

    fn map(id: SegmentId, section: OwnedHandle, size: usize) -> io::Result<Self> {
        // SAFETY: the system puts the view where nothing else is.
        let view = unsafe { MapViewOfFile(section.as_raw_handle(), FILE_MAP_WRITE, 0, 0, size) };
        let address = NonNull::new(view.Value.cast()).ok_or_else(io::Error::last_os_error)?;
        Ok(Segment { id, section, address })
    }

    pub fn id(&self) -> SegmentId {
        self.id
    }

    pub fn address(&self) -> NonNull<u8> {
        self.address
    }

    /// Whether it is mapped anywhere else too.
    pub fn is_shared(&self) -> bool {
        let mut status = PUBLIC_OBJECT_BASIC_INFORMATION::default();
        let (section, size) = (self.section.as_raw_handle(), size_of_val(&status) as u32);
        let into = (&raw mut status).cast();
        // SAFETY: the call writes at most `size` bytes.
        unsafe { NtQueryObject(section, ObjectBasicInformation, into, size, null_mut()) };
        status.HandleCount > 1
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        let view = MEMORY_MAPPED_VIEW_ADDRESS { Value: self.address.as_ptr().cast() };
        // SAFETY: `MapViewOfFile` returned this address, and no reference into it outlives `self`.
        unsafe { UnmapViewOfFile(view) };
    }
}
