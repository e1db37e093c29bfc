//! What Windows has in place of signals: the console's events, and the exit statuses of crashes.
//! Each gets the number of the nearest Unix signal, so that cacl's own exit status is the same.

use std::process::ExitStatus;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use windows_sys::Win32::Foundation as status;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::Diagnostics::Debug::{
    GetErrorMode, SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::core::BOOL;

/// The signal of Ctrl-C.
pub const INTERRUPT: i32 = 2;
const TERMINATE: i32 = 15;

/// An exit status, its signal, and its name.
const CRASHES: [(status::NTSTATUS, i32, &str); 9] = [
    (status::STATUS_DLL_NOT_FOUND, 1, "the lack of a DLL"),
    (status::STATUS_CONTROL_C_EXIT, INTERRUPT, "Ctrl-C"),
    (status::STATUS_ILLEGAL_INSTRUCTION, 4, "an illegal instruction"),
    (status::STATUS_BREAKPOINT, 5, "a breakpoint"),
    (status::STATUS_STACK_BUFFER_OVERRUN, 6, "an abort"),
    (status::STATUS_STACK_OVERFLOW, 7, "a stack overflow"),
    (status::STATUS_INTEGER_DIVIDE_BY_ZERO, 8, "a division by zero"),
    (status::STATUS_HEAP_CORRUPTION, 10, "a corrupted heap"),
    (status::STATUS_ACCESS_VIOLATION, 11, "an access violation"),
];

/// From now on an event that would end this process only stores its number in `received`.
pub fn catch_stop_signals(received: &Arc<AtomicUsize>) {
    static RECEIVED: OnceLock<Arc<AtomicUsize>> = OnceLock::new();
    extern "system" fn handle(event: u32) -> BOOL {
        let signal = if event == CTRL_C_EVENT { INTERRUPT } else { TERMINATE };
        RECEIVED.get().inspect(|received| received.store(signal as usize, Relaxed));
        // When the console closes, the process ends as soon as this returns. It has a few seconds
        // until then.
        if !matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
            std::thread::sleep(std::time::Duration::MAX);
        }
        1
    }
    RECEIVED.get_or_init(|| received.clone());
    // SAFETY: the handler lives as long as the process.
    unsafe { SetConsoleCtrlHandler(Some(handle), 1) };
}

/// A check that crashes, or lacks a DLL, would wait for someone to close a dialog. Children inherit
/// this setting.
pub(super) fn show_no_error_dialogs() {
    // SAFETY: the calls have no preconditions.
    unsafe { SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
}

/// No event can be sent to one process alone, so this kills it.
pub fn send_signal(id: i32, _signal: i32) {
    super::kill(id);
}

/// The signal of the crash that ended a process, if one did.
pub fn ending_signal(status: ExitStatus) -> Option<i32> {
    CRASHES.iter().find(|(code, ..)| status.code() == Some(*code)).map(|(_, signal, _)| *signal)
}

pub fn signal_name(signal: i32) -> String {
    match CRASHES.iter().find(|(_, number, _)| *number == signal) {
        Some((code, _, name)) => format!("{name} ({code:#X})"),
        None => "a request to end".into(),
    }
}
