//! Living in the application's process: `fork`, `dlclose`, exit and its standard output.

use super::{handle, lock, report, running, scheduler};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::MutexGuard;

/// Every global lock, so that a `fork` finds each in a state that the child can use.
struct Locks {
    graph: MutexGuard<'static, scheduler::Graph>,
    reports: MutexGuard<'static, report::Reports>,
    running: MutexGuard<'static, running::Running>,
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
        running: lock(&running::RUNNING),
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
        locks.running.leave_to_parent();
    }
}

/// Runs after the application's global destructors, which may still release objects. A function
/// given to `atexit` would run before those of globals that were constructed earlier.
#[used]
// SAFETY: the section holds pointers to C functions without parameters.
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".fini_array"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_term_func"))]
static AT_EXIT: extern "C" fn() = {
    extern "C" fn at_exit() {
        // Nothing can be done about a failure this late.
        let _ = crate::error::catch_panic(report::finish);
    }
    at_exit
};

/// Makes `dlclose` leave the library in place, as its threads and handles outlive that call.
fn stay_loaded() {
    let mut library = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` fills in `library` when it succeeds; RTLD_NOLOAD loads and runs nothing.
    unsafe {
        if libc::dladdr(stay_loaded as *const _, library.as_mut_ptr()) != 0 {
            let mode = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            libc::dlopen(library.assume_init().dli_fname, mode);
        }
    }
}

pub fn install_hooks() {
    // A static link takes only the object files that something refers to.
    std::hint::black_box(&AT_EXIT);
    stay_loaded();
    // SAFETY: the handlers live as long as the process, since the library is never unloaded.
    unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) };
}

/// Writes to standard output, after what the application has printed through C's buffer.
pub fn print(bytes: &[u8]) {
    unsafe extern "C" {
        #[cfg_attr(target_vendor = "apple", link_name = "__stdoutp")]
        static mut stdout: *mut libc::FILE;
    }
    // SAFETY: C's streams are thread-safe, and `bytes` is readable.
    unsafe {
        libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout);
        libc::fflush(stdout);
    }
}
