//! Unix, through `rustix`. Only signal dispositions and `waitid` need `libc`.

mod files;
mod processes;
mod signals;
mod terminal;

pub use files::{
    Change, is_executable, is_root, is_same_file, make_executable, private_dir, private_temp_dir,
    share_with_all_users, symlink, touch_directory,
};
pub use processes::{
    ProcessGroup, adopt_orphans, ended_child, kill, living_processes, reap, spawn,
};
pub use signals::{INTERRUPT, catch_stop_signals, ending_signal, send_signal, signal_name};
pub use terminal::{Foreground, has_terminal, replace_output};

/// Call this once, before starting any child.
pub fn prepare_process() {
    signals::end_quietly_on_closed_pipe();
}

/// Only Windows has a registry.
pub fn registered_drivers() -> Vec<String> {
    Vec::new()
}
