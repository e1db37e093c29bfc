//! The processor and the memory, as the operating system describes them.

use std::ops::Range;

/// Asks for transparent huge pages, which save kernels that stride through large buffers most of
/// their TLB misses and page faults.
pub fn prefer_huge_pages(addresses: Range<usize>) {
    const HUGE_PAGE: usize = 2 << 20;
    let whole = addresses.start.next_multiple_of(HUGE_PAGE)..addresses.end / HUGE_PAGE * HUGE_PAGE;
    #[cfg(target_os = "linux")]
    if !whole.is_empty() {
        use rustix::mm::{Advice, madvise};
        // SAFETY: this advice changes no contents, and the system may refuse it.
        let _ = unsafe { madvise(whole.start as _, whole.len(), Advice::LinuxHugepage) };
    }
}

fn system_value(name: libc::c_int) -> u64 {
    // SAFETY: `sysconf` accepts any name.
    unsafe { libc::sysconf(name) }.max(0) as u64
}

pub fn physical_memory() -> u64 {
    system_value(libc::_SC_PHYS_PAGES) * system_value(libc::_SC_PAGESIZE)
}

/// The first number after a name in `/proc/cpuinfo`; 0 where the system gives none.
fn cpu_figure(name: &str) -> u64 {
    let text = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let line = text.lines().find(|line| line.starts_with(name));
    let mut numbers = line.into_iter().flat_map(|line| line.split([' ', '.']));
    numbers.find_map(|word| word.parse().ok()).unwrap_or(0)
}

pub fn clock_megahertz() -> u32 {
    static CLOCK: std::sync::LazyLock<u64> = std::sync::LazyLock::new(|| cpu_figure("cpu MHz"));
    *CLOCK as u32
}

pub fn cache_size() -> u64 {
    cpu_figure("cache size") << 10
}
