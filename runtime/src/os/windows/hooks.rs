//! Hooks into the application's exit and `FreeLibrary`.

use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};
use windows_sys::Win32::System::SystemServices::DLL_PROCESS_DETACH;

/// Makes `FreeLibrary` leave the library in place. Call this before installing the other hooks.
pub fn stay_loaded() {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags the name is any address in the module, and is not read.
    unsafe { GetModuleHandleExW(flags, stay_loaded as *const _, &mut std::ptr::null_mut()) };
}

/// Windows has no `fork`.
pub fn on_fork(_before: extern "C" fn(), _in_parent: extern "C" fn(), _in_child: extern "C" fn()) {}

static EXIT_HANDLER: OnceLock<fn(u8)> = OnceLock::new();

/// Calls `handler` at exit, after the application's global destructors. For a DLL, Windows has by
/// then ended every other thread. It gets 0, as the system does not tell the exit status.
pub fn on_exit(handler: fn(u8)) {
    EXIT_HANDLER.get_or_init(|| handler);
    // A static link takes only the object files that something refers to.
    std::hint::black_box((&AT_START, &AT_DETACH));
}

/// Whether the process is exiting, and the system has killed every thread but this one.
pub fn has_killed_other_threads() -> bool {
    #[link(name = "ntdll")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }
    RtlDllShutdownInProgress() != 0
}

/// Two hooks lead here, and the first one counts.
extern "C" fn at_exit() {
    static HAS_RUN: AtomicBool = AtomicBool::new(false);
    if let Some(handler) = EXIT_HANDLER.get().filter(|_| !HAS_RUN.swap(true, Relaxed)) {
        handler(0);
    }
}

/// An initialiser of the C library. It runs before any constructor (`XCU`), so what it gives to
/// `atexit` runs after every destructor.
#[used]
// SAFETY: the section holds pointers to C functions without parameters.
#[unsafe(link_section = ".CRT$XCT")]
static AT_START: extern "C" fn() = {
    extern "C" fn at_start() {
        // SAFETY: a DLL has a list of its own, which is run before it is unloaded.
        unsafe { libc::atexit(at_exit) };
    }
    at_start
};

/// A TLS callback, for a program that ends by `ExitProcess`. Callbacks run in the order of their
/// sections' names, and Rust's own, `XLB`, destroys the thread's variables.
#[used]
// SAFETY: the section holds pointers to functions of this type.
#[unsafe(link_section = ".CRT$XLAB")]
static AT_DETACH: extern "system" fn(*mut c_void, u32, *mut c_void) = {
    extern "system" fn callback(_module: *mut c_void, reason: u32, _: *mut c_void) {
        if reason == DLL_PROCESS_DETACH {
            at_exit();
        }
    }
    callback
};
