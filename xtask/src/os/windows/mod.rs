//! Windows, through `windows-sys`.

mod console;
mod files;
mod jobs;
mod processes;
mod registry;
mod signals;

pub use console::{Foreground, has_terminal, replace_output};
pub use files::{
    Change, is_executable, is_same_file, make_executable, private_dir, private_temp_dir,
    share_with_all_users, symlink, touch_directory,
};
pub use jobs::{ProcessGroup, spawn};
pub use processes::{adopt_orphans, ended_child, is_root, kill, living_processes, reap};
pub use registry::registered_drivers;
pub use signals::{INTERRUPT, catch_stop_signals, ending_signal, send_signal, signal_name};

use cacl_protocol::{checked, owned};

/// Call this once, before starting any child.
pub fn prepare_process() {
    adopt_orphans();
    signals::show_no_error_dialogs();
    console::end_quietly_on_closed_pipe();
}
