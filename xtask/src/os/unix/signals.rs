//! Catching, sending and naming signals.

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Arc, atomic::AtomicUsize};

/// The signal of Ctrl-C.
pub const INTERRUPT: i32 = SIGINT;

/// From now on a signal that would end this process only stores its number in `received`.
pub fn catch_stop_signals(received: &Arc<AtomicUsize>) {
    // `nohup` must keep working.
    let hangup = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    for signal in [SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hangup) {
        signal_hook::flag::register_usize(signal, received.clone(), signal as usize).ok();
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

/// Rust ignores SIGPIPE, which would turn `cacl list | head` into a panic.
pub fn end_quietly_on_closed_pipe() {
    // SAFETY: the default disposition runs none of our code.
    unsafe { libc::signal(SIGPIPE, libc::SIG_DFL) };
}

/// It does not matter if the process is gone.
pub fn send_signal(id: i32, signal: i32) {
    if let Some((id, signal)) = Pid::from_raw(id).zip(Signal::from_named_raw(signal)) {
        kill_process(id, signal).ok();
    }
}

/// The signal that ended a process, if one did.
pub fn ending_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

pub fn signal_name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), Into::into)
}
