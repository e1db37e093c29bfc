//! Unix. System calls go through `rustix`, and what belongs to the C library through `libc`.

mod files;
mod hooks;
#[cfg(target_os = "linux")]
mod linux;
mod machine;
#[cfg(target_os = "macos")]
mod macos;
mod pages;
mod process;
#[cfg(target_os = "linux")]
mod thread_name;

pub use files::{FileId, write_at_start};
pub use hooks::{has_killed_other_threads, on_exit, on_fork, stay_loaded};
#[cfg(target_os = "linux")]
pub use linux::{arguments, cache_size, clock_megahertz, try_read};
pub use machine::{physical_memory, prefer_huge_pages};
#[cfg(target_os = "macos")]
pub use macos::{arguments, cache_size, clock_megahertz, thread_name, try_read};
pub use pages::FreshPages;
pub use process::{exit_as_failure, stdout_length, write_stderr, write_stdout};
#[cfg(target_os = "linux")]
pub use thread_name::thread_name;
