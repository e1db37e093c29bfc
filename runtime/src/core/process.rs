//! What the runtime does when the application forks, exits or unloads the library.

use super::{handle, lock, report, scheduler};
use crate::os;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard, TryLockError};

/// Every global lock, so that a `fork` finds each in a state that the child can use.
struct Locks {
    graph: MutexGuard<'static, scheduler::Graph>,
    reports: MutexGuard<'static, report::Reports>,
    _handles: MutexGuard<'static, handle::Table>,
}

thread_local! {
    // With no destructor, this can still be used while the thread ends.
    static HELD: Cell<ManuallyDrop<Option<Locks>>> = const { Cell::new(ManuallyDrop::new(None)) };
}

extern "C" fn before_fork() {
    HELD.set(ManuallyDrop::new(Some(Locks {
        graph: lock(&scheduler::GRAPH),
        reports: lock(&report::REPORTS),
        _handles: lock(&handle::TABLE),
    })));
}

extern "C" fn in_parent() {
    drop(ManuallyDrop::into_inner(HELD.take()));
}

extern "C" fn in_child() {
    if let Some(mut locks) = ManuallyDrop::into_inner(HELD.take()) {
        locks.graph.leave_to_parent();
        locks.reports.leave_to_parent();
    }
}

/// Whether a thread held this lock when it was killed at exit. Taking it would wait for ever, and
/// what it guards may be half changed.
pub fn is_abandoned<T>(mutex: &Mutex<T>) -> bool {
    os::has_killed_other_threads() && matches!(mutex.try_lock(), Err(TryLockError::WouldBlock))
}

/// Makes the final reports. If the application is failing already, it keeps its own exit status.
fn at_exit(status: u8) {
    let must_fail = crate::error::catch_panic(report::finish).unwrap_or(false);
    if must_fail && status == 0 {
        os::exit_as_failure();
    }
}

pub fn install_hooks() {
    // The runtime's threads and handles outlive a `dlclose`.
    os::stay_loaded();
    os::on_exit(at_exit);
    os::on_fork(before_fork, in_parent, in_child);
}

/// Aborts, after flushing what the application has printed.
pub fn abort() -> ! {
    os::write_stdout(&[]);
    std::process::abort()
}

/// For a thread that has nothing left to do, as the tool is about to end the process.
pub fn wait_to_be_ended() -> ! {
    loop {
        std::thread::sleep(std::time::Duration::from_secs(60));
    }
}

/// Names this process in findings. It is a label to read, so it has fewer quotes than a shell needs.
pub fn command_line() -> String {
    const MAX_CHARS: usize = 1000;
    let quoted = |word: String| match word.contains(char::is_whitespace) {
        true => format!("'{}'", word.replace(char::is_control, " ")),
        false => word,
    };
    let words: Vec<_> = os::arguments().into_iter().map(quoted).collect();
    format!("{:.MAX_CHARS$}", words.join(" "))
}
