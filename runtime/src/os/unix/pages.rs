//! New pages that can say whether anything has touched them, without signals or protection.

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};

pub struct FreshPages {
    address: usize,
    size: usize,
}

impl FreshPages {
    /// `None` if the system has no memory to spare, or cannot tell when it is touched.
    pub fn new(size: usize) -> Option<FreshPages> {
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: with no address given, this replaces no other mapping.
        let start =
            unsafe { mmap_anonymous(std::ptr::null_mut(), size, access, MapFlags::PRIVATE) };
        let pages = FreshPages { address: start.ok()? as usize, size };
        // Under `mlockall` the pages are resident from the start.
        (pages.isolate() && pages.resident() == Some(false)).then_some(pages)
    }

    pub fn address(&self) -> usize {
        self.address
    }

    /// The first read or write of a page makes it resident.
    pub fn were_touched(&self) -> bool {
        self.resident() == Some(true)
    }

    /// Keeps them out of huge pages, which a touch of their neighbours would make resident.
    #[cfg(target_os = "linux")]
    fn isolate(&self) -> bool {
        use rustix::mm::{Advice, madvise};
        // SAFETY: this advice changes no contents.
        let outcome = unsafe { madvise(self.address as _, self.size, Advice::LinuxNoHugepage) };
        // A system without huge pages does not know the advice.
        matches!(outcome, Ok(()) | Err(rustix::io::Errno::INVAL))
    }

    /// macOS has no transparent huge pages.
    #[cfg(target_os = "macos")]
    fn isolate(&self) -> bool {
        true
    }

    fn resident(&self) -> Option<bool> {
        let mut flags = vec![0u8; self.size.div_ceil(region::page::size())];
        // SAFETY: the pages are mapped, and `flags` has a byte for each.
        let status =
            unsafe { libc::mincore(self.address as _, self.size, flags.as_mut_ptr().cast()) };
        (status == 0).then(|| flags.iter().any(|flags| flags & 1 != 0))
    }
}

impl Drop for FreshPages {
    fn drop(&mut self) {
        // SAFETY: `new` mapped these pages, and their owner is done with them.
        let _ = unsafe { munmap(self.address as _, self.size) };
    }
}
