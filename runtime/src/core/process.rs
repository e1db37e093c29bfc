//! Living in the application's process: `fork`, `dlclose`, exit and its standard output.

use super::{handle, lock, report, scheduler};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::MutexGuard;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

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

/// Runs after the application's global destructors, which may still release objects. A function
/// given to `atexit` would run before those of globals that were constructed earlier.
#[used]
// SAFETY: the section holds pointers to C functions without parameters.
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".fini_array"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_term_func"))]
static AT_EXIT: extern "C" fn() = {
    extern "C" fn at_exit() {
        let must_fail = crate::error::catch_panic(report::finish).unwrap_or(false);
        if must_fail && EXIT_STATUS.load(Relaxed) & 0xff == 0 {
            exit_as_failure();
        }
    }
    at_exit
};

/// What the application passed to `exit`, where the C library tells. A failure of its own stays.
static EXIT_STATUS: AtomicI32 = AtomicI32::new(0);

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn watch_exit_status() {
    use std::ffi::{c_int, c_void};
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
    }
    extern "C" fn remember(status: c_int, _: *mut c_void) {
        EXIT_STATUS.store(status, Relaxed);
    }
    // SAFETY: the handler lives as long as the process, since the library is never unloaded.
    unsafe { on_exit(remember, std::ptr::null_mut()) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn watch_exit_status() {}

/// Ends the process with status 1. It runs no exit handlers, as it may be called from one.
pub fn exit_as_failure() -> ! {
    flush_output();
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(1) }
}

pub fn abort() -> ! {
    print(&[]);
    std::process::abort()
}

fn flush_output() {
    // SAFETY: a null stream means all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// How much has gone to standard output, if that is a file.
pub fn output_length() -> u64 {
    print(&[]);
    // SAFETY: all zeros is a valid `stat`, which the call fills in.
    unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        libc::fstat(libc::STDOUT_FILENO, &mut status);
        status.st_size as u64
    }
}

/// From the kernel, because test frameworks take their flags out of `argv`.
pub fn command_line() -> String {
    const MAX_CHARS: usize = 1000;
    let bytes = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    let quoted = |word: &str| match word.contains(char::is_whitespace) {
        true => format!("'{}'", word.replace(char::is_control, " ")),
        false => word.into(),
    };
    let words: Vec<_> =
        String::from_utf8_lossy(&bytes).split_terminator('\0').map(quoted).collect();
    format!("{:.MAX_CHARS$}", words.join(" "))
}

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
    watch_exit_status();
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
