//! Windows. System calls go through `windows-sys`, and C's streams through `libc`.

mod files;
mod hooks;
mod machine;
mod memory;
mod process;

pub use files::{FileId, write_at_start};
pub use hooks::{has_killed_other_threads, on_exit, on_fork, stay_loaded};
pub use machine::{cache_size, clock_megahertz, physical_memory, prefer_huge_pages};
pub use memory::{FreshPages, try_read};
pub use process::{
    arguments, exit_as_failure, stdout_length, thread_name, write_stderr, write_stdout,
};
