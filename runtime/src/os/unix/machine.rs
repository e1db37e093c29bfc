//! The machine's memory.

use std::ops::Range;

/// Asks for transparent huge pages, which save kernels that stride through large buffers most of
/// their TLB misses and page faults.
#[cfg(target_os = "linux")]
pub fn prefer_huge_pages(addresses: Range<usize>) {
    const HUGE_PAGE: usize = 2 << 20;
    let whole = addresses.start.next_multiple_of(HUGE_PAGE)..addresses.end / HUGE_PAGE * HUGE_PAGE;
    if !whole.is_empty() {
        use rustix::mm::{Advice, madvise};
        // SAFETY: this advice changes no contents, and the system may refuse it.
        let _ = unsafe { madvise(whole.start as _, whole.len(), Advice::LinuxHugepage) };
    }
}

/// macOS has no transparent huge pages.
#[cfg(target_os = "macos")]
pub fn prefer_huge_pages(_: Range<usize>) {}

fn system_value(name: libc::c_int) -> u64 {
    // SAFETY: `sysconf` accepts any name.
    unsafe { libc::sysconf(name) }.max(0) as u64
}

pub fn physical_memory() -> u64 {
    system_value(libc::_SC_PHYS_PAGES) * system_value(libc::_SC_PAGESIZE)
}
