//! Hooks into the application's exit and `FreeLibrary`.

use std::ffi::c_void;
use std::sync::OnceLock;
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

/// Calls `handler` at exit, after the application's global destructors. By then Windows has ended
/// every other thread. It gets 0, as the system does not tell the exit status.
pub fn on_exit(handler: fn(u8)) {
    EXIT_HANDLER.get_or_init(|| handler);
    // A static link takes only the object files that something refers to.
    std::hint::black_box(&AT_EXIT);
}

/// A TLS callback. Unlike `DllMain`, it is also called when the runtime is linked statically.
/// Callbacks run in the order of their sections' names, and Rust's own, `XLB`, destroys the
/// thread's variables.
#[used]
// SAFETY: the section holds pointers to functions of this type.
#[unsafe(link_section = ".CRT$XLAB")]
static AT_EXIT: extern "system" fn(*mut c_void, u32, *mut c_void) = {
    extern "system" fn callback(_module: *mut c_void, reason: u32, _: *mut c_void) {
        if let Some(handler) = EXIT_HANDLER.get().filter(|_| reason == DLL_PROCESS_DETACH) {
            handler(0);
        }
    }
    callback
};
