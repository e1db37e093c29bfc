//! The processor and the memory, as the operating system describes them.

use std::ops::Range;
use std::ptr::null_mut;
use windows_sys::Win32::System::Registry::{HKEY_LOCAL_MACHINE, RRF_RT_REG_DWORD, RegGetValueW};
use windows_sys::Win32::System::SystemInformation::{
    GetLogicalProcessorInformation, GlobalMemoryStatusEx, MEMORYSTATUSEX, RelationCache,
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION,
};
use windows_sys::w;

/// Windows gives large pages only at allocation, and only to a user with a special privilege.
pub fn prefer_huge_pages(_addresses: Range<usize>) {}

pub fn physical_memory() -> u64 {
    let size = size_of::<MEMORYSTATUSEX>() as u32;
    let mut status = MEMORYSTATUSEX { dwLength: size, ..Default::default() };
    // SAFETY: the call writes only `status`.
    unsafe { GlobalMemoryStatusEx(&mut status) };
    status.ullTotalPhys
}

/// 0 where the system does not say.
pub fn clock_megahertz() -> u32 {
    let (key, name) = (w!(r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"), w!("~MHz"));
    let (mut clock, mut size) = (0u32, size_of::<u32>() as u32);
    let into = (&raw mut clock).cast();
    // SAFETY: the names end in NUL, and the call writes at most `size` bytes.
    unsafe {
        RegGetValueW(HKEY_LOCAL_MACHINE, key, name, RRF_RT_REG_DWORD, null_mut(), into, &mut size)
    };
    clock
}

/// Of the largest cache; 0 where the system does not say.
pub fn cache_size() -> u64 {
    type Part = SYSTEM_LOGICAL_PROCESSOR_INFORMATION;
    let mut size = 0;
    // SAFETY: each call writes at most `size` bytes, and a cache's record holds the union's `Cache`.
    unsafe {
        GetLogicalProcessorInformation(null_mut(), &mut size);
        let mut parts = vec![Part::default(); (size as usize).div_ceil(size_of::<Part>())];
        GetLogicalProcessorInformation(parts.as_mut_ptr(), &mut size);
        let caches = parts.iter().filter(|part| part.Relationship == RelationCache);
        caches.map(|part| part.Anonymous.Cache.Size.into()).max().unwrap_or(0)
    }
}
