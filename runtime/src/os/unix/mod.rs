//! Unix. System calls go through `rustix`, and what belongs to the C library through `libc`.

mod files;
mod hooks;
mod machine;
mod memory;
mod pages;
mod process;
#[cfg(target_os = "linux")]
mod thread_name;

pub use files::{FileId, write_at_start};
pub use hooks::{on_exit, on_fork, stay_loaded};
pub use machine::{cache_size, clock_megahertz, physical_memory, prefer_huge_pages};
pub use memory::try_read;
pub use pages::FreshPages;
pub use process::{arguments, exit_as_failure, stdout_length, write_stderr, write_stdout};
#[cfg(target_os = "linux")]
pub use thread_name::thread_name;

#[cfg(not(target_os = "linux"))]
pub fn thread_name() -> Option<String> {
    None
}
