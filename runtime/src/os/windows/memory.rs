//! Watches the application's memory without exceptions or protection.

use std::ptr::{null, null_mut};
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, VirtualAlloc, VirtualFree,
};
use windows_sys::Win32::System::ProcessStatus::{
    K32QueryWorkingSetEx, PSAPI_WORKING_SET_EX_INFORMATION,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

/// Copies the bytes at an address. Returns false if they are unmapped.
pub fn try_read(address: usize, into: &mut [u8]) -> bool {
    let (to, length) = (into.as_mut_ptr().cast(), into.len());
    // SAFETY: `into` is writable, and the system checks the other address.
    unsafe { ReadProcessMemory(GetCurrentProcess(), address as _, to, length, null_mut()) != 0 }
}

/// New pages that can say whether anything has touched them.
pub struct FreshPages {
    address: usize,
    size: usize,
}

impl FreshPages {
    /// `None` if the system has no memory to spare, or cannot tell when it is touched.
    pub fn new(size: usize) -> Option<FreshPages> {
        // SAFETY: with no address given, this replaces no other mapping.
        let start = unsafe { VirtualAlloc(null(), size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
        let pages = (!start.is_null()).then(|| FreshPages { address: start as usize, size })?;
        (pages.resident() == Some(false)).then_some(pages)
    }

    pub fn address(&self) -> usize {
        self.address
    }

    /// The first read or write of a page puts it in the process's working set.
    pub fn were_touched(&self) -> bool {
        self.resident() == Some(true)
    }

    fn resident(&self) -> Option<bool> {
        const VALID: usize = 1;
        let question = |address: usize| PSAPI_WORKING_SET_EX_INFORMATION {
            VirtualAddress: address as _,
            ..Default::default()
        };
        let addresses = (self.address..self.address + self.size).step_by(region::page::size());
        let mut pages: Vec<_> = addresses.map(question).collect();
        let size = size_of_val(&pages[..]).try_into().ok()?;
        // SAFETY: the call writes at most `size` bytes, and `Flags` is the whole of its union.
        unsafe {
            (K32QueryWorkingSetEx(GetCurrentProcess(), pages.as_mut_ptr().cast(), size) != 0)
                .then(|| pages.iter().any(|page| page.VirtualAttributes.Flags & VALID != 0))
        }
    }
}

impl Drop for FreshPages {
    fn drop(&mut self) {
        // SAFETY: `new` allocated these pages, and their owner is done with them.
        unsafe { VirtualFree(self.address as _, 0, MEM_RELEASE) };
    }
}
