//! Hooks into the application's `fork`, exit and `dlclose`.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

/// Makes `dlclose` leave the library in place. Call this before installing the other hooks.
pub fn stay_loaded() {
    let mut library = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` fills in `library` when it succeeds; RTLD_NOLOAD loads and runs nothing.
    unsafe {
        if libc::dladdr(stay_loaded as *const _, library.as_mut_ptr()) != 0 {
            let mode = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            libc::dlopen(library.assume_init().dli_fname, mode);
        }
    }
}

pub fn on_fork(before: extern "C" fn(), in_parent: extern "C" fn(), in_child: extern "C" fn()) {
    // SAFETY: the handlers live as long as the process, since the library is never unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}

static EXIT_HANDLER: OnceLock<fn(u8)> = OnceLock::new();
static EXIT_STATUS: AtomicI32 = AtomicI32::new(0);

/// Calls `handler` at exit, after the application's global destructors. It gets the exit status,
/// or 0 where the C library does not tell.
pub fn on_exit(handler: fn(u8)) {
    EXIT_HANDLER.get_or_init(|| handler);
    // A static link takes only the object files that something refers to.
    std::hint::black_box(&AT_EXIT);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    watch_exit_status();
}

/// Other threads run on until every exit handler has returned.
pub fn has_killed_other_threads() -> bool {
    false
}

extern "C" fn at_exit() {
    if let Some(handler) = EXIT_HANDLER.get() {
        handler(EXIT_STATUS.load(Relaxed) as u8);
    }
}

/// A finaliser of the library. A function given to `atexit` would run too early: before the
/// destructors of globals that were constructed before it was registered.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section holds pointers to C functions without parameters.
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = at_exit;

/// macOS no longer runs finalisers. So this calls `atexit` as early as can be, when the library is
/// loaded.
#[cfg(target_os = "macos")]
#[used]
// SAFETY: the section holds pointers to C functions, which may ignore their arguments.
#[unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs")]
static AT_EXIT: extern "C" fn() = {
    extern "C" fn register() {
        // SAFETY: if the library is unloaded, the system calls the handler before that.
        unsafe { libc::atexit(at_exit) };
    }
    register
};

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
